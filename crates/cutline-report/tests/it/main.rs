//! The files, as text and in a real browser.

mod browser;
mod byte_map;
mod records;
mod site;
