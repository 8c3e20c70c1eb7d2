use field_core::Result;
use field_neighbours::{Neighbours, Positions};
use field_pool::Pool;
use field_testkit::TestGpu;

use crate::{Space, assert_refused, rebuild};

#[test]
fn bad_settings_are_refused_with_their_numbers() {
    let cube = |radius| Neighbours::builder(10, radius, [0.0; 3], [1.0, 2.0, 0.5]);
    for (builder, wanted) in [
        (cube(0.0), "has a radius of 0.0, but it must be from 1e-15 to 1e15"),
        (cube(-0.5), "a radius of -0.5"),
        (cube(f32::NAN), "a radius of NaN"),
        (
            cube(0.26).periodic([true; 3]),
            "a radius of 0.26, which is over half of its periodic z axis of length 0.5",
        ),
        (cube(0.1).periodic([true; 2]), "has 3 axes, but `periodic` has 2 flags"),
        (cube(0.1).capacity(u32::MAX), "cannot hold 4294967295 points: the most is 250000000"),
        (cube(0.1).name("a b"), "cannot name a GLSL function"),
        (
            Neighbours::builder(10, 0.1, [0.0, 3.0], [1.0, 2.0]),
            "reversed bounds along y: its min is 3.0 and its max 2.0",
        ),
        (Neighbours::builder(10, 0.1, [0.0, f32::NAN], [1.0; 2]), "reaches from NaN to 1.0 along y"),
        (Neighbours::builder(10, 0.1, [0.0; 2], [1.0; 3]), "both need two numbers, or both three"),
    ] {
        assert_refused(builder.check(), wanted);
    }
    assert!(cube(0.25).periodic([true; 3]).check().is_ok());
}

#[test]
fn positions_that_do_not_fit_are_refused_and_the_grid_stays() -> Result<()> {
    let (mut gpu, other) = (TestGpu::new(), TestGpu::new());
    let grid = Space::unit_cube(0.1, false).grid_of(&mut gpu, &[[0.5; 3]; 4])?;
    let (quads, foreign) =
        (gpu.buffer("quads").zero_init::<[f32; 4]>(5)?, other.buffer("foreign").zero_init::<[f32; 4]>(1)?);
    let (pool, foreign_pool) = (Pool::builder(4).build(&gpu)?, Pool::builder(4).build(&other)?);
    let all = Positions::from(&quads);
    for (positions, wanted) in [
        (all, "grid \"near\" holds 4 points, but was given 5"),
        (all.offset(8), "3 floats from byte 8 on do not fit in an element of 16 bytes"),
        (all.first(1).offset(2), "do not lie at multiples of 4 bytes"),
        (all.first(6), "it has 5 elements, and the first is to be element 6"),
        (all.stride(0), "a stride of 0 elements"),
        (all.stride(2).over(&pool), "it has 3 of them, and the pool has 4 places"),
        (all.over(&foreign_pool), "device"),
        (Positions::from(&foreign), "foreign"),
    ] {
        assert_refused(rebuild(&mut gpu, &grid, positions), wanted);
    }
    assert_eq!(grid.read(&mut gpu)?.points, 4);
    Ok(())
}
