//! The stack of open elements, indexed so that no question about it depends on its depth.

use super::tokenizer::Tag;
use super::{Name, Traits};

/// How many open elements of unknown name an end tag is compared with.
const UNKNOWN_NAMES_SEARCHED: usize = 32;

/// A place on the stack, counted from 1. Zero is the document itself, and so "none".
pub(super) type Level = u32;

/// Which language an element and its children are in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Html,
    /// SVG or MathML.
    Foreign,
    /// SVG or MathML with HTML children.
    Bridge,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Open {
    pub(super) name: Name,
    pub(super) space: Space,
    /// Its end tag has been seen, but a block inside it is still open.
    pub(super) ended: bool,
    digest: u32,
    /// The next element outwards with the same name.
    namesake: Level,
    /// The innermost element, this one included, that bounds a scope.
    pub(super) scope: Level,
    /// The innermost special element.
    pub(super) special: Level,
    /// The innermost special element that is not `address`, `div` or `p`.
    pub(super) structural: Level,
    /// The innermost HTML element.
    pub(super) html: Level,
}

pub(super) struct Stack {
    /// The document, then each open element.
    open: Vec<Open>,
    innermost: [Level; Name::COUNT],
}

impl Stack {
    pub(super) fn new() -> Self {
        let mut open = Vec::with_capacity(32);
        open.push(Open {
            name: Name::Other,
            space: Space::Html,
            ended: false,
            digest: 0,
            namesake: 0,
            scope: 0,
            special: 0,
            structural: 0,
            html: 0,
        });
        Self { open, innermost: [0; Name::COUNT] }
    }

    /// The level of the current element, which is the number of open elements.
    #[inline]
    pub(super) fn level(&self) -> Level {
        (self.open.len() - 1) as Level
    }

    #[inline]
    pub(super) fn at(&self, level: Level) -> &Open {
        &self.open[level as usize]
    }

    #[inline]
    pub(super) fn current(&self) -> &Open {
        &self.open[self.open.len() - 1]
    }

    /// The innermost open element with one of these names.
    #[inline]
    pub(super) fn innermost<const N: usize>(&self, names: [Name; N]) -> Level {
        names.into_iter().map(|name| self.innermost[name as usize]).max().unwrap_or(0)
    }

    /// The innermost open element that has the name of `tag`.
    #[inline]
    pub(super) fn named(&self, tag: &Tag) -> Level {
        let innermost = self.innermost([tag.name]);
        if tag.name != Name::Other {
            return innermost;
        }
        std::iter::successors(Some(innermost), |&level| Some(self.at(level).namesake))
            .take(UNKNOWN_NAMES_SEARCHED)
            .find(|&level| level == 0 || self.at(level).digest == tag.digest)
            .unwrap_or(0)
    }

    #[inline]
    pub(super) fn push(&mut self, tag: &Tag, space: Space) {
        let (name, parent, level) = (tag.name, *self.current(), self.level() + 1);
        let is = |traits| space == Space::Bridge || (space == Space::Html && name.is(traits));
        let here_if = |condition, outer| if condition { level } else { outer };
        let is_plain_block = matches!(name, Name::Address | Name::Div | Name::P);
        self.open.push(Open {
            name,
            space,
            ended: false,
            digest: tag.digest,
            namesake: std::mem::replace(&mut self.innermost[name as usize], level),
            scope: here_if(is(Traits::SCOPE), parent.scope),
            special: here_if(is(Traits::SPECIAL), parent.special),
            structural: here_if(is(Traits::SPECIAL) && !is_plain_block, parent.structural),
            html: here_if(space == Space::Html, parent.html),
        });
    }

    /// Removes the current element, which must exist, and gives its name.
    #[inline]
    pub(super) fn pop(&mut self) -> Name {
        let Open { name, namesake, ended, .. } = *self.current();
        self.open.pop();
        if !ended {
            self.innermost[name as usize] = namesake;
        }
        name
    }

    /// Hides the innermost element of a name from searches, leaving it in place.
    pub(super) fn end_in_place(&mut self, level: Level) {
        let open = &mut self.open[level as usize];
        open.ended = true;
        self.innermost[open.name as usize] = open.namesake;
    }
}
