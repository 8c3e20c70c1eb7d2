use crate::cpu::{Vec4, widen};

/// One to four lanes picked from a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Swizzle {
    lanes: [u8; 4],
    len: u8,
}

impl Swizzle {
    /// From lower-case letters, with no dot.
    pub(crate) fn parse(letters: &str) -> Option<Self> {
        if !(1..=4).contains(&letters.len()) {
            return None;
        }
        let mut lanes = [0; 4];
        for (lane, letter) in lanes.iter_mut().zip(letters.chars()) {
            *lane = ("xyzwrgba".find(letter)? % 4) as u8;
        }
        Some(Self { lanes, len: letters.len() as u8 })
    }

    pub(crate) fn lanes(&self) -> &[u8] {
        &self.lanes[..usize::from(self.len)]
    }

    pub(crate) fn apply(self, value: Vec4) -> Vec4 {
        widen(&self.lanes.map(|lane| value[usize::from(lane)])[..usize::from(self.len)])
    }
}
