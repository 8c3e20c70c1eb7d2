//! From a scene's name to all that can be known of it without a device.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_checkpoint::CheckpointFile;
use field_diagnostic::suggest;
use field_guard::{Guard, GuardBuilder};
use field_slot::{ChildCompiler, Compiler, Unsaved};

use crate::file::{self, FoundScene, SceneFile};
use crate::plan::{self, Code, NamedValue, Planned, SceneClock, Targets, Unbuilt, Values};
use crate::run::Resumption;
use crate::{Error, Files, Notice, Outline, Param, Result, Selection};

/// How to load a scene. [`Scene::load`] takes the defaults.
#[derive(Clone, Debug)]
#[must_use]
pub struct Loader {
    pub(crate) guard: Option<GuardBuilder>,
    child: Option<ChildCompiler>,
    pub(crate) unsaved: Unsaved,
    pub(crate) settings: Vec<(String, String)>,
    pub(crate) targets: Targets,
    /// What those have come to, in the loader that a scene keeps for its reloads.
    pub(crate) resolved: Resolved,
    checkpoint: Option<PathBuf>,
    allow_changes: bool,
    restart_stats: bool,
    pub(crate) watches_grids: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Resolved {
    pub(crate) selection: Selection,
    pub(crate) probed: Vec<NamedValue>,
    pub(crate) captured: Vec<NamedValue>,
}

/// A scene whose shaders have compiled and whose bindings fit. It has yet to meet a device.
pub struct Scene {
    pub(crate) outline: Arc<Outline>,
    pub(crate) values: Values,
    /// In the order of the outline's programs.
    pub(crate) unbuilt: Vec<Unbuilt>,
    pub(crate) loader: Loader,
    pub(crate) resumption: Option<Resumption>,
    pub(crate) notices: Vec<Notice>,
}

impl Default for Loader {
    fn default() -> Self {
        Self {
            guard: Some(Guard::builder()),
            child: None,
            unsaved: Unsaved::default(),
            settings: Vec::new(),
            targets: Targets::default(),
            resolved: Resolved::default(),
            checkpoint: None,
            allow_changes: false,
            restart_stats: false,
            watches_grids: false,
        }
    }
}

impl Loader {
    /// Compiles in this process, has the default guard, and starts from step 0.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the checks that the shaders get: more, as with `Guard::builder().races(true)`, or `None`.
    pub fn guard(self, guard: impl Into<Option<GuardBuilder>>) -> Self {
        Self { guard: guard.into(), ..self }
    }

    /// Takes a census after every rebuild of a grid, for [`Simulation::first_left_out`](crate::Simulation::first_left_out).
    pub fn watch_grids(self, watches_grids: bool) -> Self {
        Self { watches_grids, ..self }
    }

    /// Runs glslang in a child process, at the start and for every edit. A crash or a hang in it is then an error.
    pub fn compile_in(self, child: ChildCompiler) -> Self {
        Self { child: Some(child), ..self }
    }

    /// Reads the scene file, its shaders and its slots from these texts, whenever they have them. A running scene takes
    /// a change of one as it takes a save.
    pub fn unsaved(self, unsaved: &Unsaved) -> Self {
        Self { unsaved: unsaved.clone(), ..self }
    }

    /// Gives a param, a knob or `dt` another value than the file's. That is a number or an expression, or for a knob also
    /// `true`, `false` or several with commas between them. A knob's wins over a checkpoint's.
    pub fn set(mut self, name: impl Into<String>, value: impl fmt::Display) -> Self {
        self.settings.push((name.into(), value.to_string()));
        self
    }

    /// Records the values of every line of `FILE`, or of one `FILE:LINE`, for [`Simulation::inspection`](crate::Simulation::inspection).
    /// The file is a shader, an include or a slot, as the scene names it.
    pub fn inspect(mut self, lines: impl Into<String>) -> Self {
        self.targets.inspected.push(lines.into());
        self
    }

    /// Puts a probe on the value at `FILE:LINE` or `FILE:LINE:NAME`. Its snapshots have that text for their name.
    pub fn probe(mut self, value: impl Into<String>) -> Self {
        self.targets.probed.push(value.into());
        self
    }

    /// Keeps each invocation's last value at `FILE:LINE` or `FILE:LINE:NAME`.
    pub fn capture(mut self, value: impl Into<String>) -> Self {
        self.targets.captured.push(value.into());
        self
    }

    /// Lists what this invocation does on the inspected lines.
    pub fn follow(mut self, invocation: u32) -> Self {
        self.targets.followed = Some(invocation);
        self
    }

    /// Goes on from a checkpoint. Its knobs win over the scene's, and so do its slots unless changes are allowed.
    pub fn resume(self, checkpoint: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(checkpoint.into()), ..self }
    }

    /// Resumes with the scene's shaders, bindings and slots as they are now. The buffers must still fit.
    pub fn allow_changes(self, allow_changes: bool) -> Self {
        Self { allow_changes, ..self }
    }

    /// Begins accumulating the statistics again, without the checkpoint's totals.
    pub fn restart_stats(self, restart_stats: bool) -> Self {
        Self { restart_stats, ..self }
    }

    /// Reads, compiles and checks a scene file, a folder that holds `scene.toml`, or the built-in scene of this name.
    pub fn load(&self, scene: impl AsRef<Path>) -> Result<Scene> {
        self.load_with(scene.as_ref(), || file::find(scene.as_ref(), &self.unsaved))
    }

