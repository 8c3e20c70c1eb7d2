//! Fails each call of a scenario in turn.

use std::cell::RefCell;

use field_testkit::{Card, Fault, Interposer};
use fieldstate::{Device, Error, Gpu, Readback, Result};

use crate::scenarios::{self, Scenario};

/// One run of a scenario, with at most one fault.
pub(crate) struct Trial<'a> {
    interposer: &'a Interposer,
    device: Device,
    reads: RefCell<Vec<(Readback<u32>, Vec<u32>)>>,
}

impl Trial<'_> {
    /// Runs `work`. If it runs out of memory and the device survives, it must succeed once there is memory again.
    #[track_caller]
    pub(crate) fn attempt<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let error = match work() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let has_failed = self.device.check().is_err();
        assert_typed(self.interposer, &error, has_failed);
        if has_failed || !matches!(error, Error::OutOfMemory(_)) {
            return Err(error);
        }
        self.interposer.heal();
        Ok(work().unwrap_or_else(|again| panic!("after {:?}: {again}", self.interposer.struck())))
    }

    /// A refused edit has its cause in its report.
    pub(crate) fn excuse_report(&self, refusal: &Error) {
        let cause = match self.interposer.struck() {
            Some((Fault::OutOfMemory, _)) => "out of memory",
            Some((Fault::Lost, _)) => "the device was lost",
            struck => panic!("after {struck:?}: {refusal}"),
        };
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }

    pub(crate) fn has_struck(&self) -> bool {
        self.interposer.struck().is_some()
    }

    /// Notes what a read must give, unless it fails.
    pub(crate) fn expect(&self, read: Readback<u32>, values: &[u32]) {
        self.reads.borrow_mut().push((read, values.to_vec()));
    }

    fn check_reads(&self, may_be_pending: bool) {
        let struck = self.interposer.struck();
        for (read, expected) in &*self.reads.borrow() {
            match read.poll() {
                Ok(Some(values)) => assert_eq!(values, *expected, "after {struck:?}"),
                Ok(None) => assert!(may_be_pending && self.device.check().is_ok(), "after {struck:?}"),
                Err(error) => assert_typed(self.interposer, &error, self.device.check().is_err()),
            }
        }
    }
}

#[track_caller]
pub(crate) fn assert_typed(interposer: &Interposer, error: &Error, has_failed: bool) {
    let struck = interposer.struck();
    let is_typed = match (struck.map(|(fault, _)| fault), error) {
        (Some(Fault::OutOfMemory), Error::OutOfMemory(_)) | (Some(Fault::Lost), Error::DeviceLost) => true,
        (Some(Fault::Timeout | Fault::Hang), Error::Timeout) => true,
        // A submission or a wait that runs out of memory ends the device, and later calls say so.
        (Some(Fault::OutOfMemory), Error::DeviceLost) => has_failed,
        _ => false,
    };
    assert!(is_typed, "{struck:?} gave {error:?}");
}

/// Runs the scenario, drops the `Gpu`, and checks the reads before and after.
pub(crate) fn run(interposer: &Interposer, mut gpu: Gpu, scenario: Scenario) -> Result<()> {
    let trial = Trial { interposer, device: gpu.device().clone(), reads: RefCell::default() };
    let outcome = scenario(&mut gpu, &trial);
    trial.check_reads(true);
    drop(gpu);
    trial.check_reads(false);
    outcome
}

fn sweep(card: Card, scenario: Scenario, must_reach: &[&str]) {
    let interposer = Interposer::new(card);
    let gpu = interposer.open().unwrap();
    let calls = interposer.calls_of(|| run(&interposer, gpu, scenario).unwrap());
    interposer.assert_clean();
    for call in must_reach.iter().chain(&["vkQueueSubmit", "vkWaitSemaphores"]) {
        assert!(calls.contains(call), "{call} is not among {calls:?}");
    }
    let mut runs = 0;
    for (before, &call) in calls.iter().enumerate() {
        for fault in [Fault::OutOfMemory, Fault::Lost, Fault::Timeout].into_iter().filter(|it| it.fits(call))
        {
            let gpu = interposer.open().unwrap();
            interposer.plan(fault, before);
            let _ = run(&interposer, gpu, scenario);
            assert_eq!(interposer.struck(), Some((fault, call)), "call {before}");
            interposer.heal();
            interposer.assert_clean();
            runs += 1;
        }
    }
    println!("{runs} faults at {} calls", calls.len());
}

