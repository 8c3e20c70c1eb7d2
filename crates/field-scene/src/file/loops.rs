//! The shape of `[[passes]]`: groups, and the keys that say how often a pass or a group runs.

use std::ops::RangeInclusive;

use field_diagnostic::suggest;

use super::{Fields, Half, KeyPlace, PrimitiveSpec, ProgramSpec, SceneFile, Stored, TomlNode, TomlValue};
use crate::{Error, Result};

/// The keys that a pass and a group have in common.
pub(super) const LOOP_KEYS: [&str; 5] = ["repeat", "every", "swap", "clear", "once"];

const REPEATS: RangeInclusive<u32> = 0..=u32::MAX;
const INTERVALS: RangeInclusive<u32> = 1..=u32::MAX;

/// One entry of `[[passes]]`.
#[derive(Debug)]
pub(crate) enum Entry {
    /// An index into the scene's programs.
    Pass(usize),
    /// An index into its passes that need no shader.
    Primitive(usize),
    Loop(Loop, Vec<Entry>),
}

/// The passes that have been read so far.
#[derive(Default)]
pub(super) struct Passes {
    pub(super) programs: Vec<ProgramSpec>,
    pub(super) primitives: Vec<PrimitiveSpec>,
}

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub(crate) place: KeyPlace,
    /// Without it, `"iteration"` is that of the loop around this one.
    pub(crate) repeat: Option<Count>,
    pub(crate) every: Option<Count>,
    pub(crate) swap: Vec<Stored>,
    pub(crate) clear: Vec<Half>,
    pub(crate) is_setup: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Count {
    Fixed(u32),
    Knob(usize),
}

impl Passes {
    fn add(
        &mut self,
        node: &TomlNode,
        fields: &Fields<'_>,
        primitive_keys: Option<&[&'static str]>,
        is_setup: bool,
        file: &SceneFile,
    ) -> Result<Entry> {
        let programs_before = self.programs.len();
        if let Some(keys) = primitive_keys {
            self.primitives.push(PrimitiveSpec::parse(
                (keys[0], node, fields),
                is_setup,
                programs_before,
                file,
            )?);
            Ok(Entry::Primitive(self.primitives.len() - 1))
        } else {
            self.programs.push(ProgramSpec::pass(programs_before + 1, node, fields, is_setup, file)?);
            Ok(Entry::Pass(programs_before))
        }
    }
}

impl Loop {
    /// Whether it runs its passes once a step, and does nothing else.
    fn is_plain(&self) -> bool {
        self.repeat.or(self.every).is_none() && self.swap.is_empty() && self.clear.is_empty()
    }

    pub(crate) fn may_repeat(&self) -> bool {
        !matches!(self.repeat, None | Some(Count::Fixed(..=1)))
    }

