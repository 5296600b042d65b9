//! Where scripts and refreshes send the page itself.

use cutline_core::record::{Cause, Redirect};
use cutline_fetch::Response;
use url::Url;

use super::policy::Refusal;
use crate::Job;

pub(crate) struct Navigation {
    /// The document that is shown, and its status.
    shown: (Url, u16),
    /// The response that sent the page on, if it is between the hops of an HTTP redirect.
    passing: Option<(Url, u16)>,
    reloaded: bool,
    pub(crate) first: Option<Url>,
    pub(crate) hops: Vec<Redirect>,
    /// Whether another document has been shown since this was last reset.
    pub(crate) moved: bool,
}

impl Navigation {
    pub(super) fn new(page: &Response) -> Self {
        let shown = (page.url.clone(), page.status.as_u16());
        Self { shown, passing: None, reloaded: false, first: None, hops: Vec::new(), moved: false }
    }

    /// Records that the page wants to go to `url`, and checks that as a hop.
    pub(super) fn leave(&mut self, url: &Url, job: &Job) -> Result<(), Refusal> {
        let passing = self.passing.take();
        // A page may reload to see a cookie that it has set.
        if passing.is_none() && *url == self.shown.0 {
            return match std::mem::replace(&mut self.reloaded, true) {
                false => Ok(()),
                true => Err(Refusal::new(Cause::RenderLimit, "a page may reload itself once")),
            };
        }
        let most = job.client.max_redirects;
        if self.hops.len() <= most.into() {
            let (from, status) = passing.as_ref().unwrap_or(&self.shown);
            self.hops.push(Redirect::new(from.as_str(), *status, url.as_str()));
        }
        self.first.get_or_insert_with(|| url.clone());
        if self.hops.len() > most.into() {
            return Err(Refusal::new(
                Cause::TooManyRedirects,
                format!("more than {most} redirects"),
            ));
        }
        if !job.follow.allows(url) {
            return Err(Refusal::new(Cause::OutOfScope, "this render does not follow it"));
        }
        Ok(())
    }

    /// Tells whether the browser should have this answer. If not, the page stays where it is.
    pub(super) fn arrive(&mut self, response: &Response) -> bool {
        let here = (response.url.clone(), response.status.as_u16());
        if response.location.is_some() {
            self.passing = Some(here);
            return true;
        }
        let media_type = response.record.content_type.as_deref();
        let is_page = response.status.is_success()
            && matches!(media_type, Some("text/html" | "application/xhtml+xml"));
        if is_page {
            (self.shown, self.moved) = (here, true);
        }
        is_page
    }
}
