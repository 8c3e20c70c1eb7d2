//! The grid's own buffers and pipelines. Every method takes a recorder of the grid's device.

use ash::vk;
use bytemuck::{Pod, Zeroable};
use field_core::{ComputePipeline, Recorder, Result, Submit, Work};
use field_memory::{Buffer, Memory, Readback};
use field_sort::{DigitPasses, Words};

use crate::census;
use crate::positions::Source;
use crate::shape::{Header, Shape};

/// The bits of a position, and the point's index.
pub(crate) type Point = [u32; 4];

const GROUP_SIZE: u32 = 256;
/// Every device can dispatch this many groups. Beyond that, a thread takes several points.
const MOST_GROUPS: u32 = 65_535;
/// Each of the census's groups ends with atomics on the same few words.
const MOST_CENSUS_GROUPS: u32 = 1024;

/// The push block of `_build.glsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Push {
    source: u64,
    count_and_places: [u64; 2],
    keys: u64,
    indices: u64,
    most: u32,
    is_over_pool: u32,
    stride_bytes: u32,
    is_in_quads: u32,
    has_indices: u32,
    padding: u32,
}

#[derive(Debug)]
pub(crate) struct GridPasses {
    pub(crate) shape: Shape,
    pub(crate) header: Buffer<Header>,
    /// The bits of the x, the y and the z of each rank.
    positions: [Buffer<u32>; 3],
    _starts: Buffer<u32>,
    keys: Buffer<u32>,
    indices: Buffer<u32>,
    tallies: Buffer<u32>,
    sort: DigitPasses,
    locate: ComputePipeline,
    arrange: ComputePipeline,
    census: ComputePipeline,
}

impl GridPasses {
    pub(crate) fn new(memory: &Memory, name: &str, shape: Shape) -> Result<Self> {
        let capacity = shape.capacity as usize;
        let buffer = |part: &str| memory.buffer(format!("{name} {part}")).private();
        let starts = buffer("starts").zero_init(shape.slice_count() as usize + 1)?;
        // Shaders cut a wild rank to the capacity, and load whole quads.
        let by_rank = |part| buffer(part).zero_init((capacity + 1).next_multiple_of(4));
        let (indices, positions) = (by_rank("indices")?, [by_rank("x")?, by_rank("y")?, by_rank("z")?]);
        let arrays = [&starts, &indices, &positions[0], &positions[1], &positions[2]].map(Buffer::address);
        let header = buffer("header").write_once(&[shape.header(arrays)])?;
        let mut sort = DigitPasses::new(memory)?;
        sort.reserve(capacity)?;
        let address = field_core::address_constants(header.address(), 0);
        // SAFETY: these are our own shaders, which need only buffer addresses, and push at most 64 bytes.
        let pipeline = |spirv: &[u8]| unsafe { ComputePipeline::new(memory.device(), spirv, &address) };
        Ok(Self {
            shape,
            header,
            positions,
            _starts: starts,
            keys: buffer("keys").uncleared(capacity)?,
            indices,
            tallies: buffer("census").uncleared(census::WORDS)?,
            sort,
            locate: pipeline(include_bytes!("../generated/locate.comp.spv"))?,
            arrange: pipeline(include_bytes!("../generated/arrange.comp.spv"))?,
            census: pipeline(include_bytes!("../generated/census.comp.spv"))?,
        })
    }

    /// # Safety
    /// The source has at most the grid's capacity, and its addresses are those of live buffers with room for its points.
    pub(crate) unsafe fn rebuild(&self, recorder: &Recorder, source: Source) {
        // The old positions are not needed any more, so their memory is the sort's other side.
        let borrowed = Words { keys: self.positions[0].address(), values: Some(self.positions[1].address()) };
        let own = Words { keys: self.keys.address(), values: Some(self.indices.address()) };
        let slices = self.shape.slice_count();
        let digits = DigitPasses::digits_for(slices);
        let sides = if digits.is_multiple_of(2) { [own, borrowed] } else { [borrowed, own] };

        let push = |side: Words| Push {
            source: source.address,
            count_and_places: source.count_and_places.unwrap_or([side.keys; 2]),
            keys: side.keys,
            indices: side.values.unwrap_or_default(),
            most: source.most,
            is_over_pool: source.count_and_places.is_some().into(),
            stride_bytes: source.stride_bytes,
            is_in_quads: source.is_in_quads.into(),
            has_indices: source.has_indices.into(),
            padding: 0,
        };
        let count_address = source.count_and_places.map(|[count, _]| count);
        let groups = |threads: u32| [threads.div_ceil(GROUP_SIZE).clamp(1, MOST_GROUPS), 1, 1];
        // SAFETY: the caller vouches for the source, both sides have a key and an index for each point, and the sort ends
        // on the side that the positions do not overwrite.
        unsafe {
            self.locate.dispatch(recorder, bytemuck::bytes_of(&push(sides[0])), groups(source.most));
            self.sort.record::<u32>(recorder, sides, source.most, count_address, digits);
            self.arrange.dispatch(
                recorder,
                bytemuck::bytes_of(&push(own)),
                groups(source.most.max(slices + 1)),
            );
        }
    }

    /// Waits for all submitted work, and returns the points of the first ranks.
    pub(crate) fn read_points(&self, queue: &mut (impl Submit + ?Sized), count: usize) -> Result<Vec<Point>> {
        let mut points = vec![Point::default(); count];
        for (lane, words) in self.positions.iter().chain([&self.indices]).enumerate() {
            points.iter_mut().zip(words.read(queue, ..count)?).for_each(|(point, word)| point[lane] = word);
        }
        Ok(points)
    }

    pub(crate) fn take_census(&self, recorder: &Recorder) -> Result<Readback<u32>> {
        let threads = self.shape.capacity.max(self.shape.slice_count());
        let groups = [threads.div_ceil(GROUP_SIZE).min(MOST_CENSUS_GROUPS), 1, 1];
        recorder.barrier(Work::Transfer);
        // SAFETY: the recorder is recording, and the shader writes only the tallies, which have a word for each of its bins.
        unsafe {
            recorder.device().raw().cmd_fill_buffer(
                recorder.commands(),
                self.tallies.raw(),
                0,
                vk::WHOLE_SIZE,
                0,
            );
            self.census.dispatch(recorder, bytemuck::bytes_of(&self.tallies.address()), groups);
        }
        self.tallies.read_async(recorder, ..)
    }
}
