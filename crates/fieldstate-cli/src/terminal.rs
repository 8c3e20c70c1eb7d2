//! Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Context, Result};
use field_core::card::{Card, Colour};

/// How many lines the next output is to erase.
static PASSING_LINES: AtomicUsize = AtomicUsize::new(0);

/// The cursor cannot go back past the top of the screen, and this fits the usual smallest one.
const MOST_PASSING_LINES: usize = 23;

/// Prints a result. A reader that has stopped reading, such as `head`, is no fault.
pub(crate) fn result(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints a message, in which a user's text cannot steer the terminal.
pub(crate) fn say(text: impl Display) {
    show(&printable(&text.to_string()), false);
}

/// Prints cards to keep.
pub(crate) fn say_cards(cards: &[Card]) {
    cards
        .iter()
        .for_each(|card| show(&format!("{}\n", card.to_text(Colour::for_stream(&io::stderr()))), false));
}

/// Whether [`progress`] replaces what it showed last, and so can be called often.
pub(crate) fn redraws() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|kind| kind != "dumb")
}

/// Shows a line of progress. On a terminal it stands under as many of the cards as fit; a log gets only their alerts.
pub(crate) fn progress(line: &str, cards: &[Card]) {
    let mut text = String::new();
    for card in cards {
        let drawn = card.to_text(Colour::for_stream(&io::stderr()));
        if redraws() && text.lines().count() + drawn.lines().count() + 2 <= MOST_PASSING_LINES {
            text += &format!("{drawn}\n\n");
        } else if !card.alerts().is_empty() {
            text += &format!("{}: {}\n", card.title(), card.alerts().join("; "));
        }
    }
    show(&(text + &printable(line)), redraws());
}

fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

fn show(text: &str, is_passing: bool) {
    let lines = if is_passing { text.lines().count() } else { 0 };
    let erase = match PASSING_LINES.swap(lines, Relaxed) {
        0 => String::new(),
        stale => format!("\r\x1b[{stale}A\x1b[J"),
    };
    // A wrapped line would throw the count off, so passing text is clipped at the screen's edge.
    let (clip, wrap) = if is_passing { ("\x1b[?7l", "\x1b[?7h") } else { ("", "") };
    // With standard error gone there is nowhere to complain, and the run's files still matter.
    let _ = io::stderr().write_all(format!("{erase}{clip}{text}{wrap}\n").as_bytes());
}
