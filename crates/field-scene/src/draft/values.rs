//! Guesses a member's value from its name and its type.

use std::fmt::Display;

use field_push::{Scalar, Type};

use super::names::Meaning;
use super::resources::Resources;
use super::{key, quoted};

/// A value in TOML, and the reason for it if it is a guess.
pub(super) struct Guess {
    pub(super) value: String,
    pub(super) why: Option<&'static str>,
}

impl Guess {
    pub(super) fn new(value: impl Display, why: &'static str) -> Self {
        Self { value: value.to_string(), why: Some(why) }
    }

    pub(super) fn certain(value: impl Display) -> Self {
        Self { value: value.to_string(), why: None }
    }

    pub(super) fn line(&self, name: &str) -> String {
        let line = format!("{} = {}", key(name), self.value);
        self.why.map_or_else(|| format!("{line}\n"), |why| format!("{line:<31} # guess: {why}\n"))
    }

    fn joined(parts: Vec<Self>, open: &str, close: &str) -> Self {
        let values: Vec<_> = parts.iter().map(|part| part.value.as_str()).collect();
        Self {
            value: format!("{open}{}{close}", values.join(", ")),
            why: parts.iter().find_map(|part| part.why),
        }
    }
}

impl Resources {
    /// What to bind to a member, a block or an image.
    pub(super) fn guess(&mut self, path: &str, ty: &Type) -> Guess {
        match *ty {
            Type::Scalar(scalar) if is_float(scalar) => match Meaning::of(path) {
                Meaning::Timestep => Guess::new(quoted("dt"), "the seconds that a step simulates"),
                Meaning::Time => Guess::new(quoted("time"), "the simulated seconds so far"),
                Meaning::Side(_) | Meaning::Count => self.constant(path, ty),
                _ => Guess::new(quoted(&self.knob(path)), "a knob"),
            },
            Type::Scalar(_) if Meaning::of(path) == Meaning::Step => {
                Guess::new(quoted("step"), "the number of the step")
            }
            _ => self.constant(path, ty),
        }
    }

    /// A value that names no knob or live value, so that an `init` can hold it too.
    pub(super) fn constant(&mut self, path: &str, ty: &Type) -> Guess {
        let meaning = Meaning::of(path);
        match *ty {
            Type::Scalar(scalar) => self.number(scalar, meaning),
            Type::Vector { scalar, len, .. } => {
                let lane = |axis| match meaning {
                    Meaning::Size | Meaning::Count => self.number(
                        scalar,
                        if axis == 0 && self.grid.len() == 1 { Meaning::Count } else { Meaning::Side(axis) },
                    ),
                    _ => Guess::new(0, "nothing in the shader says"),
                };
                Guess::joined((0..len as usize).map(lane).collect(), "[", "]")
            }
            Type::Matrix { columns, rows, .. } => {
                let column = |column| Vec::from_iter((0..rows).map(|row| u32::from(row == column)));
                Guess::new(format_args!("{:?}", Vec::from_iter((0..columns).map(column))), "the identity")
            }
            Type::Array { ref element, len, .. } => {
                Guess::joined((0..len).map(|_| self.constant(path, element)).collect(), "[", "]")
            }
            Type::Struct(ref fields) => {
                let field = |member: &field_push::Member| {
                    let guess = self.constant(member.name(), member.ty());
                    Guess { value: format!("{} = {}", key(member.name()), guess.value), ..guess }
                };
                Guess::joined(fields.members().iter().map(field).collect(), "{ ", " }")
            }
            Type::Sampler => Guess::new("{ filter = \"linear\", wrap = \"repeat\" }", "the usual sampler"),
            _ => self.stored(path, ty),
        }
    }

    fn number(&self, scalar: Scalar, meaning: Meaning) -> Guess {
        // Any type of number can hold the last resort.
        let fitting = |number: u32| {
            if scalar.size() >= 4 || number < 1 << (8 * scalar.size() - 1) { number } else { 1 }
        };
        match (meaning, &self.grid[..]) {
            (Meaning::Timestep, _) if is_float(scalar) => Guess::new(0.01, "a short step"),
            (Meaning::Side(axis), _) => Guess::new(fitting(self.side(axis)), "a side of the grid"),
            (Meaning::Size, &[side, _, ..]) if !is_float(scalar) => {
                Guess::new(fitting(side), "a side of the grid")
            }
            (Meaning::Count, _) => Guess::new(fitting(self.count()), "the number of threads"),
            (Meaning::Size, _) if !is_float(scalar) => {
                Guess::new(fitting(self.count()), "the number of threads")
            }
            (Meaning::Start | Meaning::Step | Meaning::Time, _) => Guess::new(0, "the start"),
            _ => Guess::new(1, "nothing in the shader says"),
        }
    }
}

fn is_float(scalar: Scalar) -> bool {
    crate::file::stored(scalar).is_float()
}
