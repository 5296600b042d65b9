//! Cutline's one polite fetcher: a request in, a cut response out.
