//! The properties that a shader can include: its scene's, or without one, those that its text suggests.

use std::collections::BTreeSet;
use std::path::Path;

use field_neighbours::Neighbours;
use field_pool::Pool;
use field_probe::Probe;
use field_slot::{Compiler, Source};
use field_stats::Stats;

use crate::file::SceneFile;
use crate::instruments::{GridSpec, PoolSpec, StatsSpec};
use crate::{Loader, STATS};

/// What stands behind a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyKind {
    /// `fieldRandom`
    Random,
    /// `fieldIndex`
    Index,
    /// `fieldAssert`
    Assert,
    /// A probe.
    Probe,
    /// A set of statistics.
    Stats,
    /// A pool.
    Pool,
    /// A grid of neighbours.
    Neighbours,
}

/// What `{% property "NAME" %}` can include.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Property {
    /// The NAME, with which an instrument's functions start.
    pub name: String,
    /// What it is.
    pub kind: PropertyKind,
}

const ALWAYS_THERE: [(&str, PropertyKind); 3] = [
    ("fieldRandom", PropertyKind::Random),
    ("fieldIndex", PropertyKind::Index),
    ("fieldAssert", PropertyKind::Assert),
];

/// The instruments under the names that they have by default.
const USUAL: [(&str, PropertyKind); 4] = [
    ("fieldProbe", PropertyKind::Probe),
    (STATS, PropertyKind::Stats),
    ("fieldPool", PropertyKind::Pool),
    ("fieldNeighbours", PropertyKind::Neighbours),
];

/// How a shader's names go on from an instrument's, if that is of this kind. A grid has a `Count` too, so it comes first.
const TELLING_ENDINGS: [(PropertyKind, &[&str]); 3] = [
    (PropertyKind::Neighbours, &["From(", "Next(", "Order(", "Position(", "Radius("]),
    (PropertyKind::Stats, &["Record", "Read", "Quantile", "Cdf", "Smoothed"]),
    (PropertyKind::Pool, &["Capacity", "Count", "Place", "Id", "IsAlive", "Kill", "Spawn", "Nobody"]),
];

impl Property {
    fn new((name, kind): (&str, PropertyKind)) -> Self {
        Self { name: name.to_owned(), kind }
    }

    /// An instrument's GLSL. The others are part of every compiler.
    fn glsl(&self, first_constant_id: u32) -> Option<String> {
        match self.kind {
            PropertyKind::Probe => Probe::glsl_for(&self.name, first_constant_id).ok(),
            PropertyKind::Stats => Stats::glsl_for(&self.name, first_constant_id).ok(),
            PropertyKind::Pool => Pool::glsl_for(&self.name, first_constant_id).ok(),
            PropertyKind::Neighbours => Neighbours::glsl_for(&self.name, first_constant_id).ok(),
            PropertyKind::Random | PropertyKind::Index | PropertyKind::Assert => None,
        }
    }
}

/// What a shader without a scene seems to expect.
pub(super) struct Guess {
    /// It has all of `properties`, and no text for each of `unknown`.
    pub(super) compiler: Compiler,
    properties: Vec<Property>,
    /// Those that are included, and not used as any instrument is.
    pub(super) unknown: Vec<String>,
}

impl Loader {
    /// The properties of the file's nearest scene. If there is none to read, they are the usual ones and those that the
    /// file uses as instruments. It compiles nothing.
    #[doc(hidden)]
    pub fn properties_for(&self, file: &Path) -> Vec<Property> {
        let scene = self.nearest_scene(file).and_then(|it| self.parse(&it).ok());
        let Some(SceneFile { instruments, .. }) = scene else {
            return self.guess_properties(&Source::file(file)).properties;
        };
        let kind_of = |index| match () {
            () if instruments.of::<PoolSpec>().any(|(pool, _)| pool == index) => PropertyKind::Pool,
            () if instruments.of::<StatsSpec>().any(|(stats, _)| stats == index) => PropertyKind::Stats,
            () if instruments.of::<GridSpec>().any(|(grid, _)| grid == index) => PropertyKind::Neighbours,
            () => PropertyKind::Probe,
        };
        let declared = instruments.0.iter().enumerate().map(|(index, it)| (it.name(), kind_of(index)));
        ALWAYS_THERE.into_iter().chain(declared).map(Property::new).collect()
    }

    pub(super) fn guess_properties(&self, shader: &Source) -> Guess {
        let mut text = String::new();
        // Reading stops at a property that is not known, so each round may reach further includes.
        loop {
            let guess = Guess::new(self.compiler(), &text);
            let reached: String = guess.compiler.files_of(shader).iter().filter_map(|it| it.text()).collect();
            if reached.len() <= text.len() {
                return guess;
            }
            text = reached;
        }
    }
}

impl Guess {
    fn new(compiler: Compiler, text: &str) -> Self {
        let properties = Vec::from_iter(ALWAYS_THERE.into_iter().chain(USUAL).map(Property::new));
        let mut guess = Self { compiler, properties, unknown: Vec::new() };
        for name in BTreeSet::from_iter(text.split("{%").skip(1).filter_map(included_name)) {
            if guess.properties.iter().all(|known| known.name != name) {
                match kind_by_use(name, text) {
                    Some(kind) => guess.properties.push(Property::new((name, kind))),
                    None => guess.unknown.push(name.to_owned()),
                }
            }
        }
        let ids = field_core::instrument_constant_ids();
        let texts = guess.properties.iter().zip(ids).filter_map(|(it, id)| Some((&it.name, it.glsl(id)?)));
        let texts = texts.chain(guess.unknown.iter().map(|name| (name, String::new())));
        guess.compiler = texts.fold(guess.compiler, |compiler, (name, glsl)| compiler.property(name, glsl));
        guess
    }
}

fn included_name(after_opening: &str) -> Option<&str> {
    let quoted = after_opening.trim_start().strip_prefix("property")?.trim_start().strip_prefix('"')?;
    Some(quoted.split_once('"')?.0).filter(|name| !name.is_empty())
}

fn kind_by_use(name: &str, text: &str) -> Option<PropertyKind> {
    let starts_a_word =
        |&(at, _): &(usize, &str)| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let uses = Vec::from_iter(
        text.match_indices(name).filter(starts_a_word).map(|(at, _)| &text[at + name.len()..]),
    );
    let is_used = |ending: &&str| uses.iter().any(|rest| rest.starts_with(ending));
    let telling =
        TELLING_ENDINGS.iter().find(|(_, endings)| endings.iter().any(is_used)).map(|&(kind, _)| kind);
    let is_called = uses.iter().any(|rest| rest.trim_start().starts_with('('));
    is_called.then_some(PropertyKind::Probe).or(telling)
}
