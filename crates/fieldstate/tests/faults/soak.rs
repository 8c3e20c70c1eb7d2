//! A long run with constant change, after which nothing has grown.

use std::alloc::{GlobalAlloc, Layout, System};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use field_testkit::{Card, Interposer};
use fieldstate::*;

use crate::world::{self, CELLS};

const ROUNDS: u32 = 1000;
const STEPS_A_ROUND: u32 = 100;
const STEPS_A_FRAME: u32 = 25;
/// The changes repeat after this many rounds, so that measurements are of like states.
const PERIOD: u32 = 200;

struct Counting;
static HEAP_BYTES: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: it passes each call on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        HEAP_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Debug)]
struct Held {
    heap_bytes: usize,
    resident_kib: Option<u64>,
    threads: Option<u64>,
    gpu_bytes: u64,
    device_memory: Vec<u64>,
    objects: BTreeMap<&'static str, i64>,
}

/// A figure from Linux's account of this process, which includes the compiler and the driver.
fn status(field: &str) -> Option<u64> {
    let text = std::fs::read_to_string("/proc/self/status").ok()?;
    text.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok())
}

#[test]
fn a_hundred_thousand_steps_and_a_thousand_changes_leave_everything_flat() -> Result<()> {
    let interposer = Interposer::new(Card::SmallWindow);
    let mut gpu = interposer.open()?;
    let (probe, snapshots) = (Probe::builder().samples(8).build(&gpu)?, Arc::new(AtomicU64::new(0)));
    let counter = snapshots.clone();
    probe.on_snapshot(move |_| _ = counter.fetch_add(1, Relaxed))?;
    let mut add =
        world::adder(r#"{% property "fieldProbe" %}"#, "fieldProbe(sum);").with(&probe).build(&gpu)?;
    let gain = add.slot("gain")?;
    let (stats, pool) = (Stats::builder().accumulate(true).build(&gpu)?, Pool::builder(8).build(&gpu)?);
    let census = r#"{% property "fieldStats" %} {% property "fieldPool" %}
        void main() { fieldStatsRecord(0, 1.0); fieldPoolKill(fieldPoolId(fieldPoolPlace(gl_WorkGroupID.x))); }"#;
    let mut census = field_testkit::kernel(census).with(&stats).with(&pool).build(&gpu)?;
    let (mut total, mut held) = (0, Vec::new());
    for round in 0..ROUNDS {
        // Each edit changes a number, every tenth the code too, and some fail.
        let each = round % 7 + 1;
        if round % 50 == 25 {
            gain.set("no such word");
            assert!(gain.wait().is_err());
        }
        gain.set(if round % 20 < 10 { format!("{each}") } else { format!("input x {each} +") });
        gain.wait()?;
        probe.set_samples(8 + round % 4 * 8)?;
        probe.set_enabled(round % 4 == 3);
        probe.set_ordinal_range(round % 5..);
        let state = PingPong::try_from_fn(|| gpu.buffer("state").hosted(&[total; CELLS]))?;
        add.bind_with("next", state.current())?.bind_with("previous", state.previous())?;
        pool.spawn(Births::new(3))?;

        for index in 0..STEPS_A_ROUND / STEPS_A_FRAME {
            let mut frame = gpu.frame()?;
            if index == 0 {
                // SAFETY: the shader touches only its instruments.
                unsafe { frame.dispatch(&mut census, Living(&pool)) }?;
            }
            for _ in 0..STEPS_A_FRAME {
                // SAFETY: there is a cell for each thread.
                unsafe { frame.dispatch(&mut add, Threads(CELLS)) }?;
                frame.end_step()?;
            }
            frame.submit()?;
        }
        total += each * STEPS_A_ROUND;
        if round % 20 == 19 {
            assert_eq!(state.newest_after(gpu.steps()).read(&mut gpu, ..)?, [total; CELLS]);
            let bodies = 3 * (u64::from(round) + 1);
            assert_eq!(
                (stats.read(&mut gpu, 0)?.finite_count(), pool.read(&mut gpu)?.deaths),
                (bodies, bodies)
            );
            let snapshot = probe.read(&mut gpu)?;
            assert_eq!((snapshot.finite_count(), snapshot.exact_max()), (60, &[f64::from(total)][..]));
        }
        if round % PERIOD == PERIOD - 1 {
            held.push(Held {
                heap_bytes: HEAP_BYTES.load(Relaxed),
                resident_kib: status("VmRSS:"),
                threads: status("Threads:"),
                gpu_bytes: gpu.memory().usage().bytes,
                device_memory: interposer.heap_bytes(),
                objects: interposer.live(),
            });
        }
    }
    println!("{held:#?}");
    assert!(gpu.steps() == 100_000 && snapshots.load(Relaxed) > 0);
    let (early, late) = (&held[0], &held[held.len() - 1]);
    assert_eq!((&late.objects, late.threads), (&early.objects, early.threads));
    assert_eq!((late.gpu_bytes, &late.device_memory), (early.gpu_bytes, &early.device_memory));
    // Under a byte a step; and with the driver, the layer and the compiler, under 10 KiB a round.
    assert!(late.heap_bytes < early.heap_bytes + 16_000);
    assert!(late.resident_kib <= early.resident_kib.map(|kib| kib + 8000));
    drop((add, census, probe, stats, pool, gpu));
    interposer.assert_clean();
    Ok(())
}
