//! Checks of all our shaders for what lavapipe tolerates and other drivers do not. None needs a GPU.

mod amd;
mod inventory;
mod libraries;
mod modules;
mod push_indices;
