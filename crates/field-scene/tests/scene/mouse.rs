//! The built-in scenes that follow the mouse.

use field_scene::{Lane, Loader, Mouse};
use field_testkit::TestGpu;

use crate::start;

/// The floats of a buffer after some steps with the mouse held at one place. A struct is read as `u8`.
fn after<T: Lane>(scene: &str, buffer: &str, steps: u64, position: [f32; 2], buttons: [bool; 2]) -> Vec<f32> {
    let mut gpu = TestGpu::new();
    let mut sim = start(Loader::new().set("N", 200).load(scene).unwrap(), &mut gpu);
    let mut mouse = Mouse::default();
    (mouse.position, mouse.buttons) = (position, buttons);
    sim.set_mouse(mouse);
    sim.step(&mut gpu, steps).unwrap();
    assert_eq!(sim.faults(&mut gpu).unwrap(), []);
    bytemuck::pod_collect_to_vec(&sim.read::<T>(&mut gpu, buffer).unwrap())
}

#[test]
fn the_left_button_holds_water_up_and_the_right_drives_it_off() {
    // That is at x = 0.8 and y = 0.9.
    let within_reach = |buttons| {
        let drops = after::<u8>("dam-break", "drops", 25, [0.25, 0.5], buttons);
        drops.chunks(7).filter(|drop| (drop[0] - 0.8).hypot(drop[1] - 0.9) < 0.25).count()
    };
    assert!(within_reach([true, false]) > 20);
    assert_eq!(within_reach([false, true]), 0);
}

#[test]
fn the_left_button_leads_the_falcon_and_the_right_lures_the_birds() {
    // The camera looks along -z, so the upper right of the picture has x and y above 0.
    let falcon = after::<u8>("flock", "falcon", 300, [0.8, 0.2], [true, false]);
    assert!((falcon[0] - 1.0).abs() < 0.2 && (falcon[1] - 0.55).abs() < 0.2, "{falcon:?}");
    let middle = |x| after::<f32>("flock", "total", 120, [x, 0.5], [false, true])[0] / 200.0;
    assert!(middle(0.8) - middle(0.2) > 0.5);
}
