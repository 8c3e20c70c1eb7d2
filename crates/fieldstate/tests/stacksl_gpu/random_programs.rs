//! Seeded random programs.
//!
//! A rounding error may be magnified without bound by `floor`, a comparison or a division. So each program
//! also runs on the CPU with a small error added after every word, and a lane is compared only where those
//! runs stay close together.

use std::array::from_fn;

use fastrand::Rng;
use field_testkit::TestGpu;

use crate::{Numbers, compile, points, run, tolerance, vocabulary};

struct Generator {
    rng: Rng,
    words: Vec<(String, usize)>,
    /// Phrases of the program so far, each with the error that its result may have.
    phrases: Vec<(String, f32)>,
}

impl Generator {
    fn exact(&mut self, phrase: impl Into<String>) {
        self.phrases.push((phrase.into(), 0.0));
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Adds phrases that leave one more value on the stack.
    fn value(&mut self, depth: usize) {
        if depth == 0 {
            let number = |rng: &mut Rng| format!("{:.3}", rng.f32() * 4.0 - 2.0);
            let parts: Vec<String> = (0..self.rng.usize(1..=4)).map(|_| number(&mut self.rng)).collect();
            let literal = format!("[{}]", parts.join(","));
            let leaf =
                self.pick(&[&literal, &parts[0], "input", "input wzxy", "<kept", "p", "time", "input rand4"]);
            return self.phrases.push((leaf.to_owned(), 1e-6));
        }
        let (word, operands) = self.words[self.rng.usize(..self.words.len())].clone();
        for _ in 0..operands {
            let depth = self.rng.usize(depth.saturating_sub(2)..depth);
            self.value(depth);
        }
        let shuffles: [&[&str]; 3] = [
            &["noop", "=kept", "dup drop"],
            &["swap", "tuck drop", "2dup drop drop"],
            &["rot", "-rot", "over nip"],
        ];
        if operands > 0 {
            let shuffle = self.pick(shuffles[operands.min(3) - 1]);
            self.exact(shuffle);
        }
        // These keep each operand within its word's domain.
        self.exact(match word.as_str() {
            "sqrt" | "inversesqrt" | "log" | "log2" | "normalize" => "abs 0.1 +",
            "asin" | "acos" | "tan" | "exp" | "exp2" | "pow.safe" => "-0.9 0.9 clamp",
            "pow" => "swap abs 0.1 + swap -2 2 clamp",
            _ => "",
        });
        self.phrases.push((word.clone(), tolerance(&word) / 2.0));
        let after = self.pick(&["", "", "", "", "yzx", ".wx", "bend", "=kept"]);
        self.phrases.push((after.to_owned(), 1e-6));
    }

    /// The program, with each phrase's error scaled by `sign` and by numbers from `rng`.
    fn text(&self, sign: f32, mut rng: Rng) -> String {
        let mut text = ": bend >kept <kept yzwx input 0.5 * - ; input zwyx >kept".to_owned();
        for (phrase, error) in &self.phrases {
            text += &format!(" {phrase}");
            if sign * error != 0.0 {
                let mut errors =
                    || [(); 4].map(|()| sign * error * (1.0 + rng.f32()) * [1.0, -1.0][rng.usize(..2)]);
                text += &format!(" dup {:?} * + {:?} +", errors(), errors());
            }
        }
        text
    }
}

fn assert_agree(seed: u64, numbers: Numbers) {
    // `value` places the stack words itself, and the random words need an exact seed.
    let elsewhere = "dup drop swap over rot -rot nip tuck 2dup noop rand rand4 randn rand-dir";
    let words = vocabulary().into_iter().filter(|(word, _)| !elsewhere.split(' ').any(|name| name == word));
    let mut generator = Generator { rng: Rng::with_seed(seed), words: words.collect(), phrases: Vec::new() };
    let (mut texts, mut disturbed) = (Vec::new(), Vec::new());
    for _ in 0..72 {
        generator.phrases.clear();
        generator.value(4);
        texts.push(generator.text(0.0, Rng::with_seed(0)));
        let text = |i: usize| generator.text([1.0, -1.0][i % 2], Rng::with_seed(i as u64 / 2));
        disturbed.push(from_fn::<_, 12, _>(|i| compile(&text(i))));
    }

    let inputs = points(16);
    let results = run(&mut TestGpu::new(), &texts, numbers, &inputs);
    let (mut compared, mut faults) = (0, Vec::new());
    for ((text, disturbed), results) in texts.iter().zip(disturbed).zip(results) {
        let program = compile(text);
        for (&input, actual) in inputs.iter().zip(results) {
            let expected = program.eval(input, &[]).unwrap();
            let others = disturbed.each_ref().map(|program| program.eval(input, &[]).unwrap());
            for (lane, cpu) in expected.into_iter().enumerate() {
                let gaps = others.map(|other| (other[lane] - cpu).abs());
                if gaps.iter().all(|&gap| gap < 0.01 * (1.0 + cpu.abs())) {
                    compared += 1;
                    let agrees = (actual[lane] - cpu).abs() <= 2.0 * gaps.into_iter().fold(0.0, f32::max);
                    if !agrees {
                        faults.push(format!("`{text}` at {input:?}: GPU {actual:?}, CPU {expected:?}"));
                    }
                }
            }
        }
    }
    assert!(
        faults.is_empty(),
        "{} lanes differ:\n{}",
        faults.len(),
        faults[..faults.len().min(8)].join("\n")
    );
    let lanes = texts.len() * inputs.len() * 4;
    assert!(compared > lanes * 3 / 4, "only {compared} of {lanes} lanes were compared");
}

#[test]
fn with_numbers_in_the_code() {
    assert_agree(1, Numbers::InCode);
}

#[test]
fn with_numbers_as_knobs() {
    assert_agree(2, Numbers::Knobs);
}
