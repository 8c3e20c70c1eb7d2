//! Checks a texel's coordinates against the image's size. A bad read gives zero, and a bad write is dropped.
//!
//! Sampling needs no check, since a sampler defines what lies beyond the edges.

use field_core::Format;
use field_spirv::analysis::is_atomic;
use field_spirv::spirv::{Decoration, Dim, ImageFormat, ImageOperands, StorageClass};
use field_spirv::{Id, Instruction, Op};

use super::Stage;
use super::bounds::Access;
use super::notes::Detail;
use super::path::Path;
use super::shader::{Shader, callee};
use crate::plan::{Check, MIP_LEVEL_AXIS, Source, Subject, Touch, Way, intern};

/// What one instruction does to one texel.
pub(super) struct TexelAccess {
    /// The image, or for an atomic a pointer to it.
    pub(super) image: Id,
    coordinates: Id,
    /// Of a fetch.
    level: Option<Id>,
    offset: Option<Id>,
    pub(super) touch: Touch,
    stored: Option<Id>,
}

/// An image type whose texels have one coordinate for each side that it reports.
struct ImageShape {
    sides: u32,
    has_levels: bool,
    format: Option<Format>,
}

/// One coordinate or level, and what it must be less than.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    number: Id,
    pub(super) index: Id,
    pub(super) length: Id,
}

impl Shader<'_> {
    pub(super) fn texel_access(&self, instruction: &Instruction) -> Option<TexelAccess> {
        let plain = |image, coordinates, touch, stored| TexelAccess {
            image,
            coordinates,
            level: None,
            offset: None,
            touch,
            stored,
        };
        match instruction.parts() {
            (Some(Op::ImageRead), &[_, _, image, at, ..]) => Some(plain(image, at, Touch::Read, None)),
            (Some(Op::ImageWrite), &[image, at, texel, ..]) => {
                Some(plain(image, at, Touch::Write, Some(texel)))
            }
            (Some(Op::ImageFetch), &[_, _, image, at, ref rest @ ..]) => {
                // The operands follow their mask in the order of its bits.
                let (mask, mut operands) =
                    (ImageOperands::from_bits_retain(*rest.first().unwrap_or(&0)), rest.iter().skip(1));
                let mut take = |kinds| mask.intersects(kinds).then(|| operands.next().copied())?;
                let (level, offset) =
                    (take(ImageOperands::LOD), take(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET));
                Some(TexelAccess { level, offset, ..plain(image, at, Touch::Read, None) })
            }
            (Some(op @ Op::AtomicStore), &[pointer, ref rest @ ..])
            | (Some(op), &[_, _, pointer, ref rest @ ..])
                if is_atomic(op) =>
            {
                let (Op::ImageTexelPointer, &[image, at, ..]) = self.definition(pointer)? else {
                    return None;
                };
                let stores = matches!(op, Op::AtomicStore | Op::AtomicExchange | Op::AtomicFAddEXT);
                let touch = if op == Op::AtomicLoad { Touch::Peek } else { Touch::Atomic };
                Some(plain(image, at, touch, rest.last().copied().filter(|_| stores)))
            }
            _ => None,
        }
    }

    fn image_shape(&self, ty: Id) -> Option<ImageShape> {
        /// What an image type says in place of "sampled", if it is a storage image.
        const FOR_STORAGE: u32 = 2;

        let (Op::TypeImage, &[dim, _, arrayed, 0, sampled, format, ..]) = self.definition(ty)? else {
            return None;
        };
        let dim = Dim::from_u32(dim)?;
        let sides = match dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim2D => 2,
            Dim::Dim3D => 3,
            _ => return None,
        };
        let format = ImageFormat::from_u32(format).and_then(Format::from_spirv);
        Some(ImageShape {
            sides: sides + arrayed,
            has_levels: sampled != FOR_STORAGE && dim != Dim::DimBuffer,
            format,
        })
    }

    /// The variable that an image comes from, or else the parameter through which several do.
    fn image_source(&self, image: Id) -> Id {
        let mut source = image;
        // Each round goes back a step, which a damaged module could make a circle of.
        for _ in 0..self.module.instructions.len() {
            source = match self.definition(source) {
                Some((
                    Op::Load | Op::Image | Op::SampledImage | Op::CopyObject | Op::AccessChain,
                    &[from, ..],
                )) => from,
                Some((Op::FunctionParameter, _)) if let Some(argument) = self.only_argument_for(source) => {
                    argument
                }
                _ => break,
            };
        }
        source
    }

    fn only_argument_for(&self, parameter: Id) -> Option<Id> {
        let mut arguments = self.module.instructions.iter().filter_map(|call| {
            let position = self.parameters(callee(call)?).iter().position(|&it| it == parameter)?;
            call.operands.get(3 + position).copied()
        });
        arguments.next().filter(|&first| arguments.all(|other| other == first))
    }
}

