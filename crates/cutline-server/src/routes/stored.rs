//! What crawls have stored: `/v1/pages`, `/v1/search` and `/v1/changes`.

use axum::extract::State;
use cutline_core::{record, urls};
use cutline_store::{ChangeQuery, Listing, PageQuery, index};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    api::{ChangeList, PageList, Paging, SearchResults},
    caller::Caller,
    extract::{Json, Query},
    problem::{Problem, Result},
    service::Service,
};

/// How far into a search's hits a cursor leads.
pub(crate) const DEEPEST_HIT: usize = 10_000;

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(list_pages))
        .routes(routes!(search))
        .routes(routes!(list_changes))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Whose {
    /// Whose data: by default the key's client, or with an admin key everyone's.
    client: Option<String>,
}

impl Whose {
    pub(super) fn scope(&self, service: &Service, caller: &Caller) -> Result<Option<String>> {
        // A client may have records though the settings no longer name it.
        let known = self.client.as_deref().and_then(|name| service.clients().get(name).ok());
        caller.scope(known.as_ref().map(|client| &*client.name).or(self.client.as_deref()))
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Which {
    /// Only the record of this URL.
    url: Option<String>,
    /// Only URLs that start with this one.
    prefix: Option<String>,
    /// Only pages in this state.
    #[param(value_type = Option<String>)]
    state: Option<record::State>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Words {
    /// Words, "phrases", -exclusions and site:host/path.
    q: String,
}

/// List page records
///
/// There is one for each URL that a crawl has met, fetched or not.
#[utoipa::path(
    get, path = "/v1/pages", tag = "Stored data", params(Whose, Which, Paging),
    responses((status = 200, description = "The records", body = PageList), Problem),
)]
async fn list_pages(
    State(service): State<Service>,
    caller: Caller,
    Query(whose): Query<Whose>,
    Query(which): Query<Which>,
    Query(paging): Query<Paging>,
) -> Result<Json<PageList>> {
    let normal = |typed: Option<String>| {
        typed
            .map(|typed| urls::parse_typed(&typed).map(String::from).map_err(Problem::invalid))
            .transpose()
    };
    let mut query = PageQuery::default();
    (query.client, query.state) = (whose.scope(&service, &caller)?, which.state);
    (query.prefix, query.after, query.limit) =
        (normal(which.prefix)?, paging.cursor()?, paging.limit()?);
    let url = normal(which.url)?;
    let list = service.read(move |store| {
        let Some(url) = url else {
            let listing = store.pages(&query)?;
            return Ok(PageList { next_cursor: next_cursor(&listing), pages: listing.items });
        };
        let mut pages = Vec::new();
        for client in query.client.map_or_else(|| store.clients(), |client| Ok(vec![client]))? {
            pages.extend(store.page(&client, &url)?);
        }
        pages.retain(|page| query.state.is_none_or(|state| state == page.state));
        Ok(PageList { pages, next_cursor: None })
    });
    list.await.map(Json)
}

/// Search the indexed pages
#[utoipa::path(
    get, path = "/v1/search", tag = "Stored data", params(Words, Whose, Paging),
    responses((status = 200, description = "The hits, best first", body = SearchResults), Problem),
)]
async fn search(
    State(service): State<Service>,
    caller: Caller,
    Query(words): Query<Words>,
    Query(whose): Query<Whose>,
    Query(mut paging): Query<Paging>,
) -> Result<Json<SearchResults>> {
    let mut query = index::Query::new(words.q);
    paging.limit.get_or_insert(10);
    query.clients = whose.scope(&service, &caller)?.into_iter().collect();
    (query.offset, query.limit) = (paging.cursor()?.unwrap_or(0), paging.limit()?);
    if query.offset > DEEPEST_HIT {
        return Err(Problem::invalid(format!(
            "cursor: it leads past the first {DEEPEST_HIT} hits"
        )));
    }
    let next = query.offset + query.limit;
    let found = service.read(move |store| store.search(&query)).await?;
    let next_cursor = (next < found.total.min(DEEPEST_HIT)).then(|| next.to_string());
    Ok(Json(SearchResults { found, next_cursor }))
}

/// Follow the change feed
///
/// An entry says that a page entered the index, changed in it, or left it.
#[utoipa::path(
    get, path = "/v1/changes", tag = "Stored data", params(Whose, Paging),
    responses((status = 200, description = "The changes, oldest first", body = ChangeList), Problem),
)]
async fn list_changes(
    State(service): State<Service>,
    caller: Caller,
    Query(whose): Query<Whose>,
    Query(paging): Query<Paging>,
) -> Result<Json<ChangeList>> {
    let mut query = ChangeQuery::default();
    query.client = whose.scope(&service, &caller)?;
    (query.after, query.limit) = (paging.cursor()?, paging.limit()?);
    let listing = service.read(move |store| store.changes(&query)).await?;
    let (next_cursor, cursor) = (next_cursor(&listing), listing.cursor.to_string());
    Ok(Json(ChangeList { changes: listing.items, next_cursor, cursor }))
}

pub(super) fn next_cursor<T>(listing: &Listing<T>) -> Option<String> {
    listing.more.then(|| listing.cursor.to_string())
}
