//! A checkpoint is a ZIP of `.npy` members, which is what NumPy calls `.npz`. These are its own entries.

pub(crate) const VERSION: u64 = 1;
pub(crate) const RESERVED: &str = "checkpoint/";
pub(crate) const FORMAT: &str = "checkpoint/format";
pub(crate) const STEP: &str = "checkpoint/step";
pub(crate) const IDENTITY: &str = "checkpoint/identity";
/// It is optional.
pub(crate) const TOKENS: &str = "checkpoint/tokens";
/// ZIP gives each member a CRC-32 but leaves its directory unprotected, so this lists the entries that must be there.
pub(crate) const CONTENTS: &str = "checkpoint/contents";
/// Of a member's name, after its entry's.
pub(crate) const ENDING: &str = ".npy";
