use crate::{
    Error, Externals, Glsl, Report,
    cpu::{Vec4, widen},
    effects, expand,
    externals::External,
    glsl,
    graph::{Graph, Node},
    lex, limits, parse,
    report::Findings,
    resolve,
    text::START,
};

/// Checks a program. It needs no device, and gives the same report as [`Program::compile`].
pub fn check(text: &str, externals: &Externals) -> Report {
    Program::compile(text, externals).map_or_else(|report| report, |program| program.report)
}

/// A program with no errors, ready to lower to GLSL or to run on the CPU.
#[derive(Clone, Debug)]
pub struct Program {
    graph: Graph,
    report: Report,
}

impl Program {
    /// Compiles a program. One that is blank, or all comments, gives zero.
    ///
    /// # Errors
    /// The report, when it has errors. Otherwise it is in [`Self::report`].
    pub fn compile(text: &str, externals: &Externals) -> Result<Self, Report> {
        let mut findings = Findings::new(text);
        let graph = build(text, externals, &mut findings);
        let report = findings.finish();
        match graph {
            Some(graph) if !report.has_errors() => Ok(Self { graph, report }),
            _ => Err(report),
        }
    }

    /// Its problems, warnings and notes.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The paths of the push constants that its result depends on, such as `pc.knobs`.
    pub fn externals(&self) -> impl Iterator<Item = &str> {
        self.graph.nodes.iter().filter_map(|(node, _)| match node {
            Node::External(index) => Some(self.graph.externals[*index].path.as_str()),
            _ => None,
        })
    }

    /// Runs it on the CPU, in 32-bit floats. `externals` gives the one to four components of each push
    /// constant that it reads: `&[("pc.dt", &[0.25])]`.
    ///
    /// # Errors
    /// If it reads a push constant that is not given, or is given with the wrong number of components.
    pub fn eval(&self, input: [f32; 4], externals: &[(&str, &[f32])]) -> Result<[f32; 4], Error> {
        let mut values: Vec<Vec4> = Vec::with_capacity(self.graph.nodes.len());
        for (node, _) in &self.graph.nodes {
            values.push(match node {
                Node::Input => input,
                Node::Constant(bits) => [f32::from_bits(*bits); 4],
                Node::Literal(index) => self.graph.literals[*index].value,
                Node::External(index) => read(&self.graph.externals[*index], externals)?,
                Node::Swizzle(operand, swizzle) => swizzle.apply(values[*operand]),
                Node::Apply(word, operands) => {
                    word.eval(std::array::from_fn(|i| operands.get(i).map_or([0.0; 4], |&id| values[id])))
                }
            });
        }
        Ok(values.pop().unwrap_or_default())
    }

    /// Lowers it to `vec4 SLOT(vec4 SLOT_in)`, with its numbers written into the code.
    ///
    /// # Errors
    /// If `slot` cannot name a GLSL function.
    pub fn to_glsl(&self, slot: &str) -> Result<Glsl, Error> {
        self.to_glsl_with_knobs(slot, 0, |_| String::new())
    }

    /// Lowers it so that its numbers are read at run time from a table of up to `capacity` vec4s, where
    /// `read(i)` is the GLSL expression for entry `i`. Fill the table from [`Glsl::knob_table`].
    ///
    /// Programs that differ only in those numbers, in comments or in spacing give the same text. Octave
    /// counts, and numbers that do not fit in the table, are written into the code.
    ///
    /// # Errors
    /// If `slot` cannot name a GLSL function.
    pub fn to_glsl_with_knobs(
        &self,
        slot: &str,
        capacity: usize,
        read: impl Fn(usize) -> String,
    ) -> Result<Glsl, Error> {
        glsl::lower(&self.graph, slot, capacity, &read, None)
    }

    /// As [`Self::to_glsl_with_knobs`], for GLSL that does not see the push block: `external(path)` is the expression
    /// for that member. It also copies each value to a variable, for an inspector: see [`Glsl::tops`].
    #[doc(hidden)]
    pub fn to_glsl_apart(
        &self,
        slot: &str,
        capacity: usize,
        read: impl Fn(usize) -> String,
        external: impl Fn(&str) -> String,
    ) -> Result<Glsl, Error> {
        glsl::lower(&self.graph, slot, capacity, &read, Some(&external))
    }
}

fn build(text: &str, externals: &Externals, findings: &mut Findings) -> Option<Graph> {
    if text.len() > limits::TEXT_BYTES {
        let (length, limit) = (text.len(), limits::TEXT_BYTES);
        findings
            .error(START, || format!("the program is too long: {length} bytes, and the limit is {limit}"));
        return None;
    }
    let tokens = lex::lex(text, findings);
    if tokens.is_empty() {
        let zero = (Node::Constant(0), START);
        return Some(Graph {
            nodes: vec![zero],
            literals: Vec::new(),
            externals: Vec::new(),
            tops: Vec::new(),
        });
    }
    let outline = parse::parse(tokens, findings);
    let code = resolve::resolve(&outline, externals, findings);
    effects::check(&code, findings);
    if findings.has_errors() {
        return None;
    }
    expand::expand(code, findings)
}

fn read(external: &External, given: &[(&str, &[f32])]) -> Result<Vec4, Error> {
    let path = &external.path;
    let (_, parts) =
        given.iter().find(|(name, _)| name == path).ok_or_else(|| Error::MissingExternal(path.clone()))?;
    let fits =
        external.components.map_or((1..=4).contains(&parts.len()), |count| parts.len() == count.into());
    fits.then(|| widen(parts)).ok_or_else(|| Error::ExternalSize(path.clone()))
}
