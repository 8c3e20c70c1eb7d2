use std::num::NonZero;
use std::sync::Arc;

use crate::{Device, Error, Recorder, Result};

/// Something that joins a shader as GLSL, reaches its buffers through one address, and has work to do around
/// each step: a probe, a set of statistics, a pool.
///
/// For each step, call [`before_pass`](Self::before_pass) and then [`Recorder::barrier`] before every pass whose
/// shader includes it, and [`end_step`](Self::end_step) after the last. `field-frame` does all this for you.
pub trait Instrument: Send + Sync {
    /// The name of its property, which its GLSL functions carry too.
    fn name(&self) -> &str;

    /// Its GLSL. This declares two `uint` specialization constants, `NAME_addressLow` and `NAME_addressHigh`,
    /// with the ids `first_constant_id` and the next. [`constants`](Self::constants) gives their values.
    fn glsl(&self, first_constant_id: u32) -> String;

    /// The device address of its header, which never changes.
    fn address(&self) -> u64;

    /// The id and the value of each specialization constant that [`glsl`](Self::glsl) declares for this first id.
    fn constants(&self, first_constant_id: u32) -> [(u32, u32); 2] {
        address_constants(self.address(), first_constant_id)
    }

    /// The device that it was made on.
    fn device(&self) -> &Device;

    /// Another handle to this instrument, with which a kernel keeps it alive.
    fn share(&self) -> Arc<dyn Instrument>;

    /// The GLSL function whose calls are counted in [`Pass::calls`].
    fn counted_function(&self) -> Option<String> {
        None
    }

    /// The GLSL function that every read of its results passes through, from which [`Pass::may_read`] is found.
    fn reading_function(&self) -> Option<String> {
        None
    }

    /// Gets ready for a pass. Any number of passes make up a step.
    fn before_pass(&self, recorder: &Recorder, pass: Pass) -> Result<()>;

    /// Finishes the recorder's step. It does nothing if no pass has come since the last time.
    fn end_step(&self, recorder: &Recorder) -> Result<()>;

    /// Forgets the passes since the last step ended: they belong to no step, like a redraw during a pause.
    fn discard_step(&self) {}
}

/// Implements [`Instrument`] for a handle, by way of the instrument inside it.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_instrument {
    ($handle:ty, |$this:ident| $inner:expr) => {
        $crate::forward_instrument!(@all $handle, $this, $inner,
            name() -> &str,
            glsl(first_constant_id: u32) -> String,
            address() -> u64,
            constants(first_constant_id: u32) -> [(u32, u32); 2],
            device() -> &$crate::Device,
            share() -> ::std::sync::Arc<dyn $crate::Instrument>,
            counted_function() -> Option<String>,
            reading_function() -> Option<String>,
            before_pass(recorder: &$crate::Recorder, pass: $crate::Pass) -> $crate::Result<()>,
            end_step(recorder: &$crate::Recorder) -> $crate::Result<()>,
            discard_step() -> (),
        );
    };
    (@all $handle:ty, $this:ident, $inner:expr, $($method:ident($($argument:ident: $kind:ty),*) -> $result:ty,)*) => {
        // Clippy then refuses a new method that has a default, until it is listed above.
        #[warn(clippy::missing_trait_methods)]
        impl $crate::Instrument for $handle {$(
            fn $method(&self, $($argument: $kind),*) -> $result {
                let $this = self;
                $crate::Instrument::$method($inner, $($argument),*)
            }
        )*}
    };
}

/// How much a pass may record, so that an instrument can make room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pass {
    /// How many invocations run. For a draw, this is an estimate.
    pub invocations: u64,
    /// The most calls that one invocation makes, or `None` if it calls from a loop.
    pub calls: Option<u32>,
    /// Whether the shader may read the instrument's results. If not, it need not wait for the last step's.
    pub may_read: bool,
}

impl Pass {
    /// A pass in which each invocation records once, and may read.
    pub fn new(invocations: u64) -> Self {
        Self { invocations, calls: Some(1), may_read: true }
    }

    /// The same pass with another number of calls an invocation.
    pub fn with_calls(self, calls: Option<u32>) -> Self {
        Self { calls, ..self }
    }

    /// The same pass, with a shader that may or may not read the instrument's results.
    pub fn with_reads(self, may_read: bool) -> Self {
        Self { may_read, ..self }
    }
}

/// The two specialization constants that carry an address, as (id, value): its low half, and then its high half.
#[doc(hidden)]
pub fn address_constants(address: u64, first_id: u32) -> [(u32, u32); 2] {
    [(first_id, address as u32), (first_id.saturating_add(1), (address >> 32) as u32)]
}

/// The id of the first of each instrument's two specialization constants, in the order in which they join a shader.
#[doc(hidden)]
pub fn instrument_constant_ids() -> impl Iterator<Item = u32> {
    (1000..).step_by(2)
}

/// Whether the steps done, once this one is, are a multiple of the interval.
#[doc(hidden)]
pub fn ends_interval(step: u64, interval: Option<NonZero<u64>>) -> bool {
    interval.is_some_and(|interval| step % interval == interval.get() - 1)
}

/// Fails unless `name` can be the start of a GLSL identifier. An instrument's name is written into shaders.
#[doc(hidden)]
pub fn check_instrument_name(name: &str) -> Result<()> {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // GLSL reserves `gl_` and `__`, and we append `_suffix`.
    let is_reserved =
        name.to_ascii_lowercase().starts_with("gl_") || name.contains("__") || name.ends_with('_');
    if is_identifier && !is_reserved && name.len() <= 64 {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "{name:?} cannot name a GLSL function: use up to 64 ASCII letters and digits, starting with a letter, \
         with single underscores between them and no `gl_` in front"
    )))
}

/// An instrument's include under another name, with the ids of the two constants that hold its address.
#[doc(hidden)]
pub fn renamed_include(include: &str, default_name: &str, name: &str, first_constant_id: u32) -> String {
    let (low, high) = (first_constant_id, first_constant_id.saturating_add(1));
    format!("#define {default_name}_CONSTANT_ID_LOW {low}\n#define {default_name}_CONSTANT_ID_HIGH {high}\n{include}")
        .replace(default_name, name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_identifiers_name_instruments() {
        for name in ["fieldProbe", "probe_2"] {
            assert!(check_instrument_name(name).is_ok(), "{name}");
        }
        for name in ["", "2d", "a b", "a\n#define x", "gl_x", "a__b", "a_", "größe"] {
            assert!(check_instrument_name(name).is_err(), "{name}");
        }
    }
}
