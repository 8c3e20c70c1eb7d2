//! Safe code that does what nobody should. It gets errors or right results.

use std::panic::{AssertUnwindSafe, catch_unwind};

use field_testkit::{Card, Interposer, TestGpu};
use fieldstate::*;

use crate::world::{self, CELLS};

#[test]
fn the_reads_of_a_leaked_frame_fail() -> Result<()> {
    for goes_on in [false, true] {
        let interposer = Interposer::new(Card::Real);
        let mut gpu = interposer.open()?;
        let sevens = gpu.buffer("sevens").write_once(&[7_u32; 4])?;
        let frame = gpu.frame()?;
        let read = sevens.read_async(frame.recorder(), ..)?;
        std::mem::forget(frame);
        if goes_on {
            assert!(matches!(sevens.read(&mut gpu, ..), Err(Error::DeviceLost)));
        }
        drop(gpu);
        assert!(matches!(read.poll(), Err(Error::DeviceLost)), "{:?}", read.poll());
        interposer.assert_valid();
    }
    Ok(())
}

#[test]
fn a_panic_while_recording_loses_nothing() -> Result<()> {
    let interposer = Interposer::new(Card::Real);
    {
        let mut gpu = interposer.open()?;
        let sevens = gpu.buffer("sevens").write_once(&[7_u32; CELLS])?;
        let mut read = None;
        let mut record = |recorder: &Recorder| {
            read = Some(sevens.read_async(recorder, ..)?);
            panic!("while recording")
        };
        assert!(catch_unwind(AssertUnwindSafe(|| gpu.submit_and_wait(&mut record))).is_err());
        assert_eq!(read.unwrap().wait(&mut gpu)?, [7; CELLS]);

        let mut add = world::adder("", "").build(&gpu)?;
        add.bind("next", &sevens)?.bind_with("previous", |_| -> Buffer<u32> { panic!("in a closure") })?;
        // SAFETY: it never gets as far as the device.
        let dispatch = || unsafe { gpu.frame()?.dispatch(&mut add, Threads(CELLS)) };
        assert!(catch_unwind(AssertUnwindSafe(dispatch)).is_err());
        assert_eq!((gpu.steps(), sevens.read(&mut gpu, ..)?), (0, vec![7; CELLS]));
    }
    interposer.assert_clean();
    Ok(())
}

#[test]
fn a_frame_sees_the_writes_of_a_second_memory_on_its_device() -> Result<()> {
    let interposer = Interposer::new(Card::SmallWindow);
    {
        let mut gpu = interposer.open()?;
        let second = Memory::new(gpu.device())?;
        let sevens = second.buffer("sevens").write_once(&[7_u32; CELLS])?;
        let sums = second.buffer("sums").zero_init::<u32>(CELLS)?;
        let mut add = world::adder("", "").build(&gpu)?;
        add.bind("previous", &sevens)?.bind("next", &sums)?;
        // SAFETY: there is a cell for each thread.
        unsafe { gpu.frame()?.dispatch(&mut add, Threads(CELLS)) }?;
        assert_eq!(sums.read(&mut gpu, ..)?, [8; CELLS]);
    }
    interposer.assert_clean();
    Ok(())
}

#[test]
fn a_queue_that_does_not_wait_gets_no_result() -> Result<()> {
    struct Hasty<'a>(Option<Frame<'a>>);
    impl Submit for Hasty<'_> {
        fn submit_and_wait(&mut self, record: &mut dyn FnMut(&Recorder) -> Result<()>) -> Result<()> {
            self.0.as_ref().map_or(Ok(()), |frame| record(frame.recorder()))
        }
    }
    let interposer = Interposer::new(Card::Real);
    {
        let mut gpu = interposer.open()?;
        let buffers = [gpu.buffer("local").zero_init::<u32>(4)?, gpu.buffer("cached").stream_reads(4)?];
        let pool = Pool::builder(8).build(&gpu)?;
        for mut queue in [Hasty(None), Hasty(Some(gpu.frame()?))] {
            assert!(
                buffers.iter().all(|buffer| matches!(buffer.read(&mut queue, ..), Err(Error::Invalid(_))))
            );
            assert!(matches!(pool.read(&mut queue), Err(Error::Invalid(_))));
        }
    }
    interposer.assert_clean();
    Ok(())
}

#[test]
fn things_from_another_device_are_refused() -> Result<()> {
    let interposer = Interposer::new(Card::Real);
    {
        let (mut ours, theirs) = (TestGpu::new(), interposer.open()?);
        let words = theirs.buffer("words").hosted(&[1_u32; 4])?;
        let (probe, pool) = (Probe::builder().build(&theirs)?, Pool::builder(4).build(&theirs)?);
        let stats = Stats::builder().build(&theirs)?;
        let mut target = Target::new(&theirs, [1, 1])?;
        let nothing = || field_testkit::kernel("void main() {}");
        let (mut our_kernel, mut their_kernel) = (nothing().build(&ours)?, nothing().build(&theirs)?);
        let mut outcomes = vec![
            words.read(&mut ours, ..).map(drop),
            target.read(&mut ours).map(drop),
            pool.read(&mut ours).map(drop),
            stats.read(&mut ours, 0).map(drop),
            nothing().with(&probe).build(&ours).map(drop),
            Pool::builder(4).build(&ours)?.spawn(Births::new(1).with(&words, &[1])?).map(drop),
        ];
        let mut frame = ours.frame()?;
        outcomes.push(words.read_async(frame.recorder(), ..).map(drop));
        outcomes.push(frame.clear(&mut target, [0.0; 4]));
        for instrument in [&probe as &dyn Instrument, &stats, &pool] {
            outcomes.push(instrument.before_pass(frame.recorder(), core::Pass::new(1)));
            outcomes.push(instrument.end_step(frame.recorder()));
        }
        // SAFETY: the shader does nothing.
        unsafe {
            outcomes.push(frame.dispatch(&mut their_kernel, Threads(1)));
            outcomes.push(frame.dispatch(&mut our_kernel, Indirect::new(&words, 0, 1)));
            outcomes.push(frame.dispatch(&mut our_kernel, Living(&pool)));
        }
        frame.submit()?;
        for outcome in outcomes {
            assert!(
                matches!(&outcome, Err(Error::Invalid(why)) if why.contains("another device")),
                "{outcome:?}"
            );
        }
        assert_eq!(ours.steps(), 0, "a refused dispatch is no step");
    }
    interposer.assert_clean();
    Ok(())
}

#[test]
fn writes_from_other_threads_are_never_torn() -> Result<()> {
    let interposer = Interposer::new(Card::NonCoherent);
    {
        let mut gpu = interposer.open()?;
        let cells = gpu.buffer("cells").hosted(&[1_u32; 1000])?;
        std::thread::scope(|scope| -> Result<()> {
            let writers = [2, 3].map(|value| {
                let cells = &cells;
                scope.spawn(move || (0..2000).try_for_each(|_| cells.write(0, &[value; 1000])))
            });
            while !writers.iter().all(|writer| writer.is_finished()) {
                let seen = cells.read(&mut gpu, ..)?;
                assert!(seen[0] != 0 && seen.iter().all(|&cell| cell == seen[0]));
            }
            writers.into_iter().try_for_each(|writer| writer.join().unwrap())
        })?;
        assert!(matches!(cells.read(&mut gpu, 999..)?[..], [2 | 3]));
    }
    interposer.assert_clean();
    Ok(())
}
