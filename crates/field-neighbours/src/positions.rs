use bytemuck::Pod;
use field_core::{Device, Error, Population, Result};
use field_memory::Buffer;

/// The points that a grid is built from. Each is two or three floats in a row, as the grid has axes.
///
/// A `&Buffer<T>` stands for one point at the start of each element. Points are numbered from 0, and that is the `index` of a
/// neighbour.
#[derive(Clone, Copy, Debug)]
pub struct Positions<'a> {
    name: &'a str,
    device: Option<&'a Device>,
    address: u64,
    len: usize,
    element_bytes: usize,
    first: usize,
    stride: usize,
    offset: usize,
    pub(crate) population: Option<&'a dyn Population>,
}

/// Where the points are, as the shaders take it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Source {
    pub(crate) address: u64,
    pub(crate) most: u32,
    pub(crate) stride_bytes: u32,
    pub(crate) is_in_quads: bool,
    /// Of a pool's living. Without them there are `most` points, numbered in order.
    pub(crate) count_and_places: Option<[u64; 2]>,
    /// Whether the word after each position is its index.
    pub(crate) has_indices: bool,
}

impl<'a, T: Pod> From<&'a Buffer<T>> for Positions<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        // SAFETY: a buffer is aligned, its device is checked, and it is freed only after the work that has been recorded.
        let raw = unsafe { Self::from_raw(buffer.name(), buffer.address(), buffer.len(), size_of::<T>()) };
        Self { device: Some(buffer.device()), ..raw }
    }
}

impl<'a> Positions<'a> {
    /// `len` elements of `element_bytes` each, in a buffer of your own. The name is for errors.
    ///
    /// # Safety
    /// The elements lie within one buffer of the grid's device, which lasts until the rebuild has finished.
    pub unsafe fn from_raw(name: &'a str, address: u64, len: usize, element_bytes: usize) -> Self {
        Self {
            name,
            device: None,
            address,
            len,
            element_bytes,
            first: 0,
            stride: 1,
            offset: 0,
            population: None,
        }
    }

    /// Point 0 is in this element.
    pub fn first(self, element: usize) -> Self {
        Self { first: element, ..self }
    }

    /// Each point is this many elements after the one before.
    pub fn stride(self, elements: usize) -> Self {
        Self { stride: elements, ..self }
    }

    /// A position starts this many bytes into its element, as `std::mem::offset_of!` gives it.
    pub fn offset(self, bytes: usize) -> Self {
        Self { offset: bytes, ..self }
    }

    /// Only the points whose numbers are the places of a pool's living.
    pub fn over(self, pool: &'a dyn Population) -> Self {
        Self { population: Some(pool), ..self }
    }

    pub(crate) fn source(&self, device: &Device, dimensions: usize) -> Result<Source> {
        let Self { name, len, element_bytes, first, stride, offset, .. } = *self;
        self.device.map_or(Ok(()), |own| own.require_same(device, name))?;
        let refusal =
            |why: String| Err(Error::Invalid(format!("cannot take positions from {name:?}: {why}")));
        let room = element_bytes.saturating_sub(offset);
        if room < dimensions * size_of::<f32>() {
            return refusal(format!(
                "{dimensions} floats from byte {offset} on do not fit in an element of {element_bytes} bytes"
            ));
        }
        let stride_bytes = stride.checked_mul(element_bytes).and_then(|bytes| u32::try_from(bytes).ok());
        let Some(stride_bytes) = stride_bytes.filter(|&bytes| bytes > 0) else {
            return refusal(format!("a stride of {stride} elements is not from 1 element to 4 GiB"));
        };
        if first > len {
            return refusal(format!("it has {len} elements, and the first is to be element {first}"));
        }
        let address = self.address + (first * element_bytes + offset) as u64;
        let is_aligned =
            |bytes: u32| address.is_multiple_of(bytes.into()) && stride_bytes.is_multiple_of(bytes);
        if !is_aligned(4) {
            return refusal("its floats do not lie at multiples of 4 bytes".into());
        }
        let points = (len - first).div_ceil(stride);
        let (most, count_and_places) = match self.population.map(|it| (it.most(), it.count_and_places())) {
            None => (u32::try_from(points).unwrap_or(u32::MAX), None),
            Some((places, _)) if places as usize > points => {
                return refusal(format!("it has {points} of them, and the pool has {places} places"));
            }
            Some((places, Some(addresses))) => (places, Some(addresses)),
            Some((_, None)) => return refusal("the population does not say which places are alive".into()),
        };
        let is_in_quads = room >= 16 && is_aligned(16);
        Ok(Source { address, most, stride_bytes, is_in_quads, count_and_places, has_indices: false })
    }
}
