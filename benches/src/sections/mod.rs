//! The sections of the `table` command. Each runs in a process of its own.

mod cpu;
mod distribution;
mod edit_frames;
mod edits;
mod guard;
mod images;
mod inspect;
mod iteration;
mod jobs;
mod limits;
mod many_passes;
mod neighbours;
mod over_time;
mod pool;
mod readback;
mod scaling;
mod scene;
mod sort;
mod spring;
mod startup;

use anyhow::Result;
use field_frame::Gpu;

use crate::measure::is_cpu;
use crate::report::Line;

pub use edits::MEDIAN_EDIT_ROW;
pub use jobs::{SIZES as JOB_SIZES, TABLE as JOBS_TABLE};
pub use neighbours::TABLE as NEIGHBOURS_TABLE;
pub use sort::TABLE as SORT_TABLE;
pub use spring::{SIZES as SPRING_SIZES, TABLE as SPRING_TABLE};
pub use startup::{STARTED_VARIABLE, now_in_nanos};

/// A section's name and its work.
pub type Section = (&'static str, fn(&Options) -> Result<()>);

/// Every section, in order.
pub const ALL: &[Section] = &[
    ("spring", spring::run),
    ("guard", guard::run),
    ("inspect", inspect::run),
    ("images", images::run),
    ("readback", readback::run),
    ("distribution", distribution::run),
    ("cpu", cpu::run),
    ("edits", edits::run),
    ("scene", scene::run),
    ("iteration", iteration::run),
    ("over-time", over_time::run),
    ("startup", startup::run),
    ("scene-startup", startup::run_scene),
    ("passes", many_passes::run),
    ("pool", pool::run),
    ("sort", sort::run),
    ("neighbours", neighbours::run),
    ("neighbours-growth", neighbours::run_growth),
    ("jobs", jobs::run),
    ("scaling", scaling::run),
    ("limits", limits::run),
];

/// What can be changed about a run.
#[derive(Clone, Debug, clap::Args)]
pub struct Options {
    /// Numbers of particles, in place of each section's own
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    pub particles: Vec<u32>,
    /// Sizes of the reads in bytes, in place of 4 KiB to 256 MiB
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u32).range(4..))]
    pub bytes: Vec<u32>,
    /// Of the spring step's instruments, only those whose row contains this (can be repeated)
    #[arg(long)]
    pub only: Vec<String>,
    /// Timed frames of each variant, of which the median counts
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// Steps in a timed frame
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..=400))]
    pub steps: u32,
    /// A built `fieldstate` command, to time as well in the sections `scene`, `over-time`, `passes` and `jobs`
    #[arg(long)]
    pub command: Option<std::path::PathBuf>,
}

impl Options {
    fn particles(&self, gpu: &Gpu, on_gpu: &[u32], on_cpu: &[u32]) -> Vec<u32> {
        let own = if is_cpu(gpu) { on_cpu } else { on_gpu };
        if self.particles.is_empty() { own.into() } else { self.particles.clone() }
    }
}

/// Opens the device, and reports its name.
fn open() -> Result<Gpu> {
    let gpu = Gpu::new()?;
    Line::Device(gpu.device().properties().name.clone()).send();
    Ok(gpu)
}
