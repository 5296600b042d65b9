//! The renderer in real Chromium, against servers on loopback.

mod apps;
mod clock;
mod console;
mod dom;
mod escape;
mod limits;
mod pool;
mod redirects;
mod requests;
mod rig;
mod state;
