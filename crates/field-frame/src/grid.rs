//! How much to dispatch or draw.

use std::sync::Arc;

use ash::vk;
use field_core::{Device, Error, Population, Recorder, Result};
use field_guard::GuardedPass;
use field_inspect::InspectedPass;
use field_memory::Buffer;

use crate::pipeline::Workgroup;

/// At least this many invocations: `Threads(n)`, `Threads([w, h])` or `Threads([x, y, z])`.
///
/// Whole workgroups run, so the shader must return early past the end.
#[derive(Clone, Copy, Debug)]
pub struct Threads<E>(pub E);

/// Exactly this many workgroups: `Groups(n)`, `Groups([w, h])` or `Groups([x, y, z])`.
#[derive(Clone, Copy, Debug)]
pub struct Groups<E>(pub E);

/// At least this many invocations, in as many rows as the device's limit on one axis calls for.
///
/// The shader takes its index from `fieldIndex()`, which `{% property "fieldIndex" %}` gives it.
#[derive(Clone, Copy, Debug)]
pub struct Folded<N>(pub N);

/// An invocation along x for each body that is alive when the pass runs: `Living(&pool)`.
///
/// Whole workgroups run, so the shader must return early past the count.
#[derive(Clone, Copy, Debug)]
pub struct Living<P>(pub P);

/// This many vertices, which the vertex shader tells apart by `gl_VertexIndex`.
#[derive(Clone, Copy, Debug)]
pub struct Vertices<N>(pub N);

/// A size that the device reads from a buffer when the pass runs.
#[derive(Clone, Debug)]
pub struct Indirect {
    buffer: Buffer<u32>,
    first: usize,
    most: u64,
}

/// The size of a dispatch, made from [`Threads`], [`Groups`], [`Folded`], [`Living`] or [`Indirect`].
#[derive(Clone, Debug)]
pub struct Grid(Extent);

/// The size of a draw, made from [`Vertices`] or [`Indirect`].
#[derive(Clone, Debug)]
pub struct DrawCount(VertexCount);

#[derive(Clone, Debug)]
enum VertexCount {
    Direct { vertices: i128, instances: u32 },
    Living { vertices: i128, population: Arc<dyn Population> },
    Indirect(Indirect),
}

#[derive(Clone, Debug)]
enum Extent {
    Threads([i128; 3]),
    Groups([i128; 3]),
    Folded(i128),
    Living(Arc<dyn Population>),
    Indirect(Indirect),
}

/// The most that a kernel has been dispatched for, in the sizes whose workgroups depend on its local size.
#[cfg(feature = "glsl")]
#[derive(Clone, Copy, Default)]
pub(crate) struct LargestDispatch {
    threads: [i128; 3],
    folded: i128,
    living: Option<u32>,
}

/// A size that has been checked against the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Launch {
    Direct([u32; 3]),
    Indirect(vk::Buffer, u64),
}

impl Indirect {
    /// The Vulkan arguments stand at element `first`: three words for a dispatch, four for a draw. `most` is the
    /// most invocations or vertices that they can ask for, so that instruments can make room.
    pub fn new(buffer: &Buffer<u32>, first: usize, most: u64) -> Self {
        Self { buffer: buffer.clone(), first, most }
    }

    fn launch(&self, words: usize, device: &Device) -> Result<(Launch, u64)> {
        let Self { buffer, first, most } = self;
        buffer.device().require_same(device, "the buffer of indirect arguments")?;
        if first.saturating_add(words) > buffer.len() {
            let (name, len) = (buffer.name(), buffer.len());
            return Err(Error::Invalid(format!(
                "{words} arguments at {first} are not within the {len} words of {name:?}"
            )));
        }
        Ok((Launch::Indirect(buffer.raw(), *first as u64 * 4), *most))
    }
}

impl Grid {
    /// `launch`, or for the living, their arguments. Those can be asked for only once the last step has closed.
    pub(crate) fn finish_launch(
        &self,
        launch: Launch,
        group: Workgroup,
        recorder: &Recorder,
    ) -> Result<Launch> {
        let Extent::Living(population) = &self.0 else { return Ok(launch) };
        let (buffer, offset) = population.dispatch_arguments(recorder, group.size[0])?;
        Ok(Launch::Indirect(buffer, offset))
    }

    pub(crate) fn is_indirect(&self) -> bool {
        matches!(self.0, Extent::Indirect(_))
    }

