//! From a pointer back to its base, with the indices on the way and the bytes that they stand for.

use std::ops::Range;

use field_spirv::analysis::TypeNode;
use field_spirv::spirv::{Decoration, StorageClass};
use field_spirv::{Id, Op};

use super::shader::Shader;
use super::used::Numbers;

pub(super) struct Path {
    /// A variable, a parameter, or a reference from anywhere.
    pub(super) base: Id,
    pub(super) class: StorageClass,
    /// All the operands of one access chain from the base.
    pub(super) steps: Vec<Id>,
    /// Those of them that may be out of range.
    pub(super) indices: Vec<Index>,
    /// The type that it leads to.
    pub(super) target: Id,
    /// The bytes from the base to the target, and of the target, while all `indices` are 0. A part of a matrix counts as
    /// the whole matrix, as its numbers need not be adjacent.
    pub(super) offset: u32,
    pub(super) bytes: u32,
    pub(super) is_within_matrix: bool,
    /// The first index into an array, in range or not.
    pub(super) element: Option<Id>,
    layout: MatrixLayout,
}

#[derive(Clone, Copy)]
pub(super) struct Index {
    /// Its position among the steps.
    pub(super) step: usize,
    pub(super) value: Id,
    /// `None` for an array without a length.
    pub(super) length: Option<u32>,
    /// Where element 0 is while the earlier indices are 0.
    pub(super) offset: u32,
    pub(super) stride: u32,
    pub(super) is_into_matrix: bool,
}

/// How a struct's member lays out the matrices in it.
#[derive(Clone, Copy, Default)]
struct MatrixLayout {
    stride: Option<u32>,
    is_row_major: bool,
}

impl Path {
    /// Stands for a texel, which no pointer leads to. `target` is the type of what is stored in it.
    pub(super) fn to_texel(target: Id) -> Self {
        Self {
            base: 0,
            class: StorageClass::Image,
            steps: Vec::new(),
            indices: Vec::new(),
            target,
            offset: 0,
            bytes: 0,
            is_within_matrix: false,
            element: None,
            layout: MatrixLayout::default(),
        }
    }
}

