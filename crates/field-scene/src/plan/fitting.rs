//! Inspects the files that a host is showing, though some may be too large for that.

use field_diagnostic::Diagnostic;

use super::Code;
use crate::{Result, Scene, Selection, Simulation, SourceText};

impl Code<'_> {
    /// The wanted files that leave their programs within the limits, and a note for each of the others.
    fn what_fits(&self, is_wanted: impl Fn(&SourceText) -> bool) -> (Selection, Vec<Diagnostic>) {
        let (mut selection, mut notes) = (Selection::nothing(), Vec::new());
        for SourceText { name, .. } in self.texts().into_iter().filter(is_wanted) {
            let larger = selection.clone().file(name.clone());
            match self.check(&larger) {
                Ok(()) => selection = larger,
                Err(error) => notes.extend(error.to_diagnostics().iter().map(|why| {
                    Diagnostic::note(format_args!("this file is not inspected: {}", why.message()))
                        .in_file(&*name)
                })),
            }
        }
        (selection, notes)
    }
}

impl Scene {
    /// Inspects the wanted files from the setup on, and no others. It returns a note for each that cannot be.
    #[doc(hidden)]
    pub fn inspect_what_fits(&mut self, is_wanted: impl Fn(&SourceText) -> bool) -> Vec<Diagnostic> {
        let code = Code::new(&self.outline, self.outline.modules().map(|(_, modules)| modules.clone()));
        let (selection, notes) = code.what_fits(is_wanted);
        self.loader.resolved.selection = selection;
        notes
    }
}

impl Simulation {
    /// As [`Scene::inspect_what_fits`], from now on. The state stays, as with [`inspect`](Self::inspect).
    #[doc(hidden)]
    pub fn inspect_what_fits(&mut self, is_wanted: impl Fn(&SourceText) -> bool) -> Result<Vec<Diagnostic>> {
        let code = Code::new(self.outline(), self.editors().map(|(_, editor)| editor.modules()));
        let (selection, notes) = code.what_fits(is_wanted);
        if selection != self.inspector().selection() {
            self.inspect(selection)?;
        }
        Ok(notes)
    }
}
