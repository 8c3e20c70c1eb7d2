//! The command line. Whatever is refused here is wrong usage, and exits with 2.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueHint};
use clap_complete::Shell;
use field_diagnostic::suggest;
use field_push::Scalar;
use field_scene::{built_in, number};

use crate::help;

pub(crate) const COMPILE_FOR_PARENT: &str = "compile-for-parent";

// The headings of `run`'s options.
const RESULTS: &str = "Results";
const CHECKPOINTS: &str = "Stopping and going on later";
const DEBUGGING: &str = "Finding mistakes";

/// Run a GPU simulation, see its numbers, and retype its force law while it runs
#[derive(Debug, Parser)]
#[command(name = "fieldstate", bin_name = "fieldstate", version, after_help = help::with_scenes(help::COMMAND))]
pub(crate) enum Command {
    /// Run a scene, in a window or without one
    Run(Box<Run>),
    /// Write a scene, ready to edit: a built-in one, or one for a shader of yours
    #[command(after_help = help::with_scenes(help::NEW))]
    New {
        /// The folder to write. No file is overwritten
        dir: PathBuf,
        /// The scene to start from
        #[arg(long, value_name = "BUILT_IN", default_value = built_in::DEFAULT)]
        from: String,
        /// A compute shader to write a scene for: GLSL, .wgsl or .spv
        #[arg(long = "for", value_name = "SHADER", conflicts_with = "from")]
        shader: Option<PathBuf>,
    },
    /// Look for mistakes in a scene and its shaders, without running it
    #[command(after_help = help::CHECK)]
    Check {
        /// A scene file, its folder, or a built-in scene's name
        scene: PathBuf,
        /// Set a param, a knob or dt, as for a run
        #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
        set: Vec<(String, String)>,
    },
    /// Combine the statistics that several runs left in their checkpoints
    #[command(after_help = help::MERGE)]
    Merge(Merge),
    /// Check, translate or try a program in StackSL, the small language that you type into a running scene
    #[command(subcommand, after_help = help::STACK)]
    Stack(Stack),
    /// Show a scene's errors and values in your editor, as its language server
    #[command(after_help = help::LSP)]
    Lsp,
    /// List the GPUs, and why each was chosen or turned down
    #[command(after_help = help::DEVICES)]
    Devices,
    /// Print a script with which the Tab key completes this command in your shell
    #[command(after_help = help::COMPLETIONS)]
    Completions {
        /// The shell that you use
        shell: Shell,
    },
    /// How the command runs glslang in a child process
    #[command(name = COMPILE_FOR_PARENT, hide = true)]
    CompileForParent,
}

