//! The stats' own pipelines, and how widely each is spread. The results do not depend on it.

use ash::vk;
use field_core::{ComputePipeline, Device, Recorder, Result};

use crate::layout::{Arm, DISPATCH_BYTES, LEVELS, MOST_ROUNDS, Reduce, TILE_VALUES};

/// Each workgroup ends by adding its bins to its channel's, so more of them than fill a large card only cost.
const MOST_HELPERS_ON_A_GPU: u64 = 127;
const TILES_A_HELPER: u64 = 24;
/// Of a workgroup of `reduce.comp`.
const THREADS_IN_ONE_DISPATCH: u32 = 768;
/// A workgroup goes round its loops under 10,000 times for so many tiles. Lavapipe cuts them short after 65,535.
const MOST_TILES_ON_A_CPU: u64 = 512;
const QUADS_A_CLEARING_GROUP: u32 = 1024;

pub(crate) struct Passes {
    arm: ComputePipeline,
    reduce: Rounds,
    is_cpu: bool,
}

enum Rounds {
    InOneDispatch(ComputePipeline),
    OneByOne { count: ComputePipeline, settle: ComputePipeline },
}

/// Whether a pass waits for the dispatch before it, and whether the user's next dispatch waits for it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    InTurn,
    BesideTheLast,
    BesideTheNext,
}

pub(crate) struct Reduction {
    pub(crate) push: Reduce,
    pub(crate) tallies: vk::Buffer,
    /// How many values there should be to count, and how many the bank can hold.
    pub(crate) expected_values: u64,
    pub(crate) most_values: u64,
}

impl Passes {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let properties = device.properties();
        // Metal has no fence between workgroups before macOS 15.
        Self::with_rounds(device, !properties.is_cpu() && !properties.is_portability)
    }

    pub(crate) fn with_rounds(device: &Device, in_one_dispatch: bool) -> Result<Self> {
        let is_cpu = device.properties().is_cpu();
        // SAFETY: `cargo xtask shaders` has validated these shaders, which take only push constants.
        let pipeline =
            |code: &[u8], constants: &[_]| unsafe { ComputePipeline::new(device, code, constants) };
        let limits = &device.properties().limits;
        let most_threads =
            limits.max_compute_work_group_invocations.min(limits.max_compute_work_group_size[0]);
        let reduce = if in_one_dispatch && most_threads >= THREADS_IN_ONE_DISPATCH {
            // On a CPU, a workgroup that waits only keeps the others from running.
            let patience: &[_] = if is_cpu { &[(0, 0)] } else { &[] };
            Rounds::InOneDispatch(pipeline(include_bytes!("../generated/reduce.comp.spv"), patience)?)
        } else {
            Rounds::OneByOne {
                count: pipeline(include_bytes!("../generated/count.comp.spv"), &[])?,
                settle: pipeline(include_bytes!("../generated/settle.comp.spv"), &[])?,
            }
        };
        Ok(Self { arm: pipeline(include_bytes!("../generated/arm.comp.spv"), &[])?, reduce, is_cpu })
    }

    /// # Safety
    /// The recorder is this device's, `push` names live buffers of the layout's sizes, and nothing that `order` lets
    /// run beside it touches the bank or reads it from the header.
    pub(crate) unsafe fn arm(&self, recorder: &Recorder, push: Arm, order: Order) {
        let quads = push.quads_to_clear.into_iter().max().unwrap_or(0);
        let groups = quads.div_ceil(QUADS_A_CLEARING_GROUP).clamp(1, 1024);
        // SAFETY: the caller's promise.
        unsafe { dispatch(&self.arm, recorder, bytemuck::bytes_of(&push), groups, order) };
    }

    /// # Safety
    /// The recorder is this device's, `push` names live buffers of the layout's sizes, and nothing that `order` lets
    /// run beside it touches the bank or the results.
    pub(crate) unsafe fn reduce(&self, recorder: &Recorder, reduction: Reduction, order: Order) {
        let Reduction { push, tallies, expected_values, most_values } = reduction;
        let channels = push.bank.channels;
        let helpers = if self.is_cpu {
            (most_values / TILE_VALUES + u64::from(channels) * LEVELS as u64).div_ceil(MOST_TILES_ON_A_CPU)
        } else {
            (expected_values / (TILE_VALUES * TILES_A_HELPER) + 1).min(MOST_HELPERS_ON_A_GPU)
        } as u32;
        let (count, settle) = match &self.reduce {
            Rounds::OneByOne { count, settle } => (count, settle),
            Rounds::InOneDispatch(reduce) => {
                // SAFETY: the caller's promise.
                return unsafe {
                    dispatch(reduce, recorder, bytemuck::bytes_of(&push), 2 * channels + helpers, order)
                };
            }
        };
        let counting_groups = channels + helpers;
        for round_number in 0..MOST_ROUNDS {
            let push = Reduce { round_number, counting_groups, ..push };
            for (half, (pipeline, groups)) in (0..).zip([(count, counting_groups), (settle, channels)]) {
                let (push, at) =
                    (bytemuck::bytes_of(&push), (2 * u64::from(round_number) + half) * DISPATCH_BYTES);
                // SAFETY: the caller's promise. A later round's arguments are zeros, or else these same `groups`.
                unsafe {
                    match round_number {
                        0 => pipeline.dispatch(recorder, push, [groups, 1, 1]),
                        _ => pipeline.dispatch_indirect(recorder, push, tallies, at),
                    }
                }
            }
        }
    }
}

/// # Safety
/// As for the method of [`ComputePipeline`] that `order` picks.
unsafe fn dispatch(pipeline: &ComputePipeline, recorder: &Recorder, push: &[u8], groups: u32, order: Order) {
    // SAFETY: the caller's promise.
    unsafe {
        match order {
            Order::InTurn => pipeline.dispatch(recorder, push, [groups, 1, 1]),
            Order::BesideTheLast => pipeline.dispatch_beside(recorder, push, [groups, 1, 1]),
            Order::BesideTheNext => pipeline.dispatch_aside(recorder, push, [groups, 1, 1]),
        }
    }
}
