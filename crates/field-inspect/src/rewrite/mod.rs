//! Writes a plan's code into a stage. It needs no device.
//!
//! The shader's own functions only gain calls, one for each hook. A hook keeps its values in `cells`, or `fold`s them
//! into those. `record` adds them to the device's memory, on the spot or when the invocation ends, or else a `table` does.

mod cells;
mod fold;
mod numbers;
mod record;
mod table;

use std::cell::RefCell;
use std::collections::BTreeMap;

use field_spirv::code::{Code, Taken};
use field_spirv::spirv::ExecutionModel;
use field_spirv::{Diagnostic, EmbeddedHelpers, Id, Instruction, Module, Op, Result, string_words};

use self::cells::Held;
use self::table::TableIds;
use crate::layout::{Layout, Row};
use crate::plan::{Batch, Hook, Plan, StagePlan, Timing, discards};
use crate::survey::Survey;

static COMPUTE: EmbeddedHelpers = EmbeddedHelpers::new(include_bytes!("../../generated/helpers.comp.spv"));
static VERTEX: EmbeddedHelpers = EmbeddedHelpers::new(include_bytes!("../../generated/helpers.vert.spv"));
static FRAGMENT: EmbeddedHelpers = EmbeddedHelpers::new(include_bytes!("../../generated/helpers.frag.spv"));
static WIDE: EmbeddedHelpers = EmbeddedHelpers::new(include_bytes!("../../generated/wide.comp.spv"));

/// A guard trusts the functions whose names start as that of the address does.
const PREFIX: &str = "fieldInspect";
const ALWAYS: [&str; 3] = ["Begin", "IsRecording", "Stop"];
const FOR_FOLDING: [&str; 3] = ["BeginLuck", "IsPicked", "AddSize"];
const FOR_RECORDING: [&str; 12] = [
    "AddSize",
    "Arrive",
    "Known",
    "Take",
    "CountFlaws",
    "Widen",
    "OwnShard",
    "Ticket",
    "DrawLevel",
    "ReserveClean",
    "ReserveFlawed",
    "Keep",
];
const FOR_PAGES: [&str; 2] = ["RecordPages", "CheckLoops"];
const FOR_CAPTURES: [&str; 2] = ["BeginCaptures", "Capture"];
const FOR_TRAILS: [&str; 3] = ["BeginTrail", "Follow", "EndTrail"];

struct Writer<'a> {
    code: Code,
    plan: &'a Plan,
    layout: Layout,
    stage: &'a StagePlan,
    table: TableIds,
    /// The program's table, which the stage adds to.
    rows: RefCell<&'a mut Vec<Row>>,
    /// The batches that wait for the invocation's end.
    waiting: RefCell<Vec<(&'a Batch, Held)>>,
}

/// A value that a hook is given, with its type.
type Argument = (Id, Id);

