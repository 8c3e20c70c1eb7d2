//! What the entries of a `bind` table mean. Each adapts to the type of the shader's member.

use std::ops::RangeInclusive;
use std::sync::Arc;

use field_core::Sampler;
use field_diagnostic::suggest;
use field_frame::Run;
use field_push::{BufferRef, ImageRef, Result, Scalar, Target, Type};
use half::f16;

use super::values::{LiveValue, Number, Reading, Values};
use crate::file::{Half, SceneFile, Stored, TomlNode, TomlValue, sampler_text};
use crate::{Param, number};

/// A knob is an `f64`, which holds every whole number up to this.
const LARGEST_WHOLE_KNOB: f64 = ((1_u64 << 53) - 1) as f64;

/// Where bindings find their buffers and images: on a device, or nowhere while a scene is only being checked.
pub(crate) trait Resources {
    /// `seen_as` is the type of the member that it goes to.
    fn buffer(&self, index: usize, previous: bool, seen_as: &Type) -> BufferRef;

    fn image(&self, index: usize, previous: bool, seen_as: &Type) -> ImageRef;

    /// Hears of a knob that goes to an integer member, which holds only these values.
    fn note_integer_knob(&self, _knob: usize, _fitting: RangeInclusive<f64>) {}

    /// Hears of a knob or a live value that goes to a float of this type.
    fn note_float(&self, _source: LiveValue, _scalar: Scalar) {}
}

#[derive(Debug)]
pub(crate) enum Expression {
    Number(Number),
    Bool(bool),
    Sampler(Sampler),
    /// A buffer or an image may share its name with a knob or a live value, and then the member's type decides.
    Name {
        text: String,
        half: Option<Half>,
        source: Option<LiveValue>,
    },
    List(Vec<Expression>),
    Struct(Vec<(Arc<str>, Expression)>),
}

impl Expression {
    pub(crate) fn new(node: &TomlNode, scene: &SceneFile) -> crate::Result<Self> {
        let each = |nodes: &[TomlNode]| {
            nodes.iter().map(|node| Self::new(node, scene)).collect::<crate::Result<Vec<_>>>()
        };
        Ok(match &node.value {
            &TomlValue::Whole(whole) => Self::Number(Number::Whole(whole)),
            &TomlValue::Real(real) => Self::Number(Number::Real(real)),
            &TomlValue::Bool(flag) => Self::Bool(flag),
            TomlValue::Text(text) => Self::of_text(text, node, scene)?,
            TomlValue::List(items) => Self::List(each(items)?),
            TomlValue::Table(fields) => {
                Self::Struct(fields.iter().map(|field| field.key.clone()).zip(each(fields)?).collect())
            }
        })
    }

    fn of_text(text: &str, node: &TomlNode, scene: &SceneFile) -> crate::Result<Self> {
        let half = scene.half_named(text).map_err(|why| node.place.error(why))?;
        let source = LiveValue::named(text, scene);
        if half.is_some() || source.is_some() {
            return Ok(Self::Name { text: text.to_owned(), half, source });
        }
        let number = node.worked_out().map_err(|error| better_error(text, node, scene).unwrap_or(error))?;
        Ok(Self::Number(
            node.as_whole()?.map_or(Number::Real(number.real().unwrap_or_default()), Number::Whole),
        ))
    }

    /// Whether it can differ from one dispatch to the next.
    pub(crate) fn varies(&self, scene: &SceneFile) -> bool {
        self.has_name(&|half, source| {
            source.is_some_and(|source| source != LiveValue::Dt)
                || half.is_some_and(|half| scene.is_ping_pong(half.of))
        })
    }

    pub(crate) fn names_any(&self, wanted: &[LiveValue]) -> bool {
        self.has_name(&|_, source| source.is_some_and(|source| wanted.contains(&source)))
    }

    fn has_name(&self, is_wanted: &dyn Fn(Option<Half>, Option<LiveValue>) -> bool) -> bool {
        match self {
            Self::Number(_) | Self::Bool(_) | Self::Sampler(_) => false,
            &Self::Name { half, source, .. } => is_wanted(half, source),
            Self::List(items) => items.iter().any(|item| item.has_name(is_wanted)),
            Self::Struct(fields) => fields.iter().any(|(_, field)| field.has_name(is_wanted)),
        }
    }
}

