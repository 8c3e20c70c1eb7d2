use std::fs;
use std::path::{Path, PathBuf};

use field_frame::Kernel;
use field_slot::Language::{self, Glsl, StackSl};
use field_slot::SlotSource;
use field_testkit::{TestGpu, wait_until};
use tempfile::TempDir;

use super::{Draft, Drafts, file};

const SLOT: &str = "{{ stack.auto.f }}";

/// Two passes of one shader, whose slots follow one file.
struct Passes {
    drafts: Drafts,
    file: PathBuf,
    shader: PathBuf,
    _kernels: [Kernel; 2],
    _folder: TempDir,
    _gpu: TestGpu,
}

impl Passes {
    fn new(program: &[u8]) -> Self {
        let (gpu, folder) = (TestGpu::new(), tempfile::tempdir().unwrap());
        let (file, shader) = (folder.path().join("f.stack"), folder.path().join("a.comp"));
        fs::write(&file, program).unwrap();
        write_shader(&shader, SLOT);
        let kernels = [0, 1]
            .map(|_| Kernel::glsl_file(&shader).slot("f", SlotSource::file(&file)).build(&gpu).unwrap());
        let mut drafts = Drafts::new(kernels.iter().map(|each| each.editor().unwrap().clone()).collect());
        drafts.refresh();
        Self { drafts, file, shader, _kernels: kernels, _folder: folder, _gpu: gpu }
    }

    fn first(&mut self) -> &mut Draft {
        &mut self.drafts.all[0]
    }

    fn type_into(&mut self, pass: usize, language: Language, text: &str) {
        let draft = &mut self.drafts.all[pass];
        draft.shown = language;
        *draft.text_mut() = text.into();
        draft.use_shown();
    }

    fn wait_for_slot(&mut self, pass: usize, text: &str) {
        wait_until("the slot has the text", || self.drafts.all[pass].slot().text() == text);
        self.drafts.refresh();
    }

    #[track_caller]
    fn assert_unsaved(&self, expected: &[(usize, &str)]) {
        let unsaved = self.drafts.unsaved();
        assert_eq!(unsaved.iter().map(|each| (each.editor, &*each.text)).collect::<Vec<_>>(), expected);
    }
}

fn write_shader(path: &Path, slots: &str) {
    fs::write(path, format!("#version 450\nlayout(local_size_x = 1) in;\n{slots}\nvoid main() {{}}"))
        .unwrap();
}

#[test]
fn each_tab_keeps_its_text_and_only_the_files_language_is_saved() {
    let mut passes = Passes::new(b"input");
    passes.type_into(0, StackSl, "input 77 +");
    passes.first().shown = Glsl;
    passes.drafts.refresh();
    assert_eq!(passes.first().slot().text(), "input 77 +");
    passes.assert_unsaved(&[(0, "input 77 +")]);

    passes.type_into(0, Glsl, "return oops");
    passes.drafts.save_all(None);
    assert!(passes.first().save_failure.as_ref().unwrap().contains("no GLSL file"));
    assert_eq!(fs::read(&passes.file).unwrap(), b"input");
    passes.assert_unsaved(&[(0, "input 77 +"), (0, "return oops")]);

    passes.first().shown = StackSl;
    passes.drafts.save_all(None);
    assert_eq!(fs::read(&passes.file).unwrap(), b"input 77 +");
    passes.assert_unsaved(&[(0, "return oops")]);
}

#[test]
fn an_edit_outlasts_a_save_of_its_file_and_the_removal_of_its_slot() {
    let mut passes = Passes::new(b"input");
    passes.type_into(0, StackSl, "input 2 *");
    fs::write(&passes.file, "input 3 *").unwrap();
    (0..2).for_each(|pass| passes.wait_for_slot(pass, "input 3 *"));
    assert_eq!(passes.first().text_mut(), "input 3 *");

    passes.type_into(1, StackSl, "input 4 *");
    write_shader(&passes.shader, "");
    passes.drafts.editors()[1].reload();
    passes.drafts.editors()[1].wait().unwrap();
    passes.drafts.refresh();
    assert_eq!(passes.drafts.present, [0]);
    passes.assert_unsaved(&[(0, "input 2 *"), (1, "input 4 *")]);
}

