use field_frame::Threads;
use field_testkit::{TestGpu, kernel};

use crate::distributions::telling_words;
use crate::known_answers::VECTORS;

/// Runs `body` for each input, with `i` its index and `x` the input, and returns what it assigns to `y`.
fn map_on_gpu(gpu: &mut TestGpu, group_size: u32, inputs: &[[u32; 8]], body: &str) -> Vec<[u32; 4]> {
    let input = gpu.buffer("inputs").write_once(inputs.as_flattened()).unwrap();
    let output = gpu.buffer("outputs").zero_init::<u32>(4 * inputs.len()).unwrap();
    let shader = format!(
        r#"{{% property "fieldRandom" %}}
        layout(local_size_x = {group_size}) in;
        layout(binding = 0) buffer Inputs {{ uint at[]; }} inputs;
        layout(binding = 1) buffer Outputs {{ uint at[]; }} outputs;
        void main() {{
            uint i = gl_GlobalInvocationID.x;
            if (4 * i >= outputs.at.length()) return;
            uint x[8];
            for (uint k = 0; k < 8; k++) x[k] = inputs.at[8 * i + k];
            uvec4 y = {body};
            for (uint k = 0; k < 4; k++) outputs.at[4 * i + k] = y[k];
        }}"#
    );
    let mut map = kernel(&shader).build(gpu).unwrap();
    map.bind("inputs", &input).unwrap().bind("outputs", &output).unwrap();
    // SAFETY: the shader returns past the last input.
    unsafe { gpu.run(&mut map, Threads(inputs.len()), 1) }.unwrap();
    output.read(gpu, ..).unwrap().as_chunks().0.to_vec()
}

#[test]
fn philox_gives_the_published_words() {
    let inputs = VECTORS.map(|([a, b, c, d], [e, f], _)| [a, b, c, d, e, f, 0, 0]);
    let body = "fieldPhilox(uvec4(x[0], x[1], x[2], x[3]), uvec2(x[4], x[5]))";
    assert_eq!(map_on_gpu(&mut TestGpu::new(), 64, &inputs, body), VECTORS.map(|vector| vector.2));
}

#[test]
fn every_conversion_has_the_bits_of_the_cpu_out_to_the_last_word() {
    let bound = |bits: u32| bits.rotate_left(7) >> (bits % 32);
    let inputs: Vec<_> = telling_words().map(|bits| [bits, bound(bits), 0, 0, 0, 0, 0, 0]).collect();
    let body = "uvec4(floatBitsToUint(fieldNormalFromBits(x[0])), floatBitsToUint(fieldUniformFromBits(x[0])), \
                fieldBelowFromBits(x[0], x[1]), 0)";
    for (&[bits, bound, ..], got) in inputs.iter().zip(map_on_gpu(&mut TestGpu::new(), 64, &inputs, body)) {
        let (normal, uniform) = (field_rng::normal_from_bits(bits), field_rng::uniform_from_bits(bits));
        let below = field_rng::below_from_bits(bits, bound);
        assert_eq!(got, [normal.to_bits(), uniform.to_bits(), below, 0], "{bits:#x}");
    }
}

#[test]
fn draws_have_the_bits_of_the_cpu_at_any_workgroup_size() {
    type Draw = fn(u64, u64, u64) -> [u32; 4];
    let draws: [(&str, Draw, u32); 3] = [
        ("(fieldRandomBits", field_rng::bits, 1),
        ("floatBitsToUint(fieldRandomUniform", |a, b, c| field_rng::uniform(a, b, c).map(f32::to_bits), 7),
        ("floatBitsToUint(fieldRandomNormal", |a, b, c| field_rng::normal(a, b, c).map(f32::to_bits), 128),
    ];
    let mut gpu = TestGpu::new();
    let words = |i| [field_rng::bits(1, 0, i), field_rng::bits(1, 1, i)].concat().try_into().unwrap();
    let inputs: Vec<[u32; 8]> = (0..5000).map(words).collect();
    let wide = |x: &[u32]| u64::from(x[0]) | u64::from(x[1]) << 32;
    for (function, on_cpu, group_size) in draws {
        let body = format!("{function}(uvec2(x[0], x[1]), uvec2(x[2], x[3]), uvec2(x[4], x[5])))");
        let wanted = inputs.iter().map(|x| on_cpu(wide(x), wide(&x[2..]), wide(&x[4..])));
        assert!(wanted.eq(map_on_gpu(&mut gpu, group_size, &inputs, &body)), "{body}");

        let body = format!("{function}(42, x[0], i))");
        let wanted = inputs.iter().zip(0..).map(|(x, i)| on_cpu(42, x[0].into(), i));
        assert!(wanted.eq(map_on_gpu(&mut gpu, 64, &inputs, &body)), "{body}");
    }
}

#[test]
fn a_normal_that_the_compiler_can_fold_keeps_its_bits() {
    let body = "floatBitsToUint(fieldRandomNormal(42, 1, 2))";
    let wanted = field_rng::normal(42, 1, 2).map(f32::to_bits);
    assert_eq!(map_on_gpu(&mut TestGpu::new(), 1, &[[0; 8]], body), [wanted]);
}
