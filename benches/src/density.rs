//! The buffers of the density sum, whose grid is made on the CPU.

use anyhow::{Result, ensure};
use field_frame::{Gpu, Kernel};
use field_memory::Buffer;
use glam::{Vec3, Vec4};

/// This gives each point about 33 others within its radius.
const POINTS_A_CELL: f64 = 8.0;

pub(crate) struct Cloud {
    points: Vec<Vec4>,
    side: u32,
    on_device: (Buffer<Vec4>, Buffer<u32>),
    densities: Buffer<f32>,
}

impl Cloud {
    pub(crate) fn new(gpu: &Gpu, count: u32) -> Result<Self> {
        let side = (f64::from(count) / POINTS_A_CELL).cbrt().ceil() as u32;
        let point =
            |index: u32| Vec4::from(field_rng::uniform(1, index.into(), 0)) * (side as f32).next_down();
        let cell = |point: &Vec4| (point.z as u32 * side + point.y as u32) * side + point.x as u32;
        let mut points: Vec<_> = (0..count).map(point).collect();
        points.sort_by_cached_key(cell);
        let starts: Vec<_> =
            (0..=side.pow(3)).map(|key| points.partition_point(|it| cell(it) < key) as u32).collect();
        let on_device =
            (gpu.buffer("points").write_once(&points)?, gpu.buffer("starts").write_once(&starts)?);
        Ok(Self { densities: gpu.buffer("densities").zero_init(points.len())?, points, side, on_device })
    }

    pub(crate) fn bind(&self, kernel: &mut Kernel) -> Result<()> {
        kernel
            .bind("points", &self.on_device.0)?
            .bind("starts", &self.on_device.1)?
            .bind("densities", &self.densities)?;
        kernel.bind("count", self.points.len() as u32)?.bind("side", self.side as i32)?;
        Ok(())
    }

    /// Compares three densities with a sum over all the points, and clears them for the next check.
    pub(crate) fn check(&self, gpu: &mut Gpu) -> Result<()> {
        for index in [0, self.points.len() / 2, self.points.len() - 1] {
            let own: Vec3 = self.points[index].truncate();
            let weight = |other: &Vec4| (1.0 - own.distance_squared(other.truncate())).max(0.0).powi(3);
            let (found, wanted) =
                (self.densities.read(gpu, index..=index)?[0], self.points.iter().map(weight).sum::<f32>());
            ensure!((found - wanted).abs() <= 1e-3 * wanted, "density {index} is {found}, not {wanted}");
            self.densities.write(index, &[0.0])?;
        }
        Ok(())
    }
}
