//! From window events to egui's input. It asks the display nothing, so it works after the display has gone.

use std::time::Instant;

use egui::{Context, PlatformOutput, Pos2, RawInput, Rect, vec2};
use winit::event::WindowEvent;
use winit::window::Window;

use crate::ui::keys;

pub(crate) struct Input {
    /// In pixels.
    pub(crate) window_size: [u32; 2],
    pub(crate) is_occluded: bool,
    state: egui_winit::State,
    waiting: Vec<egui::Event>,
    opened: Instant,
}

impl Input {
    pub(crate) fn new(context: Context, window: &Window) -> Self {
        let (viewport, scale) = (context.viewport_id(), window.scale_factor() as f32);
        Self {
            window_size: window.inner_size().into(),
            is_occluded: false,
            state: egui_winit::State::new(context, viewport, window, Some(scale), None, Some(2048)),
            waiting: Vec::new(),
            opened: Instant::now(),
        }
    }

    pub(crate) fn context(&self) -> Context {
        self.state.egui_ctx().clone()
    }

    pub(crate) fn add(&mut self, window: &Window, event: &WindowEvent) {
        match *event {
            WindowEvent::Resized(size) => self.window_size = size.into(),
            WindowEvent::Occluded(is_occluded) => self.is_occluded = is_occluded,
            _ => {}
        }
        // Every frame is painted, so whether this event needs one does not matter.
        let _ = self.state.on_window_event(window, event);
    }

    pub(crate) fn has_events(&self) -> bool {
        !self.waiting.is_empty() || !self.state.egui_input().events.is_empty()
    }

    /// The input of one pass over the interface.
    pub(crate) fn take(&mut self) -> RawInput {
        let mut input = self.state.egui_input_mut().take();
        self.waiting.append(&mut input.events);
        input.events = keys::take_batch(&mut self.waiting);
        input.time = Some(self.opened.elapsed().as_secs_f64());
        let scale = input.viewport().native_pixels_per_point.unwrap_or(1.0) * self.context().zoom_factor();
        let [width, height] = self.window_size.map(|pixels| pixels as f32 / scale);
        input.screen_rect =
            (width * height > 0.0).then(|| Rect::from_min_size(Pos2::ZERO, vec2(width, height)));
        input
    }

    /// Sets the pointer's shape, the clipboard and the like.
    pub(crate) fn answer(&mut self, window: &Window, output: PlatformOutput) {
        self.state.handle_platform_output(window, output);
    }
}
