//! Calls glslang, in this process. Its safe interface cannot ask for lines, so this drives the C one.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char};
use std::thread;

use glslang_sys as sys;

use crate::defaults::keep_initialisers;
use crate::{SpirvVersion, Stage, constant_address, sampler_name};

/// Compilers recurse over expressions. Only the pages that they touch are ever committed.
const STACK_BYTES: usize = 256 << 20;

#[derive(Hash)]
pub(crate) struct CompileJob {
    pub(crate) text: String,
    pub(crate) stage: Stage,
    pub(crate) version: SpirvVersion,
    /// A library keeps the functions that `main` does not call.
    pub(crate) is_library: bool,
}

#[derive(Debug, Default)]
pub(crate) struct CompileOutcome {
    /// If it compiled. Their lines are those of the job's text.
    pub(crate) words: Option<Vec<u32>>,
    pub(crate) log: String,
    /// A library's text with its macros expanded.
    pub(crate) preprocessed: String,
}

impl CompileOutcome {
    fn failure(why: &str) -> Self {
        Self { log: format!("ERROR: {why}"), ..Self::default() }
    }
}

/// Runs a compiler on a thread of its own, and waits for it.
pub(crate) fn with_large_stack<T: Send>(
    compiler: &str,
    work: impl FnOnce() -> T + Send,
) -> Result<T, String> {
    let worker = thread::Builder::new().name(compiler.into()).stack_size(STACK_BYTES);
    thread::scope(|scope| match worker.spawn_scoped(scope, work) {
        Ok(running) => running.join().map_err(|_| format!("{compiler} could not be run")),
        Err(error) => Err(format!("there is no memory for {compiler}'s thread ({error})")),
    })
}

impl CompileJob {
    pub(crate) fn run(self) -> CompileOutcome {
        with_large_stack("glslang", || self.call_glslang())
            .unwrap_or_else(|why| CompileOutcome::failure(&why))
    }

    fn call_glslang(&self) -> CompileOutcome {
        let (Some(_), Ok(text)) = (glslang::Compiler::acquire(), CString::new(&*self.text)) else {
            return CompileOutcome::failure("glslang could not be initialised");
        };
        let limits = glslang::limits::DEFAULT_LIMITS;
        let input = self.input(&text, &limits);
        let mut outcome = CompileOutcome::default();
        // SAFETY: glslang is initialised, and `input` and all that it points at outlive the shader and do not move.
        // The program is deleted before the shader that it refers to, and each text is copied while its owner lives.
        unsafe {
            let (shader, program) = (sys::glslang_shader_create(&input), sys::glslang_program_create());
            if shader.is_null() {
                sys::glslang_program_delete(program);
                return CompileOutcome::failure("glslang could not be run");
            }
            let is_parsed = parse(shader, &input);
            outcome.log = copied(sys::glslang_shader_get_info_log(shader));
            if is_parsed {
                sys::glslang_program_add_shader(program, shader);
                outcome.words = self.generate(program, input.stage);
                outcome.log += &copied(sys::glslang_program_get_info_log(program));
            }
            if is_parsed && self.is_library {
                outcome.preprocessed = copied(sys::glslang_shader_get_preprocessed_code(shader));
            }
            sys::glslang_program_delete(program);
            sys::glslang_shader_delete(shader);
        }
        outcome
    }

    fn input(&self, text: &CStr, limits: &glslang::limits::ResourceLimits) -> sys::glslang_input_t {
        use sys::{glslang_target_client_version_t as Vulkan, glslang_target_language_version_t as Spirv};
        let (client_version, target_language_version) = match self.version {
            SpirvVersion::V1_3 => (Vulkan::Vulkan1_1, Spirv::SPIRV1_3),
            SpirvVersion::V1_4 => (Vulkan::Vulkan1_2, Spirv::SPIRV1_4),
            SpirvVersion::V1_5 => (Vulkan::Vulkan1_2, Spirv::SPIRV1_5),
            SpirvVersion::V1_6 => (Vulkan::Vulkan1_3, Spirv::SPIRV1_6),
        };
        sys::glslang_input_t {
            language: sys::glslang_source_t::GLSL,
            stage: match self.stage {
                Stage::Compute => sys::glslang_stage_t::Compute,
                Stage::Vertex => sys::glslang_stage_t::Vertex,
                Stage::Fragment => sys::glslang_stage_t::Fragment,
            },
            client: sys::glslang_client_t::Vulkan,
            client_version,
            target_language: sys::glslang_target_language_t::SPIRV,
            target_language_version,
            code: text.as_ptr(),
            default_version: 100,
            default_profile: sys::glslang_profile_t::None,
            force_default_version_and_profile: 0,
            forward_compatible: 0,
            messages: sys::glslang_messages_t::DEFAULT,
            // `ResourceLimits` is a transparent wrapper.
            resource: std::ptr::from_ref(limits).cast(),
            callbacks: sys::glsl_include_callbacks_t {
                include_system: None,
                include_local: None,
                free_include_result: None,
            },
            callbacks_ctx: std::ptr::null_mut(),
        }
    }

    /// # Safety
    /// `program` is live, and holds one parsed shader of this stage.
    unsafe fn generate(
        &self,
        program: *mut sys::glslang_program_t,
        stage: sys::glslang_stage_t,
    ) -> Option<Vec<u32>> {
        use sys::glslang_messages_t as Messages;
        let kept = if self.is_library { Messages::KEEP_UNCALLED } else { Messages::DEFAULT };
        // SAFETY: the caller's promise. Zeros are valid options, which ask for nothing, and the words are copied into
        // as many as glslang says there are.
        unsafe {
            if sys::glslang_program_link(program, (Messages::VULKAN_RULES | Messages::SPV_RULES | kept).0)
                == 0
                || sys::glslang_program_map_io(program) == 0
            {
                return None;
            }
            let mut options = sys::glslang_spv_options_t {
                generate_debug_info: true,
                disable_optimizer: true,
                ..std::mem::zeroed()
            };
            sys::glslang_program_SPIRV_generate_with_options(program, stage, &mut options);
            let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program)];
            sys::glslang_program_SPIRV_get(program, words.as_mut_ptr());
            Some(words)
        }
    }
}

/// Takes OpenGL's habits too: loose uniforms, atomic counters, and resources without a binding number.
///
/// # Safety
/// `shader` is live, and was made from `input`.
unsafe fn parse(shader: *mut sys::glslang_shader_t, input: &sys::glslang_input_t) -> bool {
    use sys::glslang_shader_options_t as Options;
    // SAFETY: the caller's promise. glslang copies the text that it is given.
    unsafe {
        sys::glslang_shader_set_options(
            shader,
            (Options::AUTO_MAP_BINDINGS.0 | Options::VULKAN_RULES_RELAXED.0) as _,
        );
        if sys::glslang_shader_preprocess(shader, input) == 0 {
            return false;
        }
        let preprocessed = copied(sys::glslang_shader_get_preprocessed_code(shader));
        let rewritten = [keep_initialisers, sampler_name::hide, constant_address::hide]
            .into_iter()
            .fold(None, |so_far: Option<String>, rewrite| {
                rewrite(so_far.as_ref().unwrap_or(&preprocessed)).or(so_far)
            });
        if let Some(text) = rewritten.and_then(|text| CString::new(text).ok()) {
            sys::glslang_shader_set_preprocessed_code(shader, text.as_ptr());
        }
        sys::glslang_shader_parse(shader, input) != 0
    }
}

/// # Safety
/// `text` is terminated.
unsafe fn copied(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}
