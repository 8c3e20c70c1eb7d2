//! A probe on a value of an unedited shader. A call of it is put into the shader's SPIR-V, as if the author had written one.

use field_glsl::SpirvVersion;
use field_inspect::{Sources, Spot};
use field_slot::{Amendment, Compiler, Source, Stage};
use field_spirv::spirv::ExecutionModel;
use field_spirv::{Diagnostic, Helpers, Id, Module};

/// `probe` is the name of a property of `compiler`.
pub(super) fn amendment(probe: &str, spots: &[Spot], compiler: &Compiler) -> Amendment {
    let (probe, spots) = (probe.to_owned(), spots.to_vec());
    // Helpers of this version can join any shader.
    let compiler = compiler.clone().spirv_version(SpirvVersion::V1_3);
    Amendment::new(move |module, texts, words| {
        let sources = Sources { texts: texts.clone(), words: words.clone() };
        let splice = |module: &mut Module, ty: &str| splice_call(module, &probe, ty, &compiler);
        spots.iter().try_for_each(|spot| field_inspect::tap(module, &sources, spot, splice))
    })
}

/// Adds a function that gives a value of this type to the probe.
fn splice_call(module: &mut Module, probe: &str, ty: &str, compiler: &Compiler) -> field_spirv::Result<Id> {
    let (stage, size) = match module.entry_point()?.model {
        Some(ExecutionModel::Vertex) => (Stage::Vertex, ""),
        Some(ExecutionModel::Fragment) => (Stage::Fragment, ""),
        _ => (Stage::Compute, "layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;"),
    };
    let model = match module.has_vulkan_memory_model() {
        true => "#extension GL_KHR_memory_scope_semantics : require\n#pragma use_vulkan_memory_model",
        false => "",
    };
    let call = format!("{probe}_take");
    let text = format!(
        "#version 450\n{model}\n{size}\n{{% property \"{probe}\" %}}\n\
         void {call}(const {ty} value) {{ {probe}(value); }}\nvoid main() {{ {call}({ty}(0)); }}"
    );
    let compiled = compiler.compile(&Source::text("the call of a probe", text), stage);
    let mut helpers = compiled.map_err(Diagnostic::error)?.module().clone();
    helpers.strip_lines();
    let spliced = module.splice(&Helpers::new(helpers)?, &[&call])?;
    spliced.function(&call).ok_or_else(|| Diagnostic::error("the call of a probe is missing"))
}
