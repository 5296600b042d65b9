//! How long the readers take: `cargo bench -p cutline-page [-- FILE.html...]`.
//!
//! With no files it shows how the time grows when a page is made ten times as big.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cutline_page::{Source, layout, read, read_links};

/// The program's own. glibc's would keep a small page's memory and hand a large one's back.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What comes first, and the piece that is then repeated.
const SHAPES: [(&str, &str, &str); 8] = [
    ("prose", "", "<p>Some words, and <a href=/a/b>a link</a> among them.</p>\n"),
    ("nested blocks", "", "<div>a"),
    ("stray end tags", "", "<span></p></x-a></b>"),
    ("attributes", "<p", " a=b"),
    ("references", "", "&not&#"),
    ("script escapes", "<script><!--", "<script>"),
    ("nested items", "<div itemscope>", "<div itemprop=a>word "),
    ("itemref", "<div id=a>", "<i itemprop=a></i><b itemscope itemref=a></b>"),
];

fn main() -> std::io::Result<()> {
    let files: Vec<_> = std::env::args().skip(1).filter(|arg| !arg.starts_with("--")).collect();
    println!("{:>10} {:>10} {:>10}", "read_links", "read", "layout");
    for file in &files {
        let body = std::fs::read(file)?;
        let [links, all, map] = times(&body, 1).map(|time| time.as_micros());
        println!("{links:>7} µs {all:>7} µs {map:>7} µs  {file}, {} bytes", body.len());
    }
    for (name, start, piece) in SHAPES.iter().filter(|_| files.is_empty()) {
        let page = |count| format!("{start}{}>", piece.repeat(count));
        // Equal work on both sides, so that other processes disturb them alike.
        let (small, big) = (times(page(10_000).as_bytes(), 10), times(page(100_000).as_bytes(), 1));
        let [links, all, map] = [0, 1, 2].map(|reader| big[reader].div_duration_f64(small[reader]));
        println!("{links:>9.1}x {all:>9.1}x {map:>9.1}x  {name}");
    }
    Ok(())
}

fn times(body: &[u8], batch: u32) -> [Duration; 3] {
    let url = "https://docs.example/3/library/page.html".parse().expect("it is a URL");
    let headers = http::HeaderMap::new();
    let source = Source::new(&url, body, Some("text/html"), &headers, &[]);
    [
        best(batch, || read_links(&source)),
        best(batch, || read(&source)),
        best(batch, || layout(&source)),
    ]
}

/// The time of one run in the quickest of many batches, which is the least disturbed by other work on the machine.
fn best<T>(batch: u32, work: impl Fn() -> T) -> Duration {
    let (began, mut best) = (Instant::now(), Duration::MAX);
    while began.elapsed() < Duration::from_millis(400) {
        let start = Instant::now();
        (0..batch).for_each(|_| drop(black_box(work())));
        best = best.min(start.elapsed() / batch);
    }
    best
}
