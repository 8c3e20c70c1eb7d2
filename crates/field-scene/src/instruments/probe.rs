//! `[probes.NAME]`. What is left out keeps the probe's own default.

use std::num::NonZero;
use std::ops::Bound;

use field_checkpoint::{CheckpointWriter, Scalar};
use field_core::card::Card;
use field_core::{Diagnostic, Instrument};
use field_frame::Gpu;
use field_probe::{Probe, ProbeBuilder};

use super::{Declared, Running, Snapshots, as_kind, each_table, own_name};
use crate::file::{KeyPlace, TomlNode};
use crate::plan::{NamedValue, Review};
use crate::run::Resumption;
use crate::{Error, Notice, Result};

#[derive(Debug)]
pub(super) struct ProbeSpec {
    name: String,
    place: KeyPlace,
    builder: ProbeBuilder,
    /// If it is not in the scene file, the value that it has been put on.
    pub(super) pinned: Option<NamedValue>,
}

impl ProbeSpec {
    pub(super) fn pinned(number: usize, value: &NamedValue, place: &KeyPlace) -> Self {
        let name = format!("fieldPinned{number}");
        let builder = Probe::builder().name(&name).title(&value.title);
        Self { name, place: place.clone(), builder, pinned: Some(value.clone()) }
    }

    pub(super) fn title(&self) -> &str {
        self.pinned.as_ref().map_or(&self.name, |value| &value.title)
    }
}

pub(super) fn parse(node: &TomlNode) -> Result<Vec<Box<dyn Declared>>> {
    each_table(node, |table| {
        let (name, fields) = (own_name(table)?, table.fields(&["samples", "ordinal-range"])?);
        let samples = fields.optional("samples", |node| node.whole(1..=Probe::MAX_SAMPLES))?;
        let builder = samples.into_iter().fold(Probe::builder().name(&name), ProbeBuilder::samples);
        let range = fields.optional("ordinal-range", ordinal_range)?;
        let builder = range.into_iter().fold(builder, ProbeBuilder::ordinal_range);
        Ok(ProbeSpec { name, place: table.place.clone(), builder, pinned: None })
    })
}

fn ordinal_range(node: &TomlNode) -> Result<(Bound<u32>, Bound<u32>)> {
    let [start, end] = node.tuple("[start, end]")?;
    let (start, end) = (start.whole(0..=u32::MAX)?, end.whole(0..=u64::MAX)?);
    if u64::from(start) > end {
        return Err(node.place.error("`ordinal-range` ends before it starts"));
    }
    Ok((Bound::Included(start), end.try_into().map_or(Bound::Unbounded, Bound::Excluded)))
}

impl Declared for ProbeSpec {
    fn name(&self) -> &str {
        &self.name
    }

    fn place(&self) -> &KeyPlace {
        &self.place
    }

    fn glsl(&self, first_constant_id: u32) -> field_core::Result<String> {
        Probe::glsl_for(&self.name, first_constant_id)
    }

    fn build(&self, gpu: &Gpu) -> field_core::Result<Box<dyn Running>> {
        Ok(Box::new(SceneProbe(self.builder.clone().build(gpu)?)))
    }

    fn recording_functions(&self) -> Vec<String> {
        vec![self.name.clone()]
    }

    fn advise(&self, review: &Review<'_>) -> Vec<Diagnostic> {
        let is_called = review.programs.iter().any(|program| program.calls(&self.name));
        Vec::from_iter(
            (!is_called)
                .then(|| self.place.warning(format_args!("no shader calls the probe `{}`", self.title()))),
        )
    }
}

pub(crate) struct SceneProbe(pub(crate) Probe);

impl SceneProbe {
    fn key(&self) -> String {
        format!("probes/{}/first-non-finite", self.0.title().replace(['/', '\\'], "_"))
    }
}

impl Running for SceneProbe {
    fn instrument(&self) -> &dyn Instrument {
        &self.0
    }

    fn title(&self) -> &str {
        self.0.title()
    }

    fn reset(&self) -> Result<()> {
        self.0.reset();
        Ok(())
    }

    fn latest_cards(&self) -> Vec<Option<Card>> {
        vec![self.0.latest().map(|snapshot| snapshot.card())]
    }

    fn read(&self, gpu: &mut Gpu, into: &mut Snapshots) -> Result<()> {
        into.probes.push(self.0.read(gpu)?);
        Ok(())
    }

    fn pass_on(&self, heir: Option<&dyn Running>, gpu: &mut Gpu) -> Result<bool> {
        if let Some(Self(heir)) = heir.and_then(as_kind)
            && let Some(first) = self.0.read(gpu)?.first_non_finite()
        {
            heir.restore_first_non_finite(first.step, first.invocation);
        }
        Ok(true)
    }

    fn hold_every(&self, interval: Option<NonZero<u64>>) {
        self.0.hold_every(interval);
    }

    fn take_held(&self, step: u64, into: &mut Snapshots) -> Result<()> {
        while let Some(snapshot) = self.0.take_held(step)? {
            if snapshot.step() == step && into.probe(self.0.title()).is_none() {
                into.probes.push(snapshot);
            }
        }
        Ok(())
    }

    fn last_part(&self, newest: &Snapshots, setup: &Snapshots) -> Option<(u64, bool)> {
        newest.probe(self.0.title()).map(|own| (own.step(), setup.probes.contains(own)))
    }

    fn save(&self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
        let Some(first) = self.0.read(gpu)?.first_non_finite() else { return Ok(()) };
        let bytes = [first.step, first.invocation.into()].map(u64::to_le_bytes).concat();
        Ok(to.numbers(&self.key(), Scalar::U64, &[2], bytes)?)
    }

    fn restore(&self, from: &mut Resumption, _: &mut Vec<Notice>) -> Result<()> {
        let key = self.key();
        if !from.checkpoint.contains(&key) {
            return Ok(());
        }
        let stored: Vec<u64> =
            bytemuck::pod_collect_to_vec(from.checkpoint.array(&key, Scalar::U64)?.bytes());
        let [step, invocation @ 0..=0xffff_ffff] = stored[..] else {
            return Err(Error::invalid(format_args!(
                "the checkpoint's `{key}` is not a step and an invocation"
            )));
        };
        self.0.restore_first_non_finite(step, invocation as u32);
        Ok(())
    }
}
