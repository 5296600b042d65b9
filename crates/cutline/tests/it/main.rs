//! The `cutline` command, as its users run it.

mod access;
mod commands;
mod crashes;
mod harness;
mod main_job;
mod manuals;
mod settings;
mod stores;
