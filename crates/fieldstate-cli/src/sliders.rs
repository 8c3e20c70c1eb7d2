//! A scene's knobs as the window's controls.

use field_scene::{KnobKind, Simulation};
use field_view::Knob;

use crate::terminal;

/// In the order of the simulation's knobs.
pub(crate) struct Sliders(Vec<Slider>);

struct Slider {
    knob: Knob,
    /// Whether the user has given it a value.
    is_moved: bool,
    /// Whether the last value was refused. A drag can bring a new one with every frame.
    is_refused: bool,
    /// Whether the run has said that the accumulated statistics mix its values.
    has_mixed_totals: bool,
    name: String,
}

impl Sliders {
    pub(crate) fn new(simulation: &Simulation) -> Self {
        let slider = |bound: &field_scene::Knob| {
            let sliders = || Knob::vector(bound.name(), &bound.lanes(), bound.range());
            let knob = match bound.kind() {
                KnobKind::Boolean => Knob::switch(bound.name(), bound.get() != 0.0),
                KnobKind::Integer => sliders().whole(),
                _ => sliders(),
            };
            Slider {
                knob,
                is_moved: false,
                is_refused: false,
                has_mixed_totals: false,
                name: bound.name().into(),
            }
        };
        Self(simulation.knobs().iter().map(slider).collect())
    }

    /// For the knobs of a scene that has been reloaded.
    pub(crate) fn renew(&mut self, simulation: &Simulation) {
        let old = std::mem::replace(self, Self::new(simulation));
        for slider in &mut self.0 {
            slider.is_moved = old.0.iter().any(|old| old.name == slider.name && old.is_moved);
        }
    }

    pub(crate) fn knobs(&self) -> impl Iterator<Item = &Knob> {
        self.0.iter().map(|slider| &slider.knob)
    }

    /// A typed value can lie outside the slider, and beyond what the knob's members hold.
    pub(crate) fn give_to(&mut self, simulation: &Simulation) {
        for (bound, slider) in simulation.knobs().iter().zip(&mut self.0) {
            let lanes = slider.knob.lanes();
            if lanes == bound.lanes() {
                continue;
            }
            let refusal = bound.set_lanes(&lanes).err();
            if let Some(why) = &refusal {
                slider.knob.set_lanes(&bound.lanes());
                slider.knob.refuse(bound.get(), format_args!("{why:#}"));
                if !slider.is_refused {
                    terminal::say(format_args!("The edit was refused: {why:#}"));
                }
            }
            slider.is_refused = refusal.is_some();
            slider.is_moved |= refusal.is_none();
            if refusal.is_none() && !slider.has_mixed_totals && simulation.has_totals() {
                slider.has_mixed_totals = true;
                terminal::say(format_args!(
                    "note: the accumulated statistics include steps at other values of `{}`; Reset begins them again",
                    bound.name()
                ));
            }
        }
    }

    pub(crate) fn say_unsaved(&self, simulation: &Simulation) {
        let is_moved = |name: &str| self.0.iter().any(|slider| slider.name == name && slider.is_moved);
        let options: Vec<_> =
            simulation.unsaved_knobs().filter(|knob| is_moved(knob.name())).map(option_for).collect();
        if !options.is_empty() {
            terminal::say(format_args!(
                "Knobs were changed. To run with their values: {}",
                options.join(" ")
            ));
        }
    }
}

/// The option that gives a knob its value, as it is typed into a shell.
fn option_for(knob: &field_scene::Knob) -> String {
    let (name, setting) = (knob.name(), format!("{}={knob}", knob.name()));
    let needs_quotes = shlex::try_quote(name).is_ok_and(|quoted| quoted != name);
    let quoted = shlex::try_quote(&setting).ok().filter(|_| needs_quotes);
    // After a space, a leading hyphen would begin another option.
    let joint = if name.starts_with('-') { '=' } else { ' ' };
    format!("--knob{joint}{}", quoted.as_deref().unwrap_or(&setting))
}
