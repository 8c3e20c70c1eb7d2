//! The same Rust against three editions of one shader. It compiles against the first:
//!
//! ```
//! # mod shaders { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/generated/shaders.rs")); }
//! # use field_frame::__wrappers::{Buffer, glam};
//! use shaders::scale;
//! fn params(points: &Buffer<scale::Point>) -> scale::Params<'_> {
//!     scale::Params { gain: 0.5, points }
//! }
//! # fn main() {}
//! ```
//!
//! It does not once `gain` is renamed:
//!
//! ```compile_fail,E0560
//! # mod shaders { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/generated/shaders.rs")); }
//! # use field_frame::__wrappers::{Buffer, glam};
//! use shaders::scale_renamed as scale;
//! fn params(points: &Buffer<scale::Point>) -> scale::Params<'_> {
//!     scale::Params { gain: 0.5, points }
//! }
//! # fn main() {}
//! ```
//!
//! Nor once it is a `uint`:
//!
//! ```compile_fail,E0308
//! # mod shaders { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/generated/shaders.rs")); }
//! # use field_frame::__wrappers::{Buffer, glam};
//! use shaders::scale_retyped as scale;
//! fn params(points: &Buffer<scale::Point>) -> scale::Params<'_> {
//!     scale::Params { gain: 0.5, points }
//! }
//! # fn main() {}
//! ```
//!
//! Nor with a buffer of another element type, even of the right size:
//!
//! ```compile_fail,E0308
//! # mod shaders { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/generated/shaders.rs")); }
//! # use field_frame::__wrappers::{Buffer, glam};
//! use shaders::scale;
//! fn params(points: &Buffer<glam::Vec4>) -> scale::Params<'_> {
//!     scale::Params { gain: 0.5, points }
//! }
//! # fn main() {}
//! ```
