//! Buffers and images on a real driver.

mod images;
mod in_flight;
mod policies;

use field_memory::Policy;

const POLICIES: [Policy; 6] = [
    Policy::Hosted,
    Policy::WriteOnce,
    Policy::ZeroInit,
    Policy::StreamReads,
    Policy::StreamWrites,
    Policy::DebugReads,
];
