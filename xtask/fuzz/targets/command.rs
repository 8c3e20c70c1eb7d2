//! Any command line is taken or refused, and so is any CSV file that a resumed run is to continue. A form feed parts the
//! input into the arguments, one to a line, and the file. No command is run.
#![no_main]

use std::fs;

use clap::Parser;
use fieldstate_fuzz::{folder, parts};

// The command's one entry point acts on what it is told, so the files that only read it are compiled in here.
#[expect(dead_code)]
#[path = "../../../crates/fieldstate-cli/src/args.rs"]
mod args;
#[path = "../../../crates/fieldstate-cli/src/help.rs"]
mod help;

#[expect(dead_code)]
#[path = "../../../crates/fieldstate-cli/src/output"]
mod output {
    mod charts;
    mod plots;

    mod periodic {
        mod series;

        pub fn resume(path: &std::path::Path) -> anyhow::Result<crate::output::plots::Plots> {
            series::SeriesFile::open(path, vec!["speed.max".into()], &[], Some(100), false)?.finish()
        }
    }

    pub fn resume_and_plot(path: &std::path::Path) -> anyhow::Result<String> {
        Ok(periodic::resume(path)?.to_html())
    }

    mod destination {
        use std::path::Path;

        pub fn write_once(
            path: &Path,
            _: bool,
            fill: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>,
        ) -> anyhow::Result<()> {
            let mut bytes = Vec::new();
            fill(&mut bytes)?;
            Ok(std::fs::write(path, bytes)?)
        }
    }

    mod json {
        pub use std::convert::identity as JsonNumber;
    }

    mod pipes {
        pub fn await_reader(_: &std::path::Path) -> anyhow::Result<Option<std::fs::File>> {
            Ok(None)
        }
    }
}

mod terminal {
    pub fn say(_: impl std::fmt::Display) {}
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let [arguments, series] = parts(&text);
    if let Err(usage) = args::Command::try_parse_from(["fieldstate"].into_iter().chain(arguments.lines())) {
        usage.render();
    }
    let path = folder().join("series.csv");
    fs::write(&path, series).unwrap();
    // What one run has continued, the next can continue too.
    if output::resume_and_plot(&path).is_ok() {
        output::resume_and_plot(&path).unwrap();
    }
});
