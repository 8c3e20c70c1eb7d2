//! Lets a variable be called `sampler`, which is a free name in OpenGL's GLSL and a type in Vulkan's.

use field_spirv::{Module, Op, string_words};

use crate::line::tokens;

const NAME: &str = "sampler";
const STAND_IN: &str = "fieldName_sampler";

/// Preprocessed text with the name replaced, or `None` if no declaration such as `sampler2D sampler` has it.
pub(crate) fn hide(text: &str) -> Option<String> {
    let words: Vec<_> = tokens(text).collect();
    words
        .windows(2)
        .find(|pair| pair[1] == NAME && pair[0].trim_start_matches(['i', 'u']).starts_with(NAME))?;
    let (mut rewritten, mut copied) = (String::new(), 0);
    for word in words.into_iter().filter(|&word| word == NAME) {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        rewritten.extend([&text[copied..start], STAND_IN]);
        copied = start + word.len();
    }
    Some(rewritten + &text[copied..])
}

/// Gives the variable its own name again, so that it is bound by that.
pub(crate) fn restore(module: &mut Module) {
    let stand_in = string_words(STAND_IN);
    for name in module.instructions.iter_mut().filter(|it| it.is(Op::Name) && it.operands[1..] == stand_in) {
        name.operands.splice(1.., string_words(NAME));
    }
}
