//! The device against the twins, on both sides of each threshold in the plan.

use std::collections::BTreeMap;

use fastrand::Rng;
use field_core::{Instrument, Pass, Result};
use field_frame::{Folded, Kernel, Threads};
use field_testkit::{TestGpu, kernel};

use super::rounds::MOST_SORTED;
use super::{draw, partial, rounds};
use crate::demand::Demand;
use crate::layout::{MOST_ROUNDS, ResultStart};
use crate::passes::Passes;
use crate::plan::Plan;
use crate::results::split;
use crate::steps::seed;
use crate::{Stats, StatsBuilder};

/// Each invocation makes one call, or none, and notes which lanes were with it.
const RECORD: &str = r#"{% property "fieldStats" %}
    layout(local_size_x = 96) in;
    struct Call { float value; uint channel; };
    layout(buffer_reference) buffer Calls { Call a[]; };
    layout(buffer_reference) buffer Uints { uint a[]; };
    layout(push_constant) uniform Push { Calls calls; Uints companies; uint count; };
    void main() {
        uint i = fieldIndex();
        if (i >= count || calls.a[i].channel == ~0u) return;
        companies.a[i] = 4u * subgroupBroadcastFirst(i) + gl_SubgroupInvocationID / 32u;
        fieldStatsRecord(calls.a[i].channel, calls.a[i].value);
    }"#;
const NO_CALL: u32 = u32::MAX;

type Distribution = fn(&mut Rng) -> f32;

fn bell(random: &mut Rng) -> f32 {
    (0..4).map(|_| random.f32() - 0.5).sum()
}

const SMOOTH: Distribution = bell;
const TIES: Distribution = |random| random.u8(..10).into();
const TIE_AND_OUTLIERS: Distribution = |random| match random.u32(..4096) {
    0 => bell(random) * 1e15,
    1..1000 => 0.6,
    _ => 0.7 + 0.3 * bell(random),
};
/// With NaNs, Infs and denormals.
const ANY_BITS: Distribution = |random| f32::from_bits(random.u32(..));
/// Hundreds of pairs of neighbouring floats, each with a stranger nearby, which takes the most rounds.
const TIGHT_PAIRS: Distribution = |random| {
    let pair = 0x0100_0000 + random.u32(..130) * 0x00e5_1237;
    f32::from_bits(pair + if random.u8(..8) == 0 { 1 << random.u32(..22) } else { random.u32(..2) })
};
const SOURCES: [Distribution; 5] = [SMOOTH, TIES, TIE_AND_OUTLIERS, ANY_BITS, TIGHT_PAIRS];

/// What one channel was given in a step.
#[derive(Clone, Default)]
struct Given {
    /// By pass and company of lanes.
    partials: BTreeMap<(u32, u32), Vec<f32>>,
    /// Each with its call's hash.
    finite: Vec<(u32, f32)>,
}

struct Rig {
    kernel: Kernel,
    stats: Stats,
    random: Rng,
    most_rounds: u32,
    /// What the device's `roundEven` does.
    round: fn(f64) -> f64,
    gpu: TestGpu,
}

/// With subgroups of 16, Debian 12's lavapipe takes halves away from zero.
fn rounding_of(gpu: &mut TestGpu) -> Result<fn(f64) -> f64> {
    let source = "layout(local_size_x = 1) in;
        layout(buffer_reference) buffer Number { float value; };
        layout(push_constant) uniform Push { Number number; };
        void main() { number.value = roundEven(number.value); }";
    let number = gpu.memory().buffer("number").write_once(&[2.5_f32])?;
    let mut kernel = kernel(source).build(gpu)?;
    kernel.bind("number", &number)?;
    let mut frame = gpu.frame()?;
    // SAFETY: the shader touches one float, which the buffer holds.
    unsafe { frame.dispatch(&mut kernel, Threads(1)) }?;
    frame.submit()?;
    Ok(if number.read(gpu, ..)? == [3.0] { f64::round } else { f64::round_ties_even })
}

