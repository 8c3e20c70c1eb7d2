use std::collections::HashMap;

use field_core::Result;
use field_testkit::TestGpu;

use crate::{Point, Space, uniform};

#[test]
fn the_census_counts_what_the_cpu_does() -> Result<()> {
    let (mut gpu, space) = (TestGpu::new(), Space::unit_cube(0.12, false));
    // Each lies well within one of 8 × 8 × 8 cells, and the low ones are the fullest.
    let in_cell = |at: Point| at.map(|lane| ((lane * lane * 8.0).floor() + 0.5) / 8.0);
    let mut points: Vec<Point> = uniform(1, 9000).into_iter().map(in_cell).collect();
    points.extend([[-5.0, 0.01, 0.01], [0.01, 0.01, 1.5], [f32::NAN; 3]]);
    let mut cells = HashMap::<_, u32>::new();
    for point in &points[..9002] {
        *cells.entry(point.map(|lane| (lane * 8.0).clamp(0.0, 7.0) as u32)).or_default() += 1;
    }

    let census = space.grid_of(&mut gpu, &points)?.read(&mut gpu)?;
    assert_eq!((&census.cells[..], &census.cell_size[..]), (&[8; 3][..], &[0.125; 3][..]));
    assert_eq!([census.points, census.left_out, census.outside], [9002, 1, 2]);
    assert_eq!((census.occupied as usize, Some(&census.fullest)), (cells.len(), cells.values().max()));
    assert_eq!(census.mean(), Some(9002.0 / cells.len() as f64));

    let card = census.card();
    assert_eq!(card.alerts(), ["1 left out as NaN or Inf"]);
    let wanted = field_core::card::Histogram::from_values(cells.values().map(|&points| points.into()));
    assert_eq!(card.sections()[1].histogram(), Some(&wanted));
    Ok(())
}

#[test]
fn the_card_names_the_cause_of_crowded_cells() -> Result<()> {
    let (mut gpu, cube) = (TestGpu::new(), |radius| Space::unit_cube(radius, false));
    for (space, count, at, cause) in [
        (cube(0.1), 1000, 0.5, None),
        (cube(0.6), 1001, 0.5, Some("the radius may be too large")),
        (
            cube(0.05),
            1001,
            0.5,
            Some("all the points are in one, as they are before anything has placed them"),
        ),
        (cube(0.1), 1001, 2.0, Some("many points are outside the bounds")),
        (cube(1e-4), 1001, 0.5, Some("the bounds are too wide for cells as small as the radius")),
    ] {
        let card = space.grid_of(&mut gpu, &vec![[at; 3]; count])?.read(&mut gpu)?.card();
        assert_eq!(
            card.alerts(),
            Vec::from_iter(cause.map(|cause| format!("crowded cells are slow: {cause}")))
        );
        assert_eq!(card.sections()[1].histogram().map(|it| it.bins().iter().sum()), Some(1_u64));
    }
    let empty = cube(0.1).grid_of(&mut gpu, &[])?.read(&mut gpu)?;
    assert!(empty.mean().is_none() && empty.card().alerts().is_empty());
    Ok(())
}
