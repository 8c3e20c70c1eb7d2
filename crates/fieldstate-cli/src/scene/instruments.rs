//! `[probes.NAME]` and `[stats]`. What is left out keeps the instrument's own default.

use std::ops::Bound;

use anyhow::Result;
use field_probe::Probe;
use field_stats::{Stats, StatsBuilder};

use super::tree::{Fields, Node, Place};

#[derive(Debug)]
pub(crate) struct ProbeSpec {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) samples: Option<u32>,
    pub(crate) ordinal_range: Option<(Bound<u32>, Bound<u32>)>,
}

impl ProbeSpec {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        field_core::check_instrument_name(&node.key).map_err(|error| node.place.error(error))?;
        if ["fieldStats", "fieldRandom", "fieldIndex"].contains(&&*node.key) {
            return Err(node
                .place
                .error(format_args!("`{}` is another property: give the probe another name", node.key)));
        }
        let fields = node.fields(&["samples", "ordinal-range"])?;
        let ordinal_range = fields.optional("ordinal-range", |node| {
            let [start, end] = node.tuple("[start, end]")?;
            let (start, end) = (start.whole(0..=u32::MAX)?, end.whole(0..=u64::MAX)?);
            if u64::from(start) > end {
                return Err(node.place.error("`ordinal-range` ends before it starts"));
            }
            Ok((Bound::Included(start), end.try_into().map_or(Bound::Unbounded, Bound::Excluded)))
        })?;
        Ok(Self {
            name: node.key.to_string(),
            place: node.place.clone(),
            samples: fields.optional("samples", |node| node.whole(1..=Probe::MAX_SAMPLES))?,
            ordinal_range,
        })
    }
}

#[derive(Debug)]
pub(crate) struct StatsSpec {
    pub(crate) place: Place,
    pub(crate) channels: u32,
    /// The first step that counts, if they accumulate.
    pub(crate) from_step: Option<u64>,
    pub(crate) builder: StatsBuilder,
}

impl StatsSpec {
    pub(super) fn parse(node: &Node) -> Result<Self> {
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
        Ok(Self { place: node.place.clone(), channels, from_step, builder })
    }
}

fn channels(node: &Node) -> Result<(u32, StatsBuilder)> {
    let Ok(names) = node.list() else {
        let wanted = "a whole number from 1 to 64, or a list of names";
        let count = node.whole(1..=64).map_err(|_| node.expected(wanted))?;
        return Ok((count, Stats::builder().channels(count)));
    };
    let builder = Stats::builder().channel_names(names.iter().map(Node::text).collect::<Result<Vec<_>>>()?);
    builder.check().map_err(|error| node.place.error(error))?;
    Ok((names.len() as u32, builder))
}

fn first_counted_step(fields: &Fields<'_>) -> Result<Option<u64>> {
    let accumulates = fields.optional("accumulate", Node::flag)?;
    let from_step = fields.optional("from-step", |node| match accumulates {
        Some(false) => {
            Err(node.place.error("`from-step` says when accumulating begins, but `accumulate` is false"))
        }
        _ => node.whole(0..=u64::MAX),
    })?;
    Ok(from_step.or((accumulates == Some(true)).then_some(0)))
}
