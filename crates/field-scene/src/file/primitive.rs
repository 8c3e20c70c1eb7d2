//! The passes that need no shader: `sort`, `scan`, `reduce` and `neighbours`.

use field_diagnostic::suggest;
use field_sort::Reduction;

use super::{Fields, Half, KeyPlace, SceneFile, Stored, TomlNode, TomlValue};
use crate::instruments::{grid_index, pool_index};
use crate::{Param, Result};

/// Each kind's keys, of which the first names it.
const KINDS: [&[&str]; 4] = [
    &["sort", "values", "count"],
    &["scan", "into", "count"],
    &["reduce", "op", "into", "count"],
    &["neighbours", "positions", "member", "first", "stride", "over"],
];

pub(crate) const REDUCTIONS: [(&str, Reduction); 3] =
    [("sum", Reduction::Sum), ("min", Reduction::Min), ("max", Reduction::Max)];

#[derive(Debug)]
pub(crate) struct PrimitiveSpec {
    /// Of the `[[passes]]` line.
    pub(crate) place: KeyPlace,
    /// Such as `sort keys`, for timings and messages.
    pub(crate) title: String,
    pub(crate) is_setup: bool,
    /// How many passes with a shader come before it in the file.
    pub(crate) programs_before: usize,
    /// The keys, the numbers or the positions.
    pub(crate) source: Operand,
    pub(crate) extent: Extent,
    pub(crate) work: Work,
}

#[derive(Debug)]
pub(crate) enum Work {
    Sort { values: Option<Operand> },
    Scan { into: Operand },
    Reduce { reduction: Reduction, into: Operand },
    Neighbours(Rebuild),
}

#[derive(Debug)]
pub(crate) struct Rebuild {
    /// The grid's index among the instruments.
    pub(crate) grid: usize,
    /// Of a struct, if the scene names it.
    pub(crate) member: Option<(String, KeyPlace)>,
    pub(crate) first: u64,
    pub(crate) stride: u32,
    /// The pool's index among the instruments, and its capacity.
    pub(crate) over: Option<(usize, u32)>,
}

/// A buffer as a key names it.
#[derive(Debug)]
pub(crate) struct Operand {
    pub(crate) buffer: usize,
    pub(crate) previous: bool,
    pub(crate) place: KeyPlace,
}

/// How many elements, or points, a pass works on.
#[derive(Debug)]
pub(crate) struct Extent {
    pub(crate) most: u64,
    /// Its first element may say that there are fewer.
    pub(crate) counter: Option<Operand>,
}

impl Operand {
    fn parse(node: &TomlNode, file: &SceneFile) -> Result<Self> {
        let name = node.text()?;
        match file.half_named(name).map_err(|why| node.place.error(why))? {
            Some(Half { of: Stored::Buffer(buffer), previous }) => {
                Ok(Self { buffer, previous, place: node.place.clone() })
            }
            Some(_) => {
                Err(node.place.error(format_args!("`{}` needs a buffer, and `{name}` is an image", node.key)))
            }
            None => {
                let advice = suggest(name, file.buffers.iter().map(|buffer| &*buffer.name));
                Err(node.place.error(format_args!("there is no buffer `{name}`{advice}")))
            }
        }
    }

    pub(crate) fn half(&self) -> Half {
        Half { of: Stored::Buffer(self.buffer), previous: self.previous }
    }

    /// As the scene writes it.
    pub(crate) fn name(&self, file: &SceneFile) -> String {
        format!("{}{}", file.buffers[self.buffer].name, if self.previous { ".previous" } else { "" })
    }
}

impl PrimitiveSpec {
    /// The keys that name a kind.
    pub(super) fn kinds() -> [&'static str; 4] {
        KINDS.map(|keys| keys[0])
    }

