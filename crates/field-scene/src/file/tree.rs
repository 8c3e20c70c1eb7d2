//! TOML as a tree in which every key and value knows its line.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use field_diagnostic::{Span, suggest};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::formula::Quantity;
use super::{KeyPlace, Params};
use crate::{Error, Result, number};

#[derive(Clone, Debug)]
pub(crate) enum TomlValue {
    Text(String),
    Whole(i128),
    Real(f64),
    Bool(bool),
    List(Vec<TomlNode>),
    /// In the file's order.
    Table(Vec<TomlNode>),
}

/// A value with the key that it stands under. The items of a list share the list's key.
#[derive(Clone, Debug)]
pub(crate) struct TomlNode {
    pub(crate) key: Arc<str>,
    pub(crate) place: KeyPlace,
    pub(crate) value: TomlValue,
    /// Where in the file the value is written.
    pub(super) value_bytes: Range<usize>,
    /// The file's, once they have been worked out.
    params: Arc<OnceLock<Params>>,
}

/// Reads a whole file.
pub(crate) fn parse(file: &str, text: &str) -> Result<TomlNode> {
    let ends = text.match_indices('\n').map(|(at, _)| at).collect();
    let lines = Lines { file: file.into(), text: text.into(), ends, params: Arc::default() };
    let table = DeTable::parse(text).map_err(|error| {
        let place = lines.place(error.span().unwrap_or(0..0));
        let line = &text[Span::of_line(text, place.span.line()).range()];
        place.error(format_args!("{}{}", error.message(), syntax_advice(line)))
    })?;
    Ok(TomlNode {
        key: "the scene".into(),
        place: lines.place(0..0),
        value: lines.table(table.get_ref())?,
        value_bytes: 0..text.len(),
        params: lines.params,
    })
}

fn syntax_advice(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’']) {
        "; write straight quotes (\") in place of curly ones"
    } else if line.contains(['\u{2212}', '\u{2013}']) {
        "; write a plain minus (-) in place of the dash"
    } else if line.contains('\u{a0}') {
        "; the line has a no-break space, which TOML does not take for a space"
    } else if line.contains('\\') {
        "; write paths with / in place of \\"
    } else {
        ""
    }
}

struct Lines {
    file: Arc<str>,
    text: Arc<str>,
    ends: Vec<usize>,
    params: Arc<OnceLock<Params>>,
}

impl Lines {
    fn place(&self, range: Range<usize>) -> KeyPlace {
        let line = self.ends.partition_point(|&end| end < range.start) + 1;
        KeyPlace { file: self.file.clone(), text: self.text.clone(), span: Span::new(range, line, None) }
    }

    fn table(&self, table: &DeTable<'_>) -> Result<TomlValue> {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let nodes =
            entries.iter().map(|(key, value)| self.node(&key.get_ref()[..].into(), key.span(), value));
        Ok(TomlValue::Table(nodes.collect::<Result<_>>()?))
    }

    fn node(&self, key: &Arc<str>, range: Range<usize>, value: &Spanned<DeValue<'_>>) -> Result<TomlNode> {
        let (place, value_bytes) = (self.place(range), value.span());
        let too_large = |number: &dyn Display| place.error(format_args!("{number} is too large"));
        let value = match value.get_ref() {
            DeValue::String(text) => TomlValue::Text(text.to_string()),
            DeValue::Integer(whole) => TomlValue::Whole(
                i128::from_str_radix(whole.as_str(), whole.radix()).map_err(|_| too_large(whole))?,
            ),
            DeValue::Float(real) => TomlValue::Real(
                number::parse(real.as_str()).map_err(|why| place.error(format_args!("{real} is {why}")))?,
            ),
            DeValue::Boolean(flag) => TomlValue::Bool(*flag),
            DeValue::Datetime(_) => {
                return Err(place.error(format_args!("`{key}` cannot be a date or a time")));
            }
            DeValue::Array(items) => TomlValue::List(
                items.iter().map(|item| self.node(key, item.span(), item)).collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => self.table(table)?,
        };
        Ok(TomlNode { key: key.clone(), place, value, value_bytes, params: self.params.clone() })
    }
}

impl TomlNode {
    pub(crate) fn expected(&self, wanted: impl Display) -> Error {
        let given = match (&self.value, self.worked_out()) {
            (TomlValue::Text(text), Ok(number)) => format!("{text:?}, which is {number}"),
            (value, _) => value.to_string(),
        };
        self.place.error(format_args!("`{}` needs {wanted}, not {given}", self.key))
    }

