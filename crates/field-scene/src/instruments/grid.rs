//! `[neighbours.NAME]`, and the key by which a pass names one to rebuild.

use std::cell::RefCell;
use std::num::NonZero;

use field_checkpoint::{CheckpointWriter, Identity};
use field_core::card::Card;
use field_core::{Diagnostic, Instrument, Recorder};
use field_diagnostic::suggest;
use field_frame::Gpu;
use field_neighbours::{Census, CensusReadback, Neighbours, NeighboursBuilder, Positions};

use super::left_out::LeftOutWatch;
use super::reads::{Read, Reads};
use super::{Declarations, Declared, Running, Snapshots, as_kind, each_table, own_name, was_taken};
use crate::file::{KeyPlace, PrimitiveSpec, TomlNode};
use crate::plan::{Operation, Review};
use crate::run::Resumption;
use crate::{Notice, Outline, Result};

/// The ends of the names of the functions whose answers depend on the points.
const QUESTIONS: [&str; 4] = ["From", "Count", "Order", "Position"];

#[derive(Debug)]
pub(crate) struct GridSpec {
    name: String,
    place: KeyPlace,
    builder: NeighboursBuilder,
    /// Its settings, as a checkpoint stores and compares them.
    description: String,
    pub(crate) axes: usize,
    /// The most points that a pass gives it.
    capacity: u32,
    /// What each pass that rebuilds it does.
    pub(crate) rebuilds: Vec<String>,
}

pub(super) fn parse(node: &TomlNode) -> Result<Vec<Box<dyn Declared>>> {
    each_table(node, |table| {
        let (name, fields) = (own_name(table)?, table.fields(&["radius", "min", "max", "periodic"])?);
        let corner = |key| {
            fields
                .required(key)?
                .list()?
                .iter()
                .map(|lane| Ok(lane.real()? as f32))
                .collect::<Result<Vec<_>>>()
        };
        let (radius, min, max) = (fields.required("radius")?.real()? as f32, corner("min")?, corner("max")?);
        let periodic = fields.optional("periodic", |node| match node.flag() {
            Ok(all) => Ok(vec![all; min.len()]),
            Err(_) => node.list()?.iter().map(TomlNode::flag).collect(),
        })?;
        let periodic = periodic.unwrap_or_else(|| vec![false; min.len()]);
        let builder = Neighbours::builder(0, radius, &min, &max).periodic(&periodic).name(&name);
        builder.check().map_err(|error| table.place.error(error))?;
        let description = format!("radius {radius:?}, from {min:?} to {max:?}, periodic {periodic:?}");
        let place = table.place.clone();
        Ok(GridSpec { name, place, builder, description, axes: min.len(), capacity: 0, rebuilds: Vec::new() })
    })
}

/// The index among the instruments of the grid that this key names.
pub(crate) fn grid_index(node: &TomlNode, instruments: &Declarations) -> Result<usize> {
    let (name, grids) = (node.text()?, || instruments.of::<GridSpec>());
    grids().find(|(_, grid)| grid.name == name).map(|(index, _)| index).ok_or_else(|| {
        let advice = suggest(name, grids().map(|(_, grid)| &*grid.name));
        node.place.error(format_args!("there is no grid `{name}` among the [neighbours.NAME] tables{advice}"))
    })
}

impl GridSpec {
    /// Makes room for the points of a pass that rebuilds it.
    pub(crate) fn expect(&mut self, pass: &PrimitiveSpec, description: String) -> Result<()> {
        let (points, most) = (pass.extent.most, Neighbours::MAX_CAPACITY);
        if points > most.into() {
            return Err(pass
                .source
                .place
                .error(format_args!("these are {points} points, and a grid holds at most {most}")));
        }
        self.capacity = self.capacity.max(points as u32);
        self.rebuilds.push(description);
        Ok(())
    }

    fn is_called(&self, function: &str, program: usize, review: &Review<'_>) -> bool {
        review.programs[program].calls(&format!("{}{function}", self.name))
    }

    /// It is asked before anything has built it.
    fn unbuilt(&self, review: &Review<'_>) -> Option<Diagnostic> {
        let (name, Outline { file, script, programs, .. }) = (&self.name, review.outline);
        if self.rebuilds.is_empty() {
            let warning =
                self.place.warning(format_args!("no pass builds the grid `{name}`, so it stays empty"));
            return Some(
                warning.with_note(format_args!("add a pass with `neighbours = \"{name}\"` and `positions`")),
            );
        }
        let builds_it = |operation: &&Operation| match **operation {
            Operation::Primitive { index, .. } => {
                file.primitives[index].rebuild().is_some_and(|it| file.instruments.0[it.grid].name() == name)
            }
            _ => false,
        };
        let before = script.setup.all().into_iter().chain(script.step.all()).take_while(|it| !builds_it(it));
        let asks =
            |&program: &usize| QUESTIONS.iter().any(|function| self.is_called(function, program, review));
        let early = &programs[before.filter_map(Operation::program).find(asks)?];
        let warning = early.spec.place.warning(format_args!(
            "{} asks the grid `{name}` before any pass has built it, so at first it finds no points",
            early.title()
        ));
        Some(warning.with_note(format_args!("put a pass with `neighbours = \"{name}\"` before it")))
    }

