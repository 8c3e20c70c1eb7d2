//! Reads NumPy's record arrays into records of another layout, matching their fields by name.

use py_literal::Value;

use crate::convert::Converter;
use crate::header::{NpyHeader, axes_of, scalar_of};
use crate::pieces::{self, Data};
use crate::{Error, Field, ItemType, Result, Scalar, Underflow};

/// A record as a file lays it out.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct StoredRecord {
    fields: Vec<StoredField>,
    pub(crate) size: usize,
}

#[derive(Clone, Debug, PartialEq)]
struct StoredField {
    /// It is empty for padding.
    name: String,
    offset: usize,
    shape: Vec<u64>,
    ty: StoredType,
}

#[derive(Clone, Debug, PartialEq)]
enum StoredType {
    /// NumPy's code with its byte order, such as `<f4`.
    Plain(String),
    Record(StoredRecord),
}

/// The numbers of one field, in the file's record and in the wanted one.
struct Column {
    path: String,
    from: (usize, Scalar),
    is_big_endian: bool,
    to: (usize, Scalar),
    /// The array's axes, and then the field's.
    shape: Vec<u64>,
    count: usize,
}

/// How a file's records become the wanted ones.
#[derive(Default)]
pub(crate) struct Matching {
    columns: Vec<Column>,
    size: usize,
    /// The file's fields that nothing wants.
    pub(crate) unused: Vec<String>,
}

impl StoredRecord {
    /// `None` if the list is not of fields, or is of Python objects, whose size is not known.
    pub(crate) fn parse(descr: &[Value]) -> Option<Self> {
        let (mut fields, mut size) = (Vec::new(), 0_usize);
        for entry in descr {
            let [name, ty, shape @ ..] = &entry.as_tuple()?[..] else { return None };
            // A field with a title has the two as a pair.
            let name = name.as_tuple().and_then(|pair| pair.last()).unwrap_or(name).as_string()?.clone();
            let shape = shape.first().map_or(Some(Vec::new()), axes_of)?;
            let ty = match ty {
                Value::List(inner) => StoredType::Record(Self::parse(inner)?),
                plain => StoredType::Plain(plain.as_string()?.clone()),
            };
            let bytes =
                shape.iter().try_fold(ty.size()?, |bytes, &axis| bytes.checked_mul(axis.try_into().ok()?))?;
            fields.push(StoredField { name, offset: size, shape, ty });
            size = size.checked_add(bytes)?;
        }
        (size > 0).then_some(Self { fields, size })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(|field| field.name.as_str()).filter(|name| !name.is_empty())
    }
}

impl StoredType {
    fn size(&self) -> Option<usize> {
        match self {
            Self::Record(record) => Some(record.size),
            Self::Plain(code) => {
                let units: usize = code.get(2..)?.split('[').next()?.parse().ok()?;
                units.checked_mul(if code.contains('U') { size_of::<char>() } else { 1 })
            }
        }
    }
}

impl Matching {
    /// An error is the rest of a sentence that starts with the array's name.
    pub(crate) fn new(header: &NpyHeader, wanted: &[Field]) -> Result<Self, String> {
        let Some(record) = &header.record else {
            let names: Vec<_> = wanted.iter().map(|field| field.name.as_str()).collect();
            return Err(format!(
                "holds plain numbers: save a record array with the fields {}",
                listed(&names)
            ));
        };
        let mut matching = Self::default();
        matching.add(record, 0, wanted, "", &header.shape).map(|()| matching)
    }

    /// `record` starts at `offset` in the file's items, and `within` is the path to it.
    fn add(
        &mut self,
        record: &StoredRecord,
        offset: usize,
        wanted: &[Field],
        within: &str,
        axes: &[u64],
    ) -> Result<(), String> {
        let unused = record.names().filter(|&name| wanted.iter().all(|field| field.name != name));
        self.unused.extend(unused.map(|name| format!("{within}{name}")));
        for field in wanted {
            let path = format!("{within}{}", field.name);
            let stored = record.fields.iter().find(|stored| stored.name == field.name).ok_or_else(|| {
                format!("has no field `{path}`; it has {}", listed(&record.names().collect::<Vec<_>>()))
            })?;
            if stored.shape != field.shape && stored.shape != [field.count() as u64] {
                return Err(format!(
                    "has the shape {:?} in its field `{path}`, which needs {:?}",
                    stored.shape, field.shape
                ));
            }
            let offset = offset + stored.offset;
            match (&stored.ty, &field.ty) {
                (StoredType::Plain(code), &ItemType::Number(to)) => {
                    let from =
                        scalar_of(code.get(1..).unwrap_or_default()).map_err(|why| in_field(&path, &why))?;
                    let (shape, count) = ([axes, &field.shape].concat(), field.count());
                    let is_big_endian = code.starts_with('>');
                    self.columns.push(Column {
                        path,
                        from: (offset, from),
                        is_big_endian,
                        to: (self.size, to),
                        shape,
                        count,
                    });
                    self.size += count * to.size();
                }
                (StoredType::Record(inner), ItemType::Record(fields)) => {
                    for index in 0..field.count() {
                        let within = if field.shape.is_empty() {
                            format!("{path}.")
                        } else {
                            format!("{path}[{index}].")
                        };
                        self.add(inner, offset + index * inner.size, fields, &within, axes)?;
                    }
                }
                (_, ty) => {
                    return Err(format!("has another kind of value in its field `{path}`, which needs {ty}"));
                }
            }
        }
        Ok(())
    }

    /// Gives `take` whole records. `refuse` makes an error from the rest of a sentence about the array.
    pub(crate) fn read<E: From<Error>>(
        &self,
        header: &NpyHeader,
        data: Data<'_>,
        refuse: &dyn Fn(String) -> Error,
        mut take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<Option<Underflow>, E> {
        let stored_size = header.item_size().map_err(refuse)?;
        let mut converters: Vec<_> =
            self.columns.iter().map(|it| Converter::new(it.from.1, it.to.1, &it.shape)).collect();
        let (mut numbers, mut records) = (Vec::new(), Vec::new());
        pieces::read_items(header, data, refuse, |piece| {
            records.resize(piece.len() / stored_size * self.size, 0);
            for (column, converter) in self.columns.iter().zip(&mut converters) {
                let &Column { from: (from, stored), to: (to, wanted), count, .. } = column;
                numbers.clear();
                piece
                    .chunks_exact(stored_size)
                    .for_each(|record| numbers.extend_from_slice(&record[from..][..count * stored.size()]));
                if column.is_big_endian {
                    numbers.chunks_exact_mut(stored.size()).for_each(<[u8]>::reverse);
                }
                let converted =
                    converter.convert(&numbers).map_err(|why| refuse(in_field(&column.path, &why)))?;
                for (record, field) in
                    records.chunks_exact_mut(self.size).zip(converted.chunks_exact(count * wanted.size()))
                {
                    record[to..][..field.len()].copy_from_slice(field);
                }
            }
            take(&records)
        })?;
        let mut underflow = None;
        for (column, converter) in self.columns.iter().zip(converters) {
            let own = converter.finish().map_err(|why| refuse(in_field(&column.path, &why)))?;
            underflow = underflow.or(own.map(|own| own.in_field(&column.path)));
        }
        Ok(underflow)
    }
}

pub(crate) fn in_field(path: &str, why: &str) -> String {
    format!("has a field `{path}` that {why}")
}

fn listed(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{}`", name.escape_debug())).collect::<Vec<_>>().join(", ")
}
