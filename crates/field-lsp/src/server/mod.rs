//! The loop that hears from the editor, the checker and the run, and that alone writes to the editor.

mod notifications;
mod pace;
mod requests;
mod running;

use std::io::{self, ErrorKind};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender, at, never, select};
use field_scene::{Loader, Unsaved};
use lsp_server::Message;
use lsp_types::notification::{Exit, Notification};

use self::pace::Pace;
use crate::checker::{self, Checked, Job};
use crate::diagnostics::Published;
use crate::documents::Documents;
use crate::run::{Run, Stopped};
use crate::transport::Client;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Uninitialized,
    Serving,
    ShutDown,
}

struct Server<'a> {
    client: Client<'a>,
    phase: Phase,
    /// Whether the editor asks for inlay hints again when it is told to.
    refreshes_hints: bool,
    documents: Documents,
    /// The documents' texts, which `loader` reads and a run follows.
    unsaved: Unsaved,
    loader: Loader,
    checks: Sender<Job>,
    checked: Checked,
    published: Published,
    run: Option<Run>,
    /// The last run, which may still hold its device.
    stopped: Option<Stopped>,
    refresh: Pace,
}

pub(crate) fn serve(
    messages: &Receiver<io::Result<Message>>,
    client: Client<'_>,
    loader: Loader,
) -> io::Result<()> {
    let ((checks, results), unsaved) = (checker::start(loader.clone())?, Unsaved::default());
    let mut server = Server {
        client,
        phase: Phase::Uninitialized,
        refreshes_hints: false,
        documents: Documents::default(),
        loader: loader.unsaved(&unsaved),
        unsaved,
        checks,
        checked: Checked::default(),
        published: Published::default(),
        run: None,
        stopped: None,
        refresh: Pace::new(Instant::now()),
    };
    loop {
        let news = server.run.as_ref().map_or_else(never, Run::news);
        select! {
            recv(messages) -> message => match message {
                Err(_) => return Ok(()),
                Ok(Ok(Message::Notification(it))) if it.method == Exit::METHOD => return server.exit(),
                Ok(Ok(Message::Notification(it))) => server.hear(it),
                Ok(Ok(Message::Request(it))) => server.answer(it),
                Ok(Ok(Message::Response(_))) => {}
                Ok(Err(why)) if why.kind() == ErrorKind::InvalidData => server.client.refuse_unreadable(&why),
                Ok(Err(why)) => return Err(why),
            },
            recv(results) -> checked => {
                server.checked = checked.map_err(|_| io::Error::other("the thread that checks files has ended"))?;
                server.publish();
            },
            recv(news) -> news => server.hear_of_run(news.ok()),
            recv(server.refresh.due().map_or_else(never, at)) -> _ => server.show_run(),
        }
        server.client.check()?;
    }
}

impl Server<'_> {
    fn exit(&self) -> io::Result<()> {
        match self.phase {
            Phase::ShutDown => Ok(()),
            _ => Err(io::Error::other("the editor said `exit` without `shutdown`")),
        }
    }

    fn publish(&mut self) {
        if self.phase != Phase::Serving {
            return;
        }
        let mut wanted = self.checked.diagnostics.clone();
        self.add_diagnostics_of_run(&mut wanted);
        self.published.update(wanted, &self.checked.documents, &self.documents, &mut self.client);
    }
}
