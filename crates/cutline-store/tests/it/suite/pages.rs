use cutline_core::record::{Cause, PageRecord, State};
use cutline_store::{
    ChangeKind::{Changed, New, Removed},
    catalogue::Outcome,
};

use crate::rig::*;

on_both!(
    the_feed_the_index_and_the_archive_follow_a_page,
    an_empty_archive_is_written_as_a_warc_file,
    duplicates_are_settled_whatever_their_order,
    any_text_and_any_length_of_url_is_kept,
);

async fn the_feed_the_index_and_the_archive_follow_a_page(place: &Place) {
    let visit = async |number: u8, visit: fn(&_) -> _| {
        let mut run = place.begin(refresh(&number.to_string())).await;
        run.aim(&[HOME]).await;
        assert_eq!(run.finish(visit).await, [HOME]);
    };
    visit(1, |task| {
        let mut page = page(&record(task, "oolong"));
        page.add_screenshot(b"png".to_vec());
        report(task, Outcome::Pages(vec![page]))
    })
    .await;
    let store = place.store();
    assert_eq!(store.screenshot(CLIENT, HOME).unwrap().unwrap(), b"png");
    assert_eq!(hits(&store, "oolong"), [HOME]);

    visit(2, |task| ends(task, Cause::ServerError, "503")).await;
    let kept = place.page(HOME);
    assert_eq!((kept.state, kept.refresh_error.as_deref()), (State::Indexed, Some("503")));
    assert_eq!(store.tally(&[]).unwrap().stale.count, 1);

    visit(3, |task| says(task, "oolong")).await;
    visit(4, |task| says(task, "sencha")).await;
    assert_eq!([hits(&store, "oolong").len(), hits(&store, "sencha").len()], [0, 1]);
    assert_eq!(store.archived(CLIENT, HOME).unwrap().unwrap().body, b"sencha");
    assert_eq!(store.screenshot(CLIENT, HOME).unwrap(), None);

    visit(5, |task| ends(task, Cause::ClientError, "404")).await;
    assert!(hits(&store, "sencha").is_empty() && store.archived(CLIENT, HOME).unwrap().is_none());
    assert_eq!(place.feed(), [New, Changed, Removed].map(|kind| (kind, String::new())));
    assert_eq!(responses(&store), 3);
    assert_eq!(store.page("other", HOME).unwrap(), None);
}

async fn an_empty_archive_is_written_as_a_warc_file(place: &Place) {
    let _run = place.begin(plan("nothing")).await;
    let mut warc = Vec::new();
    place.store().write_warc(&mut warc).unwrap();
    let text = std::io::read_to_string(flate2::read::MultiGzDecoder::new(&*warc)).unwrap();
    assert!(text.starts_with("WARC/1.1\r\nWARC-Type: warcinfo\r\n"), "{text}");
}

async fn duplicates_are_settled_whatever_their_order(place: &Place) {
    let mut run = place.begin(plan("p")).await;
    run.aim(&["longer", "b", "print", "old"].map(url)).await;
    run.finish(|task| match task.url.trim_start_matches(HOME) {
        "print" => {
            let mut record = record(task, "printed tea");
            record.raw.as_mut().unwrap().canonical = Some(url("new"));
            stored(task, &record)
        }
        "old" => {
            let (mut old, mut new) = (PageRecord::new(url("old"), CLIENT), record(task, "new tea"));
            old.conclude(Cause::Redirect, "301");
            (old.final_url, new.url, new.final_url) = (url("new"), url("new"), url("new"));
            report(task, Outcome::Pages(vec![page(&old), page(&new)]))
        }
        _ => says(task, "same tea"),
    })
    .await;
    assert_eq!(place.hits("tea"), ["b", "new"].map(url));
    let causes = ["longer", "print", "old"].map(|path| place.page(&url(path)).cause.unwrap());
    assert_eq!(causes, [Cause::SameContent, Cause::Canonical, Cause::Redirect]);
    assert_eq!(place.page(&url("new")).referrer, Some(url("old")));
    let feed =
        [(New, "longer"), (New, "print"), (New, "new")].map(|(kind, path)| (kind, path.to_owned()));
    assert_eq!((&place.feed()[..3], place.feed().len()), (&feed[..], 6));
}

async fn any_text_and_any_length_of_url_is_kept(place: &Place) {
    const ODD: &str = "a\0b\x010\\u0000'\"\u{1f375}";
    // Too varied to be compressed into an index's entry.
    let noise: String = (0..9000_u64)
        .map(|n| format!("{:x}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32))
        .collect();
    let (long, far) = (url(&noise), format!("http://{noise}.example/"));
    let mut odd_plan = plan(&format!("{ODD}{noise}"));
    odd_plan.recipes.push((ODD.to_owned(), 1));
    let mut run = place.begin(odd_plan).await;
    run.exchange(|batch| batch.targets = vec![(ODD.into(), long.clone())]).await;
    run.finish(|task| {
        if task.url == far {
            return ends(task, Cause::Protocol, ODD);
        }
        let mut record = record(task, ODD);
        record.raw.as_mut().unwrap().canonical = Some(url(ODD));
        linking(stored(task, &record), [far.clone()])
    })
    .await;
    let store = place.store();
    assert_eq!(store.clients().unwrap(), [ODD]);
    assert_eq!(store.page(ODD, &long).unwrap().unwrap().raw.unwrap().text, ODD);
    let failed = store.page(ODD, &far).unwrap().unwrap();
    assert_eq!((failed.reason.unwrap(), failed.referrer.unwrap()), (ODD.to_owned(), long.clone()));
    assert_eq!(store.tally(&[ODD]).unwrap().count(State::Indexed), 1);
    assert_eq!(place.changes()[0].url, long);
}
