//! From instructions to lines. The map lives in the module, as `OpLine`, so an edit cannot leave it behind.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use spirv::Op;

use crate::instruction::split_string;
use crate::{Diagnostic, Id, Instruction, Module, string_words};

/// Instructions of `NonSemantic.Shader.DebugInfo`.
#[cfg(feature = "grammar")]
const DEBUG_SOURCE: u32 = 35;
#[cfg(feature = "grammar")]
const DEBUG_LINE: u32 = 103;
#[cfg(feature = "grammar")]
const DEBUG_NO_LINE: u32 = 104;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The name of the shader, include, property or slot.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
}

impl Place {
    /// Puts a diagnostic here.
    pub fn locate(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.in_file(&*self.file).on_line(self.line as usize)
    }
}

/// The place of each instruction of a module, as it was when the map was made.
#[derive(Clone, Debug)]
pub struct SourceMap(Vec<Option<Place>>);

impl SourceMap {
    /// Reads the lines of any module, whichever compiler wrote them.
    pub fn new(module: &Module) -> Self {
        let (files, mut current) = (module.strings(), None);
        let place = |instruction: &Instruction| {
            if instruction.is_line() {
                current = place_of_line(instruction, &files);
            }
            if ends_a_line(instruction) { current.take() } else { current.clone() }
        };
        Self(module.instructions.iter().map(place).collect())
    }

    /// Where the instruction with this index in [`Module::instructions`] came from. Spliced helpers have no place.
    pub fn place(&self, instruction: usize) -> Option<&Place> {
        self.0.get(instruction)?.as_ref()
    }
}

impl Module {
    /// Where its entry point's function begins, if it has lines.
    #[doc(hidden)]
    pub fn place_of_main(&self) -> Option<Place> {
        let (mut main, map) = (self.function(self.entry_point().ok()?.function)?, SourceMap::new(self));
        main.instructions.find_map(|index| map.place(index).cloned())
    }

    /// The files that its lines name, each once.
    pub fn files(&self) -> Vec<Arc<str>> {
        let (strings, mut seen) = (self.strings(), HashSet::new());
        let files = self.all(Op::Line).filter_map(<[u32]>::first).filter(|&&file| seen.insert(file));
        files.filter_map(|file| strings.get(file).cloned()).collect()
    }

    /// Gives each line another place, or none. The texts of the sources are dropped, since they would no longer fit.
    #[doc(hidden)]
    pub fn move_lines(&mut self, mut moved: impl FnMut(&Place) -> Option<Place>) {
        let (old_files, mut new_files) = (self.strings(), Vec::<(Arc<str>, Id)>::new());
        let mut instructions = std::mem::take(&mut self.instructions);
        drop_sources(&mut instructions);
        for line in instructions.iter_mut().filter(|it| it.is(Op::Line)) {
            *line = match place_of_line(line, &old_files).and_then(|place| moved(&place)) {
                Some(Place { file, line }) => {
                    let known = new_files.iter().rfind(|(known, _)| *known == file).map(|(_, id)| *id);
                    let id = known.unwrap_or_else(|| new_files.push_mut((file, self.fresh_id())).1);
                    Instruction::new(Op::Line, &[id, line, 0])
                }
                None => Instruction::new(Op::NoLine, &[]),
            };
        }
        self.instructions = instructions;
        let declaration = |(file, id): (Arc<str>, Id)| {
            Instruction::new(Op::String, &[vec![id], string_words(&file)].concat())
        };
        self.declare_all(new_files.into_iter().map(declaration));
    }

    /// Removes every line, and the names and texts of the sources. The names of variables and functions stay.
    pub fn strip_lines(&mut self) {
        drop_sources(&mut self.instructions);
        self.instructions.retain(|instruction| !instruction.is_line());
    }

    /// The words that a driver gets: those that [`strip_lines`](Self::strip_lines) would leave.
    pub fn words_without_lines(&self) -> Vec<u32> {
        let mut stripped = self.clone();
        stripped.strip_lines();
        stripped.words()
    }

