#![doc = include_str!("../README.md")]

// The editor's texts, and the wire.
mod documents;
mod position;
mod transport;

// What there is to say about a text: from a check, from the tables of words and helpers, and from a running scene.
mod checker;
mod diagnostics;
mod help;
mod markdown;
mod run;

mod server;

use std::io::{self, BufRead, Write};

use field_scene::Loader;

/// Serves one editor until it says `exit` or closes `input`. Scenes are checked and run with `loader`.
///
/// It does not wait for a compile or a run that is under way, so end the process when it returns.
///
/// # Errors
/// If the streams fail, or the editor says `exit` before `shutdown`.
///
/// # Safety
/// As for [`Scene::start`](field_scene::Scene::start), of each scene that the editor asks to run.
pub unsafe fn serve(
    input: impl BufRead + Send + 'static,
    mut output: impl Write,
    loader: Loader,
) -> io::Result<()> {
    server::serve(&transport::listen(input)?, transport::Client::new(&mut output), loader)
}

/// Compilers and drivers expect as much stack as a main thread has.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<std::thread::JoinHandle<()>> {
    std::thread::Builder::new().name(name.into()).stack_size(8 << 20).spawn(work)
}
