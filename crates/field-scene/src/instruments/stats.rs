//! `[stats]`. What is left out keeps the statistics' own default.

use std::cell::{RefCell, RefMut};
use std::num::NonZero;

use field_checkpoint::{CheckpointFile, CheckpointWriter, Identity};
use field_core::Instrument;
use field_core::card::Card;
use field_frame::Gpu;
use field_stats::{Stats, StatsBuilder, StatsSnapshot};

use super::{Ancestry, Declared, Running, Snapshots, as_kind, was_taken};
use crate::file::{Fields, KeyPlace, TomlNode};
use crate::run::Resumption;
use crate::{Error, Notice, Remedy, Result, Setting};

/// The property that `[stats]` gives.
pub const STATS: &str = "fieldStats";
const KEY: &str = "stats/state";
/// The same after the last step's picture, if only that gives the stats their values. Resuming has no use for it.
pub(crate) const PICTURE_KEY: &str = "stats/picture";

pub(super) fn parse(node: &TomlNode) -> Result<Vec<Box<dyn Declared>>> {
    Ok(vec![Box::new(StatsSpec::parse(node)?)])
}

#[derive(Debug)]
pub(crate) struct StatsSpec {
    place: KeyPlace,
    channels: u32,
    /// Each channel's own, or else one such as `fieldStats[0]`.
    pub(super) channel_names: Vec<String>,
    /// The first step that counts, if they accumulate.
    pub(crate) from_step: Option<u64>,
    builder: StatsBuilder,
}

impl StatsSpec {
    fn parse(node: &TomlNode) -> Result<Self> {
        let known =
            ["channels", "sketch-size", "state-slots", "keep", "max-partials", "accumulate", "from-step"];
        let fields = node.fields(&known)?;
        let (channels, builder) = fields.optional("channels", channels)?.unwrap_or((1, Stats::builder()));
        let sketch_size = fields.optional("sketch-size", |node| {
            let size = node.whole(16..=256_u32).ok().filter(|size| size.is_power_of_two());
            size.ok_or_else(|| node.expected("16, 32, 64, 128 or 256"))
        })?;
        let state_slots = fields.optional("state-slots", |node| node.whole(0..=256))?;
        let keep = fields.optional("keep", |node| node.whole(channels..=Stats::MAX_KEEP))?;
        let max_partials = fields.optional("max-partials", |node| match keep {
            Some(_) => Err(node
                .place
                .error("`max-partials` sets `keep` too, in subgroups, so give only one of them")),
            None => node.whole(1..=u32::MAX),
        })?;
        let from_step = first_counted_step(&fields)?;

        let builder = sketch_size.into_iter().fold(builder, StatsBuilder::sketch_size);
        let builder = state_slots.into_iter().fold(builder, StatsBuilder::state_slots);
        let builder = keep.into_iter().fold(builder, StatsBuilder::keep);
        let builder = max_partials.into_iter().fold(builder, StatsBuilder::max_partials);
        let builder = from_step.into_iter().fold(builder, StatsBuilder::accumulate_from);
        let listed = fields.get("channels").and_then(|node| node.list().ok()).unwrap_or_default();
        let name = |channel: usize| {
            listed
                .get(channel)
                .and_then(|node| node.text().ok())
                .map_or_else(|| format!("{STATS}[{channel}]"), str::to_owned)
        };
        let channel_names = (0..channels as usize).map(name).collect();
        Ok(Self { place: node.place.clone(), channels, channel_names, from_step, builder })
    }
}

fn channels(node: &TomlNode) -> Result<(u32, StatsBuilder)> {
    let Ok(names) = node.list() else {
        let wanted = "a whole number from 1 to 64, or a list of names";
        let count = node.whole(1..=64).map_err(|_| node.expected(wanted))?;
        return Ok((count, Stats::builder().channels(count)));
    };
    let builder =
        Stats::builder().channel_names(names.iter().map(TomlNode::text).collect::<Result<Vec<_>>>()?);
    builder.check().map_err(|error| node.place.error(error))?;
    Ok((names.len() as u32, builder))
}

fn first_counted_step(fields: &Fields<'_>) -> Result<Option<u64>> {
    let accumulates = fields.optional("accumulate", TomlNode::flag)?;
    let from_step = fields.optional("from-step", |node| match accumulates {
        Some(false) => {
            Err(node.place.error("`from-step` says when accumulating begins, but `accumulate` is false"))
        }
        _ => node.whole(0..=u64::MAX),
    })?;
    Ok(from_step.or((accumulates == Some(true)).then_some(0)))
}

impl StatsSpec {
    /// The stats' other settings are compared when their state is restored.
    pub(crate) fn identify_as(&self, identity: Identity, accumulates: bool) -> Identity {
        let mode = if accumulates { ", accumulating" } else { "" };
        identity.with("[stats]", format_args!("{} channels{mode}", self.channels))
    }
}

impl Declared for StatsSpec {
    fn name(&self) -> &str {
        STATS
    }

    fn place(&self) -> &KeyPlace {
        &self.place
    }

    fn glsl(&self, first_constant_id: u32) -> field_core::Result<String> {
        Stats::glsl_for(STATS, first_constant_id)
    }

    fn build(&self, gpu: &Gpu) -> field_core::Result<Box<dyn Running>> {
        let stats = self.builder.clone().name(STATS).build(gpu)?;
        Ok(Box::new(SceneStats {
            stats,
            accumulates: self.from_step.is_some(),
            ancestry: RefCell::default(),
        }))
    }

