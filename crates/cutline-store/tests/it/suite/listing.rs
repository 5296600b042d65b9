use std::time::Duration;

use cutline_core::{
    pace::HostSample,
    record::{Cause, State},
};
use cutline_store::{ChangeQuery, Cursor, Listing, PageQuery, SampleQuery, StoreError};
use jiff::Timestamp;

use crate::rig::*;

on_both!(
    pages_and_changes_are_listed_by_cursor,
    a_narrow_filter_takes_several_calls,
    samples_are_listed_by_host_and_time
);

/// Every item, by way of cursors that went through text, and the number of calls.
fn all<T>(list: impl Fn(Option<Cursor>) -> Result<Listing<T>, StoreError>) -> (Vec<T>, usize) {
    let (mut found, mut after) = (Vec::new(), None);
    for calls in 1.. {
        let Listing { items, cursor, more, .. } = list(after).unwrap();
        found.extend(items);
        after = Some(cursor.to_string().parse().unwrap());
        if !more {
            assert!(list(after).unwrap().items.is_empty());
            return (found, calls);
        }
    }
    unreachable!()
}

fn urls(place: &Place, choose: impl Fn(&mut PageQuery)) -> (Vec<String>, usize) {
    let store = place.store();
    let (pages, calls) = all(|after| {
        let mut query = PageQuery::default();
        (query.after, query.limit, query.client) = (after, 2, Some(CLIENT.to_owned()));
        choose(&mut query);
        store.pages(&query)
    });
    let mut urls: Vec<_> = pages.into_iter().map(|page| page.url).collect();
    urls.sort();
    (urls, calls)
}

async fn pages_and_changes_are_listed_by_cursor(place: &Place) {
    let mut run = place.begin(plan("p")).await;
    run.aim(&[HOME, "http://a.example:81/"]).await;
    run.exchange(|batch| batch.targets.push(("other".into(), HOME.to_owned()))).await;
    let homes = run.lease(1).await;
    run.report(homes.iter().map(|task| linking(plain(task), ["d/1", "d/2", "e"].map(url)))).await;
    let next = run.lease(1).await;
    run.report([linking(ends(&next[0], Cause::ClientError, "404"), [url("d/deep")])]).await;
    run.end(false).await;

    let of_origin = ["", "d/1", "d/2", "d/deep", "e"].map(url);
    assert_eq!(
        urls(place, |query| query.prefix = Some("http://a.example".to_owned())),
        (of_origin.into(), 3)
    );
    assert_eq!(urls(place, |_| ()).0.len(), 6);
    assert_eq!(urls(place, |query| query.client = None).0.len(), 10);
    assert!(urls(place, |query| query.prefix = Some("http://é".to_owned())).0.is_empty());
    let queued =
        urls(place, |query| (query.state, query.prefix) = (Some(State::Queued), Some(url("d/"))));
    assert_eq!(queued.0, ["d/2", "d/deep"].map(url));

    for (client, count) in [(None, 3), (Some("other"), 1), (Some("nobody"), 0)] {
        let (changes, _) = all(|after| {
            let mut query = ChangeQuery::default();
            (query.after, query.limit, query.client) = (after, 1, client.map(str::to_owned));
            place.store().changes(&query)
        });
        assert_eq!(changes.len(), count);
    }
    assert!(["", "-1", "1-", "1-2-3", "x"].iter().all(|text| text.parse::<Cursor>().is_err()));
}

async fn a_narrow_filter_takes_several_calls(place: &Place) {
    let mut run = place.begin(plan("p")).await;
    run.aim(&Vec::from_iter((0..21_000).map(url))).await;
    assert_eq!(urls(place, |query| query.prefix = Some(url(20_999))), (vec![url(20_999)], 2));
}

async fn samples_are_listed_by_host_and_time(place: &Place) {
    let mut run = place.begin(plan("p")).await;
    run.aim(&["https://a.example:8443/", "http://b.example.org/"]).await;
    let now = Timestamp::from_second(Timestamp::now().as_second()).unwrap();
    let hours_ago = |hours: u64| now - Duration::from_secs(3600 * hours);
    let samples = (0..6).rev().flat_map(|hours| {
        ["a.example", "b.example"].map(|host| {
            let mut sample = HostSample::default();
            (sample.host, sample.at) = (host.to_owned(), hours_ago(hours));
            sample
        })
    });
    run.exchange(|batch| batch.samples.extend(samples)).await;

    let store = place.store();
    assert_eq!(gather(|each| store.for_each_host_sample(each)).len(), 12);
    for (client, host, hours, count) in [
        (None, None, 9, 12),
        (None, Some("b.example"), 2, 3),
        (Some(CLIENT), None, 3, 4),
        (Some("other"), Some("a.example"), 9, 0),
    ] {
        let (samples, _) = all(|after| {
            let mut query = SampleQuery::default();
            (query.client, query.host) = (client.map(str::to_owned), host.map(str::to_owned));
            (query.after, query.limit, query.since) = (after, 2, Some(hours_ago(hours)));
            store.host_samples(&query)
        });
        assert_eq!(samples.len(), count, "{client:?} {host:?}");
    }
}
