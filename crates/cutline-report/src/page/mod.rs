//! What both files say of one page: its findings, byte map, fixes and losses.

mod loss;

use std::cmp::Reverse;

use askama::{Template, filters::HtmlSafe};
use cutline_core::{
    ByteSize,
    record::{Finding, PageRecord, ReadOnState, Severity, State},
};

use self::loss::Loss;
use crate::{
    parts::{Badge, ByteMap, FirstFew, Screenshot},
    words::{self, Count},
};

/// The most entries shown of any list on a page.
const ENTRIES: usize = 50;

/// One page's audit. It owns a bounded part of the record, so that the record can be dropped.
#[derive(Debug, Template)]
#[template(path = "page/detail.html")]
pub(crate) struct Detail {
    /// The level of its headings.
    level: u8,
    map: Option<ByteMap>,
    findings: FirstFew<Remark>,
    fixes: FirstFew<Remedy>,
    loss: Option<Loss>,
    pub(crate) screenshot: Option<Screenshot>,
}

impl HtmlSafe for Detail {}

/// A finding, ready to show.
#[derive(Debug)]
pub(crate) struct Remark {
    pub(crate) badge: Badge,
    pub(crate) code: String,
    pub(crate) message: String,
    pub(crate) fix: String,
    pub(crate) offset: Option<Count>,
}

/// A fix, ready to show.
#[derive(Debug)]
struct Remedy {
    action: String,
    saves: ByteSize,
    brings_back: String,
    is_enough: bool,
}

impl Detail {
    pub(crate) fn new(page: &PageRecord, level: u8) -> Self {
        let mut findings = Vec::from_iter(&page.findings);
        findings.sort_by_key(|finding| Reverse(finding.severity));
        let fixes = cutline_audit::fixes(page);
        // Many findings often have one fix, which is said once.
        let mut said: Vec<_> = fixes.iter().map(|fix| fix.action.as_str()).collect();
        let findings = FirstFew::new(findings, ENTRIES, |finding| {
            let mut remark = Remark::new(finding);
            if said.iter().any(|fix| finding.fix.starts_with(fix)) {
                remark.fix.clear();
            } else if !finding.fix.is_empty() {
                said.push(&finding.fix);
            }
            remark
        });
        Self {
            level,
            map: ByteMap::of(page),
            findings,
            fixes: FirstFew::new(fixes, ENTRIES, |fix| Remedy {
                action: words::line(&fix.action),
                saves: ByteSize(fix.saves),
                brings_back: words::line(&fix.brings_back.join(", ")),
                is_enough: fix.is_enough,
            }),
            loss: Loss::of(page),
            screenshot: None,
        }
    }
}

impl Remark {
    pub(crate) fn new(finding: &Finding) -> Self {
        Self {
            badge: Badge(Some(finding.severity)),
            code: words::line(&finding.code),
            message: words::line(&finding.message),
            fix: words::line(&finding.fix),
            offset: finding.offset.map(Count),
        }
    }
}

/// The severity of a page's worst finding.
pub(crate) fn worst(page: &PageRecord) -> Option<Severity> {
    page.findings.iter().map(|finding| finding.severity).max()
}

/// The size of the response with its head, in words that say so if there is more than is known.
pub(crate) fn size_in_words(page: &PageRecord) -> Option<String> {
    let size = cutline_audit::whole_bytes(page)?;
    let is_all = match (&page.lost, &page.fetch) {
        (Some(_), _) => is_read_to_the_end(page),
        (None, fetch) => !page.is_cut() || size > fetch.as_ref()?.limit,
    };
    Some(format!("{}{}", if is_all { "" } else { "over " }, ByteSize(size)))
}

/// Whether an audit that read on got the whole page.
pub(crate) fn is_read_to_the_end(page: &PageRecord) -> bool {
    page.read_on.as_ref().is_none_or(|read| read.state == ReadOnState::Whole)
}

/// Whether the page itself is cut. A URL that redirects to a cut page is not.
pub(crate) fn is_cut(page: &PageRecord) -> bool {
    page.is_cut() && page.state != State::Redirected
}
