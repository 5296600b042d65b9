//! The events that a render acts on, with only the fields that it reads.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) enum Event {
    /// The browser wants something from the network.
    Request(Box<Paused>),
    /// A page is about to ask; only this event tells `fetch` from XHR.
    Announced(Announcement),
    /// A page has all of a response, or has given it up.
    Consumed(Consumed),
    FrameAttached(FrameAttached),
    Popup(Address),
    WebSocket(Address),
    Dialog(Dialog),
    ConsoleCall(ConsoleCall),
    Exception(Thrown),
    Log(Logged),
    Attached(Attached),
    /// A worker stands at its first statement.
    Breakpoint,
    /// The page time that was granted has passed.
    TimeUp,
    Crashed,
}

impl Event {
    /// Reads an event, or gives `None` for one of no interest.
    pub(super) fn parse(method: &str, params: &RawValue) -> Option<Self> {
        use serde_json::from_str as read;
        let params = params.get();
        let event = match method {
            "Fetch.requestPaused" => read(params).map(Self::Request),
            "Network.requestWillBeSent" => read(params).map(Self::Announced),
            "Network.loadingFinished" | "Network.loadingFailed" => read(params).map(Self::Consumed),
            "Network.webSocketCreated" => read(params).map(Self::WebSocket),
            "Page.frameAttached" => read(params).map(Self::FrameAttached),
            "Page.windowOpen" => read(params).map(Self::Popup),
            "Page.javascriptDialogOpening" => read(params).map(Self::Dialog),
            "Runtime.consoleAPICalled" => read(params).map(Self::ConsoleCall),
            "Runtime.exceptionThrown" => read(params).map(Self::Exception),
            "Log.entryAdded" => read(params).map(Self::Log),
            "Target.attachedToTarget" => read(params).map(Self::Attached),
            "Debugger.paused" => Ok(Self::Breakpoint),
            "Emulation.virtualTimeBudgetExpired" => Ok(Self::TimeUp),
            "Inspector.targetCrashed" => Ok(Self::Crashed),
            _ => return None,
        };
        event.inspect_err(|error| tracing::debug!(method, %error, "unreadable event")).ok()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Paused {
    pub(crate) request_id: String,
    pub(crate) request: Asked,
    #[serde(default)]
    pub(crate) frame_id: String,
    pub(crate) resource_type: ResourceType,
    /// The id in [`Announcement`] and [`Consumed`]. A worker's requests have none.
    pub(crate) network_id: Option<String>,
    pub(crate) redirected_request_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Asked {
    pub(crate) url: String,
    pub(crate) method: String,
    headers: BTreeMap<String, String>,
    #[serde(default)]
    pub(crate) has_post_data: bool,
    pub(crate) post_data_entries: Option<Vec<PostData>>,
}

impl Asked {
    pub(crate) fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        self.headers.iter().map(|(name, value)| (&**name, &**value))
    }

    pub(crate) fn header(&self, wanted: &str) -> Option<&str> {
        self.headers().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value)
    }
}

#[derive(Deserialize)]
pub(crate) struct PostData {
    /// In Base64. A stream has none.
    pub(crate) bytes: Option<String>,
}

/// What a request is for. It displays as a record's `kind`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum ResourceType {
    Document,
    Stylesheet,
    Script,
    #[serde(rename = "XHR")]
    Xhr,
    Fetch,
    Preflight,
    Image,
    Media,
    Font,
    TextTrack,
    Manifest,
    Prefetch,
    EventSource,
    #[strum(serialize = "beacon")]
    Ping,
    #[serde(rename = "CSPViolationReport")]
    Report,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Announcement {
    pub(crate) request_id: String,
    #[serde(rename = "type")]
    pub(crate) kind: Option<ResourceType>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Consumed {
    pub(crate) request_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct FrameAttached {
    pub(crate) frame_id: String,
    pub(crate) parent_frame_id: String,
}

#[derive(Deserialize)]
pub(crate) struct Address {
    pub(crate) url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Dialog {
    #[serde(default)]
    pub(crate) default_prompt: String,
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) message: String,
    pub(crate) url: String,
}

#[derive(Deserialize)]
pub(crate) struct ConsoleCall {
    #[serde(rename = "type")]
    pub(crate) level: String,
    pub(crate) args: Vec<RemoteObject>,
}

#[derive(Deserialize)]
pub(crate) struct RemoteObject {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    /// Only this tells `null`, which reads as no value, from an object.
    pub(crate) subtype: Option<String>,
    pub(crate) value: Option<Value>,
    pub(crate) description: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Place {
    pub(crate) url: String,
    /// From 0.
    pub(crate) line_number: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Thrown {
    pub(crate) exception_details: Exception,
}

#[derive(Deserialize)]
pub(crate) struct Exception {
    pub(crate) text: String,
    pub(crate) exception: Option<RemoteObject>,
    #[serde(flatten)]
    pub(crate) place: Place,
}

#[derive(Deserialize)]
pub(crate) struct Logged {
    pub(crate) entry: LogEntry,
}

#[derive(Deserialize)]
pub(crate) struct LogEntry {
    pub(crate) source: String,
    pub(crate) level: String,
    pub(crate) text: String,
    #[serde(flatten)]
    pub(crate) place: Place,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Attached {
    pub(crate) session_id: String,
}
