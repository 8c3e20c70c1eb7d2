//! What to say about a name that is not known.

use std::cmp::Reverse;

use crate::printable_line;

/// These two keep hostile input from making the search slow.
const LONGEST_NAME: usize = 64;
const MOST_COMPARED: usize = 600;
const MOST_LISTED: usize = 24;
const MOST_EDITS: usize = 3;

/// The end of a message about an unknown name: a known one that resembles it, if there is one, and then all of them.
///
/// ```
/// assert_eq!(field_diagnostic::suggest("cuont", ["type", "count"]), "; did you mean `count`? (known: type, count)");
/// ```
pub fn suggest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let listed = printable_line(&known[..known.len().min(MOST_LISTED)].join(", "));
    // Among a user's few names, one that starts as another does is likely to be meant.
    let extends = |name: &&&str| {
        let (shorter, longer) = if name.len() < typed.len() { (**name, typed) } else { (typed, **name) };
        shorter.len() >= 3 && longer.starts_with(shorter)
    };
    let guess = nearest(typed, known.iter().copied()).or_else(|| known.iter().find(extends).copied());
    match (guess.map(question), known.len()) {
        (_, 0) => " (there are none)".to_owned(),
        (Some(question), 1) => question,
        (question, ..=MOST_LISTED) => format!("{} (known: {listed})", question.unwrap_or_default()),
        (question, all) => {
            format!("{} (known: {listed} and {} more)", question.unwrap_or_default(), all - MOST_LISTED)
        }
    }
}

/// "; did you mean `x`?" for the known name that most resembles `typed`, or nothing if none does.
pub fn did_you_mean<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> String {
    nearest(typed, known).map_or_else(String::new, |name| question(name.as_ref()))
}

fn question(name: &str) -> String {
    format!("; did you mean `{}`?", printable_line(name))
}

fn nearest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = Some(typed).filter(|typed| typed.len() <= LONGEST_NAME)?.to_lowercase();
    let shared_start = |name: &str| name.chars().zip(typed.chars()).take_while(|(a, b)| a == b).count();
    let alike = known.into_iter().take(MOST_COMPARED);
    let alike = alike.filter_map(|name| Some((edits_if_alike(&typed, name.as_ref())?, name)));
    Some(alike.min_by_key(|(edits, name)| (*edits, Reverse(shared_start(name.as_ref()))))?.1)
}

/// How many slips of the hand turn `name` into `typed`, if that is few enough for the two to look alike: one in
/// three letters where they start alike, and otherwise one in five. Two neighbours may always be swapped.
fn edits_if_alike(typed: &str, name: &str) -> Option<usize> {
    if name.len().abs_diff(typed.len()) > MOST_EDITS {
        return None;
    }
    let name = name.to_lowercase();
    // All the members of a block start with its name, which makes none of them more alike.
    let (mut typed, mut name) = (typed, name.as_str());
    while let (Some((ours, typed_rest)), Some((theirs, name_rest))) =
        (typed.split_once('.'), name.split_once('.'))
        && ours == theirs
    {
        (typed, name) = (typed_rest, name_rest);
    }
    let letters = typed.chars().count().max(name.chars().count());
    let letters_an_edit = if typed.chars().next() == name.chars().next() { 3 } else { 5 };
    let edits = strsim::osa_distance(typed, name);
    let is_swap = edits == 1 && strsim::levenshtein(typed, name) == 2;
    (is_swap || edits <= (letters / letters_an_edit).min(MOST_EDITS)).then_some(edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_is_much_alike_is_suggested() {
        let known = ["dt", "gain", "steps-per-frame"];
        for (typed, meant) in [("td", "dt"), ("Gain", "gain"), ("gian", "gain"), ("steps", "steps-per-frame")]
        {
            assert!(suggest(typed, known).contains(&format!("did you mean `{meant}`")), "{typed}");
        }
        assert_eq!(suggest("rate", known), " (known: dt, gain, steps-per-frame)");
        assert_eq!(suggest("rate", []), " (there are none)");
        assert_eq!(did_you_mean("pc.x", ["pc.y"]), "");
    }
}
