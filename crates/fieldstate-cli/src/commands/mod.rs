//! One module a subcommand.

pub(crate) mod check;
pub(crate) mod devices;
pub(crate) mod new;
pub(crate) mod run;
pub(crate) mod stack;
