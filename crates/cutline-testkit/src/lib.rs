//! Scriptable loopback servers for Cutline's tests and benchmarks.