    /// The entry under this key, if it is a table that has one.
    pub(super) fn child(&self, key: &str) -> Option<&Self> {
        self.entries().ok()?.iter().find(|entry| &*entry.key == key)
    }

    /// A list's items, or else itself.
    pub(super) fn one_or_many(&self) -> &[Self] {
        self.list().unwrap_or(std::slice::from_ref(self))
    }

    pub(super) fn cannot_be(&self, why: impl Display) -> Error {
        self.place.error(format_args!("`{}` cannot be {}: {why}", self.key, self.value))
    }

    /// Lets the expressions in the whole file name these.
    pub(super) fn set_params(&self, params: Params) {
        self.params.get_or_init(|| params);
    }

    /// The same value under another key.
    pub(crate) fn renamed(&self, key: Arc<str>) -> Self {
        Self { key, ..self.clone() }
    }

    /// Its value where a number is wanted, and a text is an expression.
    pub(crate) fn worked_out(&self) -> Result<Cow<'_, TomlValue>> {
        Ok(match self.quantity()? {
            Some(number) => {
                Cow::Owned(number.whole().map_or(TomlValue::Real(number.real()), TomlValue::Whole))
            }
            None => Cow::Borrowed(&self.value),
        })
    }

    /// `1e6` counts as whole. A fraction never does, nor a float so large that it may have been rounded from one.
    pub(crate) fn as_whole(&self) -> Result<Option<i128>> {
        let of_real = |real: f64| (real.fract() == 0.0).then_some(real as i128);
        Ok(match (self.quantity()?, &self.value) {
            (Some(Quantity::Real(real)), _) => {
                of_real(real).filter(|whole| whole.unsigned_abs() < 1 << (f64::MANTISSA_DIGITS - 1))
            }
            (Some(exact), _) => exact.whole(),
            (None, &TomlValue::Whole(whole)) => Some(whole),
            (None, &TomlValue::Real(real)) => of_real(real),
            (None, _) => None,
        })
    }

    /// Of an expression.
    fn quantity(&self) -> Result<Option<Quantity>> {
        let (TomlValue::Text(text), Some(params)) = (&self.value, self.params.get()) else { return Ok(None) };
        params.evaluate(text).map(Some).map_err(|why| self.cannot_be(why))
    }

    pub(crate) fn text(&self) -> Result<&str> {
        match &self.value {
            TomlValue::Text(text) => Ok(text),
            _ => Err(self.expected("text in quotes")),
        }
    }

    pub(crate) fn flag(&self) -> Result<bool> {
        match self.value {
            TomlValue::Bool(flag) => Ok(flag),
            _ => Err(self.expected("true or false")),
        }
    }

    /// A number that is finite even as a 32-bit float.
    pub(crate) fn real(&self) -> Result<f64> {
        self.worked_out()?
            .real()
            .filter(|&real| (real as f32).is_finite())
            .ok_or_else(|| self.expected("a finite number"))
    }

