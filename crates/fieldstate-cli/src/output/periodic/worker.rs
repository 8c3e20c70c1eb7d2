//! A thread that writes what it is sent. Its queue is short, so a sender that gets ahead of the disk waits.

use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};

enum Message<T> {
    Item(T),
    /// It is dropped once all before it have been dealt with.
    Mark(#[expect(dead_code, reason = "only its drop matters")] Sender<()>),
}

/// The items that a worker is sent. Asking for the next says that the last is done with.
pub(super) struct Inbox<T>(Receiver<Message<T>>);

impl<T> Iterator for Inbox<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        self.0.iter().find_map(|message| if let Message::Item(item) = message { Some(item) } else { None })
    }
}

/// Its error is returned once, by whichever call finds that the thread has ended.
pub(super) struct Worker<T, R = ()>(Option<Thread<T, R>>);

type Thread<T, R> = (SyncSender<Message<T>>, JoinHandle<Result<R>>);

impl<T: Send + 'static, R: Send + 'static> Worker<T, R> {
    pub(super) fn start(
        queue: usize,
        work: impl FnOnce(Inbox<T>) -> Result<R> + Send + 'static,
    ) -> Result<Self> {
        let (sender, receiver) = mpsc::sync_channel(queue);
        let thread = std::thread::Builder::new().name("writer".into()).spawn(move || work(Inbox(receiver)));
        Ok(Self(Some((sender, thread.context("cannot start a thread")?))))
    }

    pub(super) fn send(&mut self, item: T) -> Result<()> {
        self.post(Message::Item(item))
    }

    /// Waits until it has dealt with all that it was sent.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        // A mark is also dropped when the thread fails, which only the next finds out.
        (0..2).try_for_each(|_| {
            let (mark, passed) = mpsc::channel();
            self.post(Message::Mark(mark)).map(|()| _ = passed.recv())
        })
    }

    /// Ends it, once it has dealt with all that it was sent.
    pub(super) fn finish(&mut self) -> Result<Option<R>> {
        let Some((sender, thread)) = self.0.take() else { return Ok(None) };
        drop(sender);
        thread
            .join()
            .map_err(|_| anyhow!("a fault in Fieldstate itself ended the writing of a file"))?
            .map(Some)
    }

    fn post(&mut self, message: Message<T>) -> Result<()> {
        match &self.0 {
            Some((sender, _)) if sender.send(message).is_err() => self.finish().map(drop),
            _ => Ok(()),
        }
    }
}
