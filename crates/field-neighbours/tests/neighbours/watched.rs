//! Under a guard and an inspector.

use field_core::Result;
use field_frame::Threads;
use field_guard::FaultKind::{NonFinite, Race, Read};
use field_guard::Guard;
use field_inspect::Inspector;
use field_testkit::{TestGpu, kernel};

use crate::{Point, Space, uniform};

const COUNT: usize = 200;
/// The test kit puts two lines before it.
const LOOP_LINE: u32 = 11;

fn shader(in_loop: &str) -> String {
    format!(
        r#"{{% property "near" %}}
        layout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer Masses {{ float at[]; }} masses;
        layout(binding = 1) buffer Sums {{ float at[]; }} sums;
        void main() {{
            if (gl_GlobalInvocationID.x >= nearCount()) return;
            uint i = nearOrder(gl_GlobalInvocationID.x); sums.at[i] = 0.0;
            FieldNeighbour n = nearFrom(nearPosition(gl_GlobalInvocationID.x));
            while (nearNext(n)) {{
                {in_loop}
            }}
        }}"#
    )
}

fn neighbour_counts(space: &Space, points: &[Point]) -> Vec<f32> {
    points
        .iter()
        .map(|&own| points.iter().filter(|&&other| space.is_near(own, other)).count() as f32)
        .collect()
}

#[test]
fn a_guard_finds_the_faults_in_the_loop_and_no_others() -> Result<()> {
    let (mut gpu, space, points) = (TestGpu::new(), Space::unit_cube(0.2, true), uniform(1, COUNT));
    let (grid, on_device) = (space.builder(COUNT).build(&gpu)?, gpu.buffer("points").hosted(&points)?);
    let (masses, sums) =
        (gpu.buffer("masses").hosted(&[1.0_f32; COUNT])?, gpu.buffer("sums").zero_init::<f32>(COUNT)?);
    for (in_loop, wanted) in [
        ("sums.at[i] += masses.at[n.index];", None),
        ("sums.at[i] += masses.at[n.index + 1];", Some(Read)),
        ("sums.at[i] += normalize(n.offset).x * masses.at[0];", Some(NonFinite)),
        ("sums.at[n.index] = masses.at[i];", Some(Race)),
    ] {
        let guard = Guard::builder().races(true).origins(true).quiet().build(&gpu);
        let mut sum = kernel(&shader(in_loop)).with(&grid).guard(&guard).build(&gpu)?;
        sum.bind("masses", &masses)?.bind("sums", &sums)?;
        let mut frame = gpu.frame()?;
        for _ in 0..2 {
            frame.pass("grid", |recorder| grid.rebuild(recorder, &on_device))?;
            frame.dispatch_guarded(&mut sum, Threads(COUNT))?;
            frame.end_step()?;
        }
        frame.submit()?;
        let faults = guard.read(&mut gpu)?;
        let in_body = faults.iter().find(|fault| fault.at.line == Some(LOOP_LINE + 1));
        assert_eq!(in_body.map(|fault| fault.kind), wanted, "{faults:?}");
        if wanted.is_none() {
            assert_eq!((faults, sums.read(&mut gpu, ..)?), (Vec::new(), neighbour_counts(&space, &points)));
        }
    }
    Ok(())
}

/// The guard does not check the grid's own code, so that has to hold whatever it is handed.
#[test]
fn a_query_that_has_been_written_over_stays_in_the_grid_and_ends() -> Result<()> {
    let (mut gpu, space) = (TestGpu::new(), Space::unit_cube(0.2, true));
    let (grid, guard) = (space.grid_of(&mut gpu, &uniform(2, COUNT))?, Guard::builder().quiet().build(&gpu));
    let in_loop = "uint wild = (i + 1) * 2654435761u;
        if (sums.at[i] == 0.0) {
            n.fieldWalk_.origin *= float(wild); n.fieldWalk_.end = wild >> (i % 32);
            n.fieldWalk_.taken = wild >> (i % 31); n.fieldWalk_.noted = n.fieldWalk_.taken + 9; n.fieldWalk_.mask = ~wild;
        }
        sums.at[i] += 1.0 + 0.0 * masses.at[n.index];";
    let mut sum = kernel(&shader(in_loop)).with(&grid).guard(&guard).build(&gpu)?;
    let sums = gpu.buffer("sums").zero_init::<f32>(COUNT)?;
    sum.bind("masses", &gpu.buffer("masses").hosted(&[1.0_f32; COUNT])?)?.bind("sums", &sums)?;
    let mut frame = gpu.frame()?;
    frame.dispatch_guarded(&mut sum, Threads(COUNT))?;
    frame.submit()?;
    assert_eq!(guard.read(&mut gpu)?, []);
    assert!(sums.read(&mut gpu, ..)?.iter().all(|trips| (1.0..5000.0).contains(trips)));
    Ok(())
}

#[test]
fn an_inspector_counts_the_loops_trips_and_shows_only_the_public_members() -> Result<()> {
    let (mut gpu, space, points) = (TestGpu::new(), Space::unit_cube(0.2, false), uniform(3, COUNT));
    let (grid, inspector) = (space.grid_of(&mut gpu, &points)?, Inspector::new(&gpu));
    let builder = kernel(&shader("float mass = masses.at[n.index]; sums.at[i] += mass;")).with(&grid);
    let (mut sum, sums) =
        (builder.inspect(&inspector).build(&gpu)?, gpu.buffer("sums").zero_init::<f32>(COUNT)?);
    sum.bind("masses", &gpu.buffer("masses").hosted(&[1.0_f32; COUNT])?)?.bind("sums", &sums)?;
    // SAFETY: both buffers have an element for each point.
    unsafe { gpu.run(&mut sum, Threads(COUNT), 1) }?;

    let (wanted, inspection) = (neighbour_counts(&space, &points), inspector.read(&mut gpu)?);
    assert_eq!(sums.read(&mut gpu, ..)?, wanted);
    let pairs = wanted.iter().sum::<f32>() as u64;
    let [test, body] = [0, 1].map(|after| inspection.line("test.comp", LOOP_LINE + after).expect("figures"));
    assert_eq!(Vec::from_iter(test.loops.iter().map(|it| (it.entered, it.trips))), [(COUNT as u64, pairs)]);
    assert_eq!(
        Vec::from_iter(test.values.iter().map(|it| &it.name)),
        ["n.index", "n.rank", "n.offset", "n.distance2"]
    );
    assert_eq!(body.value("mass").map(|mass| mass.count), Some(pairs));
    Ok(())
}
