//! Each stage of the shaders again on the CPU, written for clarity. The device must give the very same bits.

mod compare;
mod draw;
mod partial;
mod rounds;
mod targets;
mod zones;

/// Keys are in the order of their values, and the two zeros have one.
fn key_of(value: f32) -> u32 {
    let bits = if value == 0.0 { 0 } else { value.to_bits() };
    if bits >> 31 == 0 { bits | (1 << 31) } else { !bits }
}

fn value_of(key: u32) -> f32 {
    f32::from_bits(if key >> 31 == 0 { !key } else { key & !(1 << 31) })
}
