//! How full a grid's cells are, from the tallies of `census.comp`.

use std::ops::Range;

use field_core::card::{Card, Histogram};
use field_core::{Result, Submit};
use field_memory::Readback;

use crate::shape::Shape;

const MANTISSA_BITS: u32 = 6;
const BINS: usize = (33 - MANTISSA_BITS as usize) << MANTISSA_BITS;
const COUNTERS: usize = 4;
pub(crate) const WORDS: usize = COUNTERS + BINS;
/// A query near such a cell tests many thousands of points.
const CROWDED: u32 = 1000;
/// Narrower cells are not to blame for a crowd.
const COARSE_RADII: f64 = 2.0;

/// What a grid held after one rebuild. Every figure is exact.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Census {
    /// The grid's name.
    pub name: String,
    /// The step in which it was rebuilt.
    pub step: u64,
    /// How many points are in the grid.
    pub points: u32,
    /// How many more were left out, because a coordinate was NaN or infinite.
    pub left_out: u32,
    /// How many of the points lie outside the bounds, and so in the cells at the edge.
    pub outside: u32,
    /// The radius of a query.
    pub radius: f32,
    /// The number of cells along each axis.
    pub cells: Vec<u32>,
    /// A cell's length along each axis.
    pub cell_size: Vec<f64>,
    /// How many cells hold a point.
    pub occupied: u32,
    /// The most points in one cell.
    pub fullest: u32,
    is_coarse: bool,
    /// The numbers of points that each bin stands for, and how many cells hold such a number. None is empty.
    bins: Vec<(Range<u32>, u32)>,
}

/// A [`Census`] that is on its way from the device.
#[derive(Debug)]
#[must_use]
pub struct CensusReadback {
    pub(crate) name: String,
    pub(crate) step: u64,
    pub(crate) shape: Shape,
    pub(crate) tallies: Readback<u32>,
}

impl CensusReadback {
    /// The step that was being recorded when it was asked for.
    pub fn step(&self) -> u64 {
        self.tallies.step()
    }

    /// The census if it has arrived, without waiting.
    ///
    /// # Errors
    /// If the device failed first.
    pub fn poll(&self) -> Result<Option<Census>> {
        Ok(self.tallies.poll()?.map(|tallies| self.decode(&tallies)))
    }

    /// Waits for it. The recording in which it was asked for must have been submitted.
    pub fn wait(&self, queue: &mut (impl Submit + ?Sized)) -> Result<Census> {
        let mut tallies = [0; WORDS];
        self.tallies.wait_into(queue, &mut tallies).map(|()| self.decode(&tallies))
    }

    fn decode(&self, tallies: &[u32]) -> Census {
        let [points, given, outside, fullest] = std::array::from_fn::<_, COUNTERS, _>(|index| tallies[index]);
        let filled = (0..).zip(&tallies[COUNTERS..]).filter(|&(_, &cells)| cells > 0);
        let bins: Vec<_> =
            filled.map(|(bin, &cells)| (first_of(bin)..first_of(bin + 1).min(fullest + 1), cells)).collect();
        let axes = ..self.shape.dimensions;
        Census {
            name: self.name.clone(),
            step: self.step,
            points,
            left_out: given - points,
            outside,
            radius: self.shape.radius,
            cells: self.shape.cells[axes].into(),
            cell_size: self.shape.cell_size()[axes].into(),
            occupied: bins.iter().map(|(_, cells)| cells).sum(),
            fullest,
            is_coarse: self.shape.is_coarse,
            bins,
        }
    }
}

/// The least number of points that falls in a bin.
fn first_of(bin: u32) -> u32 {
    let dropped = (bin >> MANTISSA_BITS).saturating_sub(1);
    (bin - (dropped << MANTISSA_BITS)) << dropped
}

impl Census {
    /// The mean number of points in the cells that hold any.
    pub fn mean(&self) -> Option<f64> {
        (self.occupied > 0).then(|| f64::from(self.points) / f64::from(self.occupied))
    }

    /// Its figures, over a histogram of the points in the cells that hold any.
    pub fn card(&self) -> Card {
        let widest = self.cell_size.iter().copied().fold(0.0, f64::max);
        let cause = if self.outside >= self.fullest {
            "many points are outside the bounds"
        } else if self.is_coarse && widest > COARSE_RADII * f64::from(self.radius) {
            "the bounds are too wide for cells as small as the radius"
        } else if self.occupied == 1 && self.cells.iter().any(|&along| along > 1) {
            "all the points are in one, as they are before anything has placed them"
        } else {
            "the radius may be too large"
        };
        let alerts = [
            (self.left_out > 0).then(|| format!("{} left out as NaN or Inf", self.left_out)),
            (self.fullest > CROWDED).then(|| format!("crowded cells are slow: {cause}")),
        ];
        let card =
            alerts.iter().flatten().fold(Card::new(&self.name, self.step), |card, alert| card.alert(alert));
        card.figure("points", u64::from(self.points))
            .figure("left out", u64::from(self.left_out))
            .figure("outside", u64::from(self.outside))
            .figure("cells", self.cells.iter().copied().map(u64::from).product::<u64>())
            .figure("occupied", u64::from(self.occupied))
            .figure("radii a cell", widest / f64::from(self.radius))
            .section("points in an occupied cell")
            .figure("mean", self.mean())
            .figure("max", u64::from(self.fullest))
            .histogram(self.histogram())
    }

    /// Past 127 points, a bin is up to 1.6% wide, and its cells are taken to be spread evenly.
    fn histogram(&self) -> Histogram {
        let occupied = f64::from(self.occupied);
        let quantile = |share: f64| {
            let mut before = share * occupied;
            for (points, cells) in &self.bins {
                let cells = f64::from(*cells);
                if before < cells {
                    return f64::from(points.start) + (before / cells * points.len() as f64).floor();
                }
                before -= cells;
            }
            self.fullest.into()
        };
        let cdf = |limit: f64| {
            let share_of =
                |points: &Range<u32>| (limit.floor() + 1.0 - f64::from(points.start)) / points.len() as f64;
            let cells =
                self.bins.iter().map(|(points, cells)| f64::from(*cells) * share_of(points).clamp(0.0, 1.0));
            cells.sum::<f64>() / occupied
        };
        Histogram::from_distribution(self.occupied.into(), quantile, cdf)
    }
}
