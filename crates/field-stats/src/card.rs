use std::fmt;

use field_core::card::{Card, Colour, Histogram};

use crate::StatsSnapshot;

impl StatsSnapshot {
    /// The card: alerts, counts, and figures over a histogram.
    pub fn card(&self) -> Card {
        let mut card = Card::new(&format!("{}[{}]", self.name, self.channel), self.step);
        for (count, what) in [
            (self.invalid_count(), "NaN or Inf"),
            (self.dropped_partials(), "dropped partials: moments and quantiles miss their values"),
            (self.out_of_range_count(), "calls named a channel out of range"),
        ] {
            if count > 0 {
                card = card.alert(&format!("{count} {what}"));
            }
        }
        if self.has_bad_slot() {
            card = card.alert("a state slot out of range was asked for");
        }
        card = card
            .figure("calls", self.calls())
            .figure("finite", self.finite_count())
            .figure("non-zero", self.non_zero_count());
        if self.steps > 1 {
            card = card.figure("steps", self.steps);
        }
        let (quantile, cdf) = (|q| self.quantile(q).unwrap_or(0.0), |value| self.cdf(value).unwrap_or(0.0));
        card.section("")
            .figure("min", self.min())
            .figure("median", self.quantile(0.5))
            .figure("max", self.max())
            .figure("mean", self.mean())
            .figure("std dev", self.standard_deviation())
            .figure("p95", self.quantile(0.95))
            .histogram(Histogram::from_distribution(self.digest.count(), quantile, cdf))
    }
}

impl fmt::Display for StatsSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.card().to_text(Colour::Plain))
    }
}
