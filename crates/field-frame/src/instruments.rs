//! Joins instruments to the shaders that include them. Without its address, one would record to address zero.

use ash::vk::ShaderStageFlags;
use field_core::{Error, Pass, Result};
use field_program::Prepared;
use field_push::{Calls, Reflection};

use crate::pipeline::Blueprint;
use crate::steps::Joined;

/// Adds the instruments' addresses to `constants`. Returns those that are included, each with a pass of no invocations
/// that says how the shaders use it.
pub(crate) fn join(
    blueprint: &Blueprint,
    prepared: &Prepared,
    constants: &mut Vec<(u32, u32)>,
) -> Result<Vec<(Joined, Pass)>> {
    let shaders: Vec<_> = prepared.stages().iter().map(|stage| stage.as_written()).collect();
    let (mut included, mut unseen) = (Vec::new(), None);
    for joined in &blueprint.joined {
        let users: Vec<_> = shaders
            .iter()
            .filter_map(|&shader| Some((shader, give_address(joined, shader, constants)?)))
            .collect();
        if users.is_empty() {
            unseen = Some(&joined.name);
        } else {
            let pass = Pass::new(0).with_calls(calls(joined, &users, blueprint.may_be_inlined));
            included
                .push((joined.clone(), pass.with_reads(blueprint.may_be_inlined || reads(joined, &users))));
        }
    }
    shaders.iter().try_for_each(|shader| check_addresses(&blueprint.name, shader, constants))?;
    match unseen {
        Some(instrument) if !shaders.iter().all(|shader| shader.has_names()) => {
            Err(Error::shader(format_args!(
                "{} was stripped of its names, so the instrument {instrument} cannot be found in it; {KEEP_NAMES}",
                blueprint.name
            )))
        }
        _ => Ok(included),
    }
}

const KEEP_NAMES: &str =
    "keep the names, or give the halves of the instrument's address to `constant` as well";

/// Returns the id of the address's first constant, if the shader includes the instrument.
fn give_address(joined: &Joined, shader: &Reflection, constants: &mut Vec<(u32, u32)>) -> Option<u32> {
    let [(_, low), (_, high)] = joined.instrument.constants(0);
    let [low_id, high_id] =
        ["Low", "High"].map(|half| shader.constant_id(&format!("{}_address{half}", joined.name)));
    constants.extend(low_id.map(|id| (id, low)).into_iter().chain(high_id.map(|id| (id, high))));
    let is_given = |&id: &u32| constants.contains(&(id, low)) && constants.contains(&(id + 1, high));
    low_id.or(high_id).or_else(|| shader.lost_addresses().unnamed.iter().copied().find(is_given))
}

/// `None` if there is no telling. Each user comes with the id of the address's first constant.
fn calls(joined: &Joined, users: &[(&Reflection, u32)], may_be_inlined: bool) -> Option<u32> {
    let function = joined.instrument.counted_function()?;
    users.iter().try_fold(0_u32, |sum, &(shader, address_id)| match shader.calls(&function) {
        _ if may_be_inlined && shader.hides_calls(&joined.name, &function, address_id) => None,
        Calls::Never => Some(sum),
        // Any number of fragments can fall on one pixel.
        _ if shader.stage() == ShaderStageFlags::FRAGMENT => None,
        Calls::AtMost(calls) => Some(sum.saturating_add(calls)),
        _ => None,
    })
}

fn reads(joined: &Joined, users: &[(&Reflection, u32)]) -> bool {
    let is_called =
        |function: String| users.iter().any(|(shader, _)| shader.calls(&function) != Calls::Never);
    joined.instrument.reading_function().is_none_or(is_called)
}

fn check_addresses(name: &str, shader: &Reflection, constants: &[(u32, u32)]) -> Result<()> {
    let is_unset = |id: u32| constants.iter().all(|&(set, _)| set != id);
    let unset = shader.constant_ids().filter(|&(_, id)| is_unset(id));
    if let Some(instrument) = unset.filter_map(|(constant, _)| constant.strip_suffix("_addressLow")).next() {
        return Err(Error::Invalid(format!(
            "{name} includes the instrument {instrument}, but was not given it; pass it to `with`"
        )));
    }
    let lost = shader.lost_addresses();
    if let Some(id) = lost.unnamed.iter().find(|&&id| is_unset(id) || is_unset(id + 1)) {
        return Err(Error::shader(format_args!(
            "{name} was stripped of its names, and its constants {id} and {} look like an instrument's address but \
             are not set; {KEEP_NAMES}",
            id + 1
        )));
    }
    match lost.frozen.first() {
        Some(instrument) => Err(Error::shader(format_args!(
            "{name} has the address of the instrument {instrument} fixed at zero; optimise it without freezing its \
             specialization constants"
        ))),
        None => Ok(()),
    }
}
