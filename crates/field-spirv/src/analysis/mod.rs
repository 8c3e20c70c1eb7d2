//! What a module's instructions mean. Reflection and the passes are built on this.

mod access;
mod calls;
mod constants;
mod loops;
mod parsed;
mod types;
mod uniformity;

pub use access::{Access, Accesses, Root, casts_references};
pub use calls::{CallGraph, Calls};
pub use constants::Constants;
pub(crate) use parsed::decode;
pub use parsed::{Parsed, Subject, is_atomic, word};
pub use types::{TypeGraph, TypeNode};
pub use uniformity::varying_push_indices;
