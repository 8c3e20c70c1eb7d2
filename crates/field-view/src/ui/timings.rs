//! GPU time by pass, averaged over half a second.

use std::time::{Duration, Instant};

use egui::{Align2, Rect, Sense, Ui, vec2};
use field_frame::Timing;

use super::theme;

const PERIOD: Duration = Duration::from_millis(500);
/// Beyond about this many in a frame, passes are not timed.
const TIMED_PASSES: u64 = 1000;

pub(crate) struct Timings {
    growing: Timing,
    steps: u64,
    since: Instant,
    shown: Timing,
    steps_a_second: Option<f64>,
}

impl Timings {
    pub(super) fn new() -> Self {
        Self {
            growing: Timing::default(),
            steps: 0,
            since: Instant::now(),
            shown: Timing::default(),
            steps_a_second: None,
        }
    }

    /// `steps` have just been submitted, and `timing` is of earlier frames.
    pub(crate) fn add(&mut self, timing: &Timing, steps: u64) {
        self.steps += steps;
        self.growing.frames += timing.frames;
        self.growing.steps += timing.steps;
        self.growing.total += timing.total;
        for pass in &timing.passes {
            match self.growing.passes.iter_mut().find(|sum| sum.name == pass.name) {
                Some(sum) => (sum.runs, sum.total) = (sum.runs + pass.runs, sum.total + pass.total),
                None => self.growing.passes.push(pass.clone()),
            }
        }
        if self.since.elapsed() >= PERIOD {
            let period = std::mem::replace(&mut self.since, Instant::now()).elapsed();
            self.steps_a_second = Some(std::mem::take(&mut self.steps) as f64 / period.as_secs_f64());
            // A pause keeps the times of the last steps on show.
            if self.growing.steps > 0 || self.growing.frames > 0 && self.shown.steps == 0 {
                self.shown = self.growing.clone();
            }
            self.growing = Timing::default();
        }
    }

    /// False until a frame has finished, and for good on a device without timestamps.
    pub(crate) fn has_gpu_times(&self) -> bool {
        self.growing.frames + self.shown.frames > 0
    }

    pub(super) fn steps_a_second(&self) -> Option<f64> {
        self.steps_a_second
    }

    pub(super) fn show(&self, ui: &mut Ui) {
        let Timing { frames, total, passes, .. } = &self.shown;
        let all_are_timed = passes.iter().map(|pass| pass.runs).sum::<u64>() < TIMED_PASSES * frames;
        theme::boxed(ui, theme::LINE, |ui| {
            theme::heading(ui, "GPU time", |ui| {
                let frame = format!("{} a frame", time(total.as_secs_f64() / *frames as f64));
                ui.label(theme::note(if *frames > 0 { &frame } else { "not measured yet" }));
            });
            for pass in passes {
                let (row, response) =
                    ui.allocate_exact_size(vec2(ui.available_width(), 21.0), Sense::hover());
                let (painter, seconds) = (ui.painter(), pass.total.as_secs_f64());
                let (each, runs) = (time(seconds / pass.runs as f64), pass.runs as f64 / *frames as f64);
                let each = if runs >= 1.5 && all_are_timed { format!("{runs:.0} × {each}") } else { each };
                let each = painter.text(row.right_top(), Align2::RIGHT_TOP, each, theme::CODE, theme::TEXT);
                // A pass is named after its file, and the folder would crowd that out.
                let name = pass.name.rsplit(['/', '\\']).next().unwrap_or_default();
                let left = painter.with_clip_rect(row.with_max_x(each.left() - 6.0));
                left.text(row.left_top(), Align2::LEFT_TOP, name, theme::CODE, theme::FAINT);
                let track = row.with_min_y(row.bottom() - 3.0);
                let share = (seconds / total.as_secs_f64().max(1e-9)).min(1.0) as f32;
                painter.rect_filled(track, 1.5, theme::LINE);
                painter.rect_filled(
                    Rect::from_min_size(track.min, vec2(share * track.width(), 3.0)),
                    1.5,
                    theme::BLUE,
                );
                response.on_hover_ui(|ui| {
                    ui.label(format!("{}\nThe time of one run, of {runs:.1} timed a frame", pass.name));
                });
            }
        });
    }
}

pub(super) fn time(seconds: f64) -> String {
    match seconds {
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        ..1.0 => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}
