//! `cutline explain`.

use std::io::{self, Write};

use anyhow::anyhow;
use clap::{Args, ValueEnum};
use console::{Style, style};
use cutline_audit::Rule;
use cutline_core::spelling;

use crate::{
    exit::usage,
    output::sheet::{Sheet, look_of, mark},
};

#[derive(Debug, Args)]
pub(crate) struct Explain {
    /// A finding's code, such as cut-canonical; with none, every rule is listed
    code: Option<String>,
    /// How the result is printed
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

impl Explain {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        let rule = self.code.as_deref().map(find).transpose().map_err(usage)?;
        let (out, all) = (&mut io::stdout().lock(), cutline_audit::rules());
        match (self.format, rule) {
            (Format::Text, Some(rule)) => describe(&mut Sheet::new(out), rule)?,
            (Format::Text, None) => list(&mut Sheet::new(out), all)?,
            (Format::Json, Some(rule)) => writeln!(out, "{}", serde_json::to_string_pretty(rule)?)?,
            (Format::Json, None) => writeln!(out, "{}", serde_json::to_string_pretty(all)?)?,
            (Format::Markdown, Some(rule)) => section(out, rule)?,
            (Format::Markdown, None) => manual(out, all)?,
        }
        Ok(())
    }
}

/// The rule that a user named.
pub(super) fn find(typed: &str) -> anyhow::Result<&'static Rule> {
    let code = typed.trim().to_lowercase().replace('_', "-");
    cutline_audit::rule(&code).ok_or_else(|| {
        match spelling::closest(&code, cutline_audit::rules().iter().map(|rule| rule.code)) {
            Some(meant) => anyhow!("there is no rule {typed:?}; did you mean {meant}?"),
            None => anyhow!("there is no rule {typed:?}; `cutline explain` lists them"),
        }
    })
}

fn describe(sheet: &mut Sheet, rule: &Rule) -> io::Result<()> {
    let Rule { code, severity, title, explanation, fix, .. } = *rule;
    let name = look_of(Some(severity)).apply_to(format!("{} {code}", mark(Some(severity))));
    sheet.line(format_args!("{name}  {}", style(severity).dim()))?;
    sheet.wrap("  ", title, &Style::new().bold())?;
    sheet.line("")?;
    sheet.wrap("  ", explanation, &Style::new())?;
    sheet.line("")?;
    sheet.wrap(format_args!("  {} ", style("→").green()), fix, &Style::new().green())
}

fn list(sheet: &mut Sheet, rules: &[Rule]) -> io::Result<()> {
    let width = rules.iter().map(|rule| rule.code.len()).max().unwrap_or_default();
    for Rule { code, severity, title, .. } in rules {
        let severity = look_of(Some(*severity)).apply_to(severity);
        sheet.wrap(format_args!("{code:width$}  {severity:7}  "), title, &Style::new())?;
    }
    Ok(())
}

fn manual(out: &mut dyn Write, rules: &[Rule]) -> io::Result<()> {
    writeln!(out, "# Rules\n\n<!-- Written by `cutline explain --format markdown`. -->\n")?;
    writeln!(
        out,
        "What [the audit](audit.md) looks for. Only what is lost or broken is an error."
    )?;
    writeln!(out, "The thresholds are Cutline's own, and no rule predicts a ranking.\n")?;
    writeln!(out, "| Code | Severity | Finds |\n|---|---|---|")?;
    for Rule { code, severity, title, .. } in rules {
        writeln!(out, "| [`{code}`](#{code}) | {severity} | {title} |")?;
    }
    rules.iter().try_for_each(|rule| writeln!(out).and_then(|()| section(out, rule)))
}

fn section(out: &mut dyn Write, rule: &Rule) -> io::Result<()> {
    let Rule { code, severity, title, explanation, fix, .. } = rule;
    writeln!(out, "## {code}\n\n**{title}** ({severity})\n\n{explanation}\n\nFix: {fix}")
}