impl Stage<'_> {
    /// Writes instruction number `at` with its checks.
    pub(super) fn check_texel(&self, at: usize, texel: &TexelAccess, instruction: &Instruction) {
        let (code, shader) = (&self.code, self.shader);
        let pointee = shader.pointee(texel.image).map(|(_, ty)| ty);
        let Some(shape) = shader.image_shape(pointee.unwrap_or(shader.type_of(texel.image))) else {
            return code.copy(instruction);
        };
        let image = pointee.map_or(texel.image, |ty| code.op(Op::Load, ty, &[texel.image]));
        let axes = self.axes(texel, image, &shape);

        // The first axis that is out of range is the one to report.
        let (mut reported, mut is_within) =
            (axes[0], code.test(Op::ULessThan, &[axes[0].index, axes[0].length]));
        for axis in &axes[1..] {
            let choose = |new, old| code.word(Op::Select, &[is_within, new, old]);
            reported = Axis {
                number: choose(axis.number, reported.number),
                index: choose(axis.index, reported.index),
                length: choose(axis.length, reported.length),
            };
            is_within = code.both(Some(is_within), code.test(Op::ULessThan, &[axis.index, axis.length]));
        }

        let path = Path::to_texel(texel.stored.map_or(0, |stored| shader.type_of(stored)));
        let mut access = Access::new(path, shader.place(at).cloned(), self.image_subject(texel.image));
        (access.is_within, access.kept_floats) =
            (Some(is_within), shape.format.map(|it| it.lanes() as usize));
        let [index, length, axis] = [reported.index, reported.length, reported.number].map(Detail::Value);
        let check = Check::Texel { writes: texel.touch >= Touch::Atomic };
        self.note(access.site(check), code.not(is_within), [index, length, axis, Detail::None]);

        if axes.len() == shape.sides as usize {
            self.check_texel_race(&access, texel.touch, &axes);
        }
        texel.stored.into_iter().for_each(|stored| self.check_stored_floats(&access, stored));
        self.only_if_within(&access, instruction);
    }

    /// A level that may not be the first comes before the coordinates, whose limits depend on it.
    fn axes(&self, texel: &TexelAccess, image: Id, shape: &ImageShape) -> Vec<Axis> {
        let (code, mut axes, sides) = (&self.code, Vec::new(), shape.sides);
        let mut level = code.uint(0);
        if let Some(given) = texel.level.filter(|&given| self.shader.literal(given) != Some(0)) {
            let (index, length) = (self.index_words(given).1, code.word(Op::ImageQueryLevels, &[image]));
            level = code.word(Op::Select, &[code.test(Op::ULessThan, &[index, length]), index, level]);
            axes.push(Axis { number: code.uint(MIP_LEVEL_AXIS), index, length });
        }
        let size = match shape.has_levels {
            true => code.op(Op::ImageQuerySizeLod, code.uints(sides), &[image, level]),
            false => code.op(Op::ImageQuerySize, code.uints(sides), &[image]),
        };
        for side in 0..sides {
            let terms =
                [texel.coordinates].into_iter().chain(texel.offset).map(|it| self.coordinate(it, side));
            let index = terms.reduce(|a, b| code.word(Op::IAdd, &[a, b])).unwrap_or_default();
            let length = if sides == 1 { size } else { code.lane(size, side) };
            axes.push(Axis { number: code.uint(side), index, length });
        }
        axes
    }

    /// One component of an integer vector, as a `uint`.
    fn coordinate(&self, vector: Id, lane: u32) -> Id {
        let (scalar, lanes) = self.shader.scalar_and_lanes(self.shader.type_of(vector));
        let number =
            if lanes == 1 { vector } else { self.code.op(Op::CompositeExtract, scalar, &[vector, lane]) };
        match self.widened(scalar) {
            _ if scalar == self.code.uints(1) => number,
            Some((widen, _)) => self.code.word(widen, &[number]),
            None => self.code.word(Op::Bitcast, &[number]),
        }
    }

    pub(super) fn image_subject(&self, image: Id) -> Subject {
        let (shader, source) = (self.shader, self.shader.image_source(image));
        let name = shader.name(source).to_owned();
        match [Decoration::DescriptorSet, Decoration::Binding].map(|kind| shader.decoration(source, kind)) {
            [Some(set), Some(binding)] => self.named_source(Way::Image { set, binding }, name),
            _ => Subject::Variable((!name.is_empty()).then_some(name)),
        }
    }

    /// Looks for a NaN in a fragment's colour, if that goes into an image.
    pub(super) fn check_drawn_colour(&self, access: &Access, value: Id) {
        let (shader, path) = (self.shader, &access.path);
        let is_colour = path.class == StorageClass::Output
            && shader.decoration(path.base, Decoration::Location).is_some();
        if self.options.draws_into_image && shader.is_fragment() && is_colour {
            let subject = self.named_source(Way::Target, shader.name(path.base).to_owned());
            let drawn = Access::new(Path::to_texel(path.target), access.place.clone(), subject);
            self.check_stored_floats(&Access { is_within: access.is_within, ..drawn }, value);
        }
    }

    fn named_source(&self, way: Way, name: String) -> Subject {
        Subject::Source(intern(&mut self.plan.borrow_mut().sources, Source { way, name, alignment: 1 }))
    }
}
