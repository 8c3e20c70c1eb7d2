//! Scan, reduce and sort on a real driver, against the standard library.

mod hosts;
mod reducing;
mod refusals;
mod scanning;
mod sorting;

use bytemuck::Pod;
use field_core::{Recorder, Result, Submit};
use field_memory::Buffer;
use field_testkit::TestGpu;

/// What lies past the count, where nothing may be written.
const UNTOUCHED: u32 = 0xDEAD_BEEF;

/// Each number with the one below it and the one above.
fn around(boundaries: &[usize]) -> impl Iterator<Item = usize> {
    boundaries.iter().flat_map(|&boundary| boundary - 1..=boundary + 1)
}

/// The numbers, and then a few words that are [`UNTOUCHED`].
fn upload<T: Pod>(gpu: &TestGpu, numbers: &[T]) -> Result<Buffer<T>> {
    let words = [bytemuck::cast_slice(numbers), &[UNTOUCHED; 8]].concat();
    gpu.buffer("numbers").hosted(&bytemuck::pod_collect_to_vec(&words))
}

/// The bits of the first `count` elements. The rest must be as [`upload`] left them.
fn download<T: Pod>(gpu: &mut TestGpu, buffer: &Buffer<T>, count: usize) -> Result<Vec<u32>> {
    let mut words = bits(&buffer.read(gpu, ..)?);
    assert_eq!(words.split_off(count * size_of::<T>() / 4), [UNTOUCHED; 8], "past {count} elements");
    Ok(words)
}

fn bits<T: Pod>(numbers: &[T]) -> Vec<u32> {
    bytemuck::cast_slice(numbers).to_vec()
}

fn run(gpu: &mut TestGpu, mut record: impl FnMut(&Recorder) -> Result<()>) -> Result<()> {
    gpu.submit_and_wait(&mut record)
}

/// Unlike `assert_eq`, it does not print millions of numbers.
#[track_caller]
fn assert_same(found: &[u32], wanted: &[u32], case: &str) {
    assert_eq!(found.len(), wanted.len(), "{case}");
    if let Some(at) = found.iter().zip(wanted).position(|(found, wanted)| found != wanted) {
        panic!("{case}: element {at} of {} is {:#x}, not {:#x}", found.len(), found[at], wanted[at]);
    }
}
