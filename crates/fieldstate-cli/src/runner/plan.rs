//! All that can be known about a scene without a device: its shaders compile, its bindings fit, its buffers' strides.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use ash::vk;
use field_push::{Bindings, BufferRef, Calls, Reflection, Type};
use field_slot::{Compiler, Modules, Shader};

use super::binding::{Buffers, Evaluated, Expression, Half};
use super::buffers::size_text;
use super::instruments;
use super::live::Live;
use super::stride::{self, View};
use crate::scene::{Inputs, Node, Scene, Size};

/// No device takes one buffer of a tebibyte, so even a check without one can refuse it.
const LARGEST_BUFFER: u64 = 1 << 40;

/// A scene that has passed every check that needs no device.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) scene: Arc<Scene>,
    /// In the order of the scene's buffers, passes and draws.
    pub(super) strides: Vec<u32>,
    pub(super) passes: Vec<ProgramPlan>,
    pub(super) draws: Vec<ProgramPlan>,
    /// By knob: the values that every member it goes to can hold.
    pub(super) knob_limits: Vec<RangeInclusive<f64>>,
    /// What is allowed, but probably not meant.
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug)]
pub(super) struct ProgramPlan {
    /// In the order of the `bind` table.
    pub(super) expressions: Vec<Arc<Expression>>,
    halves: Vec<Half>,
    pub(super) modules: Modules,
    stages: Vec<Reflection>,
}

impl ProgramPlan {
    pub(super) fn binds(&self, buffer: usize, previous: bool) -> bool {
        self.halves.contains(&Half { buffer, previous })
    }

    pub(super) fn binds_both_halves(&self, buffer: usize) -> bool {
        self.binds(buffer, true) && self.binds(buffer, false)
    }

    pub(super) fn calls(&self, function: &str) -> bool {
        self.stages.iter().any(|stage| stage.calls(function) != Calls::Never)
    }
}

impl Plan {
    pub(crate) fn new(scene: Arc<Scene>) -> Result<Self> {
        let knob_limits = vec![f64::MIN..=f64::MAX; scene.knobs.len()];
        let mut planner = Planner {
            scene: &scene,
            compiler: instruments::compiler(&scene)?,
            live: Live::new(&scene, &knob_limits),
            views: scene.buffers.iter().map(|_| Vec::new()).collect(),
            knob_limits,
            warnings: Vec::new(),
        };
        let passes = scene.passes.iter().map(|pass| {
            let threads = match pass.size {
                Size::Threads(axes) => {
                    axes.iter().try_fold(1_u64, |product, &axis| product.checked_mul(axis.into()))
                }
                Size::Folded(threads) => Some(threads.into()),
                Size::Living(pool) => Some(scene.pools[pool].capacity.into()),
                Size::Groups(_) => None,
            };
            planner.program(Shader::compute(pass.shader.clone()), pass.shader.name(), &pass.inputs, threads)
        });
        let passes = passes.collect::<Result<Vec<_>>>()?;
        let draws = scene.draws.iter().map(|draw| {
            let shader = Shader::graphics(draw.vertex.clone(), draw.fragment.clone());
            planner.program(shader, draw.vertex.name(), &draw.inputs, None)
        });
        let draws = draws.collect::<Result<Vec<_>>>()?;

        let Planner { views, knob_limits, mut warnings, .. } = planner;
        let strides = scene.buffers.iter().zip(views).map(|(buffer, views)| {
            let stride = stride::choose(buffer, &views, &mut warnings)?;
            match buffer.count.saturating_mul(stride.into()) {
                ..=LARGEST_BUFFER => Ok(stride),
                bytes => Err(buffer.place.error(format_args!(
                    "the buffer `{}` is too large: it needs {}, which is past the memory limit of any device",
                    buffer.name,
                    size_text(bytes)
                ))),
            }
        });
        let strides = strides.collect::<Result<_>>()?;
        for probe in &scene.probes {
            if !passes.iter().chain(&draws).any(|program| program.calls(&probe.name)) {
                warnings
                    .push(format!("warning: {}: no shader calls the probe `{}`", probe.place, probe.name));
            }
        }
        for (pass, plan) in scene.passes.iter().zip(&passes) {
            let Size::Living(pool) = pass.size else { continue };
            let count = format!("{}Count", scene.pools[pool].name);
            if !plan.calls(&count) {
                warnings.push(format!(
                    "warning: {}: {} never calls `{count}()`, but whole groups run, so it must return past that",
                    pass.size_place,
                    pass.shader.name()
                ));
            }
        }
        Ok(Self { scene, strides, passes, draws, knob_limits, warnings })
    }

