//! `[pools.NAME]`, and the key `over` by which a pass or a draw names one.

use anyhow::Result;
use field_pool::Pool;

use super::tree::{Node, Place};
use super::{ProbeSpec, suggest};

#[derive(Debug)]
pub(crate) struct PoolSpec {
    pub(crate) name: String,
    pub(crate) place: Place,
    pub(crate) capacity: u32,
    /// How many of the first places are alive before the setup passes.
    pub(crate) alive: u32,
}

impl PoolSpec {
    pub(super) fn parse(node: &Node, probes: &[ProbeSpec]) -> Result<Self> {
        let name = node.key.to_string();
        field_core::check_instrument_name(&name).map_err(|error| node.place.error(error))?;
        let properties = probes.iter().map(|probe| &*probe.name);
        if properties.chain(["fieldStats", "fieldRandom", "fieldIndex"]).any(|taken| taken == name) {
            return Err(node
                .place
                .error(format_args!("`{name}` is another property: give the pool another name")));
        }
        let fields = node.fields(&["capacity", "alive"])?;
        let capacity = fields.required("capacity")?.whole(1..=Pool::MAX_CAPACITY)?;
        let alive = fields.optional("alive", |node| node.whole(0..=capacity))?.unwrap_or(0);
        Ok(Self { name, place: node.place.clone(), capacity, alive })
    }
}

/// The index of the pool that `over` names.
pub(super) fn index(over: &Node, pools: &[PoolSpec]) -> Result<usize> {
    let name = over.text()?;
    pools.iter().position(|pool| pool.name == name).ok_or_else(|| {
        let advice = suggest(name, pools.iter().map(|pool| &*pool.name));
        over.place.error(format_args!("there is no pool `{name}` among the [pools.NAME] tables{advice}"))
    })
}
