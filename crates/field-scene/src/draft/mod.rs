//! Writes a scene for a shader that has none, from its reflection. Whatever the shader does not say is a guess, and has
//! a comment that says so.

mod names;
mod resources;
mod values;

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use field_core::Diagnostics;
use field_frame::Kernel;
use field_program::Prepared;
use field_push::Type;
use field_slot::{Compiler, Constant, ConstantType, ConstantValue, Source, Stage};

use self::names::Meaning;
use self::resources::Resources;
use self::values::Guess;
use crate::built_in::SCENE_FILE;
use crate::file::parse_toml;
use crate::instruments::Declarations;
use crate::{Error, Loader, Result};

/// The instruments that a shader can include without naming one of its own.
const USUAL_INSTRUMENTS: [(&str, &str); 2] =
    [("fieldProbe", "[probes.fieldProbe]\n"), (crate::STATS, "[stats]\n")];

/// The sides of a guessed dispatch in one, two and three dimensions.
const SIDES: [u32; 3] = [1024, 256, 32];

/// One compute entry point of the shader.
struct Entry {
    /// `None` if it is the only one.
    name: Option<String>,
    prepared: Arc<Prepared>,
}

impl Loader {
    /// Drafts a scene that runs a compute shader where it is, from `folder`. It returns the name and the
    /// contents of each file to write there, the scene file first.
    pub fn draft(&self, shader: &Path, folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
        let tables = parse_toml("", &USUAL_INSTRUMENTS.map(|(_, table)| table).concat())?;
        let compiler =
            Declarations::parse(&tables.fields(&["probes", "stats"])?)?.add_properties(self.compiler())?;
        let source = Source::file(shader);
        let refusal = |error: field_glsl::Error| {
            Error::Scene(error.diagnostics().iter().cloned().collect::<Diagnostics>())
        };
        let expanded = compiler.expand(&source).map_err(refusal)?;
        let survey = expanded.survey(Stage::Compute).map_err(refusal)?;
        let unset = survey.constants.iter().filter(|constant| !constant.has_default);
        let constants: Vec<_> = unset.map(|constant| (constant.key(), guess_constant(constant))).collect();
        let compiler =
            constants.iter().fold(compiler, |compiler, (key, value)| compiler.specialize(key, *value));
        let entries = prepare_entries(&source, &compiler, &survey.entry_points)?;

        let mut resources = Resources::new(&entries, grid_for(&entries));
        let path = quoted(&relative_path(shader, folder)?);
        let passes = entries.iter().map(|entry| pass(entry, &path, &constants, &mut resources));
        let passes = passes.collect::<Result<String>>()?;
        let included =
            USUAL_INSTRUMENTS.iter().filter(|(name, _)| expanded.properties().iter().any(|it| it == name));
        let instruments: String = included.map(|(_, table)| format!("\n{table}")).collect();

        let (tables, picture, files) = resources.finish()?;
        let scene = format!(
            "# Drafted from the shader's declarations. Check each line that says \"guess\".\n{tables}{instruments}{passes}{picture}"
        );
        Ok([(SCENE_FILE.to_owned(), scene.into_bytes())].into_iter().chain(files).collect())
    }
}

/// Those that look like a setup come first.
fn prepare_entries(source: &Source, compiler: &Compiler, names: &[String]) -> Result<Vec<Entry>> {
    let chosen: Vec<_> = if names.len() > 1 { names.iter().cloned().map(Some).collect() } else { vec![None] };
    let prepare = |name: Option<String>| {
        let kernel = Kernel::source(source.clone()).compiler(compiler.clone());
        Ok(Entry {
            prepared: name.iter().fold(kernel, |kernel, name| kernel.entry(name)).prepare()?.prepared(),
            name,
        })
    };
    let mut entries = chosen.into_iter().map(prepare).collect::<Result<Vec<_>>>()?;
    entries.sort_by_key(|entry| !entry.is_setup());
    Ok(entries)
}

impl Entry {
    fn is_setup(&self) -> bool {
        self.name.as_deref().is_some_and(|name| Meaning::of(name) == Meaning::Setup)
    }

