use std::sync::mpsc;
use std::time::Duration;

use field_core::Result;
use field_frame::Threads;
use field_probe::Probe;
use field_testkit::TestGpu;

use crate::{probed, sorted_sample, step};

/// Only there to turn a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

#[test]
fn settings_change_live_and_a_probe_that_is_off_reads_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().samples(16).build(&gpu)?;
    assert_eq!((probe.latest(), probe.read(&mut gpu)?.invocation_count()), (None, 0));
    let mut kernel = probed(&gpu, &probe, 50, "fieldProbe(i);")?;
    assert_eq!(step(&mut gpu, &probe, &mut kernel, Threads(500))?.samples().len(), 16);

    probe.set_samples(300)?;
    probe.set_ordinal_range(400..);
    assert_eq!(probe.read(&mut gpu)?.samples().len(), 16, "the last step stands");
    assert_eq!(
        sorted_sample(&step(&mut gpu, &probe, &mut kernel, Threads(500))?),
        (400..500).collect::<Vec<_>>()
    );

    probe.set_enabled(false);
    let bytes_read = gpu.memory().usage().bytes_read;
    assert_eq!(step(&mut gpu, &probe, &mut kernel, Threads(500))?.step(), 1);
    assert_eq!(gpu.memory().usage().bytes_read, bytes_read);

    probe.set_enabled(true);
    probe.set_ordinal_range(0..0);
    let seen = step(&mut gpu, &probe, &mut kernel, Threads(500))?;
    assert_eq!(
        (seen.step(), seen.invocation_count(), seen.accepted_count(), seen.exact_min()),
        (3, 500, 0, &[][..])
    );
    assert!(probe.set_samples(0).is_err() && probe.set_max_read_hz(Some(f64::NAN)).is_err());
    assert!(Probe::builder().name("a b").build(&gpu).is_err());
    Ok(())
}

#[test]
fn memory_and_traffic_do_not_grow_with_the_population() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().build(&gpu)?;
    let mut kernel = probed(&gpu, &probe, 64, "fieldProbe(i);")?;
    let start = gpu.memory().usage();
    step(&mut gpu, &probe, &mut kernel, Threads(64))?;
    let small = gpu.memory().usage();
    step(&mut gpu, &probe, &mut kernel, Threads(1 << 20))?;
    let large = gpu.memory().usage();
    assert_eq!(
        (large.allocations_made, large.bytes_read - small.bytes_read),
        (start.allocations_made, small.bytes_read)
    );
    Ok(())
}

#[test]
fn a_callback_gets_every_step_in_order_and_survives_its_own_panic() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().build(&gpu)?;
    let mut kernel = probed(&gpu, &probe, 1, "fieldProbe(step);")?;
    let ((sender, received), (card_sender, cards)) = (mpsc::channel(), mpsc::channel());
    probe.on_snapshot(move |seen| {
        assert_ne!(seen.step(), 3, "this consumer fails on purpose");
        sender.send((seen.step(), seen.exact_max()[0] as u64)).unwrap();
    })?;
    probe.set_max_display_hz(1e-9)?;
    probe.display(move |card| card_sender.send(card.step()).unwrap())?;
    // SAFETY: the shader touches only the probe.
    unsafe { gpu.run(&mut kernel, Threads(1), 20) }?;
    for step in (0..20).filter(|&step| step != 3) {
        assert_eq!(received.recv_timeout(PATIENCE), Ok((step, step)));
    }
    drop(probe);
    assert_eq!(cards.iter().collect::<Vec<_>>(), [0], "one card was due, and dropping ends the thread");
    let bytes_read = gpu.memory().usage().bytes_read;
    // SAFETY: as above; the kernel keeps the probe's memory alive.
    unsafe { gpu.run(&mut kernel, Threads(1), 2) }?;
    assert_eq!(gpu.memory().usage().bytes_read, bytes_read);
    Ok(())
}

#[test]
fn a_stuck_consumer_loses_snapshots_and_holds_up_nothing() -> Result<()> {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().samples(65_536).build(&gpu)?;
    let mut kernel = probed(&gpu, &probe, 1, "fieldProbe(step);")?;
    let (sender, received) = mpsc::sync_channel(0);
    probe.on_snapshot(move |seen| sender.send(seen.step()).unwrap())?;
    for _ in 0..3 {
        // SAFETY: the shader touches only the probe.
        unsafe { gpu.run(&mut kernel, Threads(1), 10) }?;
    }
    gpu.wait()?;
    assert_eq!(probe.latest().map(|seen| (seen.step(), seen.exact_max()[0])), Some((29, 29.0)));
    let steps: Vec<_> = std::iter::repeat_with(|| received.recv_timeout(PATIENCE).unwrap())
        .take_while(|&step| step < 29)
        .collect();
    assert!(steps.len() <= 8 && steps.is_sorted(), "{steps:?}");
    Ok(())
}
