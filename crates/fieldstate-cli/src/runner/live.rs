//! The numbers that bindings name and that change while a scene runs.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use anyhow::{Result, anyhow, bail, ensure};
use field_push::Scalar;
use parking_lot::Mutex;

use super::clock::Clock;
use crate::number;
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

/// What the members that these numbers go to can hold.
#[derive(Clone, Debug)]
pub(super) struct Limits {
    /// By knob, for its integer members.
    pub(super) whole: Vec<RangeInclusive<f64>>,
    /// Each float type that a source goes to, once.
    pub(super) floats: Vec<(Source, Scalar)>,
}

impl Limits {
    pub(super) fn none(scene: &Scene) -> Self {
        Self { whole: vec![f64::MIN..=f64::MAX; scene.knobs.len()], floats: Vec::new() }
    }

    fn floats_of(&self, wanted: Source) -> impl Iterator<Item = Scalar> {
        self.floats.iter().filter(move |(source, _)| *source == wanted).map(|(_, scalar)| *scalar)
    }
}

/// One of the scene's knobs. A new value counts from the next recorded pass.
#[derive(Debug)]
pub(crate) struct Knob {
    pub(crate) spec: KnobSpec,
    /// What the integer members that it goes to can hold, and the types of the others.
    limits: RangeInclusive<f64>,
    floats: Vec<Scalar>,
    bits: AtomicU64,
}

impl Knob {
    pub(crate) fn get(&self) -> f64 {
        f64::from_bits(self.bits.load(Relaxed))
    }

    /// A value that one of its members cannot hold is refused.
    pub(crate) fn set(&self, value: f64) -> Result<()> {
        let (name, low, high) = (&self.spec.name, self.limits.start(), self.limits.end());
        ensure!(
            (value as f32).is_finite(),
            "the knob `{name}` cannot be {value:?}, which is out of the range of a float"
        );
        for &scalar in &self.floats {
            number::fit(value, scalar)
                .map_err(|why| anyhow!("the knob `{name}` cannot be {value:?}, which is {why}"))?;
        }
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
    clock: Mutex<Clock>,
    pub(super) knobs: Vec<Knob>,
    picture_size: [AtomicU32; 2],
    /// The floats that the step and the time go to, and whether each has been seen to stall.
    counters: Vec<(&'static str, Source, Scalar, AtomicBool)>,
}

impl Live {
    pub(super) fn new(scene: &Scene, clock: Clock, limits: &Limits) -> Self {
        let knob = |(index, spec): (usize, &KnobSpec)| Knob {
            spec: spec.clone(),
            limits: limits.whole[index].clone(),
            floats: limits.floats_of(Source::Knob(index)).collect(),
            bits: spec.value.to_bits().into(),
        };
        let counters =
            [("step", Source::Step), ("time", Source::Time)].into_iter().flat_map(|(name, source)| {
                limits.floats_of(source).map(move |scalar| (name, source, scalar, AtomicBool::new(false)))
            });
        Self {
            clock: clock.into(),
            knobs: scene.knobs.iter().enumerate().map(knob).collect(),
            picture_size: scene.picture.size.map(AtomicU32::new),
            counters: counters.collect(),
        }
    }

    pub(super) fn clock(&self) -> Clock {
        *self.clock.lock()
    }

    pub(super) fn restart_clock(&self) {
        let mut clock = self.clock.lock();
        *clock = Clock::new(clock.dt);
    }

    /// Fails before a step begins if a member cannot hold its number or its time. It returns a warning the first time
    /// that a float is too coarse to tell a step from the last.
    pub(super) fn check_step(&self, step: u64) -> Result<Option<String>> {
        for (name, source, scalar, has_stalled) in &self.counters {
            let value = |step| if *source == Source::Time { self.clock().time(step) } else { step as f64 };
            let now = value(step);
            match number::fit(now, *scalar) {
                Err(why) => bail!("at step {step}, \"{name}\" is {now:?}, which is {why}"),
                Ok(held) if step > 0 && held == number::rounded(value(step - 1), *scalar) => {
                    if !has_stalled.swap(true, Relaxed) {
                        return Ok(Some(format!(
                            "warning: at step {step}, \"{name}\" stays at {held}, as a {scalar} is too coarse to add a step \
                             to that; from here on it moves in jumps. Bind it to a double, or bind \"step\" to a uint"
                        )));
                    }
                }
                Ok(_) => {}
            }
        }
        Ok(None)
    }

    pub(super) fn set_picture_size(&self, size: [u32; 2]) {
        self.picture_size.iter().zip(size).for_each(|(side, length)| side.store(length, Relaxed));
    }

    pub(super) fn read(&self, source: Source, step: u64) -> Number {
        let side = |axis: usize| self.picture_size[axis].load(Relaxed);
        match source {
            Source::Step => Number::Whole(step.into()),
            Source::Time => Number::Real(self.clock().time(step)),
            Source::Dt => Number::Real(self.clock().dt),
            Source::Aspect => Number::Real(f64::from(side(0)) / f64::from(side(1))),
            Source::Width => Number::Whole(side(0).into()),
            Source::Height => Number::Whole(side(1).into()),
            Source::Knob(index) => Number::Knob(self.knobs[index].get()),
        }
    }
}
