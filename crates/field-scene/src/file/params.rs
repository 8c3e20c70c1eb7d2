//! `[params]` and `dt`: numbers that are fixed when the scene is loaded, and that formulas can name.

use std::collections::HashMap;

use field_diagnostic::suggest;

use super::formula::{Formula, Quantity};
use super::{Fields, TomlNode, TomlValue};
use crate::{Error, Result};

const DT: &str = "dt";
const STEPS_A_SECOND: i128 = 60;
/// It bounds the length of a chain in which each names the next.
const MOST_PARAMS: usize = 1000;

/// A number that a scene's sizes and bindings are worked out from.
#[derive(Clone, Debug)]
pub struct Param {
    name: String,
    value: Quantity,
}

impl Param {
    /// Its key in `[params]`, or `dt`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its value, or the nearest that a double holds.
    pub fn value(&self) -> f64 {
        self.value.real()
    }

    /// Its exact value, if that is a whole number which was worked out without floats.
    pub fn whole(&self) -> Option<i128> {
        self.value.whole()
    }
}

/// Its value, in the fewest digits that tell it from any other.
// Checkpoints store and compare this text, so it must not change.
impl std::fmt::Display for Param {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.whole() {
            Some(whole) => write!(f, "{whole}"),
            None => write!(f, "{}", self.value()),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Params {
    /// In the file's order, and then `dt`.
    all: Vec<Param>,
    /// Only to say why a formula cannot name one.
    knobs: Vec<String>,
}

/// Where a param's value comes from.
enum Definition<'a> {
    Stated(&'a TomlNode),
    /// By the host, over the file's.
    Given(&'a str),
}

impl Params {
    /// `settings` are names with the texts that replace their values. Those that name no param are passed over.
    pub(super) fn parse(scene: &Fields<'_>, settings: &[(String, String)]) -> Result<Self> {
        let knobs = scene.each_entry("knobs", |node| Ok(node.key.to_string()))?;
        let mut nodes = scene.each_entry("params", |node| check_name(node, &knobs).map(|()| node))?;
        if let Some(extra) = nodes.get(MOST_PARAMS) {
            return Err(extra
                .place
                .error(format_args!("there are more params than the limit of {MOST_PARAMS}")));
        }
        let names: Vec<&str> = nodes.iter().map(|node| &*node.key).chain([DT]).collect();
        nodes.extend(scene.get(DT));

        let mut definitions: HashMap<_, _> =
            nodes.iter().map(|&it| (&*it.key, Definition::Stated(it))).collect();
        let given = settings.iter().filter(|(name, _)| names.contains(&&**name));
        definitions.extend(given.map(|(name, text)| (&**name, Definition::Given(text))));
        let mut params = Self { all: Vec::new(), knobs };
        if !definitions.contains_key(DT) {
            let value = Quantity::Exact(num_rational::Ratio::new(1, STEPS_A_SECOND));
            params.all.push(Param { name: DT.into(), value });
        }
        names.iter().try_for_each(|name| params.work_out(name, &definitions, &mut Vec::new()))?;
        params.all.sort_by_cached_key(|param| names.iter().position(|&name| name == param.name));
        Ok(params)
    }

    /// `waiting` are the params that need this one, the last of them directly.
    fn work_out<'a>(
        &mut self,
        name: &str,
        definitions: &HashMap<&'a str, Definition<'_>>,
        waiting: &mut Vec<&'a str>,
    ) -> Result<()> {
        let Some((&name, definition)) = definitions.get_key_value(name).filter(|_| self.get(name).is_none())
        else {
            return Ok(());
        };
        let refuse = |why: String| match *definition {
            Definition::Stated(node) => node.cannot_be(why),
            Definition::Given(text) => cannot_be_set(name, text, why),
        };
        if let Some(start) = waiting.iter().position(|&other| other == name) {
            return Err(refuse(format!(
                "it depends on itself, in the cycle {} → {name}",
                waiting[start..].join(" → ")
            )));
        }
        let mut of_text = |text: &str| {
            let formula = Formula::parse(text).map_err(refuse)?;
            waiting.push(name);
            formula.names().try_for_each(|needed| self.work_out(needed, definitions, waiting))?;
            waiting.pop();
            let known = || definitions.keys().copied();
            formula.evaluate(&|needed| self.value_of(needed, known())).map_err(refuse)
        };
        let value = match *definition {
            Definition::Given(text) => of_text(text)?,
            Definition::Stated(node) => match node.value {
                TomlValue::Text(ref text) => of_text(text)?,
                TomlValue::Whole(whole) => Quantity::from_whole(whole).map_err(refuse)?,
                TomlValue::Real(real) if real.is_finite() => Quantity::Real(real),
                _ => return Err(node.expected("a finite number, or an expression in quotes")),
            },
        };
        if name == DT && !(value.real() > 0.0 && (value.real() as f32).is_finite()) {
            return Err(refuse("it needs a finite number above zero".into()));
        }
        self.all.push(Param { name: name.into(), value });
        Ok(())
    }

    /// With `dt`, which comes last.
    pub(crate) fn all(&self) -> &[Param] {
        &self.all
    }

    /// Those of `[params]`.
    pub(crate) fn declared(&self) -> impl Iterator<Item = &Param> {
        self.all.iter().filter(|param| param.name != DT)
    }

    pub(crate) fn declares(&self, name: &str) -> bool {
        name != DT && self.get(name).is_some()
    }

    pub(crate) fn dt(&self) -> f64 {
        self.get(DT).map_or(f64::NAN, Quantity::real)
    }

    /// An error is a clause that says what is wrong.
    pub(super) fn evaluate(&self, text: &str) -> Result<Quantity, String> {
        Formula::parse(text)?.evaluate(&|name| self.value_of(name, self.all.iter().map(Param::name)))
    }

    /// Of formulas with commas between them, and perhaps square brackets around them.
    pub(crate) fn knob_setting(&self, knob: &str, text: &str) -> Result<Vec<f64>> {
        let bare = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
        let value_of = |name: &str| self.value_of(name, self.all.iter().map(Param::name));
        let lanes = Formula::parse(bare).and_then(|formula| formula.evaluate_each(&value_of));
        Ok(lanes.map_err(|why| cannot_be_set(knob, text, why))?.into_iter().map(Quantity::real).collect())
    }

    /// The declared params that a text names, if it can be read as a formula.
    pub(super) fn named_in(&self, text: &str) -> Vec<String> {
        let Ok(formula) = Formula::parse(text) else { return Vec::new() };
        formula.names().filter(|name| self.declares(name)).map(str::to_owned).collect()
    }

    fn get(&self, name: &str) -> Option<Quantity> {
        self.all.iter().find(|param| param.name == name).map(|param| param.value)
    }

    fn value_of<'a>(&self, name: &str, known: impl Iterator<Item = &'a str>) -> Result<Quantity, String> {
        match self.get(name) {
            Some(value) => Ok(value),
            None if self.knobs.iter().any(|knob| knob == name) => {
                Err(format!("`{name}` is a knob, which can change, and an expression takes only params"))
            }
            None if name == "pi" => Ok(Quantity::Real(std::f64::consts::PI)),
            None => {
                let mut known: Vec<_> = known.collect();
                known.sort_unstable();
                Err(format!("there is no param `{name}`{}", suggest(name, known)))
            }
        }
    }
}

fn cannot_be_set(name: &str, text: &str, why: String) -> Error {
    Error::invalid(format_args!("`{name}` cannot be set to {text:?}: {why}"))
}

fn check_name(node: &TomlNode, knobs: &[String]) -> Result<()> {
    let name = &*node.key;
    let is_one_name = name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !name.starts_with(|c: char| c.is_numeric() || c == '_')
        && Formula::parse(name).is_ok_and(|formula| formula.names().eq([name]));
    let why = if name == DT {
        "`dt` stands at the top of the file, before any table, and expressions can name it there".into()
    } else if knobs.iter().any(|knob| knob == name) {
        format!("`{name}` is a knob too: give the param another name")
    } else if !is_one_name {
        format!("{name:?} cannot name a param: use a letter, and then letters, digits and underscores")
    } else {
        return Ok(());
    };
    Err(node.place.error(why))
}
