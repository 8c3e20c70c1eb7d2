//! The place that a value is written to.

use std::fmt::{self, Display};

use std::ops::Range;

use ash::vk;
use field_core::{Error, Result, Sampler};
use field_diagnostic::suggest;

use crate::buffer::BufferRef;
use crate::image::ImageRef;
use crate::interface::{CELL, MemberPlace, UniformPlace};
use crate::types::{Scalar, Type};
use crate::value::Value;

/// The bytes of a push block, a cell for each descriptor, and the bytes of each uniform block; and what the cells and the
/// addresses stand for.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    pub(crate) bytes: Vec<u8>,
    /// By offset / [`CELL`], so no two share an index.
    pub(crate) resources: Vec<Option<Resource>>,
    /// The offsets of the storage blocks' cells.
    pub(crate) storage: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Resource {
    Buffer(BufferRef),
    Image(ImageRef),
    Sampler(Sampler),
}

impl Value for Resource {
    fn write(&self, to: Target<'_>) -> Result<()> {
        match self {
            Self::Buffer(buffer) => buffer.write(to),
            Self::Image(image) => image.write(to),
            Self::Sampler(sampler) => sampler.write(to),
        }
    }
}

/// A member's path, linked through the stack so that it costs nothing until an error prints it.
#[derive(Clone, Copy)]
enum Path<'a> {
    Root(&'a str),
    Field(&'a Path<'a>, &'a str),
    Element(&'a Path<'a>, usize),
}

impl Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(name) => f.write_str(name),
            Self::Field(parent, name) => write!(f, "{parent}.{name}"),
            Self::Element(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// One member of a block, for a [`Value`] to write itself to. Each way of writing checks the member's type.
pub struct Target<'a> {
    store: &'a mut Store,
    ty: &'a Type,
    path: Path<'a>,
    offset: usize,
    /// Bytes between a vector's components, if it is a column of a row-major matrix.
    spread: Option<usize>,
    /// If it is all of a uniform block.
    block: Option<&'a UniformPlace>,
}

impl<'a> Target<'a> {
    #[inline]
    pub(crate) fn new(
        store: &'a mut Store,
        path: &'a str,
        MemberPlace { ty, offset, block }: MemberPlace<'a>,
    ) -> Self {
        Self { store, ty, path: Path::Root(path), offset, spread: None, block }
    }

    /// The member's type, for a value that adapts to it, such as a number from a configuration file.
    pub fn ty(&self) -> &'a Type {
        self.ty
    }

    /// The type that a buffer would be seen as here. For a whole uniform block it is a [`Type::Reference`].
    #[doc(hidden)]
    pub fn buffer_type(&self) -> &'a Type {
        self.block.map_or(self.ty, |block| &block.as_buffer)
    }

    /// An error that names the member and its type, for a value that does not fit. `given` describes the value.
    #[cold]
    pub fn mismatch(&self, given: impl Display) -> Error {
        Error::Binding(format!("`{}` is {} in the shader, but was given {given}", self.path, self.ty))
    }

    /// Writes a struct. Every member of the shader's struct must be listed, and nothing else.
    pub fn fields(self, fields: &[(&str, &dyn Value)]) -> Result<()> {
        let Type::Struct(ty) = self.ty else { return Err(self.mismatch("a struct")) };
        if let Some((name, _)) = fields.iter().find(|(name, _)| ty.member(name).is_none()) {
            let hint = suggest(name, ty.members.iter().map(|member| member.name.as_str()));
            return Err(self.mismatch(format_args!("a field `{name}` that it does not have{hint}")));
        }
        for member in &ty.members {
            let Some((_, value)) = fields.iter().find(|(name, _)| *name == member.name) else {
                return Err(self.mismatch(format_args!("a struct without `{}`", member.name)));
            };
            let (path, offset) =
                (Path::Field(&self.path, &member.name), self.offset + member.offset as usize);
            value.write(Target {
                store: self.store,
                ty: &member.ty,
                path,
                offset,
                spread: None,
                block: None,
            })?;
        }
        Ok(())
    }

    /// Writes an array's elements, a vector's components or a matrix's columns. The count must be exact.
    pub fn elements<V: Value>(
        self,
        values: impl IntoIterator<Item = V, IntoIter: ExactSizeIterator>,
    ) -> Result<()> {
        let mut values = values.into_iter();
        let part;
        let (ty, len, stride, spread) = match *self.ty {
            Type::Array { ref element, len, stride } => (&**element, len, stride as usize, None),
            Type::Vector { scalar, len } => {
                part = Type::Scalar(scalar);
                (&part, len, self.spread.unwrap_or(scalar.size() as usize), None)
            }
            Type::Matrix { scalar, columns, rows, stride, row_major } => {
                part = Type::Vector { scalar, len: rows };
                let (step, spread) =
                    if row_major { (scalar.size(), Some(stride as usize)) } else { (stride, None) };
                (&part, columns, step as usize, spread)
            }
            _ => return Err(self.mismatch(format_args!("a list of {}", values.len()))),
        };
        if values.len() != len as usize {
            return Err(self.mismatch(format_args!("a list of {}, not {len}", values.len())));
        }
        for index in 0..len as usize {
            let Some(value) = values.next() else {
                return Err(self.mismatch(format_args!("a list of {index}")));
            };
            let (path, offset) = (Path::Element(&self.path, index), self.offset + index * stride);
            value.write(Target { store: self.store, ty, path, offset, spread, block: None })?;
        }
        Ok(())
    }

    /// Writes a buffer to a buffer reference or a whole block, or its address to a `uint64_t` or a `uvec2`.
    pub fn buffer(self, buffer: BufferRef) -> Result<()> {
        let misfit = match self.buffer_type() {
            Type::Reference { layout, .. } => layout.as_ref().and_then(|layout| buffer.misfit(layout)),
            Type::Scalar(Scalar::U64) | Type::Vector { scalar: Scalar::U32, len: 2 }
                if self.spread.is_none() =>
            {
                None
            }
            _ => return Err(self.mismatch(format_args!("buffer `{}`", buffer.name()))),
        };
        if let Some(why) = misfit {
            return Err(Error::Binding(format!("`{}`: {why}", self.path)));
        }
        let has_handle = buffer.handle() != vk::Buffer::null();
        let is_descriptor = self.block.is_some() || self.store.storage.contains(&self.offset);
        if is_descriptor && !has_handle {
            return Err(self.mismatch(format_args!("buffer `{}`, which has no Vulkan handle", buffer.name())));
        }
        if !is_descriptor && has_handle && buffer.address() == 0 {
            return Err(
                self.mismatch(format_args!("buffer `{}`, which has no device address", buffer.name()))
            );
        }
        let cell = self.block.map_or(self.offset / CELL, |block| block.cell);
        if !is_descriptor {
            self.store.bytes[self.offset..][..CELL].copy_from_slice(&buffer.address().to_ne_bytes());
        }
        self.store.resources[cell] = Some(Resource::Buffer(buffer));
        Ok(())
    }

    /// Writes an image to an image of any kind, or its sampler to a sampler.
    pub fn image(self, image: ImageRef) -> Result<()> {
        match self.ty {
            Type::Sampler => self.sampler(image.sampler()),
            Type::Image(ty) => match image.misfit(ty) {
                Some(why) => Err(Error::Binding(format!("`{}`: {why}", self.path))),
                None => {
                    self.store.resources[self.offset / CELL] = Some(Resource::Image(image));
                    Ok(())
                }
            },
            _ => Err(self.mismatch(format_args!("image `{}`", image.name()))),
        }
    }

    /// Writes a sampler.
    pub fn sampler(self, sampler: Sampler) -> Result<()> {
        if *self.ty != Type::Sampler {
            return Err(self.mismatch("a sampler"));
        }
        self.store.resources[self.offset / CELL] = Some(Resource::Sampler(sampler));
        Ok(())
    }

    /// Writes a scalar or a vector. `given` names the Rust type.
    #[inline]
    pub(crate) fn numbers(self, scalar: Scalar, bytes: &[u8], given: &str) -> Result<()> {
        let size = scalar.size() as usize;
        let len = bytes.len() / size;
        let own = if len == 1 { Type::Scalar(scalar) } else { Type::Vector { scalar, len: len as u32 } };
        match *self.ty {
            Type::Scalar(expected) if expected == scalar && len == 1 => {}
            Type::Vector { scalar: expected, len: count } if expected == scalar && count as usize == len => {}
            _ => return Err(self.mismatch(format_args!("{given} ({own})"))),
        }
        let out = &mut self.store.bytes[self.offset..];
        match self.spread {
            None => out[..bytes.len()].copy_from_slice(bytes),
            Some(spread) => {
                for (index, component) in bytes.chunks_exact(size).enumerate() {
                    out[index * spread..][..size].copy_from_slice(component);
                }
            }
        }
        Ok(())
    }
}
