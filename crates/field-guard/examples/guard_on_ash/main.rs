//! A guard on a device, a pipeline and a command buffer that are made with plain ash. The shader was compiled ahead of
//! time, with its lines. Its 128 invocations write to a buffer of 100.

mod renderer;

use std::io::Cursor;

use field_core::{Device, Work};
use field_guard::{Fault, Guard, GuardedPass, Shaders};
use field_memory::Memory;
use renderer::{Renderer, Result};

const SHADER: &[u8] = include_bytes!("../../generated/example.comp.spv");
const HEAT_BYTES: u64 = 100 * size_of::<f32>() as u64;
const GROUPS: u32 = 2;
const LOCAL_SIZE: u32 = 64;

fn main() -> Result<()> {
    run()?.iter().for_each(|fault| println!("{fault}"));
    Ok(())
}

fn run() -> Result<Vec<Fault>> {
    let mut renderer = Renderer::new()?;
    let Renderer { instance, physical, device, .. } = &renderer;
    // SAFETY: the renderer enabled that feature, waits for each frame, and is dropped last.
    let device = unsafe { Device::from_raw(instance, *physical, device, &["bufferDeviceAddress"], None) }?;
    let guard = Guard::builder().quiet().build(&Memory::new(&device)?);
    let heat = renderer.buffer(HEAT_BYTES)?;
    // SAFETY: the buffer lives as long as the renderer. One from `field-memory` needs no such call.
    unsafe { guard.add_buffer("heat", heat, HEAT_BYTES) };

    let words = ash::util::read_spv(&mut Cursor::new(SHADER))?;
    let mut program = guard.program(Shaders::new("example.comp", &[&words])?)?;
    // SAFETY: the shader is as `load` asks, and the checks keep it so.
    unsafe { renderer.load(&program.stages()[0], &[], program.push_size()) }?;

    let (tick, own_push) = (1, heat.to_ne_bytes());
    let record = |commands| {
        // SAFETY: the command buffer is recording, and is submitted next.
        let recorder = unsafe { device.record(commands, tick) }?;
        let pass = GuardedPass::dispatch(&own_push, GROUPS.into(), LOCAL_SIZE);
        let dispatched = program.before_pass(&recorder, pass).map(|push| {
            recorder.barrier(Work::Compute);
            // SAFETY: these are the push constants that the guard asks for.
            unsafe { renderer.dispatch(commands, push, GROUPS) };
        });
        let recorded = dispatched.and_then(|()| program.after_pass(&recorder));
        recorder.end();
        Ok(recorded?)
    };
    // SAFETY: the commands are valid, and `frame` returns once they have finished.
    unsafe {
        renderer.frame(record).inspect_err(|_| device.fail(&field_core::Error::DeviceLost))?;
        device.finish(tick);
    }
    Ok(guard.faults())
}

#[test]
fn the_overrun_is_found_on_its_line() {
    let messages: Vec<_> = run().unwrap().iter().map(Fault::to_string).collect();
    let expected =
        "example.comp:11: warning: a write outside `heat`: index 100, length 100, at step 0, invocation 100";
    assert!(messages.len() == 1 && messages[0].starts_with(expected), "{messages:?}");
}
