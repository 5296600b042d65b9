//! Each host's pace: now, and in charts.

use askama::Template;
use axum::extract::State;
use cutline_core::pace::HostState;
use cutline_report::shared::{Pace, line, moment};
use cutline_store::MAX_LISTED;
use jiff::{SignedDuration, Timestamp};

use super::{fields::Fields, frame::Page};
use crate::{api::Paging, caller::Caller, problem::Result, service::Service};

/// As many as a [`Pace`] draws.
const LISTED: usize = 8;
/// The name and the hours of each period that can be shown.
const PERIODS: [(&str, i64); 3] = [("hour", 1), ("day", 24), ("week", 7 * 24)];

#[derive(Template)]
#[template(path = "hosts.html")]
struct Hosts<'a> {
    fields: &'a Fields,
    period: &'static str,
    hosts: Vec<HostState>,
    pace: Option<Pace>,
    next: Option<String>,
}

pub(super) async fn show(
    State(service): State<Service>,
    caller: Caller,
    fields: Fields,
) -> Result<Page> {
    let chosen = PERIODS.into_iter().find(|(name, _)| *name == fields.text("period"));
    let (period, hours) = chosen.unwrap_or(PERIODS[0]);
    let since = Timestamp::now() - SignedDuration::from_hours(hours);
    let (hosts, next) = matching(&service, &caller, &fields).await?;
    let mut pace = None::<Pace>;
    for state in &hosts {
        let mut paging = Paging { cursor: None, limit: Some(MAX_LISTED as u32) };
        loop {
            let part = service.host_samples(&caller, &state.host, Some(since), &paging).await?;
            part.samples.iter().for_each(|sample| pace.get_or_insert_default().add(sample));
            let Some(cursor) = part.next_cursor else { break };
            paging.cursor = Some(cursor);
        }
    }
    let next = next.map(|cursor| fields.at(cursor));
    Ok(Page::new("Hosts", &Hosts { fields: &fields, period, hosts, pace, next }))
}

/// A page of the hosts whose names hold the field `host`, and the cursor of the next.
async fn matching(
    service: &Service,
    caller: &Caller,
    fields: &Fields,
) -> Result<(Vec<HostState>, Option<String>)> {
    let wanted = fields.text("host").to_lowercase();
    let (mut hosts, mut paging) = (Vec::new(), fields.paging(MAX_LISTED as u32));
    loop {
        let part = service.hosts(caller, &paging).await?;
        hosts.extend(part.hosts.into_iter().filter(|state| state.host.contains(&wanted)));
        paging.cursor = part.next_cursor;
        if hosts.len() > LISTED || paging.cursor.is_none() {
            let next = (hosts.len() > LISTED).then(|| hosts[LISTED - 1].host.clone());
            hosts.truncate(LISTED);
            return Ok((hosts, next));
        }
    }
}
