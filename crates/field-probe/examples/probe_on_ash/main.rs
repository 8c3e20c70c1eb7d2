//! A probe on a device, a pipeline and a command buffer that are made with plain ash. The shader was compiled ahead
//! of time: it includes `probe.glsl`, and probes a sine wave whose amplitude is its push constant.

#[path = "../../generated/renderer.rs"]
mod renderer;

use std::io::Cursor;
use std::sync::Arc;

use field_core::{Device, Instrument, Pass, Work};
use field_memory::Memory;
use field_probe::{Probe, ProbeSnapshot};
use renderer::{Renderer, Result};

const SHADER: &[u8] = include_bytes!("../../generated/example.comp.spv");
const GROUPS: u32 = 1000;
const LOCAL_SIZE: u32 = 100;

fn main() -> Result<()> {
    println!("{}", run()?);
    Ok(())
}

fn run() -> Result<Arc<ProbeSnapshot>> {
    let mut renderer = Renderer::new()?;
    let Renderer { instance, physical, device, .. } = &renderer;
    // SAFETY: the renderer enabled that feature, waits for each frame, and is dropped last.
    let device = unsafe { Device::from_raw(instance, *physical, device, &["bufferDeviceAddress"], None) }?;
    let probe = Probe::builder().samples(4096).build(&Memory::new(&device)?)?;
    let words = ash::util::read_spv(&mut Cursor::new(SHADER))?;
    // SAFETY: the shader is as `load` asks.
    unsafe { renderer.load(&words, &probe.constants(0), size_of::<f32>() as u32) }?;

    for step in 0..3 {
        let (tick, amplitude) = (step + 1, (step + 1) as f32);
        let record = |commands| {
            // SAFETY: the command buffer is recording, and is submitted next.
            let mut recorder = unsafe { device.record(commands, tick) }?;
            recorder.set_step(step);
            let recorded =
                probe.before_pass(&recorder, Pass::new((GROUPS * LOCAL_SIZE).into())).and_then(|()| {
                    recorder.barrier(Work::Compute);
                    // SAFETY: the shader touches only the probe.
                    unsafe { renderer.dispatch(commands, &amplitude.to_ne_bytes(), GROUPS) };
                    probe.end_step(&recorder)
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
    Ok(probe.latest().ok_or("no snapshot has arrived")?)
}

#[test]
fn the_last_step_is_a_sine_of_amplitude_3() {
    let snapshot = run().unwrap();
    assert_eq!((snapshot.step(), snapshot.finite_count(), snapshot.samples().len()), (2, 100_000, 4096));
    assert!((snapshot.exact_min()[0] + 3.0).abs() < 0.01 && (snapshot.exact_max()[0] - 3.0).abs() < 0.01);
}
