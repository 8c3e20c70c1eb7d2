//! The lines of a text, and where an edit has put them.

use std::collections::HashMap;

/// The lines of a text, whichever line ending it has.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|part| part.split('\r'))
}

/// Where the lines of one text are in an edited one.
#[derive(Clone, Debug)]
pub struct MovedLines(Vec<Option<u32>>);

impl MovedLines {
    /// Compares two texts. Spaces around a line do not count.
    pub fn between(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| Vec::from_iter(lines(text).map(str::trim)));
        let before = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
        let from_the_end = old[before..].iter().rev().zip(new[before..].iter().rev());
        let after = from_the_end.take_while(|(old, new)| old == new).count();

        // Between those, lines of the same text are paired in order, if there are as many as before.
        let mut twins = HashMap::<&str, [Vec<usize>; 2]>::new();
        for (side, lines) in [&old, &new].into_iter().enumerate() {
            for (index, line) in lines.iter().enumerate().take(lines.len() - after).skip(before) {
                twins.entry(line).or_default()[side].push(index);
            }
        }
        let between = twins.into_values().filter(|[old, new]| old.len() == new.len());
        let pairs = between.flat_map(|[old, new]| old.into_iter().zip(new));
        let ends = (old.len() - after..old.len()).zip(new.len() - after..);

        let mut moved = vec![None; old.len()];
        for (from, to) in (0..before).zip(0..).chain(pairs).chain(ends) {
            moved[from] = Some(to as u32 + 1);
        }
        Self(moved)
    }

    /// The new number of a line, unless it has been edited or deleted. Lines count from 1.
    pub fn unchanged(&self, line: u32) -> Option<u32> {
        *self.0.get((line as usize).checked_sub(1)?)?
    }

    /// The same, and for an edited line the one that has taken its place: the lines around it are as far apart as before.
    pub fn perhaps_edited(&self, line: u32) -> Option<u32> {
        let shift = |line: u32| Some(i64::from(self.unchanged(line)?) - i64::from(line));
        let above = (1..=line).rev().find_map(shift).unwrap_or(0);
        let below = (line..=self.0.len() as u32).find_map(shift).unwrap_or(above);
        u32::try_from(i64::from(line) + above).ok().filter(|_| above == below)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_follow_their_text() {
        let moved = MovedLines::between("a\nx\nb\nx\nc\nend\n", "new\r\na\r\n  x\r\nb2\r\nx\r\nend\r\n");
        let unchanged = [1, 2, 3, 4, 5, 6, 7].map(|line| moved.unchanged(line));
        assert_eq!(unchanged, [Some(2), Some(3), None, Some(5), None, Some(6), None]);
        assert_eq!([3, 5].map(|line| moved.perhaps_edited(line)), [Some(4), None]);
        assert_eq!(MovedLines::between("a\nx\nx\nb", "A\nx\nB").unchanged(2), None, "either may be gone");
    }
}
