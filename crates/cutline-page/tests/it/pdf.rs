//! PDFs, through the real child process.

use std::time::Duration;

use cutline_core::record::Document;
use cutline_page::{PdfError, PdfReader};
use cutline_testkit::pdf;

use crate::page::Page;

pub(crate) async fn read(file: &[u8]) -> Result<Document, PdfError> {
    let page = Page::new(file).of_type("application/pdf").header("x-robots-tag", "noindex");
    PdfReader::new(env!("CARGO_BIN_EXE_cutline-pdf").into(), Vec::new()).read(&page.source()).await
}

/// A reader whose child is a shell script.
fn script(code: &str) -> PdfReader {
    PdfReader::new("sh".into(), vec!["-c".into(), code.into()])
}

#[tokio::test]
async fn a_pdf_gives_its_title_text_and_directives() {
    let document = read(&pdf("Price list", &["Green tea", "Black tea"])).await.unwrap();
    assert_eq!(document.title.as_deref(), Some("Price list"));
    assert_eq!(document.text, "Green tea\nBlack tea");
    assert!(document.noindex() && document.warnings.is_empty());
}

#[tokio::test]
async fn a_cut_pdf_gives_what_is_left_or_says_that_it_ends_early() {
    let file = pdf("Price list", &["Green tea", "Black tea"]);
    let second_page = memchr::memmem::find(&file, b"Black").unwrap();
    let document = read(&file[..second_page]).await.unwrap();
    assert_eq!(document.text, "Green tea");
    assert!(document.warnings[0].contains("ends early"));
    assert!(matches!(read(&file[..20]).await, Err(PdfError::Incomplete)));
    assert!(matches!(read(b"<html>").await, Err(PdfError::Invalid)));
}

#[tokio::test]
async fn a_child_that_fails_gives_a_named_error() {
    let page = Page::new(vec![0; 1 << 20]);
    let source = page.source();
    let hanging = script("exec sleep 600").with_timeout(Duration::from_millis(50));
    assert!(matches!(hanging.read(&source).await, Err(PdfError::TimedOut(_))));
    assert!(matches!(script("exit 3").read(&source).await, Err(PdfError::Stopped(_))));
    let endless = script("cat >/dev/null; exec cat /dev/zero");
    assert!(matches!(endless.read(&source).await, Err(PdfError::Stopped(_))));
    let missing = PdfReader::new("no-such-program".into(), Vec::new());
    assert!(missing.read(&source).await.unwrap_err().to_string().contains("no-such-program"));
}

#[tokio::test]
async fn the_pages_before_a_crash_are_kept() {
    let reader = script(r#"echo '{"page": "one"}'; exit 3"#);
    let document = reader.read(&Page::new("").source()).await.unwrap();
    assert_eq!(document.text, "one");
    assert!(document.warnings[0].contains("later pages are missing"));
}
