//! `fieldstate lsp`, driven as an editor would. `FIELDSTATE_BINARY` overrides its path.

mod checks;
mod client;
mod folder;
mod help;
mod lone;
mod neovim;
mod protocol;
mod running;
mod values;
