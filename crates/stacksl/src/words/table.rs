//! Every built-in word: its names, operands and summary, then its GLSL, then the same in Rust.

use std::f32::consts::{E, PI, TAU};

use super::{Action, Formula, Operands, Word, WordGroup};
use crate::cpu::{Vec4, math::*, noise, random, *};

type Text = &'static str;
type Eval = fn(Operands) -> Vec4;

const fn special(names: Text, summary: Text, action: Action) -> Word {
    Word { names, operands: "", defaults: &[], action, noise_samples: 0, summary }
}

const fn source(names: Text, summary: Text, glsl: Text, eval: Eval) -> Word {
    special(names, summary, Action::OfInput(Formula { glsl, eval }))
}

const fn shuffle(names: Text, operands: Text, order: &'static [usize]) -> Word {
    Word { operands, ..special(names, "", Action::Shuffle(order)) }
}

const fn word(names: Text, operands: Text, summary: Text, glsl: Text, eval: Eval) -> Word {
    Word { operands, ..special(names, summary, Action::Compute(Formula { glsl, eval })) }
}

impl Word {
    const fn defaults(self, defaults: &'static [f32]) -> Self {
        Self { defaults, ..self }
    }

    const fn samples(self, noise_samples: usize) -> Self {
        Self { noise_samples, ..self }
    }
}

