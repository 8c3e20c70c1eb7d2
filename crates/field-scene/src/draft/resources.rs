//! The buffers, images and knobs of a drafted scene.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use field_checkpoint::{ItemType, Scalar};
use field_core::Format;
use field_push::{Access, BindingKind, BufferLayout, ImageType, Type};

use super::names::stem;
use super::values::Guess;
use super::{Entry, SIDES, key, quoted};
use crate::Result;
use crate::file::{Element, LIVE_VALUES, Numbers};
use crate::plan::Candidate;
use crate::plan::addresses::has_references;

const SHOW_FILE: &str = "show.frag";
const SHOW: &str = include_str!("../../generated/show.glsl");

/// A larger block is taken for data, and is not written out member by member.
const MOST_SETTINGS_BYTES: u32 = 512;

/// Each file's name and contents.
type Files = Vec<(String, Vec<u8>)>;

pub(super) struct Resources {
    /// The threads of the largest dispatch.
    pub(super) grid: Vec<u32>,
    /// What all the entry points together do through each name.
    accesses: Vec<(String, Type, Access)>,
    /// The blocks that references lead to.
    referents: Vec<Arc<BufferLayout>>,
    /// What each member has been given.
    given: HashMap<String, String>,
    taken: Vec<String>,
    tables: String,
    knobs: String,
    /// The name of each array to fill with noise, with the type and the shape of its items.
    noise: Vec<(String, ItemType, Vec<u64>)>,
    /// An image that the shader writes, to show.
    shown: Option<(String, ImageType, Vec<u32>)>,
}

impl Resources {
    pub(super) fn new(entries: &[Entry], grid: Vec<u32>) -> Self {
        let (mut accesses, mut referents) = (Vec::<(String, Type, Access)>::new(), Vec::new());
        for Entry { prepared, .. } in entries {
            referents.extend_from_slice(prepared.stages()[0].reflection().referenced_blocks());
            for (path, ty) in prepared.bindings().iter().flat_map(|bindings| bindings.unbound()) {
                let access = prepared.access(&path);
                match accesses.iter_mut().find(|(known, ..)| *known == path) {
                    Some((.., all)) => *all = *all | access,
                    None => accesses.push((path, ty.clone(), access)),
                }
            }
        }
        let (given, tables, knobs, noise, shown) = Default::default();
        Self {
            grid,
            accesses,
            referents,
            given,
            taken: LIVE_VALUES.map(str::to_owned).into(),
            tables,
            knobs,
            noise,
            shown,
        }
    }

    pub(super) fn count(&self) -> u32 {
        self.grid.iter().product()
    }

    /// A shader with one axis of threads may still take them for a square.
    pub(super) fn side(&self, axis: usize) -> u32 {
        match self.grid[..] {
            [_] if self.accesses.iter().any(|(_, ty, _)| matches!(ty, Type::Image(_))) => SIDES[1],
            [threads] if axis < 2 => threads.isqrt(),
            _ => self.grid.get(axis).copied().unwrap_or(1),
        }
    }

    /// The name of a member's knob.
    pub(super) fn knob(&mut self, path: &str) -> String {
        self.given.get(path).cloned().unwrap_or_else(|| {
            let name = self.claim(path);
            self.knobs += &Guess::new("1.0", "the shader has no default").line(&name);
            self.given.insert(path.to_owned(), name.clone());
            name
        })
    }

    /// The buffer or the image for a member of this type.
    pub(super) fn stored(&mut self, path: &str, ty: &Type) -> Guess {
        let pair = self.pair_of(path);
        let owner = pair.as_ref().map_or(path, |[_, written]| written);
        let name = self.given.get(owner).cloned().unwrap_or_else(|| {
            let name = self.claim(owner);
            // It is known before its table is, since a block may refer to itself.
            self.given.insert(owner.to_owned(), name.clone());
            let known = self.accesses.iter().find(|(known, ..)| known == owner);
            let (ty, access) = known.map_or((ty, None), |(_, ty, access)| (ty, Some(*access)));
            let is_read = pair.is_some() || access.is_none_or(|access| access.reads_first);
            let mut table = match ty.clone() {
                Type::Image(image) => self.image(&name, image, is_read, access.is_some_and(|it| it.writes)),
                reference => self.buffer(&name, &reference, is_read),
            };
            table.extend(
                pair.as_ref()
                    .map(|_| Guess::new(true, "each step reads what the last one wrote").line("ping-pong")),
            );
            self.tables += &table;
            name
        });
        Guess::certain(quoted(&if path == owner { name } else { format!("{name}.previous") }))
    }

