//! The service, called over real sockets.

mod cluster;
mod crawling;
mod description;
mod fetching;
mod harness;
mod safety;
mod sharing;
mod storage;
mod tenants;
mod webhooks;
