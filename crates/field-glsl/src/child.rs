//! Runs glslang in another process, where a crash or a hang can be survived.
//!
//! The two talk in messages of a little-endian `u32` length and that many bytes. A request is a stage, a version
//! and whether it is a library, a byte each, and then the text. The answer is three messages: the SPIR-V, which is empty
//! after an error, the log, and a library's preprocessed text.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::backend::{CompileJob, CompileOutcome};
use crate::source::hash;
use crate::{SpirvVersion, Stage};

const STAGES: [Stage; 3] = [Stage::Compute, Stage::Vertex, Stage::Fragment];
const VERSIONS: [SpirvVersion; 4] =
    [SpirvVersion::V1_3, SpirvVersion::V1_4, SpirvVersion::V1_5, SpirvVersion::V1_6];

/// Time is counted in waits of this length, so that a suspended process uses up only one.
const SLICE: Duration = Duration::from_millis(50);

/// A program that compiles for a [`Compiler`](crate::Compiler), by calling [`serve_parent`]. It is usually the host's
/// own executable, with an argument that says so.
///
/// Children are started when they are needed, one for each compile that runs at once, and end with the last clone.
#[derive(Clone, Debug)]
pub struct ChildCompiler {
    program: PathBuf,
    arguments: Vec<OsString>,
    time_limit: Duration,
    shared: Arc<Mutex<Children>>,
}

#[derive(Debug, Default)]
struct Children {
    idle: Vec<StartedChild>,
    /// The limit that each of these jobs has run into. Finding the slot at fault asks for the same job again.
    overdue: HashMap<u64, Duration>,
}

impl ChildCompiler {
    /// The program is run with these arguments.
    pub fn new(
        program: impl Into<PathBuf>,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self {
            program: program.into(),
            arguments,
            time_limit: Duration::from_secs(10),
            shared: Arc::default(),
        }
    }

    /// How long a compile may take, with as long again for each whole MiB of GLSL. The default is 10 seconds.
    #[must_use]
    pub fn time_limit(self, time_limit: Duration) -> Self {
        Self { time_limit, ..self }
    }

    /// An error is a message about the whole shader.
    pub(crate) fn run(&self, job: &CompileJob) -> Result<CompileOutcome, String> {
        let limit = self.time_limit.saturating_mul(1 + (job.text.len() >> 20) as u32);
        let too_slow = || format!("glslang did not finish within the limit of {limit:?}, and was stopped");
        if self.shared().overdue.get(&hash(job)) >= Some(&limit) {
            return Err(too_slow());
        }
        let mut idle = std::iter::from_fn(|| self.shared().idle.pop());
        let alive =
            idle.find_map(|mut running| matches!(running.child.try_wait(), Ok(None)).then_some(running));
        let mut running = alive.map_or_else(|| self.start(), Ok).map_err(|error| {
            format!("cannot start {}, which compiles GLSL: {error}", self.program.display())
        })?;
        match running.ask(job, limit) {
            Ok(outcome) => {
                self.shared().idle.push(running);
                Ok(outcome)
            }
            Err(RecvTimeoutError::Timeout) => {
                self.shared().overdue.insert(hash(job), limit);
                Err(too_slow())
            }
            Err(RecvTimeoutError::Disconnected) => {
                let status =
                    running.stop().map_or_else(|error| error.to_string(), |status| status.to_string());
                Err(format!(
                    "glslang crashed on it ({status}); known causes are a buffer reference that is `const`, as in \
                     `const Floats known = Floats(uvec2(64, 0))`, and having `modf`, `frexp`, `uaddCarry` or the like \
                     write through a reference, as in `modf(x, floats.a[i])`: go by way of a variable"
                ))
            }
        }
    }

    fn shared(&self) -> MutexGuard<'_, Children> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start(&self) -> io::Result<StartedChild> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Ctrl-C is for the parent to answer.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn()?;
        let (requests, mut from_child) =
            child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        let (sender, answers) = mpsc::channel();
        let running = StartedChild { child, requests, answers };
        thread::Builder::new().name("glslang's answers".into()).spawn(move || {
            while let [Ok(spirv), Ok(log), Ok(text)] = [(); 3].map(|()| receive(&mut from_child)) {
                let words: Vec<_> =
                    spirv.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
                let [log, preprocessed] =
                    [log, text].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                let _ = sender.send(CompileOutcome {
                    words: (!words.is_empty()).then_some(words),
                    log,
                    preprocessed,
                });
            }
        })?;
        Ok(running)
    }
}

#[derive(Debug)]
struct StartedChild {
    child: Child,
    requests: ChildStdin,
    answers: Receiver<CompileOutcome>,
}

impl StartedChild {
    fn ask(&mut self, job: &CompileJob, limit: Duration) -> Result<CompileOutcome, RecvTimeoutError> {
        let request =
            [&[job.stage as u8, job.version as u8, job.is_library.into()], job.text.as_bytes()].concat();
        send(&mut self.requests, &request).map_err(|_| RecvTimeoutError::Disconnected)?;
        let mut waits = (0..=limit.as_millis() / SLICE.as_millis()).map(|_| self.answers.recv_timeout(SLICE));
        waits
            .find(|wait| !matches!(wait, Err(RecvTimeoutError::Timeout)))
            .unwrap_or(Err(RecvTimeoutError::Timeout))
    }

    fn stop(&mut self) -> io::Result<std::process::ExitStatus> {
        self.child.kill()?;
        self.child.wait()
    }
}

impl Drop for StartedChild {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}

/// Makes this process the child of a [`ChildCompiler`]. It takes over standard input and output, and ends the process
/// when the parent has gone, even in the middle of a compile.
pub fn serve_parent() -> ! {
    let (sender, jobs) = mpsc::channel();
    thread::spawn(move || {
        while let Ok(request) = receive(&mut io::stdin())
            && let [stage, version, is_library, text @ ..] = &request[..]
            && let Some((&stage, &version)) = STAGES.get(*stage as usize).zip(VERSIONS.get(*version as usize))
        {
            let text = String::from_utf8_lossy(text).into_owned();
            let _ = sender.send(CompileJob { text, stage, version, is_library: *is_library != 0 });
        }
        std::process::exit(0);
    });
    for job in jobs {
        let CompileOutcome { words, log, preprocessed } = job.run();
        let spirv: Vec<u8> = words.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        let answer = [&spirv, log.as_bytes(), preprocessed.as_bytes()];
        if answer.into_iter().try_for_each(|message| send(&mut io::stdout(), message)).is_err() {
            break;
        }
    }
    std::process::exit(0)
}

fn send(to: &mut impl Write, message: &[u8]) -> io::Result<()> {
    to.write_all(&u32::try_from(message.len()).map_err(io::Error::other)?.to_le_bytes())?;
    to.write_all(message)?;
    to.flush()
}

fn receive(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    from.read_exact(&mut length)?;
    let (length, mut message) = (u32::from_le_bytes(length).into(), Vec::new());
    if from.take(length).read_to_end(&mut message)? as u64 == length {
        Ok(message)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}
