//! StackSL on the CPU. The tests that compile and run its GLSL are in the `fieldstate` crate.

mod bad_input;
mod externals;
mod gpu_state;
mod knobs;
mod language;
mod lowering;
mod noise;
mod random;
mod report;
mod words;

use stacksl::{Externals, Program, Report, Severity};

const INPUT: [f32; 4] = [1.0, 2.0, 3.0, 4.0];

const VFIELD: &str = "
: vfield
  >c
  <c                     fbm4
  <c [11.3,4.1,7.7,0]  + fbm4
  <c [2.9,17.7,13.3,0] + fbm4
  vec3
;

input [7.0,7.0,7.0,0.048] * vfield
0.5 - 6.0 *
";

#[track_caller]
fn compile(text: &str) -> Program {
    Program::compile(text, &Externals::none()).unwrap_or_else(|report| panic!("{text}\n{report}"))
}

fn function(text: &str) -> impl Fn([f32; 4]) -> [f32; 4] + use<> {
    let program = compile(text);
    move |input| program.eval(input, &[]).unwrap()
}

#[track_caller]
fn eval(text: &str) -> [f32; 4] {
    compile(text).eval(INPUT, &[]).unwrap()
}

fn report(text: &str) -> Report {
    stacksl::check(text, &Externals::none())
}

fn messages(text: &str, severity: Severity) -> Vec<String> {
    let report = report(text);
    let alike = report.diagnostics().iter().filter(|found| found.severity() == severity);
    alike.map(|found| found.message().to_owned()).collect()
}

/// The program has one error, which says `phrase` about the text `place`.
#[track_caller]
fn assert_error(text: &str, place: &str, phrase: &str) {
    let report = Program::compile(text, &Externals::none()).expect_err(text);
    assert_eq!(messages(text, Severity::Error).len(), 1, "{report}");
    let error = &report.diagnostics()[0];
    assert!(error.message().contains(phrase), "{report}");
    assert_eq!(&text[error.span().range()], place, "{report}");
}

/// Seeded points with each lane in ±reach.
fn points(count: usize, reach: f32) -> impl Iterator<Item = [f32; 4]> {
    let mut rng = fastrand::Rng::with_seed(7);
    (0..count).map(move |_| [(); 4].map(|()| (rng.f32() * 2.0 - 1.0) * reach))
}

fn mean(values: &[f32]) -> f64 {
    values.iter().map(|&value| f64::from(value)).sum::<f64>() / values.len() as f64
}

fn covariance(a: &[f32], b: &[f32]) -> f64 {
    let (mean_a, mean_b) = (mean(a), mean(b));
    a.iter().zip(b).map(|(&a, &b)| (f64::from(a) - mean_a) * (f64::from(b) - mean_b)).sum::<f64>()
        / a.len() as f64
}

fn correlation(a: &[f32], b: &[f32]) -> f64 {
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

fn lane(values: &[[f32; 4]], lane: usize) -> Vec<f32> {
    values.iter().map(|value| value[lane]).collect()
}

/// Every name and alias, from the reference.
fn word_names() -> Vec<String> {
    let page = stacksl::word_reference();
    let cells = page.lines().filter_map(|row| row.strip_prefix("| `")?.split("` |").next());
    cells.flat_map(|cell| cell.split("`, `")).map(str::to_owned).collect()
}
