//! Cutline's crawl on many machines, over NATS JetStream.
