//! The execution modes that shaders reach the driver with, seen by a loader that also calls the driver MoltenVK.

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::LazyLock;

use ash::vk;
use field_core::{Instrument, Result};
use field_frame::{Gpu, Kernel, Threads};
use field_glsl::{Compiler, Source, Stage};
use field_spirv::Module;
use field_spirv::spirv::{Capability, ExecutionMode, Op};
use field_stats::Stats;
use field_testkit::{TestGpu, kernel};
use parking_lot::Mutex;

type Function = unsafe extern "system" fn();

// SAFETY: this is the system's loader, and it stays loaded.
static SYSTEM: LazyLock<ash::Entry> = LazyLock::new(|| unsafe { ash::Entry::load() }.unwrap());
/// The loader's functions that were replaced, the newest last.
static REAL: Mutex<Vec<(&str, Function)>> = Mutex::new(Vec::new());
static MODULES: Mutex<Vec<Module>> = Mutex::new(Vec::new());

fn real(name: &str) -> Function {
    REAL.lock().iter().rfind(|(known, _)| *known == name).unwrap().1
}

fn replace(name: &CStr, real: Function) -> Function {
    // SAFETY: the caller casts it back to the signature that its name has.
    let (name, hook) = unsafe {
        match name.to_bytes() {
            b"vkGetDeviceProcAddr" => {
                ("lookup", transmute::<vk::PFN_vkGetDeviceProcAddr, Function>(device_function))
            }
            b"vkCreateShaderModule" => {
                ("module", transmute::<vk::PFN_vkCreateShaderModule, Function>(create_module))
            }
            b"vkGetPhysicalDeviceProperties2" => {
                ("properties", transmute::<vk::PFN_vkGetPhysicalDeviceProperties2, Function>(properties))
            }
            _ => return real,
        }
    };
    REAL.lock().push((name, real));
    hook
}

unsafe extern "system" fn instance_function(instance: vk::Instance, name: *const c_char) -> Option<Function> {
    // SAFETY: the arguments are passed on as they came.
    unsafe { Some(replace(CStr::from_ptr(name), SYSTEM.get_instance_proc_addr(instance, name)?)) }
}

unsafe extern "system" fn device_function(device: vk::Device, name: *const c_char) -> Option<Function> {
    // SAFETY: as above, to the function that this one replaced.
    unsafe {
        let found = transmute::<Function, vk::PFN_vkGetDeviceProcAddr>(real("lookup"))(device, name)?;
        Some(replace(CStr::from_ptr(name), found))
    }
}

unsafe extern "system" fn create_module(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo<'_>,
    host: *const vk::AllocationCallbacks<'_>,
    out: *mut vk::ShaderModule,
) -> vk::Result {
    // SAFETY: as above, and `info` describes the code.
    unsafe {
        MODULES.lock().extend(Module::new(std::slice::from_raw_parts((*info).p_code, (*info).code_size / 4)));
        transmute::<Function, vk::PFN_vkCreateShaderModule>(real("module"))(device, info, host, out)
    }
}

unsafe extern "system" fn properties(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2<'_>,
) {
    // SAFETY: as above, and each structure of the chain has the type that it says.
    unsafe {
        transmute::<Function, vk::PFN_vkGetPhysicalDeviceProperties2>(real("properties"))(physical, out);
        let mut next = out.cast::<vk::BaseOutStructure<'_>>();
        while !next.is_null() {
            if (*next).s_type == vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES {
                (*next.cast::<vk::PhysicalDeviceVulkan12Properties<'_>>()).driver_id = vk::DriverId::MOLTENVK;
            }
            next = (*next).p_next;
        }
    }
}

fn has_mode(module: &Module, mode: ExecutionMode) -> bool {
    module.all(Op::ExecutionMode).any(|operands| operands[1] == mode as u32)
}

#[test]
fn shaders_and_instruments_get_the_modes_that_the_device_calls_for() -> Result<()> {
    // SAFETY: it is the loader's function, but for hooks with the signatures of what they replace.
    let entry =
        unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr: instance_function }) };
    let mut gpu = TestGpu::with(Gpu::builder().entry(entry));
    let stats = Stats::builder().build(&gpu)?;
    let glsl = r#"layout(local_size_x = 10) in;
        {% property "fieldStats" %}
        void main() { if (gl_GlobalInvocationID.x % 3 == 0) fieldStatsRecord(0, gl_GlobalInvocationID.x); }"#;
    let mut record = kernel(glsl).with(&stats).build(&gpu)?;
    // SAFETY: the shader touches only the stats.
    unsafe { gpu.run(&mut record, Threads(30), 1) }?;
    assert_eq!(stats.read(&mut gpu, 0)?.sum(), 135.0);

    let (device, modules) = (stats.device(), std::mem::take(&mut *MODULES.lock()));
    let preserves = device.properties().has("shaderSignedZeroInfNanPreserveFloat32");
    let reconverges = device.has_feature("shaderMaximalReconvergence");
    assert!(modules.len() > 1, "the kernel, and the passes of the stats");
    for module in &modules {
        let has_floats = module.all(Op::TypeFloat).next().is_some();
        let has_subgroups = module.all(Op::Capability).any(|it| it == [Capability::GroupNonUniform as u32]);
        assert_eq!(has_mode(module, ExecutionMode::SignedZeroInfNanPreserve), preserves && has_floats);
        assert_eq!(has_mode(module, ExecutionMode::MaximallyReconvergesKHR), reconverges && has_subgroups);
    }

    // A shader that comes with the mode is taken too.
    let glsl = "#version 450\nlayout(binding = 0) buffer Out { float x; }; void main() { x = x / x; }";
    let words =
        Compiler::new().compile(&Source::text("nan.comp", glsl), Stage::Compute).unwrap().into_words();
    // SAFETY: the code is glslang's, with a mode that the device has.
    let mut divide = unsafe { Kernel::spirv("nan", &device.adapt_spirv(&words)) }.build(&gpu)?;
    let x = gpu.buffer("x").hosted(&[0_f32])?;
    divide.bind("Out", &x)?;
    // SAFETY: the shader touches only `x`.
    unsafe { gpu.run(&mut divide, Threads(1), 1) }?;
    assert!(x.read(&mut gpu, ..)?[0].is_nan() || !preserves);
    Ok(())
}
