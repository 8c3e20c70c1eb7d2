//! `[buffers.NAME]`.

use std::path::Path;

use field_checkpoint::{CheckpointFile, ItemType, NpyFile, Scalar};
use field_core::{Diagnostic, Diagnostics};
use field_memory::Policy;

use super::files::Folder;
use super::listed::{Listed, NamedAddress};
use super::{Element, KeyPlace, Numbers, TomlNode, TomlValue, shape_text, stored_name};
use crate::{Error, Result};

const POLICIES: [(&str, Policy); 6] = [
    ("hosted", Policy::Hosted),
    ("write-once", Policy::WriteOnce),
    ("zero-init", Policy::ZeroInit),
    ("stream-reads", Policy::StreamReads),
    ("stream-writes", Policy::StreamWrites),
    ("debug-reads", Policy::DebugReads),
];

#[derive(Debug)]
enum Init {
    Listed(Listed),
    /// Elements of a struct that is not known yet.
    Unread(Vec<TomlNode>),
    /// Loaded only once the device is known to have room.
    File(NpyFile, KeyPlace),
    /// Why a file cannot be used, which a resumed run need not hear unless it is reset.
    Unusable(Diagnostics),
}

/// One of a scene's buffers, as its `[buffers.NAME]` table states it.
#[derive(Debug)]
pub struct BufferSpec {
    pub(crate) name: String,
    /// The line that decides its size.
    pub(crate) place: KeyPlace,
    pub(crate) type_place: KeyPlace,
    pub(crate) element: Element,
    pub(crate) count: u64,
    pub(crate) policy: Policy,
    pub(crate) ping_pong: bool,
    init: Option<Init>,
    is_in_checkpoint: bool,
}

impl BufferSpec {
    pub(super) fn parse(node: &TomlNode, folder: &Folder, resumed: Option<&CheckpointFile>) -> Result<Self> {
        let name = stored_name(node, "a buffer")?;
        let fields = node.fields(&["type", "count", "policy", "ping-pong", "init"])?;
        let init_node = fields.get("init");
        let first_listed = init_node.and_then(|init| init.list().ok()?.first());
        let element = match fields.get("type") {
            None if first_listed.is_some_and(|first| first.text().is_ok()) => {
                Element::Numbers(Numbers::ADDRESS)
            }
            _ => {
                let name = fields.required("type")?.text()?;
                Numbers::named(name).map_or_else(|| Element::Unresolved(name.to_owned()), Element::Numbers)
            }
        };
        let policy = fields.optional("policy", |node| node.choice(&POLICIES))?.unwrap_or(Policy::Hosted);
        let stated = fields.optional("count", |node| node.whole(0..=u64::MAX))?;
        if let Some(node) = init_node.filter(|_| policy == Policy::ZeroInit) {
            let advice = "drop `init`, or use \"write-once\"";
            return Err(node.place.error(format_args!("a \"zero-init\" buffer is never uploaded: {advice}")));
        }

        let parsed = init_node.map(|node| {
            let (init, given) = parse_init(node, &element, stated, folder)?;
            match stated {
                Some(count) if given > count => Err(node.place.error(format_args!(
                    "`init` ({}) has {given} elements, but the `count` of `{name}` is {count}",
                    node.value
                ))),
                _ => Ok((init, given)),
            }
        });
        let stored_count = resumed.and_then(|checkpoint| checkpoint.shape(&name).ok()?.first().copied());
        let (init, given) = match (parsed.transpose(), stored_count, init_node.map(|node| &node.value)) {
            (Err(why), Some(count), Some(TomlValue::Text(_))) => {
                (Some(Init::Unusable(why.to_diagnostics())), Some(count))
            }
            (parsed, ..) => parsed?.unzip(),
        };
        let count = stated.or(given).ok_or_else(|| {
            node.place.error(format_args!("the buffer `{name}` needs a `count`, or an `init` that gives it"))
        })?;
        Ok(Self {
            name,
            place: fields.get("count").or(init_node).unwrap_or(node).place.clone(),
            type_place: fields.get("type").unwrap_or(node).place.clone(),
            element,
            count,
            policy,
            ping_pong: fields.optional("ping-pong", TomlNode::flag)?.unwrap_or(false),
            init,
            is_in_checkpoint: stored_count.is_some(),
        })
    }

    /// Whether an `init` that waits for its type begins with a buffer's name.
    pub(crate) fn lists_addresses(&self) -> bool {
        matches!(&self.init, Some(Init::Unread(items)) if items.first().is_some_and(|first| first.text().is_ok()))
    }

