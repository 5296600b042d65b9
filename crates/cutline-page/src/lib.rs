//! Cutline's readers: bytes in, a document with byte offsets out.
