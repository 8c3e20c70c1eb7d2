use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::wait_until;

const INSTALL: &str =
    "Wayland tests need sway (Debian: apt install sway); leave them out with `-- --skip window::`";
const CONFIGURATION: &str = "xwayland disable\nswaybg_command -\noutput * resolution 1200x640\n";
/// The user and the group that own nothing.
const NOBODY: u32 = 65534;

/// A headless Wayland compositor of the test's own. It has no keyboard and no pointer.
pub struct Compositor {
    server: Child,
    /// Holds its sockets.
    folder: TempDir,
}

impl Compositor {
    /// Starts sway.
    pub fn start() -> Self {
        // Any user can reach this folder, and its path is short enough for a socket.
        let folder = tempfile::tempdir_in("/tmp").expect("a temporary folder");
        let configuration = folder.path().join("config");
        std::fs::write(&configuration, CONFIGURATION).expect("the folder is ours");
        let mut sway = Command::new("sway");
        // It would refuse to start beside NVIDIA's driver, which it does not use here.
        sway.arg("--unsupported-gpu").arg("--config").arg(&configuration).current_dir(folder.path());
        sway.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        sway.envs([("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman")]);
        sway.envs([("XDG_RUNTIME_DIR", folder.path()), ("HOME", folder.path())]);
        sway.env("SWAYSOCK", folder.path().join("orders"));
        // It also refuses to run as root.
        if folder.path().metadata().expect("the folder exists").uid() == 0 {
            for path in [folder.path(), &configuration] {
                chown(path, Some(NOBODY), Some(NOBODY)).expect("root can give a file away");
            }
            sway.uid(NOBODY).gid(NOBODY);
        }
        let server = sway.stdin(Stdio::null()).spawn();
        let server = server.unwrap_or_else(|error| panic!("cannot start sway ({error}): {INSTALL}"));
        let mut compositor = Self { server, folder };
        wait_until("sway answers", || {
            assert!(matches!(compositor.server.try_wait(), Ok(None)), "sway ended at once: {INSTALL}");
            compositor.swaymsg(&["--type", "get_version"]).is_some()
        });
        compositor
    }

    /// The environment that puts a window here.
    pub fn variables(&self) -> [(&'static str, PathBuf); 2] {
        [("WAYLAND_DISPLAY", self.folder.path().join("wayland-1")), ("DISPLAY", PathBuf::new())]
    }

    /// Whether a window that has shown its first picture has `part` in its title.
    pub fn has_window(&self, part: &str) -> bool {
        self.swaymsg(&["--type", "get_tree"]).expect("sway lists its windows").contains(part)
    }

    /// Gives sway a command, such as `move scratchpad` or `kill`, for every Fieldstate window.
    pub fn tell_window(&self, command: &str) {
        let order = format!("[title=\" - Fieldstate$\"] {command}");
        self.swaymsg(&[&order]).unwrap_or_else(|| panic!("swaymsg {order} failed"));
    }

    fn swaymsg(&self, arguments: &[&str]) -> Option<String> {
        let socket = self.folder.path().join("orders");
        let output = Command::new("swaymsg").arg("--socket").arg(socket).args(arguments).output();
        let output = output.unwrap_or_else(|error| panic!("cannot run swaymsg ({error}): {INSTALL}"));
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl Drop for Compositor {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}