    /// Every file that the scene's shaders and slots include.
    pub(crate) fn included_files(&self) -> impl Iterator<Item = PathBuf> {
        let files = self.passes.iter().chain(&self.draws).flat_map(|ProgramPlan { modules, .. }| {
            modules.slots().iter().flat_map(|slot| modules.slot_files(slot)).chain(modules.files())
        });
        files.map(|file| file.path().to_owned())
    }
}

struct Planner<'a> {
    scene: &'a Scene,
    compiler: Compiler,
    live: Live,
    /// By buffer.
    views: Vec<Vec<View>>,
    knob_limits: Vec<RangeInclusive<f64>>,
    warnings: Vec<String>,
}

impl Planner<'_> {
    fn program(
        &mut self,
        shader: Shader,
        name: &str,
        inputs: &Inputs,
        threads: Option<u64>,
    ) -> Result<ProgramPlan> {
        let shader = shader.compiler(self.compiler.clone());
        let filled = inputs
            .slots
            .iter()
            .fold(shader.clone(), |shader, slot| shader.slot(&slot.name, slot.to_source()));
        let modules = filled.check().map_err(|error| blame(error, &shader, name, inputs))?;
        self.warnings
            .extend(modules.reports().filter(|report| !report.is_clean()).map(|report| report.to_string()));
        let at_program = |error: &dyn std::fmt::Display| inputs.place.error(format_args!("{name}: {error}"));
        let stages = modules.stages().map(|(_, words)| Reflection::new(words)).collect::<Result<Vec<_>, _>>();
        let stages = stages.map_err(|error| at_program(&error))?;
        if let Some(descriptor) = stages.iter().flat_map(Reflection::other_descriptors).next() {
            let can = "a scene binds push constants, buffer references and single storage blocks";
            return Err(at_program(&format_args!("its {descriptor} cannot be bound: {can}")));
        }

        let mut bindings = Bindings::new(&stages).map_err(|error| at_program(&error))?;
        let mut plan =
            ProgramPlan { expressions: Vec::new(), halves: Vec::new(), modules: modules.clone(), stages };
        for entry in &inputs.bind {
            let Node { key, place, .. } = entry;
            if bindings.type_of(key).is_err() && modules.slots().iter().any(|slot| **slot == **key) {
                return Err(
                    place.error(format_args!("`{key}` is a slot, not a member: set it in the `slots` table"))
                );
            }
            let at_entry = |error| place.error(format_args!("{name}: {error}"));
            bindings.type_of(key).map_err(at_entry)?;
            let expression = Expression::new(entry, self.scene)?;
            let noted = Noted::default();
            let value = Evaluated { expression: &expression, live: &self.live, buffers: &noted, step: 0 };
            bindings.bind(key, value).map_err(at_entry)?;
            for (knob, fitting) in noted.integer_knobs.into_inner() {
                let limits = &mut self.knob_limits[knob];
                *limits = limits.start().max(*fitting.start())..=limits.end().min(*fitting.end());
            }
            for (half, ty) in noted.buffers.into_inner() {
                self.views[half.buffer].push(View {
                    place: place.clone(),
                    member: key.to_string(),
                    ty,
                    threads,
                });
                plan.halves.push(half);
            }
            plan.expressions.push(Arc::new(expression));
        }
        bindings
            .check_complete()
            .map_err(|error| at_program(&format_args!("{error}; see its `bind` table")))?;
        Ok(plan)
    }
}

/// Adds the line of the scene file that leads to a shader's or a slot's error.
fn blame(error: field_core::Error, shader: &Shader, name: &str, inputs: &Inputs) -> anyhow::Error {
    if shader.check().is_ok() {
        for slot in &inputs.slots {
            if let Err(error) = shader.clone().slot(&slot.name, slot.to_source()).check() {
                return slot.place.error(format_args!("the slot `{}` cannot be set\n{error}", slot.name));
            }
        }
    }
    let text = error.to_string();
    let advice = if text.contains("unknown property") {
        "\nA property comes from a [probes.NAME], [stats] or [pools.NAME] table."
    } else {
        ""
    };
    inputs.place.error(format_args!("{name} does not compile\n{text}{advice}"))
}

/// Stands in for the buffers, and notes what they and the knobs are bound to.
#[derive(Default)]
struct Noted {
    buffers: RefCell<Vec<(Half, Type)>>,
    integer_knobs: RefCell<Vec<(usize, RangeInclusive<f64>)>>,
}

impl Buffers for Noted {
    fn at(&self, half: Half, _step: u64, seen_as: &Type) -> BufferRef {
        self.buffers.borrow_mut().push((half, seen_as.clone()));
        BufferRef::new("", vk::Handle::from_raw(1), 1, 1 << 32)
    }

    fn note_integer_knob(&self, knob: usize, fitting: RangeInclusive<f64>) {
        self.integer_knobs.borrow_mut().push((knob, fitting));
    }
}
