//! All that can be known about a scene without a device: its shaders compile, its bindings fit, its buffers' strides.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use field_checkpoint::CheckpointFile;
use field_push::{Calls, Reflection};
use field_slot::{Compiler, Modules, Shader, SlotSource, Stage};

use super::addresses::{self, AddressUse};
use super::binding::{Expression, Half};
use super::buffers::size_text;
use super::clock::Clock;
use super::instruments;
use super::live::{Limits, Live};
use super::planner::Planner;
use super::stride::{self, View};
use crate::scene::{Place, Scene, Size};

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
    pub(super) limits: Limits,
    pub(super) address_use: AddressUse,
    pub(super) clock: Clock,
    /// Without the scene's properties.
    pub(super) compiler: Compiler,
    /// What is allowed, but probably not meant.
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug)]
pub(super) struct ProgramPlan {
    /// In the order of the `bind` table.
    pub(super) bindings: Vec<Binding>,
    pub(super) halves: Vec<Half>,
    /// Whether it can get at the bits of a buffer's address.
    pub(super) exposes_addresses: bool,
    /// What the slots start from.
    pub(super) slots: Vec<(String, SlotSource)>,
    /// The texts that the scene gives its slots.
    pub(super) slot_texts: Vec<(String, Arc<str>)>,
    pub(super) modules: Modules,
    pub(super) stages: Vec<Reflection>,
}

#[derive(Debug)]
pub(super) struct Binding {
    pub(super) member: Arc<str>,
    pub(super) place: Place,
    pub(super) expression: Arc<Expression>,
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
    /// Where a slot of the scene does not work, the text in `resumed` takes its place.
    pub(crate) fn new(
        scene: Arc<Scene>,
        compiler: Compiler,
        resumed: Option<&mut CheckpointFile>,
    ) -> Result<Self> {
        let (limits, clock) = (Limits::none(&scene), Clock::new(scene.clock.dt()));
        let mut planner = Planner {
            scene: &scene,
            resumed,
            compiler: instruments::with_properties(compiler.clone(), &scene)?,
            live: Live::new(&scene, clock, &limits),
            views: scene.buffers.iter().map(|_| Vec::new()).collect(),
            limits,
            warnings: Vec::new(),
        };
        let passes = (1..).zip(&scene.passes).map(|(number, pass)| {
            let threads = match pass.size {
                Size::Threads(axes) => {
                    axes.iter().try_fold(1_u64, |product, &axis| product.checked_mul(axis.into()))
                }
                Size::Folded(threads) => Some(threads.into()),
                Size::Living(pool) => Some(scene.pools[pool].capacity.into()),
                Size::Groups(_) => None,
            };
            planner.program(
                &format!("pass{number}"),
                Shader::compute(pass.shader.clone()),
                &[(Stage::Compute, &pass.shader)],
                &pass.inputs,
                threads,
            )
        });
        let passes = passes.collect::<Result<Vec<_>>>()?;
        let draws = (1..).zip(&scene.draws).map(|(number, draw)| {
            let shader = Shader::graphics(draw.vertex.clone(), draw.fragment.clone());
            planner.program(
                &format!("draw{number}"),
                shader,
                &[(Stage::Vertex, &draw.vertex), (Stage::Fragment, &draw.fragment)],
                &draw.inputs,
                None,
            )
        });
        let draws = draws.collect::<Result<Vec<_>>>()?;

        let Planner { views, limits, mut warnings, .. } = planner;
        let blocks = views.iter().map(|views| {
            views
                .iter()
                .filter_map(View::layout)
                .filter(|block| addresses::has_references(block))
                .cloned()
                .collect()
        });
        let address_use = AddressUse {
            blocks: blocks.collect(),
            is_exposed: passes.iter().any(|pass| pass.exposes_addresses),
        };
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
        Ok(Self { scene, strides, passes, draws, limits, address_use, clock, compiler, warnings })
    }

    /// Every file that the scene's shaders and slots include.
    pub(crate) fn included_files(&self) -> impl Iterator<Item = PathBuf> {
        let files = self.passes.iter().chain(&self.draws).flat_map(|ProgramPlan { modules, .. }| {
            modules.slots().iter().flat_map(|slot| modules.slot_files(slot)).chain(modules.files())
        });
        files.map(|file| file.path().to_owned())
    }
}
