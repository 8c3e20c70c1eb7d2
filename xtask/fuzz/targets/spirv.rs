//! Any words give a module or an error. A module round-trips, and editing or preparing it never panics.
#![no_main]

use field_guard::Guard;
use field_inspect::{Method, Overview, Selection, Sources};
use field_program::passes::{CompleteColour, Unfold};
use field_program::{Purpose, Recipe};
use field_spirv::{Helpers, Module, SourceMap};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = fieldstate_fuzz::words(bytes);
    let Ok(module) = Module::new(&words) else { return };
    assert_eq!(module.words(), words);

    let map = SourceMap::new(&module);
    (0..=module.instructions.len()).for_each(|index| _ = map.place(index));
    Unfold::is_needed_by(&module);
    splice_into_itself(&module);
    let _ = Guard::builder().origins(true).races(true).preview(&[&module], &[]);
    if let Ok(overview) = Overview::new([&module], &Sources::default()) {
        let _ = overview.preview(&Selection::everything().following(true), Method::Mixed);
    }

    for purpose in [Purpose::Own, Purpose::Kernel] {
        if let Ok(prepared) = Recipe::new("any", purpose).pass(Unfold).prepare(vec![module.clone()]) {
            assert!(Module::new(prepared.stages()[0].words()).is_ok());
        }
    }
    let _ = Recipe::new("any", Purpose::Own).pass(CompleteColour).prepare(vec![module]);
});

fn splice_into_itself(module: &Module) {
    let (Ok(helpers), functions) = (Helpers::new(module.clone()), module.functions()) else { return };
    let names: Vec<_> = functions.iter().map(|function| function.name()).collect();
    let _ = module.clone().splice(&helpers, &names);
    let _ = module.clone().link(&helpers, &functions[functions.len() / 2..]);
}
