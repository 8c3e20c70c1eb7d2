//! Remembers a frame's latest descriptor sets, so that a pass which is given the same things again uses the same set.
//! That saves writing one, and the device finds the set and its uniform blocks in its cache.

use std::ops::Range;

use ash::vk::{self, Handle};
use field_core::Sampler;
use field_push::{DescriptorSlot, Given};

/// Enough for both halves of the ping-pongs in a step of sixteen passes.
const REMEMBERED: usize = 32;

/// Handles tell things apart, since nothing is destroyed while a frame is being recorded.
#[derive(Default)]
pub(crate) struct RecentSets {
    /// For each set in turn, its layout and all that it was given.
    keys: Vec<u8>,
    /// Each set, and where its key lies.
    sets: Vec<(vk::DescriptorSet, Range<usize>)>,
}

impl RecentSets {
    pub(crate) fn clear(&mut self) {
        self.keys.clear();
        self.sets.clear();
    }

    /// A set with these contents. If there is none, [`remember`](Self::remember) takes the one that is made for them.
    pub(crate) fn find<'a>(
        &mut self,
        layout: vk::DescriptorSetLayout,
        descriptors: impl Iterator<Item = (&'a DescriptorSlot, Given<'a>)>,
    ) -> Option<vk::DescriptorSet> {
        let start = self.next_key();
        self.keys.truncate(start);
        self.keys.extend(layout.as_raw().to_ne_bytes());
        for (slot, given) in descriptors {
            let number = |sampler: Sampler| ((sampler.filter as u64) << 8) | sampler.wrap as u64;
            let (words, bytes) = match given {
                Given::Buffer(buffer) => ([buffer.handle().as_raw(), buffer.size()], &[][..]),
                Given::Bytes(bytes) => ([0, bytes.len() as u64], bytes),
                Given::Image(image) => ([image.view(slot.kind()).as_raw(), number(image.sampler())], &[][..]),
                Given::Sampler(sampler) => ([0, number(sampler)], &[][..]),
            };
            self.keys.extend_from_slice(words.map(u64::to_ne_bytes).as_flattened());
            self.keys.extend_from_slice(bytes);
        }
        let mut latest = self.sets.iter().rev().take(REMEMBERED);
        latest.find(|(_, key)| self.keys[key.clone()] == self.keys[start..]).map(|&(set, _)| set)
    }

    pub(crate) fn remember(&mut self, set: vk::DescriptorSet) {
        self.sets.push((set, self.next_key()..self.keys.len()));
    }

    fn next_key(&self) -> usize {
        self.sets.last().map_or(0, |(_, key)| key.end)
    }
}
