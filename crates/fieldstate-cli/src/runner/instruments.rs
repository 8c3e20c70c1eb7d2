//! A scene's probes, statistics and pools.

use anyhow::{Context, Result};
use field_checkpoint::{CheckpointFile, CheckpointWriter, Scalar};
use field_core::Instrument;
use field_core::card::Card;
use field_frame::Gpu;
use field_probe::{Probe, ProbeSnapshot};
use field_slot::Compiler;
use field_stats::{Stats, StatsSnapshot};

use super::plan::ProgramPlan;
use super::pools::{PoolSnapshot, ScenePool};
use super::{Plan, stats};
use crate::args::Run;
use crate::scene::{ProbeSpec, Scene, StatsSpec};

/// Where `field-frame` starts too. Without a device, the ids need only be distinct and out of the user's way.
const FIRST_CONSTANT_ID: u32 = 1000;

/// The property that `[stats]` gives.
pub(crate) const STATS: &str = "fieldStats";

/// Adds the scene's properties, for use without a device.
pub(super) fn with_properties(mut compiler: Compiler, scene: &Scene) -> Result<Compiler> {
    for (id, ProbeSpec { name, .. }) in (FIRST_CONSTANT_ID..).step_by(2).zip(&scene.probes) {
        compiler = compiler.property(name, Probe::glsl_for(name, id)?);
    }
    let after_probes = FIRST_CONSTANT_ID + 2 * scene.probes.len() as u32;
    if scene.stats.is_some() {
        compiler = compiler.property(STATS, Stats::glsl_for(STATS, after_probes)?);
    }
    for (id, pool) in (after_probes + 2..).step_by(2).zip(&scene.pools) {
        compiler = compiler.property(&pool.name, field_pool::Pool::glsl_for(&pool.name, id)?);
    }
    Ok(compiler)
}

pub(crate) struct Instruments {
    probes: Vec<Probe>,
    stats: Option<Stats>,
    pub(super) pools: Vec<ScenePool>,
    /// The names of those that a step's passes, the setup passes and the draws record into.
    stepped: Vec<String>,
    set_up: Vec<String>,
    drawn: Vec<String>,
    setup: Option<Snapshots>,
    accumulates: bool,
}

/// Of every instrument, in the scene's order.
pub(crate) struct Snapshots {
    pub(crate) probes: Vec<ProbeSnapshot>,
    /// By channel.
    pub(crate) stats: Vec<StatsSnapshot>,
    pub(crate) pools: Vec<PoolSnapshot>,
}

pub(crate) struct Readings<'a> {
    /// Each of the last step, or setup, that its instrument took part in.
    pub(crate) newest: Snapshots,
    /// What this run's setup passes recorded, if any do.
    pub(crate) setup: Option<&'a Snapshots>,
    outdated: Vec<String>,
}

impl Readings<'_> {
    /// Whether the newest snapshot of this instrument is of the last step. Before any step, setup stands in.
    pub(crate) fn is_of_last_step(&self, instrument: &str) -> bool {
        !self.outdated.iter().any(|name| name == instrument)
    }

    /// In the order of [`Instruments::latest_cards`].
    pub(crate) fn cards(&self) -> Vec<Option<Card>> {
        let pools = self.newest.pools.iter().map(|snapshot| Some(snapshot.card()));
        let channels = self.newest.stats.iter().map(|snapshot| Some(snapshot.card()));
        self.newest.probes.iter().map(|snapshot| Some(snapshot.card())).chain(channels).chain(pools).collect()
    }
}

