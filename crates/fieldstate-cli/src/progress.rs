//! How far a headless run has got: a bar under the cards on a terminal, and plain lines in a log.

use std::time::{Duration, Instant};

use field_core::card::Card;
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::output::Record;
use crate::terminal::{self, PASSING};

const REDRAW_EVERY: Duration = Duration::from_millis(200);
const LOG_EVERY: Duration = Duration::from_secs(5);
/// With the bar, this fits the usual smallest screen.
const MOST_CARD_LINES: usize = 22;

pub(crate) struct ProgressLine {
    /// It counts this run's steps.
    bar: ProgressBar,
    shown_at: Instant,
    cards: Record,
}

impl ProgressLine {
    /// `wanted` is how many steps this run has, if it has an end.
    pub(crate) fn new(wanted: Option<u64>) -> Self {
        let template = if wanted.is_some() { "{msg}{prefix} {wide_bar}" } else { "{msg}{prefix}" };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::with_draw_target(wanted, ProgressDrawTarget::hidden()).with_style(style);
        Self { bar: PASSING.add(bar), shown_at: Instant::now(), cards: Record::default() }
    }

    /// `done` counts this run's steps, and `steps` the simulation's. `cards` is called only if it is time to show them.
    pub(crate) fn show(&mut self, done: u64, steps: u64, cards: impl FnOnce() -> Vec<Option<Card>>) {
        let is_log = PASSING.is_hidden();
        if self.shown_at.elapsed() < if is_log { LOG_EVERY } else { REDRAW_EVERY } {
            return;
        }
        self.shown_at = Instant::now();
        self.bar.set_position(done);
        self.cards.add_cards(cards());
        let mut above = String::new();
        for card in self.cards.newest_cards() {
            let drawn = terminal::card_text(&card);
            if !is_log && above.lines().count() + drawn.lines().count() < MOST_CARD_LINES {
                above += &format!("{drawn}\n\n");
            } else if !card.alerts().is_empty() {
                above += &format!("{}: {}\n", card.title(), card.alerts().join("; "));
            }
        }
        let rate = self.bar.per_sec();
        let rate = format!("{rate:.0$} steps a second", if rate < 10.0 { 2 } else { 0 });
        let line = match self.bar.length() {
            Some(wanted) => {
                let (share, left) = (100.0 * done as f64 / wanted as f64, HumanDuration(self.bar.eta()));
                format!("step {steps} ({:.0}%), {rate}, {left} left", share.floor())
            }
            None => format!("step {steps}, {rate}"),
        };
        if is_log {
            terminal::say(above + &line);
        } else {
            self.bar.set_prefix(line);
            self.bar.set_message(above);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        PASSING.remove(&self.bar);
    }
}
