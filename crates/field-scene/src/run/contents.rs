//! Reads and writes a running scene's buffers.

use std::io::Write;

use field_checkpoint::Scalar;
use field_frame::Gpu;

use super::Simulation;
use super::buffers::SceneBuffer;
use crate::{BufferSpec, Error, Result};

/// The type of one lane of a buffer: `f32`, `i32` or `u32`.
pub trait Lane: bytemuck::Pod + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        const SCALAR: field_checkpoint::Scalar;
    }
}

macro_rules! lanes {
    ($($type:ty: $scalar:ident),*) => {$(
        impl Lane for $type {}
        impl sealed::Sealed for $type {
            const SCALAR: Scalar = Scalar::$scalar;
        }
    )*};
}
lanes!(f32: F32, i32: I32, u32: U32);

impl Simulation {
    /// The newest contents of a buffer: each element's lanes in turn, without padding. It waits for the steps so far.
    pub fn read<T: Lane>(&self, gpu: &mut Gpu, buffer: &str) -> Result<Vec<T>> {
        let (buffer, spec) = self.typed_buffer::<T>(buffer)?;
        let mut lanes = vec![T::zeroed(); spec.count as usize * spec.element.lanes];
        buffer.write_newest(spec, gpu, &mut bytemuck::cast_slice_mut::<T, u8>(&mut lanes))?;
        Ok(lanes)
    }

    /// Replaces all the contents of a buffer, as [`read`](Self::read) gives them. A ping-pong gets them in both halves.
    pub fn write<T: Lane>(&self, gpu: &mut Gpu, buffer: &str, lanes: &[T]) -> Result<()> {
        let (buffer, spec) = self.typed_buffer::<T>(buffer)?;
        let (name, given, wanted) = (&spec.name, lanes.len(), spec.count * spec.element.lanes as u64);
        if given as u64 != wanted {
            return Err(Error::invalid(format_args!(
                "`{name}` is {}, so it takes {wanted} numbers, not {given}",
                spec.description()
            )));
        }
        buffer.fill(spec, gpu, bytemuck::cast_slice(lanes))
    }

    /// Writes the newest contents of a buffer as a `.npy` file, with one row an element. It goes in pieces.
    pub fn write_npy(&self, gpu: &mut Gpu, buffer: &str, out: &mut dyn Write) -> Result<()> {
        let index = self.outline.buffer_index(buffer)?;
        self.world.buffers[index].write_newest_npy(&self.outline.buffers()[index], gpu, out)
    }

    fn typed_buffer<T: Lane>(&self, name: &str) -> Result<(&SceneBuffer, &BufferSpec)> {
        let index = self.outline.buffer_index(name)?;
        let spec = &self.outline.buffers()[index];
        if spec.element.scalar != T::SCALAR {
            let (element, given) = (spec.element, std::any::type_name::<T>());
            return Err(Error::invalid(format_args!(
                "`{name}` holds {element} elements, whose lanes are not {given}"
            )));
        }
        Ok((&self.world.buffers[index], spec))
    }
}
