//! The licence notices that the build gathers for the wheel.

const NOTICES: &str = include_str!(concat!(env!("OUT_DIR"), "/THIRD-PARTY-NOTICES.txt"));

fn lines_of(name: &str) -> Vec<&'static str> {
    NOTICES.lines().filter(|line| line.starts_with(&format!("{name} ")) && line.contains(": ")).collect()
}

#[test]
fn they_cover_the_crates_and_the_libraries_and_fonts_within_them() {
    for (name, file) in [
        ("ash", "LICENSE-MIT"),
        ("pyo3", "LICENSE-APACHE"),
        ("glslang-sys", "LICENSE.txt"),
        ("epaint_default_fonts", "OFL.txt"),
        ("vk-mem", "vk_mem_alloc.h"),
        ("spirv-reflect", "spirv_reflect.c"),
    ] {
        assert!(lines_of(name).iter().any(|line| line.ends_with(file)), "{name} lacks {file}");
    }
    assert!(NOTICES.contains("Advanced Micro Devices") && NOTICES.contains("Khronos"));
    // It comes with no file.
    assert!(lines_of("egui")[0].ends_with("MIT OR Apache-2.0"));
}

#[test]
fn they_leave_out_our_own_crates_and_those_of_builds_and_tests() {
    for name in ["field-core", "cc", "criterion"] {
        assert_eq!(lines_of(name), [""; 0], "{name}");
    }
}
