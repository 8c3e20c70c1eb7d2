//! The cards of pinned values.

use egui::Ui;

use crate::inspecting::Inspecting;
use crate::sources::Sources;
use crate::ui::card::CardView;
use crate::ui::theme;

#[derive(Default)]
pub(super) struct PinViews(Vec<CardView>);

impl PinViews {
    /// Says whether a picture was asked for.
    pub(super) fn show(&mut self, ui: &mut Ui, inspecting: &mut Inspecting, sources: &Sources) -> bool {
        if self.0.len() != inspecting.pins.len() {
            self.0 = inspecting.pins.iter().map(|_| CardView::default()).collect();
        }
        let (mut unpinned, mut pictured) = (None, None);
        for (index, (view, pin)) in self.0.iter_mut().zip(&inspecting.pins).enumerate() {
            let remark = match (inspecting.is_on, pin.is_gone) {
                (false, _) => "inspection is off".to_owned(),
                (true, true) => "an edit has removed it".to_owned(),
                (true, false) => super::place_of(&pin.value, sources),
            };
            let buttons = |ui: &mut Ui| {
                if theme::small_button(ui, "Unpin").clicked() {
                    unpinned = Some(pin.value.clone());
                }
                if !pin.is_gone && theme::small_button(ui, "Picture").clicked() {
                    pictured = Some(pin.value.clone());
                }
            };
            let controls = |ui: &mut Ui| {
                egui::Sides::new().shrink_left().truncate().show(
                    ui,
                    |ui| ui.label(theme::note(remark)),
                    buttons,
                );
            };
            ui.push_id(("pin", index), |ui| view.show(ui, (&pin.value.name, &pin.history), false, controls));
        }
        unpinned.into_iter().for_each(|value| inspecting.toggle_pin(value));
        pictured.map(|value| inspecting.show_as_picture(value)).is_some()
    }
}
