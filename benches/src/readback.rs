//! The ways in which bytes get from the device to the caller.

use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ash::vk::MemoryPropertyFlags as Flags;
use field_core::Format;
use field_frame::Gpu;
use field_memory::{Buffer, Image, Policy};

use crate::mapped::Mapped;
use crate::measure::is_cpu;

/// A naive read can take 30 ms a MiB, so no more than this is read, and the time is scaled up.
const NAIVE_WORDS: usize = (1 << 20) / 4;

const POLICIES: [Policy; 6] = [
    Policy::Hosted,
    Policy::WriteOnce,
    Policy::ZeroInit,
    Policy::StreamReads,
    Policy::StreamWrites,
    Policy::DebugReads,
];

/// A way to read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Path {
    /// A copy out of host-cached mapped memory, on one thread.
    Memcpy,
    /// A copy out of mapped device-local memory.
    Naive,
    /// `read_into` the caller's slice.
    Blocking(Policy),
    /// `read_async` in a frame of its own, until `poll_into` has filled the caller's slice.
    Async(Policy),
    /// The same, until `poll` has returned a new `Vec`.
    AsyncVec,
    /// The part of that for which the frame's thread is busy: recording and submitting.
    AsyncRequest,
    /// `read_into` from an `rgba8` image.
    BlockingImage,
    /// `read_async` from one, until `poll_into` has filled the caller's slice.
    AsyncImage,
}

impl Path {
    /// Every one, the baseline first.
    pub fn all() -> impl Iterator<Item = Self> {
        let reads = POLICIES.map(Self::Blocking).into_iter().chain(POLICIES.map(Self::Async));
        [Self::Memcpy, Self::Naive].into_iter().chain(reads).chain([
            Self::AsyncVec,
            Self::AsyncRequest,
            Self::BlockingImage,
            Self::AsyncImage,
        ])
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memcpy => write!(f, "memcpy"),
            Self::Naive => write!(f, "naive mapped read (scaled past 1 MiB)"),
            Self::Blocking(policy) => write!(f, "{policy:?}, blocking"),
            Self::Async(policy) => write!(f, "{policy:?}, asynchronous"),
            Self::AsyncVec => write!(f, "asynchronous, into a new Vec"),
            Self::AsyncRequest => write!(f, "asynchronous, the request alone"),
            Self::BlockingImage => write!(f, "image, blocking"),
            Self::AsyncImage => write!(f, "image, asynchronous"),
        }
    }
}

/// The sizes in bytes that suit the device.
pub fn sizes(gpu: &Gpu) -> &'static [u32] {
    if is_cpu(gpu) { &[4 << 10, 4 << 20] } else { &[4 << 10, 1 << 20, 64 << 20, 256 << 20] }
}

/// Words that all differ, to fill this many bytes.
pub fn pattern(bytes: u32) -> Vec<u32> {
    (1..=bytes / 4).map(|word| word.wrapping_mul(0x9e37_79b9)).collect()
}

enum Source {
    Mapped(Mapped),
    Buffer(Buffer<u32>),
    Image(Image),
}

/// Data that waits to be read by one path.
pub struct Reader<'a> {
    path: Path,
    source: Source,
    data: &'a [u32],
    out: Vec<u32>,
}

impl<'a> Reader<'a> {
    /// Puts `data` where that path reads from.
    pub fn new(gpu: &Gpu, path: Path, data: &'a [u32]) -> Result<Self> {
        let kept = if path == Path::Naive { &data[..data.len().min(NAIVE_WORDS)] } else { data };
        let buffer = |policy| {
            let buffer = gpu.buffer("data").zeroed(policy, data.len())?;
            buffer.write(0, data).map(|()| Source::Buffer(buffer))
        };
        let source = match path {
            Path::Memcpy => Source::Mapped(Mapped::new(gpu.device(), Flags::HOST_CACHED, kept)?),
            Path::Naive => Source::Mapped(Mapped::new(gpu.device(), Flags::DEVICE_LOCAL, kept)?),
            Path::Blocking(policy) | Path::Async(policy) => buffer(policy)?,
            Path::AsyncVec | Path::AsyncRequest => buffer(Policy::Hosted)?,
            Path::BlockingImage | Path::AsyncImage => {
                // As square as a power of two allows.
                let texels = data.len() as u32;
                let width = 1 << texels.trailing_zeros().min(texels.ilog2() / 2);
                Source::Image(gpu.image("data", [width, texels / width], Format::Rgba8).filled(data)?)
            }
        };
        Ok(Self { path, source, data, out: vec![0; kept.len()] })
    }

    /// Reads it all once, and returns the wall time.
    pub fn time(&mut self, gpu: &mut Gpu) -> Result<Duration> {
        let start = Instant::now();
        match (&self.source, self.path) {
            (Source::Mapped(mapped), _) => {
                black_box(&mut self.out).copy_from_slice(black_box(mapped.words()));
                Ok(start.elapsed().mul_f64(self.data.len() as f64 / self.out.len() as f64))
            }
            (Source::Buffer(buffer), Path::Blocking(_)) => {
                buffer.read_into(gpu, 0, &mut self.out)?;
                Ok(start.elapsed())
            }
            (Source::Image(image), Path::BlockingImage) => {
                image.read_into(gpu, 0, &mut self.out)?;
                Ok(start.elapsed())
            }
            (source, path) => {
                let frame = gpu.frame()?;
                let read = match source {
                    Source::Buffer(buffer) => buffer.read_async(frame.recorder(), ..)?,
                    Source::Image(image) => image.read_async(frame.recorder(), ..)?,
                    Source::Mapped(_) => unreachable!("it is copied above"),
                };
                frame.submit()?;
                let requested = start.elapsed();
                gpu.wait()?;
                if path == Path::AsyncVec {
                    let arrived = read.poll()?.context("the read did not arrive")?;
                    let time = start.elapsed();
                    self.out = arrived;
                    return Ok(time);
                }
                ensure!(read.poll_into(&mut self.out)?, "the read did not arrive");
                Ok(if path == Path::AsyncRequest { requested } else { start.elapsed() })
            }
        }
    }

    /// Fails unless the last read gave the data.
    pub fn check(&self) -> Result<()> {
        let is_whole = self.path == Path::Naive || self.out.len() == self.data.len();
        ensure!(is_whole && self.data.starts_with(&self.out), "the read gave other data");
        Ok(())
    }
}
