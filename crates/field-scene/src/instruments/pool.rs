//! `[pools.NAME]`, and the key `over` by which a pass or a draw names one.

use std::num::NonZero;

use field_checkpoint::{CheckpointWriter, Identity};
use field_core::card::Card;
use field_core::{Diagnostic, Instrument, Recorder};
use field_diagnostic::suggest;
use field_frame::Gpu;
use field_pool::{Births, Counters, CountersReadback, Pool};

use super::reads::{Read, Reads};
use super::{Declarations, Declared, Running, Snapshots, as_kind, each_table, own_name, was_taken};
use crate::file::{KeyPlace, Size, TomlNode};
use crate::plan::Review;
use crate::run::Resumption;
use crate::{Notice, Result};

#[derive(Debug)]
pub(crate) struct PoolSpec {
    name: String,
    place: KeyPlace,
    pub(crate) capacity: u32,
    /// How many of the first places are alive before the setup passes.
    alive: u32,
}

pub(super) fn parse(node: &TomlNode) -> Result<Vec<Box<dyn Declared>>> {
    each_table(node, |table| {
        let (name, fields) = (own_name(table)?, table.fields(&["capacity", "alive"])?);
        let capacity = fields.required("capacity")?.whole(1..=Pool::MAX_CAPACITY)?;
        let alive = fields.optional("alive", |node| node.whole(0..=capacity))?.unwrap_or(0);
        Ok(PoolSpec { name, place: table.place.clone(), capacity, alive })
    })
}

/// The index among the instruments of the pool that `over` names, and its capacity.
pub(crate) fn pool_index(over: &TomlNode, instruments: &Declarations) -> Result<(usize, u32)> {
    let (name, pools) = (over.text()?, || instruments.of::<PoolSpec>());
    pools().find(|(_, pool)| pool.name == name).map(|(index, pool)| (index, pool.capacity)).ok_or_else(|| {
        let advice = suggest(name, pools().map(|(_, pool)| &*pool.name));
        over.place.error(format_args!("there is no pool `{name}` among the [pools.NAME] tables{advice}"))
    })
}

impl Declared for PoolSpec {
    fn name(&self) -> &str {
        &self.name
    }

    fn place(&self) -> &KeyPlace {
        &self.place
    }

    fn glsl(&self, first_constant_id: u32) -> field_core::Result<String> {
        Pool::glsl_for(&self.name, first_constant_id)
    }

    fn build(&self, gpu: &Gpu) -> field_core::Result<Box<dyn Running>> {
        let pool = Pool::builder(self.capacity).name(&self.name).build(gpu)?;
        Ok(Box::new(ScenePool { pool, alive_at_start: self.alive, reads: Reads::default() }))
    }

    fn identify(&self, identity: Identity) -> Identity {
        identity.with(&format!("pool `{}`", self.name), format_args!("{} places", self.capacity))
    }

    fn checkpoint_bytes(&self) -> u64 {
        4 * u64::from(self.capacity)
    }

    fn advise(&self, review: &Review<'_>) -> Vec<Diagnostic> {
        let (outline, count) = (review.outline, format!("{}Count", self.name));
        let is_over_this = |size| matches!(size, Size::Living { pool, .. } if outline.file.instruments.0[pool].name() == self.name);
        let unbounded = outline.script.dispatches().into_iter();
        let unbounded =
            unbounded.filter(|it| is_over_this(it.size) && !review.programs[it.program].calls(&count));
        let warning = |it: &crate::plan::Dispatch| {
            let shader = &outline.programs[it.program].name;
            it.place.warning(format_args!(
                "{shader} never calls `{count}()`, but whole groups run, so it must return past that"
            ))
        };
        unbounded.map(warning).collect()
    }
}

pub(crate) struct ScenePool {
    pub(crate) pool: Pool,
    alive_at_start: u32,
    reads: Reads<CountersReadback>,
}

impl Read for CountersReadback {
    type Figures = Counters;

    fn step(&self) -> u64 {
        self.step()
    }

    fn poll(&self) -> field_core::Result<Option<Counters>> {
        self.poll()
    }
}

/// A pool after one step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PoolSnapshot {
    /// The NAME of `[pools.NAME]`.
    pub name: String,
    /// Its places.
    pub capacity: u32,
    /// Its living, and the births and deaths so far.
    pub counters: Counters,
    /// The step.
    pub step: u64,
}

impl PoolSnapshot {
    /// Its figures, with an alert once a birth has been refused.
    pub fn card(&self) -> Card {
        let Counters { alive, births, deaths, refused, .. } = self.counters;
        let card = Card::new(&self.name, self.step)
            .figure("alive", u64::from(alive))
            .figure("free", u64::from(self.capacity - alive))
            .figure("refused", refused)
            .figure("births", births)
            .figure("deaths", deaths);
        if refused > 0 { card.alert("births have been refused") } else { card }
    }
}

impl ScenePool {
    fn snapshot(&self, step: u64, counters: Counters) -> PoolSnapshot {
        PoolSnapshot { name: self.pool.name().to_owned(), capacity: self.pool.capacity(), counters, step }
    }

    fn key(&self) -> String {
        format!("pools/{}/state", self.pool.name())
    }
}

impl Running for ScenePool {
    fn instrument(&self) -> &dyn Instrument {
        &self.pool
    }

    fn reset(&self) -> Result<()> {
        self.reads.forget();
        self.pool.reset()?;
        self.pool.spawn(Births::new(self.alive_at_start))?;
        Ok(())
    }

    fn latest_cards(&self) -> Vec<Option<Card>> {
        vec![self.reads.latest().map(|(step, counters)| self.snapshot(step, counters).card())]
    }

    fn read(&self, gpu: &mut Gpu, into: &mut Snapshots) -> Result<()> {
        into.pools.push(self.snapshot(gpu.steps().saturating_sub(1), self.pool.read(gpu)?));
        Ok(())
    }

    fn save(&self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
        Ok(to.bytes(&self.key(), self.pool.save(gpu)?)?)
    }

    fn restore(&self, from: &mut Resumption, _: &mut Vec<Notice>) -> Result<()> {
        Ok(self.pool.restore(&from.checkpoint.bytes(&self.key())?)?)
    }

    fn pass_on(&self, heir: Option<&dyn Running>, gpu: &mut Gpu) -> Result<bool> {
        let Some(Self { pool: heir, .. }) = heir.and_then(as_kind) else { return Ok(false) };
        was_taken(heir.restore(&self.pool.save(gpu)?))
    }

    fn hold_every(&self, interval: Option<NonZero<u64>>) {
        self.reads.hold_every(interval);
    }

    fn take_held(&self, step: u64, into: &mut Snapshots) -> Result<()> {
        into.pools.extend(self.reads.take_held(step)?.map(|counters| self.snapshot(step, counters)));
        Ok(())
    }

    /// The next setup pass is to see this one's births.
    fn after_setup_pass(&self, recorder: &Recorder) -> Result<()> {
        Ok(self.pool.end_step(recorder)?)
    }

    fn after_step(&self, recorder: &Recorder) -> Result<()> {
        self.reads.after_step(recorder, || self.pool.read_async(recorder))
    }
}
