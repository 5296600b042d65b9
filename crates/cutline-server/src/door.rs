//! What every request passes: the checks that keep web pages from driving the service, the count
//! and the log.

use std::time::Instant;

use axum::{
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, HeaderValue, Method, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use url::Host;

use crate::{
    problem::{Code, Problem, Result},
    service::Service,
};

pub(crate) struct Door {
    is_loopback: bool,
    allowed: Vec<String>,
}

impl Door {
    pub(crate) fn new(is_loopback: bool, allowed: Vec<String>) -> Self {
        Self { is_loopback, allowed }
    }

    /// A foreign name means a page whose DNS was pointed here. Beyond loopback, probes and
    /// Prometheus call a node by its address.
    fn answers_to(&self, name: &str) -> bool {
        let is_address = || matches!(Host::parse(name), Ok(Host::Ipv4(_) | Host::Ipv6(_)));
        is_loopback(name)
            || self.allowed.iter().any(|allowed| without_port(allowed).eq_ignore_ascii_case(name))
            || (!self.is_loopback && (self.allowed.is_empty() || is_address()))
    }

    fn check(&self, method: &Method, headers: &HeaderMap) -> Result<()> {
        let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
        let refuse = |detail: String| Err(Problem::new(Code::Forbidden, detail));
        let host = text("host");
        if let Some(name) = host.map(without_port).filter(|name| !self.answers_to(name)) {
            return refuse(format!(
                "this service is not {name:?}; --allow-host gives it that name"
            ));
        }
        // A browser's own word holds even where it withholds the origin, or a proxy changed the host.
        let is_foreign = match (text("sec-fetch-site"), text("origin")) {
            (Some("same-origin"), None | Some("null")) | (Some("none") | None, None) => false,
            (Some("same-origin") | None, Some(origin)) => {
                let authority = origin.split_once("://").map_or("", |(_, authority)| authority);
                let mut own = self.allowed.iter().map(String::as_str).chain(host);
                !own.any(|own| own.eq_ignore_ascii_case(authority))
            }
            // A link from another site opens a page, and changes nothing.
            _ => method != Method::GET || text("sec-fetch-dest") != Some("document"),
        };
        if is_foreign {
            return refuse("pages of other origins may not use this service".to_owned());
        }
        Ok(())
    }
}

fn without_port(authority: &str) -> &str {
    match authority.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => authority,
    }
}

fn is_loopback(name: &str) -> bool {
    name == "127.0.0.1"
        || Host::parse(name).is_ok_and(|host| match host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        })
}

pub(crate) async fn pass(State(service): State<Service>, request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = match service.door.check(&method, request.headers()) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // A shared cache holds back only what was asked with `Authorization` (RFC 9111, section 3.5),
    // and a key may come in other headers.
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));

    // The route, never the URL: a query may hold a key.
    let route = route.as_ref().map_or("", MatchedPath::as_str);
    let (status, took) = (response.status(), started.elapsed());
    service.metrics.count_request(route, status, took);
    let (method, status, ms) = (method.as_str(), status.as_u16(), took.as_millis() as u64);
    match (route, status) {
        ("/v1/fetch", 200 | 429) | ("/healthz" | "/metrics", 200) => {
            tracing::debug!(method, route, status, ms, "request");
        }
        _ => tracing::info!(method, route, status, ms, "request"),
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(door: &Door, method: &Method, lines: &str) -> bool {
        let header = |line: &str| {
            let (name, value) = line.split_once(": ").unwrap();
            (name.parse().unwrap(), value.parse().unwrap())
        };
        door.check(method, &lines.split(", ").map(header).collect()).is_ok()
    }

    #[test]
    fn only_the_services_own_pages_and_programs_get_in() {
        let door = Door::new(true, vec!["crawl.example".to_owned()]);
        for (lines, is_admitted) in [
            ("host: 127.0.0.1:8420", true),
            ("host: [::1]:8420", true),
            ("host: [::1]", true),
            ("host: LocalHost:1, origin: http://localhost:1", true),
            ("host: crawl.example:443", true),
            ("host: localhost:1, origin: https://crawl.example, sec-fetch-site: same-origin", true),
            ("host: localhost:1, origin: null, sec-fetch-site: same-origin", true),
            ("host: evil.example", false),
            ("host: 127.0.0.1.evil.example:8420", false),
            ("host: evil.example, origin: http://evil.example, sec-fetch-site: same-origin", false),
            ("host: localhost:1, origin: http://localhost:2", false),
            ("host: localhost:1, origin: null", false),
            ("host: localhost:1, sec-fetch-site: same-site, sec-fetch-dest: document", false),
        ] {
            assert_eq!(admits(&door, &Method::POST, lines), is_admitted, "{lines}");
        }
    }

    #[test]
    fn beyond_loopback_it_answers_to_its_address_as_well_as_its_names() {
        let names = || vec!["crawl.example".to_owned()];
        for host in ["host: 192.0.2.1:8420", "host: [2001:db8::1]:8420"] {
            assert!(admits(&Door::new(false, names()), &Method::GET, host), "{host}");
            assert!(!admits(&Door::new(true, names()), &Method::GET, host), "{host}");
        }
        assert!(!admits(&Door::new(false, names()), &Method::GET, "host: evil.example"));
    }

    #[test]
    fn another_site_may_link_here_but_not_embed() {
        let door = Door::new(false, Vec::new());
        let from_afar =
            |kind| format!("host: a.example, sec-fetch-site: cross-site, sec-fetch-dest: {kind}");
        assert!(admits(&door, &Method::GET, &from_afar("document")));
        assert!(!admits(&door, &Method::GET, &from_afar("iframe")));
        assert!(!admits(&door, &Method::GET, &from_afar("script")));
    }
}
