//! Keeps typing in order with moves of the keyboard's focus.
//!
//! egui moves the focus before it hands out a frame's keys. In a slow frame, text typed just before Escape or a
//! click would be lost, and its spaces and full stops taken for commands.

use egui::{Event, FocusDirection, Id, Key, Ui};

/// Takes the events that can share a frame from the front of `waiting`.
pub(crate) fn take_batch(waiting: &mut Vec<Event>) -> Vec<Event> {
    let mut kinds =
        waiting.iter().enumerate().filter_map(|(place, event)| Some((place, moves_focus(event)?)));
    let first = kinds.next().map(|(_, kind)| kind);
    let end = kinds.find(|&(_, kind)| Some(kind) != first).map_or(waiting.len(), |(place, _)| place);
    let last = waiting.iter().position(ends_a_frame).map_or(end, |place| place + 1);
    waiting.drain(..end.min(last)).collect()
}

/// A text keeps the arrows and Tab for itself only from its second frame with the keyboard. Until then they would also take
/// the keyboard to a button, which the next space would press.
pub(super) fn hold_focus(ui: &Ui, text: Id) {
    if ui.memory(|memory| memory.has_focus(text)) {
        ui.memory_mut(|memory| memory.move_focus(FocusDirection::None));
    }
}

/// A slider misses a click that begins and ends in one frame. And outside an editor, G moves the focus to the step to
/// run to, which must get the digits that follow.
fn ends_a_frame(event: &Event) -> bool {
    matches!(event, Event::PointerButton { .. }) || matches!(event, Event::Text(text) if text == "g")
}

/// `None` if the event neither types nor moves the focus.
fn moves_focus(event: &Event) -> Option<bool> {
    match event {
        Event::PointerButton { pressed: true, .. } | Event::Key { key: Key::Escape, pressed: true, .. } => {
            Some(true)
        }
        Event::Key { key, pressed: true, modifiers, .. } => {
            Some(matches!(key, Key::E | Key::PageUp | Key::PageDown) && modifiers.command)
        }
        Event::Text(_) | Event::Paste(_) | Event::Cut => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typing_and_escape_get_frames_of_their_own_and_nothing_is_lost() {
        let text = |text: &str| Event::Text(text.into());
        let escape = Event::Key {
            key: Key::Escape,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Default::default(),
        };
        let frames = [vec![text("0."), Event::PointerGone, text("9")], vec![escape], vec![text(" ")], vec![]];
        let mut waiting = frames.concat();
        for frame in frames {
            assert_eq!(take_batch(&mut waiting), frame);
        }
    }
}
