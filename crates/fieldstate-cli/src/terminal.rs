//! Results go to standard output, and all else to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use field_core::card::{Card, Colour};
use field_diagnostic::printable;
use field_scene::Inspection;
use indicatif::MultiProgress;

/// What is being redrawn at the foot of the terminal. Messages go above it.
pub(crate) static PASSING: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints a result. A reader that has stopped reading, such as `head`, is no fault.
pub(crate) fn result(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Prints a message, in which a user's text cannot steer the terminal.
pub(crate) fn say(text: impl Display) {
    show(&printable(&text.to_string()));
}

/// Prints cards to keep.
pub(crate) fn say_cards(cards: &[Card]) {
    cards.iter().for_each(|card| show(&format!("{}\n", card_text(card))));
}

/// Prints each file's annotated listing, and what the followed invocation did.
pub(crate) fn say_inspection(inspection: &Inspection) {
    inspection.to_texts(colour()).iter().for_each(|text| show(&format!("{text}\n")));
    inspection.remarks.iter().for_each(say);
}

pub(crate) fn card_text(card: &Card) -> String {
    card.to_text(colour())
}

fn colour() -> Colour {
    if anstream::stderr().current_choice() == anstream::ColorChoice::Never {
        Colour::Plain
    } else {
        Colour::Ansi
    }
}

fn show(text: &str) {
    // With standard error gone there is nowhere to complain, and the run's files still matter.
    let _ = PASSING.suspend(|| anstream::stderr().write_all(format!("{text}\n").as_bytes()));
}
