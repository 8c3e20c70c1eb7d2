//! An `init` that lists its elements in the scene file.

use field_checkpoint::{ItemType, Scalar};

use super::element::{Element, in_shader};
use super::{KeyPlace, TomlNode, TomlValue};
use crate::{Result, number};

/// Elements without padding.
#[derive(Debug, Default)]
pub(crate) struct Listed {
    pub(crate) bytes: Vec<u8>,
    /// Their places in `bytes` are left at zero.
    pub(crate) addresses: Vec<NamedAddress>,
}

/// A buffer's name that stands for its address.
#[derive(Debug)]
pub(crate) struct NamedAddress {
    pub(crate) offset: usize,
    pub(crate) buffer: String,
    pub(crate) place: KeyPlace,
}

impl Listed {
    pub(super) fn parse(items: &[TomlNode], element: &Element) -> Result<Self> {
        let (mut listed, (ty, shape)) = (Self::default(), element.item());
        for item in items {
            // A single number may stand in brackets too.
            let item = match &item.value {
                TomlValue::List(only) if only.len() == 1 && shape.is_empty() => &only[0],
                _ => item,
            };
            if let Some(numbers) = element.numbers().filter(|_| !matches!(item.value, TomlValue::Text(_)))
                && item.list().map_or(1, <[_]>::len) != numbers.lanes
            {
                let zeros = vec!["0"; numbers.lanes].join(", ");
                let form = if numbers.lanes == 1 { zeros } else { format!("[{zeros}]") };
                return Err(item.expected(format_args!("a {element} for each element, as in [{form}, …]")));
            }
            listed.add(item, &ty, &shape)?;
        }
        Ok(listed)
    }

    fn add(&mut self, node: &TomlNode, ty: &ItemType, shape: &[u64]) -> Result<()> {
        match (&node.value, ty, shape) {
            (TomlValue::Text(buffer), ItemType::Number(Scalar::U64), [])
            | (TomlValue::Text(buffer), ItemType::Number(Scalar::U32), [2]) => {
                self.addresses.push(NamedAddress {
                    offset: self.bytes.len(),
                    buffer: buffer.clone(),
                    place: node.place.clone(),
                });
                self.bytes.extend(0_u64.to_le_bytes());
            }
            (_, _, &[len, ref inner @ ..]) => {
                let items = node.list().ok().filter(|items| items.len() as u64 == len);
                let items = items.ok_or_else(|| node.expected(format_args!("a list of {len}")))?;
                items.iter().try_for_each(|item| self.add(item, ty, inner))?;
            }
            (_, ItemType::Record(fields), []) => {
                let given = node.fields(&Vec::from_iter(fields.iter().map(|field| field.name.as_str())))?;
                fields
                    .iter()
                    .try_for_each(|field| self.add(given.required(&field.name)?, &field.ty, &field.shape))?;
            }
            (_, &ItemType::Number(scalar), []) => {
                self.bytes.extend(&bits_of(node, scalar)?.to_le_bytes()[..scalar.size()])
            }
        }
        Ok(())
    }
}

fn bits_of(node: &TomlNode, scalar: Scalar) -> Result<u64> {
    let (span, value) = (1_i128 << (8 * scalar.size()), &*node.worked_out()?);
    let real = || {
        let real = value.real().ok_or_else(|| node.expected("a number that fits a float"))?;
        number::fit(real, in_shader(scalar))
            .map_err(|why| node.place.error(format_args!("{value} in `init` is {why}")))
    };
    Ok(match (scalar, value) {
        (Scalar::F16, _) => field_spirv::nearest_half(real()?).to_bits().into(),
        (Scalar::F32, _) => (real()? as f32).to_bits().into(),
        (Scalar::F64, _) => real()?.to_bits(),
        // That is how a struct stores a `bool`.
        (Scalar::U32, &TomlValue::Bool(flag)) => flag.into(),
        (Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64, _) => {
            node.whole(-span / 2..=span / 2 - 1)? as u64
        }
        _ => node.whole(0..=span - 1)? as u64,
    })
}
