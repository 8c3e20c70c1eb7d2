//! Every word on exact operands, so that ties and edges must agree too.

use field_testkit::TestGpu;

use crate::{Numbers, Vec4, compile, points, run, tolerance, vocabulary};

/// Scattered points, and as many whose lanes are often equal, zero or halfway between whole numbers.
fn inputs() -> Vec<Vec4> {
    let mut inputs = points(256);
    inputs[128..]
        .iter_mut()
        .for_each(|point| *point = point.map(|lane| (lane * 2.0).round() as i32 as f32 / 2.0));
    inputs.extend([[0.0; 4], [1.0; 4], [0.0, 0.0, 0.0, 2.0], [1.0, 5e-6, 2.0, -5e-6]]);
    inputs
}

fn assert_agree(texts: &[String], numbers: Numbers) {
    let (mut gpu, inputs) = (TestGpu::new(), inputs());
    let mut faults = Vec::new();
    for (text, results) in texts.iter().zip(run(&mut gpu, texts, numbers, &inputs)) {
        let (program, allowed) = (compile(text), text.split(' ').map(tolerance).fold(0.0, f32::max));
        let mut compared = 0;
        for (&input, actual) in inputs.iter().zip(results) {
            let expected = program.eval(input, &[]).unwrap();
            // Outside a function's domain, GLSL promises nothing.
            let defined = || expected.into_iter().zip(actual).filter(|(cpu, _)| cpu.is_finite());
            compared += defined().count();
            if !defined().all(|(cpu, gpu)| (cpu - gpu).abs() <= allowed * (1.0 + cpu.abs())) {
                faults.push(format!("`{text}` at {input:?}: GPU {actual:?}, CPU {expected:?}"));
                break;
            }
        }
        assert!(compared > inputs.len() || !faults.is_empty(), "`{text}` is seldom defined");
    }
    assert!(faults.is_empty(), "{numbers:?}\n{}", faults.join("\n"));
}

#[test]
fn every_word_agrees_with_the_evaluator() {
    let operands = ["input ", "input yzwx ", "input zxwy ", "input wxyz "];
    let text = |(word, count): (String, usize)| match word.as_str() {
        // Away from the poles.
        "tan" => "input 0.4 * tan".to_owned(),
        _ => operands[..count].concat() + &word,
    };
    assert_agree(&vocabulary().into_iter().map(text).collect::<Vec<_>>(), Numbers::InCode);
}

#[test]
fn optional_operands_and_literals_agree_in_the_code_and_as_knobs() {
    let texts = [
        "",
        "[1.5,-2]",
        "[1,2,3] neg -4 - .yx -0.5 neg rotate",
        "x input zw + input wzy *",
        "123456.7 fract 0.1 0.2 + rand +",
        "1 fbm3.2",
        "12 1.3 -0.9 fbm3.4",
        "6 2.1 0.45 fbm4.4",
        "input y 5 * input z 0.5 * input w 0.5 * fbm3.4",
        "input y 5 * input z 0.5 * input w 0.5 * fbm4.4",
        "0.1 input y fbmd3.3",
        "input w 0.1 * 2 warp3.3",
        "-0.2 input y curl3.3",
        "floor 1000 * noise4",
        "floor 1e9 * noise3",
        "floor 1000 * worley3",
        "1e-30 * normalize3",
        "1e30 * normalize3",
        "100 * tanh",
        "floor [41,47,55,61] * [41,47,55,61] mod",
    ]
    .map(str::to_owned);
    assert_agree(&texts, Numbers::InCode);
    assert_agree(&texts, Numbers::Knobs);
}

#[test]
fn nan_appears_and_is_kept_out_as_promised() {
    let nan = "input abs neg 0.5 pow";
    let texts = [nan.to_owned(), format!("{nan} 5 1 select"), format!("5 {nan} 0 select")];
    let results = run(&mut TestGpu::new(), &texts, Numbers::Knobs, &points(8));
    assert!(results[0].as_flattened().iter().all(|lane| lane.is_nan()));
    assert_eq!(results[1..].concat(), [[5.0; 4]; 16]);
}

#[test]
fn fractals_stay_within_0_and_1_for_any_operands() {
    let operands =
        ["2 2 -0.9", "2 2 -1", "1e30 1e30 1e30", "0 0 0", "-1 0.5 pow dup dup", "1e38 dup * dup dup"];
    let texts: Vec<String> =
        operands.iter().flat_map(|rest| [3, 4].map(|n| format!("100 * {rest} fbm{n}.4"))).collect();
    for (text, results) in texts.iter().zip(run(&mut TestGpu::new(), &texts, Numbers::Knobs, &points(2000))) {
        assert!(results.iter().all(|value| (0.0..=1.0).contains(&value[0])), "{text}");
        let mean = results.iter().map(|value| value[0]).sum::<f32>() / 2000.0;
        assert!((mean - 0.5).abs() < 0.03, "{text}: {mean}");
    }
}

#[test]
fn literals_and_uniform_random_numbers_are_exact() {
    let texts =
        ["[7.038531e-26,3.4028235e38,-1.1754944e-38,0.1]", "[16777217,1e10,-1e-7,0.3]", "rand4", "rand"];
    let (texts, inputs) = (texts.map(str::to_owned), points(64));
    for (text, results) in texts.iter().zip(run(&mut TestGpu::new(), &texts, Numbers::InCode, &inputs)) {
        let expected: Vec<Vec4> =
            inputs.iter().map(|&input| compile(text).eval(input, &[]).unwrap()).collect();
        assert_eq!(results, expected, "{text}");
    }
}
