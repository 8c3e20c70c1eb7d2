//! Colours, fonts and the boxes that everything sits in.

use std::sync::Arc;

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Frame, RichText, Stroke,
    TextStyle, Theme, Ui, vec2,
};

pub(crate) const PANEL: Color32 = Color32::from_rgb(0x10, 0x13, 0x1b);
pub(super) const BOX: Color32 = Color32::from_rgb(0x19, 0x1e, 0x2a);
pub(super) const WELL: Color32 = Color32::from_rgb(0x0b, 0x0d, 0x14);
pub(super) const LINE: Color32 = Color32::from_rgb(0x2a, 0x31, 0x43);
pub(super) const TEXT: Color32 = Color32::from_rgb(0xe4, 0xe9, 0xf2);
pub(super) const FAINT: Color32 = Color32::from_rgb(0x96, 0xa1, 0xb8);
pub(super) const DIM: Color32 = Color32::from_rgb(0x5d, 0x68, 0x80);
pub(super) const BLUE: Color32 = Color32::from_rgb(0x5c, 0xa2, 0xff);
pub(super) const DEEP_BLUE: Color32 = Color32::from_rgb(0x2b, 0x5c, 0xb0);
pub(super) const ORANGE: Color32 = Color32::from_rgb(0xff, 0xb0, 0x5c);
pub(super) const VIOLET: Color32 = Color32::from_rgb(0xc4, 0x9b, 0xff);
pub(super) const GREEN: Color32 = Color32::from_rgb(0x6a, 0xdc, 0x9c);
pub(super) const PINK: Color32 = Color32::from_rgb(0xff, 0x8a, 0x8a);
/// Only for what must not be missed.
pub(super) const ALARM: Color32 = Color32::from_rgb(0xc4, 0x1e, 0x32);

pub(super) const CODE: FontId = FontId::monospace(12.5);
pub(super) const SMALL: FontId = FontId::proportional(12.0);
pub(super) const SMALL_CODE: FontId = FontId::monospace(11.0);

pub(crate) fn apply(context: &Context) {
    let mut fonts = FontDefinitions::empty();
    for (name, font) in
        [("text", epaint_default_fonts::UBUNTU_LIGHT), ("code", epaint_default_fonts::HACK_REGULAR)]
    {
        fonts.font_data.insert(name.into(), Arc::new(FontData::from_static(font)));
    }
    fonts.families.insert(FontFamily::Proportional, vec!["text".into(), "code".into()]);
    fonts.families.insert(FontFamily::Monospace, vec!["code".into(), "text".into()]);
    context.set_fonts(fonts);

    context.set_theme(Theme::Dark);
    context.style_mut_of(Theme::Dark, |style| {
        let text = FontId::proportional(13.5);
        style.text_styles.extend([
            (TextStyle::Body, text.clone()),
            (TextStyle::Button, text),
            (TextStyle::Small, SMALL),
            (TextStyle::Monospace, CODE),
        ]);
        style.drag_value_text_style = TextStyle::Monospace;
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(8.0, 6.0);
        style.spacing.button_padding = vec2(7.0, 2.0);
        style.spacing.slider_rail_height = 4.0;

        let visuals = &mut style.visuals;
        (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, BOX, WELL);
        visuals.selection.bg_fill = DEEP_BLUE;
        visuals.selection.stroke = Stroke::new(1.0, TEXT);
        visuals.slider_trailing_fill = true;
        visuals.handle_shape = egui::style::HandleShape::Circle;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.bg_stroke = Stroke::new(1.0, LINE);
        let lit = LINE.lerp_to_gamma(BLUE, 0.25);
        for (widget, fill) in [
            (&mut widgets.noninteractive, BOX),
            (&mut widgets.inactive, LINE),
            (&mut widgets.hovered, lit),
            (&mut widgets.active, DEEP_BLUE),
        ] {
            (widget.bg_fill, widget.weak_bg_fill) = (fill, fill);
            (widget.fg_stroke.color, widget.corner_radius) = (TEXT, CornerRadius::same(4));
        }
    });
}

/// A box as wide as its panel.
pub(super) fn boxed(ui: &mut Ui, outline: Color32, contents: impl FnOnce(&mut Ui)) {
    Frame::new().fill(BOX).stroke(Stroke::new(1.0, outline)).corner_radius(8).inner_margin(11).show(
        ui,
        |ui| {
            ui.set_width(ui.available_width());
            contents(ui);
        },
    );
    ui.add_space(4.0);
}

/// A box's first line: its title, and `more` from the right.
pub(super) fn heading(ui: &mut Ui, title: &str, more: impl FnOnce(&mut Ui)) {
    let title = RichText::new(title).size(15.5).color(Color32::WHITE);
    egui::Sides::new().shrink_left().truncate().show(ui, |ui| ui.label(title), more);
}

/// A red band as wide as its place.
pub(super) fn alarm(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    Frame::new().fill(ALARM).corner_radius(5).inner_margin(vec2(9.0, 6.0)).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.visuals_mut().override_text_color = Some(Color32::WHITE);
        contents(ui);
    });
}

pub(super) fn small_button(ui: &mut Ui, text: &str) -> egui::Response {
    ui.button(RichText::new(text).small())
}

pub(super) fn note(text: impl Into<String>) -> RichText {
    RichText::new(text).font(SMALL).color(FAINT)
}
