//! What the CPU has asked for, kept in order until a step starts.

use std::sync::Arc;

use field_core::{Recorder, Result};

use crate::births::IdReads;
use crate::passes::{PoolPasses, SCRATCH_WORDS};
use crate::shapes::Shapes;
use crate::{Births, Id};

const IDS_A_PASS: u32 = SCRATCH_WORDS as u32 / 2;

/// Requests of one kind in a row, which can take effect together.
#[derive(Debug)]
enum Batch {
    Deaths(Vec<Id>),
    /// [`Births::check_fits`] has passed for each.
    Births(Vec<(Births, IdReads)>),
}

#[derive(Debug, Default)]
pub(crate) struct Requests(Vec<Batch>);

impl Requests {
    pub(crate) fn kill(&mut self, ids: &[Id]) {
        match self.0.last_mut() {
            _ if ids.is_empty() => {}
            Some(Batch::Deaths(batch)) => batch.extend(ids),
            _ => self.0.push(Batch::Deaths(ids.to_vec())),
        }
    }

    /// # Safety
    /// [`Births::check_fits`] has passed for the pool that these requests belong to.
    pub(crate) unsafe fn spawn(&mut self, births: Births, reads: IdReads) {
        match self.0.last_mut() {
            _ if births.count == 0 => *reads.lock() = Some(Vec::new()),
            Some(Batch::Births(batch)) => batch.push((births, reads)),
            _ => self.0.push(Batch::Births(vec![(births, reads)])),
        }
    }

    /// Records them all, even if one's ids cannot be read back.
    pub(crate) fn record(&mut self, recorder: &Recorder, passes: &PoolPasses, shapes: &Shapes) -> Result<()> {
        let mut outcome = Ok(());
        for batch in self.0.drain(..) {
            match batch {
                Batch::Deaths(ids) => passes.kill(recorder, bytemuck::cast_slice(&ids)),
                Batch::Births(batch) => {
                    let mut first = 0;
                    for (births, reads) in batch {
                        // More than the capacity can never fit, so those need no invocation.
                        let tried = births.count.min(passes.layout.capacity - first);
                        outcome = outcome.and(record_births(
                            recorder,
                            passes,
                            &births,
                            first..first + tried,
                            &reads,
                        ));
                        if tried < births.count {
                            passes.refuse(recorder, births.count - tried);
                        }
                        first += tried;
                    }
                }
            }
            passes.settle(recorder, shapes);
        }
        outcome
    }
}

fn record_births(
    recorder: &Recorder,
    passes: &PoolPasses,
    births: &Births,
    numbers: std::ops::Range<u32>,
    reads: &IdReads,
) -> Result<()> {
    for column in &births.columns {
        // A clear or a write that still waits would otherwise land on top of the newborns.
        column.memory.record_transfers(recorder)?;
        let words = &column.words[..numbers.len() * column.element_words as usize];
        // SAFETY: the column keeps its buffer alive, and `check_fits` saw to its device and its length.
        unsafe { passes.write(recorder, column.address, column.element_words, numbers.start, words) };
    }
    let mut pieces = Vec::new();
    for first in numbers.clone().step_by(IDS_A_PASS as usize) {
        let count = IDS_A_PASS.min(numbers.end - first);
        passes.spawn(recorder, first, count);
        if Arc::strong_count(reads) > 1 {
            pieces.push(passes.scratch.read_async(recorder, ..2 * count as usize));
        }
    }
    *reads.lock() = Some(pieces.into_iter().collect::<Result<_>>()?);
    Ok(())
}
