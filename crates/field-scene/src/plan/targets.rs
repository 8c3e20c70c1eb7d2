//! From `FILE:LINE:NAME`, as a user writes it, to the lines of a scene's programs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use field_diagnostic::{Diagnostic, Span, suggest};
use field_inspect::{Overview, Selection, Sources, Spot};
use field_slot::{Modules, ShaderLanguage};

use crate::{Error, Outline, Result};

/// What a loader has been asked to look at, in the user's words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Targets {
    pub(crate) inspected: Vec<String>,
    pub(crate) probed: Vec<String>,
    pub(crate) captured: Vec<String>,
    pub(crate) followed: Option<u32>,
}

/// A value that the user has named. It has a spot for each name that its file goes by.
#[derive(Clone, Debug)]
pub(crate) struct NamedValue {
    pub(crate) title: String,
    pub(crate) spots: Vec<Spot>,
}

/// A shader, an include or a slot of a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SourceText {
    /// What messages and figures call it.
    pub name: Arc<str>,
    /// The same from the scene's folder.
    pub short_name: String,
    /// Its absolute path, unless it is built in or stands in the scene file.
    pub path: Option<PathBuf>,
    /// As it was compiled. SPIR-V comes without its sources.
    pub text: Option<Arc<str>>,
}

/// The code of a scene's programs, with their texts.
pub(crate) struct Code<'a> {
    outline: &'a Outline,
    programs: Vec<(Modules, Sources)>,
}

impl Outline {
    /// A file as the scene names it. A built-in scene's slots are set from texts, and so go by other names in messages.
    pub(crate) fn short_name<'a>(&'a self, file: &'a str) -> &'a str {
        let mut slots = self.programs.iter().flat_map(|plan| &plan.spec.slots);
        let slot =
            slots.find(|slot| slot.source.name() != slot.name && file == format!("slot \"{}\"", slot.name));
        self.file.as_named(slot.map_or(file, |slot| slot.source.name()))
    }
}

impl<'a> Code<'a> {
    /// `modules` are in the order of the outline's programs.
    pub(crate) fn new(outline: &'a Outline, modules: impl Iterator<Item = Modules>) -> Self {
        let with_sources = |modules: Modules| {
            let sources = field_frame::sources_of(&modules);
            (modules, sources)
        };
        Self { outline, programs: modules.map(with_sources).collect() }
    }

    /// Every file that has lines, once, in the order of the programs. A program's own shaders come first.
    pub(crate) fn texts(&self) -> Vec<SourceText> {
        let mut all = Vec::<SourceText>::new();
        for (plan, (modules, sources)) in self.outline.programs.iter().zip(&self.programs) {
            let slots = plan.spec.slots.iter().filter_map(|slot| slot.source.path().map(Path::to_owned));
            let included =
                modules.slots().iter().flat_map(|slot| modules.slot_files(slot)).chain(modules.files());
            let paths = Vec::from_iter(included.map(|file| file.path().to_owned()).chain(slots));
            let shaders = plan.spec.stages().map(|(_, source)| Arc::from(source.name()));
            let with_text =
                shaders.chain(sources.texts.keys().cloned()).filter(|name| sources.texts.contains_key(name));
            let binary = modules.prepared().stages().iter().filter(|_| sources.texts.is_empty());
            for name in with_text.chain(binary.flat_map(|stage| stage.module().files())) {
                let is_ours = field_inspect::is_property(&name)
                    || *name == *field_frame::Draw::covering_vertices().name();
                if !is_ours && all.iter().all(|known| known.name != name) {
                    let path = std::path::absolute(&*name).ok().filter(|path| paths.contains(path));
                    let (short_name, text) =
                        (self.outline.short_name(&name).into(), sources.texts.get(&name).cloned());
                    all.push(SourceText { name, short_name, path, text });
                }
            }
        }
        all
    }

