use super::{Action, Word, table::GROUPS};

const HEAD: &str = "\
# StackSL words

<!-- `cargo xtask shaders` writes this page from crates/stacksl/src/words/table.rs. -->

The language is described in [stacksl.md](stacksl.md). The top of the stack is on the right. Every value
is a vec4, and words work lane by lane unless they say otherwise. A *splat* is four equal lanes. Where a
word needs one number, such as an angle or a radius, it takes the operand's x.
";

/// The reference to every built-in word, as a Markdown page.
pub fn word_reference() -> String {
    let mut page = HEAD.to_owned();
    for group in GROUPS {
        page += &format!("\n## {}\n\n", group.title);
        if !group.preface.is_empty() {
            page += &format!("{}\n\n", group.preface);
        }
        page += "| Word | Takes | Gives |\n|---|---|---|\n";
        page.extend(group.words.iter().map(row));
    }
    page
}

fn row(word: &Word) -> String {
    let code =
        |words: Vec<&str>| if words.is_empty() { String::new() } else { format!("`{}`", words.join(" ")) };
    let names: Vec<String> = word.names().map(|name| code(vec![name])).collect();
    let operands: Vec<&str> = word.operands().collect();
    let (required, optional) = operands.split_at(word.least_operands());
    let mut takes = code(required.to_vec());
    for (name, default) in optional.iter().zip(word.defaults) {
        takes += &format!(", {name} = {default}");
    }
    let gives = match word.action {
        Action::Shuffle(order) => code(order.iter().map(|&place| operands[place]).collect()),
        _ => word.summary.to_owned(),
    };
    format!("| {} | {takes} | {gives} |\n", names.join(", "))
}
