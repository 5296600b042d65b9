//! One URL: as a crawl stored it, or as it is now.

use askama::Template;
use axum::extract::State;
use cutline_core::{RenderMode, record::PageRecord};
use cutline_report::shared::inspection_sections;
use tokio::task::spawn_blocking;
use url::form_urlencoded;

use super::{
    fields::{ClientChoice, Fields},
    frame::Page,
};
use crate::{
    api::{FetchRequest, Format},
    caller::Caller,
    fetching::web_url,
    problem::{Problem, Result},
    search_console::stored_record,
    service::Service,
};

#[derive(Template)]
#[template(path = "inspect.html")]
struct Inspect<'a> {
    url: &'a str,
    client: ClientChoice,
    is_live: bool,
    /// HTML.
    sections: Option<&'a str>,
    problem: Option<&'a Problem>,
}

struct Found {
    client: String,
    sections: String,
}

/// Where a client's stored copy of a URL is shown.
pub(crate) fn inspection_path(url: &str, client: &str) -> String {
    let mut path = form_urlencoded::Serializer::for_suffix("/?".to_owned(), 2);
    path.append_pair("url", url).append_pair("client", client).finish()
}

pub(super) async fn stored(State(service): State<Service>, caller: Caller, fields: Fields) -> Page {
    let found = async {
        let Some(url) = fields.get("url").map(web_url).transpose()? else { return Ok(None) };
        let client = caller.scope(fields.get("client"))?;
        let found = service.read(move |store| {
            let Some(record) = stored_record(store, client, &url)? else { return Ok(None) };
            let png = store.screenshot(&record.client, &record.url)?;
            Ok(Some(Found::new(record, png.as_deref())))
        });
        found.await
    };
    page(&service, &caller, &fields, false, &found.await)
}

pub(super) async fn live(State(service): State<Service>, caller: Caller, fields: Fields) -> Page {
    let found = async {
        let client = service.client(&caller, fields.get("client"))?;
        let renders = service.render.unwrap_or(client.render) != RenderMode::Never;
        let request = FetchRequest {
            client: Some(client.name.clone()),
            audit: true,
            format: (renders && service.platform.has_browser()).then_some(Format::Screenshot),
            ..FetchRequest::new(fields.text("url"))
        };
        let page = service.examine(&caller, &request).await?;
        Ok(Some(spawn_blocking(move || Found::new(page.record, page.screenshot.as_deref())).await?))
    };
    page(&service, &caller, &fields, true, &found.await)
}

impl Found {
    fn new(record: PageRecord, png: Option<&[u8]>) -> Self {
        Self { sections: inspection_sections(&record, png), client: record.client }
    }
}

fn page(
    service: &Service,
    caller: &Caller,
    fields: &Fields,
    is_live: bool,
    outcome: &Result<Option<Found>>,
) -> Page {
    let (found, problem) = (outcome.as_ref().ok().and_then(Option::as_ref), outcome.as_ref().err());
    let client = found.map(|found| &*found.client).or(fields.get("client"));
    let main = Inspect {
        url: fields.text("url"),
        client: ClientChoice::one(service, caller, client),
        is_live,
        sections: found.map(|found| &*found.sections),
        problem,
    };
    Page::new(fields.get("url").unwrap_or("Inspect a URL"), &main).refusing(problem)
}
