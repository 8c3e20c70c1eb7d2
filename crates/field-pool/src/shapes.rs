//! Which indirect commands the device keeps up to date. `_shapes.glsl` reads this table.

const SLOTS: usize = 16;
/// Marks a shape as a draw's vertices a body, and not a dispatch's invocations a group.
pub(crate) const DRAW: u32 = 1 << 31;

#[derive(Debug, Default)]
pub(crate) struct Shapes {
    /// No shape is 0, so that marks an unused slot.
    pub(crate) table: [u32; SLOTS],
    oldest: usize,
}

impl Shapes {
    pub(crate) fn find(&self, shape: u32) -> Option<usize> {
        self.table.iter().position(|&known| known == shape)
    }

    /// Takes the oldest slot, which is safe because a command is recorded as soon as its slot is known.
    pub(crate) fn add(&mut self, shape: u32) -> usize {
        let slot = self.oldest;
        self.table[slot] = shape;
        self.oldest = (slot + 1) % SLOTS;
        slot
    }
}
