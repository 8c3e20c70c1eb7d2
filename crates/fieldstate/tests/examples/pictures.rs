//! The examples that end in a picture.

#[path = "../../examples/median_colours.rs"]
#[expect(dead_code, reason = "its main")]
mod median_colours;
#[path = "../../examples/gpu_state/particles.rs"]
mod particles;
#[path = "../../examples/swirl.rs"]
#[expect(dead_code, reason = "its main")]
mod swirl;

use std::ops::Range;

use field_testkit::TestGpu;
use fieldstate::glam::{Vec3, vec2};
use fieldstate::{Picture, Probe, Target};
use particles::Particles;

/// The colours between two distances from the centre, where the nearest edge is at 1.
fn ring(picture: &Picture, radii: Range<f32>) -> Vec<Vec3> {
    let [width, height] = picture.size();
    let centre = vec2(width as f32, height as f32) / 2.0;
    let radius =
        |i: u32| vec2((i % width) as f32, (i / width) as f32).distance(centre) / centre.min_element();
    let inside = (0..).zip(picture.pixels()).filter(|&(i, _)| radii.contains(&radius(i)));
    inside.map(|(_, &[r, g, b, _])| Vec3::from([r, g, b].map(f32::from)) / 255.0).collect()
}

fn share(colours: &[Vec3], is_so: impl Fn(Vec3) -> bool) -> f32 {
    colours.iter().filter(|&&colour| is_so(colour)).count() as f32 / colours.len() as f32
}

fn mean(colours: &[Vec3]) -> Vec3 {
    colours.iter().sum::<Vec3>() / colours.len() as f32
}

#[test]
fn gpu_state_is_a_disc_with_holes_and_crowds_after_600_steps() {
    let mut gpu = TestGpu::new();
    let mut particles = Particles::new(&mut gpu).unwrap();
    let mut frame = gpu.frame().unwrap();
    (0..600).try_for_each(|_| particles.step(&mut frame)).unwrap();
    frame.submit().unwrap();

    let speed = particles.speed.read(&mut gpu).unwrap();
    assert_eq!((speed.step(), speed.invocation_count(), speed.finite_count()), (599, 40_000, 40_000));
    assert_eq!((speed.samples().len(), speed.first_non_finite()), (4096, None));
    let mean = speed.scalar_summary().unwrap().mean;
    assert!((0.02..0.08).contains(&mean), "the mean speed is {mean}");

    let picture = particles.picture(&mut gpu).unwrap();
    let (disc, outside) = (ring(&picture, 0.0..0.7), ring(&picture, 1.1..2.0));
    let is_dark = |colour: Vec3| colour.max_element() < 0.08;
    assert!(share(&disc, is_dark) < 0.05, "the disc is lit all round");
    assert!(share(&outside, is_dark) > 0.99, "only a few strays leave it");

    // Squares of 32 pixels in the middle: some are holes, and some are crowded.
    let mut squares = [0.0_f32; 16 * 16];
    for (x, y) in (0..512).flat_map(|y| (0..512).map(move |x| (x, y))) {
        let [r, g, b, _] = picture.pixels()[(256 + y) * 1024 + 256 + x].map(f32::from);
        squares[y / 32 * 16 + x / 32] += r + g + b;
    }
    squares.sort_by(f32::total_cmp);
    let [darkest, typical, brightest] = [0, 128, 255].map(|rank| squares[rank]);
    assert!(darkest < 0.4 * typical && brightest > 1.5 * typical, "{darkest} {typical} {brightest}");
    assert!(share(&disc, |c| c.z > c.x + 0.2) > 0.01, "slow particles are blue");
    assert!(share(&disc, |c| c.x > c.z + 0.2) > 0.01, "fast particles are amber");
}

#[test]
fn every_star_of_the_swirl_is_probed_and_its_core_is_brightest() {
    let mut gpu = TestGpu::new();
    let probe = Probe::builder().samples(4096).build(&gpu).unwrap();
    let picture = swirl::swirl(&mut gpu, &probe, 3).unwrap();

    let moved = probe.read(&mut gpu).unwrap();
    assert_eq!((moved.step(), moved.non_zero_count(), moved.samples().len()), (2, 100_000, 4096));
    // A star goes under 0.09 a second along its ellipse, and that turns at 0.03 with a radius under 1.25.
    assert!(moved.exact_max()[0] < (0.09 + 0.03 * 1.25) / 60.0, "{moved}");
    let light = [0.0..0.1, 0.4..0.5, 1.4..1.5].map(|radii| mean(&ring(&picture, radii)).element_sum());
    assert!(light[0] > light[1] && light[1] > 2.0 * light[2], "{light:?}");
}

#[test]
fn colours_follow_the_median_with_nothing_read_back() {
    let mut gpu = TestGpu::new();
    let mut target = Target::new(&gpu, [512, 512]).unwrap();
    median_colours::orbit(&mut gpu, &mut target, 5).unwrap();
    assert_eq!(gpu.memory().usage().bytes_read, 0);

    // Speed falls with distance, and setup.comp puts half of the bodies within 0.14 + 0.78 * 0.5^0.7 = 0.62.
    let picture = target.read(&mut gpu).unwrap();
    let [inner, median, outer] = [0.3..0.55, 0.61..0.63, 0.7..0.9].map(|radii| mean(&ring(&picture, radii)));
    assert!(inner.x > 2.0 * inner.z && outer.z > 2.0 * outer.x, "{inner} {outer}");
    assert!((0.8..1.25).contains(&(median.x / median.z)), "{median}");
}
