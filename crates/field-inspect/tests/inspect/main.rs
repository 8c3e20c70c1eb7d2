//! Inspection on a real driver, against what the CPU works out.

mod edits;
mod figures;
mod random;
mod rig;
mod sampling;
mod stages;
mod tracing;
