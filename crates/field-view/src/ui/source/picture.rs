//! One value of every invocation as a picture, with its colour scale. A click in it follows an invocation.

use std::sync::Arc;

use egui::{
    Align2, Color32, ColorImage, CursorIcon, Mesh, Rect, RichText, Sense, Stroke, TextureHandle,
    TextureOptions, Ui,
};
use egui::{Vec2, pos2, vec2};
use field_core::card::{count_text, range_text};
use field_inspect::{Capture, CapturePicture};

use super::figures::put;
use crate::inspecting::{Inspecting, THUMBNAIL_SIDE, Thumbnail};
use crate::sources::Sources;
use crate::ui::{LANE_NAMES, theme};

const SCALE_STEPS: usize = 40;

#[derive(Default)]
pub(super) struct PictureView {
    /// With the thumbnail that it holds.
    texture: Option<(TextureHandle, Arc<Thumbnail>)>,
}

impl PictureView {
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        inspecting: &mut Inspecting,
        sources: &Sources,
        is_paused: bool,
    ) {
        let Some(value) = inspecting.pictured.as_ref().map(|it| it.value.clone()) else { return };
        let arrival = inspecting.picture().cloned();
        let shown = arrival.as_ref().and_then(|it| it.capture().zip(it.thumbnail.as_ref()));
        theme::boxed(ui, theme::LINE, |ui| {
            let mut is_closed = false;
            theme::heading(ui, &value.name, |ui| is_closed = theme::small_button(ui, "Close").clicked());
            let moment = shown.map_or(String::new(), |(capture, _)| format!(", {}", capture.moment()));
            ui.label(theme::note(super::place_of(&value, sources) + &moment));
            match shown {
                Some((capture, thumbnail)) => {
                    show_lanes(ui, inspecting, capture.lanes());
                    self.show_pixels(ui, inspecting, capture, thumbnail);
                    show_scale(ui, thumbnail.range);
                }
                None if is_paused => _ = ui.label(theme::note("Press Step for its picture.")),
                None => _ = ui.label(theme::note("Its picture comes when its line next runs.")),
            }
            if is_closed {
                inspecting.pictured = None;
            }
        });
    }

    fn show_pixels(
        &mut self,
        ui: &mut Ui,
        inspecting: &mut Inspecting,
        capture: &Capture,
        thumbnail: &Arc<Thumbnail>,
    ) {
        let scale = (ui.available_width() / THUMBNAIL_SIDE as f32).clamp(0.1, 1.0);
        let size = Vec2::from(thumbnail.size.map(|side| side as f32)) * scale;
        let (area, response) = ui.allocate_exact_size(size, Sense::CLICK);
        let (painter, whole) = (ui.painter_at(area), Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)));
        painter.rect_filled(area, 0, Color32::BLACK);
        painter.image(self.upload(ui, thumbnail).id(), area, whole, Color32::WHITE);

        let clicked = inspecting.pictured.as_ref().and_then(|it| it.element);
        if let Some(element) = clicked.filter(|&it| capture.invocation(it) == inspecting.followed()) {
            let middle = area.lerp_inside(Vec2::from(thumbnail.place_of(element)));
            painter.circle_stroke(middle, 6.0, Stroke::new(4.0, Color32::BLACK));
            painter.circle_stroke(middle, 6.0, Stroke::new(2.0, theme::ORANGE));
        }
        let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) else { return };
        let element = thumbnail.element_at(((pointer - area.min) / size).into());
        let Some(invocation) = capture.invocation(element) else { return };
        if response.clicked() && inspecting.can_follow() {
            inspecting.follow(Some(invocation));
            inspecting.pictured.iter_mut().for_each(|pictured| pictured.element = Some(element));
        }
        response.on_hover_cursor(CursorIcon::Crosshair).on_hover_ui_at_pointer(|ui| {
            let numbers = capture
                .value(element)
                .map(|lanes| Vec::from_iter(lanes.iter().map(ToString::to_string)).join(", "));
            let numbers = numbers.unwrap_or_else(|| "it did not run the line".into());
            ui.label(
                RichText::new(format!("invocation {}: {numbers}", count_text(invocation.into()))).monospace(),
            );
            ui.label(theme::note(if inspecting.can_follow() {
                "Click to follow it."
            } else {
                "This run was started to follow another, and keeps to that."
            }));
        });
    }

    fn upload(&mut self, ui: &Ui, thumbnail: &Arc<Thumbnail>) -> &TextureHandle {
        let image = || ColorImage::from_rgba_premultiplied(thumbnail.size, thumbnail.pixels.as_flattened());
        self.texture.take_if(|(_, held)| held.size != thumbnail.size);
        let (texture, held) = self.texture.get_or_insert_with(|| {
            (ui.ctx().load_texture("captured values", image(), TextureOptions::LINEAR), thumbnail.clone())
        });
        if !Arc::ptr_eq(held, thumbnail) {
            // A patch needs no new memory on the device, as a whole image would.
            texture.set_partial([0, 0], image(), TextureOptions::LINEAR);
            *held = thumbnail.clone();
        }
        texture
    }
}

fn show_lanes(ui: &mut Ui, inspecting: &mut Inspecting, lanes: usize) {
    let Some(pictured) = inspecting.pictured.as_mut().filter(|_| lanes > 1) else { return };
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.selectable_value(&mut pictured.lane, None, RichText::new("length").small());
        for (lane, name) in LANE_NAMES.into_iter().enumerate().take(lanes) {
            ui.selectable_value(&mut pictured.lane, Some(lane), RichText::new(name).small());
        }
    });
}

fn show_scale(ui: &mut Ui, range: Option<[f64; 2]>) {
    let opaque = |[red, green, blue, _]: [u8; 4]| Color32::from_rgb(red, green, blue);
    let (_, area) = ui.allocate_space(vec2(ui.available_width().min(THUMBNAIL_SIDE as f32), 42.0));
    let (painter, mut mesh) = (ui.painter(), Mesh::default());
    for step in 0..SCALE_STEPS {
        let [from, to] =
            [step, step + 1].map(|edge| area.left() + area.width() * edge as f32 / SCALE_STEPS as f32);
        let colour = opaque(CapturePicture::colour(step as f64 / (SCALE_STEPS - 1) as f64));
        mesh.add_colored_rect(Rect::from_x_y_ranges(from..=to, area.top()..=area.top() + 9.0), colour);
    }
    painter.add(mesh);
    let [low, high] =
        range.map_or(["no finite values".into(), String::new()], |[low, high]| range_text(low, high));
    put(painter, area.with_min_y(area.top() + 11.0), Align2::LEFT_TOP, &low, theme::TEXT);
    put(painter, area.with_min_y(area.top() + 11.0), Align2::RIGHT_TOP, &high, theme::TEXT);
    let keys = [(CapturePicture::NAN, "NaN"), (CapturePicture::INF, "Inf"), ([0; 4], "did not run")];
    for (place, (colour, meaning)) in keys.into_iter().enumerate() {
        let key = area.with_min_y(area.bottom() - 12.0).with_min_x(area.left() + 56.0 * place as f32);
        painter.rect_filled(
            Rect::from_min_size(key.min + vec2(0.0, 1.0), Vec2::splat(10.0)),
            2,
            opaque(colour),
        );
        put(painter, key.with_min_x(key.left() + 15.0), Align2::LEFT_CENTER, meaning, theme::FAINT);
    }
}
