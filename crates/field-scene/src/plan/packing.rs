//! Where a buffer's numbers lie on the device, and how they get there from a file, which has no padding.

use std::ops::Range;

use field_push::Type;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Packing {
    /// The bytes of a block's members before its array.
    pub(crate) head: usize,
    pub(crate) stride: usize,
    /// The bytes of an element that a file holds, in the file's order.
    runs: Vec<Range<usize>>,
}

impl Packing {
    /// Elements of `size` bytes, with any padding after them.
    pub(crate) fn padded(size: usize, stride: usize) -> Self {
        Self { head: 0, stride, runs: std::iter::once(0..size).collect() }
    }

    pub(crate) fn of_type(ty: &Type, head: u32, stride: u32) -> Self {
        let mut runs = Vec::<Range<usize>>::new();
        for (offset, scalar) in ty.numbers() {
            let bytes = offset as usize..(offset + scalar.size()) as usize;
            match runs.last_mut().filter(|last| last.end == bytes.start) {
                Some(last) => last.end = bytes.end,
                None => runs.push(bytes),
            }
        }
        Self { head: head as usize, stride: stride as usize, runs }
    }

    /// The bytes of an element in a file.
    pub(crate) fn size(&self) -> usize {
        self.runs.iter().map(Range::len).sum()
    }

    pub(crate) fn has_padding(&self) -> bool {
        self.size() < self.stride
    }

    /// Whether a file's bytes are the device's.
    pub(crate) fn is_plain(&self) -> bool {
        self.runs.len() == 1 && !self.has_padding()
    }

    /// The size of a buffer of this many elements.
    pub(crate) fn bytes(&self, count: u64) -> u64 {
        count.saturating_mul(self.stride as u64).saturating_add(self.head as u64)
    }

    /// Where a byte of a file lies on the device.
    pub(crate) fn offset_of(&self, in_file: usize) -> u64 {
        let within = self.runs.iter().cloned().flatten().nth(in_file % self.size()).unwrap_or_default();
        self.bytes((in_file / self.size()) as u64) + within as u64
    }

    /// Adds whole elements of a file to `device`, with zeros for their padding.
    pub(crate) fn spread(&self, in_file: &[u8], device: &mut Vec<u8>) {
        for mut element in in_file.chunks_exact(self.size()) {
            let start = device.len();
            device.resize(start + self.stride, 0);
            for run in &self.runs {
                let (own, rest) = element.split_at(run.len());
                device[start..][run.clone()].copy_from_slice(own);
                element = rest;
            }
        }
    }

    /// Adds whole elements of the device's to `in_file`.
    pub(crate) fn gather(&self, device: &[u8], in_file: &mut Vec<u8>) {
        for element in device.chunks_exact(self.stride) {
            self.runs.iter().for_each(|run| in_file.extend_from_slice(&element[run.clone()]));
        }
    }
}
