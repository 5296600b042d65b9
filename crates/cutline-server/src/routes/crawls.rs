//! `/v1/crawls`.

use axum::{
    extract::{Request, State},
    http::{StatusCode, header},
    response::IntoResponse,
};
use tokio::task::spawn_blocking;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    api::{Crawl, CrawlList, CrawlRequest, PageList, Paging},
    caller::Caller,
    crawls::Order,
    extract::{self, Json, Path, Query},
    problem::{Problem, Result},
    service::Service,
};

const MAX_BODY: u32 = 32 << 20;

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new()
        .routes(routes!(start_crawl, list_crawls))
        .routes(routes!(get_crawl))
        .routes(routes!(pause_crawl))
        .routes(routes!(resume_crawl))
        .routes(routes!(cancel_crawl))
        .routes(routes!(list_targets))
}

/// Start a crawl
///
/// Once it is accepted, it survives any restart.
#[utoipa::path(
    post, path = "/v1/crawls", tag = "Crawls", request_body = CrawlRequest,
    responses((status = 202, description = "The crawl, accepted", body = Crawl), Problem),
)]
async fn start_crawl(
    State(service): State<Service>,
    caller: Caller,
    request: Request,
) -> Result<impl IntoResponse> {
    let (body, _room) = service.uploads.read(request, MAX_BODY).await?;
    let request: CrawlRequest = spawn_blocking(move || extract::parse(&body)).await??;
    let crawl = service.start_crawl(&caller, request).await?;
    Ok((
        StatusCode::ACCEPTED,
        [(header::LOCATION, format!("/v1/crawls/{}", crawl.id))],
        Json(crawl),
    ))
}

/// List crawls
#[utoipa::path(
    get, path = "/v1/crawls", tag = "Crawls", params(Paging),
    responses((status = 200, description = "The crawls, newest first", body = CrawlList), Problem),
)]
async fn list_crawls(
    State(service): State<Service>,
    caller: Caller,
    Query(paging): Query<Paging>,
) -> Result<Json<CrawlList>> {
    service.crawls(&caller, &paging).await.map(Json)
}

/// Look at a crawl
#[utoipa::path(
    get, path = "/v1/crawls/{id}", tag = "Crawls", params(("id" = String, Path)),
    responses((status = 200, description = "The crawl", body = Crawl), Problem),
)]
async fn get_crawl(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Crawl>> {
    service.crawl(&caller, &id).await.map(Json)
}

/// Pause a crawl
///
/// It answers once the crawl has stopped fetching.
#[utoipa::path(
    post, path = "/v1/crawls/{id}/pause", tag = "Crawls", params(("id" = String, Path)),
    responses((status = 200, description = "The crawl", body = Crawl), Problem),
)]
async fn pause_crawl(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Crawl>> {
    service.steer(&caller, &id, Order::Pause).await.map(Json)
}

/// Resume a crawl
#[utoipa::path(
    post, path = "/v1/crawls/{id}/resume", tag = "Crawls", params(("id" = String, Path)),
    responses((status = 200, description = "The crawl", body = Crawl), Problem),
)]
async fn resume_crawl(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Crawl>> {
    service.steer(&caller, &id, Order::Resume).await.map(Json)
}

/// Cancel a crawl
///
/// What it has fetched stays in the store.
#[utoipa::path(
    post, path = "/v1/crawls/{id}/cancel", tag = "Crawls", params(("id" = String, Path)),
    responses((status = 200, description = "The crawl", body = Crawl), Problem),
)]
async fn cancel_crawl(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Crawl>> {
    service.steer(&caller, &id, Order::Cancel).await.map(Json)
}

/// List the records of a crawl's targets
///
/// These are the results of a large batch, in the order in which its URLs were given.
#[utoipa::path(
    get, path = "/v1/crawls/{id}/targets", tag = "Crawls", params(("id" = String, Path), Paging),
    responses((status = 200, description = "The stored records", body = PageList), Problem),
)]
async fn list_targets(
    State(service): State<Service>,
    caller: Caller,
    Path(id): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<PageList>> {
    service.targets(&caller, &id, &paging).await.map(Json)
}
