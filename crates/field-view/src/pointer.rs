//! The mouse over the picture.

use egui::{Event, PointerButton, Pos2, Rect, Ui, Vec2};
use field_frame::Camera;

/// In radians, for a drag as long as the picture is high.
const ORBIT_A_HEIGHT: f32 = std::f32::consts::PI;
/// The scroll that halves the distance to the target, in points.
const SCROLL_A_HALVING: f32 = 250.0;
const BUTTONS: [PointerButton; 3] = [PointerButton::Primary, PointerButton::Secondary, PointerButton::Middle];

/// What the mouse has done over the picture in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Pointer {
    /// From 0 to 1 across the picture, with y down. Outside it, the last place within it stands.
    pub position: [f32; 2],
    /// How far that has moved since the last frame.
    pub motion: [f32; 2],
    /// Whether the left, the right and the middle button are down, or have been since the last frame, after a press on
    /// the picture.
    pub buttons: [bool; 3],
    /// Whether Shift is down.
    pub shift: bool,
    /// How far the wheel has turned away from the user, in points.
    pub scroll: f32,
    /// Whether Home has been pressed.
    pub goes_home: bool,
    /// The drag, in heights of the picture. It goes on past the picture's edge.
    drag: [f32; 2],
}

impl Pointer {
    /// Orbits with the left or the middle button, pans with the right one, and zooms with the wheel.
    pub fn steer(&self, camera: &mut Camera) {
        match self.buttons {
            _ if self.drag == [0.0; 2] => {}
            [_, true, _] => camera.pan(self.drag.into()),
            _ => camera.orbit(self.drag.map(|length| ORBIT_A_HEIGHT * length).into()),
        }
        if self.scroll != 0.0 {
            camera.zoom((-self.scroll / SCROLL_A_HALVING).exp2());
        }
    }
}

#[derive(Default)]
pub(crate) struct PointerTracker {
    pointer: Pointer,
    held: [bool; 3],
    /// In the window, while it is over the picture or dragging.
    last: Option<Pos2>,
}

impl PointerTracker {
    /// Follows the frame's events in order, so that a whole drag within one slow frame still counts.
    pub(crate) fn follow(&mut self, ui: &Ui, picture: Rect) {
        let is_over = |at: Pos2| {
            picture.contains(at) && ui.ctx().layer_id_at(at).is_none_or(|layer| layer == ui.layer_id())
        };
        let (events, shift, scroll) =
            ui.input(|input| (input.events.clone(), input.modifiers.shift, input.smooth_scroll_delta));
        for event in events {
            match event {
                Event::PointerMoved(to) if self.held.contains(&true) || is_over(to) => {
                    self.move_to(to, picture)
                }
                Event::PointerMoved(_) => self.last = None,
                Event::WindowFocused(false) => self.held = [false; 3],
                Event::PointerButton { pos, button, pressed, .. } => {
                    let Some(index) = BUTTONS.iter().position(|&known| known == button) else { continue };
                    if pressed && is_over(pos) && !self.pointer.buttons.contains(&true) {
                        // The way there is no part of the drag.
                        self.move_to(pos, picture);
                        self.pointer.motion = [0.0; 2];
                    }
                    self.held[index] = pressed && is_over(pos);
                    self.pointer.buttons[index] |= self.held[index];
                }
                _ => {}
            }
        }
        self.pointer.shift |= shift;
        if self.last.is_some() {
            // With Shift, the wheel scrolls sideways.
            self.pointer.scroll += scroll.x + scroll.y;
        }
    }

    pub(crate) fn go_home(&mut self) {
        self.pointer.goes_home = true;
    }

    /// All since the last call.
    pub(crate) fn take(&mut self) -> Pointer {
        let next = Pointer { position: self.pointer.position, buttons: self.held, ..Pointer::default() };
        std::mem::replace(&mut self.pointer, next)
    }

    fn move_to(&mut self, to: Pos2, picture: Rect) {
        let Pointer { position, motion, drag, .. } = &mut self.pointer;
        let new =
            ((to - picture.min) / picture.size().max(Vec2::splat(1.0))).clamp(Vec2::ZERO, Vec2::splat(1.0));
        if let Some(from) = self.last.replace(to) {
            *motion = (Vec2::from(*motion) + new - Vec2::from(*position)).into();
            if self.held.contains(&true) {
                *drag = (Vec2::from(*drag) + (to - from) / picture.height().max(1.0)).into();
            }
        }
        *position = new.into();
    }
}
