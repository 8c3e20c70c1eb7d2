//! Which scene a checkpoint belongs to: all that decides what a step does, but for slots and knobs, which the
//! checkpoint carries itself. File names, comments, probes and the picture's draws do not count.

use field_checkpoint::Identity;
use field_slot::{FileRead, Modules, Source};

use super::{Binding, Dispatch, LiveValue, Outline, ProgramPlan};
use crate::file::{Count, Element, Half, Loop, Role, Size, sampler_text};

impl Outline {
    /// Of the scene as it was loaded.
    pub(crate) fn identity(&self) -> Identity {
        self.identity_with(|program| self.programs[program].modules.clone())
    }

    /// With this code in its passes. Every word here is a stored format.
    pub(crate) fn identity_with(&self, code_of: impl Fn(usize) -> Modules) -> Identity {
        let (file, passes) = (&self.file, self.script.dispatches());
        // As a shader sees it, so that 0.016666668 is the default.
        let mut identity = Identity::new().with("dt", file.params.dt() as f32);
        for buffer in &file.buffers {
            identity = identity.with(&buffer_fact(&buffer.name), buffer.description());
            if let Element::Struct { .. } = buffer.element {
                identity = identity.with(&format!("the struct of `{}`", buffer.name), buffer.item_type());
            }
        }
        for image in &file.images {
            let sampling =
                format_args!("{}{}", sampler_text(image.sampler), if image.has_mips { ", mips" } else { "" });
            identity = identity
                .with(&image_fact(&image.name), image.description())
                .with(&format!("the sampling of `{}`", image.name), sampling);
        }
        identity =
            file.instruments.0.iter().fold(identity, |identity, instrument| instrument.identify(identity));
        identity = file
            .params
            .declared()
            .fold(identity, |identity, param| identity.with(&format!("[params] {}", param.name()), param));
        let is_simulated_with =
            |wanted| self.programs.iter().any(|plan| plan.spec.simulates() && plan.binds_any(wanted));
        if is_simulated_with(&LiveValue::OF_CAMERA) {
            let (eye, target) = (file.camera.eye.to_array(), file.camera.target.to_array());
            identity = identity.with(
                "[camera]",
                format_args!("at {eye:?}, towards {target:?}, {} degrees", file.camera.fov),
            );
        }
        for (number, (looping, body)) in (1..).zip(self.script.loops()) {
            let passes: Vec<_> = body.programs().map(|program| program + 1).collect();
            identity = identity.with(
                &format!("loop {number}"),
                format_args!("passes {passes:?}{}", self.manner_of(looping)),
            );
        }
        if is_simulated_with(&LiveValue::OF_PICTURE) {
            let [width, height] = file.picture.size;
            identity = identity.with("the picture's size", format_args!("{width} × {height}"));
        }
        for (number, &Dispatch { program, size, is_setup, .. }) in (1..).zip(passes) {
            let (name, when) = (format!("pass {number}"), if is_setup { "once" } else { "every step" });
            identity = self.programs[program]
                .identify(identity, &name, &code_of(program))
                .with(&name, format_args!("{size} {when}"));
            if let Size::Living { pool, .. } = size {
                identity = identity.with(&format!("the pool of {name}"), file.instruments.0[pool].name());
            }
        }
        for (index, spec) in file.primitives.iter().enumerate() {
            let loops = (1..)
                .zip(self.script.loops())
                .filter(|(_, (_, body))| body.primitives().any(|it| it == index));
            let (loops, when) = (
                Vec::from_iter(loops.map(|(number, _)| number)),
                if spec.is_setup { "once" } else { "every step" },
            );
            identity = identity.with(
                &format!("pass {} without a shader", index + 1),
                format_args!(
                    "{}, {when}, after pass {}, in loops {loops:?}",
                    spec.description(file),
                    spec.programs_before
                ),
            );
        }

        let draws = self.programs.iter().enumerate().filter(|(_, plan)| plan.spec.target_image().is_some());
        for (number, (program, plan)) in (1..).zip(draws) {
            let Role::Draw { count, topology, blend, tests_depth, into: Some((image, _)), .. } =
                plan.spec.role
            else {
                continue;
            };
            let each = count
                .over
                .map_or(count.instances.to_string(), |pool| file.instruments.0[pool].name().to_owned());
            let (name, image) = (format!("draw {number} into an image"), &file.images[image].name);
            let manner = format_args!(
                "{} × {each} vertices into `{image}`, as {topology:?}, {blend:?}{}",
                count.vertices,
                if tests_depth { ", with depth" } else { "" }
            );
            identity = plan.identify(identity, &name, &code_of(program)).with(&name, manner);
        }
        identity
    }

    fn manner_of(&self, looping: &Loop) -> String {
        let count = |(key, count): (&str, Option<Count>)| {
            Some(match count? {
                Count::Fixed(count) => format!(", {key} {count}"),
                Count::Knob(knob) => format!(", {key} {:?}", self.file.knobs[knob].name),
            })
        };
        let half = |key, Half { of, previous }| {
            format!(", {key} `{}{}`", self.file.name_of(of), if previous { ".previous" } else { "" })
        };
        let swaps = looping.swap.iter().map(|&of| half("swap", Half { of, previous: false }));
        let mut names: Vec<_> = swaps.chain(looping.clear.iter().map(|&it| half("clear", it))).collect();
        names.sort();
        let counts = [("repeat", looping.repeat), ("every", looping.every)];
        counts.into_iter().filter_map(count).chain(names).collect()
    }
}

impl ProgramPlan {
    /// Adds its code, and all that the scene gives that.
    fn identify(&self, identity: Identity, name: &str, code: &Modules) -> Identity {
        let spec = &self.spec;
        let texts = texts_of(&Vec::from_iter(spec.stages().map(|(_, source)| source)), &code.files());
        let identity = identity.with_glsl_files(
            &format!("the shader of {name}"),
            &Vec::from_iter(texts.iter().map(String::as_str)),
        );

        let entries = spec
            .entries
            .iter()
            .map(|(stage, entry)| (format!("the {} entry point", stage.name()), entry.clone()));
        let constants =
            spec.constants.iter().map(|(key, value)| (format!("the constant `{key}`"), value.to_string()));
        let defines = spec.defines.iter().map(|(key, text)| (format!("the macro `{key}`"), text.clone()));
        let bindings = self.bindings.iter().map(|Binding { member, expression, .. }| {
            (format!("the binding of `{member}`"), expression.to_string())
        });
        let facts = entries.chain(constants).chain(defines).chain(bindings);
        facts.fold(identity, |identity, (fact, value)| identity.with(&format!("{fact} in {name}"), value))
    }
}

pub(crate) fn image_fact(name: &str) -> String {
    format!("image `{name}`")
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
