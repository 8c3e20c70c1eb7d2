//! Sorts, a scan and a sum of random 32-bit numbers.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash::vk;
use field_core::{Recorder, Work};
use field_frame::Gpu;
use field_memory::Buffer;
use field_sort::{Reduce, Reduction, Scan, Sort};

use crate::measure::gpu_time;

/// One of the primitives.
#[derive(Clone, Copy, PartialEq)]
pub enum Primitive {
    /// A sort of keys with values.
    Pairs,
    /// A sort of keys alone.
    Keys,
    /// An exclusive scan into another buffer.
    Scan,
    /// A sum.
    Sum,
}

impl Primitive {
    /// Each of them.
    pub const ALL: [Self; 4] = [Self::Pairs, Self::Keys, Self::Scan, Self::Sum];

    /// As tables and the peers' programs name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pairs => "sort of pairs",
            Self::Keys => "sort of keys",
            Self::Scan => "scan",
            Self::Sum => "sum",
        }
    }
}

/// The numbers, and what works on them.
pub struct Numbers {
    numbers: Vec<u32>,
    /// The numbers and their indices, which stay as they are.
    fresh: [Buffer<u32>; 2],
    /// The keys or the sums, and the values.
    results: [Buffer<u32>; 2],
    sort: Sort,
    scan: Scan,
    reduce: Reduce,
}

impl Numbers {
    /// Uniform over all 32 bits.
    pub fn new(gpu: &Gpu, count: u32) -> Result<Self> {
        let numbers: Vec<u32> = (0..count).map(|index| field_rng::bits(1, index.into(), 0)[0]).collect();
        let result = |name: &str| gpu.buffer(name).zero_init(numbers.len());
        Ok(Self {
            fresh: [
                gpu.buffer("numbers").write_once(&numbers)?,
                gpu.buffer("indices").write_once(&Vec::from_iter(0..count))?,
            ],
            results: [result("keys")?, result("values")?],
            sort: Sort::new(gpu)?,
            scan: Scan::new(gpu)?,
            reduce: Reduce::new(gpu)?,
            numbers,
        })
    }

    /// The GPU time of one run, out of this many in a frame. A sort is timed apart from the copy that shuffles it again.
    pub fn time(&mut self, gpu: &mut Gpu, primitive: Primitive, runs: u32) -> Result<Duration> {
        let Self { fresh, results, sort, scan, reduce, .. } = self;
        let (is_sort, [keys, values]) = (matches!(primitive, Primitive::Pairs | Primitive::Keys), &*results);
        gpu.set_pass_timing(is_sort);
        let timing = gpu_time(gpu, |frame| {
            for _ in 0..runs {
                if is_sort {
                    frame.pass("copy", |recorder| {
                        (0..2).try_for_each(|it| copy(recorder, &fresh[it], &results[it]))
                    })?;
                }
                frame.pass(primitive.name(), |recorder| match primitive {
                    Primitive::Pairs => sort.pairs(recorder, keys, values),
                    Primitive::Keys => sort.keys(recorder, keys),
                    Primitive::Scan => scan.record(recorder, &fresh[0], keys),
                    Primitive::Sum => reduce.record(recorder, Reduction::Sum, &fresh[0], keys),
                })?;
            }
            Ok(())
        });
        gpu.set_pass_timing(false);
        let timing = timing?;
        let own = timing.passes.iter().find(|pass| &*pass.name == primitive.name());
        Ok(if is_sort {
            own.map(|pass| pass.total / pass.runs as u32).context("it was not timed")?
        } else {
            timing.total / runs
        })
    }

    /// Compares all that the last run wrote with the CPU's result.
    pub fn check(&self, gpu: &mut Gpu, primitive: Primitive) -> Result<()> {
        let (found, numbers) = (self.results[0].read(gpu, ..)?, &self.numbers);
        let is_right = match primitive {
            Primitive::Pairs => {
                let values = self.results[1].read(gpu, ..)?;
                let pairs = || found.iter().zip(&values);
                pairs().is_sorted_by(|a, b| a < b)
                    && pairs().all(|(key, &index)| numbers.get(index as usize) == Some(key))
            }
            Primitive::Keys => {
                let mut wanted = numbers.clone();
                wanted.sort_unstable();
                found == wanted
            }
            Primitive::Scan => {
                let sums = numbers
                    .iter()
                    .scan(0_u32, |sum, &next| Some(std::mem::replace(sum, sum.wrapping_add(next))));
                sums.eq(found)
            }
            Primitive::Sum => numbers.iter().copied().fold(0, u32::wrapping_add) == found[0],
        };
        ensure!(is_right, "the {} of {} numbers is wrong", primitive.name(), numbers.len());
        Ok(())
    }
}

fn copy(recorder: &Recorder, from: &Buffer<u32>, to: &Buffer<u32>) -> field_core::Result<()> {
    from.memory().record_transfers(recorder)?;
    recorder.barrier(Work::Transfer);
    let whole = [vk::BufferCopy::default().size(from.bytes())];
    // SAFETY: the recorder is recording, and the buffers are distinct and of one size.
    unsafe { recorder.device().raw().cmd_copy_buffer(recorder.commands(), from.raw(), to.raw(), &whole) };
    Ok(())
}
