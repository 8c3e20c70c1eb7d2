//! Which scene a checkpoint belongs to: all that decides what a step does, but for slots and knobs, which the
//! checkpoint carries itself. File names, comments, probes and draws do not count.

use anyhow::Result;
use field_checkpoint::Identity;
use field_slot::{FileRead, Modules, Source};

use super::Plan;
use crate::scene::Size;

impl Plan {
    /// Of the scene as it was loaded.
    pub(crate) fn identity(&self) -> Result<Identity> {
        self.identity_with(self.passes.iter().map(|pass| pass.modules.clone()))
    }

    /// With these shaders in its passes.
    pub(super) fn identity_with(&self, shaders: impl Iterator<Item = Modules>) -> Result<Identity> {
        let scene = &self.scene;
        // As a shader sees it, so that 0.016666668 is the default.
        let mut identity = Identity::new().with("dt", scene.clock.dt() as f32);
        for buffer in &scene.buffers {
            identity = identity.with(&format!("buffer `{}`", buffer.name), buffer.description());
        }
        if let Some(stats) = &scene.stats {
            let mode = if stats.accumulate { ", accumulating" } else { "" };
            // Their other settings are compared when their state is restored.
            identity = identity.with("[stats]", format_args!("{} channels{mode}", stats.channels));
        }
        for pool in &scene.pools {
            identity =
                identity.with(&format!("pool `{}`", pool.name), format_args!("{} places", pool.capacity));
        }
        if self.passes.iter().flat_map(|pass| &pass.expressions).any(|it| it.names_the_picture()) {
            let [width, height] = scene.picture.size;
            identity = identity.with("the picture's size", format_args!("{width} × {height}"));
        }
        for (((number, pass), plan), shader) in (1..).zip(&scene.passes).zip(&self.passes).zip(shaders) {
            let when = if pass.once { "once" } else { "every step" };
            identity = identity
                .with(&format!("pass {number}"), format_args!("{} {when}", pass.size))
                .with_glsl(&format!("the shader of pass {number}"), &own_text(&pass.shader, &shader)?);
            if let Size::Living(pool) = pass.size {
                identity = identity.with(&format!("the pool of pass {number}"), &scene.pools[pool].name);
            }
            for (entry, expression) in pass.inputs.bind.iter().zip(&plan.expressions) {
                identity =
                    identity.with(&format!("the binding of `{}` in pass {number}", entry.key), expression);
            }
        }
        Ok(identity)
    }
}

/// The user's own text only: the GLSL of properties may change with the version of this command.
fn own_text(source: &Source, shader: &Modules) -> Result<String> {
    let embedded = if source.path().is_none() { source.read(&mut Vec::new())? } else { "".into() };
    Ok(format!("{embedded}\n{}", text_of(&shader.files())))
}

pub(super) fn text_of(files: &[FileRead]) -> String {
    files.iter().filter_map(FileRead::text).collect::<Vec<_>>().join("\n")
}
