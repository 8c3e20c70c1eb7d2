//! The cards, and the watch for the first NaN or fault.

use std::sync::Arc;
use std::time::Instant;

use field_core::NonFinite;
use field_core::card::{Card, Value};
use field_core::{Instrument, Result};
use field_frame::Gpu;
use field_guard::{Fault, Guard};
use field_probe::{Probe, ProbeSnapshot};
use field_stats::{Stats, StatsSnapshot};

use crate::Window;
use crate::history::History;
use crate::playback::Playback;

/// For all but a probe, which has its own.
const DISPLAY_HZ: f64 = 5.0;

pub(crate) struct Feeds {
    pub(crate) feeds: Vec<Feed>,
    guards: Vec<Guard>,
    pub(crate) faults: Vec<Fault>,
    /// The step count at which a pause last fetched the very last step.
    settled_at: Option<u64>,
    own_cards_at: Option<Instant>,
}

/// One card, and where it comes from.
pub(crate) struct Feed {
    pub(crate) name: String,
    pub(crate) history: History,
    source: Supplier,
    shown_at: Option<Instant>,
    /// The first NaN or Inf, in words.
    alarm: Option<String>,
}

enum Supplier {
    Probe(Probe),
    Stats(Stats, u32),
    Simulation,
}

enum Snapshot {
    Probe(Arc<ProbeSnapshot>),
    Stats(Box<StatsSnapshot>),
}

impl Feeds {
    pub(crate) fn new(settings: &Window) -> Self {
        let probes = settings
            .probes
            .iter()
            .map(|probe| Feed::new(probe.name().into(), Supplier::Probe(probe.clone())));
        let channels = settings.stats.iter().flat_map(|stats| {
            (0..stats.channels()).map(|channel| {
                Feed::new(stats.channel_title(channel), Supplier::Stats(stats.clone(), channel))
            })
        });
        Self {
            feeds: probes.chain(channels).collect(),
            guards: settings.guards.clone(),
            faults: Vec::new(),
            settled_at: None,
            own_cards_at: None,
        }
    }

    /// Turns to other instruments. Each takes over the history of the one of its name.
    pub(crate) fn renew(&mut self, settings: &Window) {
        let old = std::mem::replace(self, Self::new(settings));
        (self.faults, self.settled_at) = (old.faults, old.settled_at);
        for Feed { name, history, alarm, .. } in old.feeds {
            if let Some(heir) = self.feeds.iter_mut().find(|heir| heir.name == name) {
                (heir.history, heir.alarm) = (history, alarm);
            }
        }
    }

    /// Takes what has arrived, and pauses at a new NaN or fault. It waits only when a pause comes to a new step.
    pub(crate) fn update(&mut self, gpu: &mut Gpu, playback: &mut Playback) -> Result<()> {
        let steps = gpu.steps();
        let settles = playback.is_paused && steps > 0 && self.settled_at.replace(steps) != Some(steps);
        let was_clean = self.faults.is_empty();
        self.faults = self.guards.iter().flat_map(Guard::faults).collect();
        playback.is_paused |= was_clean && !self.faults.is_empty() && playback.pauses_on_fault;
        for feed in &mut self.feeds {
            let is_due = settles || is_due(feed.shown_at, feed.source.display_hz());
            let snapshot = match &feed.source {
                Supplier::Probe(probe) if settles => Some(Snapshot::Probe(probe.read(gpu)?.into())),
                Supplier::Probe(probe) if is_due || playback.pauses_on_fault => {
                    probe.latest().map(Snapshot::Probe)
                }
                Supplier::Stats(stats, channel) if settles => {
                    Some(Snapshot::Stats(stats.read(gpu, *channel)?.into()))
                }
                Supplier::Stats(stats, channel) if is_due => {
                    stats.latest(*channel).map(Box::new).map(Snapshot::Stats)
                }
                _ => None,
            };
            // The latest can be from before a reset, or older than what a pause has fetched.
            let shown = feed.history.newest().map(Card::step).filter(|&shown| shown < steps).unwrap_or(0);
            let Some(snapshot) = snapshot.filter(|snapshot| (shown..steps).contains(&snapshot.step())) else {
                continue;
            };
            let is_new_alarm = feed.watch(&snapshot);
            playback.is_paused |= is_new_alarm && playback.pauses_on_fault;
            if is_due || is_new_alarm {
                feed.history.push(snapshot.card());
                feed.shown_at = Some(Instant::now());
            }
        }
        Ok(())
    }

