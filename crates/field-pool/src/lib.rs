#![doc = include_str!("../README.md")]

mod births;
mod counters;
mod layout;
mod passes;
mod pool;
mod requests;
mod saved;
mod shapes;

pub use births::{BirthIds, Births, Id};
pub use counters::{Counters, CountersReadback};
pub use pool::{Pool, PoolBuilder};
