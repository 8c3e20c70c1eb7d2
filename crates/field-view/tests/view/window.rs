use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use ash::vk;
use field_core::Result;
use field_frame::Gpu;
use field_probe::Probe;
use field_slot::{Slot, SlotSource};
use field_testkit::{Desktop, TestGpu, wait_until};
use field_view::{Knob, Window};

use crate::counter::{Counter, PICTURE_COLOUR, POISONED_INVOCATION, Seen};
use crate::faults::{
    self, ACQUIRE_FAULTS, ACQUIRES_THAT_DO_NOT_WAIT, IDLE_WAITS, PRESENT_FAULTS, QUEUE, UNLOCKED_USES,
};

const SCREEN: [u32; 2] = [1200, 640];
/// Places in a window on that screen.
const PAUSE_BUTTON: &str = "50 22";
const STEP_BUTTON: &str = "135 22";
const RESET_BUTTON: &str = "220 22";
const GAIN_SLIDER_Y: u32 = 104;
const NUMBER_SLIDER_Y: u32 = 295;
const PICTURE: [u32; 2] = [600, 400];
const BANNER: [u32; 2] = [600, 59];

struct User<'a> {
    desktop: &'a Desktop,
    window: String,
    seen: Arc<Mutex<Seen>>,
    probe: Probe,
    slot: Slot,
    file: PathBuf,
    gain: Knob,
}

/// One test, because a process has one event loop, tied to one thread and one display.
#[test]
fn a_user_can_do_everything_with_no_validation_message() -> Result<()> {
    let desktop = &Desktop::start(SCREEN);
    for (name, value) in desktop.variables() {
        // SAFETY: this is the binary's only test, and it has started no thread yet.
        unsafe { std::env::set_var(name, value) };
    }
    run_windows(desktop)
}

fn run_windows(desktop: &Desktop) -> Result<()> {
    let mut gpu = TestGpu::with(Gpu::builder().entry(faults::entry()));
    QUEUE.get_or_init(|| gpu.shared_queue());
    let mut counter = Counter::new(&gpu)?;
    let (folder, slot) = (tempfile::tempdir().unwrap(), counter.kernel.slot("force")?);
    let file = folder.path().join("my force.stack");
    std::fs::write(&file, "input").unwrap();
    slot.set(SlotSource::file(&file));
    slot.wait()?;

    let (seen, probe, gain) = (counter.seen.clone(), counter.probe.clone(), counter.gain.clone());
    let window =
        Window::new("counter").probe(&probe).editor(counter.kernel.editor()).knob(&gain).paused(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let user = User { desktop, window: desktop.focus_window(), seen, probe, slot, file, gain };
            user.sees_the_picture_and_single_steps();
            user.types_a_force();
            user.drags_sliders_and_saves();
            user.sees_steady_frames_allocate_nothing();
            user.resizes_and_minimises();
            user.outlasts_a_failing_swapchain();
            user.is_stopped_by_the_first_nan();
            user.desktop.act("key ctrl+q");
        });
        window.run(&mut gpu, &mut counter)
    })?;

    wait_until("the window has gone", || desktop.pixel(PICTURE) != PICTURE_COLOUR);
    assert!(counter.seen.lock().unwrap().unsaved.is_empty());
    a_panic_goes_on_once_typed_text_is_safe(desktop, &mut gpu, &mut counter)?;

    *counter.seen.lock().unwrap() = Seen::default();
    gpu.set_steps(5);
    Window::new("again").steps_per_frame(8).steps(20).run(&mut gpu, &mut counter)?;
    assert_eq!(gpu.steps(), 25);

    counter.seen.lock().unwrap().failing_step = Some(28);
    let error = Window::new("failing").run(&mut gpu, &mut counter).unwrap_err();
    assert_eq!((error.to_string().as_str(), gpu.steps()), ("a step that fails", 28));

    counter.other_gpu = Some(Gpu::new()?);
    let error = Window::new("swapped").paused(true).run(&mut gpu, &mut counter).unwrap_err();
    std::mem::swap(&mut *gpu, counter.other_gpu.as_mut().unwrap());
    assert_eq!(error.to_string(), "the window was made on another device");
    assert_eq!(UNLOCKED_USES.load(Relaxed), 0);
    Ok(())
}

