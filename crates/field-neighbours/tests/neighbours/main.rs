//! The grid on a real driver, against brute force.

mod cases;
mod census;
mod hosts;
mod random;
mod refusals;
mod searcher;
mod sources;
mod watched;

use field_core::{Result, Submit};
use field_neighbours::{Neighbours, NeighboursBuilder, Positions};
use field_testkit::TestGpu;

type Point = [f32; 3];

/// A grid's settings, which brute force needs too. A plane has two of each.
#[derive(Clone, Debug)]
struct Space {
    radius: f32,
    min: Vec<f32>,
    max: Vec<f32>,
    periodic: Vec<bool>,
}

impl Space {
    fn unit_cube(radius: f32, is_periodic: bool) -> Self {
        Self { radius, min: vec![0.0; 3], max: vec![1.0; 3], periodic: vec![is_periodic; 3] }
    }

    fn builder(&self, capacity: usize) -> NeighboursBuilder {
        Neighbours::builder(capacity as u32, self.radius, &self.min, &self.max)
            .periodic(&self.periodic)
            .name("near")
    }

    fn grid_of(&self, gpu: &mut TestGpu, points: &[Point]) -> Result<Neighbours> {
        let (grid, on_device) =
            (self.builder(points.len()).build(gpu)?, gpu.buffer("points").hosted(points)?);
        rebuild(gpu, &grid, &on_device).map(|()| grid)
    }

    fn is_near(&self, from: Point, to: Point) -> bool {
        self.offset(from, to).iter().map(|lane| lane * lane).sum::<f64>() < f64::from(self.radius).powi(2)
    }

    /// To the nearest image, in double precision.
    fn offset(&self, from: Point, to: Point) -> [f64; 3] {
        std::array::from_fn(|axis| {
            let difference = f64::from(to[axis]) - f64::from(from[axis]);
            let period = || f64::from(self.max[axis] - self.min[axis]);
            match self.periodic.get(axis) {
                None => 0.0,
                Some(false) => difference,
                Some(true) => difference - period() * (difference / period()).round(),
            }
        })
    }
}

fn rebuild<'a>(gpu: &mut TestGpu, grid: &Neighbours, positions: impl Into<Positions<'a>>) -> Result<()> {
    let positions = positions.into();
    gpu.submit_and_wait(&mut |recorder| grid.rebuild(recorder, positions))
}

fn uniform(seed: u64, count: usize) -> Vec<Point> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| [(); 3].map(|()| random.f32())).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, wanted: &str) {
    let message = result.err().expect("it is refused").to_string();
    assert!(message.contains(wanted), "{message}");
}
