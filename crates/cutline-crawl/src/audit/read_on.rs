//! The second request for a page that was cut.

use std::{sync::Arc, time::Duration};

use cutline_core::{
    ByteSize, Client,
    record::{Layout, Lost, PageRecord, ReadOn, ReadOnState, Truncation},
};
use cutline_fetch::{Follow, Request, Response};
use cutline_page::Kind;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    task::spawn_blocking,
};

use crate::{Platform, examine};

const RETRY_FOR: Duration = Duration::from_secs(5);

/// How many whole pages the process holds at once, since each may be as big as the ceiling.
static ROOM: Semaphore = Semaphore::const_new(4);

/// A page that was read to its end.
pub(super) struct Whole {
    pub(super) response: Response,
    _room: SemaphorePermit<'static>,
}

impl Platform {
    /// Notes in `record` what lies past the cut of `kept`, or why that is unknown.
    pub(super) async fn read_on(
        &self,
        record: &mut PageRecord,
        kept: &Response,
        client: &Arc<Client>,
    ) -> Option<Whole> {
        let room = ROOM.acquire().await.expect("it is never closed");
        let told = async {
            let whole = self.fetch_again(kept, client).await?;
            let told = self.tell_loss(record, kept.body.len(), &whole, client).await?;
            Ok::<_, String>((whole, told))
        };
        let mut note = ReadOn::default();
        let whole = match told.await {
            Ok((whole, (lost, layout))) => {
                (record.lost, record.layout) = (Some(lost), layout);
                (note.state, note.reason) = how_far(&whole);
                note.changed = !whole.body.starts_with(&kept.body);
                (note.state == ReadOnState::Whole).then_some(Whole { response: whole, _room: room })
            }
            Err(reason) => {
                (note.state, note.reason) = (ReadOnState::Failed, Some(reason));
                None
            }
        };
        record.read_on = Some(note);
        whole
    }

    async fn fetch_again(&self, kept: &Response, client: &Arc<Client>) -> Result<Response, String> {
        let mut request = Request::new(kept.url.clone(), Arc::clone(client), kept.reach.clone());
        (request.limit, request.follow) = (Some(super::ceiling(kept)), Follow::None);
        request.retry_for = RETRY_FOR;
        let whole = self.fetcher.fetch(request).await;
        let whole =
            whole.map_err(|failure| format!("the second request failed: {}", failure.message))?;
        if whole.status != kept.status {
            Err(format!("the second request was answered {}", whole.status.as_u16()))
        } else if whole.record.content_type != kept.record.content_type {
            Err("the second answer was of another type".to_owned())
        } else if whole.body.len() <= kept.body.len() {
            Err("the second answer ended before the cut".to_owned())
        } else {
            Ok(whole)
        }
    }

    async fn tell_loss(
        &self,
        record: &PageRecord,
        cut_at: usize,
        whole: &Response,
        client: &Arc<Client>,
    ) -> Result<(Lost, Option<Layout>), String> {
        let survey = {
            let (whole, client) = (whole.clone(), Arc::clone(client));
            move || {
                let lost = cutline_page::lost(&examine::source(&whole, &client), cut_at);
                (lost, super::layout(&whole, &client, cut_at))
            }
        };
        let (mut lost, layout) = spawn_blocking(survey).await.map_err(|error| error.to_string())?;
        if examine::kind(whole) == Some(Kind::Pdf) {
            // A PDF's text has no order in its bytes, so the two readings are compared.
            let document = self.document(whole, client).await?.unwrap_or_default();
            let lacking = cutline_audit::render_loss(&document, &Vec::from_iter(&record.raw));
            (lost.text, lost.links) = (lacking.text, lacking.links);
        }
        Ok((lost, layout))
    }
}

fn how_far(whole: &Response) -> (ReadOnState, Option<String>) {
    match whole.record.truncated {
        None => (ReadOnState::Whole, None),
        Some(Truncation::Length) => {
            let ceiling = ByteSize(whole.record.limit);
            (
                ReadOnState::Ceiling,
                Some(format!("it goes on past the audit's ceiling of {ceiling}")),
            )
        }
        Some(why) => {
            let bytes = ByteSize(whole.record.body_bytes);
            (
                ReadOnState::BrokeOff,
                Some(format!("the second answer broke off after {bytes} ({why})")),
            )
        }
    }
}
