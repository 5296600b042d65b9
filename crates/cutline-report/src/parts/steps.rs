//! A figure over time.

use askama::{Template, filters::HtmlSafe};

/// The drawing's own units, as in its template.
const WIDTH: f64 = 1000.0;
const HEIGHT: f64 = 100.0;

/// A chart of values that each hold for a period.
#[derive(Debug, Template)]
#[template(path = "parts/steps.html")]
pub(crate) struct Steps {
    name: &'static str,
    peak: f64,
    unit: &'static str,
    outline: String,
    /// The outline of the part that went wrong.
    trouble: Option<String>,
}

impl HtmlSafe for Steps {}

/// A period's length, and its value if it has one.
type Step = (u64, Option<f64>);

impl Steps {
    pub(crate) fn new(name: &'static str, unit: &'static str, steps: &[Step]) -> Self {
        let peak = steps.iter().filter_map(|&(_, value)| value).fold(0.0, f64::max);
        Self { name, peak, unit, outline: outline(steps, peak), trouble: None }
    }

    pub(crate) fn with_trouble(self, steps: &[Step]) -> Self {
        Self { trouble: Some(outline(steps, self.peak)), ..self }
    }

    fn peak(&self) -> String {
        let scale = if self.peak < 10.0 { 10.0 } else { 1.0 };
        format!("{}{}", (self.peak * scale).round() / scale, self.unit)
    }
}

/// An SVG path that starts and ends on the baseline, and drops to it where there is no value.
fn outline(steps: &[Step], peak: f64) -> String {
    let total = steps.iter().map(|&(period, _)| period as f64).sum::<f64>().max(1.0);
    let mut elapsed = 0.0;
    let moves = steps.iter().map(|&(period, value)| {
        elapsed += period as f64;
        let height = value.filter(|_| peak > 0.0).map_or(0.0, |value| value / peak * HEIGHT);
        format!("V{:.1}H{:.1}", HEIGHT - height, elapsed / total * WIDTH)
    });
    format!("M0 {HEIGHT}{}V{HEIGHT}", moves.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_as_wide_as_its_period_and_as_high_as_its_value() {
        let steps = Steps::new("", "", &[(1, Some(2.0)), (1, None), (2, Some(8.0))]);
        assert_eq!(steps.outline, "M0 100V75.0H250.0V100.0H500.0V0.0H1000.0V100");
    }
}
