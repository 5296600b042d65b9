//! Percentiles of response time, in fixed memory.

/// Bins for each doubling, so that a percentile is within 1.1% of the truth.
const BINS_PER_OCTAVE: f64 = 32.0;

/// A time's place on a logarithmic scale.
pub(crate) fn bin(micros: u64) -> u64 {
    ((micros.max(1) as f64).log2() * BINS_PER_OCTAVE).round() as u64
}

/// The time at a place on that scale.
pub(crate) fn millis(bin: f64) -> f64 {
    (bin / BINS_PER_OCTAVE).exp2().round() / 1e3
}

#[derive(Default)]
pub(crate) struct Histogram {
    counts: Vec<u64>,
    longest: u64,
}

impl Histogram {
    pub(crate) fn add(&mut self, micros: u64) {
        let bin = bin(micros) as usize;
        if bin >= self.counts.len() {
            self.counts.resize(bin + 1, 0);
        }
        self.counts[bin] += 1;
        self.longest = self.longest.max(micros);
    }

    /// The milliseconds within which `percent` of the responses came.
    pub(crate) fn percentile(&self, percent: u64) -> Option<f64> {
        let rank = (self.counts.iter().sum::<u64>() * percent).div_ceil(100);
        let mut seen = 0;
        let bin = self.counts.iter().position(|count| {
            seen += count;
            seen >= rank
        })?;
        Some(millis(bin as f64).min(self.longest as f64 / 1e3))
    }
}
