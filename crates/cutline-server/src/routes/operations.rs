//! `/healthz` and `/metrics`.

use axum::{extract::State, http::header, response::IntoResponse};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::{router::OpenApiRouter, routes};

use crate::{
    caller::Caller,
    extract::Json,
    problem::{Code, Problem, Result},
    service::Service,
};

pub(super) fn routes() -> OpenApiRouter<Service> {
    OpenApiRouter::new().routes(routes!(health)).routes(routes!(metrics))
}

#[derive(Serialize, ToSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
}

/// Check the service's health
///
/// It needs no key, and answers 503 while the store cannot be written or the keys read.
#[utoipa::path(
    get, path = "/healthz", tag = "Operations", security(()),
    responses((status = 200, description = "It is well", body = Health), Problem),
)]
async fn health(State(service): State<Service>) -> Result<Json<Health>> {
    match service.health.fault() {
        Some(fault) => Err(Problem::new(Code::Unavailable, fault)),
        None => Ok(Json(Health { status: "ok" })),
    }
}

/// Read the metrics
///
/// They name every client, so they need an admin key.
#[utoipa::path(
    get, path = "/metrics", tag = "Operations",
    responses(
        (status = 200, description = "For Prometheus", body = String, content_type = "application/openmetrics-text"),
        Problem,
    ),
)]
async fn metrics(State(service): State<Service>, caller: Caller) -> Result<impl IntoResponse> {
    if !caller.is_admin() {
        return Err(Problem::new(Code::Forbidden, "the metrics need an admin key"));
    }
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, media_type)], service.exposition()))
}
