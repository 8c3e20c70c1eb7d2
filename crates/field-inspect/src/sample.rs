//! From the candidates that the device kept to a sample that is uniform over runs.
//!
//! An invocation offers one of its runs, picked at random. With n runs it reaches level L with a chance of n / 2^L, so
//! among the levels from L up it stands for max(n, 2^L) runs. The sample is drawn by those weights.

use crate::layout::{LEVEL_ROOM, SAMPLES};

/// The bits of each component, and how many runs it stands for.
pub(crate) type Candidate = ([u64; 4], f64);

/// How many candidates `gather.comp` has copied, and the lowest level among them. `counts` start from level 0.
pub(crate) fn gathered(counts: impl DoubleEndedIterator<Item = u32> + ExactSizeIterator) -> (usize, usize) {
    let (mut taken, mut lowest) = (0, 0);
    for (level, count) in counts.enumerate().rev() {
        if taken >= SAMPLES || count as usize >= LEVEL_ROOM {
            break;
        }
        (taken, lowest) = (taken + count as usize, level);
    }
    (taken, lowest)
}

/// Takes evenly spaced runs from the shuffled candidates. One comes twice only if it stands for more than its share.
pub(crate) fn draw(mut candidates: Vec<Candidate>, random: &mut fastrand::Rng) -> Vec<[u64; 4]> {
    random.shuffle(&mut candidates);
    let size = candidates.len().min(SAMPLES);
    let spacing = candidates.iter().map(|(_, weight)| weight).sum::<f64>() / size as f64;
    // Away from the ends, so that rounding cannot take one of equal candidates twice.
    let (mut sample, mut passed, start) =
        (Vec::with_capacity(size), 0.0, random.f64().clamp(1e-6, 1.0 - 1e-6));
    for (bits, weight) in candidates {
        passed += weight;
        while sample.len() < size && (start + sample.len() as f64) * spacing < passed {
            sample.push(bits);
        }
    }
    sample
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_candidates_come_once_and_heavy_ones_by_their_weight() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [0, 1, 1023, 1024, 1025, 2367] {
            let mut sample = draw((0..count).map(|it| ([it; 4], 0.3)).collect(), &mut random);
            sample.sort_unstable();
            sample.dedup();
            assert_eq!(sample.len() as u64, count.min(1024));
        }
        let candidates = (0..1500).map(|it| ([it; 4], if it == 0 { 1499.0 } else { 1.0 }));
        let sample = draw(candidates.collect(), &mut random);
        assert_eq!((sample.len(), sample.iter().filter(|bits| bits[0] == 0).count()), (1024, 512));
    }

    #[test]
    fn levels_are_taken_whole_from_the_top() {
        assert_eq!(gathered([5, 2, 1].into_iter()), (8, 0));
        assert_eq!(gathered([1343, 700, 324].into_iter()), (1024, 1));
        assert_eq!(gathered([1343, 700, 323].into_iter()), (2366, 0));
        assert_eq!(gathered([1344, 700, 323].into_iter()), (1023, 1));
    }
}
