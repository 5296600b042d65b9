//! Search Console's URL Inspection API, answered from the store or by a live fetch.

mod property;
mod reply;
mod status;

use axum::{
    extract::State,
    http::{HeaderMap, header},
};
use cutline_core::{
    Clients,
    record::{PageRecord, Role, State as Outcome},
};
use cutline_store::{Store, StoreError};
use serde::Deserialize;
use url::Url;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::{
    property::Property,
    reply::{InspectUrlIndexResponse, UrlInspectionResult},
};
use crate::{
    api::FetchRequest,
    caller::Caller,
    extract::Json,
    fetching::web_url,
    pages,
    problem::{Code, Problem, Result},
    service::Service,
};

pub(crate) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(inspect_url))
}

/// Google's request, with `client` and `live` added.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct InspectUrlIndexRequest {
    /// The URL to inspect, which must be under `siteUrl`.
    #[serde(alias = "inspection_url")]
    #[schema(example = "https://example.com/")]
    inspection_url: String,
    /// A URL prefix, or `sc-domain:` and a domain.
    #[serde(alias = "site_url")]
    #[schema(example = "sc-domain:example.com")]
    site_url: String,
    /// Accepted and not used: messages are in English.
    #[serde(alias = "language_code")]
    #[expect(dead_code, reason = "scripts send it")]
    language_code: Option<String>,
    /// Whose copy: by default the key's client, or else `cutline`, or else any that has one.
    client: Option<String>,
    /// Whether to fetch the URL now. By default that is done only if no crawl has met it.
    live: Option<bool>,
}

/// What a reply is made from.
struct Evidence {
    record: PageRecord,
    /// The response's headers, where they may explain a `noindex`.
    headers: HeaderMap,
    /// Whether the record's referrer is a sitemap.
    is_from_sitemap: bool,
    is_live: bool,
}

/// Inspect a URL, as in Search Console
///
/// The request and the reply are those of Google's `urlInspection.index.inspect`, and `cutResult`
/// is added. A URL that no crawl has met is fetched now, with an audit, and is not stored.
#[utoipa::path(
    post, path = "/v1/urlInspection/index:inspect", tag = "Search Console",
    request_body = InspectUrlIndexRequest,
    responses((status = 200, description = "The inspection", body = InspectUrlIndexResponse), Problem),
)]
async fn inspect_url(
    State(service): State<Service>,
    caller: Caller,
    headers: HeaderMap,
    Json(request): Json<InspectUrlIndexRequest>,
) -> Result<Json<InspectUrlIndexResponse>> {
    let InspectUrlIndexRequest { inspection_url, site_url, client, live, .. } = request;
    let name = service.client(&caller, client.as_deref())?.name.clone();
    let url = web_url(&inspection_url).map_err(in_field("inspectionUrl"))?;
    if !Property::parse(&site_url).map_err(in_field("siteUrl"))?.holds(&url) {
        let detail = format!("{url} is not part of the property {site_url}");
        return Err(Problem::new(Code::Forbidden, detail));
    }

    let whose = caller.scope(client.is_some().then_some(&name))?;
    let stored = match (live, url.clone()) {
        (Some(true), _) => None,
        (_, url) => service.read(move |store| Evidence::stored(store, whose, &url)).await?,
    };
    let evidence = match stored {
        None if live != Some(false) => Some(Evidence::live(&service, &caller, client, &url).await?),
        stored => stored,
    };
    let name = evidence.as_ref().map_or(name, |evidence| evidence.record.client.clone());
    let link = own_origin(&headers) + &pages::inspection_path(url.as_str(), &name);
    let settings = service.clients().get(&name).ok();
    let inspection_result =
        UrlInspectionResult::new(evidence.as_ref(), settings.as_deref(), name, link);
    Ok(Json(InspectUrlIndexResponse { inspection_result }))
}

impl Evidence {
    fn stored(store: &Store, whose: Option<String>, url: &Url) -> Result<Option<Self>, StoreError> {
        let Some(record) = stored_record(store, whose, url)? else { return Ok(None) };
        let archived = match record.state {
            Outcome::Noindex => store.archived(&record.client, &record.url)?,
            _ => None,
        };
        let referrer = record.referrer.as_ref().map(|url| store.page(&record.client, url));
        Ok(Some(Self {
            headers: archived.map(|archived| archived.headers).unwrap_or_default(),
            is_from_sitemap: referrer
                .transpose()?
                .flatten()
                .is_some_and(|it| it.role == Role::Sitemap),
            is_live: false,
            record,
        }))
    }

    async fn live(
        service: &Service,
        caller: &Caller,
        client: Option<String>,
        url: &Url,
    ) -> Result<Self> {
        let request = FetchRequest { client, audit: true, ..FetchRequest::new(url.as_str()) };
        let page = service.examine(caller, &request).await?;
        Ok(Self {
            record: page.record,
            headers: page.headers,
            is_from_sitemap: false,
            is_live: true,
        })
    }
}

/// One client's record of a URL. With no client, it is the default client's or else anyone's.
pub(crate) fn stored_record(
    store: &Store,
    client: Option<String>,
    url: &Url,
) -> Result<Option<PageRecord>, StoreError> {
    let mut clients = client.map_or_else(|| store.clients(), |client| Ok(vec![client]))?;
    clients.sort_by_key(|client| client != Clients::DEFAULT);
    clients.iter().find_map(|client| store.page(client, url.as_str()).transpose()).transpose()
}

fn in_field(field: &str) -> impl Fn(Problem) -> Problem {
    move |fault| Problem::invalid(format!("{field}: {}", fault.detail))
}

/// The service as this caller reached it.
fn own_origin(headers: &HeaderMap) -> String {
    let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
    format!("{}://{}", if is_secure { "https" } else { "http" }, host.unwrap_or("localhost"))
}
