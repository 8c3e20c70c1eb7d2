//! `[probes.NAME]` and `[stats]`. What is left out keeps the instrument's own default.

use std::ops::Bound;

use anyhow::Result;
use field_probe::Probe;

use super::tree::{Node, Place};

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
    pub(crate) sketch_size: Option<u32>,
    pub(crate) state_slots: Option<u32>,
    pub(crate) max_partials: Option<u32>,
    pub(crate) accumulate: bool,
}

impl StatsSpec {
    pub(super) fn parse(node: &Node) -> Result<Self> {
        let fields =
            node.fields(&["channels", "sketch-size", "state-slots", "max-partials", "accumulate"])?;
        let sketch_size = fields.optional("sketch-size", |node| {
            let size = node.whole(16..=256_u32).ok().filter(|size| size.is_power_of_two());
            size.ok_or_else(|| node.expected("16, 32, 64, 128 or 256"))
        })?;
        Ok(Self {
            place: node.place.clone(),
            channels: fields.optional("channels", |node| node.whole(1..=64))?.unwrap_or(1),
            sketch_size,
            state_slots: fields.optional("state-slots", |node| node.whole(0..=256))?,
            max_partials: fields.optional("max-partials", |node| node.whole(1..=u32::MAX))?,
            accumulate: fields.optional("accumulate", Node::flag)?.unwrap_or(false),
        })
    }
}
