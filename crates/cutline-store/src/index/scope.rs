//! Which pages a query may find: those of its clients and its sites.

use std::ops::Bound;

use tantivy::Term;
use tantivy::query::{AllQuery, BooleanQuery, EmptyQuery, Occur, Query, RangeQuery, TermQuery};
use tantivy::schema::{Field, IndexRecordOption};
use url::{Position, Url};

use super::schema::FIELDS;
use super::syntax::Parsed;

pub(super) fn scope(clients: &[String], query: &Parsed<'_>) -> BooleanQuery {
    let clients = clients.iter().map(|client| has(FIELDS.client, client)).collect();
    let mut clauses = vec![
        (Occur::Must, any_or_all(clients)),
        (Occur::Must, any_or_all(query.sites.iter().copied().map(site).collect())),
    ];
    clauses.extend(query.excluded_sites.iter().map(|typed| (Occur::MustNot, site(typed))));
    BooleanQuery::new(clauses)
}

fn any_or_all(choices: Vec<Box<dyn Query>>) -> Box<dyn Query> {
    if choices.is_empty() { Box::new(AllQuery) } else { Box::new(BooleanQuery::union(choices)) }
}

fn has(field: Field, text: &str) -> Box<dyn Query> {
    Box::new(TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::Basic))
}

/// The pages under `[scheme://]host[:port][/path]`. What is not an address has none.
fn site(typed: &str) -> Box<dyn Query> {
    let after_scheme = typed.split_once("://").filter(|(scheme, _)| !scheme.contains('/'));
    let address = after_scheme.map_or(typed, |(_, rest)| rest).trim_start_matches(['*', '.']);
    // Each scheme hides its own default port, so it takes both to see any port that was typed.
    let [Some(url), Some(secure)] = ["http", "https"].map(|scheme| {
        cutline_core::urls::normalize(Url::parse(&format!("{scheme}://{address}")).ok()?)
    }) else {
        return Box::new(EmptyQuery);
    };
    let mut parts = vec![has(FIELDS.site, url.host_str().unwrap_or_default())];
    parts.extend(url.port().or(secure.port()).map(|port| has(FIELDS.site, &format!(":{port}"))));
    let path = &url[Position::BeforePath..];
    if path != "/" {
        let bound = |text: &str| Bound::Included(Term::from_field_text(FIELDS.path, text));
        parts.push(Box::new(RangeQuery::new(bound(path), bound(&format!("{path}{}", char::MAX)))));
    }
    Box::new(BooleanQuery::intersection(parts))
}
