//! Dismisses a page's dialogs, and times those in which our script naps.

use std::time::Duration;

use cutline_core::record::RenderLimit;
use serde_json::json;
use tokio::time::Instant;

use super::Visit;
use crate::cdp::Dialog;
use crate::script;

/// The dialogs that are dismissed before the page is stopped.
const MAX_DIALOGS: u32 = 10;
/// The longest that a page naps at a time.
const LONGEST_NAP: Duration = Duration::from_millis(200);

impl Visit<'_> {
    pub(super) fn dialog(&mut self, dialog: Dialog) {
        if dialog.message == script::NAP {
            let asked = dialog.default_prompt.parse().map_or(LONGEST_NAP, Duration::from_millis);
            // While a worker's request is open, the nap ends with the answer.
            let nap = if self.traffic.is_idle() { asked.min(LONGEST_NAP) } else { LONGEST_NAP };
            self.wake_at = Some(Instant::now() + nap);
            if self.settled {
                self.wake();
            }
            return;
        }
        self.close_dialog(dialog.kind == "beforeunload");
        self.console.dialog(dialog);
        self.dialogs += 1;
        if self.dialogs > MAX_DIALOGS {
            let reason = format!("the page opened more than {MAX_DIALOGS} dialogs");
            self.limit.get_or_insert((RenderLimit::Dialogs, reason));
        }
    }

    pub(super) fn wake(&mut self) {
        if self.wake_at.take().is_some() {
            self.close_dialog(true);
        }
    }

    fn close_dialog(&self, accept: bool) {
        self.tab.page.send("Page.handleJavaScriptDialog", json!({ "accept": accept }));
    }
}
