//! What the Python module needs beside its code. Without the feature `python` there is no module.

#[cfg(feature = "python")]
mod notices;

fn main() {
    #[cfg(feature = "python")]
    {
        // On macOS, the linker must be told that Python's symbols come from the interpreter.
        pyo3_build_config::add_extension_module_link_args();
        notices::write().expect("cannot gather the licence notices");
    }
}
