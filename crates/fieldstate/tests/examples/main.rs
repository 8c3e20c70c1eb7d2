//! The examples, run and checked.

mod errors;
mod fractional_noise;
mod monte_carlo;
mod n_body;
mod pictures;
mod resident_bodies;
