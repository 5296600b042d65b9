//! robots.txt, as Google and RFC 9309 read it.
