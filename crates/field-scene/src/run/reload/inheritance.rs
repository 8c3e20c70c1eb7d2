//! What a new scene takes over from the one that it replaces. All that is unchanged keeps its state, and all that is
//! new starts as it would at step 0. The old scene is left as it was, so it can run on if anything fails.

use field_frame::Gpu;
use field_slot::SlotSource;

use super::backup::Backup;
use crate::file::{PrimitiveSpec, Stored};
use crate::instruments::{Declared, GridSpec, PoolSpec};
use crate::plan::addresses::{Moved, Relocation};
use crate::run::programs::World;
use crate::run::{Simulation, buffers, images};
use crate::{Notice, Outline, Result, Scene};

/// Where a buffer or an image gets its contents, with the index of the old one.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Afresh,
    Shared(usize),
    Copied(usize),
}

pub(super) struct Inheritance<'a> {
    old: &'a Simulation,
    buffers: Vec<Origin>,
    images: Vec<Origin>,
    /// Whether the setup passes must run, for something new. What they write to anything old is thrown away.
    runs_setup: bool,
    /// Whether addresses may be stored as plain numbers. Those cannot be moved, so the buffers stay where they are.
    hides_addresses: bool,
}

impl Origin {
    /// `alike` is an old one of the same name, type and size, with whether it is stored in the same way too.
    fn of(alike: Option<(usize, bool)>) -> Self {
        alike.map_or(
            Self::Afresh,
            |(old, is_same)| if is_same { Self::Shared(old) } else { Self::Copied(old) },
        )
    }

    fn old(self) -> Option<usize> {
        if let Self::Shared(old) | Self::Copied(old) = self { Some(old) } else { None }
    }

    fn stop_sharing(&mut self) {
        *self = self.old().map_or(Self::Afresh, Self::Copied);
    }
}

impl<'a> Inheritance<'a> {
    pub(super) fn plan(old: &'a Simulation, new: &Outline) -> Self {
        let was = &*old.outline;
        let buffers = new.buffers().iter().zip(&new.packings).map(|(spec, packing)| {
            let alike = was.buffers().iter().enumerate().find(|(_, it)| {
                it.name == spec.name && it.shape() == spec.shape() && it.item_type() == spec.item_type()
            });
            Origin::of(alike.map(|(index, it)| {
                (
                    index,
                    (it.ping_pong, it.policy, &was.packings[index]) == (spec.ping_pong, spec.policy, packing),
                )
            }))
        });
        let images = new.images().iter().map(|spec| {
            let mut all = was.images().iter().enumerate();
            let alike =
                all.find(|(_, it)| (&it.name, &it.size, it.format) == (&spec.name, &spec.size, spec.format));
            Origin::of(alike.map(|(index, it)| {
                (
                    index,
                    (it.ping_pong, it.sampler, it.has_mips) == (spec.ping_pong, spec.sampler, spec.has_mips),
                )
            }))
        });
        let hides_addresses = was.address_use.is_exposed || new.address_use.is_exposed;
        let (buffers, images) = (buffers.collect(), images.collect());
        let mut plan = Self { old, buffers, images, runs_setup: false, hides_addresses };

        plan.runs_setup = plan.needs_setup(new);
        if plan.runs_setup {
            plan.images.iter_mut().for_each(Origin::stop_sharing);
        }
        if plan.runs_setup && !hides_addresses {
            plan.buffers.iter_mut().for_each(Origin::stop_sharing);
        } else if (0..was.buffers().len()).any(|index| !plan.buffers.contains(&Origin::Shared(index))) {
            // The addresses in them must follow what has moved.
            let holders = plan.buffers.iter_mut().zip(&new.address_use.holders);
            holders.filter(|(_, holder)| holder.has_any()).for_each(|(origin, _)| origin.stop_sharing());
        }
        plan
    }

    fn origin(&self, stored: Stored) -> Origin {
        match stored {
            Stored::Buffer(index) => self.buffers[index],
            Stored::Image(index) => self.images[index],
        }
    }

    fn needs_setup(&self, new: &Outline) -> bool {
        let pools = |outline: &Outline| {
            let all = outline.file.instruments.of::<PoolSpec>();
            all.map(|(_, pool)| (pool.name().to_owned(), pool.capacity)).collect::<Vec<_>>()
        };
        let has_new_pool = pools(new).iter().any(|pool| !pools(&self.old.outline).contains(pool));
        let mut primitives = new.file.primitives.iter().filter(|pass| pass.is_setup);
        primitives.any(|pass| self.makes_something_new(pass, new))
            || new.script.setup.programs().any(|pass| {
                let mut fresh =
                    new.file.stored().map(|(it, ..)| it).filter(|&it| self.origin(it) == Origin::Afresh);
                let may_change = |it| {
                    [false, true].into_iter().any(|previous| new.programs[pass].may_change(it, previous))
                };
                has_new_pool || fresh.any(|it| may_change(it) || new.address_use.is_any())
            })
    }

