//! `[images.NAME]`.

use std::path::Path;

use field_checkpoint::{CheckpointFile, Scalar};
use field_core::{Diagnostic, Diagnostics, Encoding, Filter, Format, Sampler, Wrap};

use super::files::Folder;
use super::{Fields, KeyPlace, TomlNode, stored_name};
use crate::texels::ImageFile;
use crate::{Error, Result, size_text};

/// Desktop GPUs all reach these, and they let a file's header be refused without a device.
const LONGEST_SIDE_2D: u32 = 16_384;
const LONGEST_SIDE_3D: u32 = 2_048;
const LARGEST_IMAGE: u64 = 4 << 30;

const FILTERS: [(&str, Filter); 2] = [("linear", Filter::Linear), ("nearest", Filter::Nearest)];
const WRAPS: [(&str, Wrap); 3] = [("repeat", Wrap::Repeat), ("clamp", Wrap::Clamp), ("mirror", Wrap::Mirror)];

/// One of a scene's images, as its `[images.NAME]` table states it.
#[derive(Debug)]
pub struct ImageSpec {
    pub(crate) name: String,
    pub(crate) place: KeyPlace,
    pub(crate) size: Vec<u32>,
    pub(crate) format: Format,
    pub(crate) sampler: Sampler,
    pub(crate) has_mips: bool,
    pub(crate) ping_pong: bool,
    /// The error is why a file cannot be used, which a resumed run need not hear unless it is reset.
    init: Option<Result<(ImageFile, KeyPlace), Diagnostics>>,
}