#[rustfmt::skip]
pub(super) static GROUPS: &[WordGroup] = &[
    WordGroup { title: "Sources", preface: "Inside a definition, the input is the value that was on top at the call.", words: &[
        special("input in", "The input", Action::Input),
        source("time t", "The input's w, as a splat", "{input}.wwww", |[a, ..]| [a[3]; 4]),
        source("uv", "(x, y, 0, 1) of the input", "vec4({input}.xy, 0.0, 1.0)", |[a, ..]| widen(&a[..2])),
        source("p", "(x − 0.5, y − 0.5, 0, 1) of the input",
            "vec4({input}.xy - 0.5, 0.0, 1.0)", |[a, ..]| widen(&[a[0] - 0.5, a[1] - 0.5])),
        source("hash h", "The input's z, as a splat", "{input}.zzzz", |[a, ..]| [a[2]; 4]),
        special("pi", "3.14159…", Action::Constant(PI)),
        special("tau", "6.28318…", Action::Constant(TAU)),
        special("e", "2.71828…", Action::Constant(E)),
    ] },
    WordGroup { title: "Stack", preface: "", words: &[
        shuffle("dup", "a", &[0, 0]),
        shuffle("drop", "a", &[]),
        shuffle("swap", "a b", &[1, 0]),
        shuffle("over", "a b", &[0, 1, 0]),
        shuffle("rot", "a b c", &[1, 2, 0]),
        shuffle("-rot", "a b c", &[2, 0, 1]),
        shuffle("nip", "a b", &[1]),
        shuffle("tuck", "a b", &[1, 0, 1]),
        shuffle("2dup", "a b", &[0, 1, 0, 1]),
        shuffle("noop", "", &[]),
    ] },
    WordGroup { title: "Lanes", preface: "A swizzle, such as `x`, `.zyx` or `rgba`, also takes one value and gives one.", words: &[
        word("vec2", "a b", "(a.x, b.x, 0, 1)", "vec4({a}.x, {b}.x, 0.0, 1.0)", |[a, b, ..]| widen(&[a[0], b[0]])),
        word("vec3", "a b c", "(a.x, b.x, c.x, 1)",
            "vec4({a}.x, {b}.x, {c}.x, 1.0)", |[a, b, c, _]| widen(&[a[0], b[0], c[0]])),
        word("vec4", "a b c d", "(a.x, b.x, c.x, d.x)", "vec4({a}.x, {b}.x, {c}.x, {d}.x)", |all| all.map(|a| a[0])),
        word(">x", "a b", "a, with its x set to b.x", "vec4({b}.x, {a}.yzw)", |[a, b, ..]| [b[0], a[1], a[2], a[3]]),
        word(">y", "a b", "a, with its y set to b.x", "vec4({a}.x, {b}.x, {a}.zw)", |[a, b, ..]| [a[0], b[0], a[2], a[3]]),
        word(">z", "a b", "a, with its z set to b.x", "vec4({a}.xy, {b}.x, {a}.w)", |[a, b, ..]| [a[0], a[1], b[0], a[3]]),
        word(">w", "a b", "a, with its w set to b.x", "vec4({a}.xyz, {b}.x)", |[a, b, ..]| [a[0], a[1], a[2], b[0]]),
    ] },
    WordGroup { title: "Two operands", preface: "", words: &[
        word("+", "a b", "a + b", "{a} + {b}", |v| lanes2(v, |a, b| a + b)),
        word("-", "a b", "a − b", "{a} - {b}", |v| lanes2(v, |a, b| a - b)),
        word("*", "a b", "a × b", "{a} * {b}", |v| lanes2(v, |a, b| a * b)),
        word("/", "a b", "a ÷ b; a divisor of zero becomes 1e-5", "stacksl_div({a}, {b})", |v| lanes2(v, divide)),
        word("mod", "a b", "a − b × floor(a ÷ b), with no rounding on the way; a divisor of zero becomes 1",
            "stacksl_mod({a}, {b})", |v| lanes2(v, modulo)),
        word("min", "a b", "The lesser", "min({a}, {b})", |v| lanes2(v, f32::min)),
        word("max", "a b", "The greater", "max({a}, {b})", |v| lanes2(v, f32::max)),
        word("pow", "a b", "a to the power b; NaN if a is negative and b is not whole",
            "stacksl_pow({a}, {b})", |v| lanes2(v, f32::powf)),
        word("pow.safe", "a b", "The magnitude of a to the power b; zero becomes 1e-5 if b is negative",
            "stacksl_safe_pow({a}, {b})", |v| lanes2(v, safe_power)),
        word("atan2", "y x", "The angle of (x, y), from −π to π; 0 at the origin", "stacksl_atan2({y}, {x})", |v| lanes2(v, atan2)),
        word("step", "edge x", "1 where x ≥ edge, else 0",
            "vec4(greaterThanEqual({x}, {edge}))", |v| lanes2(v, |edge, x| mask(x >= edge))),
    ] },
    WordGroup { title: "One operand", preface: "Angles are in radians.", words: &[
        word("neg", "a", "−a", "-{a}", |v| lanes1(v, |a| -a)),
        word("1-", "a", "1 − a (not a − 1)", "1.0 - {a}", |v| lanes1(v, |a| 1.0 - a)),
        word("abs", "a", "The magnitude", "abs({a})", |v| lanes1(v, f32::abs)),
        word("sign", "a", "−1, 0 or 1", "sign({a})", |v| lanes1(v, |a| mask(a > 0.0) - mask(a < 0.0))),
        word("floor", "a", "Rounded down", "floor({a})", |v| lanes1(v, f32::floor)),
        word("ceil", "a", "Rounded up", "ceil({a})", |v| lanes1(v, f32::ceil)),
        word("round", "a", "The nearest whole number, ties to even", "roundEven({a})", |v| lanes1(v, f32::round_ties_even)),
        word("fract", "a", "a − floor(a)", "stacksl_fract({a})", |v| lanes1(v, |a| a - a.floor())),
        word("sqrt", "a", "√a", "sqrt({a})", |v| lanes1(v, f32::sqrt)),
        word("inversesqrt", "a", "1 ÷ √a", "inversesqrt({a})", |v| lanes1(v, |a| a.sqrt().recip())),
        word("exp", "a", "e to the power a", "exp({a})", |v| lanes1(v, f32::exp)),
        word("exp2", "a", "2 to the power a", "exp2({a})", |v| lanes1(v, f32::exp2)),
        word("log", "a", "The natural logarithm", "log({a})", |v| lanes1(v, f32::ln)),
        word("log2", "a", "The logarithm to base 2", "log2({a})", |v| lanes1(v, f32::log2)),
        word("sin", "a", "The sine", "sin({a})", |v| lanes1(v, f32::sin)),
        word("cos", "a", "The cosine", "cos({a})", |v| lanes1(v, f32::cos)),
        word("tan", "a", "The tangent", "tan({a})", |v| lanes1(v, f32::tan)),
        word("asin", "a", "The inverse sine", "asin({a})", |v| lanes1(v, f32::asin)),
        word("acos", "a", "The inverse cosine", "acos({a})", |v| lanes1(v, f32::acos)),
        word("atan", "a", "The inverse tangent", "atan({a})", |v| lanes1(v, f32::atan)),
        word("tanh", "a", "The hyperbolic tangent", "stacksl_tanh({a})", |v| lanes1(v, f32::tanh)),
        word("saturate sat", "a", "a, clamped to 0..1", "clamp({a}, 0.0, 1.0)", |v| lanes1(v, saturate)),
        word("smooth", "a", "`smoothstep` over 0..1", "stacksl_smooth({a})", |v| lanes1(v, smooth)),
    ] },
    WordGroup { title: "Three operands", preface: "", words: &[
        word("mix", "a b t", "a × (1 − t) + b × t", "stacksl_mix({a}, {b}, {t})", |v| lanes3(v, |a, b, t| a * (1.0 - t) + b * t)),
        word("clamp", "x lo hi", "min(max(x, lo), hi)", "min(max({x}, {lo}), {hi})", |v| lanes3(v, |x, lo, hi| x.max(lo).min(hi))),
        word("ramp", "x lo hi", "lo..hi mapped onto 0..1, and clamped; a step if lo = hi",
            "stacksl_ramp({x}, {lo}, {hi})", |v| lanes3(v, ramp)),
        word("smoothstep", "lo hi x", "3t² − 2t³, where t is `x lo hi ramp`",
            "stacksl_smooth(stacksl_ramp({x}, {lo}, {hi}))", |v| lanes3(v, |lo, hi, x| smooth(ramp(x, lo, hi)))),
        word("pulse", "x centre width", "A smooth bump: 1 at the centre, 0 a width away",
            "stacksl_pulse({x}, {centre}, {width})", |v| lanes3(v, pulse)),
    ] },
    WordGroup { title: "Masks", preface: "A mask is 0 or 1 in each lane. A lane is true when its magnitude is 0.5 or more.", words: &[
        word("< lt", "a b", "a < b", "vec4(lessThan({a}, {b}))", |v| lanes2(v, |a, b| mask(a < b))),
        word("<= lte", "a b", "a ≤ b", "vec4(lessThanEqual({a}, {b}))", |v| lanes2(v, |a, b| mask(a <= b))),
        word("> gt", "a b", "a > b", "vec4(greaterThan({a}, {b}))", |v| lanes2(v, |a, b| mask(a > b))),
        word(">= gte", "a b", "a ≥ b", "vec4(greaterThanEqual({a}, {b}))", |v| lanes2(v, |a, b| mask(a >= b))),
        word("= eq", "a b", "a = b, exactly", "vec4(equal({a}, {b}))", |v| lanes2(v, |a, b| mask(a == b))),
        word("!= neq", "a b", "a ≠ b", "vec4(notEqual({a}, {b}))", |v| lanes2(v, |a, b| mask(a != b))),
        word("and", "a b", "Both are true",
            "vec4(stacksl_true({a})) * vec4(stacksl_true({b}))", |v| lanes2(v, |a, b| mask(is_true(a) && is_true(b)))),
        word("or", "a b", "Either is true",
            "max(vec4(stacksl_true({a})), vec4(stacksl_true({b})))", |v| lanes2(v, |a, b| mask(is_true(a) || is_true(b)))),
        word("not", "a", "a is false", "vec4(not(stacksl_true({a})))", |v| lanes1(v, |a| mask(!is_true(a)))),
        word("any", "a", "Splat: some lane is true", "vec4(any(stacksl_true({a})))", |[a, ..]| [mask(a.into_iter().any(is_true)); 4]),
        word("all", "a", "Splat: all four lanes are true", "vec4(all(stacksl_true({a})))", |[a, ..]| [mask(a.into_iter().all(is_true)); 4]),
        word("select if", "no yes cond", "yes where cond is true, else no; a NaN on the other side does not leak",
            "mix({no}, {yes}, stacksl_true({cond}))", |v| lanes3(v, |no, yes, cond| if is_true(cond) { yes } else { no })),
    ] },
    WordGroup { title: "Geometry", preface: "Mind the lanes: `length` reads two, and `dot`, `distance` and `normalize` read four.", words: &[
        word("length length2", "a", "Splat: the length of **xy only**", "vec4(stacksl_length2({a}.xy))", |[a, ..]| [length(&a[..2]); 4]),
        word("length3", "a", "Splat: the length of xyz", "vec4(stacksl_length3({a}.xyz))", |[a, ..]| [length(&a[..3]); 4]),
        word("length4", "a", "Splat: the length of all four lanes", "vec4(stacksl_length({a}))", |[a, ..]| [length(&a); 4]),
        word("distance2", "a b", "Splat: the distance in xy", "vec4(stacksl_length2({a}.xy - {b}.xy))", |v| distance(v, 2)),
        word("distance3", "a b", "Splat: the distance in xyz", "vec4(stacksl_length3({a}.xyz - {b}.xyz))", |v| distance(v, 3)),
        word("distance", "a b", "Splat: the distance in **all four lanes**", "vec4(stacksl_length({a} - {b}))", |v| distance(v, 4)),
        word("dot", "a b", "Splat: the dot product of **all four lanes**", "vec4(dot({a}, {b}))", |[a, b, ..]| [dot(&a, &b); 4]),
        word("dot3", "a b", "Splat: the dot product of xyz", "vec4(dot({a}.xyz, {b}.xyz))", |[a, b, ..]| [dot(&a[..3], &b); 4]),
        word("normalize", "a", "a over the length of **all four lanes**; NaN for zero",
            "normalize(stacksl_moderate({a}))", |[a, ..]| normalize(a)),
        word("normalize3", "a", "xyz at unit length, with w = 0; zero stays zero", "vec4(stacksl_unit({a}.xyz), 0.0)", |[a, ..]| unit(a)),
        word("cross", "a b", "The cross product of xyz, with w = 1", "vec4(cross({a}.xyz, {b}.xyz), 1.0)", |[a, b, ..]| cross(a, b)),
        word("sum", "a", "Splat: x + y + z + w", "vec4({a}.x + {a}.y + {a}.z + {a}.w)", |[a, ..]| [a[0] + a[1] + a[2] + a[3]; 4]),
        word("vmin", "a", "Splat: the least lane",
            "vec4(min(min({a}.x, {a}.y), min({a}.z, {a}.w)))", |[a, ..]| [a[0].min(a[1]).min(a[2]).min(a[3]); 4]),
        word("vmax", "a", "Splat: the greatest lane",
            "vec4(max(max({a}.x, {a}.y), max({a}.z, {a}.w)))", |[a, ..]| [a[0].max(a[1]).max(a[2]).max(a[3]); 4]),
        word("polar", "a", "xy as a radius and an angle; zw kept",
            "stacksl_polar({a})", |[a, ..]| [length(&a[..2]), atan2(a[1], a[0]), a[2], a[3]]),
        word("cart", "a", "A radius and an angle as xy; zw kept",
            "vec4({a}.x * cos({a}.y), {a}.x * sin({a}.y), {a}.zw)", |[a, ..]| [a[0] * a[1].cos(), a[0] * a[1].sin(), a[2], a[3]]),
        word("rotate", "a angle", "xy turned anticlockwise; zw kept", "stacksl_rotate({a}, {angle}.x)", |[a, angle, ..]| rotate(a, angle[0])),
    ] },
    WordGroup { title: "Random", preface: "Each is a pure function of the bits of all four lanes, and unrelated to the other three.", words: &[
        word("rand", "seed", "Splat, uniform in [0, 1)",
            "stacksl_uniform(floatBitsToUint({seed}), 0u).xxxx", |[seed, ..]| [random::uniform(seed.map(f32::to_bits), 0)[0]; 4]),
        word("rand4", "seed", "Four numbers, uniform in [0, 1)",
            "stacksl_uniform(floatBitsToUint({seed}), 1u)", |[seed, ..]| random::uniform(seed.map(f32::to_bits), 1)),
        word("randn", "seed", "Four standard normal numbers", "stacksl_normals({seed})", |[seed, ..]| random::normals(seed)),
        word("rand-dir", "seed", "A unit vector in xyz, with w = 0", "stacksl_direction({seed})", |[seed, ..]| random::direction(seed)),
    ] },
    WordGroup { title: "Distances", preface: "The signed distance from the point `c` to a shape at the origin, over xyz: a splat, negative inside.", words: &[
        word("sd-sphere", "c r", "A sphere of radius r",
            "vec4(stacksl_length3({c}.xyz) - {r}.x)", |[c, r, ..]| [length(&c[..3]) - r[0]; 4]),
        word("sd-box", "c half", "A box that reaches ±half on each axis",
            "vec4(stacksl_box({c}.xyz, {half}.xyz))", |[c, half, ..]| [box_distance(c, half); 4]),
        word("sd-torus", "c major minor", "A ring of radius major in xy, with a tube of radius minor",
            "vec4(stacksl_length2(vec2(stacksl_length2({c}.xy) - {major}.x, {c}.z)) - {minor}.x)",
            |[c, major, minor, _]| [length(&[length(&c[..2]) - major[0], c[2]]) - minor[0]; 4]),
        word("sd-plane", "c n d", "The plane that faces along n, at d from the origin: c · n ÷ length(n) − d",
            "vec4(dot({c}.xyz, stacksl_unit({n}.xyz)) - {d}.x)", |[c, n, d, _]| [dot(&c[..3], &unit(n)) - d[0]; 4]),
        word("smin", "a b k", "`min`, rounded off where a and b are within k; lane by lane", "stacksl_smin({a}, {b}, {k})", |v| lanes3(v, smin)),
        word("smax", "a b k", "`max`, rounded off likewise", "-stacksl_smin(-{a}, -{b}, {k})", |v| lanes3(v, |a, b, k| -smin(-a, -b, k))),
    ] },
    WordGroup { title: "Noise", preface: "\
        Lattice value noise at the coordinate `c`. A bare word takes `c` alone, and `word.N` takes the first N\n\
        operands: `input 6 2.1 fbm4.3`. Octaves are clamped to 1..12 and truncated. Gain, lacunarity and\n\
        epsilon count by their magnitude: gain up to 16, lacunarity within 0.25..16, epsilon within 1e-5..1e5.", words: &[
        word("noise", "c", "Splat, 0..1; **two-dimensional**, at xy + 0.07 zw",
            "vec4(stacksl_noise2({c}.xy + 0.07 * {c}.zw))", |[c, ..]| [noise::noise2(noise::flatten(c)); 4]).samples(1),
        word("fbm", "c", "Splat: five octaves of `noise` weighted 1/2 … 1/32, so 0..0.96875 with mean 0.484",
            "vec4(stacksl_fbm2({c}.xy + 0.07 * {c}.zw))", |[c, ..]| [noise::fbm2(noise::flatten(c)); 4]).samples(5),
        word("noise3", "c", "Splat, 0..1, over xyz", "vec4(stacksl_noise3({c}.xyz))", |[c, ..]| [noise::noise3(c); 4]).samples(1),
        word("noise4", "c", "Splat, 0..1, over xyzw", "vec4(stacksl_noise4({c}))", |[c, ..]| [noise::noise4(c); 4]).samples(1),
        word("fbm3", "c octaves lacunarity gain", "Splat: octaves of `noise3` over their total weight, so 0..1 with mean 0.5",
            "vec4(stacksl_fbm3({c}.xyz, {lacunarity}.x, {gain}.x, {octaves}))",
            |[c, n, lacunarity, gain]| [noise::fbm3(c, lacunarity[0], gain[0], octaves(n[0])); 4]).defaults(&[5.0, 2.0, 0.5]).samples(1),
        word("fbm4", "c octaves lacunarity gain", "The same, of `noise4`",
            "vec4(stacksl_fbm4({c}, {lacunarity}.x, {gain}.x, {octaves}))",
            |[c, n, lacunarity, gain]| [noise::fbm4(c, lacunarity[0], gain[0], octaves(n[0])); 4]).defaults(&[5.0, 2.0, 0.5]).samples(1),
        word("fbmd3", "c epsilon octaves", "`fbm3` in x, and its gradient by central differences in yzw",
            "stacksl_fbmd3({c}.xyz, {epsilon}.x, {octaves})",
            |[c, epsilon, n, _]| noise::fbmd3(c, epsilon[0], octaves(n[0]))).defaults(&[0.02, 5.0]).samples(7),
        word("warp3", "c strength octaves", "Splat: `fbm3` at a point moved up to ±strength an axis by three more samples",
            "vec4(stacksl_warp3({c}.xyz, {strength}.x, {octaves}))",
            |[c, strength, n, _]| [noise::warp3(c, strength[0], octaves(n[0])); 4]).defaults(&[0.6, 5.0]).samples(4),
        word("curl3", "c epsilon octaves", "The curl of three offset `fbm3` samples, with w = 0: a flow with no sinks",
            "vec4(stacksl_curl3({c}.xyz, {epsilon}.x, {octaves}), 0.0)",
            |[c, epsilon, n, _]| noise::curl3(c, epsilon[0], octaves(n[0]))).defaults(&[0.05, 3.0]).samples(12),
        word("worley3", "c", "(F1, F2, F2 − F1, a random value for the nearest cell), where F1 and F2 are the distances \
            to the nearest two of the points in the 27 cells around", "stacksl_worley3({c}.xyz)", |[c, ..]| noise::worley3(c)).samples(8),
    ] },
];
