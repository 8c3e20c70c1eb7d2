//! What a loop has measured and seen, for the outputs at its end.

use field_core::card::Card;
use field_scene::{AskedLines, Speed};

use super::history::CardSeries;

#[derive(Debug, Default)]
pub(crate) struct Record {
    pub(crate) speed: Speed,
    /// After a window, which may have inspected other lines too.
    pub(crate) asked_lines: Option<AskedLines>,
    /// By instrument.
    pub(super) histories: Vec<CardSeries>,
}

impl Record {
    /// Takes each instrument's card, if it has one yet. A reload can add, remove and reorder them.
    pub(crate) fn add_cards(&mut self, cards: Vec<Option<Card>>) {
        let mut old = std::mem::take(&mut self.histories);
        self.histories.resize_with(cards.len(), CardSeries::default);
        for (history, card) in self.histories.iter_mut().zip(cards) {
            let Some(card) = card else { continue };
            if let Some(own) = old.iter_mut().find(|old| old.title() == Some(card.title())) {
                *history = std::mem::take(own);
            }
            history.push(card);
        }
        // Those of the instruments that have no card just now.
        let vacant = self.histories.iter_mut().filter(|history| history.title().is_none());
        vacant
            .zip(old.into_iter().filter(|old| old.title().is_some()))
            .for_each(|(vacant, old)| *vacant = old);
    }

    /// With each figure marked by how it moved since the card before.
    pub(crate) fn newest_cards(&self) -> Vec<Card> {
        self.histories.iter().filter_map(CardSeries::newest).collect()
    }
}