impl Shader<'_> {
    /// The error says why a pointer cannot be followed.
    pub(super) fn path(&self, pointer: Id) -> Result<Path, &'static str> {
        let (mut base, mut steps) = (pointer, Vec::new());
        while let Some((Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, [from, more @ ..])) =
            self.definition(base)
        {
            if !self.comes_before(*from, base) {
                return Err("a pointer is used before it is made");
            }
            steps.splice(0..0, more.iter().copied());
            base = *from;
        }
        let (class, mut target) =
            self.pointee(base).ok_or("it goes through something that is not a pointer")?;
        let (mut indices, mut offset, mut element) = (Vec::new(), 0_u32, None);
        let (mut layout, mut matrix_bytes) = (MatrixLayout::default(), None);
        for (step, &value) in steps.iter().enumerate() {
            let (part, length, stride) = match self.types.get(target) {
                Some(TypeNode::Struct { members }) => {
                    let member = self.literal(value).filter(|&it| (it as usize) < members.len());
                    let member = member.ok_or("it names a member that does not exist")?;
                    offset = offset.saturating_add(self.member_offset(target, members, member));
                    (layout, target) = (self.matrix_layout(target, member), members[member as usize]);
                    continue;
                }
                Some(&TypeNode::Array { element, len }) => (element, Some(len), self.stride(target, element)),
                Some(&TypeNode::RuntimeArray { element }) => (element, None, self.stride(target, element)),
                Some(&TypeNode::Matrix { column, len }) => {
                    matrix_bytes = Some(self.extent(target, layout));
                    (column, Some(len), 0)
                }
                Some(&TypeNode::Vector { component, len }) => (
                    component,
                    Some(len),
                    if matrix_bytes.is_some() { 0 } else { self.extent(component, layout) },
                ),
                _ => return Err("the length of one of its arrays cannot be worked out"),
            };
            if matches!(self.types.get(target), Some(TypeNode::Array { .. } | TypeNode::RuntimeArray { .. }))
            {
                element = element.or(Some(value));
            }
            match self.literal(value).filter(|&index| length.is_some_and(|length| index < length)) {
                Some(index) => offset = offset.saturating_add(index.saturating_mul(stride)),
                None => {
                    indices.push(Index {
                        step,
                        value,
                        length,
                        offset,
                        stride,
                        is_into_matrix: matrix_bytes.is_some(),
                    });
                }
            }
            target = part;
        }
        let (bytes, is_within_matrix) =
            (matrix_bytes.unwrap_or_else(|| self.extent(target, layout)), matrix_bytes.is_some());
        Ok(Path { base, class, steps, indices, target, offset, bytes, is_within_matrix, element, layout })
    }

    fn matrix_layout(&self, parent: Id, member: u32) -> MatrixLayout {
        let decoration = |kind| self.parsed.decoration((parent, Some(member)), kind);
        MatrixLayout {
            stride: decoration(Decoration::MatrixStride),
            is_row_major: decoration(Decoration::RowMajor).is_some(),
        }
    }

    /// Memory without a declared layout is taken as std430.
    fn natural_stride(&self, ty: Id) -> u32 {
        let stride = self.types.footprint(ty).map_or(0, |(size, align)| size.next_multiple_of(align));
        stride.try_into().unwrap_or(u32::MAX)
    }

    fn stride(&self, array: Id, element: Id) -> u32 {
        self.decoration(array, Decoration::ArrayStride).unwrap_or_else(|| self.natural_stride(element))
    }

    fn member_offset(&self, parent: Id, members: &[Id], member: u32) -> u32 {
        self.parsed.decoration((parent, Some(member)), Decoration::Offset).unwrap_or_else(|| {
            let (end, _) = self.types.pack(members[..member as usize].iter().copied()).unwrap_or_default();
            let (_, align) = self.types.footprint(members[member as usize]).unwrap_or((0, 1));
            end.next_multiple_of(align).try_into().unwrap_or(u32::MAX)
        })
    }

    /// The bytes up to the end of a type's last number.
    fn extent(&self, ty: Id, layout: MatrixLayout) -> u32 {
        let run =
            |count: u32, stride: u32, last: u32| (count - 1).saturating_mul(stride).saturating_add(last);
        match self.types.get(ty) {
            Some(&TypeNode::Array { element, len }) => {
                run(len, self.stride(ty, element), self.extent(element, layout))
            }
            Some(&TypeNode::Matrix { column, len: columns }) => {
                let (scalar, rows) = self.scalar_and_lanes(column);
                let (lines, lanes) = if layout.is_row_major { (rows, columns) } else { (columns, rows) };
                let stride = layout.stride.unwrap_or_else(|| self.natural_stride(column));
                run(lines, stride, lanes * self.extent(scalar, layout))
            }
            Some(TypeNode::Struct { members }) => {
                let end = |(member, &its): (u32, &Id)| {
                    let bytes = self.extent(its, self.matrix_layout(ty, member));
                    self.member_offset(ty, members, member).saturating_add(bytes)
                };
                (0..).zip(members).map(end).max().unwrap_or(0)
            }
            _ => self.types.footprint(ty).map_or(0, |(size, _)| size as u32),
        }
    }

    /// The bytes of each number of a type that starts at `start`. Each of a matrix's has those of the whole matrix.
    fn number_bytes(&self, ty: Id, start: u32, layout: MatrixLayout) -> Vec<Range<u32>> {
        let each = |part: Id, len: u32, stride: u32| {
            (0..len)
                .flat_map(move |n| {
                    self.number_bytes(part, start.saturating_add(n.saturating_mul(stride)), layout)
                })
                .collect()
        };
        match self.types.get(ty) {
            Some(&TypeNode::Vector { component, len }) => each(component, len, self.bytes_of(component)),
            Some(&TypeNode::Array { element, len }) => each(element, len, self.stride(ty, element)),
            Some(TypeNode::Struct { members }) => {
                let within = |(member, &its)| {
                    let start = start.saturating_add(self.member_offset(ty, members, member));
                    self.number_bytes(its, start, self.matrix_layout(ty, member))
                };
                (0..).zip(members).flat_map(within).collect()
            }
            _ => vec![start..start.saturating_add(self.extent(ty, layout)); self.number_count(ty) as usize],
        }
    }

    /// The stretches of a path's target that hold these of its numbers, unless those are all or none.
    pub(super) fn bytes_of_part(&self, path: &Path, numbers: Numbers) -> Option<Vec<Range<u32>>> {
        let count = self.number_count(path.target);
        (count <= Numbers::BITS && (1..count).contains(&numbers.count_ones())).then(|| {
            let all: Vec<_> = (0..).zip(self.number_bytes(path.target, 0, path.layout)).collect();
            let is_used = |number: u32| (numbers >> number) & 1 == 1;
            let runs =
                all.chunk_by(|(a, first), (b, next)| is_used(*a) == is_used(*b) && first.start <= next.start);
            runs.filter(|run| is_used(run[0].0)).map(|run| run[0].1.start..run[run.len() - 1].1.end).collect()
        })
    }

    pub(super) fn bytes_of(&self, ty: Id) -> u32 {
        self.extent(ty, MatrixLayout::default())
    }

    /// Whether a path leads into a buffer that shaders can write.
    pub(super) fn is_in_buffer(&self, path: &Path) -> bool {
        let is_old_block = || {
            self.pointee(path.base)
                .is_some_and(|(_, block)| self.decoration(block, Decoration::BufferBlock).is_some())
        };
        matches!(path.class, StorageClass::PhysicalStorageBuffer | StorageClass::StorageBuffer)
            || (path.class == StorageClass::Uniform && is_old_block())
    }
}
