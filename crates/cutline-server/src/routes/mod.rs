//! The routes, and their description in OpenAPI.

mod crawls;
mod events;
mod fetch;
mod hosts;
mod operations;
mod stored;
mod tenants;

use std::cmp::Reverse;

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

/// The offer whose media type `Accept` wants most, if it wants any (RFC 9110, section 12.5.1).
///
/// Each takes the weight of the narrowest range that covers it. A tie goes to the narrower range,
/// then to the earlier range, and then to the earlier offer.
fn preferred<T: Copy>(headers: &header::HeaderMap, offers: &[(&str, T)]) -> Option<T> {
    let lines = headers.get_all(header::ACCEPT).iter().filter_map(|line| line.to_str().ok());
    let ranges: Vec<_> = lines.flat_map(|line| line.split(',')).map(weighed).collect();
    let place = |name: &str| ranges.iter().position(|(range, _)| range.eq_ignore_ascii_case(name));
    let ranked = offers.iter().filter_map(|&(media_type, offer)| {
        let family = format!("{}/*", media_type.split_once('/')?.0);
        let places = [place(media_type), place(&family), place("*/*")];
        let breadth = places.iter().position(Option::is_some)?;
        let at = places[breadth]?;
        let weight = ranges[at].1;
        (weight > 0).then_some(((Reverse(weight), breadth, at), offer))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, offer)| offer)
}

/// A range of `Accept` without its parameters, and its weight in thousandths.
fn weighed(member: &str) -> (&str, u16) {
    let mut parts = member.split(';').map(str::trim);
    let range = parts.next().unwrap_or_default();
    let stated = parts.find_map(|part| part.strip_prefix(['q', 'Q'])?.strip_prefix('='));
    let weight: f32 = stated.and_then(|stated| stated.parse().ok()).unwrap_or(1.0);
    (range, (weight.clamp(0.0, 1.0) * 1000.0).round() as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accept_is_read_by_weight() {
        let offers = [("application/json", "json"), ("text/markdown", "markdown")];
        for (lines, wanted) in [
            ("", None),
            ("text/html", None),
            ("text/markdown;q=0", None),
            ("*/*", Some("json")),
            ("text/*", Some("markdown")),
            ("Text/Markdown; charset=utf-8", Some("markdown")),
            ("text/markdown, application/json", Some("markdown")),
            ("*/*, text/markdown", Some("markdown")),
            ("text/markdown;q=0.5, application/json", Some("json")),
            ("text/markdown; Q=0.9, */*", Some("json")),
            ("application/json;q=0, */*", Some("markdown")),
            ("text/html\ntext/markdown", Some("markdown")),
        ] {
            let mut headers = header::HeaderMap::new();
            for line in lines.lines() {
                headers.append(header::ACCEPT, header::HeaderValue::from_str(line).unwrap());
            }
            assert_eq!(preferred(&headers, &offers), wanted, "{lines}");
        }
    }
}
