//! Compilers put a store on the line where its value ends. This finds the line where the statement assigns it.

pub(super) fn has_word(text: &str, word: &str) -> bool {
    after_word(text, word).is_some()
}

fn after_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let is_part = |c: char| c.is_alphanumeric() || c == '_';
    let mut found = text.match_indices(word).map(|(at, _)| (&text[..at], &text[at + word.len()..]));
    found.find(|(before, after)| !before.ends_with(is_part) && !after.starts_with(is_part)).map(|it| it.1)
}

fn code(line: &str) -> &str {
    line.split("//").next().unwrap_or_default().trim()
}

fn assigns(line: &str, variable: &str) -> bool {
    let Some(rest) = after_word(line, variable) else { return false };
    let without_tests =
        ["==", "!=", "<=", ">="].iter().fold(rest.to_owned(), |rest, test| rest.replace(test, ""));
    let is_changed =
        without_tests.contains('=') || ["++", "--", "<<=", ">>="].iter().any(|it| line.contains(it));
    is_changed || variable == "return" || line.contains("Store")
}

/// The nearest line, from `line` up within its statement, that assigns the value of this name.
pub(super) fn assigning_line(lines: &[&str], line: u32, name: &str) -> u32 {
    const LONGEST_STATEMENT: usize = 64;
    let variable = name.split(['.', '[']).next().unwrap_or_default();
    let upwards = lines.iter().take(line as usize).map(|line| code(line)).zip(1..line + 1).rev();
    let mut within = upwards.take(LONGEST_STATEMENT).take_while(|&(text, number)| {
        number == line || !(text.ends_with([';', '{', '}']) || text.starts_with('#'))
    });
    within.find(|(text, _)| assigns(text, variable)).map_or(line, |(_, number)| number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_statement_assigns_on_its_first_line() {
        let lines =
            ["z = 1.0;", "float z = a + // z", "", "    (z >= b ? z : b);", "if (z)", "  z += 1;", "w;"];
        assert_eq!([1, 2, 4, 6, 7].map(|line| assigning_line(&lines, line, "z.x")), [1, 2, 2, 6, 7]);
    }
}
