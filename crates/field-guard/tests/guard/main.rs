//! Guarded shaders on a real driver. No test here makes a bad access without a guard.

mod bounds;
mod calls;
mod edits;
mod images;
mod instruments;
mod loops;
mod nans;
mod prints;
mod races;
mod random;
mod reports;
mod rig;
mod safe_calls;
mod stages;
