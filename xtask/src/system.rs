//! What the tasks need of the machine, and how to get it.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use field_frame::{Gpu, ValidationLog};

use crate::process::{Run, command, show};

pub(crate) struct Need {
    what: &'static str,
    is_met: fn() -> bool,
    debian: &'static str,
    fedora: &'static str,
    arch: &'static str,
    /// For macOS and Windows.
    elsewhere: &'static str,
}

pub(crate) const DRIVER: Need = Need {
    what: "a Vulkan 1.3 driver",
    // Every name contains "", so `FIELDSTATE_DEVICE` has no say here.
    is_met: || Gpu::builder().device("").devices().is_ok_and(|all| all.iter().any(|device| device.chosen)),
    debian: "libvulkan1 mesa-vulkan-drivers",
    fedora: "vulkan-loader mesa-vulkan-drivers",
    arch: "vulkan-icd-loader vulkan-swrast",
    elsewhere: "your GPU's driver, or on macOS the Vulkan SDK",
};

pub(crate) const RADV: Need = Need {
    what: "Mesa's driver for AMD cards",
    is_met: || radv_manifest().is_some(),
    debian: "libvulkan1 mesa-vulkan-drivers",
    fedora: "vulkan-loader mesa-vulkan-drivers",
    arch: "vulkan-icd-loader vulkan-radeon",
    elsewhere: "it exists only on Linux",
};

pub(crate) const VALIDATION: Need = Need {
    what: "the Vulkan validation layer",
    is_met: || Gpu::builder().device("").validation(&ValidationLog::default()).build().is_ok(),
    debian: "vulkan-validationlayers",
    fedora: "vulkan-validation-layers",
    arch: "vulkan-validation-layers",
    elsewhere: "the Vulkan SDK",
};

pub(crate) const SPIRV_TOOLS: Need = Need {
    what: "spirv-val",
    is_met: || command("spirv-val", "--version").works(),
    debian: "spirv-tools",
    fedora: "spirv-tools",
    arch: "spirv-tools",
    elsewhere: "the Vulkan SDK",
};

pub(crate) const X_SERVER: Need = Need {
    what: "Xvfb, xdotool and the X libraries, for the window tests",
    is_met: || {
        let libraries = ["libxkbcommon-x11.so.0", "libXcursor.so.1", "libXi.so.6", "libX11-xcb.so.1"];
        !cfg!(target_os = "linux")
            || (["Xvfb", "xdotool"].into_iter().all(is_on_path) && has_libraries(&libraries))
    },
    debian: "xvfb xdotool libxkbcommon-x11-0 libxcursor1 libxi6 libx11-xcb1",
    fedora: "xorg-x11-server-Xvfb xdotool libxkbcommon-x11 libXcursor libXi libX11-xcb",
    arch: "xorg-server-xvfb xdotool libxkbcommon-x11 libxcursor libxi libx11",
    elsewhere: "these are needed only on Linux",
};

pub(crate) const COMPOSITOR: Need = Need {
    what: "sway, for the window's tests on Wayland",
    is_met: || !cfg!(target_os = "linux") || ["sway", "swaymsg"].into_iter().all(is_on_path),
    debian: "sway",
    fedora: "sway",
    arch: "sway",
    elsewhere: "this is needed only on Linux",
};

pub(crate) const FFMPEG: Need = Need {
    what: "ffmpeg, for the tests of videos",
    is_met: || is_on_path("ffmpeg"),
    debian: "ffmpeg",
    fedora: "ffmpeg-free",
    arch: "ffmpeg",
    elsewhere: "ffmpeg",
};

pub(crate) const PYTHON: Need = Need {
    what: "Python with venv",
    is_met: || command("python3", "-c").arg("import ensurepip, venv").works(),
    debian: "python3-venv",
    fedora: "python3",
    arch: "python",
    elsewhere: "Python 3",
};

pub(crate) const GIT: Need = Need {
    what: "git",
    is_met: || is_on_path("git"),
    debian: "git",
    fedora: "git",
    arch: "git",
    elsewhere: "git",
};

/// The file that leads the Vulkan loader to RADV.
pub(crate) fn radv_manifest() -> Option<PathBuf> {
    let names = [format!("radeon_icd.{}.json", std::env::consts::ARCH), "radeon_icd.json".into()];
    names.into_iter().map(|name| Path::new("/usr/share/vulkan/icd.d").join(name)).find(|path| path.is_file())
}

/// Installs what is missing through apt, or where there is none, fails with the packages' names.
pub(crate) fn require(needs: &[Need]) -> Result<()> {
    let missing: Vec<_> = needs.iter().filter(|need| !(need.is_met)()).collect();
    if missing.is_empty() {
        return Ok(());
    }
    if !cfg!(target_os = "linux") || !is_on_path("apt-get") {
        bail!("{}", advice(&missing));
    }
    let is_root = is_root();
    let mut install = apt(is_root, "install --yes --no-install-recommends");
    install.args(missing.iter().flat_map(|need| need.debian.split(' ')));
    eprintln!("This machine lacks {}.", names(&missing));
    if !is_root && !is_on_path("sudo") {
        let install = show(&install);
        bail!(
            "there is no sudo; run this as root: apt-get update && {}",
            install.trim_start_matches("sudo ")
        );
    }
    update_package_lists();
    install.run().with_context(|| format!("cannot install {}", names(&missing)))?;
    let left: Vec<_> = missing.into_iter().filter(|need| !(need.is_met)()).collect();
    ensure!(
        left.is_empty(),
        "the packages are installed, but this machine still lacks {}; check PATH and any VK_ variables",
        names(&left)
    );
    Ok(())
}

