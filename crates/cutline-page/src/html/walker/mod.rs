//! The part of HTML's tree construction that decides where each element ends, and the head.
//!
//! Nothing is ever moved or copied: content that a browser lifts out of a table stays in source
//! order, and a formatting element that a block interrupts is not opened again.

mod endings;
mod skim;

pub(crate) use skim::skim;

use super::stack::{Level, Space, Stack};
use super::tokenizer::{Tag, Token, Tokenizer};
use super::{Element, Name, Span, Traits};

/// How a document is to be parsed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Dialect {
    /// Scripts have run, so the content of `<noscript>` is passed over.
    pub(crate) scripting: bool,
    /// XHTML: any tag may close itself, and CDATA sections are text.
    pub(crate) xml: bool,
}

/// An element as it closes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Closed {
    pub(crate) name: Name,
    /// The depth at which it opened.
    pub(crate) depth: usize,
    /// The position after its end tag or, if it has none, after its content.
    pub(crate) end: usize,
}

/// A run of text.
pub(crate) struct Run {
    pub(crate) span: Span,
    /// Whether `&` starts a character reference.
    pub(crate) escaped: bool,
}

/// Receives a document in source order. Elements close in the reverse of the order in which they
/// opened. The content of templates is left out.
pub(crate) trait Visitor<'a> {
    fn open(&mut self, element: &Element<'a, '_>);
    /// Also called, with no `open`, for a stray `</p>` or `</br>`.
    fn close(&mut self, _closed: Closed) {}
    fn text(&mut self, _run: Run) {}
    fn comment(&mut self, _span: Span) {}
    /// An `<a>` has ended inside a block that it holds. It closes when the block has.
    fn anchor_ended(&mut self) {}
    /// The head, which its author ends here, was ended by the tag or text at `position`.
    fn head_ended_early(&mut self, _position: usize, _element: Option<&'a str>) {}
}

/// Shows `html` to `visitor`.
pub(crate) fn walk<'a>(html: &'a str, dialect: Dialect, visitor: &mut impl Visitor<'a>) {
    let mut walker = Walker::new(html, dialect, visitor);
    walker.run(0..html.len());
    walker.close(1, html.len(), html.len());
}

#[derive(Clone, Copy)]
enum Head<'a> {
    /// Elements go in the head, as they do even between `</head>` and the body.
    Open {
        end_tag_seen: bool,
    },
    /// Content has ended it. A `</head>` would show that its author did not mean that, and so
    /// would a `<body>` if there was a `<head>`.
    Interrupted {
        position: usize,
        element: Option<&'a str>,
        start_tag_seen: bool,
    },
    Closed,
}

struct Walker<'a, 'v, V> {
    html: &'a str,
    dialect: Dialect,
    visitor: &'v mut V,
    stack: Stack,
    head: Head<'a>,
    /// The outermost open template.
    template: Level,
}