    /// The knobs that it counts with, and the values that each may have.
    pub(crate) fn knobs(&self) -> impl Iterator<Item = (usize, RangeInclusive<u32>)> {
        [(self.repeat, REPEATS), (self.every, INTERVALS)].into_iter().filter_map(|(count, fitting)| {
            match count? {
                Count::Knob(knob) => Some((knob, fitting)),
                Count::Fixed(_) => None,
            }
        })
    }
}

/// Reads a list of passes and groups, and adds each pass to `passes`. `around` are the groups that hold the list.
pub(super) fn parse(
    list: &TomlNode,
    around: &[&Loop],
    file: &SceneFile,
    passes: &mut Passes,
) -> Result<Vec<Entry>> {
    list.repeated()?.iter().map(|node| parse_entry(node, around, file, passes)).collect()
}

fn parse_entry(node: &TomlNode, around: &[&Loop], file: &SceneFile, passes: &mut Passes) -> Result<Entry> {
    let primitive_keys = PrimitiveSpec::keys_of(node)?;
    let fields = node.fields(&[&own_keys(node, primitive_keys)?[..], &LOOP_KEYS].concat())?;
    let (looping, programs_before) = (parse_loop(node, &fields, around, file)?, passes.programs.len());

    let group = fields.get("passes");
    let mut inner = match group {
        Some(list) => parse(list, &[around, &[&looping]].concat(), file, passes)?,
        None => vec![passes.add(node, &fields, primitive_keys, looping.is_setup, file)?],
    };
    if inner.is_empty() {
        return Err(node.place.error("a group needs at least one pass in its `passes`"));
    }
    let swaps_in_vain = !looping.swap.is_empty() && passes.programs.len() == programs_before;
    if let Some(swap) = fields.get("swap").filter(|_| swaps_in_vain) {
        return Err(swap.place.error("`swap` needs a pass with a `shader`, which makes the next state"));
    }
    Ok(if looping.is_plain() && group.is_none() { inner.remove(0) } else { Entry::Loop(looping, inner) })
}

/// The keys of an entry's kind: a pass that needs no shader, a group, or a pass with one.
fn own_keys(node: &TomlNode, primitive_keys: Option<&[&'static str]>) -> Result<Vec<&'static str>> {
    match (primitive_keys, node.child("passes"), node.child("shader")) {
        (_, Some(_), Some(shader)) => {
            Err(shader.place.error("a group has `passes` in place of a `shader`; make this pass one of them"))
        }
        (Some(keys), ..) => Ok(keys.into()),
        (None, Some(_), None) => Ok(vec!["passes"]),
        (None, None, Some(_)) => Ok(ProgramSpec::pass_keys()),
        (None, None, None) => Err(of_no_kind(node)),
    }
}

/// The key that was to say what the pass does may be misspelt.
fn of_no_kind(node: &TomlNode) -> Error {
    let kinds = PrimitiveSpec::kinds();
    let known = [&ProgramSpec::pass_keys()[..], &LOOP_KEYS, &["passes"], &PrimitiveSpec::all_keys()].concat();
    node.fields(&known).err().unwrap_or_else(|| {
        node.place
            .error(format_args!("a pass needs the key `shader`, or else one of `{}`", kinds.join("`, `")))
    })
}

fn parse_loop(node: &TomlNode, fields: &Fields<'_>, around: &[&Loop], file: &SceneFile) -> Result<Loop> {
    let of_group = around.last().map(|group| group.is_setup);
    let once = fields.optional("once", |node| match node.flag()? {
        once if of_group.is_some_and(|of_group| of_group != once) => Err(node
            .place
            .error("a group runs as a whole, so `once` belongs to the group and not to its passes")),
        once => Ok(once),
    })?;
    let is_setup = once.or(of_group).unwrap_or(false);
    let every = fields.optional("every", |node| match is_setup {
        true => Err(node.place.error("`once` runs before step 0 and never again, so it takes no `every`")),
        false => count(node, INTERVALS, file),
    })?;

    let mut swap = Vec::new();
    for name in fields.get("swap").map(TomlNode::one_or_many).unwrap_or_default() {
        let (half, text) = (half_named(name, file)?, name.text()?);
        let why = if half.previous {
            "takes the name of a ping-pong, without `.previous`".into()
        } else if !file.is_ping_pong(half.of) {
            format!("needs `ping-pong = true` in [{}.{text}]", half.of.table())
        } else if swap.contains(&half.of) || around.iter().any(|group| group.swap.contains(&half.of)) {
            format!("would swap `{text}` a second time, since this pass or its group swaps it already")
        } else {
            swap.push(half.of);
            continue;
        };
        return Err(name.place.error(format_args!("`swap` {why}")));
    }
    let clear = fields.get("clear").map(TomlNode::one_or_many).unwrap_or_default();
    Ok(Loop {
        place: node.place.clone(),
        repeat: fields.optional("repeat", |node| count(node, REPEATS, file))?,
        every,
        swap,
        clear: clear.iter().map(|name| half_named(name, file)).collect::<Result<_>>()?,
        is_setup,
    })
}

fn half_named(node: &TomlNode, file: &SceneFile) -> Result<Half> {
    let name = node.text()?;
    file.half_named(name).map_err(|why| node.place.error(why))?.ok_or_else(|| {
        let advice = suggest(name, file.stored().map(|(_, known, _)| known));
        node.place.error(format_args!("there is no buffer or image `{name}`{advice}"))
    })
}

fn count(node: &TomlNode, fitting: RangeInclusive<u32>, file: &SceneFile) -> Result<Count> {
    let TomlValue::Text(name) = &node.value else { return node.whole(fitting).map(Count::Fixed) };
    let Some(index) = file.knobs.iter().position(|knob| knob.name == *name) else {
        return node.whole(fitting).map(Count::Fixed);
    };
    let (low, high) = fitting.into_inner();
    match file.knobs[index].lanes[..] {
        [only] if only.fract() == 0.0 && (low.into()..=high.into()).contains(&only) => Ok(Count::Knob(index)),
        ref lanes => Err(node.place.error(format_args!(
            "`{}` needs a whole number from {low} to {high}, and the knob `{name}` is {}",
            node.key,
            lanes.iter().map(f64::to_string).collect::<Vec<_>>().join(", ")
        ))),
    }
}
