//! Redirects: each hop is routed, guarded, checked against robots.txt and counted afresh.

use std::{borrow::Cow, time::Duration};

use cutline_core::{
    record::{Cause, Redirect},
    urls,
};
use http::{HeaderName, Method, StatusCode, header};
use percent_encoding::{CONTROLS, percent_encode};
use url::Url;

use crate::{
    Failure, Request, Response,
    exchange::{Hop, Purpose},
    failure::{Fault, excerpt},
    fetcher::Engine,
    outgoing::SECRET,
};

/// The redirects followed for robots.txt, whatever the client's number. RFC 9309 asks for five.
const ROBOTS_HOPS: u8 = 10;

/// Request headers that go when the body does (RFC 9110, section 15.4).
const OF_THE_BODY: [HeaderName; 6] = [
    header::CONTENT_ENCODING,
    header::CONTENT_LANGUAGE,
    header::CONTENT_LOCATION,
    header::CONTENT_TYPE,
    HeaderName::from_static("digest"),
    header::LAST_MODIFIED,
];

pub(crate) fn is_redirect(status: StatusCode) -> bool {
    matches!(status.as_u16(), 301 | 302 | 303 | 307 | 308)
}

impl Engine {
    /// One attempt at `first`, to the end of its redirects.
    pub(crate) async fn follow(
        &self,
        first: &Request,
        purpose: Purpose,
    ) -> Result<Response, Failure> {
        let mut request = Cow::Borrowed(first);
        let mut redirects = Vec::new();
        let mut same_method_from = 0;
        let mut time_left = self.options.timeout;
        let fault = loop {
            let mut response = match self.hop(&request, purpose, &mut time_left).await {
                Ok(response) => response,
                Err(fault) => break fault,
            };
            if is_redirect(response.status) {
                match location(&response) {
                    Ok(location) => {
                        response.location = Some(self.router.unmap(&request.url, location));
                    }
                    Err(fault) => break fault,
                }
            }
            let Some(next) = response.location.take_if(|next| request.follow.allows(next)) else {
                response.record.redirects = redirects;
                return Ok(response);
            };
            redirects.push(Redirect::new(
                request.url.as_str(),
                response.status.as_u16(),
                next.as_str(),
            ));
            let next = redirected(&request, response, next);
            // A form may answer a POST by sending a GET to its own address.
            if next.method != request.method {
                same_method_from = redirects.len();
            }
            if redirects[same_method_from..].iter().any(|hop| hop.url == next.url.as_str()) {
                break Fault::lasting(
                    Cause::RedirectLoop,
                    format!("the redirects lead back to {}", next.url),
                );
            }
            let most =
                if purpose == Purpose::Robots { ROBOTS_HOPS } else { first.client.max_redirects };
            if redirects.len() > usize::from(most) {
                break Fault::lasting(
                    Cause::TooManyRedirects,
                    format!("more than {most} redirects"),
                );
            }
            request = Cow::Owned(next);
        };
        Err(fault.at(request.url.clone(), redirects))
    }

    async fn hop(
        &self,
        request: &Request,
        purpose: Purpose,
        time_left: &mut Duration,
    ) -> Result<Response, Fault> {
        let route = self.router.route(&request.url, &request.reach).await?;
        let crawl_delay = match purpose {
            Purpose::Page => self.permission(request).await?,
            Purpose::Robots => None,
        };
        self.through_cache(&Hop { request, purpose, route, crawl_delay }, time_left).await
    }
}

fn location(response: &Response) -> Result<Url, Fault> {
    let bad = |what: &str| {
        Fault::lasting(Cause::BadRedirect, format!("a {} {what}", response.status.as_u16()))
    };
    let value = response.headers.get(header::LOCATION).filter(|value| !value.is_empty());
    let value = value.ok_or_else(|| bad("with no Location"))?.as_bytes();
    // Bytes outside ASCII go back to the server as they came, whatever their encoding.
    let reference = Cow::from(percent_encode(value, CONTROLS));
    urls::resolve(&response.url, &reference)
        .ok_or_else(|| bad(&format!("to {}, which is not an http or https URL", excerpt(value))))
}

/// The request that follows `response`, by the Fetch Standard's rules.
fn redirected(request: &Request, response: Response, url: Url) -> Request {
    let mut next = Request { url, reach: response.reach, ..request.clone() };
    let becomes_get = match response.status.as_u16() {
        301 | 302 => next.method == Method::POST,
        303 => next.method != Method::HEAD,
        _ => false,
    };
    if becomes_get {
        next.method = Method::GET;
        next.body.clear();
        for name in OF_THE_BODY {
            next.headers.remove(name);
        }
    }
    // Validators belong to the URL that gave them.
    next.headers.remove(header::IF_NONE_MATCH);
    next.headers.remove(header::IF_MODIFIED_SINCE);
    if urls::origin(&next.url) != urls::origin(&request.url) {
        for name in SECRET {
            next.headers.remove(name);
        }
    }
    next
}