/// The same text for the same meaning, however the file spells it.
impl std::fmt::Display for Expression {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(Number::Whole(whole)) => write!(f, "{whole}"),
            Self::Number(Number::Real(real) | Number::Knob(real)) => write!(f, "{real}"),
            Self::Bool(flag) => write!(f, "{flag}"),
            &Self::Sampler(sampler) => write!(f, "a sampler ({})", sampler_text(sampler)),
            Self::Name { text, .. } => write!(f, "{text:?}"),
            Self::List(items) => {
                write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", "))
            }
            Self::Struct(fields) => {
                let mut fields: Vec<_> =
                    fields.iter().map(|(name, field)| format!("{name} = {field}")).collect();
                fields.sort();
                write!(f, "{{ {} }}", fields.join(", "))
            }
        }
    }
}

/// An expression at one run, ready to be written to a member.
#[derive(Clone, Copy)]
pub(crate) struct Evaluated<'a> {
    pub(crate) expression: &'a Expression,
    pub(crate) values: &'a Values,
    pub(crate) resources: &'a dyn Resources,
    pub(crate) run: Run,
}

impl field_push::Value for Evaluated<'_> {
    fn write(&self, to: Target<'_>) -> Result<()> {
        let part = |expression| Evaluated { expression, ..*self };
        match self.expression {
            &Expression::Number(number) => write_number(number, None, self.resources, to),
            Expression::Bool(flag) => flag.write(to),
            Expression::Sampler(sampler) => sampler.write(to),
            Expression::Name { text, half, source } => match (half, source) {
                (&Some(Half { of: Stored::Image(index), previous }), _)
                    if source.is_none() || matches!(to.ty(), Type::Image(_) | Type::Sampler) =>
                {
                    let image = self.resources.image(index, previous, to.ty());
                    to.image(image)
                }
                (&Some(Half { of: Stored::Buffer(index), previous }), _)
                    if source.is_none() || matches!(to.ty(), Type::Reference { .. } | Type::Struct(_)) =>
                {
                    let takes_address = matches!(
                        to.buffer_type(),
                        Type::Reference { .. }
                            | Type::Scalar(Scalar::U64)
                            | Type::Vector { scalar: Scalar::U32, len: 2, .. }
                    );
                    if !takes_address {
                        return Err(to.mismatch(format_args!("the buffer `{text}`")));
                    }
                    let buffer = self.resources.buffer(index, previous, to.buffer_type());
                    to.buffer(buffer)
                }
                (_, &Some(source)) => {
                    let lane =
                        |number| NamedNumber { number, name: (text, source), resources: self.resources };
                    match (self.values.read(source, self.run), to.ty()) {
                        (Reading::Number(number), _) => lane(number).write(to),
                        (Reading::VectorKnob(knob), Type::Vector { .. } | Type::Array { .. }) => to.elements(
                            (0..knob.lane_count()).map(|index| lane(Number::Knob(knob.lane(index)))),
                        ),
                        (Reading::Vector(lanes), &Type::Vector { scalar: Scalar::F32, len, .. }) => {
                            to.elements(lanes.to_array().into_iter().take(len as usize))
                        }
                        (
                            Reading::Matrix(matrix),
                            Type::Matrix { scalar: Scalar::F32, columns: 4, rows: 4, .. },
                        ) => matrix.write(to),
                        (Reading::Matrix(_), _) => Err(to.mismatch(format_args!("\"{text}\", a mat4"))),
                        _ => Err(to.mismatch(format_args!("\"{text}\", a vector"))),
                    }
                }
                _ => Err(to.mismatch(text)),
            },
            Expression::List(items) => to.elements(items.iter().map(part)),
            Expression::Struct(fields) => {
                let values: Vec<_> = fields.iter().map(|(name, field)| (&**name, part(field))).collect();
                to.fields(&values.iter().map(|(name, value)| (*name, value as _)).collect::<Vec<_>>())
            }
        }
    }
}

/// A live value, or one lane of a knob.
struct NamedNumber<'a> {
    number: Number,
    name: (&'a String, LiveValue),
    resources: &'a dyn Resources,
}

impl field_push::Value for NamedNumber<'_> {
    fn write(&self, to: Target<'_>) -> Result<()> {
        write_number(self.number, Some(self.name), self.resources, to)
    }
}

