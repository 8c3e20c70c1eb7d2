//! The numbers that bindings name and that change while a scene runs.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use field_pingpong::Clock;

use crate::scene::{KnobSpec, Scene};

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    Whole(i128),
    Real(f64),
    /// Rounded where it goes to an integer.
    Knob(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Step,
    Time,
    Dt,
    Aspect,
    Width,
    Height,
    Knob(usize),
}

impl Source {
    pub(super) fn named(name: &str, scene: &Scene) -> Option<Self> {
        Some(match name {
            "step" => Self::Step,
            "time" => Self::Time,
            "dt" => Self::Dt,
            "aspect" => Self::Aspect,
            "width" => Self::Width,
            "height" => Self::Height,
            _ => Self::Knob(scene.knobs.iter().position(|knob| knob.name == name)?),
        })
    }
}

/// One of the scene's knobs. A new value counts from the next recorded pass.
#[derive(Debug)]
pub(crate) struct Knob {
    pub(crate) spec: KnobSpec,
    /// What the members that it goes to can hold.
    limits: RangeInclusive<f64>,
    bits: AtomicU64,
}

impl Knob {
    pub(crate) fn get(&self) -> f64 {
        f64::from_bits(self.bits.load(Relaxed))
    }

    pub(crate) fn set(&self, value: f64) -> Result<()> {
        let (name, low, high) = (&self.spec.name, self.limits.start(), self.limits.end());
        ensure!(
            self.limits.contains(&value.round()),
            "the knob `{name}` goes to an integer member, so it runs from {low} to {high}, and cannot be {value}"
        );
        self.bits.store(value.to_bits(), Relaxed);
        Ok(())
    }

    /// The nearest value that it can have.
    pub(crate) fn nearest(&self, value: f64) -> f64 {
        value.max(*self.limits.start()).min(*self.limits.end())
    }
}

/// Shared with the closures that are bound to members.
#[derive(Debug)]
pub(super) struct Live {
    clock: Clock,
    pub(super) knobs: Vec<Knob>,
    picture_size: [AtomicU32; 2],
}

impl Live {
    pub(super) fn new(scene: &Scene, knob_limits: &[RangeInclusive<f64>]) -> Self {
        let knob = |(spec, limits): (&KnobSpec, &RangeInclusive<f64>)| Knob {
            spec: spec.clone(),
            limits: limits.clone(),
            bits: spec.value.to_bits().into(),
        };
        Self {
            clock: scene.clock.clone(),
            knobs: scene.knobs.iter().zip(knob_limits).map(knob).collect(),
            picture_size: scene.picture.size.map(AtomicU32::new),
        }
    }

    pub(super) fn set_picture_size(&self, size: [u32; 2]) {
        self.picture_size.iter().zip(size).for_each(|(side, length)| side.store(length, Relaxed));
    }

    pub(super) fn read(&self, source: Source, step: u64) -> Number {
        let side = |axis: usize| self.picture_size[axis].load(Relaxed);
        match source {
            Source::Step => Number::Whole(step.into()),
            Source::Time => Number::Real(self.clock.time(step)),
            Source::Dt => Number::Real(self.clock.dt()),
            Source::Aspect => Number::Real(f64::from(side(0)) / f64::from(side(1))),
            Source::Width => Number::Whole(side(0).into()),
            Source::Height => Number::Whole(side(1).into()),
            Source::Knob(index) => Number::Knob(self.knobs[index].get()),
        }
    }
}
