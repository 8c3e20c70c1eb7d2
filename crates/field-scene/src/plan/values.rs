//! The numbers that bindings name and that change while a scene runs.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use field_core::Diagnostic;
use field_diagnostic::suggest;
use field_push::Scalar;
use parking_lot::Mutex;

use super::SceneClock;
use crate::file::{KnobSpec, SceneFile};
use crate::{Error, Result, number};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Whole(i128),
    Real(f64),
    /// Rounded where it goes to an integer.
    Knob(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LiveValue {
    Step,
    Time,
    Dt,
    Aspect,
    Width,
    Height,
    Knob(usize),
}

impl LiveValue {
    pub(crate) fn named(name: &str, scene: &SceneFile) -> Option<Self> {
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
pub(crate) struct Limits {
    /// By knob, for its integer members.
    pub(crate) whole: Vec<RangeInclusive<f64>>,
    /// Each float type that a source goes to, once.
    pub(crate) floats: Vec<(LiveValue, Scalar)>,
}

impl Limits {
    pub(crate) fn none(scene: &SceneFile) -> Self {
        Self { whole: vec![f64::MIN..=f64::MAX; scene.knobs.len()], floats: Vec::new() }
    }

    fn floats_of(&self, wanted: LiveValue) -> impl Iterator<Item = Scalar> {
        self.floats.iter().filter(move |(source, _)| *source == wanted).map(|(_, scalar)| *scalar)
    }
}

/// One of the scene's knobs. A new value counts from the next recorded pass.
#[derive(Debug)]
pub struct Knob {
    spec: KnobSpec,
    /// What the integer members that it goes to can hold, and the types of the others.
    limits: RangeInclusive<f64>,
    floats: Vec<Scalar>,
    bits: AtomicU64,
}

impl Knob {
    /// The NAME of `[knobs.NAME]`.
    pub fn name(&self) -> &str {
        &self.spec.name
    }

    /// Its value.
    pub fn get(&self) -> f64 {
        f64::from_bits(self.bits.load(Relaxed))
    }

    /// Gives it a value, unless one of the members that it goes to cannot hold that.
    pub fn set(&self, value: f64) -> Result<()> {
        let (name, low, high) = (self.name(), self.limits.start(), self.limits.end());
        let refuse =
            |why: &str| Error::invalid(format_args!("the knob `{name}` cannot be {value:?}, which is {why}"));
        if !(value as f32).is_finite() {
            return Err(refuse("out of the range of a float"));
        }
        self.floats
            .iter()
            .try_for_each(|&scalar| number::fit(value, scalar).map(drop).map_err(|why| refuse(&why)))?;
        if !self.limits.contains(&value.round()) {
            return Err(Error::invalid(format_args!(
                "the knob `{name}` goes to an integer member, so it runs from {low} to {high}, and cannot be {value}"
            )));
        }
        self.bits.store(value.to_bits(), Relaxed);
        Ok(())
    }

    /// The ends of its slider, as far as its members can hold them. It can be set beyond them.
    pub fn range(&self) -> RangeInclusive<f64> {
        let [low, high] = self.spec.range.map(|end| end.max(*self.limits.start()).min(*self.limits.end()));
        low..=high
    }
}

/// Shared with the closures that are bound to members.
#[derive(Debug)]
pub(crate) struct Values {
    clock: Mutex<SceneClock>,
    pub(crate) knobs: Vec<Knob>,
    picture_size: [AtomicU32; 2],
    /// The floats that the step and the time go to, and whether each has been seen to stall.
    counters: Vec<(&'static str, LiveValue, Scalar, AtomicBool)>,
}

impl Values {
    pub(crate) fn new(scene: &SceneFile, clock: SceneClock, limits: &Limits) -> Self {
        let knob = |(index, spec): (usize, &KnobSpec)| Knob {
            spec: spec.clone(),
            limits: limits.whole[index].clone(),
            floats: limits.floats_of(LiveValue::Knob(index)).collect(),
            bits: spec.value.to_bits().into(),
        };
        let counters =
            [("step", LiveValue::Step), ("time", LiveValue::Time)].into_iter().flat_map(|(name, source)| {
                limits.floats_of(source).map(move |scalar| (name, source, scalar, AtomicBool::new(false)))
            });
        Self {
            clock: clock.into(),
            knobs: scene.knobs.iter().enumerate().map(knob).collect(),
            picture_size: scene.picture.size.map(AtomicU32::new),
            counters: counters.collect(),
        }
    }

    pub(crate) fn knob(&self, name: &str) -> Result<&Knob> {
        self.knobs.iter().find(|knob| knob.name() == name).ok_or_else(|| {
            Error::invalid(format_args!(
                "there is no knob `{name}`{}",
                suggest(name, self.knobs.iter().map(Knob::name))
            ))
        })
    }

    pub(crate) fn clock(&self) -> SceneClock {
        *self.clock.lock()
    }

    pub(crate) fn restart_clock(&self) {
        let mut clock = self.clock.lock();
        *clock = SceneClock::new(clock.dt);
    }

    /// Fails before a step begins if a member cannot hold its number or its time. It returns a warning the first time
    /// that a float is too coarse to tell a step from the last.
    pub(crate) fn check_step(&self, step: u64) -> Result<Option<Diagnostic>> {
        for (name, source, scalar, has_stalled) in &self.counters {
            let value = |step| if *source == LiveValue::Time { self.clock().time(step) } else { step as f64 };
            let now = value(step);
            match number::fit(now, *scalar) {
                Err(why) => {
                    return Err(Error::invalid(format_args!(
                        "at step {step}, \"{name}\" is {now:?}, which is {why}"
                    )));
                }
                Ok(held) if step > 0 && held == number::rounded(value(step - 1), *scalar) => {
                    if !has_stalled.swap(true, Relaxed) {
                        return Ok(Some(Diagnostic::warning(format_args!(
                            "at step {step}, \"{name}\" stays at {held}, as a {scalar} is too coarse to add a step \
                             to that; from here on it moves in jumps. Bind it to a double, or bind \"step\" to a uint"
                        ))));
                    }
                }
                Ok(_) => {}
            }
        }
        Ok(None)
    }

    pub(crate) fn set_picture_size(&self, size: [u32; 2]) {
        self.picture_size.iter().zip(size).for_each(|(side, length)| side.store(length, Relaxed));
    }

    pub(crate) fn read(&self, source: LiveValue, step: u64) -> Number {
        let side = |axis: usize| self.picture_size[axis].load(Relaxed);
        match source {
            LiveValue::Step => Number::Whole(step.into()),
            LiveValue::Time => Number::Real(self.clock().time(step)),
            LiveValue::Dt => Number::Real(self.clock().dt),
            LiveValue::Aspect => Number::Real(f64::from(side(0)) / f64::from(side(1))),
            LiveValue::Width => Number::Whole(side(0).into()),
            LiveValue::Height => Number::Whole(side(1).into()),
            LiveValue::Knob(index) => Number::Knob(self.knobs[index].get()),
        }
    }
}
