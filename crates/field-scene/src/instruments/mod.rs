//! A scene's instruments. Each kind has one file, with its table in the scene file and its life on a device, and one
//! row in [`KINDS`].

mod grid;
mod left_out;
mod pinned;
mod pool;
mod probe;
mod readings;
mod reads;
mod row;
mod stats;

use std::any::Any;
use std::fmt::Debug;
use std::num::NonZero;

use field_checkpoint::{CheckpointWriter, Identity};
use field_core::card::Card;
use field_core::{Diagnostic, Instrument, Recorder};
use field_frame::Gpu;
use field_slot::{Amendment, Compiler};

pub(crate) use grid::{GridSpec, SceneGrid, grid_index};
pub use pool::PoolSnapshot;
pub(crate) use pool::{PoolSpec, ScenePool, pool_index};
pub(crate) use probe::SceneProbe;
pub use readings::{Readings, Snapshots};
pub use row::{Cell, Row};
pub use stats::{STATS, stats_in};
pub(crate) use stats::{SceneStats, StatsSpec};

use crate::file::{Fields, KeyPlace, TomlNode};
use crate::plan::{NamedValue, Review};
use crate::run::Resumption;
use crate::{Notice, Result};

/// Reads all the instruments that stand under one key of the scene file.
type Parse = fn(&TomlNode) -> Result<Vec<Box<dyn Declared>>>;

/// Each kind's key. Cards and a checkpoint's identity keep this order.
pub(crate) const KINDS: [(&str, Parse); 4] =
    [("probes", probe::parse), ("stats", stats::parse), ("pools", pool::parse), ("neighbours", grid::parse)];

/// The properties that no instrument of a name of the user's may hide.
const FIXED_PROPERTIES: [&str; 3] = [STATS, "fieldRandom", "fieldIndex"];

/// An instrument as the scene file states it.
pub(crate) trait Declared: Any + Debug + Send + Sync {
    /// Its property, and the line of its table.
    fn name(&self) -> &str;
    fn place(&self) -> &KeyPlace;
    fn glsl(&self, first_constant_id: u32) -> field_core::Result<String>;
    fn build(&self, gpu: &Gpu) -> field_core::Result<Box<dyn Running>>;

    /// The GLSL functions that give it values.
    fn recording_functions(&self) -> Vec<String> {
        Vec::new()
    }

    /// Adds what a checkpoint must agree on. The text is a stored format.
    fn identify(&self, identity: Identity) -> Identity {
        identity
    }

    /// About how much it adds to a checkpoint.
    fn checkpoint_bytes(&self) -> u64 {
        0
    }

    /// What is probably not meant about the way the shaders use it.
    fn advise(&self, _review: &Review<'_>) -> Vec<Diagnostic> {
        Vec::new()
    }
}

/// An instrument on a device.
pub(crate) trait Running: Any + Send {
    fn instrument(&self) -> &dyn Instrument;
    /// Forgets what earlier steps left behind.
    fn reset(&self) -> Result<()>;
    /// Its newest cards, if they have arrived. It never waits.
    fn latest_cards(&self) -> Vec<Option<Card>>;
    /// Adds its snapshots, once all that has been submitted is done.
    fn read(&self, gpu: &mut Gpu, into: &mut Snapshots) -> Result<()>;
    fn save(&self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()>;
    fn restore(&self, from: &mut Resumption, notices: &mut Vec<Notice>) -> Result<()>;

    /// Gives its state to the instrument of the same name in a reloaded scene. It says whether nothing was lost.
    fn pass_on(&self, heir: Option<&dyn Running>, gpu: &mut Gpu) -> Result<bool>;
    /// Holds a snapshot whenever the steps done are a multiple of this.
    fn hold_every(&self, interval: Option<NonZero<u64>>);
    /// Adds its held snapshots of this step if they have arrived, and drops those of earlier ones.
    fn take_held(&self, step: u64, into: &mut Snapshots) -> Result<()>;

    /// What its snapshots are called.
    fn title(&self) -> &str {
        self.instrument().name()
    }

    /// If its snapshots describe one step: which, and whether they are still those of the setup.
    fn last_part(&self, _newest: &Snapshots, _setup: &Snapshots) -> Option<(u64, bool)> {
        None
    }

    fn after_setup_pass(&self, _recorder: &Recorder) -> Result<()> {
        Ok(())
    }

    fn after_step(&self, _recorder: &Recorder) -> Result<()> {
        Ok(())
    }
}

/// A scene's instruments. On a device they have the same indices.
#[derive(Debug, Default)]
pub(crate) struct Declarations(pub(crate) Vec<Box<dyn Declared>>);

impl Declarations {
    pub(crate) fn parse(fields: &Fields<'_>) -> Result<Self> {
        let mut all = Self::default();
        for (key, parse) in KINDS {
            for new in fields.optional(key, parse)?.unwrap_or_default() {
                if all.0.iter().any(|known| known.name() == new.name()) {
                    return Err(name_is_taken(new.name(), new.place()));
                }
                all.0.push(new);
            }
        }
        Ok(all)
    }

