//! What a loop has measured and seen, for the outputs at its end.

use field_core::card::Card;
use field_scene::Speed;

use super::history::CardSeries;

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub(crate) speed: Speed,
    /// By instrument.
    pub(super) histories: Vec<CardSeries>,
}

impl Record {
    /// Takes each instrument's card, if it has one yet, always in the same order.
    pub(crate) fn add_cards(&mut self, cards: Vec<Option<Card>>) {
        self.histories.resize_with(cards.len(), CardSeries::default);
        for (history, card) in self.histories.iter_mut().zip(cards) {
            card.into_iter().for_each(|card| history.push(card));
        }
    }

    /// With each figure marked by how it moved since the card before.
    pub(crate) fn newest_cards(&self) -> Vec<Card> {
        self.histories.iter().filter_map(CardSeries::newest).collect()
    }
}
