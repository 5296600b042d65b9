//! Small PDF files.

/// A valid PDF with this title and a page for each ASCII text in `pages`.
pub fn pdf(title: &str, pages: &[&str]) -> Vec<u8> {
    const FIRST_PAGE: usize = 5;
    let kids: String = (0..pages.len()).map(|n| format!("{} 0 R ", FIRST_PAGE + 2 * n)).collect();
    let title: String = title.encode_utf16().map(|unit| format!("{unit:04X}")).collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>".into(),
        format!("<< /Title <FEFF{title}> >>"),
    ];
    for text in pages {
        let text = text.replace('\\', r"\\").replace('(', r"\(").replace(')', r"\)");
        let lines: String = text.lines().map(|line| format!("({line}) Tj T* ")).collect();
        let content = format!("BT /F1 12 Tf 14 TL 72 720 Td {lines}ET");
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] \
             /Resources << /Font << /F1 3 0 R >> >> /Contents {} 0 R >>",
            objects.len() + 2
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{content}\nendstream", content.len()));
    }

    let size = objects.len() + 1;
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(&objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R /Info 4 0 R >>");
    format!("{file}{table}{trailer}\nstartxref\n{}\n%%EOF\n", file.len()).into_bytes()
}