impl Rig {
    fn new(builder: StatsBuilder, in_one_dispatch: bool) -> Result<Self> {
        let mut gpu = TestGpu::new();
        let stats = builder.build(&gpu)?;
        stats.recording.state.lock().steps.passes = Passes::with_rounds(stats.device(), in_one_dispatch)?;
        let kernel = kernel(RECORD).with(&stats).build(&gpu)?;
        let round = rounding_of(&mut gpu)?;
        Ok(Self { kernel, stats, random: Rng::with_seed(7), most_rounds: 0, round, gpu })
    }

    fn calls(&mut self, count: u32, source: Distribution, channel: impl Fn(u32) -> u32) -> Vec<(u32, f32)> {
        (0..count).map(|i| (channel(i), source(&mut self.random))).collect()
    }

    /// Records a step of these passes, compares every channel, and returns how many values each kept.
    fn check(&mut self, passes: &[Vec<(u32, f32)>]) -> Result<Vec<u32>> {
        let recording = self.stats.recording.clone();
        let (step, later) = (self.gpu.steps(), recording.state.lock().steps.later_demand);
        let (memory, mut companies) = (self.gpu.memory().clone(), Vec::new());
        let mut frame = self.gpu.frame()?;
        for calls in passes {
            let words: Vec<_> = calls.iter().map(|&(channel, value)| [value.to_bits(), channel]).collect();
            let noted = memory.buffer("companies").zero_init::<u32>(calls.len())?;
            self.kernel.bind("calls", memory.buffer("calls").write_once(&words)?)?;
            self.kernel.bind("companies", &noted)?.bind("count", calls.len() as u32)?;
            // SAFETY: the shader stops at the count, which both buffers hold.
            unsafe { frame.dispatch(&mut self.kernel, Folded(calls.len() as u32)) }?;
            companies.push(noted);
        }
        frame.submit()?;
        let companies: Vec<_> =
            companies.iter().map(|noted| noted.read(&mut self.gpu, ..)).collect::<Result<_>>()?;
        let results = recording.results.read(&mut self.gpu, ..)?;

        let (shape, keep) = (recording.decoder.shape, recording.keep);
        let mut channels = vec![Given::default(); shape.channels as usize];
        for ((pass, calls), companies) in (1..).zip(passes).zip(&companies) {
            for ((i, &(channel, value)), company) in (0..).zip(calls).zip(companies) {
                let Some(Given { partials, finite }) = channels.get_mut(channel as usize) else { continue };
                partials.entry((pass, *company)).or_default().push(value);
                finite.extend(value.is_finite().then(|| (draw::first_hash(seed(step, pass), i), value)));
            }
        }
        let first_demand = Demand::of(Pass::new(passes[0].len().next_multiple_of(96) as u64));
        let (ladder, share) = (Plan { shape, keep }.ladder(first_demand.plus(later)), keep / shape.channels);
        let is_within_keep = channels.iter().map(|given| given.finite.len()).sum::<usize>() <= keep as usize;
        let round = self.round;
        let compare = |(channel, Given { partials, finite })| {
            let (seen, entries) = split(shape, &results, channel);
            let sums = |it: ResultStart| (it.finite, it.invalid, it.zeros, it.exponent, it.sum, it.squares);
            let label = format!("step {step}, channel {channel}, {} values", finite.len());
            assert_eq!(
                sums(seen),
                sums(partial::summary(&partials.into_values().collect::<Vec<_>>(), round)),
                "{label}"
            );

            let values = finite.iter().map(|call| call.1);
            let extremes = [f32::min, f32::max].map(|pick| values.clone().reduce(pick).unwrap_or(0.0));
            let kept = match is_within_keep || finite.len() <= share as usize {
                true => values.collect(),
                false => draw::draw(finite.iter().copied(), &ladder, share),
            };
            assert_eq!(
                ([seen.for_shaders.min, seen.for_shaders.max], seen.kept as usize),
                (extremes, kept.len()),
                "{label}"
            );
            let (expected, rounds) = rounds::sketch(&kept, extremes, shape.targets());
            assert_eq!(
                entries.iter().zip(&expected).find(|(seen, expected)| seen != expected),
                None,
                "{label}"
            );
            self.most_rounds = self.most_rounds.max(rounds);
            seen.kept
        };
        Ok((0..).zip(channels).map(compare).collect())
    }
}

