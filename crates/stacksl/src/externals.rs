use field_diagnostic::did_you_mean;

use crate::{
    swizzle::Swizzle,
    text::{is_identifier, quoted, shortened},
};

/// What a program can do with a member of the push block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MemberType {
    /// A float, an integer or a bool (1), or a vector of 2 to 4 of them.
    Components(u8),
    /// A buffer's address. Reading it is an error.
    BufferReference,
    /// Anything else. Reading it is an error.
    Other,
}

/// The push constants and uniforms that a program's `?pc.member` words read.
///
/// List each scalar and vector by its whole path, so a struct, an array or a matrix is several members.
///
/// ```
/// use stacksl::{Externals, MemberType};
///
/// let block = Externals::block("pc")
///     .member("state", MemberType::BufferReference)
///     .member("k.gain", MemberType::Components(1))
///     .member("wells[0]", MemberType::Components(3))
///     .member("wells[1]", MemberType::Components(3));
/// assert!(stacksl::check("?pc.wells[1] - ?pc.k.gain *", &block).is_clean());
/// assert!(stacksl::check("?pc.wells[2]", &block).has_errors());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Externals {
    unchecked: bool,
    instance: String,
    /// By whole path, the instance name included.
    members: Vec<(String, MemberType)>,
}

/// A member that a program reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct External {
    /// Both what follows the `?` and the GLSL expression.
    pub(crate) path: String,
    /// `None` when the block is not known.
    pub(crate) components: Option<u8>,
}

impl Externals {
    /// A shader with no push block: every external is an error.
    pub fn none() -> Self {
        Self::block("")
    }

    /// No shader is known: every well-formed path is accepted, and lowered as a scalar or a `vec4`.
    pub fn unchecked() -> Self {
        Self { unchecked: true, ..Self::none() }
    }

    /// A block with no members yet. If it has no instance name, pass `""`: programs then write `?member`.
    pub fn block(instance: &str) -> Self {
        Self { unchecked: false, instance: instance.to_owned(), members: Vec::new() }
    }

    /// Adds a member by its path within the block: `knobs`, `k.gain` or `gains[1]`.
    #[must_use]
    pub fn member(mut self, path: &str, ty: MemberType) -> Self {
        let dot = if self.instance.is_empty() { "" } else { "." };
        self.members.push((format!("{}{dot}{path}", self.instance), ty));
        self
    }

    /// Adds a member of another block, or a loose uniform, by its whole path: `params.dt` or `gravity`.
    #[must_use]
    pub fn uniform(mut self, path: &str, ty: MemberType) -> Self {
        self.members.push((path.to_owned(), ty));
        self
    }

    /// The member that a path reads and any swizzle that ends it.
    pub(crate) fn find(&self, path: &str) -> Option<(External, Option<Swizzle>)> {
        if !is_path(path) {
            return None;
        }
        if self.unchecked {
            return Some((External { path: path.to_owned(), components: None }, None));
        }
        let readable = |path: &str| match self.members.iter().find(|(known, _)| known == path)? {
            (_, MemberType::Components(count @ 1..=4)) => {
                Some((External { path: path.to_owned(), components: Some(*count) }, *count))
            }
            _ => None,
        };
        if let Some((external, _)) = readable(path) {
            return Some((external, None));
        }
        let (vector, letters) = path.rsplit_once('.')?;
        let (external, count) = readable(vector)?;
        let swizzle = Swizzle::parse(letters).filter(|picked| picked.lanes().iter().all(|&l| l < count))?;
        Some((external, Some(swizzle)))
    }

    /// Why [`Self::find`] found nothing.
    pub(crate) fn refusal(&self, path: &str) -> String {
        let typed = quoted(&format!("?{path}"));
        if !is_path(path) {
            return format!("{typed} is not a path like `?pc.knobs`, `?pc.k.gain` or `?pc.gains[1]`");
        }
        if self.members.is_empty() {
            return format!("{typed} cannot be read: this shader has no push constants or uniforms");
        }
        let readable = || {
            let numbers = self.members.iter().filter(|(_, ty)| matches!(ty, MemberType::Components(1..=4)));
            numbers.map(|(path, _)| path.as_str())
        };
        let cause = match self.members.iter().find(|(known, _)| is_within(path, known)) {
            Some((_, MemberType::BufferReference)) => {
                "is a buffer reference, which StackSL cannot read.".into()
            }
            Some((known, _)) if known == path => "is not a number or a vector.".into(),
            _ if self.members.iter().any(|(known, _)| is_within(known, path)) => {
                "has parts: read one number or vector of it.".into()
            }
            _ => match did_you_mean(path, readable()).replacen('`', "`?", 1) {
                near if near.is_empty() => "is not in the push block or among the uniforms.".into(),
                near => format!("is not in the push block or among the uniforms{near}"),
            },
        };
        let members: Vec<String> = self
            .members
            .iter()
            .map(|(path, ty)| match ty {
                MemberType::BufferReference => format!("{} (buffer reference)", shortened(path)),
                _ => shortened(path),
            })
            .collect();
        format!("{typed} {cause} The members are: {}", members.join(", "))
    }
}

/// Whether `path` is `whole` or a part of it.
fn is_within(path: &str, whole: &str) -> bool {
    path.strip_prefix(whole).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Identifiers joined by dots, each with any number of `[index]`. Nothing else reaches the GLSL.
fn is_path(path: &str) -> bool {
    let is_index = |digits: &str| digits.parse::<u16>().is_ok_and(|index| index.to_string() == digits);
    path.split('.').all(|part| {
        let mut pieces = part.split('[');
        pieces.next().is_some_and(is_identifier)
            && pieces.all(|piece| piece.strip_suffix(']').is_some_and(is_index))
    })
}
