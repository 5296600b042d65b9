//! Nodes on real NATS servers. Whole crawls are tested with the command line.

mod access;
mod pace;