    /// Gives it the element that its `type` has turned out to name, and holds its `init` against that.
    pub(crate) fn resolve(&mut self, element: Element) -> Result<()> {
        match (&self.init, &element) {
            (Some(Init::Unread(items)), _) => self.init = Some(Init::Listed(Listed::parse(items, &element)?)),
            (Some(Init::File(file, place)), Element::Struct { fields, .. }) => {
                match file.unused_fields(fields) {
                    Err(why) if self.is_in_checkpoint => {
                        self.init = Some(Init::Unusable(place.error(why).to_diagnostics()))
                    }
                    matched => drop(matched.map_err(|why| {
                        place.error(format_args!("`{}` holds {element}, but {why}", self.name))
                    })?),
                }
            }
            _ => {}
        }
        self.element = element;
        Ok(())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its axes as NumPy has them: the elements, and then the lanes of a vector.
    pub fn shape(&self) -> Vec<u64> {
        [vec![self.count], self.element.item().1].concat()
    }

    /// The type of a lane, or the record that stands for a struct.
    pub fn item_type(&self) -> ItemType {
        self.element.item().0
    }

    /// A struct's lanes are its bytes.
    pub(crate) fn lane(&self) -> Scalar {
        self.element.numbers().map_or(Scalar::U8, |numbers| numbers.scalar)
    }

    /// Its size without padding.
    pub fn bytes(&self) -> u64 {
        self.count * self.element.size() as u64
    }

    /// Such as `1000 × vec4, ping-pong`.
    // Checkpoints store and compare this text, so it must not change.
    pub fn description(&self) -> String {
        format!("{} × {}{}", self.count, self.element, if self.ping_pong { ", ping-pong" } else { "" })
    }

    pub(crate) fn has_init(&self) -> bool {
        self.init.is_some()
    }

    /// The `.npy` file that it starts from, if there is one.
    pub(crate) fn init_file(&self) -> Option<&Path> {
        if let Some(Init::File(file, _)) = &self.init { Some(file.path()) } else { None }
    }

    /// The buffers whose addresses its `init` lists.
    pub(crate) fn named_addresses(&self) -> &[NamedAddress] {
        if let Some(Init::Listed(listed)) = &self.init { &listed.addresses } else { &[] }
    }

    /// Gives `take` the first elements in pieces, without padding. The rest are zero. It may return warnings.
    pub(crate) fn read_init(
        &self,
        address_of: impl Fn(&str) -> u64,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Vec<Diagnostic>> {
        let (file, place) = match &self.init {
            None | Some(Init::Unread(_)) => return Ok(Vec::new()),
            Some(Init::Unusable(why)) => return Err(Error::Scene(why.clone())),
            Some(Init::File(file, place)) => (file, place),
            Some(Init::Listed(Listed { bytes, addresses })) => {
                let mut bytes = bytes.clone();
                for NamedAddress { offset, buffer, .. } in addresses {
                    bytes[*offset..][..size_of::<u64>()].copy_from_slice(&address_of(buffer).to_le_bytes());
                }
                return take(&bytes).map(|()| Vec::new());
            }
        };
        let remarks = self.convert(file, take).map_err(|error| match error {
            Error::Gpu(error) => place.blame(error),
            other => place.error(other),
        })?;
        Ok(remarks.into_iter().map(|remark| place.warning(remark)).collect())
    }

    /// Gives `take` an array's items as its own elements, and returns what was lost on the way.
    pub(crate) fn convert(
        &self,
        file: &NpyFile,
        take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Vec<String>> {
        let (underflow, unused) = match &self.element {
            Element::Struct { fields, .. } => (file.read_records(fields, take)?, file.unused_fields(fields)?),
            _ => (file.read_in_pieces(self.lane(), take)?, Vec::new()),
        };
        let unused = unused.first().map(|field| {
            format!("has a field `{field}`, which is left out because {} has none", self.element)
        });
        let remarks = underflow.map(|underflow| underflow.to_string()).into_iter().chain(unused);
        Ok(remarks.map(|remark| format!("{} {remark}", file.path().display())).collect())
    }
}

/// Also gives the number of elements.
fn parse_init(
    node: &TomlNode,
    element: &Element,
    count: Option<u64>,
    folder: &Folder,
) -> Result<(Init, u64)> {
    match (&node.value, element.numbers()) {
        (TomlValue::Text(name), numbers) => {
            let file = folder.array(name).map_err(|error| node.place.error(error))?;
            let lanes = match (numbers, file.scalar()) {
                (Some(numbers), Ok(_)) => numbers.lanes as u64,
                (Some(_), Err(_)) => {
                    let remedy =
                        "give it the `type` of the shader's struct, or save one plain array of numbers";
                    return Err(node.place.error(format_args!(
                        "{name} holds a structured array, but the buffer is of {element}; {remedy}"
                    )));
                }
                // Whether plain numbers will do is known once the type is.
                (None, Ok(_)) => return Ok((Init::File(file, node.place.clone()), 0)),
                (None, Err(_)) => 1,
            };
            let given = elements_in(file.shape(), lanes, count).ok_or_else(|| {
                let wanted = if lanes == 1 { "(n,)".into() } else { format!("(n, {lanes})") };
                node.place.error(format_args!(
                    "{name} has shape {}, but a {element} buffer needs {wanted}, or a grid of as many elements as its \
                     `count` states",
                    shape_text(file.shape())
                ))
            });
            let given = if numbers.is_none() && file.shape().is_empty() { 1 } else { given? };
            Ok((Init::File(file, node.place.clone()), given))
        }
        (TomlValue::List(items), Some(_)) => {
            Ok((Init::Listed(Listed::parse(items, element)?), items.len() as u64))
        }
        (TomlValue::List(items), None) => Ok((Init::Unread(items.clone()), items.len() as u64)),
        _ => Err(node.expected("the name of a .npy file, or a list")),
    }
}

fn elements_in(shape: &[u64], lanes: u64, count: Option<u64>) -> Option<u64> {
    let axes = match shape {
        [rest @ .., last] if *last == lanes && !rest.is_empty() => rest,
        _ if lanes == 1 => shape,
        _ => return None,
    };
    let elements = axes.iter().try_fold(1_u64, |product, &axis| product.checked_mul(axis))?;
    // A grid could as well be rows of the wrong width, so it is flattened only where `count` confirms its size.
    (axes.len() == 1 || Some(elements) == count).then_some(elements)
}
