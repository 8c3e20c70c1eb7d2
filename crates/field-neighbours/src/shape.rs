//! How the bounds are cut into cells, and the header in which `_grid.glsl` finds that.

use bytemuck::{Pod, Zeroable};

/// Slices let a query skip the ends of a row that its sphere does not reach. The first of these that fits is taken.
const SLICES_A_CELL: [u32; 3] = [4, 2, 1];
const MOST_SLICES_A_POINT: u64 = 3;
/// However few the points are, a grid may have this many slices.
const FEW_SLICES: u64 = 4096;
/// Rounding moves a coordinate by less than this share of its axis.
const SLACK: f64 = 1.0 / (1 << 20) as f64;
/// A cell is this much wider than the radius, as a distance may be rounded down.
const MARGIN: f64 = 1.0001;
const COARSER: f64 = 1.05;
/// A ratio of lengths is cut to this, at which it already decides as any larger one would.
const LARGEST_RATIO: f64 = 1e7;
/// With fewer cells, a periodic axis would lead to the same one from both sides.
const FEWEST_CELLS_IN_A_RING: u32 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Axis {
    pub(crate) low: f32,
    pub(crate) high: f32,
    pub(crate) is_periodic: bool,
}

impl Axis {
    fn length(self) -> f64 {
        f64::from(self.high - self.low)
    }

    fn cells(self, least_width: f64) -> u32 {
        let cells = (self.length() / (least_width * MARGIN + 2.0 * SLACK * self.length())) as u32;
        if self.is_periodic && cells < FEWEST_CELLS_IN_A_RING { 1 } else { cells.max(1) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Shape {
    pub(crate) capacity: u32,
    pub(crate) radius: f32,
    pub(crate) dimensions: usize,
    /// A plane's third has no length.
    axes: [Axis; 3],
    pub(crate) cells: [u32; 3],
    slices_a_cell: u32,
    /// Whether the cells are wider than the radius needs, to save memory.
    pub(crate) is_coarse: bool,
}

/// `fieldNeighbours_Grid` in `_grid.glsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Header {
    count: u32,
    given: u32,
    capacity: u32,
    is_periodic: u32,
    low: [f32; 3],
    radius: f32,
    high: [f32; 3],
    radius_squared: f32,
    period: [f32; 3],
    is_plane: u32,
    inverse_period: [f32; 3],
    slice_count: u32,
    side: [u32; 3],
    slices_a_cell: u32,
    scale: [f32; 3],
    slices_a_radius: f32,
    slack: [f32; 3],
    farthest2: f32,
    wrap: [u32; 3],
    layers: u32,
    radii_a_cell: [f32; 2],
    arrays: [u64; 5],
}

impl Shape {
    pub(crate) fn is_periodic(&self) -> bool {
        self.axes.iter().any(|axis| axis.is_periodic)
    }

    pub(crate) fn new(capacity: u32, radius: f32, given: &[Axis]) -> Self {
        let axes = [0, 1, 2].map(|axis| given.get(axis).copied().unwrap_or_default());
        let most_slices = (MOST_SLICES_A_POINT * u64::from(capacity)).max(FEW_SLICES);
        let mut width = f64::from(radius);
        loop {
            let cells = axes.map(|axis| axis.cells(width));
            let all_cells: u64 = cells.into_iter().map(u64::from).product();
            // A periodic axis of one cell is searched whole.
            let can_slice = cells[0] > 1 || !axes[0].is_periodic;
            let fits =
                |&slices: &u32| all_cells * u64::from(slices) <= most_slices && (can_slice || slices == 1);
            if let Some(slices_a_cell) = SLICES_A_CELL.into_iter().find(fits) {
                let is_coarse = width > radius.into();
                return Self {
                    capacity,
                    radius,
                    dimensions: given.len(),
                    axes,
                    cells,
                    slices_a_cell,
                    is_coarse,
                };
            }
            width *= COARSER;
        }
    }

    pub(crate) fn slice_count(&self) -> u32 {
        self.side().into_iter().product()
    }

    pub(crate) fn cell_size(&self) -> [f64; 3] {
        [0, 1, 2].map(|axis| self.axes[axis].length() / f64::from(self.cells[axis]))
    }

    fn side(&self) -> [u32; 3] {
        let [x, y, z] = self.cells;
        [x * self.slices_a_cell, y, z]
    }

    /// Of an empty grid, with the addresses of its starts, its indices, and its positions along each axis.
    pub(crate) fn header(&self, arrays: [u64; 5]) -> Header {
        let (axes, side, radius) = (self.axes, self.side(), f64::from(self.radius));
        // An axis that is far shorter than the radius is as good as flat.
        let scale = [0, 1, 2].map(|axis| match axes[axis].length() {
            length if length * LARGEST_RATIO < radius => 0.0,
            length => f64::from(side[axis]) / length,
        });
        let period = axes.map(|axis| if axis.is_periodic { axis.length() as f32 } else { 0.0 });
        let comes_round = |axis: usize| axes[axis].is_periodic && self.cells[axis] > 1;
        Header {
            count: 0,
            given: 0,
            capacity: self.capacity,
            is_periodic: self.is_periodic().into(),
            low: axes.map(|axis| axis.low),
            radius: self.radius,
            high: axes.map(|axis| axis.high),
            radius_squared: self.radius * self.radius,
            period,
            is_plane: (self.dimensions == 2).into(),
            inverse_period: period.map(|period| if period > 0.0 { period.recip() } else { 0.0 }),
            slice_count: self.slice_count(),
            side,
            slices_a_cell: self.slices_a_cell,
            scale: scale.map(|scale| scale as f32),
            slices_a_radius: (radius * scale[0]) as f32,
            slack: side.map(|side| (f64::from(side) * SLACK) as f32),
            farthest2: (self.radius * self.radius).next_down(),
            wrap: [0, 1, 2].map(|axis| if comes_round(axis) { side[axis] } else { 0 }),
            layers: if self.cells[2] == 1 { 1 } else { 3 },
            radii_a_cell: [1, 2].map(|axis| (self.cell_size()[axis] / radius).min(LARGEST_RATIO) as f32),
            arrays,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cube(length: f32, is_periodic: bool) -> [Axis; 3] {
        [Axis { low: 0.0, high: length, is_periodic }; 3]
    }

    #[test]
    fn cells_are_no_narrower_than_the_radius_and_no_more_than_the_points_can_pay_for() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (length, capacity) =
                (10_f32.powf(random.f32() * 20.0 - 5.0), random.u32(..) >> random.u32(5..32));
            let radius = length / 10_f32.powf(0.31 + random.f32() * 8.0);
            let shape = Shape::new(capacity, radius, &cube(length, random.bool())[..random.usize(2..=3)]);
            assert!(
                shape.cell_size()[..shape.dimensions].iter().all(|&size| size > radius.into()),
                "{shape:?}"
            );
            assert!(shape.slice_count() <= (3 * capacity).max(4096), "{shape:?}");
        }
    }

    #[test]
    fn slices_are_given_up_before_cells_are() {
        let layout = |capacity| {
            let shape = Shape::new(capacity, 0.99, &cube(30.0, false));
            (shape.cells[0], shape.slices_a_cell, shape.is_coarse)
        };
        let wanted =
            [(30, 4, false), (30, 2, false), (30, 2, false), (30, 1, false), (30, 1, false), (28, 1, true)];
        assert_eq!([36_000, 35_999, 18_000, 17_999, 9000, 8999].map(layout), wanted);
    }
}