    /// Those of one kind, with their indices.
    pub(crate) fn of<T: Declared>(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().enumerate().filter_map(|(index, it)| Some((index, (&**it as &dyn Any).downcast_ref()?)))
    }

    pub(crate) fn get_mut<T: Declared>(&mut self, index: usize) -> Option<&mut T> {
        (&mut **self.0.get_mut(index)? as &mut dyn Any).downcast_mut()
    }

    pub(crate) fn add_properties(&self, compiler: Compiler) -> Result<Compiler> {
        let compiler = compiler.property_advice(
            "a property comes from a [probes.NAME], [stats], [pools.NAME] or [neighbours.NAME] table",
        );
        let mut ids = field_core::instrument_constant_ids().zip(&self.0);
        ids.try_fold(compiler, |compiler, (id, it)| Ok(compiler.property(it.name(), it.glsl(id)?)))
    }

    /// Adds a probe for each of these values.
    pub(crate) fn pin(&mut self, values: &[NamedValue], place: &KeyPlace) {
        let probes =
            values.iter().enumerate().map(|(number, value)| probe::ProbeSpec::pinned(number, value, place));
        self.0.extend(probes.map(|probe| Box::new(probe) as Box<dyn Declared>));
    }

    /// What puts the calls of those probes into a shader. `compiler` has the properties.
    pub(crate) fn amendments(&self, compiler: &Compiler) -> Vec<Amendment> {
        let pinned = self
            .of::<probe::ProbeSpec>()
            .filter_map(|(_, probe)| Some((probe.name(), probe.pinned.as_ref()?)));
        pinned.map(|(name, value)| pinned::amendment(name, &value.spots, compiler)).collect()
    }

    pub(crate) fn build(&self, gpu: &Gpu) -> Result<Instruments> {
        let built = self.0.iter().map(|it| it.build(gpu).map_err(|error| it.place().blame(error)));
        Ok(Instruments(built.collect::<Result<_>>()?))
    }
}

pub(crate) struct Instruments(pub(crate) Vec<Box<dyn Running>>);

impl Instruments {
    pub(crate) fn get<T: Running>(&self, index: usize) -> Option<&T> {
        as_kind(&**self.0.get(index)?)
    }

    pub(crate) fn of<T: Running>(&self) -> impl Iterator<Item = &T> {
        (0..self.0.len()).filter_map(|index| self.get(index))
    }

    pub(crate) fn read(&self, gpu: &mut Gpu) -> Result<Snapshots> {
        let mut snapshots = Snapshots::default();
        self.0.iter().try_for_each(|it| it.read(gpu, &mut snapshots)).map(|()| snapshots)
    }
}

fn as_kind<T: Running>(running: &dyn Running) -> Option<&T> {
    (running as &dyn Any).downcast_ref()
}

/// Whether saved state was taken. It is refused by an instrument with other settings.
fn was_taken(restored: field_core::Result<()>) -> Result<bool> {
    match restored {
        Err(field_core::Error::Invalid(_)) => Ok(false),
        other => Ok(other.map(|()| true)?),
    }
}

/// The name that the user has given a table, which becomes a property and the start of GLSL names.
fn own_name(table: &TomlNode) -> Result<String> {
    field_core::check_instrument_name(&table.key).map_err(|error| table.place.error(error))?;
    if FIXED_PROPERTIES.contains(&&*table.key) {
        Err(name_is_taken(&table.key, &table.place))
    } else {
        Ok(table.key.to_string())
    }
}

fn name_is_taken(name: &str, place: &KeyPlace) -> crate::Error {
    place.error(format_args!("`{name}` is another property: give this one another name"))
}

fn each_table<T: Declared>(
    node: &TomlNode,
    parse: fn(&TomlNode) -> Result<T>,
) -> Result<Vec<Box<dyn Declared>>> {
    node.entries()?.iter().map(|table| Ok(Box::new(parse(table)?) as Box<dyn Declared>)).collect()
}
