//! Runs a program on a stack of nodes, which inlines its calls and leaves a graph.

use std::collections::HashMap;

use crate::{
    Severity, Span,
    cpu::{self, MOST_OCTAVES},
    graph::{Graph, Node, NodeId},
    limits,
    report::Findings,
    resolve::{Body, Code, Op},
    text,
    text::{quoted, values},
    words::{Action, Word},
};

/// `code` must have passed [`crate::effects::check`], which bounds the time and the recursion here.
pub(crate) fn expand(code: Code, findings: &mut Findings) -> Option<Graph> {
    let mut machine = Machine {
        code: &code,
        findings,
        nodes: Vec::new(),
        ids: HashMap::new(),
        stack: Vec::new(),
        tops: Vec::new(),
        outermost_call: None,
    };
    let input = machine.node(Node::Input, text::START);
    machine.stack.push(input);
    machine.run(&code.main)?;
    let Machine { nodes, stack, tops, .. } = machine;
    let Some(&result) = stack.last() else {
        let last = code.main.ops.last().map_or(text::START, |op| op.1);
        findings.error(last, || "the program ends with an empty stack, so it has no result".into());
        return None;
    };
    let mut graph = Graph { nodes, literals: code.literals, externals: code.externals, tops };
    note_unused(&graph, result, findings);
    graph.prune(result);
    check_octaves(&graph, findings);
    check_size(&graph, findings);
    Some(graph)
}

fn note_unused(graph: &Graph, result: NodeId, findings: &mut Findings) {
    let mut used = vec![false; graph.nodes.len()];
    used[result] = true;
    graph.nodes.iter().flat_map(|(node, _)| node.operands()).for_each(|&operand| used[operand] = true);
    let mut unused = graph.nodes.iter().zip(used).filter(|((node, _), used)| !used && *node != Node::Input);
    if let Some(((_, span), _)) = unused.next() {
        findings.add(Severity::Note, *span, || match 1 + unused.count() {
            1 => "1 value was computed and never used; it is left out of the GLSL".into(),
            count => format!("{count} values were computed and never used; they are left out of the GLSL"),
        });
    }
}

fn check_octaves(graph: &Graph, findings: &mut Findings) {
    for id in graph.nodes.iter().filter_map(|(node, _)| node.octaves()) {
        if let Some([asked, ..]) = graph.number(id)
            && cpu::octaves(asked) as f32 != asked
        {
            findings.warn(graph.nodes[id].1, || {
                let taken = cpu::octaves(asked);
                format!(
                    "an octave count is a whole number from 1 to {MOST_OCTAVES}, so this counts as {taken}"
                )
            });
        }
    }
}

/// Drivers take minutes over shaders much larger than these.
fn check_size(graph: &Graph, findings: &mut Findings) {
    let (mut operations, mut samples) = (0, 0);
    for (node, span) in &graph.nodes {
        operations += usize::from(!node.operands().is_empty());
        samples += graph.noise_samples(node);
        let (limit, unit) = if operations > limits::OPERATIONS {
            (limits::OPERATIONS, "operations")
        } else if samples > limits::NOISE_SAMPLES {
            (limits::NOISE_SAMPLES, "noise samples")
        } else {
            continue;
        };
        return findings.error(*span, || {
            format!("the program is too large: it passes the limit of {limit} {unit} here")
        });
    }
}

struct Machine<'a, 't> {
    code: &'a Code,
    findings: &'a mut Findings<'t>,
    nodes: Vec<(Node, Span)>,
    ids: HashMap<Node, NodeId>,
    stack: Vec<NodeId>,
    tops: Vec<(Span, NodeId)>,
    /// The call in the main program that is being inlined.
    outermost_call: Option<Span>,
}

impl Machine<'_, '_> {
    fn node(&mut self, node: Node, span: Span) -> NodeId {
        *self.ids.entry(node).or_insert_with_key(|node| {
            self.nodes.push((node.clone(), span));
            self.nodes.len() - 1
        })
    }

    fn push(&mut self, node: Node, span: Span) {
        let id = self.node(node, span);
        self.stack.push(id);
    }

    fn refuse<T>(&mut self, span: Span, fault: &str) -> Option<T> {
        let named = |span| quoted(self.findings.spelling(span));
        let call = self.outermost_call.map(|call| format!(", in the call of {} at {call}", named(call)));
        let message = format!("{} {fault}{}", named(span), call.unwrap_or_default());
        self.findings.error(span, || message);
        None
    }

    /// The top `count` values, deepest first.
    fn take(&mut self, count: usize, span: Span) -> Option<Vec<NodeId>> {
        let Some(first) = self.stack.len().checked_sub(count) else {
            let held = match self.stack.len() {
                0 => "is empty".to_owned(),
                held => format!("holds only {held}"),
            };
            return self.refuse(span, &format!("takes {}, but the stack {held}", values(count as i64)));
        };
        Some(self.stack.split_off(first))
    }

    fn run(&mut self, body: &Body) -> Option<()> {
        let input = self.stack.last().copied();
        let mut marks = vec![0; body.marks];
        for &(op, span) in &body.ops {
            match op {
                Op::Literal(index) => self.push(Node::Literal(index), span),
                Op::External(index, None) => self.push(Node::External(index), span),
                Op::External(index, Some(swizzle)) => {
                    let whole = self.node(Node::External(index), span);
                    self.push(Node::Swizzle(whole, swizzle), span);
                }
                Op::Swizzle(swizzle) => {
                    let operand = self.take(1, span)?[0];
                    self.push(Node::Swizzle(operand, swizzle), span);
                }
                Op::Word(word, operands) => self.word(word, operands, input, span)?,
                Op::Call(index) => {
                    let outer = self.outermost_call;
                    self.outermost_call = outer.or(Some(span));
                    self.run(&self.code.definitions[index])?;
                    self.outermost_call = outer;
                }
                Op::Move(mark) => marks[mark] = self.take(1, span)?[0],
                Op::Copy(mark) => {
                    marks[mark] = self.take(1, span)?[0];
                    self.stack.push(marks[mark]);
                }
                Op::Push(mark) => self.stack.push(marks[mark]),
            }
            self.tops.extend(self.stack.last().map(|&top| (span, top)));
        }
        Some(())
    }

    fn word(&mut self, word: &'static Word, given: usize, input: Option<NodeId>, span: Span) -> Option<()> {
        let mut operands = self.take(given, span)?;
        match word.action {
            Action::Constant(value) => self.push(Node::Constant(value.to_bits()), span),
            Action::Shuffle(order) => self.stack.extend(order.iter().map(|&place| operands[place])),
            Action::Input | Action::OfInput(_) => {
                let input = input.or_else(|| self.refuse(span, "has no value: the stack was empty"))?;
                match word.action {
                    Action::Input => self.stack.push(input),
                    _ => self.push(Node::Apply(word, vec![input]), span),
                }
            }
            Action::Compute(_) => {
                for default in &word.defaults[given - word.least_operands()..] {
                    operands.push(self.node(Node::Constant(default.to_bits()), span));
                }
                self.push(Node::Apply(word, operands), span);
            }
        }
        Some(())
    }
}
