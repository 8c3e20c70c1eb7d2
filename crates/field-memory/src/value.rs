use bytemuck::Pod;
use field_push::{BufferRef, Result, Target, Value};

use crate::Buffer;

impl<T: Pod> From<&Buffer<T>> for BufferRef {
    fn from(buffer: &Buffer<T>) -> Self {
        BufferRef::new(buffer.0.name.clone(), buffer.raw(), buffer.address(), buffer.bytes())
            .with_stride(size_of::<T>() as u32)
            .with_owner(buffer.0.clone())
    }
}

impl<T: Pod> Value for Buffer<T> {
    fn write(&self, to: Target<'_>) -> Result<()> {
        to.buffer(self.into())
    }
}
