//! What a guard must know of one dispatch or draw.

use std::num::NonZero;
use std::sync::Arc;

use ash::vk;
use field_core::Population;

/// A storage block, and the address at which the range that is bound to it starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
    /// The device address. It gives faults the buffer's name, and lets races be found.
    pub address: u64,
}

/// An image that a pass has bound. Its checks need none of this, but it gives faults a name and lets races be found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GuardedImage {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding in that set.
    pub binding: u32,
    /// What faults call it.
    pub name: Arc<str>,
    /// A view that is the same wherever the image is bound.
    pub view: vk::ImageView,
    /// Its width, height and depth.
    pub size: [u32; 3],
}

/// One dispatch or draw of a [`GuardedProgram`](crate::GuardedProgram).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct GuardedPass<'a> {
    pub(crate) push: &'a [u8],
    pub(crate) blocks: &'a [Block],
    pub(crate) images: &'a [GuardedImage],
    pub(crate) target: Option<&'a Arc<str>>,
    pub(crate) workgroups: u64,
    pub(crate) workgroup_size: u32,
    /// The addresses of the count and the places, and the invocations of each body.
    pub(crate) bodies: Option<([u64; 2], u32)>,
}

impl<'a> GuardedPass<'a> {
    /// A dispatch with these push constants, of up to this many workgroups of this many invocations.
    pub fn dispatch(push: &'a [u8], workgroups: u64, workgroup_size: u32) -> Self {
        Self { push, blocks: &[], images: &[], target: None, workgroups, workgroup_size, bodies: None }
    }

    /// A draw with these push constants.
    pub fn draw(push: &'a [u8]) -> Self {
        Self::dispatch(push, 0, 0)
    }

    /// The storage blocks that it has bound.
    pub fn blocks(self, blocks: &'a [Block]) -> Self {
        Self { blocks, ..self }
    }

    /// The images that it has bound.
    pub fn images(self, images: &'a [GuardedImage]) -> Self {
        Self { images, ..self }
    }

    /// Names the image that a draw goes into.
    pub fn drawing_into(self, name: &'a Arc<str>) -> Self {
        Self { target: Some(name), ..self }
    }

    /// Says that it has this many invocations for each living body, so that a fault can name the body's place.
    pub fn over(self, population: &(impl Population + ?Sized), invocations_each: u32) -> Self {
        Self {
            bodies: population.count_and_places().zip(NonZero::new(invocations_each).map(NonZero::get)),
            ..self
        }
    }
}
