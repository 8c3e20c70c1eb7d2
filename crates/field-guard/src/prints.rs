//! What shaders have printed, and how much of it is left out.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use field_core::Result;
use field_diagnostic::printable;
use field_memory::Readback;

use crate::layout::{MOST_PRINTS, PRINT_COUNT_WORDS, PRINT_HEAD_WORDS};
use crate::lines::Listing;
use crate::message::invocation_text;
use crate::plan::Plan;
use crate::{SourceLine, printf};

/// After this many prints, each pass gets only a few. An edit begins the count again.
const FIRST_PRINTS: usize = 1000;
const LATER_PRINTS_A_PASS: usize = 10;
/// How many wait for a host that does not take them.
const MOST_WAITING: usize = 10_000;

/// One call of `debugPrintfEXT`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Print {
    /// The line of the call, without its text.
    pub at: SourceLine,
    /// The step.
    pub step: u64,
    /// The invocation, as a [`Fault`](crate::Fault) numbers it.
    pub invocation: u32,
    /// The format, filled in.
    pub text: String,
    is_pixel: bool,
}

/// The prints since they were last taken. Their display has a line for each, and is safe for a terminal.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prints {
    /// By pass, and then by invocation.
    pub kept: Vec<Print>,
    /// How many more there were.
    pub left_out: u64,
    /// The passes whose prints are not even counted, since there was no memory to fetch them.
    pub lost_passes: u64,
}

/// The log of one pass, on its way to the host.
pub(crate) struct PassLog {
    pub(crate) listing: Arc<Listing>,
    pub(crate) plan: Arc<Plan>,
    pub(crate) words: Readback<u32>,
}

#[derive(Default)]
pub(crate) struct Printer {
    pub(crate) in_flight: VecDeque<PassLog>,
    pub(crate) arrived: Prints,
    pub(crate) printed: usize,
}

impl Printer {
    pub(crate) fn collect(&mut self) -> Result<()> {
        while let Some(words) = self.in_flight.front().map(|log| log.words.poll()).transpose()?.flatten() {
            if let Some(log) = self.in_flight.pop_front() {
                self.add(&log, &words);
            }
        }
        Ok(())
    }

    fn add(&mut self, PassLog { listing, plan, words: read }: &PassLog, words: &[u32]) {
        let (count, entries) = words.split_at(PRINT_COUNT_WORDS);
        let count = u64::from(count[0]) | (u64::from(count[1]) << 32);
        let mut entries: Vec<_> =
            entries.chunks(plan.print_words()).take(count.min(MOST_PRINTS as u64) as usize).collect();
        entries.sort_by_key(|entry| entry[1]);
        let allowed = FIRST_PRINTS.saturating_sub(self.printed).max(LATER_PRINTS_A_PASS);
        entries.truncate(allowed.min(MOST_WAITING - self.arrived.kept.len()));

        self.printed += entries.len();
        self.arrived.left_out += count - entries.len() as u64;
        self.arrived.kept.extend(entries.into_iter().filter_map(|entry| {
            let format = plan.formats.get(entry[0] as usize)?;
            Some(Print {
                at: listing.line_without_text(format.place.as_ref()),
                step: read.step(),
                invocation: entry[1],
                text: printf::fill(format, &entry[PRINT_HEAD_WORDS..]),
                is_pixel: format.is_of_fragment,
            })
        }));
    }
}

impl Prints {
    /// Whether nothing was printed.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Print {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let who = invocation_text(self.invocation, self.is_pixel);
        write!(f, "{}: step {}, {who}: {}", self.at, self.step, printable(self.text.trim_end()))
    }
}

impl fmt::Display for Prints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines: Vec<_> = self.kept.iter().map(Print::to_string).collect();
        match self.left_out {
            0 => {}
            1 => lines.push("note: 1 more print was left out".into()),
            more => lines.push(format!("note: {more} more prints were left out")),
        }
        if self.lost_passes > 0 {
            lines.push(format!("note: there was no memory for the prints of {} passes", self.lost_passes));
        }
        f.write_str(&lines.join("\n"))
    }
}