    fn makes_something_new(&self, pass: &PrimitiveSpec, new: &Outline) -> bool {
        let is_kept = |grid: &GridSpec| {
            let mut old = self.old.outline.file.instruments.of::<GridSpec>();
            old.any(|(_, old)| (old.name(), &old.rebuilds) == (grid.name(), &grid.rebuilds))
        };
        let mut rebuilt =
            new.file.instruments.of().filter(|&(index, _)| pass.rebuild().is_some_and(|it| it.grid == index));
        rebuilt.any(|(_, grid)| !is_kept(grid))
            || pass.written().iter().any(|it| self.buffers[it.buffer] == Origin::Afresh)
    }

    /// Returns the new simulation, and the names of what it could not take over. It may move the step counter.
    pub(super) fn pass_on(&self, mut scene: Scene, gpu: &mut Gpu) -> Result<(Simulation, Vec<String>)> {
        let (old, steps, outline) = (self.old, gpu.steps(), scene.outline.clone());
        self.pass_on_values(&scene);
        scene.notices.retain(|notice| {
            let is_heard = |message| old.heard.advice.iter().any(|heard| heard.message() == message);
            !matches!(notice, Notice::Remark { diagnostic, .. } if is_heard(diagnostic.message()))
        });
        let shared = |origin: Origin| if let Origin::Shared(index) = origin { Some(index) } else { None };
        let buffers =
            buffers::allocate(&outline, gpu, |it| Some(&old.world.buffers[shared(self.buffers[it])?]))?;
        let images = images::allocate(&outline, gpu, |it| Some(&old.world.images[shared(self.images[it])?]))?;
        let mut new = scene.build_around(buffers, images, (old.guard.clone(), old.inspector.clone()), gpu)?;
        self.pass_on_slots(&mut new);

        if self.runs_setup {
            self.set_up(&mut new, gpu)?;
        } else {
            new.write_initial(gpu, |stored| self.origin(stored) == Origin::Afresh)?;
            new.instruments.0.iter().try_for_each(|instrument| instrument.reset())?;
            new.setup_snapshots.clone_from(&old.setup_snapshots);
        }
        self.copy_contents(&new, gpu)?;
        let mut lost = self.lost_contents();
        for running in &old.instruments.0 {
            let name = running.instrument().name();
            let heir = new.instruments.0.iter().find(|heir| heir.instrument().name() == name);
            if !running.pass_on(heir.map(|heir| &**heir), gpu)? {
                lost.push(name.to_owned());
            }
        }

        let values = &new.world.values;
        values.set_clock(old.world.values.clock().going_on(steps, outline.file.params.dt()));
        new.notices.extend(values.check_step(steps)?.map(Notice::from));
        for (program, before) in self.counterparts(&outline) {
            new.programs[program].set_serial(old.programs[before].serial());
        }
        if old.has_totals() && new.has_totals() && old.identity() != new.identity() {
            let mixed = "the accumulated statistics include steps of the scene as it was";
            new.notices.push(Notice::note(mixed, None));
        }
        (new.is_resumed, new.has_stepped, new.is_torn) = (old.is_resumed, old.has_stepped, old.is_torn);
        new.draws_had_asked = old.draws_had_asked;
        new.heard.unguarded.clone_from(&old.heard.unguarded);
        Ok((new, lost))
    }

    fn set_up(&self, new: &mut Simulation, gpu: &mut Gpu) -> Result<()> {
        let old = self.old.world.buffers.iter().zip(self.old.outline.buffers()).enumerate();
        let shared = old.filter(|&(index, _)| self.buffers.contains(&Origin::Shared(index)));
        let backups = shared.map(|(_, (buffer, spec))| Backup::take(buffer, spec, gpu));
        let backups = backups.collect::<Result<Vec<_>>>()?;
        let outcome = new.start_afresh(gpu);
        backups.into_iter().try_for_each(|backup| backup.put_back(gpu)).and(outcome)
    }

