//! The last cards of one instrument.

use std::collections::VecDeque;

use field_core::card::{Card, Histogram};

/// Sixteen seconds, at five cards a second.
pub(crate) const CARDS: usize = 80;
pub(crate) const ROWS: usize = 32;

/// One card a step, oldest first, each compared with the one before.
#[derive(Default)]
pub(crate) struct History(VecDeque<Card>);

impl History {
    pub(crate) fn push(&mut self, card: Card) {
        self.0.retain(|kept| kept.step() < card.step());
        let card = match self.newest() {
            Some(previous) => card.compared_with(previous),
            None => card,
        };
        if self.0.len() == CARDS {
            self.0.pop_front();
        }
        self.0.push_back(card);
    }

    pub(crate) fn newest(&self) -> Option<&Card> {
        self.0.back()
    }

    pub(crate) fn cards(&self) -> &VecDeque<Card> {
        &self.0
    }
}

/// A histogram poured into equal rows from `low` to `high`, which cover its range. The fullest row is 1.
pub(crate) fn rows(histogram: &Histogram, (low, high): (f64, f64)) -> [f32; ROWS] {
    let mut rows = [0.0; ROWS];
    let Some((from, to)) = histogram.range() else { return rows };
    let place = |value| share(value, (low, high)) * ROWS as f64;
    let (first, width) = (place(from), (place(to) - place(from)) / histogram.bins().len() as f64);
    for (bin, &count) in histogram.bins().iter().enumerate() {
        let start = first + bin as f64 * width;
        let [bottom, top] = [start, start + width].map(|at| (at as usize).min(ROWS - 1));
        for (row, sum) in rows.iter_mut().enumerate().take(top + 1).skip(bottom) {
            let overlap = (start + width).min(row as f64 + 1.0) - start.max(row as f64);
            *sum += (count as f64 * if bottom == top { 1.0 } else { overlap / width }) as f32;
        }
    }
    let fullest = rows.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    rows.map(|sum| sum / fullest)
}

/// Where `value` lies from `low`, 0, to `high`, 1. It is a half if they are equal.
pub(crate) fn share(value: f64, (low, high): (f64, f64)) -> f64 {
    // Halved, because the length of the range may overflow.
    let length = high / 2.0 - low / 2.0;
    if length > 0.0 { (value / 2.0 - low / 2.0) / length } else { 0.5 }
}

#[cfg(test)]
mod tests {
    use field_core::card::Trend;

    use super::*;

    #[test]
    fn it_is_bounded_and_a_repeated_step_keeps_its_trend() {
        let mut history = History::default();
        for step in (0..500).chain([499, 499]) {
            history.push(Card::new("", step).figure("mean", step as f64));
        }
        let steps: Vec<_> = history.cards().iter().map(Card::step).collect();
        assert_eq!(steps, Vec::from_iter(500 - CARDS as u64..500));
        assert_eq!(history.newest().unwrap().sections()[0].figures()[0].trend(), Some(Trend::Rose));
    }

    #[test]
    fn a_histogram_fills_the_rows_of_its_own_range() {
        let even = Histogram::from_values((0..=6400).map(|i| 2.0 + f64::from(i) / 6400.0));
        for (row, level) in rows(&even, (0.0, 4.0)).into_iter().enumerate() {
            let expected = if (ROWS / 2..ROWS * 3 / 4).contains(&row) { 1.0 } else { 0.0 };
            assert!((level - expected).abs() < 0.01, "row {row} is {level}");
        }
    }

    #[test]
    fn one_value_fills_one_row_in_any_range() {
        let single = Histogram::from_values([7.5; 3]);
        for (range, full) in
            [((7.5, 7.5), ROWS / 2), ((0.0, 7.5), ROWS - 1), ((f64::MIN, f64::MAX), ROWS / 2)]
        {
            assert_eq!(rows(&single, range), std::array::from_fn(|row| f32::from(row == full)));
        }
    }
}