    pub(crate) fn guarded_pass<'a>(
        &self,
        push: &'a [u8],
        invocations: u64,
        group: Workgroup,
    ) -> GuardedPass<'a> {
        let size = group.size.iter().product::<u32>().max(1);
        let pass = GuardedPass::dispatch(push, invocations.div_ceil(size.into()), size);
        if let Extent::Living(population) = &self.0 { pass.over(&**population, 1) } else { pass }
    }

    /// For a size that has been checked.
    pub(crate) fn inspected_pass(&self, group: Workgroup) -> InspectedPass {
        let threads = match &self.0 {
            Extent::Threads(threads) => *threads,
            Extent::Groups(groups) => [0, 1, 2].map(|axis| groups[axis] * i128::from(group.size[axis])),
            Extent::Folded(threads) => [*threads, 1, 1],
            Extent::Indirect(indirect) => [indirect.most.into(), 1, 1],
            Extent::Living(population) => return InspectedPass::over(&**population),
        };
        InspectedPass::dispatch(threads.map(|side| side.try_into().unwrap_or(u32::MAX)), group.size)
    }

    /// The launch and its number of invocations. For the living, it is the largest that there can be.
    pub(crate) fn launch(&self, name: &str, group: Workgroup, device: &Device) -> Result<(Launch, u64)> {
        if let Extent::Indirect(indirect) = &self.0 {
            return indirect.launch(3, device);
        }
        let groups = groups(&self.0, group, device.properties().limits.max_compute_work_group_count)
            .map_err(|cause| Error::Invalid(format!("cannot dispatch {name}: {cause}")))?;
        let invocations = groups
            .iter()
            .chain(&group.size)
            .fold(1_u64, |product, &factor| product.saturating_mul(factor.into()));
        Ok((Launch::Direct(groups), invocations))
    }
}

#[cfg(feature = "glsl")]
impl LargestDispatch {
    pub(crate) fn note(&mut self, grid: &Grid) {
        match &grid.0 {
            Extent::Threads(threads) => {
                self.threads = [0, 1, 2].map(|axis| self.threads[axis].max(threads[axis]))
            }
            Extent::Folded(threads) => self.folded = self.folded.max(*threads),
            Extent::Living(population) => self.living = self.living.max(Some(population.most())),
            Extent::Groups(_) | Extent::Indirect(_) => {}
        }
    }

    /// Fails unless all of those dispatches can be made with this local size too.
    pub(crate) fn check(&self, group: Workgroup, device: &Device) -> Result<()> {
        let most = device.properties().limits.max_compute_work_group_count;
        groups(&Extent::Threads(self.threads), group, most)
            .and(groups(&Extent::Folded(self.folded), group, most))
            .and(self.living.map_or(Ok(0), |bodies| living_groups(bodies, group.size, most[0])))
            .map(drop)
            .map_err(|cause| {
                Error::Invalid(format!("its dispatch does not fit the local size {:?}: {cause}", group.size))
            })
    }
}

fn living_groups(bodies: u32, group: [u32; 3], most: u32) -> Result<u32, String> {
    if group[1..] != [1, 1] {
        return Err(format!("a pass over the living needs a local size along x alone, not {group:?}"));
    }
    if bodies.div_ceil(group[0]) > most {
        return Err(format!(
            "{bodies} bodies need more than this device's {most} workgroups (maxComputeWorkGroupCount). \
             Use a local size of at least {}",
            bodies.div_ceil(most)
        ));
    }
    Ok(bodies.div_ceil(group[0]))
}

fn groups(size: &Extent, workgroup: Workgroup, most: [u32; 3]) -> Result<[u32; 3], String> {
    let group = workgroup.size;
    let cover = |threads: i128, by: i128| if threads <= 0 { threads } else { (threads + by - 1) / by };
    let counts = match *size {
        Extent::Threads(threads) => [0, 1, 2].map(|axis| cover(threads[axis], group[axis].into())),
        Extent::Groups(groups) => groups,
        Extent::Folded(threads) if threads > 1 << 31 => {
            return Err(format!("{threads} threads are over Folded's limit of 2^31"));
        }
        Extent::Folded(threads) => {
            let total = cover(threads, group.iter().map(|&side| i128::from(side)).product());
            let rows = cover(total, most[0].into()).max(1);
            let thread_rows = rows * i128::from(group[1] * group[2]);
            if thread_rows > 1 && workgroup.needs_one_row {
                return Err(format!(
                    "it is folded into {thread_rows} rows, but the shader reads its place along x alone, so each row would do \
                     the same work; take the index from fieldIndex(), or build the kernel with `folded()`"
                ));
            }
            [cover(total, rows), rows, 1]
        }
        Extent::Living(ref population) => [living_groups(population.most(), group, most[0])?.into(), 1, 1],
        Extent::Indirect(_) => [0; 3],
    };
    for ((axis, count), most) in ["x", "y", "z"].into_iter().zip(counts).zip(most) {
        if count < 0 {
            return Err(format!("its size along {axis} is negative"));
        }
        if count > most.into() {
            return Err(format!(
                "it needs {count} workgroups along {axis}, but this device allows {most} (maxComputeWorkGroupCount). \
                 Use a larger local size, or fold the dispatch (`Folded(n)`, or `fold = true` in a scene) and take \
                 the index from fieldIndex(), which {{% property \"fieldIndex\" %}} defines"
            ));
        }
    }
    Ok(counts.map(|count| count as u32))
}

impl DrawCount {
    pub(crate) fn is_indirect(&self) -> bool {
        matches!(self.0, VertexCount::Indirect(_))
    }

