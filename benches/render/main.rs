//! The renderer's benchmarks. They read `/proc`, so they run on Linux, and need Node for the app.
//!
//! ```text
//! cargo bench -p cutline-render --bench render -- compare [PAGES [ROUNDS [CONCURRENCY...]]]
//! cargo bench -p cutline-render --bench render -- soak [RENDERS]
//! ```

mod compare;
mod family;
mod shop;
mod soak;

use std::process::ExitCode;

#[tokio::main]
async fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let number = |at: usize| args.get(at).map(|arg| arg.parse().expect("a number"));
    let met = match args.first().map(String::as_str) {
        Some("compare") => {
            let levels: Vec<usize> = (3..).map_while(number).collect();
            let levels = if levels.is_empty() { &[1, 2, 4, 8, 16][..] } else { &levels };
            compare::run(number(1).unwrap_or(48), number(2).unwrap_or(3), levels).await
        }
        Some("soak") => soak::run(number(1).unwrap_or(2000)).await,
        Some(compare::SIDE) => {
            compare::side(&args[1], &args[2], number(3).expect("concurrency")).await
        }
        _ => {
            eprintln!(
                "name a benchmark: compare [PAGES [ROUNDS [CONCURRENCY...]]], or soak [RENDERS]"
            );
            true
        }
    };
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints whether a target is met, and returns that.
fn verdict(met: bool, target: &str) -> bool {
    println!("{} {target}", if met { "met:   " } else { "MISSED:" });
    met
}
