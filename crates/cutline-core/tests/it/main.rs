//! Tests of the public API.

mod conformance;
mod robots;
mod robots_oracle;
