//! The Rust code of `README.md` and `docs/*.md`, as doc tests.
//!
//! The facade cannot do this itself, because a published crate holds no file from above its own folder.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