impl Instruments {
    pub(super) fn new(plan: &Plan, gpu: &Gpu) -> Result<Self> {
        let scene = &plan.scene;
        let probes = scene.probes.iter().map(|spec| {
            let builder = Probe::builder().name(&spec.name);
            let builder = spec.samples.into_iter().fold(builder, |builder, samples| builder.samples(samples));
            let builder =
                spec.ordinal_range.into_iter().fold(builder, |builder, range| builder.ordinal_range(range));
            builder.build(gpu).map_err(|error| spec.place.error(error))
        });
        let passes = |once: bool| {
            let passes = scene.passes.iter().zip(&plan.passes).filter(|(pass, _)| pass.once == once);
            passes.map(|(_, plan)| plan).collect::<Vec<_>>()
        };
        Ok(Self {
            probes: probes.collect::<Result<_>>()?,
            stats: scene.stats.as_ref().map(|spec| build_stats(spec, gpu)).transpose()?,
            pools: scene.pools.iter().map(|spec| ScenePool::new(spec, gpu)).collect::<Result<_>>()?,
            stepped: recorded_into(scene, &passes(false)),
            set_up: recorded_into(scene, &passes(true)),
            drawn: recorded_into(scene, &Vec::from_iter(&plan.draws)),
            setup: None,
            accumulates: scene.accumulates_stats(),
        })
    }

    pub(crate) fn probes(&self) -> &[Probe] {
        &self.probes
    }

    pub(crate) fn stats(&self) -> Option<&Stats> {
        self.stats.as_ref()
    }

    /// Whether draws record into this instrument and steps do not.
    pub(super) fn describes_the_picture(&self, name: &str) -> bool {
        self.drawn.iter().any(|drawn| drawn == name) && !self.stepped.iter().any(|stepped| stepped == name)
    }

    pub(crate) fn any_describes_the_picture(&self) -> bool {
        self.drawn.iter().any(|name| self.describes_the_picture(name))
    }

    /// Leaves what draws have just recorded out of the instruments that the last passes fed, after so many steps.
    pub(super) fn discard_draws(&self, steps: u64) {
        let set_up = self.set_up.iter().filter(|_| steps == 0);
        let is_fed = |name: &str| self.stepped.iter().chain(set_up.clone()).any(|fed| fed == name);
        self.all().filter(|instrument| is_fed(instrument.name())).for_each(Instrument::discard_step);
    }

    /// It never waits.
    pub(crate) fn latest_pool_cards(&self) -> Vec<Card> {
        self.pools.iter().filter_map(ScenePool::latest_card).collect()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &dyn Instrument> {
        let pools = self.pools.iter().map(|pool| &pool.pool as &dyn Instrument);
        let stats = self.stats.iter().map(|stats| stats as &dyn Instrument);
        self.probes.iter().map(|probe| probe as &dyn Instrument).chain(stats).chain(pools)
    }

    fn channels(&self) -> impl Iterator<Item = (&Stats, u32)> {
        self.stats.iter().flat_map(|stats| (0..stats.channels()).map(move |channel| (stats, channel)))
    }

    /// The newest card of each probe, stats channel and pool, if one has arrived. It never waits.
    pub(crate) fn latest_cards(&self) -> Vec<Option<Card>> {
        let pools = self.pools.iter().map(ScenePool::latest_card);
        let channels = self.channels().map(|(stats, channel)| Some(stats.latest(channel)?.card()));
        self.probes.iter().map(|probe| Some(probe.latest()?.card())).chain(channels).chain(pools).collect()
    }

    /// Waits for all that has been submitted.
    pub(crate) fn read(&self, gpu: &mut Gpu) -> Result<Readings<'_>> {
        let (newest, steps) = (self.snapshots(gpu)?, gpu.steps());
        // Setup is tagged as step 0 too, so after one step the tag alone cannot tell them apart.
        let is_outdated = |name: &str, step: u64, is_as_after_setup: bool| {
            step + 1 < steps
                || (steps == 1 && is_as_after_setup && !self.stepped.iter().any(|stepped| stepped == name))
        };
        let setup = self.setup.as_ref();
        let outdated = newest.probes.iter().filter(|snapshot| {
            is_outdated(
                snapshot.name(),
                snapshot.step(),
                setup.is_some_and(|setup| setup.probes.contains(snapshot)),
            )
        });
        let mut outdated: Vec<_> = outdated.map(|snapshot| snapshot.name().to_owned()).collect();
        let is_as_after_setup = setup.is_some_and(|setup| setup.stats == newest.stats);
        if !self.accumulates
            && newest.stats.iter().any(|snapshot| is_outdated(STATS, snapshot.step(), is_as_after_setup))
        {
            outdated.push(STATS.to_owned());
        }
        Ok(Readings { newest, setup, outdated })
    }

