//! Hides the cost of a process's first compile.

use std::thread;

use crate::{Compiler, Source, Stage};

/// Starts building glslang's tables for `#version 450` on another thread, and returns at once.
///
/// The first compile of a process takes some fifty times as long as later ones. Call this early, for
/// example before creating the device, to hide that.
pub fn warm_up() -> WarmUp {
    let thread = thread::Builder::new().name("glsl warm-up".into()).spawn(|| {
        // Only one version: glslang builds tables under one lock, so a second would hold up the first real compile.
        let source = Source::text("warm-up", "#version 450\nvoid main() {}");
        let _ = Compiler::new().compile(&source, Stage::Compute);
    });
    // If there is no thread to be had, the first compile pays instead.
    WarmUp(thread.ok())
}

/// The thread of [`warm_up`]. Dropping this waits for it: a process that exits while glslang runs can crash.
#[derive(Debug)]
#[must_use = "dropping it waits for the warm-up"]
pub struct WarmUp(Option<thread::JoinHandle<()>>);

impl Drop for WarmUp {
    fn drop(&mut self) {
        let _ = self.0.take().map(thread::JoinHandle::join);
    }
}