    /// How many axes its dispatch seems to have: those of its workgroup, or of an image if it writes nothing else.
    fn dimensions(&self) -> usize {
        let shader = self.prepared.stages()[0].reflection();
        let local = shader
            .workgroup_size()
            .unwrap_or([1; 3])
            .iter()
            .rposition(|&side| side > 1)
            .map_or(1, |axis| axis + 1);
        let written = shader.other_descriptors().iter().filter(|it| shader.access(it.name()).writes);
        let of_images = written.filter_map(|it| {
            if let Type::Image(image) = it.ty()? { Some(image.dimensions as usize) } else { None }
        });
        let writes_buffers = shader.storage_blocks().iter().any(|block| shader.access(block.name()).writes);
        of_images.filter(|_| !writes_buffers).fold(local, usize::max)
    }

    /// Whole workgroups, so that a shader with no test against a count stays within its buffers.
    fn threads(&self) -> Vec<u32> {
        let (local, dimensions) =
            (self.prepared.stages()[0].reflection().workgroup_size().unwrap_or([1; 3]), self.dimensions());
        local[..dimensions].iter().map(|&side| SIDES[dimensions - 1].next_multiple_of(side)).collect()
    }
}

fn grid_for(entries: &[Entry]) -> Vec<u32> {
    entries
        .iter()
        .map(Entry::threads)
        .max_by_key(|threads| threads.iter().product::<u32>())
        .unwrap_or_default()
}

pub(crate) fn guess_constant(constant: &Constant) -> ConstantValue {
    match constant.ty {
        ConstantType::Bool => false.into(),
        ConstantType::Float(_) => 1.0.into(),
        // It may well be a side of the workgroup.
        _ => 8.into(),
    }
}

fn pass(
    entry: &Entry,
    path: &str,
    constants: &[(String, ConstantValue)],
    resources: &mut Resources,
) -> Result<String> {
    let mut text = format!("\n[[passes]]\nshader = {path}\n");
    if let Some(name) = &entry.name {
        text += &Guess::new(quoted(name), "every entry point runs, in this order").line("entry");
    }
    if entry.is_setup() {
        text += &Guess::new("true", "its name suggests a setup").line("once");
    }
    let threads = entry.threads();
    let stated = if let [only] = threads[..] { only.to_string() } else { format!("{threads:?}") };
    text += &Guess::new(stated, "one for each element or texel").line("threads");

    if !constants.is_empty() {
        text += "\n[passes.constants]\n";
        text.extend(
            constants.iter().map(|(key, value)| Guess::new(value, "the shader has no default").line(key)),
        );
    }
    let shader = entry.prepared.stages()[0].reflection();
    let mut lines: String = entry
        .prepared
        .bindings()?
        .unbound()
        .map(|(path, ty)| resources.guess(&path, ty).line(&path))
        .collect();
    for block in shader.uniform_blocks() {
        let defaults = block.members().iter().enumerate().filter(|&(index, _)| block.has_default(index));
        lines.extend(
            defaults.map(|(_, member)| {
                format!("# {} keeps the value that the shader gives it.\n", member.name())
            }),
        );
    }
    Ok(if lines.is_empty() { text } else { text + "\n[passes.bind]\n" + &lines })
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// As it is written before `=`.
fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare { name.to_owned() } else { quoted(name) }
}

/// The way from a folder to a file, with `/` on every system.
fn relative_path(file: &Path, folder: &Path) -> Result<String> {
    // A link to the shader keeps its own name, whose ending gives the language.
    let beside = std::path::absolute(file)?.parent().map_or(Ok(PathBuf::new()), real_path)?;
    let (to, from) =
        (beside.join(file.file_name().unwrap_or_default()), real_path(&std::path::absolute(folder)?)?);
    let shared = to.components().zip(from.components()).take_while(|(own, others)| own == others).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    // Paths that share only their root are clearer in full.
    let path = if shared > 1 { up.chain(to.components().skip(shared)).collect() } else { to.clone() };
    let text =
        path.to_str().ok_or_else(|| Error::invalid(format_args!("{} is not UTF-8", path.display())))?;
    Ok(if path.is_relative() { text.replace(std::path::MAIN_SEPARATOR, "/") } else { text.to_owned() })
}

/// An absolute path without links. Its last parts need not exist yet.
fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Err(_), Some((parent, name))) => Ok(real_path(parent)?.join(name)),
        (found, _) => found,
    }
}
