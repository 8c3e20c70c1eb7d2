use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const INSTALL: &str = "window tests need Xvfb and xdotool (Debian: apt install xvfb xdotool libxkbcommon-x11-0 \
    libxcursor1 libxi6 libx11-xcb1); leave them out with `-- --skip window::`";

/// An X server of the test's own, with no window manager, and the hands and eyes to use it.
pub struct Desktop {
    server: Child,
    name: String,
    /// Holds the screen as a file.
    folder: TempDir,
}

impl Desktop {
    /// Starts Xvfb with a screen of this size.
    pub fn start([width, height]: [u32; 2]) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-nocursor", "-screen", "0"])
            .args([&format!("{width}x{height}x24"), "-fbdir"])
            .arg(folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap_or_else(|error| panic!("cannot start Xvfb ({error}): {INSTALL}"));
        let mut number = String::new();
        let _ = BufReader::new(server.stdout.as_mut().expect("it is piped")).read_line(&mut number);
        let desktop = Self { server, name: format!(":{}", number.trim()), folder };
        assert!(desktop.name != ":", "Xvfb ended at once: {INSTALL}");
        desktop.act("getmouselocation");
        desktop
    }

    /// The environment that puts a window here, at one pixel a point.
    pub fn variables(&self) -> [(&'static str, &str); 3] {
        [("DISPLAY", &self.name), ("WAYLAND_DISPLAY", ""), ("WINIT_X11_SCALE_FACTOR", "1")]
    }

    /// Waits for the one Fieldstate window, gives it the keyboard, and returns its id.
    pub fn focus_window(&self) -> String {
        let find = || self.xdotool(&["search", "--onlyvisible", "--name", " - Fieldstate$"]);
        wait_until("a window opens", || find().is_some());
        let id = find().expect("the window stays open");
        self.act(&format!("windowfocus --sync {id}"));
        id
    }

    /// Runs xdotool with `line` split at its spaces, and returns what it prints.
    pub fn act(&self, line: &str) -> String {
        self.xdotool(&line.split(' ').collect::<Vec<_>>()).unwrap_or_else(|| panic!("xdotool {line} failed"))
    }

    /// Types into the focused window.
    pub fn type_text(&self, text: &str) {
        self.xdotool(&["type", "--", text]).expect("xdotool types");
    }

    /// The red, green and blue on the screen at a place.
    pub fn pixel(&self, [x, y]: [u32; 2]) -> [u8; 3] {
        // An XWD file: a big-endian header, a table of colours, and rows of BGRX.
        let file =
            std::fs::read(self.folder.path().join("Xvfb_screen0")).expect("Xvfb keeps its screen here");
        let header = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]);
        let at = (header(0) + 12 * header(19) + y * header(12) + 4 * x) as usize;
        [file[at + 2], file[at + 1], file[at]]
    }

    fn xdotool(&self, arguments: &[&str]) -> Option<String> {
        let output = Command::new("xdotool").args(arguments).env("DISPLAY", &self.name).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run xdotool ({error}): {INSTALL}"));
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        // A signal that it can catch lets it remove its socket.
        let asked = Command::new("sh").args(["-c", &format!("kill {}", self.server.id())]).status();
        if !asked.is_ok_and(|status| status.success()) {
            let _ = self.server.kill();
        }
        let _ = self.server.wait();
    }
}

/// Polls until `is_so`. The limit of two minutes is only there to turn a hang into a failure.
#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
