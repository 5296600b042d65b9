//! The service, called over real sockets.

mod crawling;
mod fetching;
mod harness;
mod safety;
mod sharing;
mod tenants;
mod webhooks;
