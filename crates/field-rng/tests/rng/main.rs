//! Known answers, the distributions against theory, and the GLSL against the Rust.

mod distributions;
mod gpu;
mod known_answers;
