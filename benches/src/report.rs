//! Figures, and the lines in which a section's process hands them over.

use anyhow::Result;
use serde::{Deserialize, Serialize};

/// One cell of a table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Figure {
    /// The title of its table.
    pub table: String,
    /// What was measured.
    pub row: String,
    /// At which size, if there are several.
    pub size: Option<u64>,
    /// The result.
    pub value: f64,
    /// Its unit.
    pub unit: String,
    /// The value over the baseline that the table's title names.
    pub ratio: Option<f64>,
    /// What the ratio should not pass, or the value where there is no ratio; the strictest first.
    pub targets: Vec<f64>,
}

impl Figure {
    /// A figure with no size, ratio or target.
    pub fn new(table: &str, row: impl ToString, value: f64, unit: &str) -> Self {
        Self { table: table.into(), row: row.to_string(), value, unit: unit.into(), ..Self::default() }
    }

    /// Sets its size.
    pub fn at(self, size: impl Into<u64>) -> Self {
        Self { size: Some(size.into()), ..self }
    }

    /// Sets its ratio, if the baseline could be measured.
    pub fn against(self, baseline: impl Into<Option<f64>>) -> Self {
        Self { ratio: baseline.into().map(|baseline| self.value / baseline), ..self }
    }

    /// Sets its targets.
    pub fn at_most(self, targets: &[f64]) -> Self {
        Self { targets: targets.into(), ..self }
    }

    /// Hands it over.
    pub fn send(self) {
        if self.value.is_finite() {
            Line::Figure(self).send();
        } else {
            Line::Failure(format!("{} is {}", self.row, self.value)).send();
        }
    }
}

/// What a section says, one line of JSON at a time, so that a crash loses nothing that came before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Line {
    /// The name of the device.
    Device(String),
    /// A measurement.
    Figure(Figure),
    /// A finding that is not a number.
    Note(String),
    /// A part that gave no figure, and why.
    Failure(String),
}

impl Line {
    /// Hands it over.
    pub fn send(&self) {
        match serde_json::to_string(self) {
            Ok(json) => println!("{json}"),
            Err(error) => eprintln!("cannot write {self:?}: {error}"),
        }
    }
}

/// Runs one part of a section. Its failure is reported, and does not stop the others.
pub fn attempt<T>(what: impl std::fmt::Display, part: impl FnOnce() -> Result<T>) -> Option<T> {
    part().map_err(|error| Line::Failure(format!("{what}: {error:#}")).send()).ok()
}
