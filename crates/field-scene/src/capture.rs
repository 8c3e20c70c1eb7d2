//! A capture as an array that holds each of its numbers exactly.

use field_checkpoint::{Field, ItemType, Scalar};
use field_inspect::{Capture, Kind, Number};

/// The type of the array's items, and their bytes. It has the capture's shape.
///
/// A number is NaN where its line did not run. No float holds every 64-bit integer, so each of those is a record of its
/// `value` and of `ran`, which is 1 or 0.
pub fn capture_array(capture: &Capture) -> (ItemType, Vec<u8>) {
    let floats = capture.values();
    match capture.kind() {
        Kind::Int64 => wide_integers(capture, Scalar::I64),
        Kind::Uint64 => wide_integers(capture, Scalar::U64),
        Kind::Float => {
            (ItemType::Number(Scalar::F32), floats.flat_map(|it| (it as f32).to_le_bytes()).collect())
        }
        _ => (ItemType::Number(Scalar::F64), floats.flat_map(f64::to_le_bytes).collect()),
    }
}

fn wide_integers(capture: &Capture, scalar: Scalar) -> (ItemType, Vec<u8>) {
    let field =
        |name: &str, scalar| Field { name: name.into(), ty: ItemType::Number(scalar), shape: Vec::new() };
    let bytes = capture.numbers().flat_map(|number| {
        let bits = if let Some(Number::Whole(whole)) = number { whole as u64 } else { 0 };
        bits.to_le_bytes().into_iter().chain([number.is_some().into()])
    });
    (ItemType::Record(vec![field("value", scalar), field("ran", Scalar::U8)]), bytes.collect())
}
