//! Recording from loops, which drivers compile quite differently from single calls.

use field_core::Result;
use field_stats::Stats;
use field_testkit::TestGpu;

use crate::{Truth, recording, run};

const CHANNELS: u32 = 64;

/// Runs `body` with a random `x`, and compares every channel with the (channel, factor of `x`) that `calls` gives.
fn check(body: &str, calls: impl Fn(u32) -> Vec<(u32, f32)>) -> Result<()> {
    let mut gpu = TestGpu::new();
    // On a GPU, enough that many subgroups fill the pages at once. The last subgroup is not whole.
    let count: u32 = if gpu.device().properties().is_cpu() { 3_001 } else { 100_001 };
    let stats = Stats::builder().channels(CHANNELS).build(&gpu)?;
    let mut kernel = recording(&gpu, &stats, 256, &format!("float x = data.a[i]; {body}"))?;
    let mut random = fastrand::Rng::with_seed(64);
    // The second step's extremes lie within the first's, and it has no zeros.
    for (least, width) in [(-1.0, 4.0), (0.25, 1.0)] {
        let data: Vec<f32> = (0..count).map(|_| least + width * random.u16(..1024) as f32 / 1024.0).collect();
        kernel.bind("data", gpu.buffer("data").hosted(&data)?)?;
        run(&mut gpu, &mut kernel, count, 1)?;
        let mut channels = vec![Vec::new(); CHANNELS as usize];
        for (i, x) in (0..).zip(data) {
            calls(i).into_iter().for_each(|(channel, factor)| channels[channel as usize].push(x * factor));
        }
        for (channel, values) in (0..).zip(&channels) {
            let (seen, truth) = (stats.read(&mut gpu, channel)?, Truth::new(values));
            truth.check_moments(&seen, &format!("channel {channel}"));
            assert!(truth.rank_error(0.5, seen.quantile(0.5).unwrap()) <= 0.007, "channel {channel}");
        }
    }
    Ok(())
}

#[test]
fn all_lanes_go_through_the_same_channels() -> Result<()> {
    check("for (uint c = 0; c < 64; c++) fieldStatsRecord(c, x * (1.0 + 0.125 * c));", |_| {
        (0..CHANNELS).map(|c| (c, 1.0 + 0.125 * c as f32)).collect()
    })
}

#[test]
fn lanes_go_through_channels_of_their_own_in_a_divergent_branch() -> Result<()> {
    let body = "uint first = i / 1000 % 2 == 0 ? i % 61 : 7;
        if (i % 3 != 1) {
            if (subgroupBallot(first != subgroupBroadcastFirst(first)) == uvec4(0)) {
                fieldStatsRecordVec4(first, x * vec4(1, 2, 3, 4));
            } else {
                for (uint k = 0; k < 4; k++) fieldStatsRecord(first + k, x * (k + 1));
            }
        }";
    check(body, |i| {
        let first = if i / 1000 % 2 == 0 { i % 61 } else { 7 };
        (0..if i % 3 == 1 { 0 } else { 4 }).map(|k| (first + k, (k + 1) as f32)).collect()
    })
}

#[test]
fn a_call_leaves_a_long_loop_all_its_trips() -> Result<()> {
    let mut gpu = TestGpu::new();
    let stats = Stats::builder().channels(8).build(&gpu)?;
    let body =
        "float s = 0.0; for (uint k = 0; k < 30000 + step; k++) fieldStatsRecord(i % 8, ++s); data.a[i] = s;";
    let (mut kernel, trips) = (recording(&gpu, &stats, 16, body)?, gpu.buffer("trips").zero_init::<f32>(16)?);
    run(&mut gpu, kernel.bind("data", &trips)?, 16, 1)?;
    assert_eq!(trips.read(&mut gpu, ..)?, [30_000.0; 16]);
    let seen = stats.read(&mut gpu, 7)?;
    assert_eq!((seen.kept_count(), seen.mean()), (60_000, Some(15_000.5)));
    Ok(())
}
