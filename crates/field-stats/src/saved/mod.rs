//! The bytes of `Stats::save`: little-endian 64-bit numbers, in the order that `to_bytes` writes them.
//!
//! They are stored in checkpoints. The results are the device's words as they stand, so a change to their layout
//! needs a new version here, and a migration from this one.

mod format_1;

use std::mem::offset_of;

use crate::StatsSnapshot;
use crate::demand::Demand;
use crate::digest::Digest;
use crate::layout::{FirstInvalid, ResultStart, Shape, words_of};
use crate::results::{Decoder, FIRST_EPOCH, split};
use crate::snapshot::Counts;
use crate::totals::Totals;

const VERSION: u64 = 2;

pub(crate) struct Saved {
    pub(crate) decoder: Decoder,
    pub(crate) last_step: u64,
    pub(crate) later_demand: Demand,
    /// In the first epoch.
    pub(crate) results: Vec<u32>,
    pub(crate) totals: Option<Totals>,
}

/// Makes what the device remembers in `epoch` belong to the first, and forgets the rest.
pub(crate) fn into_first_epoch(shape: Shape, results: &mut [u32], epoch: u32) {
    for channel in 0..shape.channels {
        let first = split(shape, results, channel).0.first_invalid;
        let first = if first.epoch == epoch {
            FirstInvalid { epoch: FIRST_EPOCH, ..first }
        } else {
            FirstInvalid::default()
        };
        let at = channel as usize * shape.channel_words() + offset_of!(ResultStart, first_invalid) / 4;
        results[at..][..words_of::<FirstInvalid>()].copy_from_slice(bytemuck::cast_slice(&[first]));
    }
}

impl Saved {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let Shape { channels, sketch_size, state_slots } = self.decoder.shape;
        let names = &self.decoder.channel_names;
        let mut numbers =
            vec![VERSION, channels.into(), sketch_size.into(), state_slots.into(), self.last_step];
        numbers.extend([self.later_demand.0, (!names.is_empty()).into()]);
        for name in names {
            numbers.push(name.chars().count() as u64);
            numbers.extend(name.chars().map(u64::from));
        }
        numbers.extend(
            self.results.as_chunks().0.iter().map(|&[low, high]| u64::from(low) | u64::from(high) << 32),
        );
        numbers.push(self.totals.is_some().into());
        if let Some(totals) = &self.totals {
            numbers.push(totals.from_step);
            for accumulator in &totals.channels {
                numbers.push(accumulator.parts.len() as u64);
                accumulator.parts.iter().for_each(|part| write_part(part, &mut numbers));
            }
        }
        numbers.into_iter().flat_map(u64::to_le_bytes).collect()
    }

    /// `None` if they are damaged, or of a later version.
    pub(crate) fn from_bytes(bytes: &[u8], name: &str) -> Option<Self> {
        let (chunks, []) = bytes.as_chunks() else { return None };
        let (version, rest) = chunks.split_first()?;
        let mut reader = SavedWords { version: u64::from_le_bytes(*version), rest };
        if !(1..=VERSION).contains(&reader.version) {
            return None;
        }
        let mut small = || u32::try_from(reader.next()?).ok();
        let shape = Shape { channels: small()?, sketch_size: small()?, state_slots: small()? };
        crate::builder::check_shape(name, shape).ok()?;
        let (last_step, later_demand) = (reader.next()?, Demand(reader.since_format_2()?));
        let named = if reader.since_format_2()? == 0 { 0 } else { shape.channels };
        let channel_names = (0..named).map(|_| reader.text()).collect::<Option<_>>()?;
        let decoder = Decoder { name: name.into(), shape, channel_names };
        let results = match reader.version {
            1 => format_1::migrate(shape, &reader.words(format_1::result_words(shape))?),
            _ => reader.words(shape.result_words())?,
        };
        let newest = decoder.all(last_step, &results, FIRST_EPOCH).ok()?;
        let totals = if reader.next()? == 0 { None } else { Some(reader.totals(&newest)?) };
        reader.rest.is_empty().then_some(Self { decoder, last_step, later_demand, results, totals })
    }
}

fn write_part(part: &StatsSnapshot, numbers: &mut Vec<u64>) {
    let Counts { finite, invalid, non_zero, dropped_partials, out_of_range, steps_with_bad_slots } =
        part.counts;
    numbers.extend([part.step, part.steps]);
    numbers.extend([finite, invalid, non_zero, dropped_partials, out_of_range, steps_with_bad_slots]);
    numbers.extend(part.extremes.unwrap_or([f32::NAN; 2]).map(|end| u64::from(end.to_bits())));
    numbers.extend([part.mean, part.variance, part.sum].map(f64::to_bits));
    numbers.push(part.digest.knots().len() as u64);
    numbers.extend(part.digest.knots().iter().flat_map(|&(index, value)| [index, value.to_bits().into()]));
    numbers.extend([part.left_out, part.misplaced.to_bits()]);
}

struct SavedWords<'a> {
    version: u64,
    rest: &'a [[u8; 8]],
}

impl SavedWords<'_> {
    fn next(&mut self) -> Option<u64> {
        self.rest.split_off_first().copied().map(u64::from_le_bytes)
    }

    /// A number that format 1 lacks, and for which zero says what held then.
    fn since_format_2(&mut self) -> Option<u64> {
        if self.version == 1 { Some(0) } else { self.next() }
    }

    fn text(&mut self) -> Option<String> {
        (0..self.next()?).map(|_| char::from_u32(self.next()?.try_into().ok()?)).collect()
    }

    fn words(&mut self, count: usize) -> Option<Vec<u32>> {
        let pairs = (0..count / 2).map(|_| self.next().map(|pair| [pair as u32, (pair >> 32) as u32]));
        Some(pairs.collect::<Option<Vec<_>>>()?.into_flattened())
    }

    /// `newest` is the last step's snapshot of each channel.
    fn totals(&mut self, newest: &[StatsSnapshot]) -> Option<Totals> {
        let mut totals = Totals::new(newest.len() as u32, self.since_format_2()?);
        for (accumulator, newest) in totals.channels.iter_mut().zip(newest) {
            accumulator.parts = (0..self.next()?).map(|_| self.part(newest)).collect::<Option<_>>()?;
            accumulator.newest = Some(newest.emptied());
        }
        Some(totals)
    }

    fn part(&mut self, like: &StatsSnapshot) -> Option<StatsSnapshot> {
        Some(StatsSnapshot {
            step: self.next()?,
            steps: self.next()?,
            counts: Counts {
                finite: self.next()?,
                invalid: self.next()?,
                non_zero: self.next()?,
                dropped_partials: self.next()?,
                out_of_range: self.next()?,
                steps_with_bad_slots: self.next()?,
            },
            extremes: Some([self.next()?, self.next()?].map(|bits| f32::from_bits(bits as u32)))
                .filter(|[least, greatest]| least <= greatest),
            mean: f64::from_bits(self.next()?),
            variance: f64::from_bits(self.next()?),
            sum: f64::from_bits(self.next()?),
            digest: {
                let knots =
                    (0..self.next()?).map(|_| Some((self.next()?, f32::from_bits(self.next()? as u32))));
                Digest::try_from(knots.collect::<Option<Vec<_>>>()?).ok()?
            },
            left_out: self.since_format_2()?,
            misplaced: f64::from_bits(self.since_format_2()?),
            first_non_finite: None,
            ..like.emptied()
        })
    }
}
