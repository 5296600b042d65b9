//! Cutline's crawl as a library: fetch, cut, render and index a site.