/// Each stage with its hooks, and the rows of the table that they share.
pub(crate) fn rewrite_all(
    surveys: &[Survey<'_>],
    plan: &Plan,
    stages: &[StagePlan],
) -> Result<(Vec<Module>, Vec<Row>)> {
    let (mut modules, mut rows) = (Vec::new(), Vec::new());
    for (survey, stage) in surveys.iter().zip(stages) {
        modules.push(match stage.hooks.is_empty() {
            true => survey.shader.module.clone(),
            false => rewrite(survey, plan, stage, &mut rows)?,
        });
    }
    Ok((modules, rows))
}

fn rewrite(survey: &Survey<'_>, plan: &Plan, stage: &StagePlan, rows: &mut Vec<Row>) -> Result<Module> {
    let (shader, mut module) = (&survey.shader, with_helpers(survey, stage)?);
    let (table, rows, waiting) =
        (TableIds::find(&mut module, stage.shares_loop), rows.into(), RefCell::default());
    let writer = Writer { code: Code::new(module), plan, layout: plan.layout, stage, table, rows, waiting };
    let code = &writer.code;

    let (finish, mut hooks) = (writer.new_function("finish"), BTreeMap::<usize, Vec<_>>::new());
    for hook in &stage.hooks {
        hooks.entry(hook.before).or_default().push((hook, writer.new_function("hook")));
    }
    let mut called = Vec::new();
    for (at, instruction) in shader.functions.iter().flat_map(|function| shader.code_of(function)) {
        for &(hook, function) in hooks.get(&at).into_iter().flatten() {
            let values = hook.arguments.iter().map(|&index| survey.assignments[index].fetch(code));
            let (values, types): (Vec<_>, Vec<_>) =
                values.chain(hook.condition.map(|it| (it, code.bools(1)))).unzip();
            code.op(Op::FunctionCall, code.void(), &[vec![function], values].concat());
            called.push((hook, function, types));
        }
        if discards(instruction) {
            code.op(Op::FunctionCall, code.void(), &[finish]);
            writer.call("Stop", &[]);
        }
        code.copy(instruction);
    }
    for (hook, function, types) in called {
        code.function_of(function, code.void(), &types, |parameters| {
            writer.hook(hook, survey, &Vec::from_iter(parameters.iter().copied().zip(types.iter().copied())));
            None
        });
    }
    let pages = writer.write_pages();
    code.function(finish, code.void(), || {
        writer.finish(pages);
        None
    });
    let first_line = shader.module.function(shader.entry).and_then(|entry| {
        shader.code_of(&entry).map(|(_, instruction)| instruction).find(|it| it.is(Op::Line))
    });
    let entry = writer.new_entry(shader.entry, first_line, finish);

    let mut module = writer.code.finish(&Vec::from_iter(
        shader.functions.iter().map(|function| function.id).chain([writer.table.load_page]),
    ))?;

    for instruction in &mut module.instructions {
        match (instruction.op(), &mut instruction.operands[..]) {
            (Some(Op::EntryPoint), [_, function, ..])
            | (Some(Op::ExecutionMode | Op::ExecutionModeId), [function, ..]) => *function = entry,
            _ => {}
        }
    }
    Ok(module)
}

fn with_helpers(survey: &Survey<'_>, stage: &StagePlan) -> Result<Module> {
    let mut module = survey.shader.module.clone();
    let own = match survey.shader.model {
        _ if module.all(Op::EntryPoint).count() > 1 => {
            return Err(refusal("it has more than one entry point"));
        }
        Some(ExecutionModel::GLCompute) => &COMPUTE,
        Some(ExecutionModel::Vertex) => &VERTEX,
        Some(ExecutionModel::Fragment) => &FRAGMENT,
        _ => return Err(refusal("it is not a compute, vertex or fragment shader")),
    };
    let batches = || stage.hooks.iter().flat_map(|hook| &hook.batches);
    let passing = if stage.shares_loop { &["RecordGiven"] } else { &["RecordPassed"] };
    let wanted: [(&[&str], bool); 7] = [
        (&ALWAYS, true),
        (&FOR_FOLDING, batches().any(|batch| batch.timing == Timing::Folded)),
        (&FOR_RECORDING, batches().any(|batch| !batch.is_in_table)),
        (passing, batches().any(|batch| batch.is_in_table && batch.timing == Timing::AtOnce)),
        (&FOR_PAGES, batches().any(|batch| batch.is_in_table && batch.timing != Timing::AtOnce)),
        (&FOR_CAPTURES, stage.hooks.iter().any(|hook| !hook.captured.is_empty())),
        (&FOR_TRAILS, stage.hooks.iter().any(|hook| !hook.followed.is_empty())),
    ];
    let names = wanted.into_iter().filter(|(_, is_wanted)| *is_wanted).flat_map(|(names, _)| names);
    let names = Vec::from_iter(names.copied().map(helper));
    module.splice(own.fit_for(&module)?, &Vec::from_iter(names.iter().map(String::as_str)))?;
    if batches().flat_map(|batch| &batch.members).any(|(_, value)| value.kind.is_wide()) {
        module.splice(WIDE.fit_for(&module)?, &["fieldInspectWidenWide"])?;
    }
    Ok(module)
}

fn helper(name: &str) -> String {
    format!("{PREFIX}{name}")
}

pub(crate) fn refusal(why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format_args!("it cannot be inspected, because {why}"))
}

impl<'a> Writer<'a> {
    fn call(&self, name: &str, arguments: &[Id]) -> Id {
        self.code.call(&helper(name), arguments)
    }