    fn overviews(&self) -> Result<Vec<Overview<'_>>> {
        let each = self.programs.iter().map(|(modules, sources)| {
            Overview::new(modules.prepared().stages().iter().map(|stage| stage.module()), sources)
        });
        each.collect::<Result<_, _>>().map_err(refused)
    }

    /// Fails if a program would have too many numbers.
    pub(crate) fn check(&self, selection: &Selection) -> Result<()> {
        let mut each = self.overviews()?.into_iter().zip(&self.outline.programs);
        each.try_for_each(|(overview, plan)| {
            overview.check(selection).map_err(|why| refused(why.in_file(&*plan.name)))
        })
    }

    /// The lines to inspect, and the values to capture.
    pub(crate) fn select(&self, targets: &Targets) -> Result<(Selection, Vec<NamedValue>)> {
        let (overviews, mut selection) =
            (self.overviews()?, Selection::nothing().following(targets.followed.is_some()));
        for target in &targets.inspected {
            let (file, line, name) = split(target);
            if name.is_some() {
                let why = format_args!(
                    "`{target}` names a value, but a line is inspected whole; leave out the name"
                );
                return Err(Error::invalid(why));
            }
            let files = self.files_named(file, line.is_some())?;
            let has_figures = |spot: &Spot| overviews.iter().any(|it| it.has_figures(spot).unwrap_or(true));
            match line {
                Some(line) => {
                    let spots = spots(&files, line, None);
                    spots
                        .iter()
                        .any(has_figures)
                        .then_some(())
                        .ok_or_else(|| no_value(&files, line, &overviews))?;
                    selection = spots.into_iter().fold(selection, Selection::line);
                }
                None if files.iter().all(|file| lines_with_values(file, &overviews).is_empty()) => {
                    return Err(refused(
                        Diagnostic::error("no line of it has a value").in_file(&*files[0].name),
                    ));
                }
                None => selection = files.into_iter().fold(selection, |all, file| all.file(file.name)),
            }
        }
        let captured = self.values(&targets.captured)?;
        let selection =
            captured.iter().flat_map(|value| value.spots.clone()).fold(selection, Selection::capture);
        self.check(&selection).map(|()| (selection, captured))
    }

    /// Each of these targets once. It must name one value.
    pub(crate) fn values(&self, targets: &[String]) -> Result<Vec<NamedValue>> {
        let (overviews, mut values) = (self.overviews()?, Vec::<NamedValue>::new());
        for target in targets {
            let (file, Some(line), name) = split(target) else {
                return Err(Error::invalid(format_args!("`{target}` needs a line, as in {target}:12")));
            };
            let (files, mut is_found) = (self.files_named(file, true)?, false);
            let spots = spots(&files, line, name);
            for (spot, overview) in spots.iter().flat_map(|spot| overviews.iter().map(move |it| (spot, it))) {
                is_found |= overview.kind_at(spot).map_err(refused)?.is_some();
            }
            is_found.then_some(()).ok_or_else(|| no_value(&files, line, &overviews))?;
            if values.iter().all(|known| known.title != *target) {
                values.push(NamedValue { title: target.clone(), spots });
            }
        }
        Ok(values)
    }

    /// A file goes by its path from the scene's folder or from here, or by its last name if no other has that. A slot goes by
    /// its name too, and a `.spv` file stands for its sources.
    pub(crate) fn files_named(&self, given: &str, wants_one: bool) -> Result<Vec<SourceText>> {
        let (all, folder) = (self.texts(), self.outline.file.path.as_deref().and_then(Path::parent));
        let real = |path: &Path| path.canonicalize().ok();
        let given_paths = Vec::from_iter(folder.map(|it| it.join(given)).into_iter().chain([given.into()]));
        let given_path = given_paths.iter().find_map(|path| real(path).filter(|path| path.is_file()));
        let is_named = |name: &str, path: Option<&Path>| {
            Path::new(self.outline.file.as_named(name)) == Path::new(given.trim_start_matches("./"))
                || (given_path.is_some() && path.and_then(real) == given_path)
        };

        let mut names = Vec::<Arc<str>>::new();
        for (plan, (modules, _)) in self.outline.programs.iter().zip(&self.programs) {
            for ((_, source), stage) in plan.spec.stages().zip(modules.prepared().stages()) {
                if source.language() == ShaderLanguage::SpirV && is_named(source.name(), source.path()) {
                    let main = stage.module().place_of_main();
                    let main =
                        main.ok_or_else(|| refused(field_inspect::without_lines().in_file(source.name())))?;
                    names.extend(if wants_one { vec![main.file] } else { stage.module().files() });
                }
            }
            for slot in
                plan.spec.slots.iter().filter(|slot| slot.name == given || is_named(slot.source.name(), None))
            {
                names.extend([slot.source.name().into(), format!("slot \"{}\"", slot.name).into()]);
            }
        }
        let is_wanted =
            |file: &&SourceText| names.contains(&file.name) || is_named(&file.name, file.path.as_deref());
        let ends_so = Vec::from_iter(all.iter().filter(|file| Path::new(&*file.name).ends_with(given)));
        match (Vec::from_iter(all.iter().filter(is_wanted).cloned()), &ends_so[..]) {
            (found, _) if !found.is_empty() => Ok(found),
            (_, &[only]) if given_path.is_none() && !given.is_empty() => Ok(vec![only.clone()]),
            _ => {
                let (scene, advice) =
                    (self.outline.name(), suggest(given, all.iter().map(|file| &*file.short_name)));
                Err(Error::invalid(format_args!("{scene} does not use the file `{given}`{advice}")))
            }
        }
    }
}

