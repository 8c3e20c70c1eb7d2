//! Arithmetic over params. `evalexpr` reads the text. Its own evaluation would cut a quotient short and round a power,
//! so the tree is worked out here, in fractions that stay exact.

use evalexpr::{Node, Operator, Value};
use field_diagnostic::suggest;
use num_rational::Ratio;
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, Signed, ToPrimitive, Zero};

/// In bytes. It bounds the depth of the tree.
const LONGEST_FORMULA: usize = 1000;
/// What a signed or an unsigned integer of 64 bits holds.
const WHOLE_NUMBERS: std::ops::RangeInclusive<i128> = i64::MIN as i128..=u64::MAX as i128;

const FUNCTIONS: [&str; 12] =
    ["abs", "ceil", "cos", "exp", "floor", "log", "log2", "max", "min", "round", "sin", "sqrt"];

type Fraction = Ratio<i128>;
/// An error is a clause that says what is wrong.
type Outcome<T = Quantity> = Result<T, String>;

/// A number that is exact until it meets one with a decimal point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Quantity {
    Exact(Fraction),
    Real(f64),
}

impl Quantity {
    pub(super) fn from_whole(whole: i128) -> Outcome {
        exact(Some(whole.into()))
    }

    pub(crate) fn whole(self) -> Option<i128> {
        match self {
            Self::Exact(fraction) if fraction.is_integer() => Some(fraction.to_integer()),
            _ => None,
        }
    }

    pub(crate) fn real(self) -> f64 {
        match self {
            Self::Exact(fraction) => *fraction.numer() as f64 / *fraction.denom() as f64,
            Self::Real(real) => real,
        }
    }
}

pub(super) struct Formula(Node);

impl Formula {
    pub(super) fn parse(text: &str) -> Outcome<Self> {
        if text.len() > LONGEST_FORMULA {
            return Err(format!("it is longer than the limit of {LONGEST_FORMULA} bytes"));
        } else if text.contains("//") || text.contains("/*") {
            // Either would begin a comment, and the rest would be dropped in silence.
            return Err(
                "it is not arithmetic; for a quotient that is rounded down, write floor(a / b)".into()
            );
        } else if text.contains("**") {
            return Err("a power is written a ^ b".into());
        }
        let tree = evalexpr::build_operator_tree(&text.replace('\u{2212}', "-"));
        tree.map(Self).map_err(|_| not_arithmetic())
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter_read_variable_identifiers()
    }

    pub(super) fn evaluate(&self, value_of: &dyn Fn(&str) -> Outcome) -> Outcome {
        evaluate(&self.0, value_of)
    }

    /// The values of formulas with commas between them.
    pub(super) fn evaluate_each(&self, value_of: &dyn Fn(&str) -> Outcome) -> Outcome<Vec<Quantity>> {
        evaluate_list(&self.0, value_of)
    }
}

fn not_arithmetic() -> String {
    "it is not arithmetic, which takes numbers, params, brackets and + - * / % ^".into()
}

fn evaluate_list(node: &Node, value_of: &dyn Fn(&str) -> Outcome) -> Outcome<Vec<Quantity>> {
    match (node.operator(), node.children()) {
        (Operator::RootNode, [only]) => evaluate_list(only, value_of),
        (Operator::Tuple, items) => items.iter().map(|item| evaluate(item, value_of)).collect(),
        _ => Ok(vec![evaluate(node, value_of)?]),
    }
}

fn evaluate(node: &Node, value_of: &dyn Fn(&str) -> Outcome) -> Outcome {
    match (node.operator(), node.children()) {
        (Operator::RootNode, [only]) => evaluate(only, value_of),
        (Operator::Const { value: Value::Int(whole) }, []) => Quantity::from_whole((*whole).into()),
        (Operator::Const { value: Value::Float(value) }, []) => real(*value),
        (Operator::Const { value: Value::Boolean(flag) }, []) => Quantity::from_whole((*flag).into()),
        (Operator::VariableIdentifierRead { identifier }, []) => match identifier.replace('_', "").parse() {
            Ok(whole) => Quantity::from_whole(whole),
            Err(_) => value_of(identifier),
        },
        (Operator::FunctionIdentifier { identifier }, [arguments]) => {
            call(identifier, &evaluate_list(arguments, value_of)?)
        }
        (Operator::Neg, [only]) => {
            combine(&Operator::Mul, Quantity::from_whole(-1)?, evaluate(only, value_of)?)
        }
        (Operator::Exp, [base, _]) if *base.operator() == Operator::Exp => {
            Err("a power of a power needs brackets".into())
        }
        (operator, [left, right]) => combine(operator, evaluate(left, value_of)?, evaluate(right, value_of)?),
        _ => Err(not_arithmetic()),
    }
}

fn combine(operator: &Operator, left: Quantity, right: Quantity) -> Outcome {
    let (x, y) = (left.real(), right.real());
    let scaled = |result: f64| match result {
        0.0 if x != 0.0 && y != 0.0 => Err("it is too small, and would become zero".into()),
        _ => real(result),
    };
    match (operator, left, right) {
        (Operator::Div | Operator::Mod, ..) if y == 0.0 => Err("it divides by zero".into()),
        (Operator::Exp, ..) if x == 0.0 && y < 0.0 => Err("it divides by zero".into()),
        (Operator::Add, Quantity::Exact(a), Quantity::Exact(b)) => exact(a.checked_add(&b)),
        (Operator::Sub, Quantity::Exact(a), Quantity::Exact(b)) => exact(a.checked_sub(&b)),
        (Operator::Mul, Quantity::Exact(a), Quantity::Exact(b)) => exact(a.checked_mul(&b)),
        (Operator::Div, Quantity::Exact(a), Quantity::Exact(b)) => exact(a.checked_div(&b)),
        (Operator::Mod, Quantity::Exact(a), Quantity::Exact(b)) => exact(remainder(a, b)),
        (Operator::Exp, Quantity::Exact(a), Quantity::Exact(b)) if b.is_integer() => {
            let base = if b.is_negative() { a.recip() } else { a };
            exact(b.abs().to_integer().to_usize().and_then(|times| num_traits::checked_pow(base, times)))
        }
        (Operator::Add, ..) => real(x + y),
        (Operator::Sub, ..) => real(x - y),
        (Operator::Mul, ..) => scaled(x * y),
        (Operator::Div, ..) => scaled(x / y),
        (Operator::Mod, ..) => real(x - y * (x / y).floor()),
        (Operator::Exp, ..) => scaled(x.powf(y)),
        _ => Err(not_arithmetic()),
    }
}

