//! Takes the DOM and the picture of a page that has been stopped.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cutline_core::Viewport;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::cdp::{CdpError, Session};
use crate::dom::{self, Flattened};

/// The most pixels of a picture's width and height.
const MAX_PICTURE: (f64, f64) = (4096.0, 16384.0);

pub(super) async fn dom(
    page: Session,
    uncredited: HashSet<String>,
    max_bytes: usize,
) -> Result<Flattened, CdpError> {
    const METHOD: &str = "DOMSnapshot.captureSnapshot";
    let snapshot: Box<RawValue> = page.call(METHOD, json!({ "computedStyles": [] })).await?;
    let flatten = move || dom::flatten(snapshot.get(), &uncredited, max_bytes);
    match tokio::task::spawn_blocking(flatten).await {
        Ok(flattened) => flattened.map_err(|error| CdpError::Unreadable(METHOD, error)),
        Err(error) => Err(CdpError::Refused(METHOD, error.to_string())),
    }
}

/// A PNG of the whole page, whose content is `width` by `height`.
pub(super) async fn picture(
    page: Session,
    viewport: Viewport,
    (width, height): (f64, f64),
) -> Option<Vec<u8>> {
    #[derive(Deserialize)]
    struct Picture {
        data: String,
    }
    let width = width.max(viewport.width.into()).min(MAX_PICTURE.0);
    let height = height.max(viewport.height.into()).min(MAX_PICTURE.1);
    let clip = json!({ "x": 0, "y": 0, "width": width, "height": height, "scale": 1 });
    let whole = json!({ "captureBeyondViewport": true, "clip": clip });
    let picture: Picture = page.call("Page.captureScreenshot", whole).await.ok()?;
    BASE64_STANDARD.decode(picture.data).ok()
}
