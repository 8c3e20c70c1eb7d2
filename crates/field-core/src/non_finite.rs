/// Where an instrument first saw a NaN or an Inf.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NonFinite {
    /// The step.
    pub step: u64,
    /// The lowest ordinal that gave one in that step.
    pub invocation: u32,
}
