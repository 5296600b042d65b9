//! The errors and dialogs of a page, as far as a record has room for them.

use cutline_core::record::{ConsoleKind, ConsoleMessage};
use serde_json::Value;

use crate::cdp::{ConsoleCall, Dialog, Exception, LogEntry, Place, RemoteObject};
use crate::script::SOURCE_URL;

/// The most messages that are kept.
const MAX_MESSAGES: usize = 50;
/// The most bytes of a message's text, and of its URL.
const MAX_TEXT: usize = 1000;

#[derive(Default)]
pub(super) struct Console {
    pub(super) messages: Vec<ConsoleMessage>,
}

impl Console {
    pub(super) fn call(&mut self, call: ConsoleCall) {
        if matches!(&*call.level, "error" | "assert") {
            let words: Vec<_> = call.args.into_iter().map(describe).collect();
            self.push(ConsoleKind::Error, &words.join(" "), &Place::default());
        }
    }

    pub(super) fn exception(&mut self, thrown: Exception) {
        let value = thrown.exception.map(describe).unwrap_or_default();
        let text =
            if thrown.text.contains(&value) { thrown.text } else { thrown.text + " " + &value };
        self.push(ConsoleKind::Exception, &text, &thrown.place);
    }

    pub(super) fn log(&mut self, entry: &LogEntry) {
        // Failed requests are in the list of resources, and workers speak for themselves.
        if entry.level == "error" && !matches!(&*entry.source, "network" | "worker") {
            self.push(ConsoleKind::Error, &entry.text, &entry.place);
        }
    }

    pub(super) fn dialog(&mut self, Dialog { kind, message, url, .. }: Dialog) {
        let place = Place { url, line_number: None };
        self.push(ConsoleKind::Dialog, &format!("{kind}: {message}"), &place);
    }

    fn push(&mut self, kind: ConsoleKind, text: &str, place: &Place) {
        let clipped = |text: &str| text[..text.floor_char_boundary(MAX_TEXT)].to_owned();
        let mut message = ConsoleMessage::default();
        (message.kind, message.text) = (kind, clipped(text));
        if !place.url.is_empty() && place.url != SOURCE_URL {
            message.url = Some(clipped(&place.url));
            message.line = place.line_number.and_then(|line| u32::try_from(line + 1).ok());
        }
        if self.messages.len() < MAX_MESSAGES && !self.messages.contains(&message) {
            self.messages.push(message);
        }
    }
}

/// A value in words; for an error, without its stack.
fn describe(object: RemoteObject) -> String {
    match (object.value, object.description) {
        (Some(Value::String(text)), _) => text,
        (_, Some(text)) => text.split("\n    at ").next().unwrap_or_default().to_owned(),
        (Some(value), None) => value.to_string(),
        (None, None) => object.subtype.unwrap_or(object.kind),
    }
}