fn every_source_around_each_size(in_one_dispatch: bool) -> Result<()> {
    let mut rig = Rig::new(Stats::builder(), in_one_dispatch)?;
    // The targets, a tile, the sort, a tile for each row and shard, and the room that there always is.
    for threshold in [1, 768, 1024, MOST_SORTED, 8192, 16_384, 1 << 18] {
        for (source, count) in
            SOURCES.into_iter().flat_map(|source| [(source, threshold), (source, threshold + 1)])
        {
            let calls = rig.calls(count, source, |_| 0);
            rig.check(&[calls])?;
        }
    }
    assert!((6..=MOST_ROUNDS).contains(&rig.most_rounds), "{} rounds", rig.most_rounds);
    Ok(())
}

#[test]
fn the_sort_matches_with_each_number_of_merges() -> Result<()> {
    let mut rig = usual_rig(Stats::builder())?;
    for count in (1..MOST_SORTED.ilog2()).flat_map(|doublings| [1 << doublings, (1 << doublings) + 1]) {
        for source in [ANY_BITS, TIE_AND_OUTLIERS] {
            let calls = rig.calls(count, source, |_| 0);
            rig.check(&[calls])?;
        }
    }
    Ok(())
}

#[test]
fn rounds_one_by_one_match_at_every_size() -> Result<()> {
    every_source_around_each_size(false)
}

#[test]
fn rounds_in_one_dispatch_match_at_every_size() -> Result<()> {
    every_source_around_each_size(true)
}

/// Where only a GPU has the passes in one dispatch, as it is for users.
fn usual_rig(builder: StatsBuilder) -> Result<Rig> {
    let rig = Rig::new(builder, false)?;
    rig.stats.recording.state.lock().steps.passes = Passes::new(rig.stats.device())?;
    Ok(rig)
}

#[test]
fn small_sketches_match() -> Result<()> {
    for sketch_size in [16, 128] {
        let mut rig = usual_rig(Stats::builder().sketch_size(sketch_size))?;
        for (source, count) in SOURCES.into_iter().zip([47, 49, 5000, 30_000, 30_000]) {
            let calls = rig.calls(count, source, |_| 0);
            rig.check(&[calls])?;
        }
    }
    Ok(())
}

#[test]
fn any_lanes_naming_any_channels_match() -> Result<()> {
    // On both sides of where the shards become fewer.
    for channels in [2, 4, 5, 16, 17, 64] {
        let mut rig = usual_rig(Stats::builder().channels(channels))?;
        let patterns: [&dyn Fn(u32) -> u32; 4] = [
            &|i| i % (channels + 2),
            &|i| i / 1000 % channels,
            // From no lane of a subgroup to all, and so on both sides of a team of six.
            &|i| if draw::first_hash(0, i) % 40 < i / 500 % 41 { i / 20_000 } else { NO_CALL },
            &|i| if i % 7 < 2 { channels - 1 } else { 0 },
        ];
        for (pattern, source) in patterns.into_iter().zip([ANY_BITS, TIE_AND_OUTLIERS, ANY_BITS, SMOOTH]) {
            let calls = rig.calls(40_000, source, pattern);
            rig.check(&[calls])?;
        }
    }
    Ok(())
}

#[test]
fn all_values_are_kept_up_to_keep_and_match_past_it() -> Result<()> {
    for (keep, channels) in [(1, 1), (1500, 1), (30_000, 1), (30_000, 5)] {
        let mut rig = usual_rig(Stats::builder().keep(keep).channels(channels))?;
        for (count, source) in
            [keep, keep + 1, 3 * keep, 200_000, keep].into_iter().zip(SOURCES.into_iter().rev())
        {
            let calls = rig.calls(count, source, |i| (i / 64 % 16).saturating_sub(16 - channels));
            let finite = calls.iter().filter(|call| call.1.is_finite()).count() as u32;
            let kept: u32 = rig.check(&[calls])?.iter().sum();
            assert!(
                if finite <= keep { kept == finite } else { kept <= keep },
                "{kept} of {finite}, keeping {keep}"
            );
        }
    }
    Ok(())
}

