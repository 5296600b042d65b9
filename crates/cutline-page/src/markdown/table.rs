//! Tables. The converter's own drop row headers, and pad every cell to the widest of its column,
//! which takes quadratic space.

use htmd::element_handler::{Context, Element, HandlerResult, Handlers};
use htmd::node::Node;

/// The most columns that one cell fills.
const MAX_SPAN: usize = 16;

#[derive(Default)]
struct Row {
    cells: Vec<String>,
    is_header: bool,
}

pub(super) fn convert(handlers: &dyn Handlers, table: &Element<'_>) -> Option<HandlerResult> {
    let content =
        |node: &Node<'_>| handlers.walk_children_content(node, Context::BLOCK).trim().to_owned();
    let (mut blocks, mut rows) = (Vec::new(), Vec::new());
    for part in table.node.children().iter() {
        if part.tag_name() == Some("caption") {
            blocks.push(content(&part));
            continue;
        }
        for line in part.children().iter() {
            let mut row = Row { is_header: true, ..Row::default() };
            for cell in line.children().iter().filter(|cell| cell.tag_name().is_some()) {
                let span = cell.attr("colspan").and_then(|span| span.parse().ok()).unwrap_or(1);
                row.is_header &= cell.tag_name() == Some("th");
                row.cells.push(content(&cell));
                row.cells.extend((1..MAX_SPAN.min(span)).map(|_| String::new()));
            }
            rows.extend((!row.cells.is_empty()).then_some(row));
        }
    }

    let columns = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let has_header = rows.first().is_some_and(|row| row.is_header);
    let has_blocks = rows.iter().flat_map(|row| &row.cells).any(|cell| cell.contains("\n\n"));
    if columns < 2 || (has_blocks && !has_header) {
        // It lays out the page, and holds no data.
        blocks.extend(rows.into_iter().flat_map(|row| row.cells));
    } else {
        let mut header = if has_header { rows.remove(0).cells } else { Vec::new() };
        header.resize(columns, String::new());
        let head = [header, vec!["---".to_owned(); columns]];
        let lines = head.into_iter().chain(rows.into_iter().map(|row| row.cells));
        blocks.push(lines.map(|cells| line(&cells)).collect::<Vec<_>>().join("\n"));
    }
    blocks.retain(|block| !block.is_empty());
    Some(format!("\n\n{}\n\n", blocks.join("\n\n")).into())
}

fn line(cells: &[String]) -> String {
    cells.iter().fold("|".to_owned(), |line, cell| {
        let words: Vec<_> = cell.split_ascii_whitespace().collect();
        line + " " + &words.join(" ").replace('|', "\\|") + " |"
    })
}
