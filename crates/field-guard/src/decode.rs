//! From a shader's record to a fault.

use field_spirv::Place;

use crate::fault::Cause;
use crate::inbox::Context;
use crate::layout::{INF_GRADE, Landing, NAN_GRADE, NO_PLACE, ORIGIN_MASK, Record, step_of, stir};
use crate::lines::Listing;
use crate::plan::{Check, IndexType, MIP_LEVEL_AXIS, Plan, Subject, Touch};
use crate::{Fault, FaultKind, Origin, Rival, SourceLine};

pub(crate) struct Decoder<'a> {
    pub(crate) plan: &'a Plan,
    pub(crate) listing: &'a Listing,
    pub(crate) context: &'a Context,
}

impl Decoder<'_> {
    pub(crate) fn fault(&self, number: usize, record: &Record) -> Fault {
        let (site, [first, second, landing, last]) = (&self.plan.sites[number], record.details);
        let (buffer, cause) = self.memory(&site.subject, Landing::from_word(landing));
        let is_pixel = self.plan.fragment_sites.contains(&number);
        let fault = Fault {
            step: step_of(self.context.era, record.stamp),
            turn: self.context.turn,
            invocation: record.invocation,
            at: self.listing.line(site.place.as_ref()),
            kind: FaultKind::NonFinite,
            buffer,
            index: None,
            length: None,
            place: (record.place != NO_PLACE && !is_pixel).then_some(record.place),
            origin: None,
            other: None,
            is_pixel,
            cause,
        };
        match site.check {
            Check::Bounds { writes, index } => Fault {
                kind: if writes { FaultKind::Write } else { FaultKind::Read },
                index: index.map(|ty| index_value(ty, first, last)),
                length: index.map(|_| second),
                cause: if index.is_some_and(|ty| ty.is_inner) { Cause::InnerIndex } else { cause },
                ..fault
            },
            Check::Texel { writes } => Fault {
                kind: if writes { FaultKind::Write } else { FaultKind::Read },
                index: Some(first.cast_signed().into()),
                length: Some(second),
                cause: [Cause::AlongX, Cause::AlongY, Cause::AlongZ, Cause::MipLevel]
                    [landing.min(MIP_LEVEL_AXIS) as usize],
                ..fault
            },
            Check::Nan => fault,
            Check::Origin => {
                let cause =
                    if first & (NAN_GRADE | INF_GRADE) == INF_GRADE { Cause::Inf } else { Cause::Plain };
                Fault { origin: self.origin(record), cause, ..fault }
            }
            Check::Assert => Fault { kind: FaultKind::Assert, ..fault },
            Check::Race { touch, has_index } => {
                let rivals_line = self.numbered(&self.plan.races.lines, second / Touch::KINDS);
                let (own, rivals) =
                    ((fault.at, touch), (rivals_line, Touch::ALL[(second % Touch::KINDS) as usize]));
                let ((at, first_touch), (other, other_touch)) =
                    if rivals.1 > touch { (rivals, own) } else { (own, rivals) };
                let other = Rival { at: other, invocation: last, writes: other_touch >= Touch::Atomic };
                let cause =
                    if [first_touch, other_touch].contains(&Touch::Atomic) { Cause::Atomic } else { cause };
                Fault {
                    kind: FaultKind::Race,
                    at,
                    other: Some(other),
                    index: has_index.then_some(first.into()),
                    cause,
                    ..fault
                }
            }
            Check::Loop => {
                Fault { kind: FaultKind::Loop, at: self.numbered(&self.plan.loops, first), ..fault }
            }
        }
    }

    /// Shaders count places from 1.
    fn numbered(&self, places: &[Option<Place>], number: u32) -> SourceLine {
        self.listing.line(places.get((number as usize).wrapping_sub(1)).and_then(Option::as_ref))
    }

    fn memory(&self, subject: &Subject, landing: Landing) -> (Option<String>, Cause) {
        match (subject, landing) {
            (Subject::Variable(name), _) => (name.clone(), Cause::Plain),
            (&Subject::Source(source), _) | (_, Landing::Source(source)) => {
                match self.context.sources.get(source) {
                    Some(Ok(name)) => (Some(name.to_string()), Cause::Plain),
                    Some(&Err(cause)) => {
                        (Some(self.plan.sources[source].name.clone()).filter(|it| !it.is_empty()), cause)
                    }
                    None => (None, Cause::Plain),
                }
            }
            (_, Landing::Listed(index)) => {
                (self.context.listed.get(index).map(|it| it.to_string()), Cause::Plain)
            }
            (_, Landing::Nowhere) => (None, Cause::NoBuffer),
            (_, Landing::Misaligned) => (None, Cause::Misaligned),
        }
    }

    fn origin(&self, record: &Record) -> Option<Origin> {
        let [tag, has_operands, _, checksum] = record.details;
        let operation = self.plan.operations.get(((tag & ORIGIN_MASK) as usize).checked_sub(1)?)?;
        let are_whole = has_operands != 0 && stir(0, &record.operands) == checksum;
        let mut floats = record.operands.iter().map(|&bits| format!("{:?}", f32::from_bits(bits)));
        let operand = |&lanes: &usize| {
            let list = floats.by_ref().take(lanes).collect::<Vec<_>>().join(", ");
            if lanes == 1 { list } else { format!("({list})") }
        };
        let operands = operation.operand_lanes.iter().filter(|_| are_whole).map(operand).collect();
        Some(Origin {
            at: self.listing.line(operation.place.as_ref()),
            operation: operation.name.clone(),
            operands,
        })
    }
}

fn index_value(ty: IndexType, low: u32, high: u32) -> i128 {
    let wide = (u64::from(high) << 32) | u64::from(low);
    match (ty.is_signed, ty.is_wide) {
        (true, true) => wide.cast_signed().into(),
        (false, true) => wide.into(),
        (true, false) => low.cast_signed().into(),
        (false, false) => low.into(),
    }
}
