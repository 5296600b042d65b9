//! Drawn histories leave the same store in SQLite, in PostgreSQL, and in one moved half way.

use std::sync::Arc;

use cutline_core::record::{Cause, PageRecord, Truncation};
use cutline_store::{
    Detail,
    catalogue::{Outcome, Report, Task},
    cluster,
};
use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::rig::*;

const CRAWLS: u64 = 12;

/// A site of two hosts that answers differently in each crawl.
fn visit(crawl: u64, task: &Arc<Task>) -> Report {
    let draw =
        |what: &str, count| xxh3_64(format!("{crawl} {what} {}", task.url).as_bytes()) % count;
    let any_url = |what: &str| {
        format!("http://{}.example/{}", ["a", "b"][draw(what, 2) as usize], draw(what, 25))
    };
    let mut own = record(task, &format!("tea {}", draw("text", 12)));
    let mut done = match draw("outcome", 12) {
        0 if task.attempts == 0 => return report(task, Outcome::Retry(Timestamp::UNIX_EPOCH)),
        1 | 2 if task.revisit => report(task, Outcome::Unchanged),
        3 => ends(task, Cause::Timeout, "slow"),
        4 => ends(task, Cause::ClientError, "404"),
        5 => ends(task, Cause::Robots, "a rule"),
        6 => {
            let mut old = PageRecord::new(&*task.url, CLIENT);
            old.conclude(Cause::Redirect, "301");
            own.url = format!("{}/moved", task.url);
            report(task, Outcome::Pages(vec![page(&old), page(&own)]))
        }
        kind => {
            own.raw.as_mut().unwrap().canonical = (kind >= 10).then(|| any_url("canonical"));
            let cuts = [Some(Truncation::Length), Some(Truncation::Time), None, None, None];
            own.fetch.as_mut().unwrap().truncated = cuts[draw("cut", 5) as usize];
            stored(task, &own)
        }
    };
    done = linking(done, ["1", "2", "3"].map(any_url));
    skipping(done, &any_url("skip"), [Cause::Nofollow, Cause::Excluded][draw("cause", 2) as usize])
}

/// Gives the URLs visited, in order. Every third crawl stops early.
async fn crawl(place: &Place, number: u64) -> Vec<String> {
    let mut plan = plan(&(number % 5).to_string());
    (plan.refresh, plan.alone) = (number % 5 < 3, number % 5 == 4);
    plan.level_by_level = number % 5 == 1;
    plan.detail = if number % 5 == 2 { Detail::Audit } else { Detail::Full };
    let mut run = place.begin(plan).await;
    run.aim(&[url(number % 5), format!("http://b.example/{}", number % 5)]).await;
    let (finishes, mut visited) = (!number.is_multiple_of(3), Vec::new());
    loop {
        let mut tasks = run.lease(500).await;
        // The stores may differ in the order of one depth's URLs, if some were skipped at first, and
        // in whether a page's own visit counts once a redirect has brought it. So that comes first.
        tasks.sort_by(|a, b| b.url.cmp(&a.url));
        tasks.truncate(if finishes { usize::MAX } else { 6 });
        visited.extend(tasks.iter().map(|task| task.url.clone()));
        run.report(tasks.iter().map(|task| visit(number, task))).await;
        if tasks.is_empty() || !finishes {
            run.end(finishes).await;
            return visited;
        }
    }
}

fn contents(place: &Place) -> impl PartialEq + std::fmt::Debug + use<> {
    let store = place.store();
    let tally = store.tally(&[]).unwrap();
    let causes: Vec<_> = tally
        .causes
        .iter()
        .map(|(cause, group)| (*cause, group.count, group.examples.len()))
        .collect();
    let mut feed = place.feed();
    // Settling may correct pages in any order.
    feed.sort_by(|a, b| a.1.cmp(&b.1));
    let bodies: Vec<_> =
        place.pages().iter().map(|page| store.archived(CLIENT, &page.url).unwrap()).collect();
    (
        tally.states,
        causes,
        tally.cut.count,
        tally.stale.count,
        feed,
        bodies,
        hits(&store, "tea"),
        responses(&store),
    )
}

#[tokio::test]
async fn the_same_history_leaves_the_same_store() {
    let (folder, native, moved) = (Place::sqlite(), Place::postgres(), Place::postgres());
    let mut others = vec![&native];
    for number in 0..CRAWLS {
        if number == 4 {
            let copied = cluster::migrate(folder.dir.path(), &moved.options()).unwrap();
            assert_eq!(copied.urls, folder.pages().len() as u64);
            assert_eq!(moved.changes(), folder.changes());
            others.push(&moved);
        }
        let visited = crawl(&folder, number).await;
        for other in &others {
            assert_eq!(crawl(other, number).await, visited, "crawl {number}");
            for (theirs, ours) in other.pages().into_iter().zip(folder.pages()) {
                assert_eq!(theirs, ours, "crawl {number}");
            }
        }
    }
    assert!(folder.changes().len() > 100 && folder.pages().len() > 25);
    others.into_iter().for_each(|other| assert_eq!(contents(other), contents(&folder)));
}
