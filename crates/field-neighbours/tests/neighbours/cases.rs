use field_core::Result;
use field_testkit::TestGpu;

use crate::searcher::{Searcher, check, sorted_indices};
use crate::{Point, Space, rebuild, uniform};

#[test]
fn everyone_in_a_periodic_lattice_has_27() -> Result<()> {
    let lattice: Vec<Point> =
        (0..1000).map(|n| [n % 10, n / 10 % 10, n / 100].map(|at| at as f32 * 0.1)).collect();
    let lists = check(&mut TestGpu::new(), &Space::unit_cube(0.18, true), &lattice, &lattice)?;
    assert!(lists.iter().all(|list| list.len() == 27));
    Ok(())
}

#[test]
fn points_outside_the_bounds_find_each_other() -> Result<()> {
    let points = [
        [-0.3, 0.5, 0.5],
        [0.2, 0.5, 0.5],
        [40.0, -7.0, 0.5],
        [40.5, -7.0, 0.5],
        [3e38, 0.0, 0.0],
        [-3e38, 0.0, 0.0],
    ];
    let lists = check(&mut TestGpu::new(), &Space::unit_cube(0.6, false), &points, &points)?;
    let wanted: [&[u32]; 6] = [&[0, 1], &[0, 1], &[2, 3], &[2, 3], &[4], &[5]];
    assert_eq!(Vec::from_iter(lists.iter().map(|list| sorted_indices(list))), wanted);
    Ok(())
}

#[test]
fn a_periodic_axis_of_few_cells_gives_no_neighbour_twice() -> Result<()> {
    let (mut gpu, points) = (TestGpu::new(), uniform(1, 150));
    // One cell, two, three and four.
    for radius in [0.5, 0.34, 0.33, 0.24] {
        check(&mut gpu, &Space::unit_cube(radius, true), &points, &points)?;
    }
    Ok(())
}

#[test]
fn a_point_at_exactly_the_radius_is_no_neighbour() -> Result<()> {
    let points = [[0.25, 0.5, 0.5], [0.5, 0.5, 0.5], [0.75_f32.next_down(), 0.5, 0.5]];
    let lists = check(&mut TestGpu::new(), &Space::unit_cube(0.25, false), &points, &[points[1]])?;
    assert_eq!(sorted_indices(&lists[0]), [1, 2]);
    Ok(())
}

#[test]
fn a_cell_holds_a_hundred_thousand_points() -> Result<()> {
    let (mut gpu, space) = (TestGpu::new(), Space::unit_cube(0.1, false));
    let points: Vec<Point> =
        uniform(2, 100_000).into_iter().map(|at| at.map(|lane| 0.48 + 0.04 * lane)).collect();
    let grid = space.grid_of(&mut gpu, &points)?;
    assert_eq!(grid.read(&mut gpu)?.fullest, 100_000);
    // Debian's lavapipe cuts loops that would go through them all.
    let query = if gpu.device().properties().is_cpu() { [0.383, 0.5, 0.5] } else { [0.5; 3] };
    let lists = Searcher::new(&gpu, &grid)?.check(&mut gpu, &space, &points, &[query])?;
    assert!(lists[0].len() > 1000);
    Ok(())
}

#[test]
fn lists_around_the_lengths_of_a_batch_and_of_the_notes_are_whole() -> Result<()> {
    let (mut gpu, space) = (TestGpu::new(), Space::unit_cube(0.1, false));
    let grid = space.builder(5000).build(&gpu)?;
    let mut searcher = Searcher::new(&gpu, &grid)?;
    for count in [4, 32, 64, 128 * 32, 129 * 32].into_iter().flat_map(|boundary| boundary - 1..=boundary + 1)
    {
        let points = vec![[0.5_f32; 3]; count];
        let on_device = gpu.buffer("points").hosted(&points)?;
        rebuild(&mut gpu, &grid, &on_device)?;
        let lists = searcher.find(&mut gpu, &[[0.5; 3], [0.9; 3]])?;
        assert!(
            lists[0].iter().map(|found| found.index).eq(0..count as u32) && lists[1].is_empty(),
            "{count}: {lists:?}"
        );
    }
    Ok(())
}

#[test]
fn positions_that_are_not_finite_are_left_out_and_find_nothing() -> Result<()> {
    let (mut gpu, mut points) = (TestGpu::new(), uniform(3, 200));
    for (index, bad) in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].into_iter().enumerate() {
        points[10 * index][index] = bad;
    }
    for is_periodic in [false, true] {
        let space = Space::unit_cube(0.3, is_periodic);
        let grid = space.grid_of(&mut gpu, &points)?;
        let lists = Searcher::new(&gpu, &grid)?.check(&mut gpu, &space, &points, &points)?;
        assert_eq!(Vec::from_iter((0..200).filter(|&index| lists[index].is_empty())), [0, 10, 20]);
        let census = grid.read(&mut gpu)?;
        assert_eq!((census.points, census.left_out), (197, 3));
    }
    Ok(())
}

#[test]
fn a_grid_that_is_new_or_has_no_points_gives_nothing() -> Result<()> {
    let (mut gpu, space) = (TestGpu::new(), Space::unit_cube(0.3, false));
    assert!(check(&mut gpu, &space, &[], &[[0.0; 3]])?[0].is_empty());
    let grid = space.builder(10).build(&gpu)?;
    assert!(Searcher::new(&gpu, &grid)?.find(&mut gpu, &[[0.0; 3]])?[0].is_empty());
    Ok(())
}

#[test]
fn the_order_depends_on_the_points_and_not_on_the_other_queries() -> Result<()> {
    // Dense enough that some queries have more neighbours than their notes hold.
    let (mut gpu, space, points) = (TestGpu::new(), Space::unit_cube(0.3, true), uniform(4, 12_000));
    let mut queries = points[..100].to_vec();
    let first = check(&mut gpu, &space, &points, &queries)?;
    queries.reverse();
    let again = check(&mut gpu, &space, &points, &queries[..99])?;
    assert!(again.iter().eq(first[1..].iter().rev()));
    Ok(())
}

#[test]
fn a_tiny_radius_in_a_huge_box_gets_coarser_cells() -> Result<()> {
    let (mut gpu, count) = (TestGpu::new(), 20_000);
    let space = Space { radius: 1e-3, min: vec![-1e6; 3], max: vec![1e6; 3], periodic: vec![false; 3] };
    let before = gpu.memory().usage().bytes;
    let unused = space.builder(count).build(&gpu)?;
    assert!(gpu.memory().usage().bytes - before < 48 * count as u64);
    drop(unused);
    // They straddle the faces of cells, if any lie in the middle.
    let points: Vec<Point> =
        uniform(5, 2000).into_iter().map(|at| at.map(|lane| (lane - 0.5) * 0.01)).collect();
    assert!(check(&mut gpu, &space, &points, &points[..64])?.iter().any(|list| list.len() > 5));
    Ok(())
}
