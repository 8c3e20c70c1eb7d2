//! A random shader over four `uint` variables. Each statement that can fail has a line and a number of its own.

use fastrand::Rng;

pub(super) const INVOCATIONS: u32 = 128;
pub(super) const VARIABLES: usize = 4;
/// The cells that each invocation has to itself. The first ones get the variables at the end.
pub(super) const OUTPUTS: u32 = 8;
pub(super) const REFERENCE_LEN: u32 = 37;
pub(super) const BLOCK_LEN: u32 = 100;
pub(super) const LOCAL_LEN: u32 = 5;
pub(super) const TILE_LEN: u32 = 64;

pub(super) struct RandomShader {
    pub(super) statements: Vec<Statement>,
}

#[derive(Clone, Copy)]
pub(super) enum Array {
    Reference,
    /// The same through a function.
    Passed,
    /// The same through an address that has been a number.
    Cast,
    Block,
    Local,
    Tile,
}

/// A variable modulo a length, plus `slip` where the variable is a multiple of 5.
#[derive(Clone, Copy)]
pub(super) struct Index {
    pub(super) variable: usize,
    pub(super) slip: u32,
}

pub(super) enum Statement {
    Mix {
        to: usize,
        from: usize,
        factor: u32,
    },
    Load {
        number: u32,
        to: usize,
        array: Array,
        index: Index,
    },
    StoreLocal {
        number: u32,
        from: usize,
        index: Index,
    },
    Output {
        number: u32,
        from: usize,
        index: Index,
        is_atomic: bool,
    },
    /// A square root and an assertion, which fail where the index slips.
    Root {
        number: u32,
        index: Index,
    },
    Assert {
        number: u32,
        index: Index,
    },
    If {
        variable: usize,
        yes: Vec<Statement>,
        no: Vec<Statement>,
    },
    /// It is left early once the variable is a multiple of 4.
    Loop {
        trips: u32,
        variable: usize,
        body: Vec<Statement>,
    },
    Return {
        variable: usize,
    },
}

impl Array {
    pub(super) fn name_and_len(self) -> (&'static str, u32) {
        match self {
            Self::Reference | Self::Passed | Self::Cast => ("reference", REFERENCE_LEN),
            Self::Block => ("block", BLOCK_LEN),
            Self::Local => ("own", LOCAL_LEN),
            Self::Tile => ("tile", TILE_LEN),
        }
    }
}

struct Maker {
    random: Rng,
    has_faults: bool,
    numbers: std::ops::RangeFrom<u32>,
}

impl Maker {
    fn statements(&mut self, depth: u32) -> Vec<Statement> {
        (0..self.random.u32(2..5) + 3 * depth).map(|_| self.statement(depth)).collect()
    }

    fn statement(&mut self, depth: u32) -> Statement {
        use Array::*;
        let (random, number) = (&mut self.random, self.numbers.next().unwrap());
        let [to, from, variable] = [(); 3].map(|()| random.usize(..VARIABLES));
        let slips = self.has_faults && random.u32(..4) == 0;
        let index = Index {
            variable,
            slip: if slips { random.choice([2000, 1 << 30, 1 << 31]).unwrap() } else { 0 },
        };
        match random.u32(..if depth == 0 { 12 } else { 15 }) {
            0..2 => Statement::Mix { to, from, factor: random.u32(..) },
            2..6 => {
                let array = random.choice([Reference, Passed, Cast, Block, Local, Tile]).unwrap();
                Statement::Load { number, to, array, index }
            }
            6 => Statement::StoreLocal { number, from, index },
            7..9 => Statement::Output { number, from, index, is_atomic: random.bool() },
            9 => Statement::Root { number, index },
            10 => Statement::Assert { number, index },
            11 => Statement::Return { variable },
            12 => Statement::If { variable, yes: self.statements(depth - 1), no: self.statements(depth - 1) },
            _ => Statement::Loop { trips: random.u32(1..5), variable, body: self.statements(depth - 1) },
        }
    }
}

impl RandomShader {
    pub(super) fn new(seed: u64, has_faults: bool) -> Self {
        Self { statements: Maker { random: Rng::with_seed(seed), has_faults, numbers: 1.. }.statements(2) }
    }

    pub(super) fn glsl(&self) -> String {
        format!(
            "{{% property \"fieldAssert\" %}}
            layout(push_constant) uniform P {{ Uints reference; Uints outputs; Floats floats; }} pc;
            layout(binding = 0) readonly buffer Block {{ uint a[]; }} block;
            shared uint tile[{TILE_LEN}];
            uint element(Uints array, uint index) {{
                return array.a[index]; // 0
            }}
            uint slip(uint variable, uint by) {{ return variable % 5u == 0u ? by : 0u; }}
            void main() {{
                tile[I % 64u] = 3u * (I % 64u);
                barrier();
                uint v0 = I, v1 = 7u * I, v2 = pc.reference.a[0], v3 = block.a[I % 9u];
                uint own[{LOCAL_LEN}] = uint[](1, 2, 3, 4, 5);
                {}
                for (uint n = 0u; n < {VARIABLES}u; n++) pc.outputs.a[{OUTPUTS}u * I + n] += uvec4(v0, v1, v2, v3)[n];
            }}",
            glsl(&self.statements)
        )
    }
}

fn glsl(statements: &[Statement]) -> String {
    let at =
        |Index { variable, slip }, len: u32| format!("v{variable} % {len}u + slip(v{variable}, {slip}u)");
    let line = |statement: &Statement| match *statement {
        Statement::Mix { to, from, factor } => format!("v{to} = (v{to} >> 3) + v{from} * {factor}u;"),
        Statement::Load { number, to, array, index } => {
            let index = at(index, array.name_and_len().1);
            let value = match array {
                Array::Reference => format!("pc.reference.a[{index}]"),
                Array::Passed => format!("element(pc.reference, {index})"),
                Array::Cast => format!("Uints(uvec2(pc.reference)).a[{index}]"),
                Array::Block => format!("block.a[{index}]"),
                Array::Local => format!("own[{index}]"),
                Array::Tile => format!("tile[{index}]"),
            };
            format!("v{to} ^= {value}; // {number}")
        }
        Statement::StoreLocal { number, from, index } => {
            format!("own[{}] = v{from}; // {number}", at(index, LOCAL_LEN))
        }
        Statement::Output { number, from, index, is_atomic } => {
            let cell = format!("pc.outputs.a[{OUTPUTS}u * I + {}]", at(index, OUTPUTS));
            if is_atomic {
                format!("atomicAdd({cell}, v{from}); // {number}")
            } else {
                format!("{cell} = v{from}; // {number}")
            }
        }
        Statement::Root { number, index } => {
            format!("pc.floats.a[I] = sqrt(9.0 - float({})); // {number}", at(index, 9))
        }
        Statement::Assert { number, index } => format!("fieldAssert({} < 9u); // {number}", at(index, 9)),
        Statement::If { variable, ref yes, ref no } => {
            format!("if (v{variable} % 2u == 0u) {{\n{}}} else {{\n{}}}", glsl(yes), glsl(no))
        }
        Statement::Loop { trips, variable, ref body } => {
            format!(
                "for (uint n = 0u; n < {trips}u; n++) {{\n{}if (v{variable} % 4u == 0u) break;\n}}",
                glsl(body)
            )
        }
        Statement::Return { variable } => format!("if (v{variable} % 16u == 1u) return;"),
    };
    statements.iter().map(|statement| line(statement) + "\n").collect()
}
