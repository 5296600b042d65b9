//! Cutline's stateless renderer: a cut response in, the final DOM out.
