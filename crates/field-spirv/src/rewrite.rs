//! The one trait of passes.

use std::sync::Arc;

use crate::{Diagnostic, Module, Result};

/// A pass over a module. It may change the module, remark on it, or refuse it.
pub trait Rewrite: Send + Sync {
    /// Leaves a valid module valid, and adds its warnings to `remarks`. After an error the module is of no use.
    fn rewrite(&self, module: &mut Module, remarks: &mut Vec<Diagnostic>) -> Result<()>;
}

impl<T: Rewrite + ?Sized> Rewrite for Arc<T> {
    fn rewrite(&self, module: &mut Module, remarks: &mut Vec<Diagnostic>) -> Result<()> {
        T::rewrite(self, module, remarks)
    }
}