    pub(crate) fn read_pools(&self, gpu: &mut Gpu) -> Result<Vec<PoolSnapshot>> {
        self.pools.iter().map(|pool| pool.read(gpu)).collect()
    }

    fn snapshots(&self, gpu: &mut Gpu) -> Result<Snapshots> {
        Ok(Snapshots {
            pools: self.read_pools(gpu)?,
            stats: self
                .channels()
                .map(|(stats, channel)| stats.read(gpu, channel))
                .collect::<Result<_, _>>()?,
            probes: self.probes.iter().map(|probe| probe.read(gpu)).collect::<Result<_, _>>()?,
        })
    }

    /// Forgets what earlier steps left behind.
    pub(super) fn reset(&self) -> Result<()> {
        self.probes.iter().for_each(Probe::clear_first_non_finite);
        self.stats.iter().try_for_each(Stats::reset)?;
        self.pools.iter().try_for_each(ScenePool::reset)
    }

    /// Keeps what the setup passes recorded, before step 0 replaces it.
    pub(super) fn note_setup(&mut self, gpu: &mut Gpu) -> Result<()> {
        self.setup = (!self.set_up.is_empty()).then(|| self.snapshots(gpu)).transpose()?;
        Ok(())
    }

    pub(super) fn save(&self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
        self.pools.iter().try_for_each(|pool| pool.save(to, gpu))?;
        self.stats.iter().try_for_each(|own| stats::save(own, to, gpu))?;
        for probe in &self.probes {
            if let Some(first) = probe.read(gpu)?.first_non_finite() {
                let bytes = [first.step, first.invocation.into()].map(u64::to_le_bytes).concat();
                to.numbers(&first_non_finite_key(probe), Scalar::U64, &[2], bytes)?;
            }
        }
        Ok(())
    }

    pub(super) fn restore(&self, checkpoint: &mut CheckpointFile, options: &Run) -> Result<()> {
        self.pools.iter().try_for_each(|pool| pool.restore(checkpoint))?;
        self.stats.iter().try_for_each(|own| stats::restore(own, checkpoint, options))?;
        for probe in &self.probes {
            let key = first_non_finite_key(probe);
            if checkpoint.contains(&key) {
                let (step, invocation) = match bytemuck::pod_collect_to_vec::<u8, u64>(
                    checkpoint.array(&key, Scalar::U64)?.bytes(),
                )[..]
                {
                    [step, invocation] => u32::try_from(invocation).ok().map(|invocation| (step, invocation)),
                    _ => None,
                }
                .with_context(|| format!("the checkpoint's `{key}` is not a step and an invocation"))?;
                probe.restore_first_non_finite(step, invocation);
            }
        }
        Ok(())
    }
}

/// The names of the instruments that any of these programs records into.
fn recorded_into(scene: &Scene, programs: &[&ProgramPlan]) -> Vec<String> {
    let is_called = |function: &str| programs.iter().any(|program| program.calls(function));
    let stats = ["fieldStatsRecord", "fieldStatsRecordVec4"].into_iter().any(is_called).then_some(STATS);
    let probes = scene.probes.iter().map(|probe| &*probe.name).filter(|name| is_called(name));
    probes.chain(stats).map(str::to_owned).collect()
}

fn build_stats(spec: &StatsSpec, gpu: &Gpu) -> Result<Stats> {
    spec.builder.clone().name(STATS).build(gpu).map_err(|error| spec.place.error(error))
}

fn first_non_finite_key(probe: &Probe) -> String {
    format!("probes/{}/first-non-finite", probe.name())
}
