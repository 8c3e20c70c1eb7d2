//! What an inspector must know of one dispatch or draw.

use field_core::Population;

/// One dispatch or draw of an [`InspectedProgram`](crate::InspectedProgram). Only captures and following need its size.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct InspectedPass {
    /// Threads along each axis, or vertices and instances.
    pub(crate) shape: [u32; 3],
    /// The threads that a dispatch really has along x and y, in whole workgroups.
    pub(crate) padded: [u32; 2],
    pub(crate) target_size: [u32; 2],
    /// The addresses of a pool's count and places.
    pub(crate) living: Option<[u64; 2]>,
    pub(crate) is_setup: bool,
    pub(crate) turn: u64,
}

impl InspectedPass {
    /// A dispatch that covers these threads with workgroups of this size.
    pub fn dispatch(threads: [u32; 3], workgroup_size: [u32; 3]) -> Self {
        let padded =
            [0, 1].map(|axis| threads[axis].checked_next_multiple_of(workgroup_size[axis]).unwrap_or(0));
        Self { shape: threads, padded, ..Self::default() }
    }

    /// A dispatch with one invocation for each living body. They go by their bodies' places.
    pub fn over(population: &(impl Population + ?Sized)) -> Self {
        Self { living: population.count_and_places(), ..Self::dispatch([population.most(), 1, 1], [1; 3]) }
    }

    /// A draw into a target of this size.
    pub fn draw(vertices: u32, instances: u32, target_size: [u32; 2]) -> Self {
        Self { target_size, ..Self::dispatch([vertices, instances, 1], [1; 3]) }
    }

    /// Says whether it prepares the recorder's step, and is no part of it.
    pub fn setup(self, is_setup: bool) -> Self {
        Self { is_setup, ..self }
    }

    /// A program's passes add up while the step and this number stay the same. Give a step that is drawn again a new one.
    pub fn turn(self, turn: u64) -> Self {
        Self { turn, ..self }
    }

    /// The shape of the captures of a stage.
    pub(crate) fn shape_of(&self, stage: usize) -> [u32; 3] {
        if stage == 0 { self.shape } else { [self.target_size[0], self.target_size[1], 1] }
    }
}
