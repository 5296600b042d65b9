//! What one form of a page has that others lack.

use cutline_core::record::{Document, Link, RenderLoss};
use foldhash::HashSet;

/// What the render of a whole page has that is in none of the `known` forms.
pub fn render_loss(whole: &Document, known: &[&Document]) -> RenderLoss {
    let other = |field: fn(&Document) -> &Option<String>| {
        field(whole).clone().filter(|_| known.iter().all(|form| field(form) != field(whole)))
    };
    let mut loss = RenderLoss::default();
    loss.title = other(|form| &form.title);
    loss.canonical = other(|form| &form.canonical);

    let lines: HashSet<_> = known.iter().flat_map(|form| form.text.lines()).collect();
    let lacking: Vec<_> = whole.text.lines().filter(|line| !lines.contains(line)).collect();
    loss.text = lacking.join("\n");
    loss.links = new_links(&whole.links, known).cloned().collect();
    let mut types: HashSet<_> = known.iter().flat_map(|form| types_in(form)).collect();
    loss.structured_data = types_in(whole).filter(|name| types.insert(name)).cloned().collect();
    loss
}

/// The first link to each URL that none of the `known` forms links to.
pub(crate) fn new_links<'a>(
    links: &'a [Link],
    known: &[&'a Document],
) -> impl Iterator<Item = &'a Link> + use<'a> {
    let mut urls: HashSet<_> = known.iter().flat_map(|form| &form.links).map(|l| &l.url).collect();
    links.iter().filter(move |link| urls.insert(&link.url))
}

fn types_in(form: &Document) -> impl Iterator<Item = &String> {
    form.structured_data.iter().flat_map(|item| &item.types)
}
