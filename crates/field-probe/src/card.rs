use std::fmt;

use field_core::card::{Card, Colour, Histogram};

use crate::{NonFinite, ProbeSnapshot};

impl ProbeSnapshot {
    /// The card: alerts, counts, and figures over a histogram for each component.
    pub fn card(&self) -> Card {
        let mut card = Card::new(self.name(), self.step());
        for (count, what) in [
            (self.nan_count(), "NaN"),
            (self.inf_count(), "Inf"),
            (self.type_mismatch_count(), "of another type"),
        ] {
            if count > 0 {
                card = card.alert(&format!("{count} {what}"));
            }
        }
        if let Some(NonFinite { step, invocation }) = self.first_non_finite() {
            card = card.alert(&format!("first NaN or Inf: step {step}, invocation {invocation}"));
        }
        card = card.figure("calls", self.invocation_count());
        if self.accepted_count() != self.invocation_count() {
            card = card.figure("accepted", self.accepted_count());
        }
        card = card
            .figure("finite", self.finite_count())
            .figure("non-zero", self.non_zero_count())
            .figure("samples", self.samples().len() as u64);
        for (lane, summary) in self.vector_summary().into_iter().enumerate() {
            card = card
                .section(if self.dimensions() == 1 { "" } else { ["x", "y", "z", "w"][lane] })
                .figure("min", self.exact_min().get(lane).copied())
                .figure("median", summary.median)
                .figure("max", self.exact_max().get(lane).copied())
                .figure("mean", summary.mean)
                .figure("std dev", summary.standard_deviation)
                .figure("p95", summary.p95)
                .histogram(Histogram::from_values(self.samples().map(|sample| sample[lane])));
        }
        card
    }
}

impl fmt::Display for ProbeSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.card().to_text(Colour::Plain))
    }
}