    pub(crate) fn guarded_pass<'a>(&self, push: &'a [u8]) -> GuardedPass<'a> {
        match &self.0 {
            VertexCount::Living { vertices, population } => {
                GuardedPass::draw(push).over(&**population, *vertices as u32)
            }
            _ => GuardedPass::draw(push),
        }
    }

    /// The launch, as vertices and instances, and its number of vertices in all.
    pub(crate) fn launch(&self, name: &str, recorder: &Recorder) -> Result<(Launch, u64)> {
        match self.0 {
            VertexCount::Living { vertices, ref population } => {
                let each = u32::try_from(vertices)
                    .map_err(|_| Error::Invalid(format!("{name} cannot draw {vertices} vertices")))?;
                let (buffer, offset) = population.draw_arguments(recorder, each)?;
                Ok((Launch::Indirect(buffer, offset), u64::from(each) * u64::from(population.most())))
            }
            VertexCount::Direct { vertices, instances } => match u32::try_from(vertices) {
                Ok(each) => {
                    Ok((Launch::Direct([each, instances, 1]), u64::from(each) * u64::from(instances)))
                }
                Err(_) => Err(Error::Invalid(format!("{name} cannot draw {vertices} vertices"))),
            },
            VertexCount::Indirect(ref indirect) => indirect.launch(4, recorder.device()),
        }
    }
}

macro_rules! sizes_from {
    ($($int:ty)*) => {$(
        sizes_from!(Threads, $int);
        sizes_from!(Groups, $int);
        impl From<Folded<$int>> for Grid {
            fn from(Folded(threads): Folded<$int>) -> Self {
                Self(Extent::Folded(threads as i128))
            }
        }
        impl From<Vertices<$int>> for DrawCount {
            fn from(Vertices(vertices): Vertices<$int>) -> Self {
                Self(VertexCount::Direct { vertices: vertices as i128, instances: 1 })
            }
        }
    )*};
    ($kind:ident, $int:ty) => {
        impl From<$kind<$int>> for Grid {
            fn from($kind(x): $kind<$int>) -> Self {
                $kind([x, 1, 1]).into()
            }
        }
        impl From<$kind<[$int; 2]>> for Grid {
            fn from($kind([x, y]): $kind<[$int; 2]>) -> Self {
                $kind([x, y, 1]).into()
            }
        }
        impl From<$kind<[$int; 3]>> for Grid {
            fn from($kind(sides): $kind<[$int; 3]>) -> Self {
                Self(Extent::$kind(sides.map(|side| side as i128)))
            }
        }
    };
}
sizes_from!(i32 u32 u64 usize);

impl<N> Vertices<N>
where
    Self: Into<DrawCount>,
{
    /// These vertices `instances` times over, told apart by `gl_InstanceIndex`.
    pub fn instances(self, instances: u32) -> DrawCount {
        match self.into() {
            DrawCount(VertexCount::Direct { vertices, .. }) => {
                DrawCount(VertexCount::Direct { vertices, instances })
            }
            indirect => indirect,
        }
    }

    /// These vertices for each body that is alive after the newest step, numbered on from one body to the next.
    pub fn for_each(self, population: &(impl Population + Clone + 'static)) -> DrawCount {
        match self.into() {
            DrawCount(VertexCount::Direct { vertices, .. }) => {
                DrawCount(VertexCount::Living { vertices, population: Arc::new(population.clone()) })
            }
            indirect => indirect,
        }
    }
}

impl<P: Population + Clone + 'static> From<Living<&P>> for Grid {
    fn from(Living(population): Living<&P>) -> Self {
        Self(Extent::Living(Arc::new(population.clone())))
    }
}

impl From<Indirect> for Grid {
    fn from(indirect: Indirect) -> Self {
        Self(Extent::Indirect(indirect))
    }
}

impl From<Indirect> for DrawCount {
    fn from(indirect: Indirect) -> Self {
        Self(VertexCount::Indirect(indirect))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_a_small_device(grid: impl Into<Grid>, group: [u32; 3]) -> Result<[u32; 3], String> {
        groups(&grid.into().0, Workgroup { size: group, needs_one_row: false }, [65_535; 3])
    }

    #[test]
    fn threads_are_covered_by_whole_groups() {
        assert_eq!(on_a_small_device(Threads(0), [64, 1, 1]), Ok([0, 1, 1]));
        assert_eq!(on_a_small_device(Threads([17, 16]), [8, 8, 1]), Ok([3, 2, 1]));
        assert!(on_a_small_device(Threads(-1), [64, 1, 1]).is_err());
    }

    #[test]
    fn too_many_groups_name_the_limit_and_the_remedy() {
        let message = on_a_small_device(Threads(4_194_241), [64, 1, 1]).unwrap_err();
        assert!(message.contains("65535") && message.contains("Folded"), "{message}");
        assert_eq!(on_a_small_device(Folded(4_194_241), [64, 1, 1]), Ok([32_768, 2, 1]));
    }
}
