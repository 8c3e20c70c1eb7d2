//! Remembers the first rebuild of a grid that left out a point, which a later rebuild would hide.

use std::collections::VecDeque;

use field_core::Result;
use field_neighbours::{Census, CensusReadback};

#[derive(Default)]
pub(super) struct LeftOutWatch {
    /// Oldest first.
    awaited: VecDeque<CensusReadback>,
    first: Option<Census>,
}

impl LeftOutWatch {
    pub(super) fn after_rebuild(&mut self, ask: impl FnOnce() -> Result<CensusReadback>) -> Result<()> {
        if self.first()?.is_none() {
            self.awaited.push_back(ask()?);
        }
        Ok(())
    }

    /// Of the rebuilds that have finished. It never waits.
    pub(super) fn first(&mut self) -> Result<Option<&Census>> {
        while self.first.is_none()
            && let Some(oldest) = self.awaited.front()
            && let Some(census) = oldest.poll()?
        {
            self.awaited.pop_front();
            self.first = (census.left_out > 0).then_some(census);
        }
        Ok(self.first.as_ref())
    }
}
