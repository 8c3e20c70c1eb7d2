use fastrand::Rng;
use field_core::Result;
use field_testkit::TestGpu;

use crate::searcher::{Searcher, check};
use crate::{Point, Space, rebuild, uniform};

/// From a fraction of a radius to many along each axis, near the origin or far from it.
fn space(random: &mut Rng) -> Space {
    let (radius, dimensions) = (10_f32.powi(random.i32(-6..6)) * (1.0 + random.f32()), random.usize(2..=3));
    let mut space = Space { radius, min: Vec::new(), max: Vec::new(), periodic: Vec::new() };
    for _ in 0..dimensions {
        let radii = [0.0, 0.3, 2.1, 2.9, 3.001, 4.0, 7.5, 19.0, 3000.0][random.usize(..9)];
        let low = radius * [0.0, -1.7, 500.0][random.usize(..3)];
        space.min.push(low);
        space.max.push(low + radii * radius);
        space.periodic.push(radii > 2.0 && random.bool());
    }
    space
}

/// Many lie on the bounds, outside them, or a hair within a radius of the one before.
fn points(random: &mut Rng, space: &Space, count: usize) -> Vec<Point> {
    let mut points: Vec<Point> = vec![[0.0; 3]];
    while points.len() < count {
        let mut point = points[points.len() - 1];
        let (axis, sign) = (random.usize(..space.min.len()), if random.bool() { 1.0 } else { -1.0 });
        let (low, high) = (space.min[axis], space.max[axis]);
        point[axis] = match random.u32(..8) {
            0 => low,
            1 => high,
            2 => low + (high - low) * (7.0 * random.f32() - 3.0),
            3 | 4 => low + (high - low) * random.f32(),
            5 => point[axis] + sign * space.radius * 0.999,
            _ => point[axis] + sign * space.radius * random.f32(),
        };
        if space.min.len() == 2 {
            point[2] = if random.bool() { f32::NAN } else { random.f32() };
        }
        points.push(point);
    }
    points
}

fn check_seeds(seeds: std::ops::Range<u64>) -> Result<()> {
    let mut gpu = TestGpu::new();
    for seed in seeds {
        let mut random = Rng::with_seed(seed);
        let (space, count) = (space(&mut random), random.usize(100..400));
        let all = points(&mut random, &space, count);
        // The last few are only asked about.
        let lists = check(&mut gpu, &space, &all[..count - 20], &all)?;
        assert!(lists.iter().map(Vec::len).sum::<usize>() > count, "seed {seed} tests little");
    }
    Ok(())
}

#[test]
fn random_points_in_random_spaces_find_what_brute_force_does() -> Result<()> {
    check_seeds(0..if TestGpu::new().device().properties().is_cpu() { 24 } else { 200 })
}

#[test]
fn grids_whose_keys_have_one_two_and_three_digits_are_right_around_a_tile() -> Result<()> {
    let mut gpu = TestGpu::new();
    for (radius, counts) in
        [(0.3, &[255, 256, 257][..]), (0.09, &[4865, 4864, 4863]), (0.03, &[33 * 4864, 60_000])]
    {
        let (space, capacity) = (Space::unit_cube(radius, false), counts[0].max(257));
        let grid = space.builder(capacity).build(&gpu)?;
        let mut searcher = Searcher::new(&gpu, &grid)?;
        for &count in counts {
            let points = uniform(count as u64, count);
            let on_device = gpu.buffer("points").hosted(&points)?;
            rebuild(&mut gpu, &grid, &on_device)?;
            searcher.check(&mut gpu, &space, &points, &points[count - 100..])?;
        }
    }
    Ok(())
}
