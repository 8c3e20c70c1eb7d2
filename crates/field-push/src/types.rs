//! The type tree of a block: what each member is, and where its bytes go.

use std::fmt;
use std::sync::Arc;

use crate::ImageType;

/// A number type. There is no `bool`, because compilers store a block's `bool` as a `uint`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scalar {
    /// `int8_t`
    I8,
    /// `uint8_t`
    U8,
    /// `int16_t`
    I16,
    /// `uint16_t`
    U16,
    /// `int`
    I32,
    /// `uint`, or `bool`
    U32,
    /// `int64_t`
    I64,
    /// `uint64_t`
    U64,
    /// `float16_t`
    F16,
    /// `float`
    F32,
    /// `double`
    F64,
}

impl Scalar {
    /// The size in bytes.
    #[inline]
    pub const fn size(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The name of the Rust type that binds to it.
    #[doc(hidden)]
    pub const fn rust_name(self) -> &'static str {
        self.names().0
    }

    /// The Rust name, the GLSL name, and the prefix of GLSL's vectors and matrices.
    const fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::I8 => ("i8", "int8_t", "i8"),
            Self::U8 => ("u8", "uint8_t", "u8"),
            Self::I16 => ("i16", "int16_t", "i16"),
            Self::U16 => ("u16", "uint16_t", "u16"),
            Self::I32 => ("i32", "int", "i"),
            Self::U32 => ("u32", "uint", "u"),
            Self::I64 => ("i64", "int64_t", "i64"),
            Self::U64 => ("u64", "uint64_t", "u64"),
            Self::F16 => ("f16", "float16_t", "f16"),
            Self::F32 => ("f32", "float", ""),
            Self::F64 => ("f64", "double", "d"),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.names().1)
    }
}

/// The type of a member, with its layout. It displays as it is written in GLSL.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Type {
    /// One number.
    Scalar(Scalar),
    /// Two to four numbers, packed.
    #[non_exhaustive]
    Vector {
        /// The type of a component.
        scalar: Scalar,
        /// The number of components.
        len: u32,
    },
    /// A matrix.
    #[non_exhaustive]
    Matrix {
        /// The type of a component.
        scalar: Scalar,
        /// The number of columns.
        columns: u32,
        /// The number of rows.
        rows: u32,
        /// Bytes from one column to the next, or from one row to the next if `row_major`.
        stride: u32,
        /// Whether rows, and not columns, are contiguous.
        row_major: bool,
    },
    /// An array of fixed length.
    #[non_exhaustive]
    Array {
        /// The type of an element.
        element: Box<Type>,
        /// The number of elements.
        len: u32,
        /// Bytes from one element to the next.
        stride: u32,
    },
    /// A struct.
    Struct(Struct),
    /// A buffer reference: an 8-byte device address.
    #[non_exhaustive]
    Reference {
        /// The name of the block that it points at.
        name: String,
        /// That block. It is `None` for a reference that is itself stored in a buffer, which is what keeps the
        /// tree finite when a type refers to itself.
        layout: Option<Arc<BufferLayout>>,
    },
    /// An image, with or without a sampler.
    Image(ImageType),
    /// A sampler without an image.
    Sampler,
}

impl Type {
    /// The size in bytes, counting a whole stride for the last element of an array or a matrix.
    pub fn size(&self) -> u32 {
        match self {
            Self::Matrix { columns, rows, stride, row_major, .. } => {
                stride.saturating_mul(if *row_major { *rows } else { *columns })
            }
            Self::Array { len, stride, .. } => len.saturating_mul(*stride),
            Self::Struct(fields) => end_of(&fields.members, Self::size),
            _ => self.extent(),
        }
    }

