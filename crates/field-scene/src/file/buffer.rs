//! `[buffers.NAME]`.

use std::fmt::{self, Display};
use std::path::Path;

use field_checkpoint::{CheckpointFile, NpyFile, Scalar};
use field_core::{Diagnostic, Diagnostics};
use field_memory::Policy;

use super::files::Folder;
use super::{KeyPlace, TomlNode, TomlValue};
use crate::{Error, Result, number};

/// Every lane of a scene's buffer is this many bytes.
pub(crate) const LANE_SIZE: usize = 4;

/// A GLSL scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub(crate) scalar: Scalar,
    pub(crate) lanes: usize,
}

const ELEMENTS: [(&str, Element); 12] = {
    const fn of(scalar: Scalar, lanes: usize) -> Element {
        Element { scalar, lanes }
    }
    use Scalar::{F32, I32, U32};
    [
        ("float", of(F32, 1)),
        ("vec2", of(F32, 2)),
        ("vec3", of(F32, 3)),
        ("vec4", of(F32, 4)),
        ("int", of(I32, 1)),
        ("ivec2", of(I32, 2)),
        ("ivec3", of(I32, 3)),
        ("ivec4", of(I32, 4)),
        ("uint", of(U32, 1)),
        ("uvec2", of(U32, 2)),
        ("uvec3", of(U32, 3)),
        ("uvec4", of(U32, 4)),
    ]
};

impl Element {
    /// Bytes, without padding.
    pub(crate) fn size(self) -> usize {
        self.lanes * LANE_SIZE
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ELEMENTS.iter().find(|row| row.1 == *self).map_or("?", |row| row.0))
    }
}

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
    Listed(Vec<u8>),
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
    pub(crate) element: Element,
    pub(crate) count: u64,
    pub(crate) policy: Policy,
    pub(crate) ping_pong: bool,
    init: Option<Init>,
}