/// It has the divisor's sign, as in GLSL and Python.
fn remainder(dividend: Fraction, divisor: Fraction) -> Option<Fraction> {
    let quotient = dividend.checked_div(&divisor)?;
    dividend.checked_sub(&divisor.checked_mul(&quotient.numer().div_euclid(*quotient.denom()).into())?)
}

fn call(function: &str, arguments: &[Quantity]) -> Outcome {
    let order = |a: &Quantity, b: &Quantity| match (a, b) {
        (Quantity::Exact(a), Quantity::Exact(b)) => a.cmp(b),
        _ => a.real().total_cmp(&b.real()),
    };
    let only = match (function, arguments) {
        ("min", _) => return arguments.iter().copied().min_by(order).ok_or_else(not_arithmetic),
        ("max", _) => return arguments.iter().copied().max_by(order).ok_or_else(not_arithmetic),
        _ if !FUNCTIONS.contains(&function) => {
            return Err(format!("there is no function `{function}`{}", suggest(function, FUNCTIONS)));
        }
        (_, &[only]) => only,
        _ => return Err(format!("`{function}` takes one number, not {}", arguments.len())),
    };
    let rounded = |of_exact: fn(&Fraction) -> Fraction, of_real: fn(f64) -> f64| match only {
        Quantity::Exact(fraction) => exact(Some(of_exact(&fraction))),
        Quantity::Real(value) => Quantity::from_whole(of_real(value) as i128),
    };
    let x = only.real();
    match (function, only) {
        ("floor", _) => rounded(Fraction::floor, f64::floor),
        ("ceil", _) => rounded(Fraction::ceil, f64::ceil),
        ("round", _) => rounded(Fraction::round, f64::round),
        ("abs", Quantity::Exact(fraction)) => exact(Some(fraction.abs())),
        ("abs", _) => real(x.abs()),
        ("cos", _) => real(x.cos()),
        ("exp", _) => real(x.exp()),
        ("log", _) => real(x.ln()),
        ("log2", _) => real(x.log2()),
        ("sin", _) => real(x.sin()),
        _ => real(x.sqrt()),
    }
}

fn exact(fraction: Option<Fraction>) -> Outcome {
    let fits = |it: &Fraction| {
        it.is_zero() || [it.numer(), it.denom()].iter().all(|part| WHOLE_NUMBERS.contains(part))
    };
    let overflow =
        "it overflows the 64 bits of an exact number; write one with a point, as in 2.0, to use floats";
    fraction.filter(fits).map(Quantity::Exact).ok_or_else(|| overflow.into())
}

fn real(value: f64) -> Outcome {
    match value {
        _ if value.is_nan() => Err("it is not a number".into()),
        _ if value.is_infinite() => Err("it overflows a double".into()),
        _ => Ok(Quantity::Real(value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Outcome {
        Formula::parse(text)?.evaluate(&|_| Quantity::from_whole(10))
    }

    #[test]
    fn whole_numbers_stay_exact() {
        for (text, whole) in [
            ("N / 3 * 3", 10),
            ("2^53 + 1", (1 << 53) + 1),
            ("(2^63 - 1) * 2 + 1", u64::MAX.into()),
            ("-2^2", -4),
            ("2^-1 * 8", 4),
            ("1 - 2 - 3 * -N", 29),
            ("-N % 3", 2),
            ("ceil(N / 4) + floor(-0.5) + round(N / 4)", 5),
            ("max(1, N, 3) - min(2, abs(-1_000))", 8),
        ] {
            assert_eq!(value(text).map(Quantity::whole), Ok(Some(whole)), "{text}");
        }
        assert_eq!([value("1 / N"), value("sqrt(2.5 * N) * 1e-1")].map(|it| it.unwrap().real()), [0.1, 0.5]);
    }

    #[test]
    fn what_has_no_right_value_is_refused() {
        for (text, why) in [
            ("2^64", "overflows"),
            ("4294967296 * 4294967296 / 2", "overflows"),
            ("N^N^2", "brackets"),
            ("N ^ (N^N)", "overflows"),
            ("floor(1e30)", "overflows"),
            ("1e300 * 1e300", "overflows"),
            ("1e-300 * 1e-300", "zero"),
            ("1 / (N - 10)", "zero"),
            ("sqrt(-1)", "not a number"),
            ("N // 3", "floor"),
            ("N ** 2", "^"),
            ("sqr(4)", "`sqrt`"),
            ("abs(1, 2)", "one number"),
            (&"(".repeat(5000), "limit"),
        ] {
            assert!(value(text).is_err_and(|error| error.contains(why)), "{text}: {:?}", value(text));
        }
        for text in
            ["", "N +", "(N", "N)", "2 N", "N 2", "N = 2", "1, 2", "1; 2", "N > 2", "\"a\"", "max()", "* 2"]
        {
            assert!(value(text).is_err(), "{text}");
        }
    }
}
