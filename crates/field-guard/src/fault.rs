//! What a guard has found.

use std::fmt;

use crate::{SourceLine, Texts};

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum FaultKind {
    /// A load was out of bounds, and gave zero.
    Read,
    /// A store or an atomic was out of bounds, and was dropped.
    Write,
    /// A NaN was stored to a buffer or an image. A guard that finds origins also reports an Inf that an operation made.
    NonFinite,
    /// The condition of a `fieldAssert` was false.
    Assert,
    /// Two invocations touched the same memory, one of them writing, with nothing to order them.
    Race,
    /// The driver cut a loop short.
    Loop,
}

/// One kind of fault on one line, with the first step at which it happened and that step's lowest invocation.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Fault {
    /// The step.
    pub step: u64,
    /// How many programs began to run in that step before its own.
    pub(crate) turn: u32,
    /// The index in the whole dispatch, with x running fastest; `gl_VertexIndex`; or a pixel's `y * 65536 + x`.
    pub invocation: u32,
    /// The line. For a race it is that of the write.
    pub at: SourceLine,
    /// What went wrong.
    pub kind: FaultKind,
    /// The buffer or the image, or else the shared or local array.
    pub buffer: Option<String>,
    /// The index, in elements of the shader's array. Outside an image, it is the first coordinate that is out of range.
    pub index: Option<i128>,
    /// How many of those elements there are.
    pub length: Option<u32>,
    /// The body's place, in a pass over a pool.
    pub place: Option<u32>,
    /// Where a NaN or an Inf was born.
    pub origin: Option<Origin>,
    /// The other side of a race.
    pub other: Option<Rival>,
    pub(crate) is_pixel: bool,
    pub(crate) cause: Cause,
}

/// What a message needs beyond the kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "kebab-case"))]
pub(crate) enum Cause {
    Plain,
    NoBuffer,
    Misaligned,
    Inf,
    /// The index is not the first on the way into its memory.
    InnerIndex,
    /// One side of a race is an atomic.
    Atomic,
    /// What is out of range in an image.
    AlongX,
    AlongY,
    AlongZ,
    MipLevel,
}

/// The operation whose result was the first that was not finite.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Origin {
    /// Its line.
    pub at: SourceLine,
    /// An operator, a function or a StackSL word. It is `load` for a NaN that was already in memory.
    pub operation: String,
    /// Its float operands as text, such as `(0.0, 0.0)`. There are none if they could not be kept.
    pub operands: Vec<String>,
}

/// The second access of a race.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Rival {
    /// Its line.
    pub at: SourceLine,
    /// Its invocation.
    pub invocation: u32,
    /// Whether it writes too, plainly or with an atomic.
    pub writes: bool,
}

impl Fault {
    /// Its own line, and that of its origin or its rival.
    #[doc(hidden)]
    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut SourceLine> {
        let others =
            self.origin.iter_mut().map(|it| &mut it.at).chain(self.other.iter_mut().map(|it| &mut it.at));
        std::iter::once(&mut self.at).chain(others)
    }

    /// Finds its lines in these texts, which may have been edited since. It is `None` if one of its lines has been.
    pub fn found_in(mut self, texts: &Texts) -> Option<Self> {
        let is_found = self.lines_mut().all(|line| line.find_in(texts.get(&*line.file).map(|text| &**text)));
        is_found.then_some(self)
    }

    /// Whether the two are one entry of a list. Two slots can have one name, and without lines only the buffer tells
    /// places apart.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let (own, others) = (&self.at, &other.at);
        (self.kind, own.line, &own.file, &own.text) == (other.kind, others.line, &others.file, &others.text)
            && (own.line.is_some() || self.buffer == other.buffer)
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::NonFinite => "non-finite",
            Self::Assert => "assert",
            Self::Race => "race",
            Self::Loop => "loop",
        })
    }
}
