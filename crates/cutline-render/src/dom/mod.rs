//! Writes a page's flat tree as one HTML document.
//!
//! Shadow roots and slots come from the browser already flattened. A frame's content follows its
//! element, in a `<div data-cutline-frame="URL">`, with its URLs made absolute and without the
//! metadata that would pass for the page's. Comments are left out.

mod markup;
mod snapshot;

use std::borrow::Cow;
use std::collections::HashSet;

use markup::{defuse_raw, is_raw, is_void, push_escaped};
use snapshot::{Document, Kind, Node, Snapshot};
use url::Url;

/// How deep frames in frames are followed.
const MAX_FRAME_DEPTH: u8 = 16;

pub(crate) struct Flattened {
    pub(crate) html: String,
    /// Whether the HTML stops short, at its limit.
    pub(crate) is_cut: bool,
    pub(crate) url: Option<Url>,
    /// The width and height of the content.
    pub(crate) size: (f64, f64),
}

/// Flattens a snapshot, leaving out the frames whose ids are in `uncredited`.
pub(crate) fn flatten(
    snapshot: &str,
    uncredited: &HashSet<String>,
    max_bytes: usize,
) -> serde_json::Result<Flattened> {
    let snapshot: Snapshot = serde_json::from_str(snapshot)?;
    let page = snapshot.documents.first().ok_or_else(|| serde::de::Error::custom("no document"))?;
    let mut writer = Writer { snapshot: &snapshot, uncredited, max_bytes, html: String::new() };
    writer.document(page, 0);
    let mut html = writer.html;
    let is_cut = html.len() > max_bytes;
    html.truncate(html.floor_char_boundary(max_bytes));
    let url = snapshot.text(page.url).parse().ok();
    Ok(Flattened { html, is_cut, url, size: (page.content_width, page.content_height) })
}

struct Writer<'a> {
    snapshot: &'a Snapshot,
    uncredited: &'a HashSet<String>,
    max_bytes: usize,
    html: String,
}

/// A node whose children are being written.
struct Open<'a> {
    index: usize,
    /// The name for its end tag, if it has one.
    tag: Option<Cow<'a, str>>,
    content: Content,
    framed: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Html,
    /// SVG or MathML.
    Foreign,
    /// Text alone, as in `<title>`.
    Text,
    /// Text that cannot be escaped, which starts at this byte of the output.
    Raw(usize),
    Dropped,
}

impl<'a> Writer<'a> {
    /// Writes the page, at depth 0, or a frame's content.
    fn document(&mut self, document: &'a Document, depth: u8) {
        let base = Url::parse(self.snapshot.text(document.base_url)).ok().filter(|_| depth > 0);
        let mut stack: Vec<Open<'a>> = Vec::new();
        for (index, node) in (0..).map_while(|index| Some((index, document.nodes.get(index)?))) {
            while let Some(done) = stack.pop_if(|open| Some(open.index) != node.parent) {
                self.close(done, depth);
            }
            if self.html.len() > self.max_bytes {
                break;
            }
            let within = stack.last().map_or(Content::Html, |parent| parent.content);
            let mut open = Open { index, tag: None, content: Content::Dropped, framed: None };
            match (&node.kind, within) {
                (Kind::Document, _) => open.content = Content::Html,
                (_, Content::Dropped) => {}
                (Kind::Text, Content::Raw(_)) => self.html.push_str(self.snapshot.text(node.value)),
                (Kind::Text, _) => {
                    push_escaped(&mut self.html, self.snapshot.text(node.value), false);
                }
                (Kind::Doctype, _) if depth == 0 => self.html.push_str("<!DOCTYPE html>"),
                (Kind::Element, Content::Html | Content::Foreign) => {
                    (open.tag, open.content) = self.element(&node, within, depth, base.as_ref());
                    open.framed = node.framed;
                }
                _ => {}
            }
            stack.push(open);
        }
        while let Some(done) = stack.pop() {
            self.close(done, depth);
        }
    }

    /// Writes a start tag, and gives the name for the end tag and what may stand between them.
    fn element(
        &mut self,
        node: &Node<'a>,
        within: Content,
        depth: u8,
        base: Option<&Url>,
    ) -> (Option<Cow<'a, str>>, Content) {
        let snapshot = self.snapshot;
        let attributes = node.attributes.as_chunks().0.iter();
        let attributes =
            attributes.map(|[name, value]| (snapshot.text(*name), snapshot.text(*value)));
        let given = snapshot.text(node.name);
        let is_foreign = within == Content::Foreign || matches!(given, "svg" | "math");
        let lower = given.to_ascii_lowercase();
        let in_frame = depth > 0;
        let has = |wanted| attributes.clone().any(|(name, _)| name == wanted);
        let name: Cow<'a, str> = match &*lower {
            // Pseudo-elements, such as `::before`.
            name if !name.starts_with(|c: char| c.is_ascii_alphabetic()) => {
                return (None, Content::Dropped);
            }
            _ if is_foreign => given.into(),
            "html" | "body" | "frameset" if in_frame => return (None, Content::Html),
            "head" | "title" | "base" | "script" | "style" if in_frame => {
                return (None, Content::Dropped);
            }
            "meta" | "link" if in_frame && (!has("itemprop") || has("name") || has("rel")) => {
                return (None, Content::Dropped);
            }
            // A parser would drop what follows these, or read it as text.
            "frameset" => "div".into(),
            "frame" => "iframe".into(),
            "plaintext" | "xmp" => "pre".into(),
            _ => lower.into(),
        };

        self.html.extend(["<", &name]);
        for (attribute, value) in attributes {
            let is_url = matches!(attribute, "href" | "src" | "action" | "poster" | "xlink:href");
            let absolute = base.filter(|_| is_url).and_then(|base| base.join(value).ok());
            self.html.extend([" ", attribute, "=\""]);
            push_escaped(&mut self.html, absolute.as_ref().map_or(value, Url::as_str), true);
            self.html.push('"');
        }
        self.html.push('>');
        let content = match &*name {
            "foreignObject" => Content::Html,
            _ if is_foreign => Content::Foreign,
            name if is_void(name) => return (None, Content::Dropped),
            name if is_raw(name) => Content::Raw(self.html.len()),
            "title" | "textarea" => Content::Text,
            _ => Content::Html,
        };
        (Some(name), content)
    }

    fn close(&mut self, open: Open<'a>, depth: u8) {
        if let Some(name) = open.tag {
            if let Content::Raw(start) = open.content {
                let text = self.html.split_off(start);
                self.html.push_str(&defuse_raw(&text, &name));
            }
            self.html.extend(["</", &name, ">"]);
        }
        let snapshot = self.snapshot;
        if let Some(frame) = open.framed.and_then(|index| snapshot.documents.get(index))
            && depth < MAX_FRAME_DEPTH
            && !self.uncredited.contains(snapshot.text(frame.frame_id))
            && !snapshot.text(frame.url).starts_with("chrome-error:")
        {
            let start = self.html.len();
            self.html.push_str("<div data-cutline-frame=\"");
            push_escaped(&mut self.html, snapshot.text(frame.url), true);
            self.html.push_str("\">");
            let content = self.html.len();
            self.document(frame, depth + 1);
            match self.html[content..].trim_start() {
                "" => self.html.truncate(start),
                _ => self.html.push_str("</div>"),
            }
        }
    }
}
