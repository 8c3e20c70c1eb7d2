#[path = "../../examples/n_body.rs"]
#[expect(dead_code, reason = "its main")]
mod example;

use example::{ACCURACY, Clouds, SOFTENING};
use field_testkit::TestGpu;
use fieldstate::glam::{DVec2, DVec4, Vec4Swizzles};

#[test]
fn each_timestep_follows_the_hardest_pull_of_the_step_before() {
    const COUNT: u32 = 200;
    let mut gpu = TestGpu::new();
    let mut clouds = Clouds::new(&gpu, COUNT).unwrap();
    let read = |clouds: &Clouds, gpu: &mut TestGpu| -> Vec<DVec4> {
        let newest = clouds.bodies.newest_after(gpu.steps());
        newest.read(gpu, ..).unwrap().iter().map(|body| body.as_dvec4()).collect()
    };
    let mut bodies = read(&clouds, &mut gpu);
    let (softening, mut dt, mut time) = (f64::from(SOFTENING), 0.0, 0.0);
    for _ in 0..12 {
        let towards = |apart: DVec2| apart / (apart.length_squared() + softening * softening).powf(1.5);
        let pull = |at: DVec2| bodies.iter().map(|other| towards(other.xy() - at)).sum::<DVec2>();
        let pulls: Vec<DVec2> = bodies.iter().map(|body| pull(body.xy()) / f64::from(COUNT)).collect();
        for (body, pull) in bodies.iter_mut().zip(&pulls) {
            let velocity = body.zw() + pull * dt;
            *body = DVec4::from((body.xy() + velocity * dt, velocity));
        }
        time += dt;
        let hardest = pulls.iter().map(|pull| pull.length()).fold(0.0, f64::max);
        dt = f64::from(ACCURACY) * (softening / hardest).sqrt();
    }

    clouds.run(&mut gpu, 12).unwrap();
    let seen = f64::from(clouds.time.read(&mut gpu, ..).unwrap()[0]);
    assert!((seen / time - 1.0).abs() < 1e-4, "{seen} against {time}");
    assert!(read(&clouds, &mut gpu).iter().zip(&bodies).all(|(seen, body)| seen.distance(*body) < 1e-4));
    let picture = clouds.picture(&mut gpu).unwrap();
    assert!(picture.pixels().iter().filter(|[r, _, b, _]| *r.max(b) > 64).count() > COUNT as usize);
}
