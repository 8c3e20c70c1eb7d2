//! The `type` of a buffer's elements.

use std::fmt::{self, Display};

use field_checkpoint::{Field, ItemType, Scalar};
use field_push::Type;

/// Each type of number in a file and in a shader, its name, and the start of its vectors' names.
const NUMBERS: [(Scalar, field_push::Scalar, &str, &str); 11] = {
    use field_push::Scalar as Shader;
    [
        (Scalar::F32, Shader::F32, "float", ""),
        (Scalar::I32, Shader::I32, "int", "i"),
        (Scalar::U32, Shader::U32, "uint", "u"),
        (Scalar::F64, Shader::F64, "double", "d"),
        (Scalar::F16, Shader::F16, "half", "f16"),
        (Scalar::I64, Shader::I64, "int64", "i64"),
        (Scalar::U64, Shader::U64, "uint64", "u64"),
        (Scalar::I16, Shader::I16, "int16", "i16"),
        (Scalar::U16, Shader::U16, "uint16", "u16"),
        (Scalar::I8, Shader::I8, "int8", "i8"),
        (Scalar::U8, Shader::U8, "uint8", "u8"),
    ]
};

/// A number or a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Numbers {
    pub(crate) scalar: Scalar,
    pub(crate) lanes: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Element {
    Numbers(Numbers),
    /// A struct of the shaders', with its fields as a file holds them.
    Struct {
        ty: Type,
        fields: Vec<Field>,
    },
    /// A name that waits for the shaders to be compiled.
    Unresolved(String),
}

impl Numbers {
    pub(crate) const ADDRESS: Self = Self { scalar: Scalar::U64, lanes: 1 };

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        NUMBERS.into_iter().flat_map(|(scalar, ..)| (1..=4).map(move |lanes| Self { scalar, lanes }))
    }

    /// By its own name, its name in GLSL, or one such as `half3`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|numbers| {
            let (_, in_shader, scalar_name, _) = numbers.row();
            let other = if numbers.lanes == 1 {
                in_shader.to_string()
            } else {
                format!("{scalar_name}{}", numbers.lanes)
            };
            name == numbers.to_string() || name == other
        })
    }

    pub(crate) fn of(ty: &Type) -> Option<Self> {
        match *ty {
            Type::Scalar(scalar) => Some(Self { scalar: stored(scalar), lanes: 1 }),
            Type::Vector { scalar, len, .. } => Some(Self { scalar: stored(scalar), lanes: len as usize }),
            _ => None,
        }
    }

    /// Bytes, without padding.
    pub(crate) fn size(self) -> usize {
        self.lanes * self.scalar.size()
    }

    /// The axis of its lanes, if it has several.
    pub(crate) fn shape(self) -> Vec<u64> {
        Vec::from_iter((self.lanes > 1).then_some(self.lanes as u64))
    }

    fn row(self) -> (Scalar, field_push::Scalar, &'static str, &'static str) {
        NUMBERS.into_iter().find(|row| row.0 == self.scalar).unwrap_or(NUMBERS[0])
    }
}

pub(crate) fn stored(scalar: field_push::Scalar) -> Scalar {
    NUMBERS.iter().find(|row| row.1 == scalar).map_or(Scalar::U32, |row| row.0)
}

pub(crate) fn in_shader(scalar: Scalar) -> field_push::Scalar {
    Numbers { scalar, lanes: 1 }.row().1
}

impl Element {
    pub(crate) fn of_struct(ty: &Type) -> Self {
        let (ItemType::Record(fields), _) = item_of(ty) else { return Self::Numbers(Numbers::ADDRESS) };
        Self::Struct { ty: ty.clone(), fields }
    }

    pub(crate) fn numbers(&self) -> Option<Numbers> {
        if let Self::Numbers(numbers) = *self { Some(numbers) } else { None }
    }

    /// The type and the axes of one element in a file.
    pub(crate) fn item(&self) -> (ItemType, Vec<u64>) {
        match self {
            Self::Numbers(numbers) => (ItemType::Number(numbers.scalar), numbers.shape()),
            Self::Struct { fields, .. } => (ItemType::Record(fields.clone()), Vec::new()),
            Self::Unresolved(_) => (ItemType::Record(Vec::new()), Vec::new()),
        }
    }

    /// Bytes, without padding.
    pub(crate) fn size(&self) -> usize {
        self.numbers().map_or_else(|| self.item().0.size(), Numbers::size)
    }
}

/// A matrix is a list of columns, and a reference is its address.
fn item_of(ty: &Type) -> (ItemType, Vec<u64>) {
    match *ty {
        Type::Matrix { scalar, columns, rows, .. } => {
            (ItemType::Number(stored(scalar)), vec![columns.into(), rows.into()])
        }
        Type::Array { ref element, len, .. } => {
            let (item, inner) = item_of(element);
            (item, [vec![len.into()], inner].concat())
        }
        Type::Struct(ref declared) => {
            let field = |member: &field_push::Member| {
                let (ty, shape) = item_of(member.ty());
                Field { name: member.name().to_owned(), ty, shape }
            };
            (ItemType::Record(declared.members().iter().map(field).collect()), Vec::new())
        }
        _ => Element::Numbers(Numbers::of(ty).unwrap_or(Numbers::ADDRESS)).item(),
    }
}

/// Checkpoints store and compare this text, so it must not change.
impl Display for Numbers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (.., name, prefix) = self.row();
        if self.lanes == 1 { f.write_str(name) } else { write!(f, "{prefix}vec{}", self.lanes) }
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numbers(numbers) => numbers.fmt(f),
            Self::Struct { ty, .. } => ty.fmt(f),
            Self::Unresolved(name) => f.write_str(name),
        }
    }
}
