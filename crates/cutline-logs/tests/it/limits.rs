use crate::*;

const MIB: u64 = 1 << 20;

#[test]
fn each_response_is_judged_by_its_own_limit() {
    for (line, near, past) in [
        (Line { bytes: 2 * MIB + 1, ..LINE }, 0, 1),
        (Line { bytes: 2 * MIB, ..LINE }, 1, 0),
        (Line { bytes: 3 * MIB / 2, ..LINE }, 0, 0),
        (Line { bytes: u64::MAX, ..LINE }, 0, 1),
        (Line { bytes: 3 * MIB, status: 404, ..LINE }, 0, 0),
        (Line { bytes: 3 * MIB, path: "/a.PDF?v=1", ..LINE }, 0, 0),
        (Line { bytes: 65 * MIB, path: "/a.pdf", ..LINE }, 0, 1),
        (Line { bytes: 9 * MIB, path: "/sitemap-1.xml", ..LINE }, 0, 0),
        (Line { bytes: MIB, path: "/robots.txt", ..LINE }, 0, 1),
        (Line { bytes: 3 * MIB, agent: "Googlebot-Image/1.0", ..LINE }, 0, 0),
        (Line { bytes: 99 * MIB, agent: "curl/8", ..LINE }, 0, 0),
    ] {
        let report = read(line.text());
        assert_eq!(
            (only(&report).near_limit, only(&report).past_limit),
            (near, past),
            "{}",
            line.text()
        );
    }
}

#[test]
fn only_the_worst_urls_are_kept_but_all_are_counted() {
    let line = |n: u64| Line { path: &format!("/{}", n % 200), bytes: 3 * MIB + n, ..LINE }.text();
    let report = read((0..400).map(line).collect::<String>());
    let large = &only(&report).large;
    assert_eq!((only(&report).past_limit, large.len()), (400, 50));
    assert_eq!((&*large[0].url, large[0].bytes, &*large[49].url), ("/199", 3 * MIB + 399, "/150"));
}

#[test]
fn a_client_from_settings_has_its_own_name_and_limit() {
    let settings = toml::from_str("shop = { robots_tokens = ['ShopBot'], limit = 500 }").unwrap();
    let clients = Clients::built_in().with(&settings).unwrap();
    let mut analysis = Analysis::new(&clients, Options::default());
    analysis.read("log", Line { agent: "ShopBot/1.0", ..LINE }.text().as_bytes()).unwrap();
    let report = analysis.finish();
    assert_eq!((&*only(&report).name, only(&report).past_limit), ("shop", 1));
}
