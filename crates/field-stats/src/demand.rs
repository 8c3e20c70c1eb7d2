//! How many values the passes of a step may record.

use field_core::Pass;

/// A long loop often records on few of its trips, so a bound above this says little about the count.
const MOST_IN_COUNTED_LOOP: u64 = 1 << 26;
/// So many calls an invocation are taken at their word, however many invocations there are.
const FEW_CALLS: u32 = 64;

/// A bound on a number of values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Demand(pub(crate) u64);

impl Demand {
    pub(crate) const UNKNOWN: Self = Self(u64::MAX);

    pub(crate) fn of(pass: Pass) -> Self {
        let bound = pass.calls.map(|calls| (calls, pass.invocations.saturating_mul(calls.into())));
        let trusted = bound.filter(|&(calls, values)| calls <= FEW_CALLS || values <= MOST_IN_COUNTED_LOOP);
        trusted.map_or(Self::UNKNOWN, |(_, values)| Self(values))
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_counted_loop_is_as_one_of_unknown_length() {
        let demand = |calls| Demand::of(Pass::new(2_000_000).with_calls(calls));
        let expected = [Demand(8_000_000), Demand(128_000_000), Demand::UNKNOWN, Demand::UNKNOWN];
        assert_eq!([Some(4), Some(64), Some(65), None].map(demand), expected);
    }
}
