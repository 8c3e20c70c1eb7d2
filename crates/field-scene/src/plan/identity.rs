//! Which scene a checkpoint belongs to: all that decides what a step does, but for slots and knobs, which the
//! checkpoint carries itself. File names, comments, probes and draws do not count.

use field_checkpoint::Identity;
use field_slot::{FileRead, Modules, Source};

use super::{Binding, Dispatch, Outline};
use crate::file::Size;

impl Outline {
    /// Of the scene as it was loaded.
    pub(crate) fn identity(&self) -> Identity {
        self.identity_with(|program| self.programs[program].modules.clone())
    }

    /// With this code in its passes. Every word here is a stored format.
    pub(crate) fn identity_with(&self, code_of: impl Fn(usize) -> Modules) -> Identity {
        let (file, passes) = (&self.file, self.script.dispatches());
        // As a shader sees it, so that 0.016666668 is the default.
        let mut identity = Identity::new().with("dt", file.clock.dt() as f32);
        for buffer in &file.buffers {
            identity = identity.with(&buffer_fact(&buffer.name), buffer.description());
        }
        identity =
            file.instruments.0.iter().fold(identity, |identity, instrument| instrument.identify(identity));
        let mut bindings = passes.iter().flat_map(|pass| &self.programs[pass.program].bindings);
        if bindings.any(|binding| binding.expression.names_the_picture()) {
            let [width, height] = file.picture.size;
            identity = identity.with("the picture's size", format_args!("{width} × {height}"));
        }
        for (number, &Dispatch { program, size, is_setup, .. }) in (1..).zip(passes) {
            let (plan, when) = (&self.programs[program], if is_setup { "once" } else { "every step" });
            let texts = texts_of(&[&plan.spec.shader], &code_of(program).files());
            identity =
                identity.with(&format!("pass {number}"), format_args!("{size} {when}")).with_glsl_files(
                    &format!("the shader of pass {number}"),
                    &texts.iter().map(String::as_str).collect::<Vec<_>>(),
                );
            if let Size::Living { pool, .. } = size {
                identity =
                    identity.with(&format!("the pool of pass {number}"), file.instruments.0[pool].name());
            }
            for Binding { member, expression, .. } in &plan.bindings {
                identity = identity.with(&format!("the binding of `{member}` in pass {number}"), expression);
            }
        }
        identity
    }
}

pub(crate) fn buffer_fact(name: &str) -> String {
    format!("buffer `{name}`")
}

/// The texts of the sources that are built in, and of the files. The GLSL of properties is left out, as it may change
/// with the version of Fieldstate.
pub(crate) fn texts_of(sources: &[&Source], files: &[FileRead]) -> Vec<String> {
    let built_in = sources.iter().filter(|source| source.path().is_none());
    let built_in = built_in.filter_map(|source| Some(source.read(&mut Vec::new()).ok()?.to_string()));
    built_in.chain(files.iter().filter_map(FileRead::text).map(str::to_owned)).collect()
}
