use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use field_core::{Device, Error, Result};
use field_memory::Buffer;

/// What a scan, a reduction or a sort works on: the start of a buffer, with a count that the device may decide.
///
/// A `&Buffer<T>` stands for all of its elements.
#[derive(Clone, Copy, Debug)]
pub struct Elements<'a, T> {
    pub(crate) name: &'a str,
    pub(crate) address: u64,
    pub(crate) len: usize,
    /// Without it, the count is `len`.
    pub(crate) count_address: Option<u64>,
    /// Those of the elements and of the count, where they are known.
    devices: [Option<&'a Device>; 2],
    element: PhantomData<T>,
}

impl<'a, T: Pod> From<&'a Buffer<T>> for Elements<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self {
            name: buffer.name(),
            address: buffer.address(),
            len: buffer.len(),
            count_address: None,
            devices: [Some(buffer.device()), None],
            element: PhantomData,
        }
    }
}

impl<'a, T: Pod> Elements<'a, T> {
    /// `len` elements in a buffer of your own. The name is for errors.
    ///
    /// # Safety
    /// `address` is a multiple of 16. The elements lie within one buffer of the device that they are used on, which lasts
    /// until that work has finished.
    pub unsafe fn from_raw(name: &'a str, address: u64, len: usize) -> Self {
        Self { name, address, len, count_address: None, devices: [None; 2], element: PhantomData }
    }

    /// Only the first `count`.
    ///
    /// # Errors
    /// If there are fewer.
    pub fn take(self, count: usize) -> Result<Self> {
        self.require_room(count).map(|()| Self { len: count, ..self })
    }

    /// Only as many as element `index` of `counts` says when the work runs. A count that is too large means all.
    ///
    /// # Errors
    /// If `counts` has no such element.
    pub fn counted_by(self, counts: impl Into<Elements<'a, u32>>, index: usize) -> Result<Self> {
        let counts = counts.into();
        counts.require_room(index.saturating_add(1))?;
        let count_address = Some(counts.address + (index * size_of::<u32>()) as u64);
        Ok(Self { count_address, devices: [self.devices[0], counts.devices[0]], ..self })
    }

    /// The same bytes as elements of another type, such as `[f32; 4]` for a vector type of your own.
    pub fn cast<U: Pod>(self) -> Elements<'a, U> {
        let Self { name, address, len, count_address, devices, .. } = self;
        let len = (len * size_of::<T>()).checked_div(size_of::<U>()).unwrap_or(0);
        Elements { name, address, len, count_address, devices, element: PhantomData }
    }

    pub(crate) fn require_room(&self, count: usize) -> Result<()> {
        let Self { name, len, .. } = *self;
        if count > len {
            return Err(Error::Invalid(format!("{name:?} has {len} elements, but {count} are needed")));
        }
        Ok(())
    }

    /// The length, if it is at most `most`. `work` is what needs that.
    pub(crate) fn len_within(&self, most: usize, work: &str) -> Result<u32> {
        let Self { name, len, .. } = *self;
        u32::try_from(len).ok().filter(|_| len <= most).ok_or_else(|| {
            Error::Invalid(format!("{name:?} has {len} elements, but {work} takes at most {most}"))
        })
    }

    pub(crate) fn require_on(&self, device: &Device) -> Result<()> {
        self.devices.iter().flatten().try_for_each(|own| own.require_same(device, self.name))
    }

    /// Fails if writing these would change the count at this address, which every workgroup must agree on.
    pub(crate) fn require_clear_of_count(&self, count_address: Option<u64>) -> Result<()> {
        if count_address.is_some_and(|address| self.bytes().contains(&address)) {
            let name = self.name;
            return Err(Error::Invalid(format!(
                "the count lies among the elements of {name:?}, which are to be rewritten; keep it elsewhere"
            )));
        }
        Ok(())
    }

    pub(crate) fn overlaps<U: Pod>(&self, other: &Elements<'_, U>) -> bool {
        let (own, other) = (self.bytes(), other.bytes());
        own.start < other.end && other.start < own.end
    }

    fn bytes(&self) -> Range<u64> {
        self.address..self.address + (self.len * size_of::<T>()) as u64
    }
}
