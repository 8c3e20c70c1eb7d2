//! A line of source, and what becomes of it when its file is edited.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::Arc;

use field_diagnostic::Span;
use field_spirv::Place;

/// The texts of a program's files, includes and slots, by the names that its lines give them.
pub type Texts = BTreeMap<Arc<str>, Arc<str>>;

/// All that turns the places in a program's code into lines.
#[derive(Debug)]
pub(crate) struct Listing {
    pub(crate) program: Arc<str>,
    pub(crate) texts: Texts,
    /// Where places have gone since the code was made. Line 0 is no line.
    pub(crate) moved: HashMap<Place, Place>,
}

/// Where something happened.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SourceLine {
    /// The shader, include or slot. For SPIR-V without lines, it is the program's name.
    pub file: String,
    /// The line, from 1.
    pub line: Option<u32>,
    /// What stands on it, without the spaces around it.
    pub text: Option<String>,
    /// How many lines above it have the same text, and how many in all.
    twins: [usize; 2],
    /// Of the whole file. It tells apart two files of one name.
    #[cfg_attr(feature = "serde", serde(skip))]
    edition: u64,
}

/// A file that has changed, or is no longer used.
#[derive(Clone, Debug)]
pub(crate) struct Edit {
    file: Arc<str>,
    old_edition: u64,
    new_text: Option<Arc<str>>,
}

fn edition(text: &str) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}

/// The numbers of the lines that have this text.
fn lines_with(whole: &str, text: &str) -> Vec<u32> {
    (1..)
        .zip(field_diagnostic::lines(whole))
        .filter(|(_, line)| line.trim() == text)
        .map(|(number, _)| number)
        .collect()
}

impl Listing {
    pub(crate) fn line_without_text(&self, place: Option<&Place>) -> SourceLine {
        let place = place.map(|place| self.moved.get(place).unwrap_or(place));
        let file = place.map_or(&self.program, |place| &place.file).to_string();
        let line = place.map(|place| place.line).filter(|&line| line > 0);
        SourceLine { file, line, text: None, twins: [0; 2], edition: 0 }
    }

    pub(crate) fn line(&self, place: Option<&Place>) -> SourceLine {
        let mut found = self.line_without_text(place);
        match (self.texts.get(&*found.file), found.line) {
            (Some(whole), Some(line)) => found.settle(line, whole),
            (Some(whole), None) => found.edition = edition(whole),
            (None, _) => {}
        }
        found
    }
}

impl SourceLine {
    fn settle(&mut self, line: u32, whole: &str) {
        let text = &whole[Span::of_line(whole, line as usize).range()];
        let twins = lines_with(whole, text);
        self.twins = [twins.partition_point(|&twin| twin < line), twins.len()];
        (self.line, self.text, self.edition) = (Some(line), Some(text.to_owned()), edition(whole));
    }

    /// Finds itself in a new text of its file, and says whether it is still there.
    pub(crate) fn find_in(&mut self, whole: Option<&str>) -> bool {
        let Some(text) = &self.text else { return true };
        let Some(whole) = whole else { return false };
        let (twins, [above, count]) = (lines_with(whole, text), self.twins);
        let line = if twins.len() == count {
            twins.get(above).copied()
        } else {
            self.line.filter(|it| twins.contains(it))
        };
        line.map(|line| self.settle(line, whole)).is_some()
    }

    /// Says whether it is still there after an edit, which may be of another file.
    pub(crate) fn follow(&mut self, edit: &Edit) -> bool {
        (&*self.file, self.edition) != (&*edit.file, edit.old_edition)
            || (self.text.is_some() && self.find_in(edit.new_text.as_deref()))
    }
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&field_diagnostic::printable_path(&self.file))?;
        self.line.iter().try_for_each(|line| write!(f, ":{line}"))
    }
}

impl Edit {
    pub(crate) fn between(old: &Texts, new: &Texts) -> Vec<Self> {
        let changed = old.iter().filter(|&(file, text)| new.get(file) != Some(text));
        let edit = |(file, text): (&Arc<str>, &Arc<str>)| Self {
            file: file.clone(),
            old_edition: edition(text),
            new_text: new.get(file).cloned(),
        };
        changed.map(edit).collect()
    }

    pub(crate) fn is_of(&self, texts: &Texts) -> bool {
        texts.get(&self.file).is_some_and(|text| edition(text) == self.old_edition)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(old: &str, line: u32, new: &str) -> Option<u32> {
        let texts = |text: &str| Texts::from([("a".into(), text.into())]);
        let listing = Listing { program: "".into(), texts: texts(old), moved: HashMap::new() };
        let mut at = listing.line(Some(&Place { file: "a".into(), line }));
        Edit::between(&texts(old), &texts(new)).iter().all(|edit| at.follow(edit)).then_some(at.line?)
    }

    #[test]
    fn a_line_moves_with_its_text_and_is_lost_when_edited() {
        assert_eq!(after("a\nb\n", 2, "new\r\na\r\n  b\r\n"), Some(3));
        assert_eq!(after("a\nb\n", 2, "a\nb2\n"), None);
        assert_eq!(after("x\ny\nx\n", 3, "\nx\ny\nx\n"), Some(4));
        assert_eq!(after("x\ny\nx\n", 3, "x\ny\nz\n"), None, "its twin is another line");
        assert_eq!(after("x\ny\nx\n", 1, "x\ny\nz\n"), Some(1));
    }
}
