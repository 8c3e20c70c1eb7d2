use field_frame::Threads;
use field_guard::FaultKind;

use crate::rig::{Rig, kernel};

#[test]
fn a_long_loop_runs_in_full_or_is_a_fault() {
    let long = "for (uint n = 0u; n < pc.trips; n++) sum += pc.cells.a[1u + n % 2u];";
    let mut rig = Rig::new();
    let cells = rig.buffer("cells", &[0_u32, 1, 1]);
    let mut kernel = rig.build(kernel(&format!(
        "layout(push_constant) uniform P {{ Uints cells; uint trips; }} pc;
        void main() {{ if (I > 0u) return;
            uint sum = 0u;
            for (uint n = 0u; n < pc.cells.a[1]; n++) sum += n;
            {long}
            for (uint n = 0u; n < pc.cells.a[1]; n++) sum += n;
            pc.cells.a[0] = sum;
        }}"
    )));
    for trips in [60_000_u32, 100_000] {
        rig.guard.reset();
        rig.steps(kernel.bind("cells", &cells).unwrap().bind("trips", trips).unwrap(), Threads(1), 1);
        let faults = rig.faults();
        if rig.read(&cells)[0] == trips {
            assert_eq!(faults, []);
        } else {
            let [fault] = &faults[..] else { panic!("{faults:?}") };
            assert_eq!((trips, fault.kind, fault.at.text.as_deref()), (100_000, FaultKind::Loop, Some(long)));
            assert!(fault.to_string().contains("65,535"), "{fault}");
        }
    }
}
