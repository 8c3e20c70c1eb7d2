//! A random shader, as a tree with one statement on each line. All its arithmetic is on integers, so it is exact.

use fastrand::Rng;

/// The lines before the first function.
const HEAD: &str = "#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uint results[]; };
uint state[3]; vec2 shown;
#define I gl_GlobalInvocationID.x
#define ODD(k) uintBitsToFloat(mix(mix(floatBitsToUint(float(int(k % 99u) - 40)), 0xff800000u, k % 13u == 0u), 0x7fc00000u, k % 11u == 0u))
";
pub(super) const VARIABLES: usize = 3;

/// `(state[variable] * factor + invocation * offset / 3) % modulus`.
#[derive(Clone, Copy)]
pub(super) struct Mix {
    pub(super) variable: usize,
    pub(super) factor: u32,
    pub(super) offset: u32,
    pub(super) modulus: u32,
}

pub(super) struct Statement {
    pub(super) line: u32,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Assign(usize, Mix),
    /// Assigns a `vec2` that may have a NaN or an Inf.
    Show(Mix, Mix),
    Call(usize, usize),
    /// It is taken if the mix is 0.
    If(Mix, Vec<Statement>, Vec<Statement>),
    /// Its bound is worked out anew before each trip.
    For(Mix, Vec<Statement>),
    Return(Mix),
    Break,
    Continue,
}

pub(super) struct RandomShader {
    /// Each may call those before it. `main` calls the last.
    pub(super) functions: Vec<Vec<Statement>>,
    lines: Vec<String>,
    random: Rng,
}

impl RandomShader {
    pub(super) fn new(seed: u64, statements: u32) -> Self {
        let lines = HEAD.lines().map(str::to_owned).collect();
        let mut shader = Self { functions: Vec::new(), lines, random: Rng::with_seed(seed) };
        for (index, mut budget) in [statements / 4, statements / 4, statements / 2].into_iter().enumerate() {
            shader.lines.push(format!("uint f{index}() {{"));
            let mut body = Vec::new();
            // Every function is called, so that the compiler keeps it.
            body.extend(index.checked_sub(1).map(|callee| shader.call(callee)));
            while budget > 0 {
                body.push(shader.statement(&mut budget, 0, false));
            }
            body.push(shader.leave());
            shader.functions.push(body);
            shader.lines.push("}".into());
        }
        shader
    }

    pub(super) fn text(&self) -> String {
        let main = "void main() { uint i = gl_GlobalInvocationID.x; state = uint[](i, i * i, 7u); results[i] = f2() + state[0]; }";
        format!("{}\n{main}", self.lines.join("\n"))
    }

    fn mix(&mut self, modulus: u32) -> (Mix, String) {
        let (variable, factor, offset) =
            (self.random.usize(..VARIABLES), self.random.u32(1..50), self.random.u32(..50));
        (
            Mix { variable, factor, offset, modulus },
            format!("(state[{variable}] * {factor}u + I * {offset}u / 3u) % {modulus}u"),
        )
    }

    fn write(&mut self, text: String) -> u32 {
        self.lines.push(text);
        self.lines.len() as u32
    }

    fn call(&mut self, callee: usize) -> Statement {
        let to = self.random.usize(..VARIABLES);
        Statement { line: self.write(format!("state[{to}] = f{callee}();")), kind: Kind::Call(to, callee) }
    }

    fn leave(&mut self) -> Statement {
        let (mix, text) = self.mix(1009);
        Statement { line: self.write(format!("return {text};")), kind: Kind::Return(mix) }
    }

    fn block(&mut self, budget: &mut u32, depth: u32, is_in_loop: bool, may_leave: bool) -> Vec<Statement> {
        let mut block =
            Vec::from_iter((0..self.random.u32(1..3)).map(|_| self.statement(budget, depth + 1, is_in_loop)));
        match self.random.u32(..5) {
            0 if may_leave => block.push(self.leave()),
            1 if may_leave && is_in_loop => {
                block.push(Statement { line: self.write("break;".into()), kind: Kind::Break })
            }
            2 if may_leave && is_in_loop => {
                block.push(Statement { line: self.write("continue;".into()), kind: Kind::Continue })
            }
            _ => {}
        }
        block
    }

    fn statement(&mut self, budget: &mut u32, depth: u32, is_in_loop: bool) -> Statement {
        *budget = budget.saturating_sub(1);
        let can_nest = depth < 2 && *budget > 0;
        match self.random.u32(..9) {
            0 | 1 if can_nest => {
                // Some conditions hold for no invocation, or for very few.
                let modulus = [2, 3, 5, 4001][self.random.usize(..4)];
                let (mix, text) = self.mix(modulus);
                let (line, yes) = (
                    self.write(format!("if ({text} == 0u) {{")),
                    self.block(budget, depth, is_in_loop, true),
                );
                let has_else = self.random.bool();
                self.lines.extend(has_else.then(|| "} else {".into()));
                let no = if has_else { self.block(budget, depth, is_in_loop, false) } else { Vec::new() };
                self.lines.push("}".into());
                Statement { line, kind: Kind::If(mix, yes, no) }
            }
            2 | 3 if can_nest => {
                let (mix, text) = self.mix(4);
                let line = self.write(format!("for (uint k = 0u; k < {text}; k++) {{"));
                let body = self.block(budget, depth, true, false);
                self.lines.push("}".into());
                Statement { line, kind: Kind::For(mix, body) }
            }
            4 if !self.functions.is_empty() => {
                let callee = self.random.usize(..self.functions.len());
                self.call(callee)
            }
            5 | 6 => {
                let [(x, x_text), (y, y_text)] = [self.mix(997), self.mix(991)];
                Statement {
                    line: self.write(format!("shown = vec2(ODD({x_text}), ODD({y_text}));")),
                    kind: Kind::Show(x, y),
                }
            }
            _ => {
                let (to, (mix, text)) = (self.random.usize(..VARIABLES), self.mix(10_007));
                Statement { line: self.write(format!("state[{to}] = {text};")), kind: Kind::Assign(to, mix) }
            }
        }
    }
}
