use field_core::NonFinite;

use crate::layout as at;
use crate::recording::Remembering;

/// What a probe saw in one step. Counts and extremes are exact, and the rest comes from the sample.
///
/// Every float, int and uint is exact as an `f64`. `Display` gives the card, without colour.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ProbeSnapshot {
    pub(crate) name: String,
    pub(crate) step: u64,
    pub(crate) dimensions: u8,
    pub(crate) invocation_count: u64,
    pub(crate) accepted_count: u64,
    pub(crate) finite_count: u64,
    pub(crate) nan_count: u64,
    pub(crate) inf_count: u64,
    pub(crate) non_zero_count: u64,
    pub(crate) type_mismatch_count: u64,
    pub(crate) exact_min: Vec<f64>,
    pub(crate) exact_max: Vec<f64>,
    pub(crate) samples: Vec<[f64; 4]>,
    pub(crate) first_non_finite: Option<NonFinite>,
}

impl ProbeSnapshot {
    pub(crate) fn decode(name: &str, step: u64, words: &[u32], remembering: Remembering) -> Self {
        let wide = |at: usize| u64::from(words[at]) | u64::from(words[at + 1]) << 32;
        let (kind, lanes) = (words[at::KIND] / 8, (words[at::KIND] as usize % 8).min(4));
        let from_bits = |bits: u32| match kind {
            0 => f32::from_bits(bits).into(),
            1 => bits.cast_signed().into(),
            _ => f64::from(bits),
        };
        let from_key = |key: u32| match kind {
            0 if key >> 31 == 0 => from_bits(!key),
            0 | 1 => from_bits(key ^ 1 << 31),
            _ => from_bits(key),
        };
        let finite_count = wide(at::NON_ZERO).wrapping_add(wide(at::ZERO));
        let accepted_count = finite_count.wrapping_add(wide(at::NAN)).wrapping_add(wide(at::INF));
        let extremes = |at: usize, flip: u32| {
            words[at..at + 2 * lanes]
                .iter()
                .step_by(2)
                .filter(|_| finite_count > 0)
                .map(|key| from_key(key ^ flip))
                .collect()
        };
        let room = (words.len() - at::SAMPLE) / 4;
        let sample = |place: usize| {
            std::array::from_fn(|lane| {
                if lane < lanes { from_bits(words[at::SAMPLE + lane * room + place]) } else { 0.0 }
            })
        };
        let remembered = (words[at::REMEMBERED] == remembering.epoch)
            .then(|| NonFinite { step: wide(at::REMEMBERED + 1), invocation: words[at::REMEMBERED + 3] });
        Self {
            name: name.into(),
            step,
            dimensions: lanes as u8,
            invocation_count: accepted_count.wrapping_add(wide(at::OUTSIDE)).wrapping_add(wide(at::MISMATCH)),
            accepted_count,
            finite_count,
            nan_count: wide(at::NAN),
            inf_count: wide(at::INF),
            non_zero_count: wide(at::NON_ZERO),
            type_mismatch_count: wide(at::MISMATCH),
            exact_min: extremes(at::MIN, !0),
            exact_max: extremes(at::MAX, 0),
            samples: (0..room.min(words[at::SAMPLE_COUNT] as usize)).map(sample).collect(),
            first_non_finite: remembering.inherited.or(remembered),
        }
    }

    /// The probe's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The step that it describes.
    pub fn step(&self) -> u64 {
        self.step
    }

    /// The components of the step's type, 1 to 4, or 0 if no call was accepted.
    pub fn dimensions(&self) -> usize {
        usize::from(self.dimensions).min(4)
    }

    /// All calls.
    pub fn invocation_count(&self) -> u64 {
        self.invocation_count
    }

    /// The calls within the ordinal range that had the step's type: the finite, NaN and Inf ones together.
    pub fn accepted_count(&self) -> u64 {
        self.accepted_count
    }

    /// The accepted values with only finite components.
    pub fn finite_count(&self) -> u64 {
        self.finite_count
    }

    /// The accepted values with a NaN component.
    pub fn nan_count(&self) -> u64 {
        self.nan_count
    }

    /// The accepted values with an infinite component and no NaN.
    pub fn inf_count(&self) -> u64 {
        self.inf_count
    }

    /// The finite values with a component other than 0 and −0.
    pub fn non_zero_count(&self) -> u64 {
        self.non_zero_count
    }

    /// The calls within the range whose type was not the first one probed in the step.
    pub fn type_mismatch_count(&self) -> u64 {
        self.type_mismatch_count
    }

    /// Each component's minimum over the finite values; empty if there were none.
    pub fn exact_min(&self) -> &[f64] {
        &self.exact_min
    }

    /// Each component's maximum over the finite values; empty if there were none.
    pub fn exact_max(&self) -> &[f64] {
        &self.exact_max
    }

    /// A uniform draw of distinct finite calls, each with [`dimensions`](Self::dimensions) components.
    pub fn samples(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.samples.iter().map(|sample| &sample[..self.dimensions()])
    }

    /// The first NaN or Inf since the probe was made or cleared, whether or not that step was read back.
    pub fn first_non_finite(&self) -> Option<NonFinite> {
        self.first_non_finite
    }

    /// Whether this step had a NaN.
    pub fn any_nan(&self) -> bool {
        self.nan_count > 0
    }

    /// Whether this step had an Inf.
    pub fn any_inf(&self) -> bool {
        self.inf_count > 0
    }

    /// Whether this step had a finite value other than zero.
    pub fn any_non_zero(&self) -> bool {
        self.non_zero_count > 0
    }
}
