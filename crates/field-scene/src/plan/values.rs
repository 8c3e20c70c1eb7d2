//! The numbers that bindings name and that change while a scene runs.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use field_core::Diagnostic;
use field_diagnostic::suggest;
use field_frame::{Camera, Run};
use field_push::Scalar;
use field_push::glam::{Mat4, Vec4};
use parking_lot::Mutex;

use super::SceneClock;
use super::knob::{ANY_NUMBER, Knob};
use crate::file::{KnobSpec, LIVE_VALUES, SceneFile};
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
    Iteration,
    Serial,
    Mouse,
    MouseMotion,
    View,
    Projection,
    ViewProjection,
    Eye,
    Knob(usize),
}

impl LiveValue {
    pub(crate) const NAMES: [(&str, Self); 14] = [
        ("step", Self::Step),
        ("time", Self::Time),
        ("dt", Self::Dt),
        ("aspect", Self::Aspect),
        ("width", Self::Width),
        ("height", Self::Height),
        ("iteration", Self::Iteration),
        ("serial", Self::Serial),
        ("mouse", Self::Mouse),
        ("mouse-motion", Self::MouseMotion),
        ("view", Self::View),
        ("projection", Self::Projection),
        ("view-projection", Self::ViewProjection),
        ("eye", Self::Eye),
    ];
    pub(crate) const OF_PICTURE: [Self; 5] =
        [Self::Aspect, Self::Width, Self::Height, Self::Projection, Self::ViewProjection];
    pub(crate) const OF_CAMERA: [Self; 4] = [Self::View, Self::Projection, Self::ViewProjection, Self::Eye];
    pub(crate) const OF_MOUSE: [Self; 2] = [Self::Mouse, Self::MouseMotion];

    /// The user's own names hide ours.
    pub(crate) fn named(name: &str, scene: &SceneFile) -> Option<Self> {
        let is_stored = !LIVE_VALUES.contains(&name) && scene.stored().any(|(_, stored, _)| stored == name);
        let ours =
            Self::NAMES.iter().find(|ours| ours.0 == name && !is_stored && !scene.params.declares(name));
        scene.knobs.iter().position(|knob| knob.name == name).map(Self::Knob).or(ours.map(|ours| ours.1))
    }

    /// Whether it comes round in an integer that is too narrow, since a long run must not end for that.
    pub(crate) fn wraps(self) -> bool {
        matches!(self, Self::Step | Self::Serial)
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
        Self { whole: vec![ANY_NUMBER; scene.knobs.len()], floats: Vec::new() }
    }

    pub(super) fn narrow(&mut self, knob: usize, fitting: RangeInclusive<f64>) {
        let limits = &mut self.whole[knob];
        *limits = limits.start().max(*fitting.start())..=limits.end().min(*fitting.end());
    }

    fn floats_of(&self, wanted: LiveValue) -> impl Iterator<Item = Scalar> {
        self.floats.iter().filter(move |(source, _)| *source == wanted).map(|(_, scalar)| *scalar)
    }
}

/// The mouse over a scene's picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mouse {
    /// From 0 to 1 across the picture, with y down.
    pub position: [f32; 2],
    /// Whether the left and the right button are down.
    pub buttons: [bool; 2],
    /// How far it moves in one step, in the same units.
    pub motion: [f32; 2],
}

/// What a live value is at one moment.
pub(crate) enum Reading<'a> {
    Number(Number),
    VectorKnob(&'a Knob),
    /// A member takes as many of its lanes as it has.
    Vector(Vec4),
    Matrix(Mat4),
}

/// Shared with the closures that are bound to members.
#[derive(Debug)]
pub(crate) struct Values {
    clock: Mutex<SceneClock>,
    pub(crate) knobs: Vec<Knob>,
    picture_size: [AtomicU32; 2],
    pub(crate) mouse: Mutex<Mouse>,
    pub(crate) camera: Mutex<Camera>,
    /// The floats that the step and the time go to, and whether each has been seen to stall.
    counters: Vec<(&'static str, LiveValue, Scalar, AtomicBool)>,
}

impl Values {
    pub(crate) fn new(scene: &SceneFile, clock: SceneClock, limits: &Limits) -> Self {
        let knob = |(index, spec): (usize, &KnobSpec)| {
            Knob::new(spec, limits.whole[index].clone(), limits.floats_of(LiveValue::Knob(index)).collect())
        };
        let counters =
            [("step", LiveValue::Step), ("time", LiveValue::Time)].into_iter().flat_map(|(name, source)| {
                limits.floats_of(source).map(move |scalar| (name, source, scalar, AtomicBool::new(false)))
            });
        Self {
            clock: clock.into(),
            knobs: scene.knobs.iter().enumerate().map(knob).collect(),
            picture_size: scene.picture.size.map(AtomicU32::new),
            mouse: Mutex::default(),
            camera: scene.camera.into(),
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

    pub(crate) fn set_clock(&self, clock: SceneClock) {
        *self.clock.lock() = clock;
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

    pub(crate) fn read(&self, source: LiveValue, run: Run) -> Reading<'_> {
        let side = |axis: usize| self.picture_size[axis].load(Relaxed);
        let aspect = || f64::from(side(0)) / f64::from(side(1));
        let (camera, mouse) = (|| *self.camera.lock(), || *self.mouse.lock());
        let lanes = |first: [f32; 2], second: [f32; 2]| {
            Reading::Vector(Vec4::new(first[0], first[1], second[0], second[1]))
        };
        Reading::Number(match source {
            LiveValue::Step => Number::Whole(run.step.into()),
            LiveValue::Iteration => Number::Whole(run.iteration.into()),
            LiveValue::Serial => Number::Whole(run.serial.into()),
            LiveValue::Time => Number::Real(self.clock().time(run.step)),
            LiveValue::Dt => Number::Real(self.clock().dt),
            LiveValue::Aspect => Number::Real(aspect()),
            LiveValue::Width => Number::Whole(side(0).into()),
            LiveValue::Height => Number::Whole(side(1).into()),
            LiveValue::Knob(index) if self.knobs[index].lane_count() == 1 => {
                Number::Knob(self.knobs[index].get())
            }
            LiveValue::Knob(index) => return Reading::VectorKnob(&self.knobs[index]),
            LiveValue::Mouse => return lanes(mouse().position, mouse().buttons.map(f32::from)),
            LiveValue::MouseMotion => return lanes(mouse().motion, [0.0; 2]),
            LiveValue::Eye => return Reading::Vector(camera().eye.extend(1.0)),
            LiveValue::View => return Reading::Matrix(camera().view()),
            LiveValue::Projection => return Reading::Matrix(camera().projection(aspect() as f32)),
            LiveValue::ViewProjection => {
                return Reading::Matrix(camera().projection(aspect() as f32) * camera().view());
            }
        })
    }
}
