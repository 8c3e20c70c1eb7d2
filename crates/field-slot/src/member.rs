//! The live shaders that share an owner. A save of a file that several of them use is one change.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use crate::Editor;
use crate::bind::Make;
pub use crate::state::MemberId;

/// Live shaders whose pipelines have one owner, who can swap several at once. Clones are handles to the same group.
pub struct Group<P>(pub(crate) Arc<Members<P>>);

pub(crate) struct Members<P> {
    /// Held while builds are installed or taken, so that a change is seen whole. It comes before any shader's state.
    pub(crate) roll: Mutex<BTreeMap<MemberId, Arc<GroupMember<P>>>>,
    /// Held while files are looked at or read, and while a change claims its members. It comes before all else.
    pub(crate) reading: Mutex<()>,
}

/// One shader, with the things of the device's that pass between a background thread and the owner.
pub(crate) struct GroupMember<P> {
    pub(crate) id: MemberId,
    pub(crate) editor: Editor,
    /// Whoever has locked this is the one who builds the shader. It is gone once the owner has let go.
    pub(crate) make: Mutex<Option<Box<Make<'static, P>>>>,
    /// That of the waiting build, if it needs a new one.
    pub(crate) pipeline: Mutex<Option<P>>,
}

impl<P> Group<P> {
    pub(crate) fn admit(&self, editor: Editor, make: Box<Make<'static, P>>) -> Arc<GroupMember<P>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = MemberId(NEXT_ID.fetch_add(1, Relaxed));
        let member = Arc::new(GroupMember { id, editor, make: Some(make).into(), pipeline: None.into() });
        self.0.roll.lock().insert(id, member.clone());
        member
    }
}

impl<P> Default for Group<P> {
    fn default() -> Self {
        Self(Arc::new(Members { roll: Mutex::default(), reading: Mutex::default() }))
    }
}

impl<P> Clone for Group<P> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
