//! How large a program may be. Passing a limit is an error in the report.

/// Bytes of program text.
pub const TEXT_BYTES: usize = 256 * 1024;

/// Definitions calling one another, from the outermost to the innermost.
pub const CALL_DEPTH: usize = 64;

/// Words run, once every call is inlined.
pub const EXPANDED_WORDS: usize = 100_000;

/// Distinct operations that the result depends on.
pub const OPERATIONS: usize = 10_000;

/// Noise samples that the result depends on. An octave of `fbm3` or `fbm4` is one.
pub const NOISE_SAMPLES: usize = 512;

/// Messages of each severity that a report lists. It counts the rest.
pub const MESSAGES: usize = 20;
