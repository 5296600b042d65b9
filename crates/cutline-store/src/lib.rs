//! Cutline's store: catalogue and frontier, WARC archive and search index.