    fn recording_functions(&self) -> Vec<String> {
        ["Record", "RecordVec4"].map(|function| format!("{STATS}{function}")).into()
    }

    fn identify(&self, identity: Identity) -> Identity {
        self.identify_as(identity, self.from_step.is_some())
    }

    fn checkpoint_bytes(&self) -> u64 {
        const A_CHANNEL: u64 = 13 << 10;
        A_CHANNEL * u64::from(self.channels)
    }
}

pub(crate) struct SceneStats {
    pub(crate) stats: Stats,
    accumulates: bool,
    /// With the stats' count of restarts for which it holds.
    ancestry: RefCell<(Ancestry, u64)>,
}

impl SceneStats {
    pub(crate) const RESTART: Remedy =
        Remedy { when: "to begin the totals again", setting: Setting::RestartStats };

    /// Whether they accumulate, and some step has been seen to count.
    pub(crate) fn has_totals(&self) -> bool {
        self.accumulates && self.stats.latest(0).is_some_and(|total| total.steps() > 0)
    }

    fn totals_have_values(&self) -> bool {
        let mut totals = (0..self.stats.channels()).filter_map(|channel| self.stats.latest(channel));
        self.accumulates && totals.any(|total| total.calls() > 0)
    }

    fn ancestry(&self) -> RefMut<'_, Ancestry> {
        let (mut kept, restarts) = (self.ancestry.borrow_mut(), self.stats.restarts());
        if kept.1 != restarts {
            *kept = (Ancestry::default(), restarts);
        }
        RefMut::map(kept, |(ancestry, _)| ancestry)
    }

    /// It comes after all the other entries, since those tell this checkpoint from any other.
    pub(crate) fn save_ancestry(&self, to: &mut CheckpointWriter<'_>, steps: u64) -> Result<()> {
        if self.totals_have_values() { self.ancestry().save(to, steps) } else { Ok(()) }
    }
}

impl Running for SceneStats {
    fn instrument(&self) -> &dyn Instrument {
        &self.stats
    }

    fn reset(&self) -> Result<()> {
        Ok(self.stats.reset()?)
    }

    fn latest_cards(&self) -> Vec<Option<Card>> {
        (0..self.stats.channels()).map(|channel| Some(self.stats.latest(channel)?.card())).collect()
    }

    fn read(&self, gpu: &mut Gpu, into: &mut Snapshots) -> Result<()> {
        let channels = (0..self.stats.channels()).map(|channel| self.stats.read(gpu, channel));
        into.stats = channels.collect::<Result<_, _>>()?;
        Ok(())
    }

    fn pass_on(&self, heir: Option<&dyn Running>, gpu: &mut Gpu) -> Result<bool> {
        let Some(heir) = heir.and_then(as_kind::<Self>) else { return Ok(false) };
        let saved = self.stats.save(gpu)?;
        let is_whole = was_taken(heir.stats.restore(&saved))?
            || (was_taken(heir.stats.restore_without_totals(&saved))? && !self.accumulates);
        if heir.totals_have_values() {
            heir.ancestry().clone_from(&self.ancestry());
        }
        Ok(is_whole)
    }

    fn hold_every(&self, interval: Option<NonZero<u64>>) {
        self.stats.hold_every(interval);
    }

    fn take_held(&self, step: u64, into: &mut Snapshots) -> Result<()> {
        while let Some(channels) = self.stats.take_held(step)? {
            if into.stats.is_empty() && channels.iter().all(|channel| channel.step() == step) {
                into.stats = channels;
            }
        }
        Ok(())
    }

    fn last_part(&self, newest: &Snapshots, setup: &Snapshots) -> Option<(u64, bool)> {
        let step = newest.stats.iter().map(StatsSnapshot::step).min().filter(|_| !self.accumulates)?;
        Some((step, setup.stats == newest.stats))
    }

    fn save(&self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
        Ok(to.bytes(KEY, self.stats.save(gpu)?)?)
    }

    fn restore(&self, from: &mut Resumption, notices: &mut Vec<Notice>) -> Result<()> {
        // Where the user has allowed a changed scene, they may be new, and then they start afresh.
        if from.allow_changes && !from.checkpoint.contains(KEY) {
            return Ok(());
        }
        let (stats, saved) = (&self.stats, from.checkpoint.bytes(KEY)?);
        match if from.restart_stats { stats.restore_without_totals(&saved) } else { stats.restore(&saved) } {
            Err(field_core::Error::Invalid(why)) if from.allow_changes => {
                notices.push(Notice::note(format_args!("{why}, so the statistics start afresh"), None));
                Ok(())
            }
            Err(field_core::Error::Invalid(why)) if stats.restore_without_totals(&saved).is_ok() => {
                Err(Error::unresumable(why, Self::RESTART))
            }
            Ok(()) if self.totals_have_values() => {
                *self.ancestry() = Ancestry::of(&mut from.checkpoint)?;
                Ok(())
            }
            outcome => Ok(outcome?),
        }
    }
}

/// Each channel's totals in a scene's checkpoint, or else its last step that recorded. It needs no device.
pub fn stats_in(checkpoint: &mut CheckpointFile) -> Result<Vec<StatsSnapshot>> {
    if !checkpoint.contains(KEY) {
        return Err(Error::invalid("it has no statistics, since its scene has no [stats]"));
    }
    let key = if checkpoint.contains(PICTURE_KEY) { PICTURE_KEY } else { KEY };
    Ok(Stats::snapshots_in(STATS, &checkpoint.bytes(key)?)?)
}