fn a_panic_goes_on_once_typed_text_is_safe(
    desktop: &Desktop,
    gpu: &mut Gpu,
    counter: &mut Counter,
) -> Result<()> {
    let (seen, slot) = (counter.seen.clone(), counter.kernel.slot("force")?);
    let window = Window::new("panicking").editor(counter.kernel.editor());
    let ended = std::thread::scope(|scope| {
        scope.spawn(|| {
            let typed = catch_unwind(AssertUnwindSafe(|| {
                desktop.focus_window();
                desktop.act("key ctrl+e ctrl+a");
                desktop.type_text("oops");
                wait_until("the text is bound", || slot.text() == "oops");
            }));
            seen.lock().unwrap().must_panic = true;
            typed.unwrap();
        });
        catch_unwind(AssertUnwindSafe(|| window.run(gpu, counter)))
    });
    assert_eq!(ended.unwrap_err().downcast_ref(), Some(&"a step that panics"));
    assert_eq!(seen.lock().unwrap().unsaved, ["oops"]);
    Ok(())
}

impl User<'_> {
    fn sees_the_picture_and_single_steps(&self) {
        self.wait_for_pixel(PICTURE, PICTURE_COLOUR);
        assert_eq!(self.title(), "counter - paused at step 0 - Fieldstate");
        self.desktop.act("key period period");
        self.click(STEP_BUTTON);
        self.wait_for_title("paused at step 3");
        self.wait_frames(3);
        assert_eq!((self.seen().steps, self.largest()), (3, Some(255.0)));
        self.click(PAUSE_BUTTON);
        wait_until("it runs", || self.seen().steps > 10);
        assert_eq!(self.seen().passes, ["test.comp", "fieldProbe", "window"]);
    }

    fn types_a_force(&self) {
        self.retype("input 2.5 *");
        wait_until("the new force runs", || self.largest() == Some(637.5));
        // Every text on the way is bound too, and none of these is valid.
        self.retype("nonsense");
        wait_until("it is refused", || self.slot.report().has_errors());
        let steps = self.seen().steps;
        self.wait_frames(5);
        assert!(self.seen().steps > steps, "neither a typed space nor an error may pause");
        assert_eq!(self.largest(), Some(637.5));
        self.retype("input 2.0 *");
        wait_until("the last force runs", || self.largest() == Some(510.0));
        self.desktop.act("key Escape");
    }

    fn drags_sliders_and_saves(&self) {
        self.drag_to_the_right(GAIN_SLIDER_Y);
        wait_until("the knob acts", || self.largest() == Some(255.0 * 2.0 * 4.0));
        assert_eq!(self.gain.get(), 4.0);
        self.drag_to_the_right(NUMBER_SLIDER_Y);
        wait_until("the number acts", || self.largest() == Some(255.0 * 5.0 * 4.0));
        assert_eq!(self.slot.text(), "input 5.0 *");
        assert!(self.slot.report().timing().compiling.is_zero());

        assert_eq!(std::fs::read_to_string(&self.file).unwrap(), "input");
        self.desktop.act("key ctrl+s");
        wait_until("it is saved", || std::fs::read_to_string(&self.file).unwrap() == "input 5.0 *");
    }

    fn sees_steady_frames_allocate_nothing(&self) {
        let waits = IDLE_WAITS.load(Relaxed);
        // The first sight of a glyph may still need room for it.
        let is_steady = |_| {
            let before = self.seen().allocations;
            self.wait_frames(40);
            self.seen().allocations == before
        };
        assert!((0..4).any(is_steady));
        assert_eq!(IDLE_WAITS.load(Relaxed), waits);
    }

    fn outlasts_a_failing_swapchain(&self) {
        self.wait_frames(3);
        for (faults, fault, new_swapchains) in [
            (&ACQUIRE_FAULTS, vk::Result::ERROR_OUT_OF_DATE_KHR, 3),
            (&PRESENT_FAULTS, vk::Result::ERROR_OUT_OF_DATE_KHR, 3),
            (&ACQUIRE_FAULTS, vk::Result::TIMEOUT, 0),
            (&PRESENT_FAULTS, vk::Result::SUBOPTIMAL_KHR, 0),
        ] {
            let (waits, before) = (IDLE_WAITS.load(Relaxed), self.seen());
            faults.lock().unwrap().extend([fault; 3]);
            wait_until("the faults are met", || faults.lock().unwrap().is_empty());
            self.wait_frames(3);
            let after = self.seen();
            assert_eq!(IDLE_WAITS.load(Relaxed) - waits, new_swapchains, "{fault}");
            assert_eq!(after.steps - before.steps, after.frames - before.frames, "{fault} cost a step");
        }
        assert!(ACQUIRES_THAT_DO_NOT_WAIT.load(Relaxed) >= 3, "each timeout slowed the next frame too");
    }

    fn resizes_and_minimises(&self) {
        let (window, first) = (&self.window, self.seen().picture);
        let size = self.desktop.act(&format!("getwindowgeometry {window}"));
        let size = size.rsplit(' ').next().unwrap().replace('x', " ");
        for size in ["1 1", "90 600", "700 30", "250 200", "333 501", "1199 639"] {
            self.desktop.act(&format!("windowsize {window} {size}"));
            self.wait_frames(3);
        }
        self.desktop.act("key f");
        wait_until("the picture fills the window", || self.seen().picture[0] == 1199);
        self.wait_for_pixel([1198, 638], PICTURE_COLOUR);
        self.desktop.act(&format!("key f windowsize {window} {size} windowunmap --sync {window}"));

        let steps = self.seen().steps;
        wait_until("it runs while hidden", || self.seen().steps > steps + 5);
        self.desktop.act(&format!("windowmap --sync {window} windowfocus --sync {window}"));
        self.wait_for_pixel(PICTURE, PICTURE_COLOUR);
        wait_until("the picture is as it was", || self.seen().picture == first);
    }

    fn is_stopped_by_the_first_nan(&self) {
        self.desktop.act("key space");
        self.wait_for_title("paused");
        self.seen.lock().unwrap().poisoned_step = Some(17);
        let alarm = format!("fieldProbe: first NaN or Inf at step 17, invocation {POISONED_INVOCATION}");
        // The second time shows that a reset makes it watch again.
        for resets in 1..=2 {
            self.click(RESET_BUTTON);
            self.wait_for_title("counter - paused at step 0 - Fieldstate");
            assert_eq!(self.seen().resets, resets);
            assert!(self.probe.latest().is_none(), "a snapshot from before the reset is still there");
            self.wait_for_pixel(BANNER, PICTURE_COLOUR);
            self.desktop.act("key space");
            self.wait_for_title(&alarm);
            self.wait_for_pixel(BANNER, [0xc4, 0x1e, 0x32]);
            let steps = self.seen().steps;
            assert!(self.title().contains("paused") && (18..=20).contains(&steps), "{}", self.title());
        }
        self.desktop.act("key space");
        wait_until("the same NaN does not stop it again", || self.seen().steps > 30);
    }

    fn seen(&self) -> Seen {
        self.seen.lock().unwrap().clone()
    }

    fn largest(&self) -> Option<f64> {
        self.probe.latest()?.exact_max().first().copied()
    }

    fn title(&self) -> String {
        self.desktop.act(&format!("getwindowname {}", self.window))
    }

    fn click(&self, place: &str) {
        self.desktop.act(&format!("mousemove {place}"));
        self.wait_frames(2);
        self.desktop.act("click 1");
    }

    fn drag_to_the_right(&self, y: u32) {
        for action in
            [&format!("mousemove 220 {y}"), "mousedown 1", &format!("mousemove 420 {y}"), "mouseup 1"]
        {
            self.desktop.act(action);
            self.wait_frames(3);
        }
    }

    fn retype(&self, text: &str) {
        self.desktop.act("key ctrl+e");
        self.wait_frames(2);
        self.desktop.act("key ctrl+a");
        self.desktop.type_text(text);
        wait_until("the text is bound", || self.slot.text() == text && !self.slot.is_pending());
    }

    #[track_caller]
    fn wait_frames(&self, count: u64) {
        let end = self.seen().frames + count;
        wait_until("frames pass", || self.seen().frames >= end);
    }

    #[track_caller]
    fn wait_for_title(&self, part: &str) {
        wait_until(&format!("the title has {part:?}"), || self.title().contains(part));
    }

    #[track_caller]
    fn wait_for_pixel(&self, place: [u32; 2], colour: [u8; 3]) {
        wait_until(&format!("{place:?} is {colour:?}"), || self.desktop.pixel(place) == colour);
    }
}

impl Drop for User<'_> {
    /// Lets a failure end the test.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.seen.lock().unwrap().must_close = true;
        }
    }
}
