//! Private PostgreSQL, NATS and S3 servers on free loopback ports, which tests can kill and restart.
//!
//! Their methods block, and panic with the server's log. A server ends when it is dropped.

mod nats;
mod postgres;
mod process;
mod s3;

pub use nats::Nats;
pub use postgres::Postgres;
pub use s3::S3;