    pub(crate) fn whole<T>(&self, range: std::ops::RangeInclusive<T>) -> Result<T>
    where
        T: TryFrom<i128> + PartialOrd + Display,
    {
        let whole = self.as_whole()?.and_then(|whole| T::try_from(whole).ok());
        whole.filter(|whole| range.contains(whole)).ok_or_else(|| {
            self.expected(format_args!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    pub(crate) fn list(&self) -> Result<&[TomlNode]> {
        match &self.value {
            TomlValue::List(items) => Ok(items),
            _ => Err(self.expected("a list")),
        }
    }

    /// A list of exactly `N` values. `form` shows one, for the error.
    pub(crate) fn tuple<const N: usize>(&self, form: &str) -> Result<&[TomlNode; N]> {
        self.list().ok().and_then(|items| items.try_into().ok()).ok_or_else(|| self.expected(form))
    }

    /// What the text stands for, out of `choices`.
    pub(crate) fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let text = self.text()?;
        choices.iter().find(|choice| choice.0 == text).map(|choice| choice.1).ok_or_else(|| {
            let advice = suggest(text, choices.iter().map(|choice| choice.0));
            self.place.error(format_args!("unknown {} `{text}`{advice}", self.key))
        })
    }

    /// The entries of a table whose keys the user chooses.
    pub(crate) fn entries(&self) -> Result<&[TomlNode]> {
        match &self.value {
            TomlValue::Table(entries) => Ok(entries),
            _ => Err(self.expected("a table")),
        }
    }

    /// The tables under `[[key]]`.
    pub(crate) fn repeated(&self) -> Result<&[TomlNode]> {
        self.list().map_err(|_| self.expected(format_args!("double brackets, as in [[{}]]", self.key)))
    }

    /// A table that may have only the `known` keys.
    pub(crate) fn fields(&self, known: &[&str]) -> Result<Fields<'_>> {
        let entries = self.entries()?;
        match entries.iter().find(|entry| !known.contains(&&*entry.key)) {
            Some(TomlNode { key, place, .. }) => {
                let advice = suggest(key, known.iter().copied());
                Err(place.error(format_args!("unknown key `{key}`{advice}")))
            }
            None => Ok(Fields { table: self, entries }),
        }
    }
}

/// A table whose keys are all known.
pub(crate) struct Fields<'a> {
    table: &'a TomlNode,
    entries: &'a [TomlNode],
}

impl<'a> Fields<'a> {
    pub(crate) fn get(&self, key: &str) -> Option<&'a TomlNode> {
        self.entries.iter().find(|entry| &*entry.key == key)
    }

    pub(crate) fn required(&self, key: &str) -> Result<&'a TomlNode> {
        self.get(key)
            .ok_or_else(|| self.table.place.error(format_args!("`{}` needs the key `{key}`", self.table.key)))
    }

    pub(crate) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a TomlNode) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Reads each entry of the table under `key`, if there is one.
    pub(crate) fn each_entry<T>(
        &self,
        key: &str,
        read: impl FnMut(&'a TomlNode) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.optional(key, TomlNode::entries)?.unwrap_or_default().iter().map(read).collect()
    }

    /// Reads each `[[key]]`, which comes with its number from 1.
    pub(crate) fn each_repeated<T>(
        &self,
        key: &str,
        mut read: impl FnMut(usize, &'a TomlNode) -> Result<T>,
    ) -> Result<Vec<T>> {
        let tables = self.optional(key, TomlNode::repeated)?.unwrap_or_default();
        (1..).zip(tables).map(|(number, table)| read(number, table)).collect()
    }
}

impl TomlValue {
    pub(crate) fn real(&self) -> Option<f64> {
        match *self {
            Self::Whole(whole) => Some(whole as f64),
            Self::Real(real) => Some(real),
            _ => None,
        }
    }
}

/// Describes the value for an error.
impl Display for TomlValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => write!(f, "the text {text:?}"),
            Self::Whole(whole) => write!(f, "{whole}"),
            Self::Real(real) => write!(f, "{real:?}"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::List(items) => write!(f, "a list of {}", items.len()),
            Self::Table(_) => f.write_str("a table"),
        }
    }
}