    /// The tables, the picture, and the files that they name.
    pub(super) fn finish(self) -> Result<(String, String, Files)> {
        let mut files = Vec::new();
        for (name, ty, shape) in &self.noise {
            let mut bytes = Vec::new();
            ty.write_npy_header(&mut bytes, shape)?;
            (0..shape.iter().product()).for_each(|_: u64| push_noise(ty, name, &mut bytes));
            files.push((format!("{name}.npy"), bytes));
        }
        let mut picture = String::new();
        if let Some((name, image, size)) = self.shown {
            let mut sampler = image;
            sampler.kind = BindingKind::SampledImage;
            let is_grey = image.format.is_some_and(|format| format.lanes() == 1);
            files.push((SHOW_FILE.into(), format!("#version 450\n{SHOW}").into_bytes()));
            picture = format!(
                "\n[picture]\nsize = {:?}\n\n[[draws]]\nfragment = \"{SHOW_FILE}\"\ndefines = {{ SAMPLER = \"{sampler}\", IS_GREY = {is_grey} }}\n{}",
                [3 * size[0], 3 * size[1]],
                Guess::new(format_args!("{{ image = {} }}", quoted(&name)), "this is the result")
                    .line("bind")
            );
        }
        let knobs = if self.knobs.is_empty() { String::new() } else { format!("\n[knobs]\n{}", self.knobs) };
        Ok((self.tables + &knobs, picture, files))
    }

    /// The binding that is just read and the one that is written, if this is either of two that are alike in type and name.
    fn pair_of(&self, path: &str) -> Option<[String; 2]> {
        let (_, ty, _) = self.accesses.iter().find(|(known, ..)| known == path)?;
        let alike = || {
            self.accesses
                .iter()
                .filter(|(name, other, _)| could_be_halves(ty, other) && stem(name) == stem(path))
        };
        let only = |writes: bool| {
            let mut found = alike().filter(|(.., access)| access.writes == writes);
            found.next().filter(|_| found.next().is_none()).map(|(path, ..)| path.clone())
        };
        Some([only(false)?, only(true)?])
    }

    fn buffer(&mut self, name: &str, reference: &Type, is_read: bool) -> String {
        let (head, block) = (format!("\n[buffers.{}]\n", key(name)), self.block_of(reference));
        let candidates = block.as_deref().map(Candidate::all_in).unwrap_or_default();
        let is_one_array = |block: &BufferLayout| {
            block.array().is_some()
                || matches!(block.members(), [only] if matches!(only.ty(), Type::Array { .. }))
        };
        let is_array = block.as_deref().is_none_or(is_one_array);
        let is_one_member = block.as_deref().is_some_and(|block| block.members().len() == 1);
        let chosen = if is_array || is_one_member { candidates.first() } else { candidates.last() };
        let is_settings =
            !is_array && block.as_deref().is_some_and(|it| it.fixed_size() <= MOST_SETTINGS_BYTES);
        let count = match (block.as_deref(), chosen) {
            (Some(block), Some(chosen)) if block.array().is_none() => {
                Guess::certain(block.fixed_size().div_ceil(chosen.stride))
            }
            _ => Guess::new(self.count(), "one for each thread"),
        };
        let elements: u64 = count.value.parse().unwrap_or_default();

        let numbers = chosen.filter(|it| it.head == 0).and_then(|it| Numbers::of(&it.ty));
        let (type_name, element) =
            match (chosen, numbers, chosen.and_then(Candidate::name).filter(|name| !name.is_empty())) {
                (_, Some(numbers), _) => (numbers.to_string(), Element::Numbers(numbers)),
                (Some(chosen), _, Some(type_name)) => (type_name.to_owned(), Element::of_struct(&chosen.ty)),
                // No `type` describes it, so it is held as plain words.
                _ => {
                    let bytes = chosen
                        .map_or(4 * elements, |it| u64::from(it.head) + elements * u64::from(it.stride));
                    let is_real = chosen.is_some_and(|it| {
                        it.ty.numbers().iter().all(|&(_, it)| it == field_push::Scalar::F32)
                    });
                    let word = Guess::certain(quoted(if is_real { "float" } else { "uint" })).line("type");
                    return head
                        + &word
                        + &Guess::new(bytes.div_ceil(4), "room for an element for each thread")
                            .line("count");
                }
            };
        let table = head + &Guess::certain(quoted(&type_name)).line("type");
        match chosen {
            // Settings, or addresses, which must lead somewhere.
            Some(chosen) if (is_settings && is_read) || block.as_deref().is_some_and(has_references) => {
                let first = self.constant(name, &chosen.ty);
                let listed = if is_array { elements.min(SIDES[0].into()) as usize } else { 1 };
                table
                    + &count.line("count")
                    + &Guess::new(
                        format_args!("[{}]", vec![first.value; listed].join(", ")),
                        "from the members' names",
                    )
                    .line("init")
            }
            _ => {
                let (ty, lanes) = element.item();
                table
                    + &count.line("count")
                    + &self.start_from_noise(name, ty, [vec![elements], lanes].concat(), is_read)
            }
        }
    }

