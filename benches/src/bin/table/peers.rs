//! Runs the programs in `benches/peers/`, which travel inside this one. Each prints lines of work, size and time.

use std::process::Command;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::ValueEnum;
use fieldstate_benches::report::{Figure, Line};
use fieldstate_benches::sections::{MEDIAN_EDIT_ROW, Options, SPRING_SIZES, SPRING_TABLE};
use fieldstate_benches::spring::Variant;
use tempfile::TempDir;

use crate::child;
use crate::markdown::{distinct, figures};

pub(crate) const TABLE: &str = "Spring step side by side: against Fieldstate's, so a peer wins below 1×";
const EDITS: &str = "Changing a constant, with the loop stopped: against Fieldstate's structural edit";
pub(crate) const OURS: &str = "Fieldstate";

const COMPILE_LIMIT: Duration = Duration::from_secs(180);

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum Peer {
    Cuda,
    TaichiCuda,
    TaichiVulkan,
    /// Only when named
    TaichiCpu,
}

impl Peer {
    fn name(self) -> &'static str {
        match self {
            Self::Cuda => "CUDA",
            Self::TaichiCuda => "Taichi on CUDA",
            Self::TaichiVulkan => "Taichi on Vulkan",
            Self::TaichiCpu => "Taichi on the CPU",
        }
    }
}

pub(crate) struct Peers {
    wanted: Vec<Peer>,
    folder: TempDir,
    compiling: Option<JoinHandle<Result<()>>>,
}

impl Peers {
    /// Writes the programs out, and starts nvcc, which takes one core while the first sections run.
    pub(crate) fn prepare(named: &[Peer]) -> Result<Self> {
        let wanted =
            if named.is_empty() { &[Peer::Cuda, Peer::TaichiCuda, Peer::TaichiVulkan] } else { named };
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("spring.cu"), include_str!("../../../peers/spring.cu"))?;
        std::fs::write(folder.path().join("spring.py"), include_str!("../../../peers/spring.py"))?;
        let mut nvcc = Command::new("nvcc");
        nvcc.current_dir(&folder).args(["-O3", "-std=c++17", "-arch=native", "spring.cu", "-o", "spring"]);
        let compile = move || child::run(&mut nvcc, COMPILE_LIMIT).1;
        let compiling = wanted.contains(&Peer::Cuda).then(|| thread::spawn(compile));
        Ok(Self { wanted: wanted.into(), folder, compiling })
    }

    pub(crate) fn run(mut self, ours: &[Line], options: &Options, limit: Duration) -> Vec<Line> {
        let spring = figures(ours).filter(|figure| figure.table == SPRING_TABLE);
        let measured = distinct(spring.clone().filter_map(|figure| figure.size));
        let given = if options.particles.is_empty() { &SPRING_SIZES[..] } else { &options.particles };
        let sizes =
            if measured.is_empty() { given.iter().map(|&size| size.into()).collect() } else { measured };

        let mut lines = Vec::new();
        for (variant, work) in [(Variant::Bare, "step"), (Variant::Stats(1), "moments and quantiles")] {
            for figure in spring.clone().filter(|figure| figure.row == variant.to_string()) {
                let copy = Figure::new(TABLE, format!("{OURS}: {work}"), figure.value, "µs");
                lines.push(Line::Figure(Figure { size: figure.size, ..copy }));
            }
        }
        for peer in self.wanted.clone() {
            let (output, ended) = match self.command(peer) {
                Ok(mut command) => child::run(command.args(sizes.iter().map(u64::to_string)), limit),
                Err(error) => (String::new(), Err(error)),
            };
            lines.extend(output.lines().filter_map(|line| parse(peer, line, ours)).map(Line::Figure));
            lines.extend(ended.err().map(|error| Line::Failure(format!("{}: {error:#}", peer.name()))));
        }
        lines
    }

    fn command(&mut self, peer: Peer) -> Result<Command> {
        let backend = match peer {
            Peer::Cuda => {
                let compiling = self.compiling.take().context("it was named twice")?;
                compiling.join().map_err(|_| anyhow!("compiling panicked"))??;
                return Ok(Command::new(self.folder.path().join("spring")));
            }
            Peer::TaichiCuda => "cuda",
            Peer::TaichiVulkan => "vulkan",
            Peer::TaichiCpu => "cpu",
        };
        let mut python = Command::new("python3");
        python.arg(self.folder.path().join("spring.py")).arg(backend);
        Ok(python)
    }
}

/// `None` for a line that is no figure, such as Taichi's greeting.
fn parse(peer: Peer, line: &str, ours: &[Line]) -> Option<Figure> {
    let [work, size, micros] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
    let (size, micros): (u64, f64) = (size.parse().ok()?, micros.parse().ok()?);
    if work == "edit" {
        let edit = figures(ours).find(|figure| figure.row == MEDIAN_EDIT_ROW).map(|figure| figure.value);
        return Some(Figure::new(EDITS, peer.name(), micros / 1e3, "ms").against(edit));
    }
    let like = if work == "step" { Variant::Bare } else { Variant::Stats(1) }.to_string();
    let like =
        figures(ours).find(|ours| ours.table == SPRING_TABLE && ours.row == like && ours.size == Some(size));
    let figure = Figure::new(TABLE, format!("{}: {work}", peer.name()), micros, "µs");
    Some(figure.at(size).against(like.map(|like| like.value)))
}
