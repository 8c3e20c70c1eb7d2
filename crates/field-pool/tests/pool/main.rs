//! Pools on a real driver, against a model on the CPU.

mod from_cpu;
mod from_shaders;
mod model;
mod passes;
mod saving;

use field_core::Result;
use field_frame::{Kernel, Living};
use field_pool::{Counters, Id, Pool};
use field_testkit::{TestGpu, kernel};

/// A kernel in groups of 64 on the default pool, with `i` its invocation's index.
fn pool_kernel(gpu: &TestGpu, pool: &Pool, declarations: &str, body: &str) -> Result<Kernel> {
    let shader = format!(
        "{{% property \"fieldPool\" %}}\nlayout(local_size_x = 64) in;\n{declarations}\n\
         void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    );
    kernel(&shader).with(pool).build(gpu)
}

/// The living as a dispatch over them finds them.
fn living(gpu: &mut TestGpu, pool: &Pool) -> Result<Vec<Id>> {
    let ids = gpu.buffer("ids").zero_init::<u32>(2 * pool.capacity() as usize)?;
    let body = "if (i >= fieldPoolCount()) return;
        uvec2 id = fieldPoolId(fieldPoolPlace(i));
        ids.at[2 * i] = id.x;
        ids.at[2 * i + 1] = id.y;";
    let mut list = pool_kernel(gpu, pool, "layout(binding = 0) buffer Ids { uint at[]; } ids;", body)?;
    list.bind("ids", &ids)?;
    // SAFETY: there is room for an id for each place.
    unsafe { gpu.run(&mut list, Living(pool), 1) }?;
    let alive = pool.read(gpu)?.alive as usize;
    Ok(bytemuck::cast_slice(&ids.read(gpu, ..2 * alive)?).to_vec())
}

fn id(place: u32, generation: u32) -> Id {
    bytemuck::cast([place, generation])
}

/// Alive, births, deaths and refused.
fn counts(counters: Counters) -> [u64; 4] {
    [counters.alive.into(), counters.births, counters.deaths, counters.refused]
}