    pub(super) fn all_keys() -> Vec<&'static str> {
        KINDS.concat()
    }

    /// The keys of this pass, if it is of one of these kinds.
    pub(super) fn keys_of(node: &TomlNode) -> Result<Option<&'static [&'static str]>> {
        let mut named = KINDS.into_iter().filter_map(|keys| Some((keys, node.child(keys[0])?)));
        let Some((keys, first)) = named.next() else { return Ok(None) };
        match named.next().map(|(_, other)| other).or(node.child("shader")).or(node.child("passes")) {
            Some(other) => Err(other.place.error(format_args!(
                "a pass does one thing, and this has both `{}` and `{}`; give each a pass of its own",
                first.key, other.key
            ))),
            None => Ok(Some(keys)),
        }
    }

    /// `kind` is the first of its keys.
    pub(super) fn parse(
        (kind, node, fields): (&str, &TomlNode, &Fields<'_>),
        is_setup: bool,
        programs_before: usize,
        file: &SceneFile,
    ) -> Result<Self> {
        let named = fields.required(kind)?;
        let required = |key| {
            fields
                .get(key)
                .ok_or_else(|| node.place.error(format_args!("a `{kind}` pass needs the key `{key}`")))
        };
        let operand = |key| Operand::parse(required(key)?, file);
        let source = operand(if kind == "neighbours" { "positions" } else { kind })?;
        let length = file.buffers[source.buffer].count;
        let work = match kind {
            "sort" => Work::Sort { values: fields.optional("values", |node| Operand::parse(node, file))? },
            "scan" => Work::Scan { into: operand(if fields.get("into").is_some() { "into" } else { kind })? },
            "reduce" => {
                Work::Reduce { reduction: required("op")?.choice(&REDUCTIONS)?, into: operand("into")? }
            }
            _ => Work::Neighbours(Rebuild {
                grid: grid_index(named, &file.instruments)?,
                member: fields
                    .optional("member", |node| Ok((node.text()?.to_owned(), node.place.clone())))?,
                first: fields
                    .optional("first", |node| node.whole(0..=length.saturating_sub(1)))?
                    .unwrap_or(0),
                stride: fields.optional("stride", |node| node.whole(1..=u32::MAX))?.unwrap_or(1),
                over: fields.optional("over", |node| pool_index(node, &file.instruments))?,
            }),
        };
        let extent = match &work {
            Work::Neighbours(rebuild) => Extent { most: rebuild.points_in(&source, file)?, counter: None },
            _ => Extent::parse(fields.get("count"), length, file)?,
        };
        let title = format!("{kind} {}", named.text()?);
        Ok(Self { place: node.place.clone(), title, is_setup, programs_before, source, extent, work })
    }

    /// What it writes from other elements than its own. The rest is changed in place.
    pub(crate) fn result(&self) -> Option<&Operand> {
        match &self.work {
            Work::Scan { into } | Work::Reduce { into, .. } if into.half() != self.source.half() => {
                Some(into)
            }
            _ => None,
        }
    }

    pub(crate) fn written(&self) -> Vec<&Operand> {
        match &self.work {
            Work::Sort { values } => [&self.source].into_iter().chain(values).collect(),
            Work::Scan { into } | Work::Reduce { into, .. } => vec![into],
            Work::Neighbours(_) => Vec::new(),
        }
    }

    pub(crate) fn read(&self) -> impl Iterator<Item = &Operand> {
        let values = if let Work::Sort { values } = &self.work { values.as_ref() } else { None };
        [&self.source].into_iter().chain(values).chain(&self.extent.counter)
    }

    pub(crate) fn rebuild(&self) -> Option<&Rebuild> {
        if let Work::Neighbours(rebuild) = &self.work { Some(rebuild) } else { None }
    }
}

impl Extent {
    fn parse(count: Option<&TomlNode>, length: u64, file: &SceneFile) -> Result<Self> {
        let Some(node) = count else { return Ok(Self { most: length, counter: None }) };
        match &node.value {
            TomlValue::Text(name) if !matches!(file.half_named(name), Ok(None)) => {
                Ok(Self { most: length, counter: Some(Operand::parse(node, file)?) })
            }
            TomlValue::Text(name) if is_one_name(name) && !file.params.declares(name) => {
                let params = file.params.declared().map(Param::name);
                let advice = suggest(name, file.buffers.iter().map(|buffer| &*buffer.name).chain(params));
                Err(node.place.error(format_args!("there is no buffer or param `{name}`{advice}")))
            }
            _ => Ok(Self { most: node.whole(0..=length)?, counter: None }),
        }
    }
}

fn is_one_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.chars().all(|it| it.is_alphanumeric() || it == '_')
}

impl Rebuild {
    fn points_in(&self, source: &Operand, file: &SceneFile) -> Result<u64> {
        let points = (file.buffers[source.buffer].count - self.first).div_ceil(self.stride.into());
        match self.over {
            Some((pool, places)) if u64::from(places) > points => Err(source.place.error(format_args!(
                "`{}` has {points} positions, but the pool `{}` has {places} places",
                source.name(file),
                file.instruments.0[pool].name()
            ))),
            over => Ok(over.map_or(points, |(_, places)| places.into())),
        }
    }
}
