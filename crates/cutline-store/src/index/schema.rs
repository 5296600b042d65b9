//! The index's fields, and what each counts for.

use std::sync::LazyLock;

use tantivy::schema::{
    FAST, Field, INDEXED, IndexRecordOption, STORED, STRING, Schema, TextFieldIndexing, TextOptions,
};

/// Part of the schema, so that an index of other terms is not mistaken for one of ours.
pub(super) const TOKENIZER: &str = "cutline-1";

/// The column of each page's path and query.
pub(super) const PATH: &str = "path";

/// The column that breaks ties.
pub(super) const ORDER: &str = "order";

pub(super) static FIELDS: LazyLock<Fields> = LazyLock::new(Fields::new);

pub(super) struct Fields {
    pub(super) schema: Schema,
    /// A digest of the client and URL.
    pub(super) key: Field,
    pub(super) client: Field,
    pub(super) url: Field,
    /// The host, each domain above it, and `:port`.
    pub(super) site: Field,
    pub(super) path: Field,
    pub(super) order: Field,
    /// The most characters that the page allows in a snippet, if it says.
    pub(super) max_snippet: Field,
    /// What snippets may quote of the body.
    pub(super) quotable: Field,
    pub(super) title: Field,
    /// The title up to its first separator, which leaves out the site's name.
    pub(super) subject: Field,
    /// The last segment of the path, without its extension.
    pub(super) name: Field,
    /// The host and the folders of the path.
    pub(super) place: Field,
    pub(super) headings: Field,
    pub(super) description: Field,
    pub(super) body: Field,
}

/// A field that is searched, with its parameters for BM25.
#[derive(Clone, Copy)]
pub(super) struct Zone {
    pub(super) field: Field,
    weight: f32,
    /// A constant where BM25 has the index's mean, which would count replaced and removed pages
    /// and so make the order of hits depend on the index's history.
    typical_words: f32,
    /// How far a longer field counts against a page, from 0 to 1.
    length_penalty: f32,
}

impl Zone {
    /// What `count` occurrences are worth in a field of so many words.
    pub(super) fn score(&self, count: f32, words: u32) -> f32 {
        const SATURATION: f32 = 1.2;
        let excess = words as f32 / self.typical_words - 1.0;
        self.weight * count / (count + SATURATION * (1.0 + self.length_penalty * excess))
    }
}

impl Fields {
    fn new() -> Self {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(TOKENIZER)
            .set_index_option(IndexRecordOption::WithFreqsAndPositions);
        let words = || TextOptions::default().set_indexing_options(indexing.clone());
        let mut schema = Schema::builder();
        Self {
            key: schema.add_bytes_field("key", INDEXED),
            client: schema.add_text_field("client", STRING | STORED),
            url: schema.add_text_field("url", STORED),
            site: schema.add_text_field("site", STRING),
            path: schema.add_text_field(PATH, FAST),
            order: schema.add_u64_field(ORDER, FAST),
            max_snippet: schema.add_u64_field("max_snippet", STORED),
            quotable: schema.add_text_field("quotable", STORED),
            title: schema.add_text_field("title", words() | STORED),
            subject: schema.add_text_field("subject", words()),
            name: schema.add_text_field("name", words()),
            place: schema.add_text_field("place", words()),
            headings: schema.add_text_field("headings", words()),
            description: schema.add_text_field("description", words() | STORED),
            body: schema.add_text_field("body", words()),
            schema: schema.build(),
        }
    }

    /// The searched fields.
    pub(super) fn zones(&self) -> [Zone; 7] {
        [
            (self.subject, 1.0, 3.0, 1.0),
            (self.title, 0.6, 8.0, 0.5),
            (self.name, 1.0, 2.0, 1.0),
            (self.place, 0.2, 6.0, 0.5),
            (self.headings, 0.6, 30.0, 0.5),
            (self.description, 0.3, 25.0, 0.5),
            (self.body, 2.0, 1500.0, 0.6),
        ]
        .map(|(field, weight, typical_words, length_penalty)| Zone {
            field,
            weight,
            typical_words,
            length_penalty,
        })
    }
}
