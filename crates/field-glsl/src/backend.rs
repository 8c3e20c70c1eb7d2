//! Calls glslang, in this process.

use std::thread;

use glslang::error::GlslangError;
use glslang::{CompilerOptions, ShaderInput, ShaderSource, ShaderStage, Target, VulkanVersion};

use crate::{SpirvVersion, Stage};

/// glslang recurses over expressions. Only the pages that it touches are ever committed.
const STACK_BYTES: usize = 256 << 20;

#[derive(Hash)]
pub(crate) struct Job {
    pub(crate) text: String,
    pub(crate) stage: Stage,
    pub(crate) version: SpirvVersion,
}

#[derive(Debug)]
pub(crate) struct Outcome {
    /// If it compiled.
    pub(crate) words: Option<Vec<u32>>,
    pub(crate) log: String,
}

impl Outcome {
    fn failure(why: &str) -> Self {
        Self { words: None, log: format!("ERROR: {why}") }
    }
}

impl Job {
    pub(crate) fn run(self) -> Outcome {
        let worker = thread::Builder::new().name("glslang".into()).stack_size(STACK_BYTES);
        match worker.spawn(|| call_glslang(self)).map(thread::JoinHandle::join) {
            Ok(Ok((words, log))) => Outcome { words, log },
            Ok(Err(_)) => Outcome::failure("glslang could not be run"),
            Err(error) => Outcome::failure(&format!("there is no memory for glslang's thread ({error})")),
        }
    }
}

/// The words if it compiled, and the log either way.
fn call_glslang(Job { text, stage, version }: Job) -> (Option<Vec<u32>>, String) {
    let Some(compiler) = glslang::Compiler::acquire() else {
        return (None, "ERROR: glslang could not be initialised".into());
    };
    let (version, spirv_version) = match version {
        SpirvVersion::V1_3 => (VulkanVersion::Vulkan1_1, glslang::SpirvVersion::SPIRV1_3),
        SpirvVersion::V1_4 => (VulkanVersion::Vulkan1_2, glslang::SpirvVersion::SPIRV1_4),
        SpirvVersion::V1_5 => (VulkanVersion::Vulkan1_2, glslang::SpirvVersion::SPIRV1_5),
        SpirvVersion::V1_6 => (VulkanVersion::Vulkan1_3, glslang::SpirvVersion::SPIRV1_6),
    };
    let stage = match stage {
        Stage::Compute => ShaderStage::Compute,
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Fragment => ShaderStage::Fragment,
    };
    let options = CompilerOptions { target: Target::Vulkan { version, spirv_version }, ..Default::default() };
    let source = ShaderSource::from(text);
    let result = ShaderInput::new(&source, stage, &options, None::<&[(&str, Option<&str>)]>, None)
        .and_then(|input| compiler.create_shader(input))
        .and_then(|shader| Ok((shader.compile()?, shader.get_log())));
    match result {
        Ok((words, log)) => (Some(words), log),
        Err(
            GlslangError::PreprocessError(log) | GlslangError::ParseError(log) | GlslangError::LinkError(log),
        ) => (None, log.log),
        Err(GlslangError::InvalidProfile(..) | GlslangError::VersionUnsupported(..)) => (
            None,
            "ERROR: 0:1: Vulkan does not take this version or profile; use `#version 450` or `460`".into(),
        ),
        Err(other) => (None, format!("ERROR: {other}")),
    }
}
