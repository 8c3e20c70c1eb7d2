//! Lists what queries find, and holds that against brute force.

use bytemuck::{Pod, Zeroable};
use field_core::{Instrument, Result};
use field_frame::{Kernel, Threads};
use field_neighbours::Neighbours;
use field_testkit::{TestGpu, kernel};

use crate::{Point, Space};

const LIST: &str = r#"
{% property "near" %}
layout(local_size_x = 64) in;
struct Found { vec3 offset; float distance2; uint index; uint rank; uint indexOfRank; };
layout(binding = 0) readonly buffer Queries { float at[]; } queries;
layout(binding = 1) writeonly buffer Counts { uint at[]; } counts;
layout(binding = 2) writeonly buffer Lists { Found at[]; } lists;
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= counts.at.length()) return;
    uint room = lists.at.length() / counts.at.length(), count = 0;
    FieldNeighbour n = nearFrom(vec3(queries.at[3 * i], queries.at[3 * i + 1], queries.at[3 * i + 2]));
    while (nearNext(n)) {
        if (count < room) lists.at[i * room + count] = Found(n.offset, n.distance2, n.index, n.rank, nearOrder(n.rank));
        count++;
    }
    counts.at[i] = count;
}"#;

#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Found {
    pub(crate) offset: Point,
    pub(crate) distance2: f32,
    pub(crate) index: u32,
    rank: u32,
    index_of_rank: u32,
    padding: u32,
}

pub(crate) struct Searcher(Kernel);

impl Searcher {
    pub(crate) fn new(gpu: &TestGpu, grid: &Neighbours) -> Result<Self> {
        assert_eq!(grid.name(), "near");
        kernel(LIST).with(grid).build(gpu).map(Self)
    }

    /// The neighbours of each position, in the order in which they came.
    pub(crate) fn find(&mut self, gpu: &mut TestGpu, queries: &[Point]) -> Result<Vec<Vec<Found>>> {
        let counts = gpu.buffer("counts").zero_init::<u32>(queries.len())?;
        self.0
            .bind("queries", &gpu.buffer("queries").hosted(queries.as_flattened())?)?
            .bind("counts", &counts)?;
        let mut room = 1;
        loop {
            let lists = gpu.buffer("lists").zero_init::<Found>(queries.len() * room)?;
            self.0.bind("lists", &lists)?;
            // SAFETY: the shader keeps within the lengths of its buffers.
            unsafe { gpu.run(&mut self.0, Threads(queries.len()), 1) }?;
            let counts = counts.read(gpu, ..)?;
            let most = counts.iter().max().map_or(0, |&most| most as usize);
            if most <= room {
                let lists = lists.read(gpu, ..)?;
                return Ok(lists
                    .chunks(room)
                    .zip(counts)
                    .map(|(list, count)| list[..count as usize].into())
                    .collect());
            }
            room = most;
        }
    }

    /// Every point that is closer than the radius must come once, with its offset, and no other may. Only rounding excuses one.
    /// A point that is not in the grid is given as NaN.
    pub(crate) fn check(
        &mut self,
        gpu: &mut TestGpu,
        space: &Space,
        points: &[Point],
        queries: &[Point],
    ) -> Result<Vec<Vec<Found>>> {
        let (lists, radius) = (self.find(gpu, queries)?, f64::from(space.radius));
        for (&query, list) in queries.iter().zip(&lists) {
            assert!(list.is_sorted_by_key(|found| found.rank), "{list:?} in {space:?}");
            let mut listed = vec![None; points.len()];
            for found in list {
                assert!(
                    listed[found.index as usize].replace(found).is_none(),
                    "{found:?} came twice in {space:?}"
                );
                assert_eq!(found.index_of_rank, found.index);
                assert!(found.distance2 < space.radius * space.radius, "{found:?} in {space:?}");
            }
            for (&point, found) in points.iter().zip(listed) {
                // Most pairs are told apart by one axis, which keeps a test quick.
                if found.is_none() && !space.periodic[0] && (point[0] - query[0]).abs() > 2.0 * space.radius {
                    continue;
                }
                let (offset, rounding) = (space.offset(query, point), rounding(space, query, point));
                let distance = offset.iter().map(|lane| lane * lane).sum::<f64>().sqrt();
                let case =
                    || format!("{point:?} is {distance} from {query:?} in {space:?}, and came as {found:?}");
                let Some(found) = found else {
                    assert!(distance.is_nan() || distance >= radius - rounding, "{}", case());
                    continue;
                };
                let errors = [0, 1, 2].map(|axis| f64::from(found.offset[axis]) - offset[axis]);
                assert!(errors.iter().all(|error| error.abs() <= rounding), "{}", case());
                assert!((f64::from(found.distance2).sqrt() - distance).abs() <= rounding, "{}", case());
            }
        }
        Ok(lists)
    }
}

/// Along a periodic axis, a distance is only as exact as the coordinates.
fn rounding(space: &Space, query: Point, point: Point) -> f64 {
    let periodic = (0..space.periodic.len()).filter(|&axis| space.periodic[axis]);
    let sizes = periodic.flat_map(|axis| [query[axis], point[axis], space.min[axis], space.max[axis]]);
    let largest = sizes.map(f32::abs).filter(|size| size.is_finite()).fold(space.radius, f32::max);
    4.0 * f64::from(f32::EPSILON * largest)
}

/// Builds a grid of the points, and checks these queries.
pub(crate) fn check(
    gpu: &mut TestGpu,
    space: &Space,
    points: &[Point],
    queries: &[Point],
) -> Result<Vec<Vec<Found>>> {
    let grid = space.grid_of(gpu, points)?;
    Searcher::new(gpu, &grid)?.check(gpu, space, points, queries)
}

pub(crate) fn sorted_indices(list: &[Found]) -> Vec<u32> {
    let mut indices: Vec<_> = list.iter().map(|found| found.index).collect();
    indices.sort_unstable();
    indices
}
