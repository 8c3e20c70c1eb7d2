//! One shader's duty in the background: it watches the shader's files, and starts a change when there is work.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use crate::change;
use crate::crew::Duty;
use crate::member::{Group, GroupMember};
use crate::watch::{PERIOD, Watch};

pub(crate) struct Worker<P> {
    group: Group<P>,
    member: Arc<GroupMember<P>>,
    shader_watch: Watch,
    /// By slot: of the file that it follows, and of what its GLSL includes.
    slot_watches: BTreeMap<String, [Watch; 2]>,
    next_look: Instant,
}

impl<P: Send> Duty for Worker<P> {
    fn take_turn(&mut self) -> Option<Instant> {
        if Instant::now() >= self.next_look {
            self.look_at_files();
            self.retry_held_back_saves();
            self.next_look = Instant::now() + PERIOD;
        }
        let state = self.member.editor.0.state.lock();
        let slots_have_files = state.slots.values().any(|slot| slot.followed.len() + slot.includes.len() > 0);
        if state.closed {
            None
        } else if state.is_settled() {
            (slots_have_files || state.running.stages.sources.is_watched).then_some(self.next_look)
        } else {
            drop(state);
            Some(
                Instant::now()
                    + if change::carry_out(&self.group, &self.member) { Default::default() } else { PERIOD },
            )
        }
    }
}

impl<P> Worker<P> {
    pub(crate) fn new(group: Group<P>, member: Arc<GroupMember<P>>) -> Self {
        let (shader_watch, slot_watches) = Default::default();
        Self { group, member, shader_watch, slot_watches, next_look: Instant::now() + PERIOD }
    }

    fn retry_held_back_saves(&self) {
        let editor = &self.member.editor;
        let held_back = editor.0.state.lock().held_back.clone();
        for save in held_back {
            let other = self.group.0.roll.lock().get(&save.by).map(|member| member.editor.clone());
            if !other.is_some_and(|other| other.0.state.lock().stands_in_the_way_of(&save.file)) {
                let _reading = self.group.0.reading.lock();
                editor.0.state.lock().held_back.retain(|held| *held != save);
                // If both have taken a later save meanwhile, there is nothing to catch up with.
                editor.catch_up_with(&[save.file.again()]);
            }
        }
    }

    fn look_at_files(&mut self) {
        let (_reading, editor) = (self.group.0.reading.lock(), &self.member.editor);
        let state = editor.0.state.lock();
        let files = state.running.stages.sources.is_watched.then(|| state.files.clone());
        let slots = state
            .slots
            .iter()
            .map(|(name, slot)| (name.clone(), slot.followed.clone(), slot.includes.clone()));
        let slots: Vec<_> = slots.collect();
        drop(state);

        if files.is_some_and(|files| self.shader_watch.has_changed(&files)) {
            editor.reload();
        }
        for (name, followed, includes) in slots {
            let slot = editor.handle(&name);
            let [own, included] = self.slot_watches.entry(name).or_default();
            if own.has_changed(&followed) {
                followed.iter().for_each(|file| slot.follow(file.path()));
            } else if included.has_changed(&includes) {
                slot.bind_again();
            }
        }
    }
}

impl<P> Drop for Worker<P> {
    fn drop(&mut self) {
        self.member.editor.0.close();
    }
}