#[test]
fn of_two_edits_for_one_file_one_is_saved_and_the_other_kept() {
    let mut passes = Passes::new(b"input");
    passes.type_into(0, StackSl, "input 2 *");
    passes.type_into(1, StackSl, "input 3 *");
    passes.drafts.save_all(Some(1));
    passes.wait_for_slot(0, "input 3 *");
    passes.assert_unsaved(&[(0, "input 2 *")]);
}

#[test]
fn a_slot_that_is_given_the_text_of_another_is_unsaved() {
    let mut passes = Passes::new(b"input");
    passes.drafts.all[1].slot().set("input 5 *");
    passes.drafts.refresh();
    passes.type_into(0, StackSl, "input 5 *");
    passes.assert_unsaved(&[(0, "input 5 *")]);
}

#[test]
fn typing_straight_after_a_save_is_not_undone_by_it() {
    let mut passes = Passes::new(b"input");
    passes.type_into(0, StackSl, "input 2 *");
    passes.drafts.save_all(None);
    passes.type_into(0, StackSl, "input 2 * sin");
    // What the slot does when it notices the save.
    passes.drafts.all[0].slot().set(SlotSource::file(&passes.file));
    passes.drafts.refresh();
    assert_eq!(passes.first().slot().text(), "input 2 * sin");
    passes.assert_unsaved(&[(0, "input 2 * sin")]);
}

#[test]
fn a_save_that_fails_keeps_the_file_and_the_edit() {
    let mut passes = Passes::new(b"input");
    let mut permissions = passes.file.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&passes.file, permissions).unwrap();
    passes.type_into(0, StackSl, "input 2 *");
    passes.drafts.save_all(None);
    assert!(passes.first().save_failure.as_ref().unwrap().contains("read-only"));
    assert_eq!(fs::read(&passes.file).unwrap(), b"input");
    passes.assert_unsaved(&[(0, "input 2 *")]);
}

#[test]
fn a_slider_takes_only_floats_and_saves_a_file_in_utf16_with_crlf_as_it_was() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let mut passes = Passes::new(&utf16("\u{feff}# é\r\ninput 2 *\r\n"));
    for value in [1e39, -1e39, 1e-60, f64::INFINITY, f64::NAN] {
        assert!(passes.first().set_number(0, value).unwrap_err().contains("cannot hold"));
    }
    passes.assert_unsaved(&[]);
    passes.first().set_number(0, 2.5).unwrap();
    passes.assert_unsaved(&[(0, "# é\ninput 2.5 *\n")]);
    passes.drafts.save_all(None);
    assert_eq!(fs::read(&passes.file).unwrap(), utf16("\u{feff}# é\r\ninput 2.5 *\r\n"));
    passes.wait_for_slot(1, "# é\r\ninput 2.5 *\r\n");
    passes.assert_unsaved(&[]);
}

#[test]
fn a_save_keeps_a_byte_order_mark_and_comments_that_are_not_utf8() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("f.stack");
    for (old, new) in [
        (&b"\xef\xbb\xbf2 # \xc3\xa9\n"[..], &b"\xef\xbb\xbf3 # \xc3\xa9\n"[..]),
        (b"# \xe9\r2 # \xe0\r", b"# \xe9\r3 # \xe0\r"),
        (b"# \xef\xbf\xbd\n2 # \xef\xbf\xbd\xe9\n# \xe0", b"# \xef\xbf\xbd\n3 # \xef\xbf\xbd\xe9\n# \xe0"),
        (b"# \xe9t\xe9\r\n2 # \xe0t\xe8 \r\n# \xfc", b"# \xe9t\xe9\r\n3 # \xe0t\xe8 \r\n# \xfc"),
        (b"\xfe\xff\x002", b"\xfe\xff\x003"),
    ] {
        fs::write(&path, old).unwrap();
        field_checkpoint::rewrite_text(&path, &file::read(&path).unwrap().replace('2', "3")).unwrap();
        assert_eq!(fs::read(&path).unwrap(), new);
    }
}