#[test]
fn whole_subgroups_match_on_both_sides_of_each_shortcut() -> Result<()> {
    const LEAST_ORDINARY: u32 = 63 << 23;
    let kinds: [fn(u32, &mut Rng) -> f32; 10] = [
        |_, random| bell(random),
        |_, random| -1.0 - random.f32(),
        |_, random| bell(random) * 2.0_f32.powi(random.i32(-40..0)),
        |_, random| [0.0, -0.0][random.usize(..2)],
        |_, random| if random.u8(..20) == 0 { -0.0 } else { bell(random) },
        |_, random| f32::from_bits(LEAST_ORDINARY + random.u32(..2)),
        |_, random| f32::from_bits(LEAST_ORDINARY - u32::from(random.u8(..20) == 0)),
        |_, random| if random.u8(..40) == 0 { f32::NAN } else { bell(random) },
        |i, _| i as f32 * 1e-5,
        |i, _| i as f32 * -1e-5,
    ];
    let mut rig = usual_rig(Stats::builder().keep(2000).channels(kinds.len() as u32))?;
    // Within `keep`, and then so far past it that every stream has gaps, and the low words of the sums wrap.
    for count in [1920, 960_000] {
        let channel = |i| i / 96 % kinds.len() as u32;
        let calls =
            (0..count).map(|i| (channel(i), kinds[channel(i) as usize](i, &mut rig.random))).collect();
        rig.check(&[calls])?;
    }
    Ok(())
}

#[test]
fn channels_that_come_late_take_their_shares_back_from_one_that_borrowed_all() -> Result<()> {
    // So large that the shares cannot be met from the spare pages.
    const KEEP: u32 = 1 << 20;
    let mut rig = usual_rig(Stats::builder().keep(KEEP).channels(4))?;
    let flood = rig.calls(KEEP + 100_000, SMOOTH, |_| 2);
    let late = rig.calls(3 * KEEP / 4, TIE_AND_OUTLIERS, |i| [0, 1, 3][i as usize / 256 % 3]);
    let kept = rig.check(&[flood, late])?;
    assert_eq!([kept[0], kept[1], kept[3]], [KEEP / 4; 3]);
    assert!((KEEP / 10..=KEEP / 4).contains(&kept[2]), "{kept:?}");
    Ok(())
}

#[test]
fn a_step_that_outgrows_its_room_and_then_keep_matches() -> Result<()> {
    for channels in [1, 3] {
        let mut rig = usual_rig(Stats::builder().keep(400_000).channels(channels))?;
        let passes: Vec<_> = (0..3).map(|_| rig.calls(170_000, SMOOTH, |i| i / 96 % channels)).collect();
        assert_eq!(rig.check(&passes[..2])?.iter().sum::<u32>(), 340_000);
        let [unforeseen, foreseen] =
            [rig.check(&passes)?, rig.check(&passes)?].map(|kept| kept.iter().sum::<u32>());
        assert!(unforeseen > 10_000 && foreseen > 360_000, "{unforeseen}, then {foreseen}");
    }
    Ok(())
}

#[test]
fn common_data_takes_few_rounds() {
    let mut random = Rng::with_seed(1);
    let speed: Distribution = |random| (0..3).map(|_| bell(random).powi(2)).sum::<f32>().sqrt();
    for (source, most) in [(speed, 1), (SMOOTH, 2), (TIES, 2), (TIE_AND_OUTLIERS, 3)] {
        let values: Vec<_> = (0..1 << 19).map(|_| source(&mut random)).collect();
        let extremes = [f32::min, f32::max].map(|pick| values.iter().copied().reduce(pick).unwrap());
        let rounds = rounds::sketch(&values, extremes, 768).1;
        assert!(rounds <= most, "{rounds} rounds, not {most}");
    }
}
