//! What surrounds each page: the shell that reports have, the navigation, and the policy.

use askama::Template;
use axum::{
    body::Body,
    extract::{FromRequestParts, Request, State},
    http::{HeaderValue, Method, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use cutline_report::shared::{Shell, line};

use super::session;
use crate::{
    caller::Caller,
    problem::{Code, Problem},
    service::Service,
};

const STYLE: &str = include_str!("../../assets/pages.css");
const SCRIPT: &str =
    concat!(include_str!("../../assets/live.js"), include_str!("../../assets/forms.js"));

const SECTIONS: [(&str, &str); 6] = [
    ("/", "Inspect"),
    ("/crawls", "Crawls"),
    ("/search", "Search"),
    ("/coverage", "Coverage"),
    ("/hosts", "Hosts"),
    ("/clients", "Clients"),
];

/// What a handler answers with, for [`surround`] to finish.
#[derive(Clone)]
pub(super) struct Page {
    title: String,
    main: String,
    refusal: Option<Problem>,
    pub(super) script: &'static str,
}

impl Page {
    pub(super) fn new(title: &str, main: &impl Template) -> Self {
        Self { title: line(title), main: main.to_string(), refusal: None, script: SCRIPT }
    }

    /// The same, with the status and the headers of the refusal that it shows, if it shows one.
    pub(super) fn refusing(self, problem: Option<&Problem>) -> Self {
        Self { refusal: problem.cloned(), ..self }
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        let head = self.refusal.as_ref().map(|problem| (problem.status, problem.advice()));
        let mut response = head.unwrap_or_default().into_response();
        response.extensions_mut().insert(self);
        response
    }
}

#[derive(Template)]
#[template(path = "navigation.html")]
struct Navigation<'a> {
    /// `None` until the visitor has signed in.
    visitor: Option<&'a Caller>,
    section: &'a str,
}

#[derive(Template)]
#[template(path = "refusal.html")]
struct Refusal<'a> {
    title: &'a str,
    detail: &'a str,
}

impl Problem {
    /// Its detail as a sentence. One that starts with a name or a URL keeps that as it is.
    pub(super) fn sentence(&self) -> String {
        let in_targets =
            self.detail.strip_prefix("targets[").and_then(|rest| rest.split_once("]: "));
        let mut words = line(in_targets.map_or(&self.detail, |(_, fault)| fault)) + ".";
        let first = words.split(' ').next().unwrap_or_default();
        if !first.is_empty() && first.bytes().all(|byte| byte.is_ascii_lowercase()) {
            words[..1].make_ascii_uppercase();
        }
        words
    }
}

/// Makes a whole document of a handler's [`Page`] or [`Problem`].
pub(super) async fn surround(
    State(service): State<Service>,
    request: Request,
    next: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    let caller = Caller::from_request_parts(&mut parts, &service).await.ok();
    let (uri, is_get) = (parts.uri.clone(), parts.method == Method::GET);
    let mut response = next.run(Request::from_parts(parts, body)).await;

    let left = response.extensions_mut();
    let page = match (left.remove::<Page>(), left.remove::<Problem>()) {
        (Some(page), _) => page,
        (_, Some(Problem { code: Code::Unauthorized, .. })) => {
            let whole = uri.path_and_query().filter(|_| is_get);
            session::form(whole.map_or(uri.path(), |whole| whole.as_str()), None)
        }
        (_, Some(problem)) => {
            let title = problem.status.canonical_reason().unwrap_or_default();
            Page::new(title, &Refusal { title, detail: &problem.sentence() })
        }
        (None, None) => return response,
    };
    let section =
        uri.path().match_indices('/').nth(1).map_or(uri.path(), |(at, _)| &uri.path()[..at]);
    let shell = Shell {
        title: &format!("{} · Cutline", page.title),
        navigation: &Navigation { visitor: caller.as_ref(), section },
        main: &page.main,
        footer: r#"The API is described in <a href="/openapi.json">openapi.json</a>."#,
        style: STYLE,
        script: page.script,
        is_served: true,
    };
    let policy = format!("{}; frame-ancestors 'none'", shell.policy());
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, policy.try_into().expect("it is ASCII"));
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("text/html; charset=utf-8"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.remove(header::CONTENT_LENGTH);
    response.map(|_| Body::from(shell.to_string()))
}
