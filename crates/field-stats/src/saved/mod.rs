//! The bytes of `Stats::save`: little-endian 64-bit numbers, in the order that `to_bytes` writes them.
//!
//! They are stored in checkpoints. The results are the device's words as they stand, so a change to their layout
//! needs a new version here, and a migration from this one.

use crate::StatsSnapshot;
use crate::accumulator::Accumulator;
use crate::digest::Digest;
use crate::layout::Shape;
use crate::snapshot::Counts;

const VERSION: u64 = 1;

pub(crate) struct Saved {
    pub(crate) shape: Shape,
    pub(crate) last_step: u64,
    pub(crate) results: Vec<u32>,
    pub(crate) accumulators: Vec<Accumulator>,
}

impl Saved {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let Shape { channels, sketch_size, state_slots } = self.shape;
        let mut numbers =
            vec![VERSION, channels.into(), sketch_size.into(), state_slots.into(), self.last_step];
        numbers.extend(
            self.results.as_chunks().0.iter().map(|&[low, high]| u64::from(low) | u64::from(high) << 32),
        );
        numbers.push((!self.accumulators.is_empty()).into());
        for Accumulator(parts) in &self.accumulators {
            numbers.push(parts.len() as u64);
            for part in parts {
                let Counts {
                    finite,
                    invalid,
                    non_zero,
                    dropped_partials,
                    out_of_range,
                    steps_with_bad_slots,
                } = part.counts;
                numbers.extend([
                    part.step,
                    part.steps,
                    finite,
                    invalid,
                    non_zero,
                    dropped_partials,
                    out_of_range,
                    steps_with_bad_slots,
                ]);
                numbers.extend(part.extremes.unwrap_or([f32::NAN; 2]).map(|end| u64::from(end.to_bits())));
                numbers.extend([part.mean, part.variance, part.sum].map(f64::to_bits));
                numbers.push(part.digest.knots().len() as u64);
                numbers.extend(
                    part.digest.knots().iter().flat_map(|&(index, value)| [index, value.to_bits().into()]),
                );
            }
        }
        numbers.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    pub(crate) fn from_bytes(bytes: &[u8], name: &str) -> Option<Self> {
        let (chunks, []) = bytes.as_chunks() else { return None };
        let mut numbers = chunks.iter().map(|&chunk| u64::from_le_bytes(chunk));
        let mut next = || numbers.next();
        next().filter(|&version| version == VERSION)?;
        let mut small = || next().filter(|&number| number <= 256).map(|number| number as u32);
        let shape = Shape { channels: small()?, sketch_size: small()?, state_slots: small()? };
        let last_step = next()?;
        let results =
            (0..shape.result_words() / 2).map(|_| next().map(|pair| [pair as u32, (pair >> 32) as u32]));
        let results = results.collect::<Option<Vec<_>>>()?.into_flattened();
        let mut accumulators = Vec::new();
        for channel in 0..if next()? == 0 { 0 } else { shape.channels } {
            let parts = (0..next()?).map(|_| {
                Some(StatsSnapshot {
                    name: name.into(),
                    channel,
                    sketch_size: shape.sketch_size,
                    step: next()?,
                    steps: next()?,
                    counts: Counts {
                        finite: next()?,
                        invalid: next()?,
                        non_zero: next()?,
                        dropped_partials: next()?,
                        out_of_range: next()?,
                        steps_with_bad_slots: next()?,
                    },
                    extremes: Some([next()?, next()?].map(|bits| f32::from_bits(bits as u32)))
                        .filter(|[least, greatest]| least <= greatest),
                    mean: f64::from_bits(next()?),
                    variance: f64::from_bits(next()?),
                    sum: f64::from_bits(next()?),
                    digest: {
                        let knots = (0..next()?).map(|_| Some((next()?, f32::from_bits(next()? as u32))));
                        Digest::try_from(knots.collect::<Option<Vec<_>>>()?).ok()?
                    },
                })
            });
            accumulators.push(Accumulator(parts.collect::<Option<_>>()?));
        }
        next().is_none().then_some(Self { shape, last_step, results, accumulators })
    }
}
