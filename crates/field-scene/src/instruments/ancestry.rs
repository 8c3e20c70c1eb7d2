//! Which earlier checkpoints' totals are part of a later one's, so that a merge counts no step twice.

use field_checkpoint::{CheckpointFile, CheckpointWriter, Scalar};

use crate::Result;

/// It is there only if the stats have totals with values in them. Its numbers are a stored format.
const KEY: &str = "stats/ancestry";
/// Past this the second oldest is forgotten. The oldest still shows that two checkpoints overlap.
const MOST_MARKS: usize = 4096;

/// A checkpoint, and the earlier ones whose accumulated statistics it includes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ancestry {
    /// One for each checkpoint, the oldest first. They come from the contents, so that a run stays repeatable.
    marks: Vec<u64>,
}

fn mark(step: u64, checksum: u32) -> u64 {
    (step << 32) | u64::from(checksum)
}

impl Ancestry {
    /// That of a scene's checkpoint. One that states none stands alone.
    pub fn of(checkpoint: &mut CheckpointFile) -> Result<Self> {
        let marks = match checkpoint.contains(KEY) {
            true => bytemuck::pod_collect_to_vec(checkpoint.array(KEY, Scalar::U64)?.bytes()),
            false => vec![mark(checkpoint.step(), checkpoint.checksum()?)],
        };
        Ok(Self { marks })
    }

    /// Whether its statistics have all the values of the other's.
    pub fn includes(&self, other: &Self) -> bool {
        other.marks.last().is_some_and(|mark| self.marks.contains(mark))
    }

    /// Whether the two count some of the same steps.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.marks.first().is_some_and(|oldest| other.marks.first() == Some(oldest))
    }

    /// Adds the checkpoint that is being written, of which this must be the last entry.
    pub(super) fn save(&mut self, to: &mut CheckpointWriter<'_>, steps: u64) -> Result<()> {
        let own = mark(steps, to.checksum());
        if self.marks.last() != Some(&own) {
            self.marks.push(own);
        }
        if self.marks.len() > MOST_MARKS {
            self.marks.remove(1);
        }
        let bytes = bytemuck::cast_slice(&self.marks).to_vec();
        Ok(to.numbers(KEY, Scalar::U64, &[self.marks.len() as u64], bytes)?)
    }
}
