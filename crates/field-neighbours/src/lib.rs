#![doc = include_str!("../README.md")]

mod builder;
mod census;
mod neighbours;
mod passes;
mod positions;
mod saved;
mod shape;

pub use builder::NeighboursBuilder;
pub use census::{Census, CensusReadback};
pub use neighbours::Neighbours;
pub use positions::Positions;
