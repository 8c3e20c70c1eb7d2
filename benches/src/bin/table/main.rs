//! Measures Fieldstate against its targets and its peers, and prints Markdown tables.

mod child;
mod markdown;
mod peers;
mod plot;

use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use fieldstate_benches::report::{Line, attempt};
use fieldstate_benches::sections::{self, Options};

use crate::peers::Peer;

/// Measures Fieldstate against its targets and its peers, and prints Markdown tables
#[derive(Parser)]
struct Args {
    /// The sections to run; all by default
    #[arg(value_parser = PossibleValuesParser::new(sections::ALL.iter().map(|(name, _)| *name)))]
    sections: Vec<String>,
    #[command(flatten)]
    options: Options,
    /// Also runs the peers: those named, or all
    #[arg(long, num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    peers: Option<Vec<Peer>>,
    /// Writes a plot of the spring step here, as SVG
    #[arg(long)]
    svg: Option<PathBuf>,
    /// Writes the raw figures here, as JSON
    #[arg(long)]
    json: Option<PathBuf>,
    /// Seconds after which a section or a peer is stopped
    #[arg(long, default_value_t = 120)]
    limit: u64,
    /// Runs this one section here, and prints its lines
    #[arg(long, hide = true)]
    child: Option<String>,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    if let Some((name, run)) = sections::ALL.iter().find(|(name, _)| args.child.as_deref() == Some(name)) {
        attempt(name, || run(&args.options));
        return Ok(ExitCode::SUCCESS);
    }
    if cfg!(debug_assertions) {
        println!("**This is a debug build: its CPU times mean nothing.**\n");
    }
    let (limit, mut all) = (Duration::from_secs(args.limit), Vec::new());
    for (name, _) in sections::ALL {
        if !args.sections.is_empty() && !args.sections.iter().any(|wanted| wanted == name) {
            continue;
        }
        let start = Instant::now();
        let lines = run_section(name, limit)?;
        println!("## {name} ({}, {:.1?})\n", markdown::device(&lines), start.elapsed());
        println!("{}", markdown::render(&lines));
        all.extend(lines);
        // After each section, so that an interrupted run keeps what it has.
        save(&args, &all)?;
    }
    if let Some(named) = &args.peers {
        let start = Instant::now();
        let lines = peers::run(named, &all, &args.options, limit)?;
        println!("## peers ({:.1?})\n\n{}", start.elapsed(), markdown::render(&lines));
        all.extend(lines);
        save(&args, &all)?;
    }
    Ok(ExitCode::from(u8::from(all.iter().any(|line| matches!(line, Line::Failure(_))))))
}

fn run_section(name: &str, limit: Duration) -> Result<Vec<Line>> {
    let mut command = Command::new(std::env::current_exe()?);
    let (output, ended) =
        child::run(command.args(["--child", name]).args(std::env::args_os().skip(1)), limit);
    let parse = |line: &str| serde_json::from_str(line).unwrap_or_else(|_| Line::Note(line.into()));
    let failure = ended.err().map(|error| Line::Failure(format!("{name}: {error:#}")));
    Ok(output.lines().map(parse).chain(failure).collect())
}

fn save(args: &Args, lines: &[Line]) -> Result<()> {
    for (path, text) in [(&args.json, serde_json::to_string_pretty(lines)?), (&args.svg, plot::render(lines))]
    {
        if let Some(path) = path {
            std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(())
}