    /// The bytes up to the end of the last number. Scalar layout may put the next member straight after them.
    pub(crate) fn extent(&self) -> u32 {
        let run = |count: u32, stride: u32, last: u32| {
            count.saturating_sub(1).saturating_mul(stride).saturating_add(last)
        };
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Vector { scalar, len } => scalar.size() * len,
            Self::Matrix { scalar, columns, rows, stride, row_major } => {
                let (lines, line_len) = if *row_major { (rows, columns) } else { (columns, rows) };
                run(*lines, *stride, line_len * scalar.size())
            }
            Self::Array { element, len, stride } => run(*len, *stride, element.extent()),
            Self::Struct(fields) => end_of(&fields.members, Self::extent),
            Self::Reference { .. } | Self::Image(_) | Self::Sampler => 8,
        }
    }

    /// The offset and the type of each number in it, in the order of GLSL's constructors. An address is a `uint64_t`.
    #[doc(hidden)]
    pub fn numbers(&self) -> Vec<(u32, Scalar)> {
        let moved = |numbers: &[(u32, Scalar)], by: u32| {
            Vec::from_iter(numbers.iter().map(|&(at, it)| (at + by, it)))
        };
        let repeated = |one: &[(u32, Scalar)], len: u32, stride: u32| {
            Vec::from_iter((0..len).flat_map(|n| moved(one, n * stride)))
        };
        match *self {
            Self::Scalar(scalar) => vec![(0, scalar)],
            Self::Vector { scalar, len } => repeated(&[(0, scalar)], len, scalar.size()),
            Self::Matrix { scalar, columns, rows, stride, row_major } => {
                let (across, down) =
                    if row_major { (scalar.size(), stride) } else { (stride, scalar.size()) };
                repeated(&repeated(&[(0, scalar)], rows, down), columns, across)
            }
            Self::Array { ref element, len, stride } => repeated(&element.numbers(), len, stride),
            Self::Struct(ref fields) => {
                fields.members.iter().flat_map(|it| moved(&it.ty.numbers(), it.offset)).collect()
            }
            Self::Reference { .. } => vec![(0, Scalar::U64)],
            Self::Image(_) | Self::Sampler => Vec::new(),
        }
    }

    /// Whether the same Rust values fit both types, wherever their bytes go.
    pub(crate) fn same_shape(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Matrix { scalar, columns, rows, .. },
                Self::Matrix { scalar: s, columns: c, rows: r, .. },
            ) => (scalar, columns, rows) == (s, c, r),
            (Self::Array { element, len, .. }, Self::Array { element: e, len: l, .. }) => {
                len == l && element.same_shape(e)
            }
            (Self::Struct(a), Self::Struct(b)) => {
                a.members.len() == b.members.len()
                    && a.members.iter().all(|m| b.member(&m.name).is_some_and(|n| m.ty.same_shape(&n.ty)))
            }
            (Self::Reference { .. }, Self::Reference { .. }) => true,
            (Self::Image(own), Self::Image(others)) => own.is_compatible(others),
            _ => self == other,
        }
    }
}

pub(crate) fn end_of(members: &[Member], size: fn(&Type) -> u32) -> u32 {
    members.iter().map(|member| member.offset.saturating_add(size(&member.ty))).max().unwrap_or(0)
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector { scalar, len } => write!(f, "{}vec{len}", scalar.names().2),
            Self::Matrix { scalar, columns, rows, .. } if columns == rows => {
                write!(f, "{}mat{columns}", scalar.names().2)
            }
            Self::Matrix { scalar, columns, rows, .. } => {
                write!(f, "{}mat{columns}x{rows}", scalar.names().2)
            }
            Self::Array { .. } => {
                let (mut inner, mut lengths) = (self, Vec::new());
                while let Self::Array { element, len, .. } = inner {
                    lengths.push(len);
                    inner = element;
                }
                inner.fmt(f)?;
                lengths.iter().try_for_each(|len| write!(f, "[{len}]"))
            }
            Self::Struct(fields) => f.write_str(&fields.name),
            Self::Reference { name, .. } => write!(f, "buffer {name}"),
            Self::Image(image) => image.fmt(f),
            Self::Sampler => f.write_str("sampler"),
        }
    }
}

/// A struct type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    pub(crate) name: String,
    pub(crate) members: Vec<Member>,
}

impl Struct {
    /// The name of the type.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The members, in the order of their declaration.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The member of this name.
    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }
}

/// A member of a block or a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub(crate) name: String,
    pub(crate) offset: u32,
    pub(crate) ty: Type,
}

impl Member {
    /// The name. Where the SPIR-V was stripped of names, member 2 is called `_2`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Bytes from the start of the enclosing block or struct.
    pub fn offset(&self) -> u32 {
        self.offset
    }

    /// The type.
    pub fn ty(&self) -> &Type {
        &self.ty
    }
}

/// What a shader expects to find in a buffer: fixed members, then perhaps an array without a length.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferLayout {
    pub(crate) name: String,
    pub(crate) members: Vec<Member>,
    pub(crate) fixed_size: u32,
    pub(crate) array: Option<RuntimeArray>,
}

impl BufferLayout {
    /// The name of the block: `Bodies` in `buffer Bodies { ... } bodies;`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The members before the runtime array, as one struct.
    #[doc(hidden)]
    pub fn as_struct(&self) -> Type {
        Type::Struct(Struct { name: self.name.clone(), members: self.members.clone() })
    }

    /// The members before the runtime array.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The bytes before the runtime array, or the size of a block that has none.
    pub fn fixed_size(&self) -> u32 {
        self.fixed_size
    }

    /// The name of the runtime array, or else of the only member.
    pub(crate) fn main_member(&self) -> Option<&str> {
        match (&self.array, &self.members[..]) {
            (Some(RuntimeArray { name, .. }), _) | (None, [Member { name, .. }]) => Some(name),
            _ => None,
        }
    }

    /// The trailing array without a length.
    pub fn array(&self) -> Option<&RuntimeArray> {
        self.array.as_ref()
    }
}

/// The array without a length that ends a buffer block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuntimeArray {
    pub(crate) name: String,
    pub(crate) offset: u32,
    pub(crate) stride: u32,
    pub(crate) element: Type,
}

impl RuntimeArray {
    /// The name of the member.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Bytes from the start of the buffer to the first element.
    pub fn offset(&self) -> u32 {
        self.offset
    }

    /// Bytes from one element to the next.
    pub fn stride(&self) -> u32 {
        self.stride
    }

    /// The type of an element.
    pub fn element(&self) -> &Type {
        &self.element
    }
}
