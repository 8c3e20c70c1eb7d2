//! A buffer as binding sees it.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use ash::vk;

use crate::types::{BufferLayout, Member, Type};

/// Vulkan lets a driver work out the offset of an array's element in 32 bits.
const INDEXED_BYTES: u64 = 1 << 32;

/// A buffer to bind to a buffer reference or a storage block. Cloning one does not allocate.
#[derive(Clone)]
pub struct BufferRef {
    name: Arc<str>,
    handle: vk::Buffer,
    address: u64,
    size: u64,
    stride: Option<u32>,
    owner: Option<Arc<dyn Any + Send + Sync>>,
}

impl BufferRef {
    /// Describes `size` bytes from the start of a buffer. A buffer reference needs only the `address` and a storage
    /// block only the `handle`, so the other may be zero. The name is for messages; an `Arc<str>` is not copied.
    #[inline]
    pub fn new(name: impl Into<Arc<str>>, handle: vk::Buffer, address: u64, size: u64) -> Self {
        Self { name: name.into(), handle, address, size, stride: None, owner: None }
    }

    /// Gives the size of an element, to be checked against the stride of the shader's array.
    #[inline]
    #[must_use]
    pub fn with_stride(mut self, stride: u32) -> Self {
        self.stride = Some(stride);
        self
    }

    /// Gives something to hold for as long as the buffer is bound.
    #[inline]
    #[must_use]
    pub fn with_owner(mut self, owner: Arc<dyn Any + Send + Sync>) -> Self {
        self.owner = Some(owner);
        self
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The Vulkan handle.
    pub fn handle(&self) -> vk::Buffer {
        self.handle
    }

    /// The device address.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The size of an element, if it was given.
    pub fn stride(&self) -> Option<u32> {
        self.stride
    }

    /// Why a shader that expects `layout` would misread this buffer or run past its end.
    #[inline]
    pub(crate) fn misfit(&self, layout: &BufferLayout) -> Option<String> {
        if self.size < u64::from(layout.fixed_size) {
            return Some(format!(
                "block `{}` needs {} bytes, but buffer `{}` has {}",
                layout.name, layout.fixed_size, self.name, self.size
            ));
        }
        if self.size > INDEXED_BYTES && layout.array.is_some() {
            return Some(self.too_long(layout));
        }
        let ours = self.stride?;
        // No one element type describes a header and an array together, so plain bytes or words stand in.
        let raw = matches!(ours, 1 | 4);
        let (element, theirs) = match (&layout.array, &layout.members[..]) {
            (Some(array), header) if header.is_empty() || !raw => (&array.element, array.stride),
            (None, [Member { ty: Type::Array { element, stride, .. }, .. }])
                if !raw && ours < layout.fixed_size =>
            {
                (&**element, *stride)
            }
            _ => return None,
        };
        (ours != theirs).then(|| self.wrong_stride(element, ours, theirs))
    }

    #[cold]
    fn too_long(&self, layout: &BufferLayout) -> String {
        format!(
            "buffer `{}` has {} bytes, but an index into block `{}` is only sure to reach 4 GiB; split the buffer, \
             or bind it to a `uint64_t` and work out each element's address",
            self.name, self.size, layout.name
        )
    }

    #[cold]
    fn wrong_stride(&self, element: &Type, ours: u32, theirs: u32) -> String {
        let remedy = if ours < theirs && ours >= element.extent() {
            format!("pad the Rust type to {theirs} bytes, or declare the block `layout(scalar)`")
        } else {
            format!("use an element type of {theirs} bytes")
        };
        format!(
            "the shader's {element}[] has a stride of {theirs} bytes, but the elements of buffer `{}` are {ours} \
             bytes apart; {remedy}",
            self.name
        )
    }
}

impl fmt::Debug for BufferRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BufferRef({:?}, {} bytes at {:#x})", self.name, self.size, self.address)
    }
}