    /// All grids share the type of a query, so a compiler lets one grid continue another's.
    fn foreign_queries(&self, review: &Review<'_>) -> impl Iterator<Item = Diagnostic> {
        let (name, programs) = (&self.name, review.outline.programs.iter().enumerate());
        let mixes =
            |program| self.is_called("Next", program, review) && !self.is_called("From", program, review);
        programs.filter(move |&(program, _)| mixes(program)).map(move |(_, plan)| {
            plan.spec.place.warning(format_args!(
                "{} calls `{name}Next` but never `{name}From`, and a query that another grid started finds the wrong points",
                plan.title()
            ))
        })
    }
}

impl Declared for GridSpec {
    fn name(&self) -> &str {
        &self.name
    }

    fn place(&self) -> &KeyPlace {
        &self.place
    }

    fn glsl(&self, first_constant_id: u32) -> field_core::Result<String> {
        self.builder.glsl(first_constant_id)
    }

    fn build(&self, gpu: &Gpu) -> field_core::Result<Box<dyn Running>> {
        let grid = self.builder.clone().capacity(self.capacity).build(gpu)?;
        Ok(Box::new(SceneGrid {
            grid,
            rebuilds: self.rebuilds.clone(),
            reads: Reads::default(),
            watch: None.into(),
        }))
    }

    fn identify(&self, identity: Identity) -> Identity {
        identity.with(&format!("grid `{}`", self.name), &self.description)
    }

    fn checkpoint_bytes(&self) -> u64 {
        16 * u64::from(self.capacity)
    }

    fn advise(&self, review: &Review<'_>) -> Vec<Diagnostic> {
        self.unbuilt(review).into_iter().chain(self.foreign_queries(review)).collect()
    }
}

pub(crate) struct SceneGrid {
    grid: Neighbours,
    rebuilds: Vec<String>,
    reads: Reads<CensusReadback>,
    watch: RefCell<Option<LeftOutWatch>>,
}

impl Read for CensusReadback {
    type Figures = Census;

    fn step(&self) -> u64 {
        self.step()
    }

    fn poll(&self) -> field_core::Result<Option<Census>> {
        self.poll()
    }
}

impl SceneGrid {
    pub(crate) fn rebuild(&self, recorder: &Recorder, positions: Positions<'_>) -> field_core::Result<()> {
        self.grid.rebuild(recorder, positions)?;
        let mut watch = self.watch.borrow_mut();
        watch.as_mut().map_or(Ok(()), |watch| watch.after_rebuild(|| self.grid.read_async(recorder)))
    }

    pub(crate) fn start_watching(&self) {
        self.watch.replace(Some(LeftOutWatch::default()));
    }

    pub(crate) fn first_left_out(&self) -> Result<Option<Census>> {
        Ok(self.watch.borrow_mut().as_mut().map_or(Ok(None), LeftOutWatch::first)?.cloned())
    }

    fn key(&self) -> String {
        format!("neighbours/{}/points", self.grid.name())
    }
}

/// A scene's cards are of the step that they were taken in, however long before it a grid was built.
fn as_of(step: u64, mut census: Census) -> Census {
    census.step = step;
    census
}

impl Running for SceneGrid {
    fn instrument(&self) -> &dyn Instrument {
        &self.grid
    }

    fn reset(&self) -> Result<()> {
        self.reads.forget();
        self.watch.replace_with(|watch| watch.as_ref().map(|_| LeftOutWatch::default()));
        Ok(self.grid.reset()?)
    }

    fn latest_cards(&self) -> Vec<Option<Card>> {
        vec![self.reads.latest().map(|(step, census)| as_of(step, census).card())]
    }

    fn read(&self, gpu: &mut Gpu, into: &mut Snapshots) -> Result<()> {
        into.grids.push(as_of(gpu.steps().saturating_sub(1), self.grid.read(gpu)?));
        Ok(())
    }

    fn save(&self, to: &mut CheckpointWriter<'_>, gpu: &mut Gpu) -> Result<()> {
        Ok(to.bytes(&self.key(), self.grid.save(gpu)?)?)
    }

    fn restore(&self, from: &mut Resumption, notices: &mut Vec<Notice>) -> Result<()> {
        let key = self.key();
        if !from.allow_changes {
            return Ok(self.grid.restore(&from.checkpoint.bytes(&key)?)?);
        }
        if !(from.checkpoint.contains(&key) && was_taken(self.grid.restore(&from.checkpoint.bytes(&key)?))?) {
            let name = self.grid.name();
            let note = format_args!(
                "the checkpoint has no points that fit the grid `{name}`, so it is empty until a step builds it"
            );
            notices.push(Notice::note(note, None));
        }
        Ok(())
    }

    /// Points that the new scene would take from elsewhere are of no use to it.
    fn pass_on(&self, heir: Option<&dyn Running>, gpu: &mut Gpu) -> Result<bool> {
        let Some(heir) = heir.and_then(as_kind::<Self>).filter(|heir| heir.rebuilds == self.rebuilds) else {
            return Ok(false);
        };
        heir.grid.restore(&self.grid.save(gpu)?)?;
        if self.first_left_out()?.is_some() {
            heir.watch.swap(&self.watch);
        }
        Ok(true)
    }

    fn hold_every(&self, interval: Option<NonZero<u64>>) {
        self.reads.hold_every(interval);
    }

    fn take_held(&self, step: u64, into: &mut Snapshots) -> Result<()> {
        into.grids.extend(self.reads.take_held(step)?.map(|census| as_of(step, census)));
        Ok(())
    }

    fn after_step(&self, recorder: &Recorder) -> Result<()> {
        self.reads.after_step(recorder, || self.grid.read_async(recorder))
    }
}
