//! How fast a host may be asked.