    /// What the user has set stays, unless the file says something new about it.
    fn pass_on_values(&self, scene: &Scene) {
        let (was, values) = (&self.old.world.values, &scene.values);
        for knob in &values.knobs {
            if let Some(old) = was.knob(knob.name()).ok().filter(|old| *old.in_file.lock() == knob.lanes()) {
                // A value that no longer fits gives way to the file's.
                let _ = knob.set_lanes(&old.lanes());
            }
        }
        *values.mouse.lock() = *was.mouse.lock();
        if scene.outline.file.camera == self.old.outline.file.camera {
            *values.camera.lock() = *was.camera.lock();
        }
    }

    /// The index of each new program that was there before, with its old index. Those of one shader pair up in order.
    fn counterparts(&self, new: &Outline) -> Vec<(usize, usize)> {
        let mut unpaired: Vec<_> = self.old.outline.programs.iter().enumerate().collect();
        let mut pairs = Vec::new();
        for (index, plan) in new.programs.iter().enumerate() {
            let place = unpaired.iter().position(|(_, old)| old.name == plan.name);
            pairs.extend(place.map(|place| (index, unpaired.remove(place).0)));
        }
        pairs
    }

    /// A slot keeps what it has been set to, unless the scene now gives it another source.
    fn pass_on_slots(&self, new: &mut Simulation) {
        for (program, before) in self.counterparts(&new.outline) {
            let (Some(editor), Some(was)) =
                (new.programs[program].editor(), self.old.programs[before].editor())
            else {
                continue;
            };
            for slot in editor.slots() {
                let Ok(old) = was.slot(slot.name()) else { continue };
                let stated = |outline: &Outline, program: usize| {
                    let texts = &outline.programs[program].slot_texts;
                    texts.iter().find(|(name, _)| name == slot.name()).map(|(_, text)| text.clone())
                };
                let has_same_source = slot.path() == old.path()
                    && (slot.path().is_some()
                        || stated(&new.outline, program) == stated(&self.old.outline, before));
                // The text that runs, and then one that has been typed over it and has errors.
                for (language, text) in [old.running(), (old.language(), old.text())] {
                    if has_same_source && (slot.language(), &slot.text()) != (language, &text) {
                        slot.set(SlotSource::text(language, text));
                        // Its report says so if it does not work.
                        let _ = slot.wait();
                    }
                }
            }
        }
        new.unheard_reports();
    }

    /// What has become of each half of the old buffers.
    fn moves(&self, new: &Simulation) -> Vec<Moved> {
        let mut moved = Vec::new();
        for (spec, old) in self.old.outline.buffers().iter().zip(&self.old.world.buffers) {
            let heir = new.outline.buffers().iter().position(|it| it.name == spec.name);
            for previous in [false, true].into_iter().take(old.halves.distinct().len()) {
                let then = old.halves.at(previous);
                moved.push(Moved {
                    name: spec.name.clone(),
                    was: then.address()..then.address() + then.bytes(),
                    now: heir.map(|index| new.world.buffers[index].halves.at(previous).address()),
                });
            }
        }
        moved
    }

    fn copy_contents(&self, new: &Simulation, gpu: &mut Gpu) -> Result<()> {
        let (World { buffers, images, .. }, was) = (&*new.world, &*self.old.world);
        let moved = self.moves(new);
        let may_dangle = self.hides_addresses && !moved.iter().all(Moved::has_stayed);
        for (index, (buffer, spec)) in buffers.iter().zip(new.outline.buffers()).enumerate() {
            let relocation = || {
                Relocation::new(&new.outline.address_use, index, &moved)
                    .inherited_from(&self.old.outline.address_use)
            };
            match self.buffers[index] {
                Origin::Copied(old) => buffer.copy_from((&spec.name, &was.buffers[old]), gpu, relocation)?,
                Origin::Shared(_) if may_dangle => buffer.check_addresses(&spec.name, gpu, relocation)?,
                _ => {}
            }
        }
        let frame = gpu.frame()?;
        for (halves, &origin) in images.iter().zip(&self.images) {
            if let Origin::Copied(old) = origin {
                let mut pairs = halves.continuing(&was.images[old]);
                pairs.try_for_each(|(now, then)| now.record_copy_from(frame.recorder(), then))?;
            }
        }
        Ok(frame.submit()?)
    }

    fn lost_contents(&self) -> Vec<String> {
        let is_kept = |stored| match stored {
            Stored::Buffer(index) => self.buffers.iter().any(|origin| origin.old() == Some(index)),
            Stored::Image(index) => self.images.iter().any(|origin| origin.old() == Some(index)),
        };
        self.old
            .outline
            .file
            .stored()
            .filter(|&(it, ..)| !is_kept(it))
            .map(|(_, name, _)| name.to_owned())
            .collect()
    }
}
