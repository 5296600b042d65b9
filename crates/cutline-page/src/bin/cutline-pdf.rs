//! The child process of a `PdfReader`: a PDF on standard input, its text as JSON on standard output.

fn main() -> std::process::ExitCode {
    cutline_page::pdf::serve()
}