#[test]
fn opening_a_device() {
    let interposer = Interposer::new(Card::Real);
    let mut gpu = None;
    let calls = interposer.calls_of(|| gpu = Some(interposer.open().unwrap()));
    drop(gpu);
    assert!(calls.contains(&"vkCreateDevice"));
    for before in 0..calls.len() {
        for fault in [Fault::OutOfMemory, Fault::Lost] {
            interposer.plan(fault, before);
            assert_typed(&interposer, &interposer.open().unwrap_err(), false);
            interposer.assert_clean();
        }
    }
}

#[test]
fn buffers() {
    let must_reach = ["vkAllocateMemory", "vkMapMemory", "vkFlushMappedMemoryRanges"];
    sweep(Card::NonCoherent, scenarios::buffers, &must_reach);
}

#[test]
fn kernels_and_slots() {
    sweep(
        Card::SmallWindow,
        scenarios::kernels_and_slots,
        &["vkCreateComputePipelines", "vkAllocateDescriptorSets"],
    );
}

#[test]
fn draws() {
    sweep(Card::SmallWindow, scenarios::draws, &["vkCreateGraphicsPipelines", "vkCreateImageView"]);
}

#[test]
fn probe() {
    sweep(Card::Real, scenarios::probe, &["vkCreateBuffer"]);
}

#[test]
fn stats() {
    sweep(Card::Real, scenarios::stats, &["vkCreateBuffer"]);
}

#[test]
fn pool() {
    sweep(Card::Real, scenarios::pool, &["vkCreateBuffer"]);
}

#[test]
fn images() {
    let must_reach = ["vkCreateImage", "vkBindImageMemory", "vkCreateSampler", "vkCreateGraphicsPipelines"];
    sweep(Card::SmallWindow, scenarios::images, &must_reach);
}

#[test]
fn guard() {
    sweep(
        Card::NonCoherent,
        scenarios::guard,
        &["vkInvalidateMappedMemoryRanges", "vkCreateComputePipelines"],
    );
}

#[test]
fn inspection() {
    sweep(Card::Real, scenarios::inspection, &["vkCreateBuffer", "vkCreateComputePipelines"]);
}

#[test]
fn sorting() {
    sweep(Card::Real, scenarios::sorting, &["vkCreateBuffer", "vkCreateComputePipelines"]);
}

#[test]
fn neighbours() {
    sweep(Card::Real, scenarios::neighbours, &["vkCreateBuffer", "vkCreateComputePipelines"]);
}

#[test]
fn a_wait_goes_on_after_the_process_was_stopped_but_not_for_ever() {
    let interposer = Interposer::new(Card::Real);
    for fault in [Fault::Stopped, Fault::Timeout] {
        let gpu = interposer.open().unwrap();
        interposer.plan(fault, 0);
        let outcome = run(&interposer, gpu, scenarios::buffers);
        assert_eq!(interposer.struck(), Some((fault, "vkWaitSemaphores")));
        assert!(
            matches!((fault, &outcome), (Fault::Stopped, Ok(())) | (Fault::Timeout, Err(Error::Timeout))),
            "{outcome:?}"
        );
        interposer.assert_clean();
    }
}

#[test]
fn a_device_that_never_finishes_is_left_with_what_it_uses() {
    let interposer = Interposer::new(Card::Real);
    let gpu = interposer.open().unwrap();
    interposer.plan(Fault::Hang, 0);
    assert!(matches!(run(&interposer, gpu, scenarios::buffers), Err(Error::Timeout)));
    interposer.assert_valid();
    let live = interposer.live();
    assert!(live["Buffer"] >= 4 && live["Device"] == 1, "{live:?}");
}
