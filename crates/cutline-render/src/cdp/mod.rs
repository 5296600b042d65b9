//! A small client of the Chrome DevTools Protocol, over a pair of pipes.
//!
//! Messages are JSON, each ended by a NUL. A command is written when it is made, not when its
//! future is polled, so commands reach the browser in the order of the calls.

mod event;
mod frame;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use event::*;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};

/// Why a command has no result.
#[derive(Debug, thiserror::Error)]
pub(crate) enum CdpError {
    #[error("the browser ended")]
    Closed,
    #[error("the browser refused {0}: {1}")]
    Refused(&'static str, String),
    #[error("the browser's answer to {0} is unreadable: {1}")]
    Unreadable(&'static str, serde_json::Error),
}

/// The browser itself, or one of its pages or workers. The pipes close with the last clone.
#[derive(Clone)]
pub(crate) struct Session {
    id: Option<Arc<str>>,
    commands: mpsc::UnboundedSender<Vec<u8>>,
    routes: Arc<Mutex<Routes>>,
}

/// Who is waiting for what.
#[derive(Default)]
struct Routes {
    last_id: u64,
    calls: HashMap<u64, oneshot::Sender<Result<Box<RawValue>, String>>>,
    listener: Option<mpsc::UnboundedSender<Notice>>,
    closed: bool,
}

/// An event, and the session that it is about: `None` for the browser's.
pub(crate) struct Notice {
    pub(crate) session: Option<String>,
    pub(crate) event: Event,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Command<'a> {
    id: u64,
    method: &'a str,
    params: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    id: Option<u64>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Refusal>,
    method: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    session_id: Option<&'a str>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

impl Session {
    /// The browser's session on these pipes.
    pub(crate) fn connect(
        mut to_browser: impl AsyncWrite + Unpin + Send + 'static,
        from_browser: impl AsyncRead + Unpin + Send + 'static,
    ) -> Self {
        let (commands, mut outbox) = mpsc::unbounded_channel::<Vec<u8>>();
        tokio::spawn(async move {
            while let Some(command) = outbox.recv().await
                && to_browser.write_all(&command).await.is_ok()
            {}
        });
        let routes = Arc::<Mutex<Routes>>::default();
        let session = Self { id: None, commands, routes: routes.clone() };
        tokio::spawn(async move {
            let mut frames = frame::Reader::new(from_browser);
            while let Some(frame) = frames.next().await {
                match serde_json::from_slice(frame) {
                    Ok(message) => routes.lock().deliver(message),
                    Err(error) => tracing::debug!(%error, "unreadable message from the browser"),
                }
            }
            *routes.lock() = Routes { closed: true, ..Routes::default() };
        });
        session
    }

    /// The session of a page or worker that the browser has attached.
    pub(crate) fn child(&self, id: &str) -> Self {
        Self { id: Some(id.into()), ..self.clone() }
    }

    pub(crate) fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.routes.lock().closed
    }

    /// Takes the events of all sessions from now on, until the browser ends or another listens.
    pub(crate) fn listen(&self) -> mpsc::UnboundedReceiver<Notice> {
        let (listener, notices) = mpsc::unbounded_channel();
        let mut routes = self.routes.lock();
        routes.listener = (!routes.closed).then_some(listener);
        notices
    }

    /// Sends a command whose answer does not matter.
    pub(crate) fn send(&self, method: &'static str, params: Value) {
        let id = self.routes.lock().next_id();
        self.write(id, method, params);
    }

    /// Sends a command, and gives its answer.
    pub(crate) fn call<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T, CdpError>> + use<T> {
        let (caller, answer) = oneshot::channel();
        let mut routes = self.routes.lock();
        let id = routes.next_id();
        if !routes.closed {
            routes.calls.insert(id, caller);
        }
        drop(routes);
        self.write(id, method, params);
        async move {
            let answer = answer.await.map_err(|_| CdpError::Closed)?;
            let result = answer.map_err(|message| CdpError::Refused(method, message))?;
            serde_json::from_str(result.get()).map_err(|error| CdpError::Unreadable(method, error))
        }
    }

    fn write(&self, id: u64, method: &str, params: Value) {
        let command = Command { id, method, params, session_id: self.id() };
        let mut bytes = serde_json::to_vec(&command).expect("a JSON value can be written");
        bytes.push(0);
        // If the browser is gone, the reading side tells everyone.
        let _ = self.commands.send(bytes);
    }
}

impl Routes {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn deliver(&mut self, message: Message<'_>) {
        if let Some(id) = message.id {
            let refusal = || message.error.map(|error| error.message).unwrap_or_default();
            let answer = message.result.map(RawValue::to_owned).ok_or_else(refusal);
            match self.calls.remove(&id) {
                Some(caller) => drop(caller.send(answer)),
                None => drop(answer.inspect_err(|error| tracing::trace!(error, "command refused"))),
            }
        } else if let Some(listener) = &self.listener
            && let Some((method, params)) = message.method.zip(message.params)
            && let Some(event) = Event::parse(method, params)
        {
            let _ = listener.send(Notice { session: message.session_id.map(str::to_owned), event });
        }
    }
}
