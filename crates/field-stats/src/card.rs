use std::fmt;

use field_core::card::{Card, Colour, Histogram};

use crate::{NonFinite, StatsSnapshot};

pub(crate) fn title(stats: &str, channel: u32, channel_name: Option<&str>) -> String {
    format!("{stats}[{}]", channel_name.map_or(channel.to_string(), str::to_owned))
}

impl StatsSnapshot {
    /// The card: alerts, counts, and figures over a histogram.
    pub fn card(&self) -> Card {
        let mut card = Card::new(&title(&self.name, self.channel, self.channel_name.as_deref()), self.step);
        for (count, what) in [
            (self.invalid_count(), "NaN or Inf"),
            (self.dropped_partials(), "dropped partials: moments and quantiles miss their values"),
            (self.out_of_range_count(), "calls named a channel out of range"),
        ] {
            if count > 0 {
                card = card.alert(&format!("{count} {what}"));
            }
        }
        if let Some(NonFinite { step, invocation }) = self.first_non_finite {
            card = card.alert(&format!("first NaN or Inf: step {step}, invocation {invocation}"));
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
        if self.is_draw() {
            card = card
                .figure("kept in a draw", self.kept_count())
                .figure("rank error %", 100.0 * self.draw_error());
        }
        let (quantile, cdf) = (|q| self.quantile(q).unwrap_or(0.0), |value| self.cdf(value).unwrap_or(0.0));
        card.section("")
            .figure("min", self.min())
            .figure("median", self.quantile(0.5))
            .figure("max", self.max())
            .figure("mean", self.mean())
            .figure("std dev", self.standard_deviation())
            .figure("p95", self.quantile(0.95))
            .histogram(Histogram::from_distribution(
                if self.kept_count() > 0 { self.digest.count() } else { 0 },
                quantile,
                cdf,
            ))
    }
}

impl fmt::Display for StatsSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.card().to_text(Colour::Plain))
    }
}
