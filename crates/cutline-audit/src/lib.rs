//! Cutline's audit: page records in, findings out, with no I/O.
//!
//! [`page`] judges one record, a [`Site`] adds what only other records can tell, and [`Repeats`]
//! folds what many pages share into one finding. [`verdict`] and [`fixes`] sum a page up.
//!
//! ```
//! use cutline_core::record::{Cause, PageRecord};
//!
//! let mut record = PageRecord::new("https://shop.example/a", "cutline");
//! record.conclude(Cause::Soft404, "it is a soft 404: the page has no content at all");
//!
//! let findings = cutline_audit::page(&record);
//! assert_eq!(findings[0].code, "soft-404");
//! assert!(cutline_audit::rule("soft-404").is_some());
//! ```

mod compact;
mod compare;
mod fixes;
mod loss;
mod repeats;
mod rule;
mod rules;
mod site;
mod size;
#[cfg(test)]
mod testing;
mod verdict;
mod words;

pub use compact::compact;
pub use compare::render_loss;
pub use fixes::{Fix, fixes};
pub use repeats::{Repeats, fingerprint};
pub use rule::{Rule, page, rule, rules};
pub use rules::{orphan_page::orphan, over_budget::over_budget};
pub use site::Site;
pub use size::{is_heavy, whole_bytes};
pub use verdict::{Verdict, verdict};