#[derive(Debug, Args)]
#[command(after_help = help::with_scenes(help::RUN))]
pub(crate) struct Run {
    /// A scene file, its folder, or a built-in scene's name
    #[arg(default_value = built_in::DEFAULT)]
    pub(crate) scene: PathBuf,
    /// Open no window
    #[arg(long)]
    pub(crate) headless: bool,
    /// Open the window paused
    #[arg(long, conflicts_with = "headless")]
    pub(crate) paused: bool,
    /// Stop after this many steps of this run [default: at Ctrl-C]
    #[arg(long, value_name = "N", value_parser = steps)]
    pub(crate) steps: Option<u64>,
    /// Print the last step's figures as one JSON object
    #[arg(long, help_heading = RESULTS)]
    pub(crate) json: bool,
    /// The quantiles, from 0 to 1, to print for each stats channel
    #[arg(long, help_heading = RESULTS, value_name = "Q,Q,…", value_delimiter = ',', value_parser = quantile)]
    pub(crate) quantiles: Vec<f64>,
    /// Write a buffer, an image or the places of a pool's living at the end, or with {step} in the name as the run goes; can be
    /// repeated. A 2D image can be a .png
    #[arg(long, help_heading = RESULTS, value_name = "NAME=FILE.npy", value_parser = save)]
    pub(crate) save: Vec<(String, PathBuf)>,
    /// Write the last picture, or with {step} in the name one after another
    #[arg(long, help_heading = RESULTS, value_name = "FILE")]
    pub(crate) png: Option<PathBuf>,
    /// Write the pictures as a video: an animated .png, or through ffmpeg any other
    #[arg(long, help_heading = RESULTS, value_name = "FILE")]
    pub(crate) video: Option<PathBuf>,
    /// The video's frames a second
    #[arg(long, help_heading = RESULTS, value_name = "N", default_value_t = 60, requires = "video", value_parser = clap::value_parser!(u16).range(1..=1000))]
    pub(crate) fps: u16,
    /// Write the figures of the probes, channels, pools and grids, a row for a step
    #[arg(long, help_heading = RESULTS, value_name = "FILE.csv")]
    pub(crate) series: Option<PathBuf>,
    /// The steps between two numbered files, frames and rows, or only for png, save, video, series or checkpoint [default: 1]
    #[arg(long, help_heading = RESULTS, value_name = "[OUTPUT=]N", value_parser = every)]
    pub(crate) every: Vec<(Option<Periodic>, NonZero<u64>)>,
    /// Write one HTML file with the picture, the cards and their history
    #[arg(long, help_heading = RESULTS, value_name = "FILE.html")]
    pub(crate) report: Option<PathBuf>,
    /// Write a checkpoint at the end, or at Ctrl-C
    #[arg(long, help_heading = CHECKPOINTS, value_name = "FILE")]
    pub(crate) checkpoint: Option<PathBuf>,
    /// Start from a checkpoint
    #[arg(long, help_heading = CHECKPOINTS, value_name = "FILE")]
    pub(crate) resume: Option<PathBuf>,
    /// Resume with the scene's shaders, bindings and slots as they are now; the buffers must still fit
    #[arg(long, help_heading = CHECKPOINTS, requires = "resume")]
    pub(crate) allow_changes: bool,
    /// Begin accumulating the statistics again, without the checkpoint's totals
    #[arg(long, help_heading = CHECKPOINTS, requires = "resume")]
    pub(crate) restart_stats: bool,
    /// Set a param, a knob or dt to a number or an expression; can be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub(crate) set: Vec<(String, String)>,
    /// Set one of the scene's knobs; can be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = knob)]
    pub(crate) knob: Vec<(String, Vec<f64>)>,
    /// Run the shaders without checks
    #[arg(long, help_heading = DEBUGGING, conflicts_with_all = ["origins", "races"])]
    pub(crate) no_guard: bool,
    /// Also find the operation in which each stored NaN or Inf was born
    #[arg(long, help_heading = DEBUGGING)]
    pub(crate) origins: bool,
    /// Also find invocations that race on a buffer or on shared memory
    #[arg(long, help_heading = DEBUGGING)]
    pub(crate) races: bool,
    /// Show the values of every line of a shader, an include or a slot, or of one line; can be repeated
    #[arg(long, help_heading = DEBUGGING, value_name = "FILE[:LINE]", value_hint = ValueHint::FilePath)]
    pub(crate) inspect: Vec<String>,
    /// Put a full probe on the value that a line assigns; can be repeated
    #[arg(long, help_heading = DEBUGGING, value_name = "FILE:LINE[:NAME]", value_hint = ValueHint::FilePath)]
    pub(crate) probe: Vec<String>,
    /// Write each invocation's last value on a line, as a .npy or a coloured .png; can be repeated
    #[arg(long, help_heading = DEBUGGING, value_name = "FILE:LINE[:NAME]=OUT", value_parser = capture, value_hint = ValueHint::FilePath)]
    pub(crate) capture: Vec<(String, PathBuf)>,
    /// List what this invocation did on the inspected lines. In a pass over a pool, it is a place
    #[arg(long, help_heading = DEBUGGING, value_name = "N", requires = "inspect", value_parser = invocation)]
    pub(crate) follow: Option<u32>,
    /// Stop soon after the first fault, or the first NaN or Inf in a probe, the stats or a grid's points, and exit with 1
    #[arg(long, help_heading = DEBUGGING)]
    pub(crate) strict: bool,
    /// Use the device whose name contains this, or with #0, #1… the one at that place in `fieldstate devices`
    #[arg(long, value_name = "NAME")]
    pub(crate) device: Option<String>,
}

/// The outputs that can be written as a run goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Periodic {
    Png,
    Save,
    Video,
    Series,
    Checkpoint,
}

impl Periodic {
    pub(crate) const ALL: [Self; 5] = [Self::Png, Self::Save, Self::Video, Self::Series, Self::Checkpoint];

    /// That of its option.
    pub(crate) fn name(self) -> &'static str {
        ["png", "save", "video", "series", "checkpoint"][self as usize]
    }
}

