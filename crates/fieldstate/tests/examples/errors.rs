//! Errors as a program meets them: through `?`, and printed by `main`.

use field_testkit::TestGpu;
use fieldstate::{Clock, Compiler, Error, Kernel, Probe, Source, Stats};

#[test]
fn a_property_without_its_instrument_names_the_remedy() {
    let source = Source::text("a.comp", "#version 450\n{% property \"fieldStats\" %}\nvoid main() {}");
    let error = Kernel::glsl(source).build(&TestGpu::new()).map(drop).unwrap_err().to_string();
    assert!(error.starts_with("a.comp:2:") && error.contains("`with`"), "{error}");
}

#[test]
fn debug_prints_the_message() {
    let error = Error::Invalid("a \"b\"\nc".into());
    assert_eq!(format!("{error:?}"), "a \"b\"\nc");
    let error = Compiler::new().expand(&Source::text("a.comp", "#version 450\n#include 1")).unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string());
}

#[test]
fn a_bad_timestep_converts() {
    assert!(matches!(Clock::new(0.0).map_err(Error::from), Err(Error::Invalid(_))));
}

#[test]
#[cfg(feature = "checkpoint")]
fn a_checkpoint_s_error_converts_with_its_message() {
    let error = fieldstate::checkpoint::Checkpoint::load("no such file.npz").map(drop).unwrap_err();
    let (message, error) = (error.to_string(), Error::from(error));
    assert!(matches!(error, Error::Io { .. }) && error.to_string() == message, "{error}");
}

#[test]
fn a_name_that_is_not_an_identifier_never_reaches_glsl() {
    for glsl_for in [Probe::glsl_for, Stats::glsl_for, fieldstate::Pool::glsl_for] {
        assert!(glsl_for("a\n#error", 0).is_err() && glsl_for("speed", 0).unwrap().contains("speed"));
    }
}
