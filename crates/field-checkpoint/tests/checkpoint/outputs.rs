//! Where a file goes, and what is left when that fails.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::path::Path;

use field_checkpoint::{Error, Output, write_atomically};

fn names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_dangling_link_is_followed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    std::os::unix::fs::symlink("second", path("first")).unwrap();
    std::os::unix::fs::symlink("file", path("second")).unwrap();
    write_atomically(path("first"), |out| out.write_all(b"new")).unwrap();
    assert!(path("first").is_symlink() && path("second").is_symlink());
    assert_eq!(fs::read(path("file")).unwrap(), b"new");
}

#[cfg(target_os = "linux")]
#[test]
fn an_open_descriptor_is_written_through() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(b"old ").unwrap();
    let descriptor = std::os::fd::AsRawFd::as_raw_fd(file.as_file());
    write_atomically(format!("/dev/fd/{descriptor}"), |out| out.write_all(b"new")).unwrap();
    assert_eq!(fs::read(file.path()).unwrap(), b"old new");
}

#[test]
fn a_killed_writers_file_is_removed_and_a_living_ones_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.npz");
    let mut hidden = Vec::new();
    write_atomically(&path, |_| {
        write_atomically(&path, |_| {
            hidden = names(folder.path());
            Ok(())
        })
        .map_err(std::io::Error::other)
    })
    .unwrap();
    assert_eq!(hidden.len(), 2);
    hidden.iter().for_each(|name| fs::write(folder.path().join(name), "half").unwrap());
    write_atomically(folder.path().join("other.npz"), |_| Ok(())).unwrap();
    assert_eq!(names(folder.path()).len(), 4);
    Output::new(&path).unwrap().rehearse(100).unwrap();
    assert_eq!(names(folder.path()), ["other.npz", "run.npz"]);
}

#[test]
fn a_finished_file_that_cannot_take_its_name_is_kept() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.npz");
    let failure = write_atomically(&path, |out| fs::create_dir(&path).and_then(|()| out.write_all(b"new")));
    let Err(Error::KeptElsewhere { kept, .. }) = failure else { panic!("{failure:?}") };
    assert_eq!(fs::read(kept).unwrap(), b"new");
    assert_eq!(names(folder.path()), ["run.new-1.npz", "run.npz"]);
}
