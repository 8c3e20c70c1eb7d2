//! Reads and writes a running scene's buffers and images.

use std::io::Write;

use field_checkpoint::{NpyFile, Scalar, write_npy_header};
use field_core::Diagnostic;
use field_frame::Gpu;

use super::{Simulation, images};
use crate::file::{Stored, shape_text};
use crate::instruments::ScenePool;
use crate::texels::{ImageFile, write_png};
use crate::{Error, Result};

/// The type of one lane of a buffer or an image: `f32`, `f64`, `f16` or an integer.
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

lanes!(half::f16: F16, f32: F32, f64: F64, i8: I8, i16: I16, i32: I32, i64: I64, u8: U8, u16: U16, u32: U32, u64: U64);

impl Simulation {
    /// The newest contents of a buffer or an image: each element's lanes in turn, without padding. A struct's lanes are
    /// the bytes of its fields, as `u8`. It waits for the steps so far.
    pub fn read<T: Lane>(&self, gpu: &mut Gpu, name: &str) -> Result<Vec<T>> {
        let mut lanes = vec![T::zeroed(); self.typed::<T>(name)?.1];
        self.read_bytes_into(gpu, name, bytemuck::cast_slice_mut(&mut lanes)).map(|()| lanes)
    }

    /// The same as bytes, of which `out` must have [as many](crate::Outline::bytes_of).
    pub fn read_bytes_into(&self, gpu: &mut Gpu, name: &str, out: &mut [u8]) -> Result<()> {
        let (stored, bytes) = (self.outline.stored(name)?, self.outline.bytes_of(name)?);
        if out.len() as u64 != bytes {
            return Err(Error::invalid(format_args!("`{name}` has {bytes} bytes, not {}", out.len())));
        }
        match stored {
            Stored::Buffer(index) => self.world.buffers[index].read_newest(gpu, out),
            Stored::Image(index) => Ok(self.world.images[index].newest().read_bytes_into(gpu, 0, out)?),
        }
    }

    /// The places of a pool's living. It is `None` if the name is not a pool's, or is a buffer's or an image's too.
    pub fn living_places(&self, gpu: &mut Gpu, name: &str) -> Result<Option<Vec<u32>>> {
        let found = self.outline.pool(name).and_then(|(index, _)| self.instruments.get::<ScenePool>(index));
        Ok(found.map(|it| it.pool.living_places(gpu)).transpose()?)
    }

    /// Replaces all the contents of a buffer or an image, as [`read`](Self::read) gives them. A ping-pong gets them in
    /// both halves.
    pub fn write<T: Lane>(&self, gpu: &mut Gpu, name: &str, lanes: &[T]) -> Result<()> {
        let ((stored, wanted), given) = (self.typed::<T>(name)?, lanes.len());
        if given != wanted {
            let description = self.outline.file.description_of(stored);
            return Err(Error::invalid(format_args!(
                "`{name}` is {description}, so it takes {wanted} numbers, not {given}"
            )));
        }
        self.fill(gpu, stored, |take| take(bytemuck::cast_slice(lanes)))
    }

    /// As [`write`](Self::write), from an array of [the same shape](crate::Outline::layout_of), whose numbers are converted as those
    /// of an `init` file are. If one of them does not fit, nothing is written.
    pub fn write_array(&mut self, gpu: &mut Gpu, name: &str, array: &NpyFile) -> Result<()> {
        let (stored, (_, shape)) = (self.outline.stored(name)?, self.outline.layout_of(name)?);
        if array.shape() != shape {
            let (called, [given, wanted]) = (array.path().display(), [array.shape(), &shape].map(shape_text));
            return Err(Error::invalid(format_args!(
                "{called} has shape {given}, but `{name}` has shape {wanted}"
            )));
        }
        let convert = |take: &mut dyn FnMut(&[u8]) -> Result<()>| match stored {
            Stored::Buffer(index) => self.outline.buffers()[index].convert(array, take),
            Stored::Image(index) => ImageFile::Npy(array.clone())
                .read(self.outline.images()[index].format, take)
                .map(Vec::from_iter),
        };
        convert(&mut |_| Ok(()))
            .map_err(|why| Error::invalid(format_args!("cannot write `{name}`: {why}")))?;
        let remarks = self.fill(gpu, stored, convert)?;
        self.notices.extend(remarks.into_iter().map(|remark| Diagnostic::warning(remark).into()));
        Ok(())
    }

    fn fill<T>(
        &self,
        gpu: &mut Gpu,
        stored: Stored,
        read: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<T>,
    ) -> Result<T> {
        match stored {
            Stored::Buffer(index) => self.world.buffers[index].fill(gpu, read),
            Stored::Image(index) => images::upload(self.world.images[index].distinct(), gpu, read),
        }
    }

    /// Writes the newest contents of a buffer or an image as a `.npy` file, in the shape that its spec gives. It goes in
    /// pieces. For a pool, it writes the places of the living.
    pub fn export_npy(&self, gpu: &mut Gpu, name: &str, out: &mut dyn Write) -> Result<()> {
        if let Some(places) = self.living_places(gpu, name)? {
            write_npy_header(out, Scalar::U32, &[places.len() as u64])?;
            return Ok(out.write_all(bytemuck::cast_slice(&places))?);
        }
        match self.outline.stored(name)? {
            Stored::Buffer(index) => {
                let spec = &self.outline.buffers()[index];
                spec.item_type().write_npy_header(out, &spec.shape())?;
                self.world.buffers[index].write_newest(gpu, out)
            }
            Stored::Image(index) => {
                let newest = self.world.images[index].newest();
                images::write_npy(&self.outline.images()[index], newest, gpu, out)
            }
        }
    }

    /// Writes the newest contents of a 2D image as a PNG file, of 8 bits a sample if its lanes have no more, and else of 16.
    /// Floats are clamped to between 0 and 1.
    pub fn export_png(&self, gpu: &mut Gpu, name: &str, out: &mut dyn Write) -> Result<()> {
        let image = self.world.images[self.outline.flat_image(name)?].newest();
        write_png(out, [image.size()[0], image.size()[1]], image.format(), |take| {
            images::download(image, gpu, take)
        })
    }

    /// Also gives how many lanes it has in all.
    fn typed<T: Lane>(&self, name: &str) -> Result<(Stored, usize)> {
        let stored = self.outline.stored(name)?;
        let (scalar, holds) = match stored {
            Stored::Buffer(index) => (
                self.outline.buffers()[index].lane(),
                format!("{} elements", self.outline.buffers()[index].element),
            ),
            Stored::Image(index) => (
                self.outline.images()[index].scalar(),
                format!("{} texels", self.outline.images()[index].format),
            ),
        };
        if scalar != T::SCALAR {
            return Err(Error::invalid(format_args!(
                "`{name}` holds {holds}, whose lanes are not {}",
                std::any::type_name::<T>()
            )));
        }
        Ok((stored, self.outline.bytes_of(name)? as usize / size_of::<T>()))
    }
}
