//! The passes that come with Fieldstate. Each is a [`Rewrite`](field_spirv::Rewrite), in a file of its own.

mod colour;
mod push_indices;
mod unfold;

pub use colour::CompleteColour;
pub use push_indices::PushIndices;
pub use unfold::Unfold;
