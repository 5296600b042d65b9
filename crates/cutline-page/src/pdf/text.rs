//! From the glyphs that a page draws to words and lines.

use encoding_rs::Encoding;
use hayro_interpret::font::{Glyph, GlyphRun};
use hayro_interpret::hayro_cmap::BfString;
use hayro_interpret::hayro_syntax::Pdf;
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, BezPath, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, interpret_page,
};

use crate::lines::{Gap, Lines, one_line};

/// The size of an em in a glyph's own coordinates.
const EM: f64 = 1000.0;
/// A step along the line of more than this many ems is a space.
const WORD_GAP: f64 = 0.15;
/// A step across the line of more than this many ems starts another.
const LINE_GAP: f64 = 0.7;
/// What U+FB00 to U+FB06 stand for.
const LIGATURES: [&str; 7] = ["ff", "fi", "fl", "ffi", "ffl", "st", "st"];

/// The text of a page, in the order in which it is drawn.
pub(super) fn of_page<'a>(page: &Page<'a>, pdf: &'a Pdf, cache: &InterpreterCache<'a>) -> String {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let settings = InterpreterSettings::default();
    let mut context = Context::new(Affine::IDENTITY, bounds, cache, pdf.xref(), settings);
    let mut typist = Typist::default();
    interpret_page(page, &mut context, &mut typist);
    typist.lines.into_string()
}

/// A PDF text string, which is Unicode with a byte order mark or else PDFDocEncoding.
pub(super) fn of_string(bytes: &[u8]) -> String {
    /// Where PDFDocEncoding differs from Latin-1: 0x80 to 0xA0.
    const HIGH: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\u{FFFD}€";
    let high = |byte: u8| HIGH.chars().nth(byte.checked_sub(0x80)?.into());
    let text = match Encoding::for_bom(bytes) {
        Some((encoding, _)) => encoding.decode_with_bom_removal(bytes).0,
        None => bytes.iter().map(|&byte| high(byte).unwrap_or(byte.into())).collect(),
    };
    one_line(&text, false)
}

/// Where a glyph was drawn, on the page.
#[derive(Clone, Copy)]
struct Place {
    start: Point,
    end: Point,
    /// One em along the line.
    em: Vec2,
}

impl Place {
    fn gap_to(self, next: Self) -> Gap {
        let in_ems = |length: f64| length / self.em.hypot() / self.em.hypot().max(next.em.hypot());
        let step = next.start - self.end;
        // In a script that runs from right to left, the next glyph may end where this one starts.
        let (forward, back) =
            (in_ems(self.em.dot(step)), in_ems(self.em.dot(self.start - next.end)));
        if in_ems(self.em.cross(step)).abs() > LINE_GAP {
            Gap::Line
        } else if forward.max(back) > WORD_GAP {
            Gap::Space
        } else {
            Gap::None
        }
    }
}

#[derive(Default)]
struct Typist {
    lines: Lines,
    last: Option<Place>,
    /// Where the last run began. A run that is both filled and stroked is drawn twice.
    last_run: Option<Affine>,
}

impl Typist {
    fn write(&mut self, character: char) {
        let mut buffer = [0; 4];
        let ligature = (character as usize).checked_sub(0xFB00).and_then(|at| LIGATURES.get(at));
        if character.is_whitespace() {
            self.lines.separate(Gap::Space);
        } else if !character.is_control() {
            let text = ligature.copied().unwrap_or(character.encode_utf8(&mut buffer));
            self.lines.push(text, false, Gap::Space);
        }
    }
}

impl Device<'_> for Typist {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, '_>, props: DrawProps<'_>, _: &DrawMode) {
        let start = run.glyphs().first().map(|glyph| props.transform * glyph.transform());
        if std::mem::replace(&mut self.last_run, start) == start {
            return;
        }
        for glyph in run.glyphs() {
            let transform = props.transform * glyph.transform();
            let advance = match &**glyph {
                Glyph::Outline(glyph) => glyph.advance_width(),
                Glyph::Type3(glyph) => glyph.advance_width(),
            };
            let along = |units| transform * Point::new(units, 0.0);
            let end = along(advance.map_or(EM / 2.0, f64::from));
            let place = Place { start: along(0.0), end, em: along(EM) - along(0.0) };
            if let Some(last) = self.last.replace(place) {
                self.lines.separate(last.gap_to(place));
            }
            match glyph.as_unicode() {
                Some(BfString::Char(character)) => self.write(character),
                Some(BfString::String(text)) => text.chars().for_each(|c| self.write(c)),
                None => {}
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'_>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'_, '_>, _: ImageDrawProps<'_>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'_>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
