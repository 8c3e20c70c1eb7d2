//! What the entries of a `bind` table mean. Each adapts to the type of the shader's member.

use std::ops::RangeInclusive;
use std::sync::Arc;

use field_core::Sampler;
use field_diagnostic::suggest;
use field_push::{BufferRef, ImageRef, Result, Scalar, Target, Type};
use half::f16;

use super::values::{LiveValue, Number, Values};
use crate::file::{LIVE_VALUES, SceneFile, Stored, TomlNode, TomlValue, sampler_text};
use crate::number;

/// A knob is an `f64`, which holds every whole number up to this.
const LARGEST_WHOLE_KNOB: f64 = ((1_u64 << 53) - 1) as f64;

/// A buffer or an image as a binding names it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Half {
    pub(crate) of: Stored,
    pub(crate) previous: bool,
}

/// Where bindings find their buffers and images: on a device, or nowhere while a scene is only being checked.
pub(crate) trait Resources {
    /// `seen_as` is the type of the member that it goes to.
    fn buffer(&self, index: usize, previous: bool, step: u64, seen_as: &Type) -> BufferRef;

    fn image(&self, index: usize, previous: bool, step: u64, seen_as: &Type) -> ImageRef;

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
            TomlValue::Text(text) => Self::named(text, scene).map_err(|message| node.place.error(message))?,
            TomlValue::List(items) => Self::List(each(items)?),
            TomlValue::Table(fields) => {
                Self::Struct(fields.iter().map(|field| field.key.clone()).zip(each(fields)?).collect())
            }
        })
    }

    fn named(text: &str, scene: &SceneFile) -> std::result::Result<Self, String> {
        let stem = text.strip_suffix(".previous");
        let found = scene.stored().find(|&(_, name, _)| name == stem.unwrap_or(text));
        if let Some((stored, stem, false)) = found.filter(|_| stem.is_some()) {
            let table = if matches!(stored, Stored::Image(_)) { "images" } else { "buffers" };
            return Err(format!("`{text}` needs `ping-pong = true` in [{table}.{stem}]"));
        }
        let half = found.map(|(of, ..)| Half { of, previous: stem.is_some() });
        let source = LiveValue::named(text, scene);
        if half.is_some() || source.is_some() {
            return Ok(Self::Name { text: text.to_owned(), half, source });
        } else if text.parse::<f64>().is_ok() {
            return Err(format!("write the number {text} without quotes"));
        }
        let ping_pongs = scene.stored().filter(|&(.., is_ping_pong)| is_ping_pong);
        let halves: Vec<_> = ping_pongs.map(|(_, name, _)| format!("{name}.previous")).collect();
        let others = halves.iter().chain(scene.knobs.iter().map(|knob| &knob.name)).map(String::as_str);
        let known = scene.stored().map(|(_, name, _)| name).chain(others).chain(LIVE_VALUES);
        Err(format!("there is no buffer, image, knob or live value `{text}`{}", suggest(text, known)))
    }

    /// Whether it can differ from one dispatch to the next.
    pub(crate) fn varies(&self, scene: &SceneFile) -> bool {
        self.has_name(&|half, source| {
            source.is_some_and(|source| source != LiveValue::Dt)
                || half.is_some_and(|half| scene.is_ping_pong(half.of))
        })
    }

    pub(crate) fn names_the_picture(&self) -> bool {
        self.has_name(&|_, source| {
            matches!(source, Some(LiveValue::Aspect | LiveValue::Width | LiveValue::Height))
        })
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

/// An expression at one step, ready to be written to a member.
#[derive(Clone, Copy)]
pub(crate) struct Evaluated<'a> {
    pub(crate) expression: &'a Expression,
    pub(crate) values: &'a Values,
    pub(crate) resources: &'a dyn Resources,
    pub(crate) step: u64,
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
                    let image = self.resources.image(index, previous, self.step, to.ty());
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
                    let buffer = self.resources.buffer(index, previous, self.step, to.buffer_type());
                    to.buffer(buffer)
                }
                (_, &Some(source)) => write_number(
                    self.values.read(source, self.step),
                    Some((text, source)),
                    self.resources,
                    to,
                ),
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
                // A long run must not end because a counter is narrow.
                Number::Whole(step) if matches!(name, Some((_, LiveValue::Step))) => {
                    (step as $type).write(to)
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
