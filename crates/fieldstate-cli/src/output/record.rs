//! What a loop has measured and seen, for the outputs at its end.

use std::time::Duration;

use field_core::card::Card;
use field_frame::Timing;

use super::history::History;

#[derive(Debug, Default)]
pub(crate) struct Record {
    /// Steps, and their time.
    gpu: (u64, Duration),
    wall: (u64, Duration),
    /// By instrument.
    pub(super) histories: Vec<History>,
}

impl Record {
    pub(crate) fn add_gpu_time(&mut self, timing: &Timing) {
        self.gpu = (self.gpu.0 + timing.steps, self.gpu.1 + timing.total);
    }

    pub(crate) fn add_wall_time(&mut self, steps: u64, time: Duration) {
        self.wall = (self.wall.0 + steps, self.wall.1 + time);
    }

    /// `None` with no steps, or on a device without timestamps.
    pub(crate) fn gpu_seconds_a_step(&self) -> Option<f64> {
        a_step(self.gpu)
    }

    pub(crate) fn wall_seconds_a_step(&self) -> Option<f64> {
        a_step(self.wall)
    }

    /// Takes each instrument's card, if it has one yet, always in the same order.
    pub(crate) fn add_cards(&mut self, cards: Vec<Option<Card>>) {
        self.histories.resize_with(cards.len(), History::default);
        for (history, card) in self.histories.iter_mut().zip(cards) {
            card.into_iter().for_each(|card| history.push(card));
        }
    }

    /// With each figure marked by how it moved since the card before.
    pub(crate) fn newest_cards(&self) -> Vec<Card> {
        self.histories.iter().filter_map(History::newest).collect()
    }
}

fn a_step((steps, time): (u64, Duration)) -> Option<f64> {
    (steps > 0).then(|| time.as_secs_f64() / steps as f64)
}
