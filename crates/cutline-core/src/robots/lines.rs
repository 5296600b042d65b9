//! The lines of a robots.txt, with the leniencies of Google's parser.

/// Google's parser ignores whatever a line holds past this many bytes.
const MAX_LINE_BYTES: usize = 16_663;

const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    UserAgent,
    Allow,
    Disallow,
    Sitemap,
    CrawlDelay,
}

/// A key names a field if it starts with one of these, in any letter case.
const SPELLINGS: [(Field, &[&str]); 5] = [
    (Field::UserAgent, &["user-agent", "useragent", "user agent"]),
    (Field::Allow, &["allow"]),
    (Field::Disallow, &["disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"]),
    (Field::Sitemap, &["sitemap", "site-map"]),
    (Field::CrawlDelay, &["crawl-delay"]),
];

/// The number, field and value of each line that means something.
pub(super) fn lines(file: &[u8]) -> impl Iterator<Item = (u32, Field, &[u8])> {
    numbered(file).filter_map(|(number, line)| {
        let (key, value) = key_and_value(&line[..line.len().min(MAX_LINE_BYTES)])?;
        Some((number, field(key)?, value))
    })
}

/// Every line, with its number.
pub(super) fn numbered(file: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    let bom = file.iter().zip(UTF8_BOM).take_while(|(byte, bom)| byte == bom).count();
    let lines = file[bom..]
        .split(|&byte| byte == b'\n')
        .flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'));
    (1..).zip(lines)
}

pub(super) fn without_comment(line: &[u8]) -> &[u8] {
    line[..memchr::memchr(b'#', line).unwrap_or(line.len())].trim_ascii()
}

fn key_and_value(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let line = without_comment(line);
    if let Some(colon) = memchr::memchr(b':', line) {
        return Some((&line[..colon], line[colon + 1..].trim_ascii()));
    }
    let mut words = line.split(|byte| b" \t".contains(byte)).filter(|word| !word.is_empty());
    match (words.next(), words.next(), words.next()) {
        (Some(key), Some(value), None) => Some((key, value)),
        _ => None,
    }
}

fn field(key: &[u8]) -> Option<Field> {
    let spells = |name: &&str| {
        key.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()))
    };
    SPELLINGS.iter().find(|(_, names)| names.iter().any(spells)).map(|&(field, _)| field)
}
