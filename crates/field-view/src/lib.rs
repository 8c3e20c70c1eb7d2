#![doc = include_str!("../README.md")]

// `app` turns window events into frames of a `session`. That runs the `ui`, which edits `playback` and what is
// `typed`, and shows `instruments`, then steps and draws the `simulation`, and hands it all to the `screen`.
// The source view lists the editors' `sources`, and shows what `inspecting` brings of them.
mod app;
mod connection;
mod history;
mod input;
mod inspecting;
mod instruments;
mod knob;
mod playback;
mod pointer;
mod screen;
mod session;
mod simulation;
mod sources;
mod typed;
mod ui;
mod window;

pub use knob::Knob;
pub use pointer::Pointer;
pub use simulation::Simulation;
pub use typed::UnsavedEdit;
pub use window::Window;