    /// A word's place in the program's memory, or a small number.
    fn uint(&self, number: usize) -> Id {
        self.code.uint(number as u32)
    }

    fn new_function(&self, name: &str) -> Id {
        let id = self.code.fresh_id();
        self.code.declare(Op::Name, &[vec![id], string_words(&format!("{PREFIX}_{name}"))].concat());
        id
    }

    fn if_recording(&self, body: impl FnOnce()) {
        self.code.when(Some(self.call("IsRecording", &[])), Taken::Mostly, body);
    }

    fn follows(&self) -> bool {
        self.stage.hooks.iter().any(|hook| !hook.followed.is_empty())
    }

    /// It has a line, since a guard tells a shader's own functions from spliced ones by that.
    fn new_entry(&self, old: Id, line: Option<&Instruction>, finish: Id) -> Id {
        let (code, entry) = (&self.code, self.code.fresh_id());
        code.function(entry, code.void(), || {
            line.into_iter().for_each(|line| code.copy(line));
            self.call("Begin", &[]);
            if let Some(record) = self
                .stage
                .invocations
                .filter(|_| self.waiting.borrow().iter().any(|(_, held)| held.has_picks()))
            {
                self.if_recording(|| _ = self.call("BeginLuck", &[self.uint(self.layout.record(record))]));
            }
            if self.stage.hooks.iter().any(|hook| !hook.captured.is_empty()) {
                self.call("BeginCaptures", &[code.uint(self.plan.capture_words[self.stage.stage])]);
            }
            if self.follows() {
                self.call("BeginTrail", &[]);
            }
            code.op(Op::FunctionCall, code.void(), &[old]);
            code.op(Op::FunctionCall, code.void(), &[finish]);
            None
        });
        entry
    }

    fn hook(&self, hook: &'a Hook, survey: &Survey<'_>, arguments: &[Argument]) {
        let code = &self.code;
        let words_of = |position: usize| {
            let assignment = &survey.assignments[hook.arguments[position]];
            self.words(arguments[position], assignment.kind, assignment.lanes)
        };
        code.when(
            hook.condition.and(arguments.last()).map(|&(condition, _)| condition),
            Taken::Mostly,
            || {
                for batch in &hook.batches {
                    let members =
                        Vec::from_iter(batch.members.iter().map(|&(position, _)| words_of(position)));
                    if batch.timing == Timing::AtOnce {
                        let record = if batch.is_in_table { Self::pass_to_table } else { Self::record_once };
                        self.if_recording(|| record(self, batch, &members));
                        continue;
                    }
                    let held = Held::new(code, batch);
                    if batch.timing == Timing::Folded {
                        self.fold(batch, &held, &members);
                    } else {
                        held.runs.store(code, code.uint(1));
                        let cells = held.values.iter().flat_map(|value| &value.words);
                        cells.zip(members.concat()).for_each(|(cell, word)| cell.store(code, word));
                    }
                    self.waiting.borrow_mut().push((batch, held));
                }
            },
        );
        for &(position, capture) in &hook.captured {
            let words = [vec![code.uint(1)], words_of(position)].concat();
            for (offset, four) in (self.plan.captures[capture].offset..).step_by(4).zip(words.chunks(4)) {
                self.call("Capture", &[code.uint(offset), self.uint(four.len()), self.padded(four)]);
            }
        }
        for &(position, site) in &hook.followed {
            let words = words_of(position);
            let (low, high) = words.split_at(words.len().min(4));
            let (trail, is_wide) =
                (self.uint(self.layout.trail(self.stage.stage)), self.boolean(!high.is_empty()));
            self.call("Follow", &[trail, self.uint(site), self.padded(low), is_wide, self.padded(high)]);
        }
    }

    /// `pages` has the arguments with which those are recorded.
    fn finish(&self, pages: Option<[Id; 3]>) {
        self.if_recording(|| {
            let waiting = self.waiting.borrow();
            self.record_held(&Vec::from_iter(waiting.iter().filter(|(batch, _)| !batch.is_in_table)));
            if let Some(pages) = pages {
                self.call("RecordPages", &pages);
                self.call("CheckLoops", &[]);
            }
        });
        if self.follows() {
            self.call("EndTrail", &[]);
        }
    }
}
