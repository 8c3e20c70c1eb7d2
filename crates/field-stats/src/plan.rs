//! How widely the reduce pass is spread. The results do not depend on it.

/// No distribution needs more rounds than this.
const MOST_ROUNDS: u32 = 12;
/// About a millisecond of looking for the next round.
const PATIENCE: u32 = 2000;

pub(crate) struct Plan {
    /// The workgroups for each channel.
    pub(crate) groups: u32,
    pub(crate) patience: u32,
    /// One that counts, and the rest that settle.
    pub(crate) dispatches: u32,
}

impl Plan {
    pub(crate) fn new(values: u64, channels: u32, is_cpu: bool) -> Self {
        if !is_cpu {
            // Each workgroup ends by adding 4,096 bins to its row's, so more of them than fill the card only cost.
            let most = (528 / channels).clamp(16, 264);
            // A small step waits on latency, and is quickest with a workgroup for each part-filled tile.
            let wanted = (values >> 9).clamp(16, 64).max(values >> 13);
            Self { groups: wanted.min(most.into()) as u32, patience: PATIENCE, dispatches: 2 }
        } else if values <= 1 << 20 {
            Self { groups: (values >> 16).clamp(1, 4) as u32, patience: 1, dispatches: 2 }
        } else {
            // Lavapipe cuts long loops short, so no workgroup may go through all the values round after round.
            Self {
                groups: (32 / channels).max(values.min(1 << 30) as u32 >> 25).max(2),
                patience: 0,
                dispatches: 1 + MOST_ROUNDS,
            }
        }
    }
}