fn write_number(
    number: Number,
    name: Option<(&String, LiveValue)>,
    resources: &dyn Resources,
    to: Target<'_>,
) -> Result<()> {
    use field_push::Value as _;

    let refuse = |to: Target<'_>, why: &str| {
        Err(match (name, number) {
            (Some((name, _)), Number::Real(_)) => to.mismatch(format_args!("\"{name}\", a float{why}")),
            (Some((name, _)), _) => to.mismatch(format_args!("\"{name}\", a single number{why}")),
            (None, Number::Whole(whole)) => to.mismatch(format_args!("the number {whole}{why}")),
            (None, Number::Real(real) | Number::Knob(real)) => {
                to.mismatch(format_args!("the float {real:?}{why}"))
            }
        })
    };
    let &Type::Scalar(scalar) = to.ty() else { return refuse(to, "") };
    let real = match number {
        Number::Whole(whole) => whole as f64,
        Number::Real(real) | Number::Knob(real) => real,
    };
    macro_rules! integer {
        ($type:ty) => {
            match number {
                Number::Whole(count) if name.is_some_and(|(_, source)| source.wraps()) => {
                    (count as $type).write(to)
                }
                Number::Whole(whole) => match <$type>::try_from(whole) {
                    Ok(whole) => whole.write(to),
                    Err(_) => refuse(to, ", which is out of its range"),
                },
                Number::Knob(real) => {
                    let [low, high] = [<$type>::MIN, <$type>::MAX].map(|end| end as f64);
                    let fitting = low.max(-LARGEST_WHOLE_KNOB)..=high.min(LARGEST_WHOLE_KNOB);
                    if !fitting.contains(&real.round()) {
                        return refuse(to, &format!("; {real} is out of its range"));
                    } else if let Some((_, LiveValue::Knob(knob))) = name {
                        resources.note_integer_knob(knob, fitting);
                    }
                    (real.round() as $type).write(to)
                }
                Number::Real(_) if name.is_some() => refuse(to, "; only \"step\" and knobs go to an integer"),
                Number::Real(_) => refuse(to, "; it needs a whole number, written without a point"),
            }
        };
    }
    match scalar {
        Scalar::F16 | Scalar::F32 | Scalar::F64 => {
            if let Some((_, source)) = name {
                resources.note_float(source, scalar);
            }
            match (number::fit(real, scalar), scalar) {
                (Err(why), _) if name.is_some() => refuse(to, &format!("; {real:?} is {why}")),
                (Err(why), _) => refuse(to, &format!(", which is {why}")),
                (Ok(held), Scalar::F16) => f16::from_f64(held).write(to),
                (Ok(held), Scalar::F32) => (held as f32).write(to),
                (Ok(held), _) => held.write(to),
            }
        }
        Scalar::I8 => integer!(i8),
        Scalar::U8 => integer!(u8),
        Scalar::I16 => integer!(i16),
        Scalar::U16 => integer!(u16),
        Scalar::I32 => integer!(i32),
        Scalar::U32 => integer!(u32),
        Scalar::I64 => integer!(i64),
        Scalar::U64 => integer!(u64),
        _ => refuse(to, ", which is out of its range"),
    }
}

/// For a text that is neither a name nor an expression, where the expression's own error would mislead.
fn better_error(text: &str, node: &TomlNode, scene: &SceneFile) -> Option<crate::Error> {
    let is_like_a_name = text.starts_with(char::is_alphabetic) && !text.contains(|c| " +*/%^(".contains(c));
    if !is_like_a_name {
        let is_live = |word: &&str| !matches!(LiveValue::named(word, scene), None | Some(LiveValue::Dt));
        let name = text.split(|c: char| !c.is_alphanumeric() && c != '_').find(is_live)?;
        return Some(node.place.error(format_args!(
            "`{name}` changes as the scene runs, so it cannot be part of an expression; bind it by itself, and do the \
             arithmetic in the shader"
        )));
    }
    let ping_pongs = scene.stored().filter(|&(.., is_ping_pong)| is_ping_pong);
    let halves: Vec<_> = ping_pongs.map(|(_, name, _)| format!("{name}.previous")).collect();
    let others = halves.iter().chain(scene.knobs.iter().map(|knob| &knob.name)).map(String::as_str);
    let known =
        scene.stored().map(|(_, name, _)| name).chain(others).chain(scene.params.declared().map(Param::name));
    let advice = suggest(text, known.chain(LiveValue::NAMES.map(|(name, _)| name)));
    Some(
        node.place
            .error(format_args!("there is no param, buffer, image, knob or live value `{text}`{advice}")),
    )
}
