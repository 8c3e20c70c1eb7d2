//! `fieldstate.ProbeSnapshot`.

use pyo3::prelude::*;

use crate::errors::{Failure, Result};
use crate::records::{self, Object};
use crate::snapshot::{share, snapshot_class};

snapshot_class! {
    /// What a probe saw in one step. Its counts and extremes are exact, and the rest comes from its sample.
    ///
    /// A snapshot never changes, and it pickles.
    ProbeSnapshot(field_probe::ProbeSnapshot);
    figures {
        /// The probe's name.
        name: &str,
        /// The step that it describes, counted from 0: the last one in which the probe took part.
        step: u64,
        /// The components of a value, from 1 to 4, or 0 if no call was accepted.
        dimensions: usize,
        /// All the calls.
        invocation_count: u64,
        /// The calls within the ordinal range that had the step's type.
        accepted_count: u64,
        /// The accepted values whose components were all finite.
        finite_count: u64,
        /// The accepted values with a NaN.
        nan_count: u64,
        /// The accepted values with an Inf and no NaN.
        inf_count: u64,
        /// The finite values with a component other than zero.
        non_zero_count: u64,
        /// The calls whose type was not the first one probed in the step.
        type_mismatch_count: u64,
        /// Each component's minimum over the finite values. It is empty if there were none.
        exact_min: &[f64],
        /// Each component's maximum over the finite values. It is empty if there were none.
        exact_max: &[f64],
    }

    /// A uniform draw of the finite values, as a `float64` array with a row for each and a column for each component.
    #[getter]
    fn samples<'py>(&self, py: Python<'py>) -> Object<'py> {
        records::array(py, self.0.samples().flatten().copied().collect(), &[self.0.samples().len(), self.0.dimensions()])
    }

    /// The quantile `q`, from 0 to 1, of the sample, or of its vectors' lengths. It is `None` for an empty sample.
    fn quantile(&self, q: f64) -> Result<Option<f64>> {
        Ok(self.0.percentile(share(q)?))
    }

    /// A new snapshot with the calls of both. Counts and extremes stay exact, and the sample stays a uniform draw.
    fn merge(&self, other: &Self) -> Result<Self> {
        let mut merged = self.0.clone();
        merged.merge(&other.0)?;
        Ok(Self(merged))
    }

    fn __repr__(&self) -> String {
        format!("<fieldstate.ProbeSnapshot of {:?}, with {} calls at step {}>", self.0.name(), self.0.invocation_count(), self.0.step())
    }
}