#[derive(Debug, Args)]
pub(crate) struct Merge {
    /// The checkpoints. Their channels must match
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// Print the combined figures as one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// The quantiles, from 0 to 1, to print for each channel
    #[arg(long, value_name = "Q,Q,…", value_delimiter = ',', value_parser = quantile)]
    pub(crate) quantiles: Vec<f64>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Stack {
    /// Print a program's errors and warnings
    #[command(after_help = help::STACK_CHECK)]
    Check(StackProgram),
    /// Print the GLSL that a program becomes
    #[command(after_help = help::STACK_GLSL)]
    Glsl(StackProgram),
    /// Run a program on the CPU, and print four numbers
    #[command(after_help = help::STACK_EVAL)]
    Eval {
        #[command(flatten)]
        program: StackProgram,
        /// The program's input
        #[arg(long, value_name = "X,Y,Z,W", allow_hyphen_values = true, value_parser = input)]
        input: [f32; 4],
        /// The value of a push constant that the program reads; can be repeated
        #[arg(long, value_name = "pc.NAME=X,…", value_parser = external)]
        external: Vec<(String, Vec<f32>)>,
    },
}

#[derive(Debug, Args)]
pub(crate) struct StackProgram {
    /// The program's text, or @FILE
    #[arg(allow_hyphen_values = true)]
    pub(crate) program: String,
}

fn real(text: &str) -> Result<f64, String> {
    number::parse(&text.trim().replace('\u{2212}', "-")).map_err(|why| format!("{text:?} is {why}"))
}

fn float(text: &str) -> Result<f32, String> {
    let real = real(text)?;
    number::fit(real, Scalar::F32).map(|real| real as f32).map_err(|why| format!("{} is {why}", text.trim()))
}

/// Takes `1e6` and `1_000_000` too.
pub(crate) fn steps(text: &str) -> Result<u64, String> {
    let text = text.replace('_', "");
    let whole = |real: &f64| real.fract() == 0.0 && (0.0..=1e15).contains(real);
    let steps = text.trim().parse().ok().or_else(|| real(&text).ok().filter(whole).map(|real| real as u64));
    steps.ok_or_else(|| "it needs a whole number, 0 or more".into())
}

fn quantile(text: &str) -> Result<f64, String> {
    let share = real(text)?;
    if (0.0..=1.0).contains(&share) {
        Ok(share)
    } else {
        Err("a quantile is from 0 to 1, as in 0.5,0.99".into())
    }
}

fn save(text: &str) -> Result<(String, PathBuf), String> {
    match text.split_once('=') {
        Some((buffer, file)) if !buffer.is_empty() && !file.is_empty() => Ok((buffer.into(), file.into())),
        _ => Err("it needs a buffer or an image, and a file, as in state=out.npy".into()),
    }
}

/// A word of StackSL may have `=` in it, so the file follows the last.
fn capture(text: &str) -> Result<(String, PathBuf), String> {
    match text.rsplit_once('=') {
        Some((_, file)) if file.contains("{step}") => {
            Err("a capture is of the last step, so its name takes no {step}".into())
        }
        Some((value, file)) if !value.is_empty() && !file.is_empty() => Ok((value.into(), file.into())),
        _ => Err("it needs a line and a file, as in sim.comp:12=speed.npy".into()),
    }
}

fn invocation(text: &str) -> Result<u32, String> {
    steps(text)?
        .try_into()
        .ok()
        .filter(|&number| number < u32::MAX)
        .ok_or("no invocation has so high a number".into())
}

fn every(text: &str) -> Result<(Option<Periodic>, NonZero<u64>), String> {
    let (name, interval) =
        text.split_once('=').map_or((None, text), |(name, rest)| (Some(name.trim()), rest));
    let kind = name.map(|name| {
        let unknown =
            || format!("there is no output `{name}`{}", suggest(name, Periodic::ALL.map(Periodic::name)));
        Periodic::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(unknown)
    });
    let interval = steps(interval).ok().and_then(NonZero::new).ok_or("it needs a whole number, 1 or more")?;
    Ok((kind.transpose()?, interval))
}

fn setting(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.rsplit_once('=').ok_or("it needs a name and a value, as in N=4096")?;
    Ok((name.trim().into(), value.trim().into()))
}

fn knob(text: &str) -> Result<(String, Vec<f64>), String> {
    let (name, value) = text.rsplit_once('=').ok_or("it needs a name and a number, as in gain=2.5")?;
    let lane = |text: &str| match text.trim().parse::<bool>() {
        Ok(flag) => Ok(flag.into()),
        Err(_) => Some(real(text)?)
            .filter(|&value| (value as f32).is_finite())
            .ok_or("it needs a finite number".to_owned()),
    };
    Ok((name.trim().into(), lane_texts(value).map(lane).collect::<Result<_, _>>()?))
}

fn lane_texts(text: &str) -> impl Iterator<Item = &str> {
    text.trim().trim_start_matches('[').trim_end_matches(']').split(',')
}

fn lanes(text: &str) -> Result<Vec<f32>, String> {
    lane_texts(text).map(float).collect()
}

fn input(text: &str) -> Result<[f32; 4], String> {
    lanes(text)?.try_into().map_err(|_| "it needs four numbers, as in 1,2,3,0".into())
}

fn external(text: &str) -> Result<(String, Vec<f32>), String> {
    let (path, value) = text.split_once('=').ok_or("it needs a member and its value, as in pc.dt=0.5")?;
    Ok((path.trim().trim_start_matches('?').into(), lanes(value)?))
}
