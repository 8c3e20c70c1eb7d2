//! What one stage has to show, found without a device: its `assignments` with their `names`, and the `flow` between them.

mod assignments;
mod flow;
mod names;
mod shader;
mod statement;

use std::collections::BTreeSet;

use field_diagnostic::{Diagnostic, suggest};
use field_spirv::{Module, Result};

pub(crate) use self::assignments::Assignment;
pub(crate) use self::flow::Flow;
pub(crate) use self::shader::Shader;
use crate::{Sources, Spot};

pub(crate) struct Survey<'a> {
    pub(crate) shader: Shader<'a>,
    /// In the order of the code.
    pub(crate) assignments: Vec<Assignment>,
}

impl<'a> Survey<'a> {
    pub(crate) fn new(module: &'a Module, sources: &Sources) -> Result<Self> {
        let shader = Shader::new(module)?;
        Ok(Self { assignments: assignments::find(&shader, sources), shader })
    }

    /// The assignments on a spot's line, by index, each with the name that picks it. A word of StackSL that stands there
    /// several times is `word#1`, `word#2` and so on.
    pub(crate) fn on_line(&self, spot: &Spot, sources: &Sources) -> Vec<(usize, String)> {
        let line = spot.line_in(sources);
        let in_file = self.assignments.iter().enumerate().filter(|(_, it)| *it.place.file == *spot.file());
        let mut found = Vec::new();
        for (index, assignment) in in_file {
            let labels = assignment.labels(sources).into_iter().filter(|label| Some(label.line) == line);
            found.extend(labels.map(|label| (label.column, index, label.name)));
        }
        found.sort();
        let numbered = |(column, index, name): &(Option<u32>, usize, String)| {
            let columns = BTreeSet::from_iter(found.iter().filter(|it| it.2 == *name).map(|it| it.0));
            let nth = columns.range(..=column).count();
            (*index, if columns.len() > 1 { format!("{name}#{nth}") } else { name.clone() })
        };
        found.iter().map(numbered).collect()
    }

    /// The assignments of the one value that a spot names. There are none if the line has no value in this stage.
    pub(crate) fn value_at(&self, spot: &Spot, sources: &Sources) -> Result<Vec<usize>> {
        let found = self.on_line(spot, sources);
        let mut names: Vec<&str> = Vec::new();
        for (_, name) in &found {
            names.extend((!names.contains(&&**name)).then_some(&**name));
        }
        let is_stack = sources.words.contains_key(spot.file());
        let name = match (spot.name(), &names[..]) {
            (_, []) => return Ok(Vec::new()),
            // A line of StackSL stands for what it leaves on top.
            (None, _) if is_stack => return Ok(Vec::from_iter(found.last().map(|(index, _)| *index))),
            (None, [only]) => only,
            (None, _) => {
                let (listed, first) = (names.join("`, `"), spot.clone().named(names[0]));
                return Err(at(spot, format_args!("it has the values `{listed}`; name one, as in {first}")));
            }
            (Some(wanted), _) if names.contains(&&*format!("{wanted}#2")) => {
                let second = spot.clone().named(format!("{wanted}#2"));
                return Err(at(
                    spot,
                    format_args!("it has `{wanted}` more than once; say which, as in {second}"),
                ));
            }
            (Some(wanted), _) => choose(wanted, &names).ok_or_else(|| {
                at(spot, format_args!("it has no value `{wanted}`{}", suggest(wanted, names.iter().copied())))
            })?,
        };
        let mut indices =
            Vec::from_iter(found.iter().filter(|(_, its)| its == name).map(|(index, _)| *index));
        // A line's sites of one name can differ in type, if a macro or a block declares it twice.
        let shape = |&index: &usize| (self.assignments[index].kind, self.assignments[index].lanes);
        let first_shape = indices.first().map(shape);
        indices.retain(|index| Some(shape(index)) == first_shape);
        Ok(indices)
    }
}

/// The name itself, whatever its spaces, or else the only one that has it as a word.
fn choose<'a>(wanted: &str, names: &[&'a str]) -> Option<&'a str> {
    let squeezed = |text: &str| text.replace(' ', "");
    let is_same = |name: &&str| squeezed(name) == squeezed(wanted);
    let has_word = |name: &&str| statement::has_word(name.split('[').next().unwrap_or_default(), wanted);
    let near = Vec::from_iter(names.iter().copied().filter(has_word));
    names.iter().copied().find(is_same).or(near.first().copied().filter(|_| near.len() == 1))
}

pub(crate) fn at(spot: &Spot, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(why).in_file(spot.file()).on_line(spot.line() as usize)
}
