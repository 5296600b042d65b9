//! The routes, and their description in OpenAPI.

mod crawls;
mod events;
mod fetch;
mod hosts;
mod operations;
mod stored;
mod tenants;

use axum::{Router, http::header, middleware, routing::get};
use bytes::Bytes;
use utoipa::{
    OpenApi,
    openapi::security::{Http, HttpAuthScheme, SecurityScheme},
};
use utoipa_axum::router::OpenApiRouter;

pub(crate) use self::stored::DEEPEST_HIT;
use crate::{
    door, pages,
    problem::{self, Code, Problem},
    search_console,
    service::Service,
};

#[derive(OpenApi)]
#[openapi(
    info(title = "Cutline", description = "Fetch, render, crawl and search through one polite platform."),
    components(schemas(problem::Document)),
    security(("key" = []), ()),
)]
struct Description;

pub(crate) fn router(service: &Service) -> Router {
    let (router, mut description) = OpenApiRouter::with_openapi(Description::openapi())
        .merge(fetch::routes())
        .merge(crawls::routes())
        .merge(events::routes())
        .merge(stored::routes())
        .merge(search_console::routes())
        .merge(hosts::routes())
        .merge(tenants::routes())
        .merge(operations::routes())
        .split_for_parts();
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description.components.get_or_insert_default().add_security_scheme("key", bearer);
    let description = Bytes::from(description.to_json().expect("it is plain data"));
    router
        .merge(pages::routes(service))
        .route("/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], description)))
        .fallback(Problem::new(Code::NotFound, "there is no such route; /openapi.json lists them"))
        .method_not_allowed_fallback(Problem::new(Code::MethodNotAllowed, "see the Allow header"))
        .layer(middleware::from_fn_with_state(service.clone(), door::pass))
        .with_state(service.clone())
}

/// The media types in `Accept`, in their order and without their parameters.
fn accepted(headers: &header::HeaderMap) -> impl Iterator<Item = &str> {
    let accept = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    accept.unwrap_or_default().split(',').filter_map(|range| Some(range.split(';').next()?.trim()))
}
