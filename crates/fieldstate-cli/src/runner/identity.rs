//! Which scene a checkpoint belongs to: all that decides what a step does, but for slots and knobs, which the
//! checkpoint carries itself. File names, comments, probes and draws do not count.

use field_checkpoint::Identity;
use field_slot::{FileRead, Modules, Source};

use super::plan::{Binding, Plan};
use crate::scene::Size;

impl Plan {
    /// Of the scene as it was loaded.
    pub(crate) fn identity(&self) -> Identity {
        self.identity_with(self.passes.iter().map(|pass| pass.modules.clone()))
    }

    /// With these shaders in its passes.
    pub(super) fn identity_with(&self, shaders: impl Iterator<Item = Modules>) -> Identity {
        let scene = &self.scene;
        // As a shader sees it, so that 0.016666668 is the default.
        let mut identity = Identity::new().with("dt", scene.clock.dt() as f32);
        for buffer in &scene.buffers {
            identity = identity.with(&buffer_fact(&buffer.name), buffer.description());
        }
        if let Some(stats) = &scene.stats {
            identity = with_stats(identity, stats.channels, stats.from_step.is_some());
        }
        for pool in &scene.pools {
            identity =
                identity.with(&format!("pool `{}`", pool.name), format_args!("{} places", pool.capacity));
        }
        if self.passes.iter().flat_map(|pass| &pass.bindings).any(|it| it.expression.names_the_picture()) {
            let [width, height] = scene.picture.size;
            identity = identity.with("the picture's size", format_args!("{width} × {height}"));
        }
        for (((number, pass), plan), shader) in (1..).zip(&scene.passes).zip(&self.passes).zip(shaders) {
            let when = if pass.once { "once" } else { "every step" };
            let texts = texts_of(&[&pass.shader], &shader.files());
            identity = identity
                .with(&format!("pass {number}"), format_args!("{} {when}", pass.size))
                .with_glsl_files(
                    &format!("the shader of pass {number}"),
                    &texts.iter().map(String::as_str).collect::<Vec<_>>(),
                );
            if let Size::Living(pool) = pass.size {
                identity = identity.with(&format!("the pool of pass {number}"), &scene.pools[pool].name);
            }
            for Binding { member, expression, .. } in &plan.bindings {
                identity = identity.with(&format!("the binding of `{member}` in pass {number}"), expression);
            }
        }
        identity
    }
}

/// The stats' other settings are compared when their state is restored.
pub(super) fn with_stats(identity: Identity, channels: u32, accumulates: bool) -> Identity {
    let mode = if accumulates { ", accumulating" } else { "" };
    identity.with("[stats]", format_args!("{channels} channels{mode}"))
}

pub(super) fn buffer_fact(name: &str) -> String {
    format!("buffer `{name}`")
}

/// The texts of the sources that are built in, and of the files. The GLSL of properties is left out, as it may change
/// with the version of this command.
pub(super) fn texts_of(sources: &[&Source], files: &[FileRead]) -> Vec<String> {
    let built_in = sources.iter().filter(|source| source.path().is_none());
    let built_in = built_in.filter_map(|source| Some(source.read(&mut Vec::new()).ok()?.to_string()));
    built_in.chain(files.iter().filter_map(FileRead::text).map(str::to_owned)).collect()
}