    pub(crate) fn update_own(&mut self, cards: impl FnOnce() -> Vec<Card>) {
        if !is_due(self.own_cards_at, DISPLAY_HZ) {
            return;
        }
        self.own_cards_at = Some(Instant::now());
        for card in cards() {
            let is_its =
                |feed: &Feed| matches!(feed.source, Supplier::Simulation) && feed.name == card.title();
            let place = self.feeds.iter().position(is_its).unwrap_or(self.feeds.len());
            if place == self.feeds.len() {
                self.feeds.push(Feed::new(card.title().into(), Supplier::Simulation));
            }
            self.feeds[place].history.push(card);
        }
    }

    pub(crate) fn alarms(&self) -> impl Iterator<Item = &str> {
        self.feeds.iter().filter_map(|feed| feed.alarm.as_deref())
    }

    /// Forgets the faults and the first NaN or Inf, so that the next one raises an alarm.
    pub(crate) fn clear_alarms(&mut self) {
        self.guards.iter().for_each(Guard::reset);
        self.faults.clear();
        self.settled_at = None;
        for feed in &mut self.feeds {
            feed.alarm = None;
            match &feed.source {
                Supplier::Probe(probe) => probe.clear_first_non_finite(),
                Supplier::Stats(stats, 0) => stats.clear_first_non_finite(),
                _ => {}
            }
        }
    }

    pub(crate) fn reset(&mut self) -> Result<()> {
        self.clear_alarms();
        for feed in &mut self.feeds {
            (feed.history, feed.shown_at) = (History::default(), None);
            match &feed.source {
                Supplier::Probe(probe) => probe.reset(),
                Supplier::Stats(stats, 0) => stats.reset()?,
                _ => {}
            }
        }
        Ok(())
    }
}

fn is_due(last: Option<Instant>, hz: f64) -> bool {
    last.is_none_or(|last| last.elapsed().as_secs_f64() * hz >= 1.0)
}

impl Feed {
    fn new(name: String, source: Supplier) -> Self {
        Self { name, history: History::default(), source, shown_at: None, alarm: None }
    }

    /// Says whether the snapshot raises an alarm where there was none.
    fn watch(&mut self, snapshot: &Snapshot) -> bool {
        let (name, was_quiet) = (&self.name, self.alarm.is_none());
        self.alarm = snapshot.first_non_finite().map(|NonFinite { step, invocation }| {
            let (step, invocation) = (Value::from(step), Value::from(u64::from(invocation)));
            format!("{name}: first NaN or Inf at step {step}, invocation {invocation}")
        });
        was_quiet && self.alarm.is_some()
    }
}

impl Supplier {
    fn display_hz(&self) -> f64 {
        if let Self::Probe(probe) = self { probe.max_display_hz() } else { DISPLAY_HZ }
    }
}

impl Snapshot {
    fn step(&self) -> u64 {
        match self {
            Self::Probe(snapshot) => snapshot.step(),
            Self::Stats(snapshot) => snapshot.step(),
        }
    }

    fn first_non_finite(&self) -> Option<NonFinite> {
        match self {
            Self::Probe(snapshot) => snapshot.first_non_finite(),
            Self::Stats(snapshot) => snapshot.first_non_finite(),
        }
    }

    fn card(&self) -> Card {
        match self {
            Self::Probe(snapshot) => snapshot.card(),
            Self::Stats(snapshot) => snapshot.card(),
        }
    }
}
