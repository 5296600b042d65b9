//! What `DOMSnapshot.captureSnapshot` gives: each document's flat tree, in document order.

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct Snapshot {
    /// The page's first, then its frames'.
    pub(super) documents: Vec<Document>,
    strings: Vec<String>,
}

/// An index into the snapshot's strings; negative for none.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct Text(i32);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document {
    #[serde(rename = "documentURL")]
    pub(super) url: Text,
    #[serde(rename = "baseURL")]
    pub(super) base_url: Text,
    pub(super) frame_id: Text,
    pub(super) nodes: Nodes,
    #[serde(default)]
    pub(super) content_width: f64,
    #[serde(default)]
    pub(super) content_height: f64,
}

/// A column for each property of the nodes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Nodes {
    parent_index: Vec<i32>,
    node_type: Vec<u8>,
    node_name: Vec<Text>,
    node_value: Vec<Text>,
    attributes: Vec<Vec<Text>>,
    #[serde(default)]
    content_document_index: Sparse,
}

#[derive(Default, Deserialize)]
struct Sparse {
    index: Vec<usize>,
    value: Vec<usize>,
}

pub(super) struct Node<'a> {
    pub(super) parent: Option<usize>,
    pub(super) kind: Kind,
    pub(super) name: Text,
    pub(super) value: Text,
    /// Names and values, in turn.
    pub(super) attributes: &'a [Text],
    /// The document that this element frames.
    pub(super) framed: Option<usize>,
}

pub(super) enum Kind {
    Document,
    Doctype,
    Element,
    Text,
    Other,
}

impl Snapshot {
    pub(super) fn text(&self, Text(index): Text) -> &str {
        usize::try_from(index)
            .ok()
            .and_then(|index| self.strings.get(index))
            .map_or("", |text| text)
    }
}

impl Nodes {
    pub(super) fn get(&self, index: usize) -> Option<Node<'_>> {
        let frames = &self.content_document_index;
        Some(Node {
            parent: usize::try_from(*self.parent_index.get(index)?).ok(),
            kind: match self.node_type.get(index)? {
                1 => Kind::Element,
                3 | 4 => Kind::Text,
                9 => Kind::Document,
                10 => Kind::Doctype,
                _ => Kind::Other,
            },
            name: *self.node_name.get(index)?,
            value: *self.node_value.get(index)?,
            attributes: self.attributes.get(index)?,
            framed: frames
                .index
                .binary_search(&index)
                .ok()
                .and_then(|at| frames.value.get(at).copied()),
        })
    }
}
