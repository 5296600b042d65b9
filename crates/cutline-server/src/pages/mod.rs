//! The web pages. They are drawn here, by the methods that the API's routes call, so they keep to
//! the same walls between clients. A GET never fetches or changes anything, since any site may
//! link to one.

mod clients;
mod coverage;
mod crawls;
mod fields;
mod frame;
mod hosts;
mod inspect;
mod search;
mod session;

use std::sync::Arc;

use axum::{
    Extension, Router, middleware,
    routing::{get, post},
};

pub(crate) use self::inspect::inspection_path;
use crate::service::Service;

pub(crate) fn routes(service: &Service) -> Router<Service> {
    Router::new()
        .route("/", get(inspect::stored).post(inspect::live))
        .route("/crawls", get(crawls::list).post(crawls::start))
        .route("/crawls/{id}", get(crawls::show).post(crawls::steer))
        .route("/search", get(search::show))
        .route("/coverage", get(coverage::show).layer(Extension(Arc::new(coverage::Desk::new()))))
        .route("/hosts", get(hosts::show))
        .route("/clients", get(clients::show))
        .route("/sign-in", get(session::ask).post(session::sign_in))
        .route("/sign-out", post(session::sign_out))
        .route_layer(middleware::from_fn_with_state(service.clone(), frame::surround))
}
