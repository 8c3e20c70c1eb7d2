//! `[knobs.NAME]`: a value that bindings name, and that can change while the scene runs.

use super::{LIVE_VALUES, TomlNode, TomlValue, parse_toml};
use crate::Result;

/// What a knob holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KnobKind {
    /// A number, or a vector of them.
    Real,
    /// The same, in whole numbers.
    Integer,
    /// True or false, as 1 or 0.
    Boolean,
}

#[derive(Clone, Debug)]
pub(crate) struct KnobSpec {
    pub(crate) name: String,
    pub(crate) kind: KnobKind,
    /// One number, or those of a vector.
    pub(crate) lanes: Vec<f64>,
    /// The ends of its sliders.
    pub(crate) range: [f64; 2],
}

impl KnobSpec {
    pub(super) fn parse(node: &TomlNode) -> Result<Self> {
        let name = node.key.to_string();
        if LIVE_VALUES.contains(&&*name) {
            return Err(node
                .place
                .error(format_args!("`{name}` is a live value: give the knob another name")));
        }
        let (value, range, is_integer) = match node.value {
            TomlValue::Table(_) => {
                let fields = node.fields(&["value", "range", "integer"])?;
                let is_integer = fields.optional("integer", TomlNode::flag)?.unwrap_or(false);
                (fields.required("value")?, fields.get("range"), is_integer)
            }
            _ => (node, None, false),
        };
        let lane = |node: &TomlNode| match node.real()? {
            lane if is_integer && lane.fract() != 0.0 => Err(node.expected("a whole number")),
            lane => Ok(lane),
        };
        let numbers = if is_integer { KnobKind::Integer } else { KnobKind::Real };
        let (kind, lanes) = match &value.value {
            &TomlValue::Bool(flag) => (KnobKind::Boolean, vec![f64::from(flag)]),
            TomlValue::List(items) if (2..=4).contains(&items.len()) => {
                (numbers, items.iter().map(lane).collect::<Result<_>>()?)
            }
            TomlValue::List(_) => return Err(value.expected("a vector of 2 to 4 numbers")),
            _ => (numbers, vec![lane(value)?]),
        };
        let range = match range {
            Some(node) => match node.tuple("[low, high]")? {
                [low, high] if low.real()? < high.real()? => [low.real()?, high.real()?],
                _ => return Err(node.place.error("`range` needs its low end first")),
            },
            None => usual_range(&lanes),
        };
        Ok(Self { name, kind, lanes, range })
    }
}

fn usual_range(lanes: &[f64]) -> [f64; 2] {
    let largest = lanes.iter().fold(0.0_f64, |largest, lane| largest.max(lane.abs()));
    match *lanes {
        _ if largest == 0.0 => [-1.0, 1.0],
        [only] => [(2.0 * only).min(0.0), (2.0 * only).max(0.0)],
        [_, _, _, ..] if lanes.iter().all(|lane| (0.0..=1.0).contains(lane)) => [0.0, 1.0],
        _ => [-2.0 * largest, 2.0 * largest],
    }
}

/// One number of a knob, as a scene file or an option has it.
pub(crate) fn lane_text(kind: KnobKind, lane: f64) -> String {
    match kind {
        KnobKind::Boolean => (lane != 0.0).to_string(),
        KnobKind::Integer if lane.fract() == 0.0 && lane.abs() < 1e16 => format!("{lane}"),
        _ => format!("{lane:?}"),
    }
}

/// A scene file's text with other values for these knobs, given by name and lane. Every other byte stays.
pub(crate) fn with_knobs(file: &str, text: &str, knobs: &[(&str, Vec<Option<String>>)]) -> Result<String> {
    let root = parse_toml(file, text)?;
    let mut edits = Vec::new();
    for (name, lanes) in knobs {
        let knob = root.child("knobs").and_then(|table| table.child(name));
        let stated = knob.into_iter().flat_map(|knob| knob.child("value").unwrap_or(knob).one_or_many());
        let stated: Vec<_> = stated.filter(|lane| lane.entries().is_err()).collect();
        if stated.len() != lanes.len() {
            return Err(root
                .place
                .error(format_args!("the file no longer has a knob `{name}` like the running one")));
        }
        edits.extend(
            stated.iter().zip(lanes).filter_map(|(old, new)| Some((old.value_bytes.clone(), new.as_ref()?))),
        );
    }
    edits.sort_by_key(|(bytes, _)| std::cmp::Reverse(bytes.start));
    let mut text = text.to_owned();
    edits.into_iter().for_each(|(bytes, new)| text.replace_range(bytes, new));
    Ok(text)
}