impl<'a, 'v, V: Visitor<'a>> Walker<'a, 'v, V> {
    fn new(html: &'a str, dialect: Dialect, visitor: &'v mut V) -> Self {
        let head = Head::Open { end_tag_seen: false };
        Self { html, dialect, visitor, stack: Stack::new(), head, template: 0 }
    }

    fn run(&mut self, span: Span) {
        let mut tokens = Tokenizer::new(self.html.as_bytes(), span);
        loop {
            let cdata = self.dialect.xml || self.stack.current().space != Space::Html;
            match tokens.next(cdata) {
                Some(Token::Start(tag)) => self.start_tag(&tag, &mut tokens),
                Some(Token::End(tag)) => self.end_tag(&tag),
                Some(Token::Text(span)) => self.text(Run { span, escaped: true }),
                Some(Token::Cdata(span)) => self.text(Run { span, escaped: false }),
                Some(Token::Comment(span)) => self.visitor.comment(span),
                None => return,
            }
        }
    }

    #[inline]
    fn text(&mut self, run: Run) {
        if self.in_head() {
            let content = self.html[run.span.clone()].trim_ascii_start();
            if !content.is_empty() && !htmlize::unescape(content).trim_ascii().is_empty() {
                self.end_head(run.span.end - content.len(), None);
            }
        }
        if self.template == 0 {
            self.visitor.text(run);
        }
    }

    #[inline]
    fn start_tag(&mut self, tag: &Tag, tokens: &mut Tokenizer<'_>) {
        let (name, at) = (tag.name, tag.span.start);
        if self.stack.current().space == Space::Foreign {
            let element = self.element(tag, tokens);
            let is_html_font =
                name == Name::Font && ["color", "face", "size"].iter().any(|a| element.has(a));
            if !name.is(Traits::LEAVES_FOREIGN) && !is_html_font {
                return self.start_foreign(tag, tokens);
            }
            self.leave_foreign(at);
        }
        if self.in_head() && !name.is(Traits::HEAD) {
            self.end_head(at, Some(self.element(tag, tokens).written_name()));
            if matches!(name, Name::Body | Name::Frameset) {
                self.head = Head::Closed;
            }
        }
        if matches!(name, Name::Svg | Name::Math) {
            return self.start_foreign(tag, tokens);
        }
        if self.make_room(tag) {
            self.start_html(tag, tokens);
        }
    }

    #[inline]
    fn start_html(&mut self, tag: &Tag, tokens: &mut Tokenizer<'_>) {
        let name = tag.name;
        let is_empty = name.is(Traits::VOID) || (self.dialect.xml && tag.self_closing);
        // A browser that runs scripts takes `<noscript>` as text. Its content is read as a
        // fragment, so that it cannot end the head or any other element around it.
        let is_fragment = name == Name::Noscript && !self.in_noscript();
        let is_raw = !is_empty && (name.is(Traits::RAW) || is_fragment);
        let content = if is_raw { tokens.raw_text(tag) } else { tag.span.end..tag.span.end };
        let element = Element { content: content.clone(), ..self.element(tag, tokens) };
        if self.template == 0 {
            self.visitor.open(&element);
            if name == Name::Template && !element.has("shadowrootmode") {
                self.template = self.stack.level() + 1;
            }
        }
        self.stack.push(tag, Space::Html);
        if is_empty {
            self.pop(tag.span.end);
        } else if is_raw {
            match name {
                Name::Noscript if !self.dialect.scripting => {
                    let level = self.stack.level();
                    self.run(content.clone());
                    self.close(level + 1, content.end, content.end);
                }
                Name::Textarea | Name::Xmp | Name::Plaintext => {
                    self.text(Run { span: content, escaped: name == Name::Textarea });
                }
                _ => {}
            }
        }
    }

    fn start_foreign(&mut self, tag: &Tag, tokens: &Tokenizer<'_>) {
        let element = Element { foreign: true, ..self.element(tag, tokens) };
        let holds_html = tag.name.is(Traits::HOLDS_HTML)
            || (tag.name == Name::AnnotationXml
                && ["text/html", "application/xhtml+xml"]
                    .iter()
                    .any(|t| element.is("encoding", t)));
        if self.template == 0 {
            self.visitor.open(&element);
        }
        self.stack.push(tag, if holds_html { Space::Bridge } else { Space::Foreign });
        if tag.self_closing {
            self.pop(tag.span.end);
        }
    }

    fn leave_foreign(&mut self, at: usize) {
        while self.stack.current().space == Space::Foreign {
            self.pop(at);
        }
    }

    fn head_end_tag(&mut self, tag: &Tag) {
        if self.in_head() {
            self.head = Head::Open { end_tag_seen: true };
            self.close_within(self.stack.named(tag), 0, tag.span.start, tag.span.end);
        } else {
            self.report_head();
        }
    }

    fn end_head(&mut self, position: usize, element: Option<&'a str>) {
        let level = self.stack.innermost([Name::Head]);
        self.close_within(level, 0, position, position);
        self.head = match self.head {
            Head::Open { end_tag_seen: true } => Head::Closed,
            _ => Head::Interrupted { position, element, start_tag_seen: level > 0 },
        };
    }

    fn report_head(&mut self) {
        if let Head::Interrupted { position, element, .. } = self.head {
            self.visitor.head_ended_early(position, element);
            self.head = Head::Closed;
        }
    }

    /// Closes the element at `level`, unless there is none or it lies outside `boundary`.
    #[inline]
    fn close_within(&mut self, level: Level, boundary: Level, start: usize, end: usize) {
        if level > 0 && level >= boundary {
            self.close(level, start, end);
        }
    }

    /// Closes the element at `level` at position `end`, and those inside it at `start`.
    #[inline]
    fn close(&mut self, level: Level, start: usize, end: usize) {
        while self.stack.level() >= level {
            self.pop(if self.stack.level() == level { end } else { start });
        }
        while self.stack.current().ended {
            self.pop(end);
        }
    }

    #[inline]
    fn pop(&mut self, end: usize) {
        if self.template == self.stack.level() {
            self.template = 0;
        }
        let name = self.stack.pop();
        if self.template == 0 {
            self.visitor.close(Closed { name, depth: self.stack.level() as usize, end });
        }
    }

    #[inline]
    fn element<'t>(&self, tag: &Tag, tokens: &'t Tokenizer<'_>) -> Element<'a, 't> {
        Element {
            html: self.html,
            attributes: tokens.attributes(),
            signatures: tokens.signatures,
            name: tag.name,
            span: tag.span.clone(),
            content: tag.span.end..tag.span.end,
            depth: self.stack.level() as usize,
            in_head: self.in_head(),
            in_noscript: self.in_noscript(),
            foreign: false,
        }
    }

    #[inline]
    fn in_head(&self) -> bool {
        matches!(self.head, Head::Open { .. })
            && self.stack.innermost([Name::Template, Name::Noscript]) == 0
    }

    fn in_noscript(&self) -> bool {
        self.stack.innermost([Name::Noscript]) > 0
    }
}
