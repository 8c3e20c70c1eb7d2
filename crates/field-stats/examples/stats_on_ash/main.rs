//! Statistics on a device, a pipeline and a command buffer that are made with plain ash. The shader was compiled ahead
//! of time: it includes `stats.glsl`, and records a sine wave whose amplitude is its push constant.

#[path = "../../generated/renderer.rs"]
mod renderer;

use std::io::Cursor;

use field_core::{Device, Instrument, Pass, Work};
use field_memory::Memory;
use field_stats::{Stats, StatsSnapshot};
use renderer::{Renderer, Result};

const SHADER: &[u8] = include_bytes!("../../generated/example.comp.spv");
const GROUPS: u32 = 1000;
const LOCAL_SIZE: u32 = 100;

fn main() -> Result<()> {
    println!("{}", run()?);
    Ok(())
}

fn run() -> Result<StatsSnapshot> {
    let mut renderer = Renderer::new()?;
    let Renderer { instance, physical, device, .. } = &renderer;
    // SAFETY: the renderer enabled that feature, waits for each frame, and is dropped last.
    let device = unsafe { Device::from_raw(instance, *physical, device, &["bufferDeviceAddress"], None) }?;
    let stats = Stats::builder().build(&Memory::new(&device)?)?;
    let words = ash::util::read_spv(&mut Cursor::new(SHADER))?;
    // SAFETY: the shader is as `load` asks.
    unsafe { renderer.load(&words, &stats.constants(0), size_of::<f32>() as u32) }?;

    for step in 0..3 {
        let (tick, amplitude) = (step + 1, (step + 1) as f32);
        let record = |commands| {
            // SAFETY: the command buffer is recording, and is submitted next.
            let mut recorder = unsafe { device.record(commands, tick) }?;
            recorder.set_step(step);
            let recorded =
                stats.before_pass(&recorder, Pass::new((GROUPS * LOCAL_SIZE).into())).and_then(|()| {
                    recorder.barrier(Work::Compute);
                    // SAFETY: the shader touches only the stats.
                    unsafe { renderer.dispatch(commands, &amplitude.to_ne_bytes(), GROUPS) };
                    stats.end_step(&recorder)
                });
            recorder.end();
            Ok(recorded?)
        };
        // SAFETY: the commands are valid, and `frame` returns once they have finished.
        unsafe {
            renderer.frame(record).inspect_err(|_| device.fail(&field_core::Error::DeviceLost))?;
            device.finish(tick);
        }
    }
    Ok(stats.latest(0).ok_or("no snapshot has arrived")?)
}

#[test]
fn the_last_step_is_a_sine_of_amplitude_3() {
    let snapshot = run().unwrap();
    assert_eq!((snapshot.step(), snapshot.finite_count()), (2, 100_000));
    assert!((snapshot.variance().unwrap() - 4.5).abs() < 0.01);
    assert!((snapshot.quantile(0.75).unwrap() - 3.0 * std::f64::consts::FRAC_1_SQRT_2).abs() < 0.02);
}
