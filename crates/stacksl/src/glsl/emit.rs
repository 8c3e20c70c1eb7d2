//! Writes the slot's function, one statement for each distinct value.

use std::collections::HashMap;

use super::{
    Glsl,
    knobs::{KnobPlace, KnobTable},
    library::NeededHelpers,
};
use crate::{
    Error, Span,
    cpu::{self, Vec4},
    externals::External,
    graph::{Graph, Node, NodeId},
    swizzle::Swizzle,
    text::{is_identifier, is_identifier_char},
    words::Word,
};

const LANES: [&str; 4] = ["x", "y", "z", "w"];

pub(crate) fn lower(
    graph: &Graph,
    slot: &str,
    capacity: usize,
    read_knobs: &dyn Fn(usize) -> String,
    read_apart: Option<&dyn Fn(&str) -> String>,
) -> Result<Glsl, Error> {
    let input = format!("{slot}_in");
    let is_reserved =
        ["gl_", "GL_", "ssl_", "stacksl_", "STACKSL_"].iter().any(|start| input.starts_with(start));
    if !is_identifier(slot) || is_reserved {
        return Err(Error::SlotName(slot.to_owned()));
    }
    let layout = KnobTable::new(graph, capacity);
    let mut emitter = Emitter {
        graph,
        helpers: NeededHelpers::default(),
        statements: Vec::new(),
        variables: HashMap::new(),
        values: Vec::new(),
    };
    for (id, (node, span)) in graph.nodes.iter().enumerate() {
        let value = match node {
            Node::Input => Operand::variable(&input),
            Node::Constant(bits) => Operand::number([f32::from_bits(*bits); 4]),
            Node::Literal(index) => match layout.places.get(&id) {
                Some(&place) => emitter.knob(place, read_knobs(place.index), *span),
                None => Operand::number(graph.literals[*index].value),
            },
            Node::External(index) => emitter
                .assign(external(&graph.externals[*index], read_apart.unwrap_or(&str::to_owned)), *span),
            Node::Swizzle(of, lanes) => emitter.assign(swizzle(&emitter.values[*of].vector, *lanes), *span),
            Node::Apply(word, operands) => emitter.apply(word, operands, node.octaves(), *span),
        };
        emitter.values.push(value);
    }

    let result = emitter.values.last().map_or("vec4(0.0)", |value| &value.vector);
    let mut lines = emitter.helpers.lines;
    lines.push((format!("vec4 {slot}(vec4 {input}) {{"), None));
    lines.extend(emitter.statements);
    // Every value has one, so that the code stays the same when words such as `dup` and `swap` change.
    let (top, is_apart) = (|node: NodeId| format!("ssl_top{node}"), read_apart.is_some());
    for (id, (node, value)) in graph.nodes.iter().zip(&emitter.values).enumerate().filter(|_| is_apart) {
        // The input comes from no word, so it borrows the place of one, which moves with the text.
        let (_, span) = graph.nodes.last().filter(|_| matches!(node.0, Node::Input)).unwrap_or(node);
        lines.push((format!("    vec4 {} = {};", top(id), value.vector), Some(*span)));
    }
    let tops = graph.tops.iter().filter(|_| is_apart).map(|&(word, node)| (word, top(node))).collect();
    lines.push((format!("    return {result};"), None));
    lines.push(("}".to_owned(), None));
    let (mut text, mut origins) = (String::new(), Vec::new());
    for (line, origin) in lines {
        // The caller's expression for a knob may span lines.
        origins.extend(line.split('\n').map(|_| origin));
        text.extend([&line, "\n"]);
    }
    Ok(Glsl { text, origins, tops, knobs: layout.knobs, table: layout.table })
}

/// How the GLSL refers to a node. Both forms bind as tightly as a name does, but for a leading minus.
#[derive(Clone)]
struct Operand {
    vector: String,
    x: String,
    is_number: bool,
}

impl Operand {
    fn variable(name: &str) -> Self {
        Self { vector: name.to_owned(), x: format!("{name}.x"), is_number: false }
    }

