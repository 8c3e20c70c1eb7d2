//! Adds up a million numbers through the typed wrapper of `group_sums.comp`, with no shader compiler at run time.
//!
//! `cargo run -p field-build --example typed_sums`

use std::error::Error;

use field_frame::{Gpu, Threads};
use field_guard::Guard;
use shaders::group_sums::{Kernel, Params, WORKGROUP_SIZE};

mod shaders {
    // With a build script of your own, this is `include!(concat!(env!("OUT_DIR"), "/shaders.rs"))`.
    include!("../generated/shaders.rs");
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut gpu = Gpu::new()?;
    let guard = Guard::new(&gpu);
    let mut group_sums = Kernel::with(&gpu, |builder| builder.guard(&guard))?;
    let numbers: Vec<f32> = (0..1_000_000).map(|i| (i % 10) as f32).collect();

    // Each pass leaves one sum for each workgroup, until there is one in all.
    let mut values = gpu.buffer("numbers").write_once(&numbers)?;
    while values.len() > 1 {
        let sums = gpu.buffer("sums").zero_init(values.len().div_ceil(WORKGROUP_SIZE[0] as usize))?;
        let params = Params { count: values.len() as u32, values: &values, sums: &sums };
        group_sums.run_guarded(&mut gpu, Threads(params.count), &params)?;
        values = sums;
    }

    println!("GPU {}, CPU {}", values.read(&mut gpu, ..)?[0], numbers.iter().sum::<f32>());
    Ok(())
}
