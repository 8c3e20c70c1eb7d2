//! What all the scenes of a process share: its threads, its compiler, and its forks and its exit.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender};
use field_scene::ChildCompiler;
use parking_lot::Mutex;
use pyo3::prelude::*;

use crate::errors::{Failure, Result};

/// How long Python's thread waits for anything before it looks for Ctrl-C.
pub(crate) const PATIENCE: Duration = Duration::from_millis(50);
/// As much as a main thread has, for the drivers' compilers.
const STACK_BYTES: usize = 8 << 20;

/// The process that first used a driver, or 0.
static OWNER: AtomicU32 = AtomicU32::new(0);
static THREADS_AT_WORK: AtomicUsize = AtomicUsize::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// A fork copies a driver's state and our locks, but none of the threads that serve or hold them.
pub(crate) fn is_forked() -> bool {
    let own = std::process::id();
    OWNER.compare_exchange(0, own, SeqCst, SeqCst).is_err_and(|owner| owner != own)
}

fn check() -> Result<()> {
    if is_forked() { Err(Failure::Forked) } else { Ok(()) }
}

pub(crate) fn is_exiting() -> bool {
    IS_EXITING.load(SeqCst)
}

/// The interpreter's exit waits for these.
pub(crate) struct AtWork;

impl AtWork {
    pub(crate) fn begin() -> Result<Self> {
        check()?;
        THREADS_AT_WORK.fetch_add(1, SeqCst);
        let counted = Self;
        if is_exiting() { Err(Failure::Closed) } else { Ok(counted) }
    }
}

impl Drop for AtWork {
    fn drop(&mut self) {
        THREADS_AT_WORK.fetch_sub(1, SeqCst);
    }
}

/// It returns the call that announces its outcome.
type Job = Box<dyn FnOnce() -> Box<dyn FnOnce()> + Send>;

/// Threads are kept, as a new one costs more than a short step, and gets a heap of its own.
fn hand_over(job: Job) -> Result<()> {
    static IDLE: Mutex<Vec<Sender<Job>>> = Mutex::new(Vec::new());
    let start = || {
        let (own, jobs) = crossbeam_channel::unbounded::<Job>();
        let sender = own.clone();
        let serve = move || {
            for job in jobs {
                let announce = job();
                // First, so that the caller's next job finds this thread.
                IDLE.lock().push(own.clone());
                announce();
            }
        };
        thread::Builder::new().name("fieldstate".into()).stack_size(STACK_BYTES).spawn(serve).map(|_| sender)
    };
    let idle = IDLE.lock().pop();
    idle.map_or_else(start, Ok).map_err(field_scene::Error::from)?.send(job).map_err(|_| Failure::Panicked)
}

/// Runs a job on another thread, and waits without the GIL. At Ctrl-C it returns at once, and the job's flag is raised.
pub(crate) fn apart<T: Send + 'static>(
    py: Python<'_>,
    job: impl FnOnce(&AtomicBool) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (at_work, is_abandoned) = (AtWork::begin()?, Arc::new(AtomicBool::new(false)));
    let ((sender, outcome), flag) = (crossbeam_channel::bounded(1), is_abandoned.clone());
    hand_over(Box::new(move || {
        let outcome = job(&flag);
        Box::new(move || drop((sender.send(outcome), at_work)))
    }))?;
    loop {
        match py.detach(|| outcome.recv_timeout(PATIENCE)) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| is_abandoned.store(true, SeqCst))?
            }
            Err(RecvTimeoutError::Disconnected) => return Err(Failure::Panicked),
        }
    }
}

/// Refuses new jobs, and waits for the others: a driver's exit handlers must not run beside them.
#[pyfunction]
pub(crate) fn shut_down(py: Python<'_>) -> PyResult<()> {
    if is_forked() {
        skip_exit_handlers();
        return Ok(());
    }
    IS_EXITING.store(true, SeqCst);
    while THREADS_AT_WORK.load(SeqCst) > 0 {
        py.detach(|| thread::sleep(Duration::from_millis(1)));
        py.check_signals()?;
    }
    Ok(())
}

/// In a fork, NVIDIA's exit handlers crash, and take the parent's device with them.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn skip_exit_handlers() {
    use std::ffi::{c_int, c_void};
    use std::ptr::null_mut;

    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }

    extern "C" fn leave(status: c_int, _: *mut c_void) {
        // SAFETY: null means every stream, and the process is ending.
        unsafe {
            libc::fflush(null_mut());
            libc::_exit(status)
        }
    }

    // SAFETY: Python never unloads an extension. The last handler to be added runs first.
    unsafe { on_exit(leave, null_mut()) };
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn skip_exit_handlers() {}

/// glslang runs in other interpreters, so that no shader can crash this one. They take long to start, so all scenes share them.
pub(crate) fn compiler(py: Python<'_>) -> PyResult<ChildCompiler> {
    static COMPILER: OnceLock<ChildCompiler> = OnceLock::new();
    let python: Option<PathBuf> = py.import("sys")?.getattr("executable")?.extract()?;
    let package: PathBuf = py.import("fieldstate")?.getattr("__file__")?.extract()?;
    let arguments = [OsString::from("-S"), package.with_file_name("_compiler.py").into()];
    Ok(COMPILER.get_or_init(|| ChildCompiler::new(python.unwrap_or_default(), arguments)).clone())
}

/// Compiles GLSL for the parent process, and ends this one when that has gone.
#[pyfunction]
pub(crate) fn serve_parent() {
    field_scene::serve_parent()
}

/// The `fieldstate` command. It returns the exit status.
#[pyfunction]
pub(crate) fn command(py: Python<'_>, arguments: Vec<OsString>) -> Result<u8> {
    check()?;
    let compiler = compiler(py)?;
    Ok(py.detach(|| fieldstate_cli::main(arguments, Some(compiler))))
}
