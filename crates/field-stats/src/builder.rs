use ash::vk::{ShaderStageFlags, SubgroupFeatureFlags};
use field_core::{Error, Result};
use field_memory::Memory;

use crate::Stats;
use crate::layout::Shape;
use crate::plan::{BYTES_A_VALUE, MOST_KEEP};
use crate::recording::Recording;
use crate::results::Decoder;

const LONGEST_CHANNEL_NAME: usize = 64;

/// How to make [`Stats`].
#[derive(Clone, Debug)]
#[must_use]
pub struct StatsBuilder {
    name: String,
    shape: Shape,
    channel_names: Vec<String>,
    keep: Keep,
    accumulates: bool,
    from_step: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Keep {
    Values(u32),
    Subgroups(u32),
}

impl StatsBuilder {
    pub(crate) fn new() -> Self {
        Self {
            name: "fieldStats".into(),
            shape: Shape { channels: 1, sketch_size: 256, state_slots: 8 },
            channel_names: Vec::new(),
            keep: Keep::Values(Stats::DEFAULT_KEEP),
            accumulates: false,
            from_step: 0,
        }
    }

    /// The name of the property, with which the GLSL functions begin; `fieldStats` by default.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// How many separate distributions there are, from 1 (the default) to 64. They have no names.
    pub fn channels(mut self, channels: u32) -> Self {
        (self.shape.channels, self.channel_names) = (channels, Vec::new());
        self
    }

    /// A channel for each name, in order. Snapshots and cards carry the names, and shaders still use the numbers.
    pub fn channel_names(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.channel_names = names.into_iter().map(Into::into).collect();
        self.shape.channels = self.channel_names.len().try_into().unwrap_or(u32::MAX);
        self
    }

    /// The centroids in each sketch: 16, 32, 64, 128 or 256 (the default).
    pub fn sketch_size(mut self, sketch_size: u32) -> Self {
        self.shape.sketch_size = sketch_size;
        self
    }

    /// How many smoothed values shaders can keep, up to 256; 8 by default.
    pub fn state_slots(mut self, state_slots: u32) -> Self {
        self.shape.state_slots = state_slots;
        self
    }

    /// The most values of a step that are kept for the quantiles, over all channels: from one for each channel to
    /// [`Stats::MAX_KEEP`]. Past it, the quantiles of a channel with more than its equal share come from a uniform draw.
    pub fn keep(self, values: u32) -> Self {
        Self { keep: Keep::Values(values), ..self }
    }

    /// Sets [`keep`](Self::keep) to the values of this many full subgroups.
    pub fn max_partials(self, max_partials: u32) -> Self {
        Self { keep: Keep::Subgroups(max_partials), ..self }
    }

    /// Makes snapshots cover every step since the start or the last [`Stats::reset`]. Shaders still read the
    /// previous step alone. The totals are kept on the host, so readback cannot be turned off.
    pub fn accumulate(self, accumulates: bool) -> Self {
        Self { accumulates, ..self }
    }

    /// Accumulates, but leaves out the steps before this one, such as those in which a system settles.
    pub fn accumulate_from(self, step: u64) -> Self {
        Self { accumulates: true, from_step: step, ..self }
    }

    /// Fails as [`build`](Self::build) would for a bad setting, with no device.
    pub fn check(&self) -> Result<()> {
        let Self { name, shape, channel_names, .. } = self;
        field_core::check_instrument_name(name)?;
        check_shape(name, *shape)?;
        let refuse = |why: String| Err(Error::Invalid(format!("{name} {why}")));
        for (index, channel) in channel_names.iter().enumerate() {
            if !(1..=LONGEST_CHANNEL_NAME).contains(&channel.chars().count())
                || channel.contains(char::is_control)
            {
                return refuse(format!(
                    "cannot call channel {index} {channel:.80?}: a name has 1 to {LONGEST_CHANNEL_NAME} characters, \
                     and no control character"
                ));
            }
            if channel_names[..index].contains(channel) {
                return refuse(format!("has two channels called {channel:?}"));
            }
        }
        match self.keep {
            Keep::Subgroups(0) => refuse("can have a maximum of 1 partial or more, not 0".into()),
            Keep::Values(keep) if !(shape.channels..=MOST_KEEP).contains(&keep) => refuse(format!(
                "can keep from {} values, one for each channel, to {MOST_KEEP}, not {keep}",
                shape.channels
            )),
            _ => Ok(()),
        }
    }

    /// Makes them, on a `Gpu` or a [`Memory`].
    pub fn build(self, memory: &impl AsRef<Memory>) -> Result<Stats> {
        self.check()?;
        let Self { name, shape, channel_names, keep, accumulates, from_step } = self;
        let (memory, operations) =
            (memory.as_ref(), SubgroupFeatureFlags::BALLOT | SubgroupFeatureFlags::SHUFFLE);
        memory.device().require_subgroups(operations, ShaderStageFlags::COMPUTE, &name)?;
        let properties = memory.device().properties();
        let wanted = match keep {
            Keep::Values(values) => values,
            Keep::Subgroups(subgroups) => subgroups.saturating_mul(properties.subgroup_size).min(MOST_KEEP),
        };
        // The kept values are in one buffer.
        let keep = u64::from(wanted).min(properties.max_buffer_bytes / BYTES_A_VALUE) as u32;
        let decoder = Decoder { name, shape, channel_names };
        Recording::new(memory, decoder, keep.max(shape.channels), accumulates.then_some(from_step))
            .map(Stats::new)
    }
}

pub(crate) fn check_shape(name: &str, Shape { channels, sketch_size, state_slots }: Shape) -> Result<()> {
    let rules = [
        ((1..=64).contains(&channels), "1 to 64 channels", channels),
        (
            matches!(sketch_size, 16 | 32 | 64 | 128 | 256),
            "a sketch size of 16, 32, 64, 128 or 256",
            sketch_size,
        ),
        (state_slots <= 256, "up to 256 state slots", state_slots),
    ];
    match rules.into_iter().find(|&(is_valid, ..)| !is_valid) {
        Some((_, rule, given)) => Err(Error::Invalid(format!("{name} can have {rule}, not {given}"))),
        None => Ok(()),
    }
}
