//! A real window on an X server of its own, driven by keys and mouse.

#![cfg(target_os = "linux")]

mod counter;
mod faults;
mod window;