    fn block_of(&self, reference: &Type) -> Option<Arc<BufferLayout>> {
        let Type::Reference { name, layout, .. } = reference else { return None };
        layout.as_ref().or_else(|| self.referents.iter().find(|block| block.name() == name)).cloned()
    }

    fn image(&mut self, name: &str, image: ImageType, is_read: bool, is_written: bool) -> String {
        let dimensions = image.dimensions as usize;
        let size = if self.grid.len() == dimensions {
            self.grid.clone()
        } else {
            vec![SIDES[dimensions - 1]; dimensions]
        };
        let usual = [Format::Rgba32f, Format::Rgba32i, Format::Rgba32ui]
            .into_iter()
            .find(|&it| ImageType::scalar_of(it) == image.scalar);
        let format = image.format.or(usual).unwrap_or(Format::Rgba32f);
        let stated = Guess {
            why: image.format.is_none().then_some("the shader does not say"),
            ..Guess::certain(quoted(format.name()))
        };
        if is_written && dimensions == 2 {
            self.shown.get_or_insert_with(|| (name.to_owned(), image, size.clone()));
        }
        let shape = size.iter().rev().copied().chain([format.lanes()]).map(u64::from).collect();
        let scalar = if format.encoding().is_integer() { Scalar::U8 } else { Scalar::F32 };
        format!("\n[images.{}]\n", key(name))
            + &Guess::new(format_args!("{size:?}"), "a texel for each thread").line("size")
            + &stated.line("format")
            + &self.start_from_noise(name, ItemType::Number(scalar), shape, is_read)
    }

    /// Zeros would show nothing, and many shaders divide by a distance. Integers stay zero, as they may be indices.
    fn start_from_noise(&mut self, name: &str, ty: ItemType, shape: Vec<u64>, is_read: bool) -> String {
        if !is_read || !has_floats(&ty) {
            return String::new();
        }
        self.noise.push((name.to_owned(), ty, shape));
        Guess::new(quoted(&format!("{name}.npy")), "random numbers from 0 to 1, until you have data")
            .line("init")
    }

    /// A name that nothing else in the scene has, even where a file's name ignores case.
    fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.replace(|c: char| !c.is_alphanumeric(), "_");
        while self.taken.iter().any(|taken| taken.to_lowercase() == name.to_lowercase()) {
            name.push('_');
        }
        self.taken.push_mut(name).clone()
    }
}

fn could_be_halves(one: &Type, other: &Type) -> bool {
    match (one, other) {
        (Type::Image(one), Type::Image(other)) => one.is_compatible(other),
        (Type::Reference { layout: Some(one), .. }, Type::Reference { layout: Some(other), .. }) => {
            let element = |block: &BufferLayout| {
                block.array().map(|it| (it.element().to_string(), it.offset(), it.stride()))
            };
            element(one).is_some() && element(one) == element(other)
        }
        _ => false,
    }
}

fn has_floats(ty: &ItemType) -> bool {
    match ty {
        ItemType::Number(scalar) => scalar.is_float(),
        ItemType::Record(fields) => fields.iter().any(|field| has_floats(&field.ty)),
    }
}

/// Each number follows from the array's name and its place in the file.
fn push_noise(ty: &ItemType, name: &str, bytes: &mut Vec<u8>) {
    let uniform =
        BuildHasherDefault::<DefaultHasher>::new().hash_one((name, bytes.len())) as f64 / u64::MAX as f64;
    match ty {
        ItemType::Number(Scalar::F16) => bytes.extend(half::f16::from_f64(uniform).to_le_bytes()),
        ItemType::Number(Scalar::F32) => bytes.extend((uniform as f32).to_le_bytes()),
        ItemType::Number(Scalar::F64) => bytes.extend(uniform.to_le_bytes()),
        ItemType::Number(integer) => bytes.resize(bytes.len() + integer.size(), 0),
        ItemType::Record(fields) => fields
            .iter()
            .for_each(|field| (0..field.count()).for_each(|_| push_noise(&field.ty, name, bytes))),
    }
}
