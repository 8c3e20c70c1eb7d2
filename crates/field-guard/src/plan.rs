//! What the rewritten stages of a program ask of the host, and what their reports mean.

use field_spirv::Place;

use crate::layout::{PRINT_HEAD_WORDS, Record};

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub(crate) sites: Vec<Site>,
    /// Those of the sites whose invocations are pixels.
    pub(crate) fragment_sites: std::ops::Range<usize>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) sources: Vec<Source>,
    pub(crate) searches_live_buffers: bool,
    /// The loops that a driver may cut short, and the operations that may make a NaN. Shaders count both from 1.
    pub(crate) loops: Vec<Option<Place>>,
    pub(crate) operations: Vec<Operation>,
    pub(crate) formats: Vec<Format>,
    pub(crate) races: RacePlan,
}

impl Plan {
    pub(crate) fn record_words(&self) -> usize {
        Record::words(self.sites.iter().any(|site| site.check == Check::Origin))
    }

    /// Every print has the room of the longest.
    pub(crate) fn print_words(&self) -> usize {
        let words =
            |format: &Format| format.arguments.iter().map(|(number, lanes)| number.words() * lanes).sum();
        PRINT_HEAD_WORDS + self.formats.iter().map(words).max().unwrap_or(0)
    }
}

/// A check that can fail. Its report has four words of details, which each kind lists.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Site {
    pub(crate) check: Check,
    pub(crate) place: Option<Place>,
    pub(crate) subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Check {
    /// The index, the length, the landing, and the index's high word. Without an index, a member did not fit.
    Bounds {
        writes: bool,
        index: Option<IndexType>,
    },
    /// The coordinate, the length of its side, and the axis.
    Texel {
        writes: bool,
    },
    /// The third is the landing.
    Nan,
    /// The tag, whether there are operands, the landing, and the operands' checksum.
    Origin,
    Assert,
    /// The index, the rival's access, the landing, and the second invocation. The report's own is that of the
    /// stronger touch.
    Race {
        touch: Touch,
        has_index: bool,
    },
    /// The number of the loop.
    Loop,
}

/// It follows x, y and z.
pub(crate) const MIP_LEVEL_AXIS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct IndexType {
    /// Whether it comes after another index.
    pub(crate) is_inner: bool,
    pub(crate) is_signed: bool,
    pub(crate) is_wide: bool,
}

/// The memory that a site is about.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Subject {
    Source(usize),
    /// The report's landing says which buffer.
    Landing,
    /// It is not a buffer. Compilers leave some without a name.
    Variable(Option<String>),
}

/// A way by which the host gives a shader a buffer or an image.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    pub(crate) way: Way,
    /// What the shader calls it.
    pub(crate) name: String,
    /// What its address must be a multiple of.
    pub(crate) alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Way {
    Push {
        offset: u32,
    },
    Block {
        set: u32,
        binding: u32,
    },
    Image {
        set: u32,
        binding: u32,
    },
    /// The image that a draw goes into.
    Target,
}

/// A word that the host works out for each pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Parameter {
    State(Half),
    Stamp,
    Submission,
    Context,
    /// How many elements of this span a source's buffer holds.
    Length(usize, Span),
    Bytes(usize, Half),
    Shadow(Space, Half),
    VisitFormat,
    /// How many workgroups have shadows for their shared memory.
    ShadowedWorkgroups,
    PrintWords,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Half {
    Low,
    High,
}

impl Half {
    pub(crate) fn of(self, whole: u64) -> u32 {
        (if self == Self::Low { whole } else { whole >> 32 }) as u32
    }
}

/// Up to `most` elements that start at `offset` bytes into a buffer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub(crate) offset: u32,
    pub(crate) stride: u32,
    pub(crate) most: u32,
}

impl Span {
    /// An index is only sure to reach 4 GiB, so that limits `most` too.
    pub(crate) fn new(offset: u32, stride: u32, most: Option<u32>) -> Self {
        let within_reach = ((1 << 32) - u64::from(offset)) / u64::from(stride.max(1));
        Self { offset, stride: stride.max(1), most: within_reach.min(most.unwrap_or(u32::MAX).into()) as u32 }
    }

    pub(crate) fn length_in(self, bytes: u64) -> u32 {
        (bytes.saturating_sub(self.offset.into()) / u64::from(self.stride)).min(self.most.into()) as u32
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operation {
    pub(crate) name: String,
    pub(crate) place: Option<Place>,
    /// The floats of each operand. It is empty if they are not kept.
    pub(crate) operand_lanes: Vec<usize>,
}

/// A call of `debugPrintfEXT`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Format {
    pub(crate) text: String,
    pub(crate) place: Option<Place>,
    pub(crate) is_of_fragment: bool,
    /// The type and the lanes of each argument.
    pub(crate) arguments: Vec<(Number, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Int,
    Uint,
    Float,
    Int64,
    Uint64,
    Double,
}

impl Number {
    pub(crate) fn words(self) -> usize {
        if matches!(self, Self::Int | Self::Uint | Self::Float) { 1 } else { 2 }
    }
}

/// A shadow word is never spent on fewer bytes, so memory that is stored to in smaller pieces has no shadow.
pub(crate) const SMALLEST_CELL: u32 = 4;
/// For its shadow, an image counts as an array of texels of this size.
pub(crate) const TEXEL_CELL: u32 = SMALLEST_CELL;

/// What an access does to memory, the weakest first. `dispatch.comp` says the same.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Touch {
    /// A read that atomics may disturb.
    Peek,
    Read,
    Atomic,
    Write,
}

impl Touch {
    pub(crate) const ALL: [Self; 4] = [Self::Peek, Self::Read, Self::Atomic, Self::Write];
    pub(crate) const KINDS: u32 = Self::ALL.len() as u32;

    /// The number of this touch on the line with this index. It is never 0.
    pub(crate) fn access(self, line: usize) -> u32 {
        Self::KINDS * (line as u32 + 1) + self as u32
    }
}

#[derive(Debug, Default)]
pub(crate) struct RacePlan {
    /// The lines that touch memory, as [`Touch::access`] numbers them.
    pub(crate) lines: Vec<Option<Place>>,
    /// The memory that stores and atomics change, each with the largest cell that no store covers only in part.
    pub(crate) cells: Vec<(Space, u32)>,
    /// The bytes of each shared variable that has a shadow.
    pub(crate) shared_bytes: Vec<u32>,
    pub(crate) has_subgroup_barriers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Space {
    Source(usize),
    Shared(usize),
}

/// The index of an item, which is added if it is new.
pub(crate) fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().rposition(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}

#[cfg(test)]
mod tests {
    use super::Span;

    #[test]
    fn a_length_counts_whole_elements_within_4_gib() {
        let floats = Span::new(16, 4, None);
        assert_eq!([0, 16, 19, 20, 416].map(|bytes| floats.length_in(bytes)), [0, 0, 0, 1, 100]);
        assert_eq!(Span::new(0, 16, None).length_in(1 << 32), 1 << 28);
        assert_eq!(Span::new(0, 16, None).length_in(1 << 40), 1 << 28);
        assert_eq!(Span::new(0, 4, Some(8)).length_in(1000), 8);
    }
}
