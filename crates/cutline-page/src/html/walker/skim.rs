//! A walk for links alone, which leaves most of the body unread.
//!
//! After the head, the open elements matter to a link only inside SVG, MathML and templates. Each
//! such island is walked in full, as if nothing were open around it. The rest is skipped.

use super::{Dialect, Head, Run, Visitor, Walker, walk};
use crate::html::Name;
use crate::html::stack::Space;
use crate::html::tokenizer::{Token, Tokenizer};

/// Shows a `new` visitor the head, and after it at least each element that
/// [bears on links](Name::bears_on_links). Their depths, and what closes, are not to be relied on.
pub(crate) fn skim<'a, V: Visitor<'a>>(html: &'a str, dialect: Dialect, new: impl Fn() -> V) -> V {
    let mut visitor = new();
    if Walker::new(html, dialect, &mut visitor).skim().is_none() {
        visitor = new();
        walk(html, dialect, &mut visitor);
    }
    visitor
}

impl<'a, V: Visitor<'a>> Walker<'a, '_, V> {
    /// `None` at a tag that might end an island by way of an element around it.
    fn skim(&mut self) -> Option<()> {
        let mut tokens = Tokenizer::new(self.html.as_bytes(), 0..self.html.len());
        loop {
            let in_foreign = self.stack.innermost([Name::Svg, Name::Math]) > 0;
            let in_island = in_foreign || self.stack.innermost([Name::Template]) > 0;
            if !in_island && !matches!(self.head, Head::Open { .. }) {
                self.close(1, 0, 0);
                tokens.skip();
            }
            let space = self.stack.current().space;
            match tokens.next(self.dialect.xml || space != Space::Html) {
                Some(Token::Start(_)) if in_foreign && space != Space::Foreign => return None,
                Some(Token::End(tag)) if in_foreign && self.stack.named(&tag) == 0 => return None,
                Some(Token::Start(tag)) => self.start_tag(&tag, &mut tokens),
                Some(Token::End(tag)) => self.end_tag(&tag),
                Some(Token::Text(span)) => self.text(Run { span, escaped: true }),
                Some(Token::Cdata(span)) => self.text(Run { span, escaped: false }),
                Some(Token::Comment(_)) => {}
                None => return Some(()),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use cutline_testkit::seeded;
    use proptest::{prelude::*, sample::select};

    use super::*;
    use crate::html::Element;

    #[derive(Debug, Default, PartialEq)]
    struct Opened(Vec<(usize, [bool; 3])>);

    impl Visitor<'_> for Opened {
        fn open(&mut self, element: &Element<'_, '_>) {
            let Element { name, span, in_head, in_noscript, foreign, .. } = element;
            if name.bears_on_links() {
                self.0.push((span.start, [*in_head, *in_noscript, *foreign]));
            }
        }
    }

    const SYNTAX: &str = "<|>|</|/>|=|\"|'| |\n|=\"|='|= \"|x|<!--|-->|<?|<![CDATA[|]]>|<a>|<A href=x>|\
        <p|<p>|</p|</p>|<b c=\"d\">|<q r=s|<LINK>|<script>|</script>|<xmp>|</xmp>|some-longer-run-of-text";
    const TREE: &str = "<a>|</a>|<div>|</div>|<span>|</span>|<b>|</b>|<table><tr><td>|<td>|</table>|\
        <svg>|</svg>|<math>|<mi>|<g>|</g>|<foreignObject>|</foreignObject>|<title>|</title>|<style>|\
        </style>|<template>|<template shadowrootmode>|</template>|<noscript>|</noscript>|<meta>|\
        <frame>|<area>|<base>|<iframe>|</iframe>|</p>|</body>|<![CDATA[>|]]>|some-longer-run-of-text";

    fn soup(pieces: &'static str) -> impl Strategy<Value = String> {
        let pieces = prop::collection::vec(select(Vec::from_iter(pieces.split('|'))), 0..60);
        pieces.prop_map(|pieces| pieces.concat() + "<a>" + &" ".repeat(70))
    }

    proptest! {
        #![proptest_config(seeded(20_000))]

        #[test]
        fn it_finds_what_a_full_walk_finds(html in prop_oneof![soup(SYNTAX), soup(TREE)], xml: bool) {
            let (dialect, mut walked) = (Dialect { scripting: false, xml }, Opened::default());
            walk(&html, dialect, &mut walked);
            prop_assert_eq!(skim(&html, dialect, Opened::default), walked);
        }
    }
}
