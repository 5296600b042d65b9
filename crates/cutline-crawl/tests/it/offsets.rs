//! Through the real fetcher, a reported offset is the element's true byte, and what is kept and what
//! is lost are together the whole page.

use std::sync::Arc;

use cutline_core::{ByteSize, Clients, RenderMode, record::ElementKind};
use cutline_crawl::{InspectOptions, Platform, PlatformOptions};
use cutline_testkit::{Origin, Reply, seeded};
use encoding_rs::{SHIFT_JIS, UTF_8};
use proptest::{prelude::*, test_runner::TestRunner};

/// The second byte of 表 and of ソ in Shift_JIS is a backslash.
const WORDS: [&str; 5] = ["tea", "緑茶", "表ソ", "ｶﾅ", "pot"];

#[test]
fn offsets_are_true_and_nothing_is_unaccounted_for() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _inside = runtime.enter();
    let origin = runtime.block_on(Origin::site([("/", Reply::status(404))]));
    let platform = Platform::new(PlatformOptions::default()).unwrap();
    let blocks =
        prop::collection::vec((0..3_usize, prop::sample::select(&WORDS[..]), 1..30_usize), 20..60);
    let cases = (
        blocks,
        prop::sample::select(vec![UTF_8, SHIFT_JIS]),
        any::<bool>(),
        0.0..1.0,
        1..500_usize,
    );

    let outcome =
        TestRunner::new(seeded(48)).run(&cases, |(blocks, encoding, gzip, share, chunk)| {
            let (mut body, mut text) = (b"<body>".to_vec(), String::new());
            let (mut headings, mut links) = (Vec::new(), Vec::new());
            for (n, (kind, word, times)) in blocks.into_iter().enumerate() {
                let (words, at) = (word.repeat(times), body.len() as u64);
                let html = match kind {
                    0 => format!("<h2>{words}</h2>"),
                    1 => format!("<a href=/{n}>{words}</a>"),
                    _ => format!("<p>{words}</p>"),
                };
                body.extend_from_slice(&encoding.encode(&html).0);
                headings.extend((kind == 0).then_some((at, body.len() as u64)));
                links.extend((kind == 1).then_some(at));
                text += &words;
            }
            let reply = Reply::new(&format!("text/html; charset={}", encoding.name()), &body);
            origin.set("/", if gzip { reply.gzip() } else { reply }.chunks([chunk]));
            let mut client = Arc::unwrap_or_clone(Clients::built_in().get("cutline").unwrap());
            let limit = 250 + (share * body.len().saturating_sub(250) as f64) as u64;
            (client.limit, client.render) = (Some(ByteSize(limit)), RenderMode::Never);
            let (url, client, options) =
                (origin.url("/"), Arc::new(client), InspectOptions::default());
            let seen = runtime.block_on(platform.inspect(&url, &client, &options)).unwrap();
            let record = seen.record;
            let (fetch, kept, lost) =
                (record.fetch.unwrap(), record.raw.unwrap(), record.lost.unwrap());

            prop_assert_eq!(fetch.content_encoding.is_some(), gzip);
            prop_assert_eq!(fetch.header_bytes + fetch.body_bytes, limit);
            prop_assert_eq!(&seen.body, &body[..body.len() - lost.body_bytes as usize]);
            prop_assert_eq!(record.layout.unwrap().regions.last().unwrap().end, body.len() as u64);

            let all_links: Vec<_> =
                kept.links.iter().chain(&lost.links).map(|link| link.offset).collect();
            prop_assert_eq!(all_links, links);
            let (whole, cut): (Vec<_>, Vec<_>) =
                headings.iter().partition(|(_, end)| *end <= fetch.body_bytes);
            prop_assert!(
                whole.iter().zip(&kept.headings).all(|((at, _), heading)| *at == heading.offset)
            );
            prop_assert!(kept.headings.len() >= whole.len());
            let reported =
                lost.elements.iter().filter(|element| element.kind == ElementKind::Heading);
            prop_assert_eq!(
                reported.map(|element| (element.offset, element.end)).collect::<Vec<_>>(),
                cut
            );

            // A cut inside a character or at the start of a tag leaves a stray sign at the end.
            let kept_text = kept.text.trim_end_matches(['\u{fffd}', '<', '/']);
            prop_assert_eq!((kept_text.to_owned() + &lost.text).replace('\n', ""), text);
            Ok(())
        });
    outcome.unwrap();
}
