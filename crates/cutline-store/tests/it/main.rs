//! Tests of the store, on real files.

mod archive;
mod index;
mod ranking;
