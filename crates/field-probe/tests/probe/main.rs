//! The probe on a real driver.

mod counts;
mod host;
mod sampling;
mod stages;

use field_core::Result;
use field_frame::{Gpu, Grid, Kernel};
use field_probe::{Probe, ProbeSnapshot};
use field_testkit::{TestGpu, kernel};

/// A kernel that runs `body` with `i`, its index, and `step`.
fn probed(gpu: &Gpu, probe: &Probe, local_size: u32, body: &str) -> Result<Kernel> {
    let glsl = format!(
        r#"{{% property "fieldProbe" %}}
        layout(local_size_x = {local_size}) in;
        layout(push_constant) uniform Push {{ uint step; }};
        const float NAN = uintBitsToFloat(0x7fc00000u), INF = uintBitsToFloat(0x7f800000u);
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"#
    );
    let mut kernel = kernel(&glsl).with(probe).build(gpu)?;
    kernel.bind_with("step", |step| step as u32)?;
    Ok(kernel)
}

fn step(
    gpu: &mut TestGpu,
    probe: &Probe,
    kernel: &mut Kernel,
    grid: impl Into<Grid>,
) -> Result<ProbeSnapshot> {
    // SAFETY: these shaders touch only the probe.
    unsafe { gpu.run(kernel, grid, 1) }?;
    probe.read(gpu)
}

/// The first step of a new probe with 4,096 samples, over exactly `threads` invocations.
fn once(gpu: &mut TestGpu, threads: u32, body: &str) -> Result<ProbeSnapshot> {
    let probe = Probe::builder().samples(4096).build(gpu)?;
    let mut kernel = probed(gpu, &probe, 64, &format!("if (i >= {threads}u) return; {body}"))?;
    step(gpu, &probe, &mut kernel, field_frame::Threads(threads))
}

fn sorted_sample(snapshot: &ProbeSnapshot) -> Vec<u32> {
    let mut values: Vec<_> = snapshot.samples().map(|sample| sample[0] as u32).collect();
    values.sort_unstable();
    values
}
