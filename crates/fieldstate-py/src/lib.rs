//! `fieldstate._native`, on which the Python package is built. The names that users see are in `python/fieldstate`.
#![cfg(feature = "python")]

// A `simulation` is what Python holds. Its calls go through `shared` to what is `running` on the device.
mod device;
mod loading;
mod process;
mod running;
mod scene_text;
mod series;
mod shared;
mod simulation;

// What comes back.
mod errors;
mod new_array;
mod picture;
mod probe;
mod records;
mod snapshot;
mod stats;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        device::devices,
        loading::built_in_names,
        picture::Picture,
        probe::ProbeSnapshot,
        process::{command, serve_parent, shut_down},
        scene_text::scene_text,
        simulation::Simulation,
        stats::StatsSnapshot,
    };

    #[pymodule_init]
    fn add_version(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
