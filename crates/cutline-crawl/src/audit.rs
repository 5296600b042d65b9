//! Reading past the cut, for a site's owner. Nothing found here is indexed or followed.

use std::{sync::Arc, time::Duration};

use cutline_core::{Client, record::PageRecord};
use cutline_fetch::{Follow, Request, Response};

use crate::{Platform, examine};

/// The most of a page that is read past its cut.
const CEILING: u64 = 128 << 20;

const RETRY_FOR: Duration = Duration::from_secs(30);

impl Platform {
    /// Completes a record that has come to its state. With `reads_on`, a page that was cut is
    /// asked for again, whole, to tell what it lost.
    pub(crate) async fn audit(
        &self,
        record: &mut PageRecord,
        response: &Response,
        client: &Arc<Client>,
        reads_on: bool,
    ) {
        if reads_on && record.is_cut() {
            let mut request =
                Request::new(response.url.clone(), Arc::clone(client), response.reach.clone());
            (request.limit, request.follow, request.retry_for) =
                (Some(CEILING), Follow::None, RETRY_FOR);
            let whole = Box::pin(self.fetcher.fetch(request)).await.ok();
            record.lost = whole.map(|whole| {
                cutline_page::lost(&examine::source(&whole, client), response.body.len())
            });
        }
    }
}
