//! All that can be known about a scene without a device: its shaders compile, its bindings fit, its buffers' layouts,
//! and the operations that it comes to.

pub(crate) mod addresses;
mod advice;
mod binding;
mod clock;
mod fitting;
mod identity;
mod knob;
mod loop_advice;
mod operation;
mod outline;
mod packing;
mod primitive;
mod program;
mod stride;
mod structs;
mod targets;
mod turns;
mod values;
mod views;

use std::sync::Arc;

use field_checkpoint::CheckpointFile;
use field_core::Diagnostic;
use field_program::Prepared;
use field_slot::Compiler;

pub(crate) use advice::{Review, advise};
pub(crate) use binding::{Evaluated, Expression, Resources};
pub(crate) use clock::SceneClock;
pub(crate) use identity::{buffer_fact, image_fact, texts_of};
pub use knob::Knob;
pub(crate) use operation::{Dispatch, Operation, Script};
pub use outline::Outline;
pub(crate) use packing::Packing;
pub(crate) use primitive::Reading;
pub(crate) use program::{Binding, ProgramPlan, Unbuilt, compile};
pub(crate) use stride::sole_array;
pub(crate) use structs::Candidate;
pub use targets::SourceText;
pub(crate) use targets::{Code, NamedValue, Targets, split as split_target};
pub(crate) use turns::{Schedule, Writes};
pub use values::Mouse;
pub(crate) use values::{Limits, LiveValue, Values};

use self::addresses::{AddressUse, Holder};
use self::views::View;
use crate::file::{Element, SceneFile, Stored};
use crate::{BufferSpec, Notice, Result, parallel};

/// No device takes one buffer of a tebibyte, so even a check without one can refuse it.
const LARGEST_BUFFER: u64 = 1 << 40;
/// A process's first compile takes as long as this many later ones, and each thread may start one.
pub(crate) const COMPILES_A_THREAD: usize = 8;

pub(crate) struct Planned {
    pub(crate) outline: Outline,
    pub(crate) limits: Limits,
    pub(crate) unbuilt: Vec<Unbuilt>,
    pub(crate) notices: Vec<Notice>,
}

/// Where a slot of the scene does not work, the text in `stored_slots` takes its place.
pub(crate) fn plan(
    mut file: SceneFile,
    compiler: Compiler,
    stored_slots: &mut Option<&mut CheckpointFile>,
) -> Result<Planned> {
    let compiler = file.instruments.add_properties(file.folder.add_includes(compiler))?;
    let amendments = file.instruments.amendments(&compiler);
    let specs = std::mem::take(&mut file.programs);
    let stored_slots = stored_slots.as_deref_mut().map(parking_lot::Mutex::new);
    let compiled = parallel::map(specs, COMPILES_A_THREAD, |spec| {
        program::compile(spec, (&compiler, &amendments), &file.images, stored_slots.as_ref())
    });

    let mut limits = Limits::none(&file);
    let values = Values::new(&file, SceneClock::new(file.params.dt()), &limits);
    let (mut programs, mut unbuilt, mut views, mut remarks) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::<Diagnostic>::new());
    for (index, compiled) in compiled.into_iter().enumerate() {
        let (mut program, code, warnings) = compiled?;
        let own_views = program.bind(index, &file, &values, &mut limits)?;
        // Passes can share a file.
        remarks.extend(warnings.into_iter().filter(|warning| !remarks.contains(warning)).collect::<Vec<_>>());
        views.extend(own_views);
        programs.push(program);
        unbuilt.push(code);
    }
    let of_buffer =
        |buffer| Vec::from_iter(views.iter().filter(|view| view.half.of == Stored::Buffer(buffer)));
    let code: Vec<_> = programs.iter().map(|program| program.modules.prepared()).collect();
    let packings =
        file.buffers.iter_mut().enumerate().map(|(index, buffer)| lay_out(buffer, &of_buffer(index), &code));
    let packings = packings.collect::<Result<Vec<_>>>()?;
    let readings = file.primitives.iter().map(|spec| primitive::check(spec, &file, &packings, &views));
    let readings = readings.collect::<Result<_>>()?;
    let holders = file.buffers.iter().zip(&packings).enumerate();
    let address_use = AddressUse {
        holders: holders
            .map(|(index, (buffer, packing))| Holder::new(buffer, packing, &of_buffer(index), &file))
            .collect::<Result<_>>()?,
        is_exposed: programs.iter().any(|it| it.exposes_addresses && it.spec.simulates()),
    };
    let loaded: Vec<_> = programs.iter().map(|it| it.modules.clone()).collect();
    let script = Script::lower(&file, &programs);
    for (knob, fitting) in script.loops().into_iter().flat_map(|(looping, _)| looping.knobs()) {
        limits.narrow(knob, (*fitting.start()).into()..=(*fitting.end()).into());
    }
    let mut outline =
        Outline { script, file, programs, packings, readings, address_use, first_advice: Vec::new() };
    outline.first_advice = advise(&outline, &loaded, &values);
    remarks.extend_from_slice(&outline.first_advice);
    Ok(Planned { outline, limits, unbuilt, notices: remarks.into_iter().map(Notice::from).collect() })
}

fn lay_out(buffer: &mut BufferSpec, views: &[&View], programs: &[&Arc<Prepared>]) -> Result<Packing> {
    let packing = match buffer.element.clone() {
        Element::Numbers(numbers) => stride::choose(buffer, numbers, views)?,
        named => structs::resolve(buffer, &named.to_string(), views, programs)?,
    };
    views.iter().try_for_each(|view| stride::check(buffer, &packing, view))?;
    match packing.bytes(buffer.count) {
        ..=LARGEST_BUFFER => Ok(packing),
        bytes => Err(buffer.place.error(format_args!(
            "the buffer `{}` is too large: it needs {}, which is past the memory limit of any device",
            buffer.name,
            size_text(bytes)
        ))),
    }
}

/// A size as messages give it.
pub fn size_text(bytes: u64) -> String {
    format!("{bytes} bytes ({:.1} GiB)", bytes as f64 / f64::from(1 << 30))
}
