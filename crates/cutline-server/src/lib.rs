//! Cutline's service: the HTTP API and its web pages.