    /// Turns the lines of these sets of `NonSemantic.Shader.DebugInfo` instructions into `OpLine`.
    #[cfg(feature = "grammar")]
    pub(crate) fn make_lines_plain(&mut self, sets: &[Id]) {
        let numbers: HashMap<Id, u32> =
            self.all(Op::Constant).filter_map(|it| Some((*it.get(1)?, *it.get(2)?))).collect();
        let mut files = HashMap::new();
        for instruction in self.instructions.iter_mut().filter(|it| it.is(Op::ExtInst)) {
            match instruction.operands[..] {
                [_, _, set, ..] if !sets.contains(&set) => {}
                [_, source, _, DEBUG_SOURCE, file, ..] => _ = files.insert(source, file),
                [_, _, _, DEBUG_LINE, source, line, ..] => {
                    if let (Some(&file), Some(&line)) = (files.get(&source), numbers.get(&line)) {
                        *instruction = Instruction::new(Op::Line, &[file, line, 0]);
                    }
                }
                [_, _, _, DEBUG_NO_LINE] => *instruction = Instruction::new(Op::NoLine, &[]),
                _ => {}
            }
        }
    }

    fn strings(&self) -> HashMap<Id, Arc<str>> {
        let strings = self.all(Op::String).filter_map(<[u32]>::split_first);
        strings.map(|(&id, text)| (id, split_string(text).0.into())).collect()
    }
}

fn place_of_line(line: &Instruction, files: &HashMap<Id, Arc<str>>) -> Option<Place> {
    let &[file, line, ..] = &line.operands[..] else { return None };
    Some(Place { file: files.get(&file)?.clone(), line })
}

/// A line holds until the end of its block.
fn ends_a_line(instruction: &Instruction) -> bool {
    let terminators = Op::Branch as u16..=Op::Unreachable as u16;
    terminators.contains(&instruction.opcode)
        || instruction.is(Op::TerminateInvocation)
        || instruction.is(Op::FunctionEnd)
}

/// Only an extended instruction, such as a print, has another use for a string.
fn drop_sources(instructions: &mut Vec<Instruction>) {
    let extended =
        instructions.iter().filter(|it| it.is(Op::ExtInst) || it.is(Op::ExtInstWithForwardRefsKHR));
    let used: HashSet<Id> = extended.flat_map(|it| it.operands.iter().skip(4)).copied().collect();
    instructions.retain_mut(|instruction| match instruction.op() {
        Some(Op::Source) => {
            // Its language and version.
            instruction.operands.truncate(2);
            true
        }
        Some(Op::String) => instruction.operands.first().is_some_and(|id| used.contains(id)),
        Some(Op::SourceContinued | Op::ModuleProcessed) => false,
        _ => true,
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_that_are_extended_instructions_become_plain() {
        let (set, file, seven, source, ty) = (1, 2, 3, 4, 5);
        let named = |op, id, text| Instruction::new(op, &[vec![id], string_words(text)].concat());
        let mut module = Module::new(&[spirv::MAGIC_NUMBER, 0x0001_0300, 0, 10, 0]).unwrap();
        module.instructions = vec![
            named(Op::ExtInstImport, set, "NonSemantic.Shader.DebugInfo.100"),
            named(Op::String, file, "a.slang"),
            Instruction::new(Op::Constant, &[ty, seven, 7]),
            Instruction::new(Op::ExtInst, &[ty, source, set, DEBUG_SOURCE, file]),
            Instruction::new(Op::ExtInst, &[ty, 6, set, DEBUG_LINE, source, seven, seven, seven, seven]),
            Instruction::new(Op::Nop, &[]),
            Instruction::new(Op::ExtInst, &[ty, 7, set, DEBUG_NO_LINE]),
            Instruction::new(Op::Nop, &[]),
        ];
        module.remove_debug_instructions();
        let (map, all) = (SourceMap::new(&module), module.instructions.iter().enumerate());
        let places = all.filter(|(_, it)| it.is(Op::Nop)).map(|(index, _)| map.place(index).cloned());
        assert!(places.eq([Some(Place { file: "a.slang".into(), line: 7 }), None]));
        assert_eq!(module.all(Op::ExtInst).count(), 0);
    }
}
