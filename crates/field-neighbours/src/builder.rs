use field_core::{Error, Result, check_instrument_name};
use field_memory::Memory;

use crate::Neighbours;
use crate::neighbours::include_for;
use crate::shape::{Axis, Shape};

pub(crate) const DEFAULT_NAME: &str = "fieldNeighbours";
/// The squares of these, and of the distances that are compared with them, are normal floats.
const RADII: std::ops::RangeInclusive<f32> = 1e-15..=1e15;
const LONGEST_AXIS: f32 = 1e30;
const AXIS_NAMES: [char; 3] = ['x', 'y', 'z'];

/// The settings of new [`Neighbours`].
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct NeighboursBuilder {
    pub(crate) name: String,
    pub(crate) capacity: u32,
    pub(crate) radius: f32,
    pub(crate) min: Vec<f32>,
    pub(crate) max: Vec<f32>,
    pub(crate) periodic: Vec<bool>,
}

impl NeighboursBuilder {
    /// The name of the property, and the start of its GLSL functions' names. The default is `fieldNeighbours`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Which axes come round, with a flag for each. By default none does.
    pub fn periodic(self, axes: impl AsRef<[bool]>) -> Self {
        Self { periodic: axes.as_ref().into(), ..self }
    }

    /// Changes the most points that it can hold.
    pub fn capacity(self, capacity: u32) -> Self {
        Self { capacity, ..self }
    }

    /// Finds what [`build`](Self::build) would refuse about these settings, without a device.
    pub fn check(&self) -> Result<()> {
        self.shape().map(drop)
    }

    /// The GLSL of the grid that it would build, for compiling before there is a device.
    ///
    /// # Errors
    /// As [`check`](Self::check).
    pub fn glsl(&self, first_constant_id: u32) -> Result<String> {
        self.shape().map(|shape| include_for(&shape, &self.name, first_constant_id))
    }

    /// Makes an empty grid. It takes from 20 to 33 bytes of device memory a point, and 30 KiB more.
    ///
    /// # Errors
    /// If the name is not a GLSL identifier, the radius is not positive, the bounds are reversed, the radius is over half of a
    /// periodic axis, the capacity is over [`Neighbours::MAX_CAPACITY`], or memory runs out.
    pub fn build(self, memory: &impl AsRef<Memory>) -> Result<Neighbours> {
        let shape = self.shape()?;
        Neighbours::new(memory.as_ref(), self.name, shape)
    }

    fn shape(&self) -> Result<Shape> {
        check_instrument_name(&self.name)?;
        let axes = self.axes().map_err(|why| Error::Invalid(format!("grid {:?} {why}", self.name)))?;
        Ok(Shape::new(self.capacity, self.radius, &axes))
    }

    fn axes(&self) -> Result<Vec<Axis>, String> {
        let Self { capacity, radius, ref min, ref max, ref periodic, .. } = *self;
        if capacity > Neighbours::MAX_CAPACITY {
            return Err(format!("cannot hold {capacity} points: the most is {}", Neighbours::MAX_CAPACITY));
        } else if !RADII.contains(&radius) {
            let (least, most) = RADII.into_inner();
            return Err(format!("has a radius of {radius:?}, but it must be from {least:e} to {most:e}"));
        } else if !matches!((min.len(), max.len()), (2, 2) | (3, 3)) {
            return Err(format!(
                "has the bounds {min:?} and {max:?}, but both need two numbers, or both three"
            ));
        } else if periodic.len() != min.len() {
            return Err(format!("has {} axes, but `periodic` has {} flags", min.len(), periodic.len()));
        }
        let axis = |(index, name): (usize, char)| {
            let (low, high, is_periodic) = (min[index], max[index], periodic[index]);
            let length = high - low;
            if low > high {
                Err(format!("has reversed bounds along {name}: its min is {low:?} and its max {high:?}"))
            } else if !(0.0..=LONGEST_AXIS).contains(&length) {
                Err(format!(
                    "reaches from {low:?} to {high:?} along {name}, but can span at most {LONGEST_AXIS:e}"
                ))
            } else if is_periodic && radius > length / 2.0 {
                Err(format!(
                    "has a radius of {radius:?}, which is over half of its periodic {name} axis of length {length:?}, so a \
                     point could be a neighbour twice"
                ))
            } else {
                Ok(Axis { low, high, is_periodic })
            }
        };
        AXIS_NAMES.into_iter().enumerate().take(min.len()).map(axis).collect()
    }
}
