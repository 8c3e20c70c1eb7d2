//! Holds the passes that need no shader against their buffers, whose layouts the shaders have decided.

use std::ops::Range;

use field_checkpoint::Scalar;
use field_core::Diagnostic;
use field_push::Type;
use field_sort::{Reduce, Scan, Sort};

use super::views::View;
use super::{Operation, Outline, Packing, Writes};
use crate::Result;
use crate::file::{
    BufferSpec, Element, Numbers, Operand, PrimitiveSpec, REDUCTIONS, Rebuild, SceneFile, Stored, Work,
};
use crate::instruments::GridSpec;

const NUMBERS: [Scalar; 3] = [Scalar::U32, Scalar::I32, Scalar::F32];
const WORD_BYTES: usize = 4;
const USUAL_MEMBER: &str = "position";

/// How a pass finds its elements in its source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) scalar: Scalar,
    /// Bytes: before the first element, from one element to the next, and into an element.
    pub(crate) head: usize,
    pub(crate) stride: usize,
    pub(crate) offset: usize,
}

struct Check<'a> {
    spec: &'a PrimitiveSpec,
    file: &'a SceneFile,
    packings: &'a [Packing],
    views: &'a [View],
}

pub(super) fn check(
    spec: &PrimitiveSpec,
    file: &SceneFile,
    packings: &[Packing],
    views: &[View],
) -> Result<Reading> {
    let (check, PrimitiveSpec { source, extent, .. }) = (Check { spec, file, packings, views }, spec);
    let Packing { head, stride, .. } = packings[source.buffer];
    let (numbers, most) = match &spec.work {
        Work::Neighbours(rebuild) => {
            let offset = check.positions(rebuild)?;
            check.one_array(source, rebuild.first..file.buffers[source.buffer].count)?;
            return Ok(Reading { scalar: Scalar::F32, head, stride, offset });
        }
        Work::Sort { values } => {
            values.iter().try_for_each(|values| check.values(values))?;
            (check.numbers(source, 1)?, Sort::MAX_LEN)
        }
        Work::Scan { into } => (check.alike(into, 1, extent.most)?, Scan::MAX_LEN),
        Work::Reduce { into, .. } => (check.alike(into, 4, 1)?, Reduce::MAX_LEN * WORD_BYTES / stride),
    };
    if extent.most > most as u64 {
        return Err(source
            .place
            .error(format_args!("`{}` has {} elements, and takes at most {most}", spec.title, extent.most)));
    }
    let is_reduction = matches!(spec.work, Work::Reduce { .. });
    let arrays = spec.written().into_iter().filter(|_| !is_reduction).chain([source]);
    arrays.into_iter().try_for_each(|array| check.one_array(array, 0..extent.most))?;
    extent.counter.iter().try_for_each(|counter| check.counter(counter))?;
    Ok(Reading { scalar: numbers.scalar, head, stride, offset: 0 })
}

