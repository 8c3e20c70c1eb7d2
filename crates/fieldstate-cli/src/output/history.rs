//! An instrument's cards over a whole run, in bounded memory.

use field_core::card::Card;

const MOST_CARDS: usize = 128;

/// Cards spread evenly over the steps so far. The newest is always among them.
#[derive(Debug, Default)]
pub(crate) struct CardSeries {
    cards: Vec<Card>,
    /// The least number of steps between two cards, but for the newest.
    spacing: u64,
}

impl CardSeries {
    pub(crate) fn push(&mut self, card: Card) {
        // A reset starts the steps again.
        self.cards.retain(|kept| kept.step() < card.step());
        if matches!(&self.cards[..], [.., before, newest] if newest.step() - before.step() < self.spacing) {
            self.cards.pop();
        }
        self.cards.push(card);
        if self.cards.len() > MOST_CARDS {
            let span = self.cards[MOST_CARDS].step() - self.cards[0].step();
            self.spacing = span / (MOST_CARDS as u64 / 2);
            std::mem::take(&mut self.cards).into_iter().for_each(|card| self.push(card));
        }
    }

    /// With each figure marked by how it moved since the card before.
    pub(crate) fn newest(&self) -> Option<Card> {
        match &self.cards[..] {
            [.., before, newest] => Some(newest.clone().compared_with(before)),
            cards => cards.first().cloned(),
        }
    }

    pub(crate) fn title(&self) -> Option<&str> {
        self.cards.last().map(Card::title)
    }

    /// Oldest first.
    pub(crate) fn cards(&self) -> &[Card] {
        &self.cards
    }
}
