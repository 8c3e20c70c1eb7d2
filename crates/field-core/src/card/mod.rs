//! The card: one step's figures, alerts and histograms, as plain data.
//!
//! An instrument fills a [`Card`]. It renders to a terminal or to HTML, and a window can draw it from its accessors.
//!
//! ```
//! use field_core::card::{Card, Colour, Histogram, Trend};
//!
//! let before = Card::new("speed", 16).figure("max", 2.0);
//! let card = Card::new("speed", 17)
//!     .alert("2 NaN")
//!     .figure("calls", 5_u64)
//!     .figure("max", 2.5)
//!     .histogram(Histogram::from_values([1.0, 1.25, 2.5]))
//!     .compared_with(&before);
//! assert_eq!(card.sections()[0].figures()[1].trend(), Some(Trend::Rose));
//! eprintln!("{}", card.to_text(Colour::for_stream(&std::io::stderr())));
//! ```

mod figure;
mod histogram;
mod html;
mod number;
#[cfg(test)]
mod tests;
mod text;

use field_diagnostic::printable_line;

pub use figure::{Figure, Trend, Value};
pub use histogram::Histogram;
#[doc(hidden)]
pub use html::escaped;
#[doc(hidden)]
pub use number::{count as count_text, range as range_text};
pub use text::{Colour, Ink};

/// What an instrument shows of one step. `Display` gives [`to_text`](Self::to_text) without colour.
///
/// Control characters in any of its texts are stored as visible escapes.
#[derive(Clone, Debug, PartialEq)]
pub struct Card {
    title: String,
    step: u64,
    alerts: Vec<String>,
    sections: Vec<Section>,
}

/// A group of figures above an optional histogram, such as one component of a vector.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Section {
    label: String,
    figures: Vec<Figure>,
    histogram: Option<Histogram>,
}

impl Card {
    /// An empty card.
    pub fn new(title: &str, step: u64) -> Self {
        Self { title: printable_line(title), step, alerts: Vec::new(), sections: Vec::new() }
    }

    /// Adds something that must not be missed, such as `"2 NaN"`. Alerts come first and stand out without colour.
    #[must_use]
    pub fn alert(mut self, text: &str) -> Self {
        self.alerts.push(printable_line(text));
        self
    }

    /// Starts a section, which takes the figures and the histogram added next.
    ///
    /// Whatever is added before the first call goes in a section with an empty label.
    #[must_use]
    pub fn section(mut self, label: &str) -> Self {
        self.sections.push(Section { label: printable_line(label), ..Section::default() });
        self
    }

    /// Adds a figure to the current section: a `u64` count, a number, or an `Option` of either.
    #[must_use]
    pub fn figure(mut self, label: &str, value: impl Into<Value>) -> Self {
        let mut section = self.sections.pop().unwrap_or_default();
        section.figures.push(Figure::new(printable_line(label), value.into()));
        figure::tell_apart(&mut section.figures);
        self.sections.push(section);
        self
    }

    /// Sets the current section's histogram.
    #[must_use]
    pub fn histogram(mut self, histogram: Histogram) -> Self {
        let section = self.sections.pop().unwrap_or_default();
        self.sections.push(Section { histogram: Some(histogram), ..section });
        self
    }

    /// Gives each figure its trend since the figure of the same section and label in `previous`.
    #[must_use]
    pub fn compared_with(mut self, previous: &Card) -> Self {
        for section in &mut self.sections {
            // Several sections may have no label.
            let namesakes = previous.sections.iter().filter(|earlier| earlier.label == section.label);
            let earlier: Vec<_> = namesakes.flat_map(Section::figures).cloned().collect();
            for figure in &mut section.figures {
                figure.compare_with(&earlier);
            }
        }
        self
    }

    /// The instrument's name.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The step described.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// What must not be missed.
    pub fn alerts(&self) -> &[String] {
        &self.alerts
    }

    /// The sections, top to bottom.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    fn has_several_histograms(&self) -> bool {
        self.sections.iter().filter(|section| section.histogram.is_some()).count() > 1
    }
}

impl Section {
    /// The heading, which may be empty.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// The figures, in the order added.
    pub fn figures(&self) -> &[Figure] {
        &self.figures
    }

    /// The histogram under the figures.
    pub fn histogram(&self) -> Option<&Histogram> {
        self.histogram.as_ref()
    }
}