impl ImageSpec {
    pub(super) fn parse(node: &TomlNode, folder: &Folder, resumed: Option<&CheckpointFile>) -> Result<Self> {
        let name = stored_name(node, "an image")?;
        let fields = node.fields(&["size", "format", "ping-pong", "init", "filter", "wrap", "mips"])?;
        let formats: Vec<_> = Format::ALL.iter().map(|&format| (format.name(), format)).collect();
        let format = fields.optional("format", |node| node.choice(&formats))?.unwrap_or(Format::Rgba32f);
        let sampler = parse_sampler(&fields, Sampler::default_for(format))?;
        if let Some(filter) = fields
            .get("filter")
            .filter(|_| sampler.filter == Filter::Linear && format.encoding().is_integer())
        {
            return Err(filter.place.error(format_args!(
                "the image `{name}` is {format}, and a sampler cannot blend integers; use `filter = \"nearest\"`"
            )));
        }

        let stated = fields.optional("size", |node| {
            let sides = node.list().ok().filter(|sides| matches!(sides.len(), 2 | 3));
            let sides = sides.ok_or_else(|| node.expected("[width, height] or [width, height, depth]"))?;
            let sides = sides.iter().map(|side| side.whole(1..=u64::MAX)).collect::<Result<Vec<_>>>()?;
            within_limits(&sides, format)
                .map_err(|why| node.place.error(format_args!("the image `{name}` {why}")))
        })?;
        let opened = fields.optional("init", |node| {
            let refuse =
                |why: String| node.place.error(format_args!("the image `{name}` cannot start from {why}"));
            let (file, sides) =
                ImageFile::open(folder, node.text()?, format, stated.as_deref()).map_err(refuse)?;
            let size = within_limits(&sides, format)
                .map_err(|why| refuse(format!("{}, which {why}", file.path().display())))?;
            Ok(((file, node.place.clone()), size))
        });
        let stored = resumed.and_then(|checkpoint| checkpoint.shape(&name).ok());
        let (init, given) = match (opened, stored) {
            (Err(why), Some(&[height, width, ..])) => {
                (Some(Err(why.to_diagnostics())), within_limits(&[width, height], format).ok())
            }
            (opened, _) => opened?.map(|(file, size)| (Ok(file), size)).unzip(),
        };
        let size = stated.or(given).ok_or_else(|| {
            node.place.error(format_args!("the image `{name}` needs a `size`, or an `init` that gives it"))
        })?;
        let flag = |key| Ok::<_, Error>(fields.optional(key, TomlNode::flag)?.unwrap_or(false));
        let (has_mips, ping_pong) = (flag("mips")?, flag("ping-pong")?);
        Ok(Self { name, place: node.place.clone(), size, format, sampler, has_mips, ping_pong, init })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its width and height, and its depth if it is 3D.
    pub fn size(&self) -> &[u32] {
        &self.size
    }

    /// Its format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its axes as NumPy has them: perhaps the depth, the height, the width, and the lanes if there are several.
    pub fn shape(&self) -> Vec<u64> {
        let lanes = Some(self.format.lanes()).filter(|&lanes| lanes > 1);
        self.size.iter().rev().copied().chain(lanes).map(u64::from).collect()
    }

    /// The type in which a lane is stored. That of a normalised format is an integer.
    pub fn scalar(&self) -> Scalar {
        scalar_of(self.format)
    }

    /// The size of its first level.
    pub fn bytes(&self) -> u64 {
        self.size.iter().fold(self.format.texel_bytes().into(), |bytes, &side| bytes * u64::from(side))
    }

    /// Such as `512 × 256 rgba32f, ping-pong`.
    // Checkpoints store and compare this text, so it must not change.
    pub fn description(&self) -> String {
        format!(
            "{} {}{}",
            sides_text(&self.size),
            self.format,
            if self.ping_pong { ", ping-pong" } else { "" }
        )
    }

    /// The PNG or `.npy` file that it starts from, if there is one.
    pub(crate) fn init_file(&self) -> Option<&Path> {
        self.init.as_ref()?.as_ref().ok().map(|(file, _)| file.path())
    }

    /// Gives `take` the first texels in pieces, which need not be whole rows. It may return a warning.
    pub(crate) fn read_init(&self, take: impl FnMut(&[u8]) -> Result<()>) -> Result<Option<Diagnostic>> {
        match &self.init {
            None => Ok(None),
            Some(Err(why)) => Err(Error::Scene(why.clone())),
            Some(Ok((file, place))) => match file.read(self.format, take) {
                Ok(remark) => Ok(remark.map(|remark| place.warning(remark))),
                Err(Error::Gpu(error)) => Err(place.blame(error)),
                Err(other) => {
                    Err(place.error(format_args!("the image `{}` cannot be loaded: {other}", self.name)))
                }
            },
        }
    }
}

/// The keys `filter` and `wrap`.
pub(crate) fn parse_sampler(fields: &Fields<'_>, default: Sampler) -> Result<Sampler> {
    let filter = fields.optional("filter", |node| node.choice(&FILTERS))?.unwrap_or(default.filter);
    Ok(Sampler { filter, wrap: fields.optional("wrap", |node| node.choice(&WRAPS))?.unwrap_or(default.wrap) })
}

/// Checkpoints store and compare this text, so it must not change.
pub(crate) fn sampler_text(Sampler { filter, wrap }: Sampler) -> String {
    let filter = FILTERS.iter().find(|row| row.1 == filter).map_or("", |row| row.0);
    format!("{filter}, {}", WRAPS.iter().find(|row| row.1 == wrap).map_or("", |row| row.0))
}

pub(crate) fn sides_text(sides: &[impl ToString]) -> String {
    sides.iter().map(ToString::to_string).collect::<Vec<_>>().join(" × ")
}

pub(crate) fn scalar_of(format: Format) -> Scalar {
    match (format.encoding(), format.lane_bytes()) {
        (Encoding::Float, 2) => Scalar::F16,
        (Encoding::Float, _) => Scalar::F32,
        (Encoding::Unorm | Encoding::Uint, 1) => Scalar::U8,
        (Encoding::Unorm | Encoding::Uint, 2) => Scalar::U16,
        (Encoding::Unorm | Encoding::Uint, _) => Scalar::U32,
        (_, 1) => Scalar::I8,
        (_, 2) => Scalar::I16,
        _ => Scalar::I32,
    }
}

/// An error is the rest of a sentence about the image.
fn within_limits(sides: &[u64], format: Format) -> Result<Vec<u32>, String> {
    let (shown, longest) =
        (sides_text(sides), if sides.len() == 2 { LONGEST_SIDE_2D } else { LONGEST_SIDE_3D });
    if sides.iter().any(|side| !(1..=longest.into()).contains(side)) {
        return Err(format!("is {shown}, and the limit for a side is 1 to {longest}"));
    }
    match sides.iter().product::<u64>() * u64::from(format.texel_bytes()) {
        ..=LARGEST_IMAGE => Ok(sides.iter().map(|&side| side as u32).collect()),
        bytes => Err(format!(
            "is {shown}, and as {format} needs {}, past the limit of {} GiB",
            size_text(bytes),
            LARGEST_IMAGE >> 30
        )),
    }
}
