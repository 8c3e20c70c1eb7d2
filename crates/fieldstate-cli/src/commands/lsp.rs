//! `fieldstate lsp`.

use std::io::{self, BufReader, Write};

use anyhow::{Context, Result};
use field_scene::Loader;

pub(crate) fn run(loader: Loader) -> Result<()> {
    let output = take_standard_output().context("cannot use standard output")?;
    // SAFETY: the guard keeps the shaders within their buffers. For one without it, that is its author's promise.
    let served = unsafe { field_lsp::serve(BufReader::new(io::stdin()), output, loader) };
    // A driver can compile for minutes, and its exit handlers must not run while it does.
    signal_hook::low_level::exit(crate::conclude(served.map_err(Into::into)).into())
}

/// Whatever a driver or a Vulkan layer prints then goes to standard error, and cannot break the protocol.
#[cfg(unix)]
fn take_standard_output() -> io::Result<impl Write> {
    let protocol = rustix::io::fcntl_dupfd_cloexec(io::stdout(), 0)?;
    rustix::stdio::dup2_stdout(io::stderr())?;
    Ok(io::BufWriter::new(std::fs::File::from(protocol)))
}

#[cfg(not(unix))]
fn take_standard_output() -> io::Result<impl Write> {
    Ok(io::stdout())
}
