//! What the source view says above the text: which step the figures are of, or what to do to get some.

use egui::Color32;
use field_inspect::FileFigures;

use crate::inspecting::Inspecting;
use crate::ui::theme;

#[derive(Clone, Copy, Default)]
pub(super) struct Circumstances {
    pub(super) is_paused: bool,
    pub(super) is_compiling: bool,
    pub(super) is_refused: bool,
}

/// `compiled` is the text that the next step runs.
pub(super) fn describe(
    inspecting: &Inspecting,
    figures: Option<&FileFigures>,
    compiled: Option<&str>,
    now: Circumstances,
) -> (Color32, String) {
    let moment = figures.and_then(|file| file.moment);
    let of = moment
        .map(|it| if it.is_setup() { "Figures of the setup".into() } else { format!("Figures of {it}") });
    let also = |what: &str| of.as_ref().map_or(what.to_owned(), |of| format!("{of}. {what}"));
    let is_behind = figures.is_some_and(|file| !file.is_whole || file.text.as_deref() != compiled);
    match &inspecting.refusal {
        _ if now.is_compiling => (theme::ORANGE, also("Compiling")),
        _ if now.is_refused => {
            (theme::PINK, also("The edit is refused, and the last good shader is running"))
        }
        _ if !inspecting.has_inspector() => {
            (theme::DIM, "The window has no inspector, so there are no figures".into())
        }
        _ if !inspecting.is_on => (theme::DIM, "Inspection is off".into()),
        Some(why) => (theme::PINK, format!("Not inspected: {why}")),
        None if is_behind && moment.is_some_and(|it| it.is_setup()) => {
            (theme::ORANGE, also("Press Reset to run it again"))
        }
        None if is_behind && now.is_paused => (theme::ORANGE, also("Press Step for new ones")),
        None if moment.is_some() => (theme::GREEN, of.unwrap_or_default()),
        None if now.is_paused => {
            (theme::ORANGE, "Paused. Press Step for figures, or Reset if this is a setup pass".into())
        }
        None if inspecting.is_settled() => (
            theme::ORANGE,
            "None of its lines has run since it was opened. Reset runs a setup pass again".into(),
        ),
        None => (theme::ORANGE, "Waiting for figures".into()),
    }
}
