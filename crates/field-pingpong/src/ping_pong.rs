/// Two copies of a state. Each step reads one and writes the other, and the step's number says which.
///
/// Steps count from 0. What step `n` writes, step `n + 1` reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PingPong<T> {
    /// Even steps read the first.
    halves: [T; 2],
}

impl<T> PingPong<T> {
    /// Calls `make_half` twice, so that neither half starts unwritten.
    pub fn from_fn(mut make_half: impl FnMut() -> T) -> Self {
        Self { halves: [make_half(), make_half()] }
    }

    /// Like [`from_fn`](Self::from_fn), for halves that can fail to be made.
    ///
    /// # Errors
    /// The first error of `make_half`. A half that was already made is dropped.
    pub fn try_from_fn<E>(mut make_half: impl FnMut() -> Result<T, E>) -> Result<Self, E> {
        Ok(Self { halves: [make_half()?, make_half()?] })
    }

    /// The half that `step` reads.
    pub fn read_at(&self, step: u64) -> &T {
        &self.halves[read_index(step)]
    }

    /// The half that `step` writes.
    pub fn written_at(&self, step: u64) -> &T {
        &self.halves[1 - read_index(step)]
    }

    /// The half to draw or save once `steps` steps have run: the last one written, or the initial state.
    pub fn newest_after(&self, steps: u64) -> &T {
        self.read_at(steps)
    }

    /// The half that `step` reads and the half that it writes, for a step that runs on the CPU.
    pub fn split_at(&mut self, step: u64) -> (&T, &mut T) {
        let [first, second] = &mut self.halves;
        if read_index(step) == 0 { (first, second) } else { (second, first) }
    }

    /// Both halves, for what must reach both, such as a reset. Step 0 reads the first.
    pub fn halves(&self) -> &[T; 2] {
        &self.halves
    }
}

impl<T: Clone + Send + 'static> PingPong<T> {
    /// [`written_at`](Self::written_at) as a closure that owns clones of the halves, to bind once.
    ///
    /// Meant for handles, whose clones name the same storage.
    pub fn current(&self) -> impl Fn(u64) -> T + Send + 'static + use<T> {
        let owned = self.clone();
        move |step| owned.written_at(step).clone()
    }

    /// [`read_at`](Self::read_at) as a closure that owns clones of the halves, to bind once.
    ///
    /// Meant for handles, whose clones name the same storage.
    pub fn previous(&self) -> impl Fn(u64) -> T + Send + 'static + use<T> {
        let owned = self.clone();
        move |step| owned.read_at(step).clone()
    }
}

fn read_index(step: u64) -> usize {
    usize::from(step % 2 == 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::rc::Rc;

    fn named() -> PingPong<char> {
        let mut names = 'a'..;
        PingPong::from_fn(|| names.next().unwrap())
    }

    #[test]
    fn a_step_reads_what_the_one_before_wrote() {
        let pair = named();
        for step in [0, 1, 2, 3, u64::from(u32::MAX), u64::MAX - 1] {
            assert_ne!(pair.read_at(step), pair.written_at(step));
            assert_eq!(pair.written_at(step), pair.read_at(step + 1));
            assert_eq!(pair.written_at(step), pair.newest_after(step + 1));
        }
        assert_eq!(pair.read_at(0), &pair.halves()[0]);
    }

    #[test]
    fn frames_of_any_number_of_steps_show_the_newest_state() {
        let mut state = PingPong::from_fn(|| 7);
        let mut steps = 0;
        let seen = [1, 2, 0, 3].map(|steps_in_frame| {
            for _ in 0..steps_in_frame {
                let (read, written) = state.split_at(steps);
                *written = read + 1;
                steps += 1;
            }
            *state.newest_after(steps)
        });
        assert_eq!(seen, [8, 10, 10, 13]);
    }

    #[test]
    fn the_closures_outlive_the_pair_and_cross_threads() {
        let (current, previous) = {
            let pair = named();
            (pair.current(), pair.previous())
        };
        let seen = std::thread::spawn(move || [0, 1, 2].map(|step| (previous(step), current(step))));
        assert_eq!(seen.join().unwrap(), [('a', 'b'), ('b', 'a'), ('a', 'b')]);
    }

    #[test]
    fn a_failed_second_half_drops_the_first() {
        let witness = Rc::new(());
        let mut outcomes = [Ok(witness.clone()), Err("full")].into_iter();
        assert_eq!(PingPong::try_from_fn(|| outcomes.next().unwrap()), Err("full"));
        assert_eq!(Rc::strong_count(&witness), 1);
    }
}
