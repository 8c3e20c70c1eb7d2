//! The density job: points in random order, for which each step builds a grid and sums a weight over the neighbours.

use std::f64::consts::PI;
use std::time::Duration;

use anyhow::{Result, ensure};
use field_frame::{Gpu, Kernel, Threads};
use field_guard::Guard;
use field_memory::Buffer;
use field_neighbours::Neighbours;
use glam::Vec4;

use crate::measure::gpu_time;

/// The sizes that have targets.
pub const SIZES: [u32; 3] = [1 << 16, 1 << 20, 1 << 24];
/// Each one's name, the share of the box that its points fill, and its work.
pub const VARIANTS: [(&str, f32, Work); 4] = [
    ("build", 1.0, Work::Build),
    ("density job", 1.0, Work::Whole),
    ("density job, guarded", 1.0, Work::Guarded),
    ("density job in a tenth", 0.1, Work::Whole),
];
const MOST_POINTS_A_FRAME: u32 = 1 << 26;
/// How many neighbours a point has when the points fill the unit cube.
const NEIGHBOURS: f64 = 32.0;

/// As many as wanted, unless that would make a frame long.
pub fn steps_a_frame(count: u32, wanted: u32) -> u32 {
    (MOST_POINTS_A_FRAME / count).clamp(1, wanted)
}

/// The points, their grid and the query.
pub struct DensityJob {
    points: Vec<Vec4>,
    radius: f32,
    on_device: Buffer<Vec4>,
    densities: Buffer<f32>,
    grid: Neighbours,
    /// Without a guard, and with one.
    queries: [Kernel; 2],
    guard: Guard,
    /// The device memory that the grid took.
    pub grid_bytes: u64,
}

/// How much of the job a step does.
#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// Only the grid.
    Build,
    /// The grid and the query.
    Whole,
    /// The same under the default guard.
    Guarded,
}

impl DensityJob {
    /// The points fill a cube that is this share of the grid's volume. The radius is the same for any share.
    pub fn new(gpu: &mut Gpu, count: u32, share: f32) -> Result<Self> {
        let radius = (NEIGHBOURS / (f64::from(count) * 4.0 / 3.0 * PI)).cbrt() as f32;
        let point = |index: u32| Vec4::from(field_rng::uniform(1, index.into(), 0)) * share.cbrt();
        let points: Vec<_> = (0..count).map(point).collect();
        gpu.wait()?;
        let before = gpu.memory().usage().bytes;
        let grid = Neighbours::builder(count, radius, [0.0; 3], [1.0; 3]).name("near").build(gpu)?;
        let grid_bytes = gpu.memory().usage().bytes - before;

        let (densities, guard) =
            (gpu.buffer("densities").zero_init(points.len())?, Guard::builder().build(gpu));
        let query = || Kernel::glsl(shader!("benches/neighbours.comp")).name("query").with(&grid);
        let mut queries = [query().build(gpu)?, query().guard(&guard).build(gpu)?];
        for query in &mut queries {
            query.bind("densities", &densities)?.bind("inverseRadius2", radius.powi(-2))?;
        }
        let on_device = gpu.buffer("points").write_once(&points)?;
        Ok(Self { points, radius, on_device, densities, grid, queries, guard, grid_bytes })
    }

    /// The GPU time of one step, out of this many in a frame.
    pub fn time(&mut self, gpu: &mut Gpu, work: Work, steps: u32) -> Result<Duration> {
        let (query, count) = (&mut self.queries[usize::from(work == Work::Guarded)], self.points.len());
        let timing = gpu_time(gpu, |frame| {
            for _ in 0..steps {
                frame.pass("build", |recorder| self.grid.rebuild(recorder, &self.on_device))?;
                if work != Work::Build {
                    // SAFETY: the shader writes one density for each point of the grid.
                    unsafe { frame.dispatch(query, Threads(count as u32)) }?;
                }
                frame.end_step()?;
            }
            Ok(())
        })?;
        Ok(timing.total / steps)
    }

    /// Compares three densities with a sum over all the points, and clears them for the next check.
    pub fn check(&self, gpu: &mut Gpu) -> Result<()> {
        for index in [0, self.points.len() / 2, self.points.len() - 1] {
            let own = self.points[index].truncate();
            let closeness = |other: &Vec4| 1.0 - own.distance_squared(other.truncate()) / self.radius.powi(2);
            let wanted: f32 = self.points.iter().map(|other| closeness(other).max(0.0).powi(3)).sum();
            let found = self.densities.read(gpu, index..=index)?[0];
            ensure!((found - wanted).abs() <= 1e-4 * wanted, "density {index} is {found}, not {wanted}");
            self.densities.write(index, &[0.0])?;
        }
        let faults = self.guard.read(gpu)?;
        ensure!(faults.is_empty(), "the guard found {faults:?}");
        Ok(())
    }
}
