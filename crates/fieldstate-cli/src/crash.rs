//! On a CPU driver, an unguarded shader that leaves its buffers crashes this process. That must not happen without
//! a word.

/// From now on, a bad memory access says what probably caused it, and exits with 1.
#[cfg(unix)]
pub(crate) fn explain() {
    const MESSAGE: &str = "\nerror: a bad memory access ended the run before its files were written. Most likely a shader \
        without the guard went outside a buffer: compare each buffer's `count` with the threads and the bindings that \
        index it, or leave out --no-guard\n";

    extern "C" fn say_and_exit(_: libc::c_int) {
        // SAFETY: both calls may be made in a signal handler, and the text is static.
        unsafe {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(1);
        }
    }

    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: the handler has the right signature, and never returns to the faulting code.
        unsafe { libc::signal(signal, say_and_exit as *const () as libc::sighandler_t) };
    }
}

#[cfg(not(unix))]
pub(crate) fn explain() {}
