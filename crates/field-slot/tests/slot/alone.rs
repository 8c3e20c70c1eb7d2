//! The crate on someone else's device, and on none.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crossbeam_channel::{Receiver, Sender, unbounded};
use field_core::{ComputePipeline, Error, Submit};
use field_memory::Memory;
use field_slot::{Live, Modules};
use field_testkit::PlainAsh;

use super::*;

#[test]
fn plain_ash_runs_a_slot_and_may_refuse_a_pipeline() {
    let mut ash = PlainAsh::new();
    let (device, memory) = (ash.device().clone(), Memory::new(ash.device()).unwrap());
    let log = memory.buffer("log").zero_init::<f32>(65536).unwrap();
    let count = memory.buffer("count").zero_init::<u32>(1).unwrap();
    let push = [log.address(), count.address(), 4.0_f32.to_bits().into()].map(u64::to_le_bytes).concat();
    let make = move |modules: &Modules| {
        let bytes: Vec<_> =
            modules.words(Stage::Compute).iter().flat_map(|word| word.to_le_bytes()).collect();
        if bytes.windows(9).any(|name| name == b"forbidden") {
            return Err(Error::Unsupported("not on my device".into()));
        }
        // SAFETY: glslang made the words from a shader with no descriptors and a small push block.
        unsafe { ComputePipeline::new(&device, &bytes, modules.constants()) }
    };
    let shader = Shader::compute(Source::text("sim.comp", SHADER)).slot("force", "?pc.gain 2 *");
    let (mut live, mut pipeline) = shader.start(&memory, make).unwrap();
    let force = live.editor().slot("force").unwrap();
    let forbidden = SlotSource::glsl("vec4 forbidden = force_in; return forbidden;");
    for next in ["?pc.gain 3 *".into(), "?pc.gain 1 +".into(), forbidden, SlotSource::from("")] {
        live.poll(|new| {
            pipeline = new;
            Ok(())
        })
        .unwrap();
        ash.submit_and_wait(&mut |recorder| {
            memory.record_transfers(recorder)?;
            // SAFETY: this is the whole push block, and one thread writes one cell of the log.
            unsafe { pipeline.dispatch(recorder, &push, [1, 1, 1]) };
            Ok(())
        })
        .unwrap();
        force.set(next);
        let refusal = force.wait().err().map(|error| error.to_string().contains("not on my device"));
        assert_eq!(refusal, force.text().contains("forbidden").then_some(true));
    }
    assert_eq!(log.read(&mut ash, ..4).unwrap(), [8.0, 12.0, 5.0, 5.0]);
}

/// A live shader whose pipelines are tokens, each made only when the test allows it.
struct Gated {
    live: Live<Arc<()>>,
    token: Arc<()>,
    made: Arc<AtomicUsize>,
    entered: Receiver<()>,
    allow: Sender<()>,
    _ash: PlainAsh,
}

impl Gated {
    fn new(shader: Shader) -> Self {
        let ash = PlainAsh::new();
        let ((allow, allowed), (enter, entered)) = (unbounded(), unbounded());
        let (token, made) = (Arc::new(()), Arc::new(AtomicUsize::new(0)));
        let (weak, counter) = (Arc::downgrade(&token), made.clone());
        let make = move |_: &Modules| {
            if counter.fetch_add(1, SeqCst) > 0 {
                let _ = enter.send(());
                let _ = allowed.recv_timeout(Duration::from_secs(60));
            }
            Ok(weak.upgrade().unwrap_or_default())
        };
        let (live, _) = shader.start(&Memory::new(ash.device()).unwrap(), make).unwrap();
        Self { live, token, made, entered, allow, _ash: ash }
    }
}

#[test]
fn nothing_waits_for_a_compile_and_the_newest_edit_wins() {
    let mut gated = Gated::new(Shader::compute(Source::text("sim.comp", SHADER)).slot("other", "1"));
    let [force, other] = ["force", "other"].map(|name| gated.live.editor().slot(name).unwrap());
    force.set("input sin");
    gated.entered.recv().unwrap();
    // The background thread is now stuck in the driver.
    for n in 1..=200 {
        force.set(SlotSource::glsl(format!("return vec4({n});")));
        other.set(n.to_string());
        gated.live.poll(|_| panic!("no pipeline is ready")).unwrap();
    }
    assert!(force.is_pending() && !other.is_pending());
    (0..2).for_each(|_| gated.allow.send(()).unwrap());
    force.wait().unwrap();
    assert_eq!((force.running().1, other.running().1), ("return vec4(200);".into(), "200".into()));
    assert_eq!(gated.made.load(SeqCst), 3);
    force.set("");
    gated.entered.iter().nth(1).unwrap();
    assert_eq!(Arc::strong_count(&gated.token), 2, "only the newest pipeline is kept");
    gated.allow.send(()).unwrap();
}

#[test]
fn going_back_during_a_compile_ends_on_the_newest_text() {
    let gated = Gated::new(Shader::compute(Source::text("sim.comp", SHADER)).slot("force", "1"));
    let force = gated.live.editor().slot("force").unwrap();
    force.set("input sin");
    gated.entered.recv().unwrap();
    force.set("2");
    (0..2).for_each(|_| gated.allow.send(()).unwrap());
    assert_eq!(force.wait().unwrap().text(), "2");
    assert_eq!(force.running().1, "2");
}

#[test]
fn an_edit_that_the_owner_refuses_is_reported_and_its_neighbour_survives() {
    let mut gated = Gated::new(Shader::compute(Source::text("sim.comp", SHADER)).slot("other", "1"));
    let [force, other] = ["force", "other"].map(|name| gated.live.editor().slot(name).unwrap());
    gated.allow.send(()).unwrap();
    force.set("input sin");
    force.wait().unwrap();
    other.set("2");
    gated.live.poll(|_| Err(Error::Binding("it does not fit".into()))).unwrap();
    assert!(force.wait().unwrap_err().to_string().contains("it does not fit"));
    other.wait().unwrap();
    assert_eq!((force.running().1, other.running().1), (String::new(), "2".into()));
}

#[test]
fn checking_needs_no_device() {
    let shader = Shader::compute(Source::text("sim.comp", SHADER));
    let modules = shader.slot("force", ": f =v <v ; ?pc.gain f +").check().unwrap();
    assert_eq!((modules.words(Stage::Compute)[0], modules.slots().len()), (0x0723_0203, 2));
    assert!(modules.reports().any(|report| report.to_string().contains("ends with 2 values")));
    let broken = Shader::compute(Source::text("sim.comp", SHADER.replace("vec4 at", "vec5 at")));
    assert!(broken.slot("force", "1").check().unwrap_err().to_string().starts_with("sim.comp:9: error"));
}