impl Check<'_> {
    fn buffer(&self, operand: &Operand) -> &BufferSpec {
        &self.file.buffers[operand.buffer]
    }

    fn refuse<T>(&self, operand: &Operand, need: &str) -> Result<T> {
        let (title, buffer) = (&self.spec.title, self.buffer(operand));
        let found = format_args!("`{}` has {} of {}", buffer.name, buffer.count, buffer.element);
        Err(operand.place.error(format_args!("`{title}` needs {need}, but {found}")))
    }

    fn views_of(&self, operand: &Operand) -> impl Iterator<Item = &View> {
        let buffer = Stored::Buffer(operand.buffer);
        self.views.iter().filter(move |view| view.half.of == buffer)
    }

    /// A buffer of numbers starts with its first element, so a counter in front of a shader's array would pass for one.
    fn one_array(&self, operand: &Operand, elements: Range<u64>) -> Result<()> {
        let packing = &self.packings[operand.buffer];
        let inner = packing.bytes(elements.start) + 1..packing.bytes(elements.end);
        for view in self.views_of(operand) {
            if let Some((array, offset)) = view.last_array().filter(|&(_, at)| inner.contains(&at.into())) {
                return Err(operand.place.error(format_args!(
                    "`{}` would take the {offset} bytes before `{array}` for elements of `{}`, which is bound to `{}` at {}; \
                     give what comes before that array a buffer of its own",
                    self.spec.title,
                    self.buffer(operand).name,
                    view.member,
                    view.place
                )));
            }
        }
        Ok(())
    }

    /// They are of 32 bits, have up to this many lanes, and lie as std430 has them.
    fn numbers(&self, operand: &Operand, most_lanes: usize) -> Result<Numbers> {
        let fits = |numbers: &Numbers| NUMBERS.contains(&numbers.scalar) && numbers.lanes <= most_lanes;
        let Some(numbers) = self.buffer(operand).element.numbers().filter(fits) else {
            return self.refuse(
                operand,
                if most_lanes == 1 { "uint, int or float" } else { "uint, int, float or their vectors" },
            );
        };
        let (stride, wanted) = (self.packings[operand.buffer].stride, numbers.size().next_power_of_two());
        if stride != wanted {
            return Err(operand.place.error(format_args!(
                "`{}` needs the elements of `{}` to be {wanted} bytes apart, but a shader's block puts them {stride} apart; \
                 declare it std430, with an array of {numbers}",
                self.spec.title,
                self.buffer(operand).name
            )));
        }
        Ok(numbers)
    }

    fn values(&self, values: &Operand) -> Result<()> {
        let most = self.spec.extent.most;
        if values.buffer == self.spec.source.buffer {
            return Err(values.place.error("the keys and the values must be two buffers"));
        } else if self.buffer(values).element.size() > WORD_BYTES {
            return self
                .refuse(values, "values of four bytes, so sort indices and let a shader move the rest");
        } else if self.buffer(values).count < most {
            return self.refuse(values, &format!("{most} values"));
        }
        self.numbers(values, 1).map(drop)
    }

    /// The numbers of the source, which `into` must have this many of.
    fn alike(&self, into: &Operand, most_lanes: usize, count: u64) -> Result<Numbers> {
        let numbers = self.numbers(&self.spec.source, most_lanes)?;
        if self.buffer(into).element.numbers() != Some(numbers) || self.buffer(into).count < count {
            return self.refuse(into, &format!("room for {count} of {numbers}"));
        }
        self.numbers(into, most_lanes)
    }

    fn counter(&self, counter: &Operand) -> Result<()> {
        let (buffer, uint) = (self.buffer(counter), Numbers { scalar: Scalar::U32, lanes: 1 });
        let is_rewritten = self.spec.written().iter().any(|written| written.buffer == counter.buffer);
        if buffer.element.numbers() != Some(uint) || buffer.count == 0 {
            return self.refuse(counter, "a uint for its count");
        } else if is_rewritten && !matches!(self.spec.work, Work::Reduce { .. }) {
            return Err(counter.place.error(format_args!(
                "`{}` rewrites `{}`, so its count must lie elsewhere",
                self.spec.title, buffer.name
            )));
        }
        Ok(())
    }

    /// How many bytes into its element a position starts.
    fn positions(&self, rebuild: &Rebuild) -> Result<usize> {
        let source = &self.spec.source;
        let axes = self
            .file
            .instruments
            .of::<GridSpec>()
            .find(|&(index, _)| index == rebuild.grid)
            .map_or(0, |(_, grid)| grid.axes);
        let (numbers, offset) = match (&self.buffer(source).element, &rebuild.member) {
            (Element::Struct { ty: Type::Struct(declared), .. }, member) => {
                let (name, place) =
                    member.as_ref().map_or((USUAL_MEMBER, &source.place), |(name, place)| (name, place));
                let Some(member) = declared.member(name) else {
                    let members =
                        Vec::from_iter(declared.members().iter().map(|member| member.name())).join("`, `");
                    let remedy = format_args!("give `member` the one of `{members}` that is the position");
                    return Err(
                        place.error(format_args!("`{}` has no member `{name}`; {remedy}", declared.name()))
                    );
                };
                (Numbers::of(member.ty()), member.offset() as usize)
            }
            (element, Some((_, place))) => {
                return Err(
                    place.error(format_args!("`member` needs a buffer of structs, and not of {element}"))
                );
            }
            (element, None) => (element.numbers(), 0),
        };
        if !numbers.is_some_and(|numbers| numbers.scalar == Scalar::F32 && numbers.lanes >= axes) {
            return self.refuse(
                source,
                &format!("positions of at least {axes} floats of 32 bits, such as vec{axes}"),
            );
        } else if u32::try_from(self.packings[source.buffer].stride as u64 * u64::from(rebuild.stride))
            .is_err()
        {
            return self.refuse(source, "a `stride` of under 4 GiB");
        }
        Ok(offset)
    }
}

impl PrimitiveSpec {
    /// All that decides what it does. Checkpoints store and compare this text, so it must not change.
    pub(crate) fn description(&self, file: &SceneFile) -> String {
        let work = match &self.work {
            Work::Sort { values } => {
                values.iter().map(|values| format!(" with `{}`", values.name(file))).collect()
            }
            Work::Scan { into } => format!(" into `{}`", into.name(file)),
            Work::Reduce { reduction, into } => {
                let op = REDUCTIONS.iter().find(|(_, known)| known == reduction).map_or("", |(op, _)| op);
                format!(" by {op} into `{}`", into.name(file))
            }
            Work::Neighbours(Rebuild { member, first, stride, over, .. }) => {
                let member: String = member.iter().map(|(name, _)| format!(", member `{name}`")).collect();
                let over: String = over
                    .iter()
                    .map(|&(pool, _)| format!(", over `{}`", file.instruments.0[pool].name()))
                    .collect();
                format!(" from `{}`{member}, first {first}, stride {stride}{over}", self.source.name(file))
            }
        };
        let counter: String =
            self.extent.counter.iter().map(|it| format!(" or as `{}` says", it.name(file))).collect();
        format!("{}{work}, {} elements{counter}", self.title, self.extent.most)
    }
}

/// Warns of a pass that reads the half of a ping-pong that its step is yet to write.
pub(super) fn advise(outline: &Outline, writes: &[Writes]) -> Vec<Diagnostic> {
    let (file, step, mut advice) = (&outline.file, outline.script.step.all(), Vec::new());
    for (position, operation) in step.iter().enumerate() {
        let Operation::Primitive { index, .. } = **operation else { continue };
        let spec = &file.primitives[index];
        for operand in spec.read().filter(|operand| !operand.previous) {
            let (half, name) = (operand.half(), operand.name(file));
            let writes_it = |other: &&Operation| match **other {
                Operation::Zero(zeroed) | Operation::Primitive { result: Some(zeroed), .. } => zeroed == half,
                _ => other.program().is_some_and(|program| writes[program].to(half.of).is_some()),
            };
            let has_turned = file.is_ping_pong(half.of) && !outline.script.is_swapped(half.of);
            if has_turned && step.iter().position(writes_it).is_some_and(|first| first > position) {
                let warning = operand.place.warning(format_args!(
                    "`{}` reads `{name}` before this step has written it, and a ping-pong's half then holds what it did two steps ago",
                    spec.title
                ));
                advice.push(warning.with_note(format_args!("read \"{name}.previous\"")));
            }
        }
    }
    advice
}