/// Unpacks a Debian package into `folder`, without installing it or what it depends on.
pub(crate) fn unpack(package: &str, folder: &Path) -> Result<()> {
    ensure!(is_on_path("apt-get"), "this machine has no apt");
    let downloads = tempfile::tempdir()?;
    let download = || command("apt-get", "download").arg(package).current_dir(&downloads).run();
    download().or_else(|_| {
        update_package_lists();
        download()
    })?;
    let archive = downloads.path().read_dir()?.next().context("apt downloaded nothing")??;
    command("dpkg-deb", "--extract").arg(archive.path()).arg(folder).run()
}

/// Installs a package from conda-forge into `prefix`, with micromamba.
pub(crate) fn fetch_from_conda_forge(package: &str, prefix: &Path) -> Result<()> {
    command("micromamba", &format!("create --yes --quiet --channel conda-forge {package} --prefix"))
        .arg(prefix)
        .run()
}

/// The editor's tests need Neovim 0.11, which is newer than many a system's. They look in `target` before the `PATH`.
pub(crate) fn require_neovim(target: &Path) -> Result<()> {
    let prefix = target.join("neovim");
    let is_new_enough = |nvim: &Path| {
        command(nvim, "--clean --headless -c").arg("execute has('nvim-0.11') ? 'quit' : 'cquit'").works()
    };
    if is_new_enough(&prefix.join("bin/nvim")) || is_new_enough(Path::new("nvim")) {
        return Ok(());
    }
    ensure!(
        is_on_path("micromamba"),
        "this machine lacks Neovim 0.11 or later; install that, or micromamba to fetch it"
    );
    fetch_from_conda_forge("nvim>=0.11", &prefix)
}

fn update_package_lists() {
    // One unreachable source fails the update, though the others may have all that we need.
    if let Err(error) = apt(is_root(), "update").run() {
        eprintln!("warning: {error:#}");
    }
}

fn is_root() -> bool {
    command("id", "-u").output().is_ok_and(|output| output.stdout.trim_ascii() == b"0")
}

fn apt(is_root: bool, words: &str) -> Command {
    let words = format!("DEBIAN_FRONTEND=noninteractive apt-get {words}");
    if is_root { command("env", &words) } else { command("sudo", &format!("env {words}")) }
}

fn names(needs: &[&Need]) -> String {
    needs.iter().map(|need| need.what).collect::<Vec<_>>().join("; ")
}

fn advice(missing: &[&Need]) -> String {
    let list = |packages: fn(&Need) -> &str, between| {
        let mut packages: Vec<_> = missing.iter().map(|need| packages(need)).collect();
        packages.dedup();
        packages.join(between)
    };
    format!(
        "this machine lacks {}. To install:\n  Debian and Ubuntu: apt install {}\n  Fedora: dnf install {}\n  \
         Arch: pacman -S {}\n  macOS and Windows: {}",
        names(missing),
        list(|need| need.debian, " "),
        list(|need| need.fedora, " "),
        list(|need| need.arch, " "),
        list(|need| need.elsewhere, "; "),
    )
}

pub(crate) fn is_on_path(program: &str) -> bool {
    let file = Path::new(program).with_extension(std::env::consts::EXE_EXTENSION);
    std::env::var_os("PATH")
        .is_some_and(|path| std::env::split_paths(&path).any(|dir| dir.join(&file).is_file()))
}

/// With no loader cache to ask, the tests will have to tell.
fn has_libraries(libraries: &[&str]) -> bool {
    let cache = command("/sbin/ldconfig", "-p").output().ok().filter(|output| output.status.success());
    cache.is_none_or(|cache| {
        let cache = String::from_utf8_lossy(&cache.stdout);
        libraries.iter().all(|library| cache.contains(library))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_users_than_root_go_through_sudo() {
        assert_eq!(show(&apt(true, "update")), "env DEBIAN_FRONTEND=noninteractive apt-get update");
        assert_eq!(show(&apt(false, "update")), "sudo env DEBIAN_FRONTEND=noninteractive apt-get update");
    }

    #[test]
    fn advice_names_the_packages_of_each_system() {
        let advice = advice(&[&VALIDATION, &SPIRV_TOOLS]);
        assert!(advice.contains("apt install vulkan-validationlayers spirv-tools\n"), "{advice}");
        assert!(advice.contains("dnf install vulkan-validation-layers spirv-tools\n"), "{advice}");
        assert!(advice.ends_with("Windows: the Vulkan SDK"), "{advice}");
    }
}