    /// The same for the text of a scene file. A file that it names is one of `files`, or else lies in the working directory.
    pub fn load_text(&self, text: &str, files: Files) -> Result<Scene> {
        self.load_with("the scene".as_ref(), || FoundScene::in_memory(text, files))
    }

    fn load_with(&self, path: &Path, find: impl FnOnce() -> Result<FoundScene>) -> Result<Scene> {
        let resumption = self.checkpoint.as_deref().map(|path| self.open(path)).transpose()?;
        let (found, targets) = (find()?, &self.targets);
        let mut scene = self.load_found(path, found.clone(), resumption)?;
        if targets.inspected.is_empty() && targets.probed.is_empty() && targets.captured.is_empty() {
            return Ok(scene);
        }
        // Which files and values there are is known only once the shaders have been compiled.
        let code = Code::new(&scene.outline, scene.outline.modules().map(|(_, modules)| modules.clone()));
        let ((selection, captured), probed) = (code.select(targets)?, code.values(&targets.probed)?);
        scene.loader.resolved = Resolved { selection, probed, captured };
        if targets.probed.is_empty() {
            Ok(scene)
        } else {
            scene.loader.load_found(path, found, scene.resumption)
        }
    }

    fn load_found(&self, scene: &Path, found: FoundScene, resumption: Option<Resumption>) -> Result<Scene> {
        let file = SceneFile::parse(scene, found, resumption.as_ref().map(|it| &it.checkpoint), self)?;
        let knobs = self.knob_settings(&file)?;
        let mut scene = self.prepare(file, resumption)?;
        knobs.iter().try_for_each(|(name, lanes)| scene.set_knob_lanes(name, lanes)).map(|()| scene)
    }

    /// For a scene that is running, and has its own state and knobs.
    pub(crate) fn load_again(&self, scene: &Path) -> Result<Scene> {
        self.prepare(SceneFile::parse(scene, file::find(scene, &self.unsaved)?, None, self)?, None)
    }

    /// Fails for a setting that names nothing.
    fn knob_settings(&self, file: &SceneFile) -> Result<Vec<(&str, Vec<f64>)>> {
        let (params, knobs) =
            (|| file.params.all().iter().map(Param::name), || file.knobs.iter().map(|knob| &*knob.name));
        let others = self.settings.iter().filter(|(name, _)| params().all(|param| param != name));
        others
            .map(|(name, text)| {
                if knobs().all(|knob| knob != name) {
                    let advice = suggest(name, params().chain(knobs()));
                    return Err(Error::invalid(format_args!(
                        "there is no param or knob `{name}` to set{advice}"
                    )));
                }
                Ok((&**name, file.params.knob_setting(name, text)?))
            })
            .collect()
    }

    fn prepare(&self, file: SceneFile, mut resumption: Option<Resumption>) -> Result<Scene> {
        let mut stored_slots =
            resumption.as_mut().filter(|it| !it.allow_changes).map(|it| &mut it.checkpoint);
        let Planned { outline, limits, unbuilt, mut notices } =
            plan::plan(file, self.compiler(), &mut stored_slots)?;
        let clock = match &mut resumption {
            Some(resumption) => resumption.check(&outline, &mut notices).map_err(Error::in_resuming)?,
            None => SceneClock::new(outline.file.params.dt()),
        };
        let values = Values::new(&outline.file, clock, &limits);
        Ok(Scene { outline: outline.into(), values, unbuilt, loader: self.clone(), resumption, notices })
    }

    pub(crate) fn compiler(&self) -> Compiler {
        let compiler =
            self.child.iter().cloned().fold(Compiler::new().unsaved(&self.unsaved), Compiler::compile_in);
        if self.guard.is_some() { compiler.leave_bounds_to_guard() } else { compiler }
    }

    fn open(&self, path: &Path) -> Result<Resumption> {
        let checkpoint = CheckpointFile::open(path).map_err(|error| Error::unresumable(error, None))?;
        let (path, allow_changes, restart_stats) = (path.to_owned(), self.allow_changes, self.restart_stats);
        Ok(Resumption { checkpoint, path, allow_changes, restart_stats, given_knobs: Vec::new() })
    }
}

impl Scene {
    /// Loads a scene as [`Loader::load`] does.
    pub fn load(scene: impl AsRef<Path>) -> Result<Self> {
        Loader::new().load(scene)
    }

    /// What it consists of.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// Sets a knob for the setup passes too. The value wins over a checkpoint's.
    pub fn set_knob(&mut self, name: &str, value: f64) -> Result<()> {
        self.set_knob_lanes(name, &[value])
    }

    /// The same for a vector.
    pub fn set_knob_lanes(&mut self, name: &str, lanes: &[f64]) -> Result<()> {
        self.values.knob(name)?.set_lanes(lanes)?;
        self.resumption.iter_mut().for_each(|resumption| resumption.given_knobs.push(name.to_owned()));
        Ok(())
    }

    /// Reads every `init` file through, as a start would. Loading has looked only at their headers.
    pub fn check_init_files(&mut self) -> Result<()> {
        self.notices.extend(self.outline.check_init_files()?.into_iter().map(Notice::from));
        Ok(())
    }

    /// The warnings and notes so far. Those that are not taken go on to the simulation.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("name", &self.outline.name()).finish_non_exhaustive()
    }
}