impl BufferSpec {
    pub(super) fn parse(node: &TomlNode, folder: &Folder, resumed: Option<&CheckpointFile>) -> Result<Self> {
        let name = node.key.to_string();
        if name.is_empty() || name.contains(|c: char| c.is_control() || matches!(c, '.' | '=' | '/')) {
            return Err(node
                .place
                .error(format_args!("{name:?} cannot name a buffer: leave out `.`, `=` and `/`")));
        }
        let fields = node.fields(&["type", "count", "policy", "ping-pong", "init"])?;
        let element = fields.required("type")?.choice(&ELEMENTS)?;
        let policy = fields.optional("policy", |node| node.choice(&POLICIES))?.unwrap_or(Policy::Hosted);
        let stated = fields.optional("count", |node| node.whole(0..=u64::MAX))?;
        let init_node = fields.get("init");
        if let Some(node) = init_node.filter(|_| policy == Policy::ZeroInit) {
            let advice = "drop `init`, or use \"write-once\"";
            return Err(node.place.error(format_args!("a \"zero-init\" buffer is never uploaded: {advice}")));
        }
        let parsed = init_node.map(|node| {
            let (init, given) = parse_init(node, element, stated, folder)?;
            match stated {
                Some(count) if given > count => Err(node.place.error(format_args!(
                    "`init` ({}) has {given} elements, but the `count` of `{name}` is {count}",
                    node.value
                ))),
                _ => Ok((init, given)),
            }
        });
        let stored_count = resumed.and_then(|checkpoint| checkpoint.layout(&name).ok()?.1.first().copied());
        let (init, given) = match (parsed.transpose(), stored_count, init_node.map(|node| &node.value)) {
            (Err(why), Some(count), Some(TomlValue::Text(_))) => {
                (Some(Init::Unusable(why.to_diagnostics())), Some(count))
            }
            (parsed, ..) => parsed?.unzip(),
        };
        let count = stated.or(given).ok_or_else(|| {
            node.place.error(format_args!("the buffer `{name}` needs a `count`, or an `init` that gives it"))
        })?;
        let place = fields.get("count").or(fields.get("init")).unwrap_or(node).place.clone();
        let ping_pong = fields.optional("ping-pong", TomlNode::flag)?.unwrap_or(false);
        Ok(Self { name, place, element, count, policy, ping_pong, init })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its elements, and the lanes of each.
    pub fn shape(&self) -> [u64; 2] {
        [self.count, self.element.lanes as u64]
    }

    /// The type of a lane.
    pub fn scalar(&self) -> Scalar {
        self.element.scalar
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
    pub fn init_file(&self) -> Option<&Path> {
        if let Some(Init::File(file, _)) = &self.init { Some(file.path()) } else { None }
    }

    /// Gives `take` the first elements in pieces, without padding. The rest are zero. It may return a warning.
    pub(crate) fn read_init(&self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<Option<Diagnostic>> {
        match &self.init {
            None => Ok(None),
            Some(Init::Listed(bytes)) => take(bytes).map(|()| None),
            Some(Init::Unusable(why)) => Err(Error::Scene(why.clone())),
            Some(Init::File(file, place)) => {
                let underflow =
                    file.read_in_pieces(self.element.scalar, take).map_err(|error| match error {
                        Error::Gpu(error) => place.blame(error),
                        other => place.error(other),
                    })?;
                Ok(underflow
                    .map(|underflow| place.warning(format_args!("{} {underflow}", file.path().display()))))
            }
        }
    }
}

/// Also gives the number of elements.
fn parse_init(node: &TomlNode, element: Element, count: Option<u64>, folder: &Folder) -> Result<(Init, u64)> {
    match &node.value {
        TomlValue::Text(name) => {
            let file = NpyFile::open(folder.path(name)).map_err(|error| node.place.error(error))?;
            let given = elements_in(file.shape(), element.lanes as u64, count).ok_or_else(|| {
                let axes: Vec<_> = file.shape().iter().map(u64::to_string).collect();
                let shape = format!("({}{})", axes.join(", "), if axes.len() == 1 { "," } else { "" });
                let wanted =
                    if element.lanes == 1 { "(n,)".into() } else { format!("(n, {})", element.lanes) };
                node.place.error(format_args!(
                    "{name} has shape {shape}, but a {element} buffer needs {wanted}, or a grid of as many \
                     elements as its `count` states"
                ))
            })?;
            Ok((Init::File(file, node.place.clone()), given))
        }
        TomlValue::List(items) => {
            let mut bytes = Vec::with_capacity(items.len() * element.size());
            for item in items {
                let lanes = match &item.value {
                    TomlValue::List(lanes) => &lanes[..],
                    _ => std::slice::from_ref(item),
                };
                if lanes.len() != element.lanes {
                    let zeros = vec!["0"; element.lanes].join(", ");
                    let form = if element.lanes == 1 { zeros } else { format!("[{zeros}]") };
                    return Err(
                        item.expected(format_args!("a {element} for each element, as in [{form}, …]"))
                    );
                }
                for lane in lanes {
                    bytes.extend(lane_bytes(lane, element.scalar)?);
                }
            }
            Ok((Init::Listed(bytes), items.len() as u64))
        }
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

fn lane_bytes(node: &TomlNode, scalar: Scalar) -> Result<[u8; LANE_SIZE]> {
    Ok(match (scalar, &node.value) {
        (Scalar::I32, _) => node.whole(i32::MIN..=i32::MAX)?.to_le_bytes(),
        (Scalar::U32, _) => node.whole(0..=u32::MAX)?.to_le_bytes(),
        (_, value) => {
            let real = value.real().ok_or_else(|| node.expected("a number that fits a float"))?;
            let held = number::fit(real, field_push::Scalar::F32);
            (held.map_err(|why| node.place.error(format_args!("{value} in `init` is {why}")))? as f32)
                .to_le_bytes()
        }
    })
}
