//! Which open elements a tag ends.

use super::{Closed, Head, Visitor, Walker};
use crate::html::stack::{Level, Space};
use crate::html::tokenizer::Tag;
use crate::html::{Name, Traits};

impl<'a, V: Visitor<'a>> Walker<'a, '_, V> {
    /// Closes what a start tag implies has ended. False if the tag is to be ignored.
    #[inline]
    pub(super) fn make_room(&mut self, tag: &Tag) -> bool {
        use Name::*;
        let (name, at) = (tag.name, tag.span.start);
        match name {
            Html => return self.stack.level() == 0,
            Head => return self.in_head() && self.stack.innermost([Head]) == 0,
            Body => {
                if let self::Head::Interrupted { start_tag_seen: true, .. } = self.head {
                    self.report_head();
                }
                return self.stack.level() <= self.stack.innermost([Html]);
            }
            Caption | Col | Colgroup | Tbody | Td | Tfoot | Th | Thead | Tr => {
                let table = self.table_scope();
                if self.stack.at(table).name != Table {
                    return false;
                }
                let parent = match name {
                    Td | Th => self.stack.innermost([Tr, Tbody, Tfoot, Thead]),
                    Tr => self.stack.innermost([Tbody, Tfoot, Thead]),
                    _ => table,
                };
                self.close(parent.max(table) + 1, at, at);
            }
            Table if self.stack.at(self.stack.current().scope).name == Table => {
                self.close(self.stack.current().scope, at, at);
            }
            A | Nobr => self.end_formatting(name, at, at),
            Li => self.close_within(self.stack.innermost([Li]), self.structural(), at, at),
            Dd | Dt => self.close_within(self.stack.innermost([Dd, Dt]), self.structural(), at, at),
            Button => self.close_within(self.stack.named(tag), self.scope(), at, at),
            Option | Optgroup if self.stack.current().name == Option => self.pop(at),
            Rp | Rt if matches!(self.stack.current().name, Rp | Rt) => self.pop(at),
            _ => {}
        }
        if name.is(Traits::ENDS_P) {
            self.close_within(self.stack.innermost([P]), self.scope_with([Button]), at, at);
            if name.heading_level().and(self.stack.current().name.heading_level()).is_some() {
                self.pop(at);
            }
        }
        true
    }

    #[inline]
    pub(super) fn end_tag(&mut self, tag: &Tag) {
        use Name::*;
        let (name, start, end) = (tag.name, tag.span.start, tag.span.end);
        let level = self.stack.named(tag);
        let is_frame = matches!(name, Html | Head | Body);
        let is_current = level == self.stack.level() && level > 0;
        if (is_current && !is_frame) || level > self.stack.current().html {
            return self.close(level, start, end);
        }
        // From inside HTML, no end tag reaches an SVG or MathML element.
        if self.stack.at(level).space != Space::Html {
            return;
        }
        if self.in_head() && matches!(name, Html | Body | Br) {
            self.end_head(start, Some(&self.html[start + 1..end - 1]));
        }
        match name {
            Html | Body => {}
            Head => self.head_end_tag(tag),
            P | Br => {
                self.leave_foreign(start);
                if level > self.scope_with([Button]) {
                    self.close(level, start, end);
                } else if self.template == 0 {
                    self.visitor.close(Closed { name, depth: self.stack.level() as usize, end });
                }
            }
            Li => self.close_within(level, self.scope_with([Ol, Ul]), start, end),
            H1 | H2 | H3 | H4 | H5 | H6 => {
                let heading = self.stack.innermost([H1, H2, H3, H4, H5, H6]);
                self.close_within(heading, self.scope(), start, end);
            }
            Caption | Table | Tbody | Td | Tfoot | Th | Thead | Tr => {
                self.close_within(level, self.table_scope(), start, end);
            }
            Template => self.close_within(level, self.stack.innermost([Noscript]), start, end),
            _ if name.is(Traits::FORMATTING) => self.end_formatting(name, start, end),
            _ if name.is(Traits::SPECIAL) || name == Dialog => {
                self.close_within(level, self.scope(), start, end);
            }
            _ => self.close_within(level, self.stack.current().special, start, end),
        }
    }

    /// Ends a formatting element, but not the blocks inside it.
    #[inline]
    fn end_formatting(&mut self, name: Name, start: usize, end: usize) {
        let level = self.stack.innermost([name]);
        if level > self.stack.current().special {
            self.close(level, start, end);
        } else if level > self.scope() {
            self.close(self.stack.current().special + 1, start, start);
            self.stack.end_in_place(level);
            if name == Name::A && self.template == 0 {
                self.visitor.anchor_ended();
            }
        }
    }

    fn scope(&self) -> Level {
        self.stack.current().scope
    }

    fn scope_with<const N: usize>(&self, names: [Name; N]) -> Level {
        self.scope().max(self.stack.innermost(names))
    }

    fn table_scope(&self) -> Level {
        self.stack.innermost([Name::Table, Name::Template, Name::Noscript])
    }

    fn structural(&self) -> Level {
        self.stack.current().structural
    }
}
