//! What to say about a name that is not known.

/// No name is this long, and comparing costs the product of two lengths.
const LONGEST_COMPARED: usize = 64;

/// The end of a message about an unknown name: a known one that resembles it, if there is one, and then all of them.
pub(crate) fn suggest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let plain = |name: &str| name.to_lowercase().chars().take(LONGEST_COMPARED).collect::<String>();
    let unknown = plain(unknown);
    let resembling = known.iter().filter_map(|name| Some((distance(&unknown, &plain(name))?, name)));
    match (resembling.min_by_key(|(distance, _)| *distance), &known[..]) {
        (_, []) => " (there are none)".to_owned(),
        (Some((_, only)), [_]) => format!("; did you mean `{only}`?"),
        (Some((_, nearest)), _) => format!("; did you mean `{nearest}`? (known: {})", known.join(", ")),
        (None, _) => format!(" (known: {})", known.join(", ")),
    }
}

/// The edits between two names, if at most a third of the letters differ or one starts with the other.
fn distance(one: &str, other: &str) -> Option<usize> {
    let edits = strsim::osa_distance(one, other);
    let (shorter, longer) = if one.len() < other.len() { (one, other) } else { (other, one) };
    let is_start = shorter.len() >= 3 && longer.starts_with(shorter);
    (3 * edits <= longer.chars().count() || is_start).then_some(edits)
}
