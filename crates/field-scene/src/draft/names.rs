//! What the names in a shader suggest.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Timestep,
    Time,
    Step,
    Side(usize),
    Size,
    Count,
    Start,
    Setup,
    Unknown,
}

/// The first of these that has a word of a name decides.
const WORDS: [(Meaning, &str); 10] = [
    (Meaning::Timestep, "dt delta deltat deltatime timestep"),
    (Meaning::Time, "time t itime elapsed seconds"),
    (Meaning::Side(0), "width w cols columns nx"),
    (Meaning::Side(1), "height h rows ny"),
    (Meaning::Side(2), "depth nz"),
    (Meaning::Step, "frame step tick seed iteration"),
    (Meaning::Start, "offset first start base index pause paused"),
    (Meaning::Count, "count num number n total len length"),
    (Meaning::Size, "size resolution res dim dims dimensions grid extent"),
    (Meaning::Setup, "init initialize initialise setup reset"),
];

/// The words that tell the two halves of a ping-pong apart.
const DIRECTIONS: &str = "in out input output src dst dest source destination read write from to current cur curr next \
    prev previous last old new before after front back ping pong a b";

impl Meaning {
    pub(super) fn of(path: &str) -> Self {
        let words = words_of(path);
        let has = |known: &str| known == words.concat() || words.iter().any(|word| word == known);
        WORDS.iter().find(|(_, words)| words.split_whitespace().any(has)).map_or(Self::Unknown, |row| row.0)
    }
}

/// What `particlesIn` and `particles_out` have in common.
pub(super) fn stem(path: &str) -> Vec<String> {
    let is_direction = |word: &String| DIRECTIONS.split_whitespace().any(|known| known == word);
    words_of(path).into_iter().filter(|word| !is_direction(word)).collect()
}

/// Those of the last part of a path, in lower case. Capitals, digits and `_` part them.
fn words_of(path: &str) -> Vec<String> {
    let (name, mut spaced, mut last) = (path.rsplit('.').next().unwrap_or_default(), String::new(), ' ');
    for c in name.chars() {
        spaced.extend((c.is_uppercase() && last.is_lowercase()).then_some(' '));
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        last = c;
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}