/// The line is the first part that is a number, so a path may have colons of its own.
pub(crate) fn split(target: &str) -> (&str, Option<u32>, Option<&str>) {
    let parts = target.match_indices(':').find_map(|(at, _)| {
        let (line, name) =
            target[at + 1..].split_once(':').map_or((&target[at + 1..], None), |(a, b)| (a, Some(b)));
        Some((
            &target[..at],
            Some(line.trim().parse().ok()?),
            name.map(str::trim).filter(|name| !name.is_empty()),
        ))
    });
    parts.unwrap_or((target, None, None))
}

fn spots(files: &[SourceText], line: u32, name: Option<&str>) -> Vec<Spot> {
    let spot = |file: &SourceText| {
        let spot = file.text.iter().cloned().fold(Spot::new(file.name.clone(), line), Spot::as_of);
        name.into_iter().fold(spot, Spot::named)
    };
    files.iter().map(spot).collect()
}

fn lines_with_values(file: &SourceText, overviews: &[Overview<'_>]) -> Vec<u32> {
    overviews.iter().flat_map(|overview| overview.lines_with_values(&file.name)).collect()
}

fn no_value(files: &[SourceText], line: u32, overviews: &[Overview<'_>]) -> Error {
    let (file, text) = (&files[0], files[0].text.as_deref().unwrap_or_default());
    let (length, lines) = (field_diagnostic::lines(text).count(), lines_with_values(file, overviews));
    let nearest = lines.into_iter().min_by_key(|near| (near.abs_diff(line), *near));
    let advice = nearest.map_or(String::new(), |near| format!("; the nearest line with one is {near}"));
    let error = match line as usize {
        line if (1..=length).contains(&line) => {
            Diagnostic::error(format_args!("line {line} has no value{advice}"))
                .at(text, Span::of_line(text, line))
        }
        _ if length == 0 => Diagnostic::error(format_args!("line {line} has no value{advice}")),
        _ => Diagnostic::error(format_args!(
            "line {line} has no value, since the lines run from 1 to {length}"
        )),
    };
    refused(error.in_file(&*file.name))
}

fn refused(why: Diagnostic) -> Error {
    Error::Scene(why.into())
}

#[test]
fn a_target_splits_at_its_line() {
    assert_eq!(split("C:\\a.comp"), ("C:\\a.comp", None, None));
    assert_eq!(split("C:\\a.comp:12"), ("C:\\a.comp", Some(12), None));
    assert_eq!(split("a.comp:12:b[i].x"), ("a.comp", Some(12), Some("b[i].x")));
}