    fn number(value: Vec4) -> Self {
        let parts = value.map(float);
        let is_splat = parts.iter().all(|part| *part == parts[0]);
        let vector = format!("vec4({})", parts[..if is_splat { 1 } else { 4 }].join(", "));
        Self { vector, x: parts[0].clone(), is_number: true }
    }
}

/// The shortest digits that give this float, also in a compiler that reads them as a double first.
fn float(value: f32) -> String {
    let shortest = format!("{value:?}");
    if shortest.parse::<f64>().is_ok_and(|double| double as f32 == value) {
        shortest
    } else {
        format!("{value:.8e}")
    }
}

fn widened(expression: &str, components: usize) -> String {
    match components {
        2 => format!("vec4({expression}, 0.0, 1.0)"),
        3 => format!("vec4({expression}, 1.0)"),
        _ => format!("vec4({expression})"),
    }
}

fn external(external: &External, read: &dyn Fn(&str) -> String) -> String {
    let path = &read(&external.path);
    match external.components {
        // The inner conversion is the one form that 8-bit and 16-bit members allow.
        Some(1) => widened(&format!("float({path})"), 1),
        Some(count @ (2 | 3)) => widened(&format!("vec{count}({path})"), count.into()),
        _ => widened(path, 4),
    }
}

fn swizzle(vector: &str, swizzle: Swizzle) -> String {
    let letters: String = swizzle.lanes().iter().map(|&lane| LANES[usize::from(lane)]).collect();
    match letters.len() {
        4 => format!("{vector}.{letters}"),
        count => widened(&format!("{vector}.{letters}"), count),
    }
}

struct Emitter<'a> {
    graph: &'a Graph,
    helpers: NeededHelpers,
    statements: Vec<(String, Option<Span>)>,
    /// By expression, so that equal ones are written once.
    variables: HashMap<String, String>,
    /// By node.
    values: Vec<Operand>,
}

impl Emitter<'_> {
    fn assign(&mut self, expression: String, span: Span) -> Operand {
        Operand::variable(self.variables.entry(expression).or_insert_with_key(|expression| {
            let name = format!("ssl_{}", self.statements.len() + 1);
            self.statements.push((format!("    vec4 {name} = {expression};"), Some(span)));
            name
        }))
    }

    fn knob(&mut self, place: KnobPlace, read: String, span: Span) -> Operand {
        let entry = self.assign(read, span);
        let Some(lane) = place.lane else { return entry };
        let x = format!("{}.{}", entry.vector, LANES[lane]);
        Operand { vector: format!("vec4({x})"), x, is_number: false }
    }

    fn apply(&mut self, word: &Word, operands: &[NodeId], octaves: Option<NodeId>, span: Span) -> Operand {
        let (template, names) = word.glsl();
        let mut template = template.to_owned();
        let mut values: Vec<Operand> = operands.iter().map(|&id| self.values[id].clone()).collect();
        // The GLSL compiler would fold an expression of numbers alone in double precision.
        if values.iter().all(|value| value.is_number) {
            values[0] = self.assign(values[0].vector.clone(), span);
        }
        if let Some(id) = octaves {
            template = match self.graph.number(id).map(|count| cpu::octaves(count[0])) {
                Some(count) => template.replace("{octaves}", &count.to_string()),
                None => template.replace("{octaves}", "stacksl_octaves({octaves}.x)"),
            };
        }
        self.helpers.require(&template, span);
        self.assign(fill(&template, &names, &values), span)
    }
}

/// Replaces each `{name}` with that operand.
fn fill(template: &str, names: &[&str], values: &[Operand]) -> String {
    let mut filled = String::new();
    for piece in template.split('{') {
        let operand = piece
            .split_once('}')
            .and_then(|(name, rest)| Some((&values[names.iter().position(|known| *known == name)?], rest)));
        let Some((value, rest)) = operand else {
            filled += piece;
            continue;
        };
        match rest.strip_prefix(".x").filter(|after| !after.starts_with(is_identifier_char)) {
            Some(after) => filled.extend([&value.x, after]),
            None => filled.extend([&value.vector, rest]),
        }
    }
    filled
}
