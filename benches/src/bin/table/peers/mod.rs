//! Runs the programs in `benches/peers/`, which travel inside this one. Each prints lines of work, size and time.

mod like_work;
mod spring;

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::ValueEnum;
use fieldstate_benches::report::Line;
use fieldstate_benches::sections::{
    JOB_SIZES, JOBS_TABLE, NEIGHBOURS_TABLE, Options, SORT_TABLE, SPRING_SIZES, SPRING_TABLE,
};

use crate::child;
use crate::markdown::{distinct, figures};

pub(crate) const TABLE: &str = "Spring step side by side: against Fieldstate's, so a peer wins below 1×";
pub(crate) const OURS: &str = "Fieldstate";

const COMPILE_LIMIT: Duration = Duration::from_secs(180);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Peer {
    Cuda,
    TaichiCuda,
    TaichiVulkan,
    /// Only when named
    TaichiCpu,
    Warp,
    WarpJobs,
    Cub,
}

macro_rules! program {
    ($file:literal) => {
        ($file, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/peers/", $file)))
    };
}

impl Peer {
    fn name(self) -> &'static str {
        match self {
            Self::Cuda => "CUDA",
            Self::TaichiCuda => "Taichi on CUDA",
            Self::TaichiVulkan => "Taichi on Vulkan",
            Self::TaichiCpu => "Taichi on the CPU",
            Self::Warp | Self::WarpJobs => "Warp",
            Self::Cub => "CUB",
        }
    }

    /// The name of its file, and the text.
    fn program(self) -> (&'static str, &'static str) {
        match self {
            Self::Cuda => program!("spring.cu"),
            Self::TaichiCuda | Self::TaichiVulkan | Self::TaichiCpu => program!("spring.py"),
            Self::Warp => program!("density.py"),
            Self::WarpJobs => program!("jobs.py"),
            Self::Cub => program!("primitives.cu"),
        }
    }

    fn taichi_backend(self) -> Option<&'static str> {
        match self {
            Self::TaichiCuda => Some("cuda"),
            Self::TaichiVulkan => Some("vulkan"),
            Self::TaichiCpu => Some("cpu"),
            Self::Cuda | Self::Warp | Self::WarpJobs | Self::Cub => None,
        }
    }

    /// Writes its program into the folder, and compiles it if it is CUDA.
    fn command(self, folder: &Path) -> Result<Command> {
        let (file, text) = self.program();
        std::fs::write(folder.join(file), text)?;
        if let Some(stem) = file.strip_suffix(".cu") {
            let mut nvcc = Command::new("nvcc");
            nvcc.current_dir(folder).args(["-O3", "-std=c++17", "-arch=native", file, "-o", stem]);
            child::run(&mut nvcc, COMPILE_LIMIT).1.context("it did not compile")?;
            return Ok(Command::new(folder.join(stem)));
        }
        let mut python = Command::new("python3");
        python.arg(folder.join(file)).args(self.taichi_backend());
        Ok(python)
    }

    /// The table that has our figures for its work.
    fn our_table(self) -> &'static str {
        match self {
            Self::Cuda | Self::TaichiCuda | Self::TaichiVulkan | Self::TaichiCpu => SPRING_TABLE,
            Self::Warp => NEIGHBOURS_TABLE,
            Self::WarpJobs => JOBS_TABLE,
            Self::Cub => SORT_TABLE,
        }
    }

    /// Those at which ours were measured, if they were.
    fn sizes(self, ours: &[Line], options: &Options) -> Vec<u64> {
        let measured =
            distinct(figures(ours).filter(|it| it.table == self.our_table()).filter_map(|it| it.size));
        let usual: &[u32] = match self.our_table() {
            SPRING_TABLE => &SPRING_SIZES,
            JOBS_TABLE => &JOB_SIZES,
            _ => &fieldstate_benches::neighbours::SIZES,
        };
        let given = if options.particles.is_empty() { usual } else { &options.particles };
        if measured.is_empty() { given.iter().map(|&size| size.into()).collect() } else { measured }
    }
}

/// Runs those that are named, or else all that use a GPU. Not even their compiler starts before ours are done, so that
/// nothing runs beside a measurement.
pub(crate) fn run(named: &[Peer], ours: &[Line], options: &Options, limit: Duration) -> Result<Vec<Line>> {
    let all = Peer::value_variants().iter().copied().filter(|&peer| peer != Peer::TaichiCpu);
    let peers = if named.is_empty() { all.collect() } else { distinct(named.iter().copied()) };
    let folder = tempfile::tempdir()?;
    let mut lines: Vec<_> = spring::ours(ours).into_iter().map(Line::Figure).collect();
    for peer in peers {
        let (output, ended) = match peer.command(folder.path()) {
            Ok(mut command) => {
                child::run(command.args(peer.sizes(ours, options).iter().map(u64::to_string)), limit)
            }
            Err(error) => (String::new(), Err(error)),
        };
        let compare = |figure| match peer.our_table() {
            SPRING_TABLE => vec![spring::beside(peer, figure, ours)],
            _ => like_work::beside(peer, figure, ours),
        };
        lines.extend(output.lines().filter_map(parse).flat_map(compare).map(Line::Figure));
        lines.extend(ended.err().map(|error| Line::Failure(format!("{}: {error:#}", peer.name()))));
    }
    Ok(lines)
}

/// The work, the size and the microseconds. It is `None` for a line that is no figure, such as Taichi's greeting.
fn parse(line: &str) -> Option<(&str, u64, f64)> {
    let [work, size, micros] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
    Some((work, size.parse().ok()?, micros.parse().ok()?))
}
