//! What a SPIR-V module says about itself.

mod addresses;
mod blocks;
mod capability;
mod digest;
mod ffi;
mod images;
mod requirements;
mod resources;
mod stage_io;
mod uniforms;
mod usage;

use std::sync::Arc;

use ash::vk;
use field_core::{Error, Result};
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};

pub use addresses::LostAddresses;
pub use capability::{Capability, Need};
use field_spirv::Module;
pub use field_spirv::analysis::{Access, Calls};
use field_spirv::analysis::{
    Accesses, CallGraph, Constants, Parsed, Root, TypeGraph, TypeNode, casts_references, word,
};
use requirements::ParsedEntryPoint;
pub use requirements::Requirement;
pub use resources::{BindingKind, Descriptor, PushBlock, StorageBlock};
pub use stage_io::{StageIo, Varying};
pub use uniforms::UniformBlock;
use usage::Usage;

use crate::BufferLayout;

/// The interface of one shader stage. It needs no device.
#[derive(Clone, Debug)]
pub struct Reflection {
    stage: vk::ShaderStageFlags,
    entry_point: String,
    workgroup_size: Option<[u32; 3]>,
    push: Option<PushBlock>,
    storage: Vec<StorageBlock>,
    uniforms: Vec<UniformBlock>,
    others: Vec<Descriptor>,
    referents: Vec<Arc<BufferLayout>>,
    capabilities: Vec<Capability>,
    requirements: Vec<Requirement>,
    lost_addresses: LostAddresses,
    shared_bytes: u64,
    constant_ids: Vec<(String, u32)>,
    call_graph: CallGraph,
    io: StageIo,
    accesses: Accesses,
    casts_references: bool,
}

impl Reflection {
    /// Reflects the entry point called `main`, or else the first one. Specialization constants have their defaults.
    ///
    /// Any words give a result or an [`Error::Shader`]. What compilers let through and Vulkan forbids, such as a
    /// 64-bit `bitCount`, is an error. Success does not mean that the code is valid SPIR-V.
    pub fn new(words: &[u32]) -> Result<Self> {
        Self::specialized(words, &[])
    }

    /// As [`new`](Self::new), with pairs of a `constant_id` and its value, which may size arrays and workgroups.
    pub fn specialized(words: &[u32], specialization: &[(u32, u32)]) -> Result<Self> {
        Self::of(&Module::new(words)?, specialization)
    }

    /// As [`specialized`](Self::specialized), for a module that has been read already.
    pub fn of(module: &Module, specialization: &[(u32, u32)]) -> Result<Self> {
        let (entry, module) = (module.entry_point(), Parsed::new(module)?);
        let field_spirv::EntryPoint { model, function: entry, name: entry_point, .. } = entry?;
        let stage = stage_of(model)?;
        let constants = Constants::new(&module, specialization);
        let graph = TypeGraph::new(&module, &constants)?;
        check_specialization(&module, &graph, &constants, specialization)?;
        let io = match stage {
            vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT => {
                StageIo::new(&module, &graph, &constants)?
            }
            _ => StageIo::default(),
        };
        let variables = blocks::variables(&module, &graph, &Usage::new(&module, &constants))?;
        let (shared_bytes, _) = graph
            .pack(variables.shared.iter().copied())
            .ok_or_else(|| Error::shader("the size of a `shared` variable cannot be worked out"))?;
        let workgroup_size = match workgroup_size(&module, &constants, entry) {
            _ if stage != vk::ShaderStageFlags::COMPUTE => None,
            Some(size) if !size.contains(&0) => Some(size),
            _ => return Err(invalid("the workgroup size is missing or zero")),
        };
        let capabilities = module.all(Op::Capability).filter_map(|i| match i.operands.first()? {
            Operand::Capability(capability) => Some(Capability(*capability)),
            _ => None,
        });
        let capabilities: Vec<_> = capabilities.collect();
        let shader = ParsedEntryPoint { module: &module, graph: &graph, constants: &constants, stage, entry };
        let mut ids: Vec<u32> = module.instructions.iter().filter_map(|i| i.result_id).collect();
        ids.sort_unstable();
        ids.dedup();
        let constant_ids = ids.into_iter().filter_map(|id| {
            let constant_id = module.decoration((id, None), Decoration::SpecId)?;
            Some((module.name((id, None)).to_owned(), constant_id))
        });
        Ok(Self {
            stage,
            entry_point,
            workgroup_size,
            io,
            accesses: Accesses::new(&module, &constants),
            casts_references: casts_references(&module),
            push: variables.push,
            storage: variables.storage,
            uniforms: variables.uniforms,
            others: variables.others,
            referents: variables.referents,
            requirements: shader.requirements(&capabilities)?,
            capabilities,
            lost_addresses: LostAddresses::new(&module),
            shared_bytes,
            constant_ids: constant_ids.collect(),
            call_graph: CallGraph::new(&module, &constants, entry)
                .ok_or_else(|| invalid("a function is missing or cut short"))?,
        })
    }

    /// The stage.
    pub fn stage(&self) -> vk::ShaderStageFlags {
        self.stage
    }

    /// The name of the entry point.
    pub fn entry_point(&self) -> &str {
        &self.entry_point
    }

    /// The threads in a workgroup along each axis, none of them zero. It is `None` unless the stage is compute.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        self.workgroup_size
    }

    /// The push constant block.
    pub fn push_block(&self) -> Option<&PushBlock> {
        self.push.as_ref()
    }

    /// The storage blocks, by set and then by binding.
    pub fn storage_blocks(&self) -> &[StorageBlock] {
        &self.storage
    }

    /// The uniform blocks, with the block of loose uniforms if there are any.
    pub fn uniform_blocks(&self) -> &[UniformBlock] {
        &self.uniforms
    }

    /// The blocks that its buffer references lead to, those that are stored in buffers too.
    #[doc(hidden)]
    pub fn referenced_blocks(&self) -> &[Arc<BufferLayout>] {
        &self.referents
    }

    /// The names of each texture and sampler that the shader may join.
    #[doc(hidden)]
    pub fn samplings(&self) -> impl Iterator<Item = (&str, &str)> {
        let name = |variable| Some(self.others.iter().find(|it| it.variable == variable)?.name());
        self.accesses.samplings().filter_map(move |(texture, sampler)| name(texture).zip(name(sampler)))
    }

    /// The descriptors that [`Bindings::new`](crate::Bindings::new) leaves to you: images, samplers, uniform blocks and arrays.
    pub fn other_descriptors(&self) -> &[Descriptor] {
        &self.others
    }

    /// What a vertex or fragment shader takes from the pipeline, and gives to it.
    #[doc(hidden)]
    pub fn io(&self) -> &StageIo {
        &self.io
    }

    /// The declared capabilities.
    pub fn capabilities(&self) -> &[Capability] {
        &self.capabilities
    }

    /// What it needs of a Vulkan 1.3 device, for its capabilities, extensions, execution modes and operations.
    pub fn requirements(&self) -> &[Requirement] {
        &self.requirements
    }

    /// The bytes of `shared` variables, laid out as std430, which is how Vulkan counts them against its limit.
    pub fn shared_memory_bytes(&self) -> u64 {
        self.shared_bytes
    }

    /// Each specialization constant's name, which may be empty, and its `constant_id`.
    pub fn constant_ids(&self) -> impl Iterator<Item = (&str, u32)> {
        self.constant_ids.iter().map(|(name, id)| (name.as_str(), *id))
    }

    /// The `constant_id` of the specialization constant of this name.
    pub fn constant_id(&self, name: &str) -> Option<u32> {
        self.constant_ids().find(|(known, _)| *known == name).map(|(_, id)| id)
    }

    /// How often one invocation can reach the functions of this GLSL name, all overloads together.
    ///
    /// Every branch is taken to be possible. A function that an optimizer inlined or unnamed is never called.
    /// A loop such as `for (uint c = 0; c < 8; c++)` is counted if its start, bound and step are constants, as
    /// specialized here, and nothing else changes its counter.
    pub fn calls(&self, function_name: &str) -> Calls {
        self.call_graph.calls(function_name)
    }

    /// What the shader may do to what is bound to the block, image or push member of this name. A buffer that it reaches
    /// through an address stored in another is not followed.
    pub fn access(&self, name: &str) -> Access {
        let storage = self.storage.iter().map(|block| (block.name(), block.variable));
        let uniforms = self.uniforms.iter().map(|block| (block.name(), block.variable));
        let mut all =
            storage.chain(uniforms).chain(self.others.iter().map(|other| (other.name(), other.variable)));
        let block = all.find(|&(known, _)| known == name).map(|(_, variable)| Root::Variable(variable));
        let member = || self.push.as_ref()?.members.iter().position(|member| member.name() == name);
        let root = block.or_else(|| Some(Root::PushMember(member()? as u32)));
        root.map_or_else(Access::default, |root| self.accesses.of(root))
    }

    /// Whether it turns a reference into a number, or into a reference of another type.
    #[doc(hidden)]
    pub fn casts_references(&self) -> bool {
        self.casts_references
    }

    /// Whether the functions have kept their names.
    #[doc(hidden)]
    pub fn has_names(&self) -> bool {
        self.call_graph.names().any(|name| !name.is_empty())
    }

    /// Whether an optimiser may have inlined calls to `counted`, a function of the instrument whose address starts
    /// at the constant `address_id`, so that [`calls`](Self::calls) gives too few.
    #[doc(hidden)]
    pub fn hides_calls(&self, instrument: &str, counted: &str, address_id: u32) -> bool {
        self.call_graph.hides_calls(instrument, counted, address_id)
    }

    /// The addresses that cannot be given by name.
    #[doc(hidden)]
    pub fn lost_addresses(&self) -> &LostAddresses {
        &self.lost_addresses
    }
}

/// A driver would build an array of no length, and read as many bytes as a constant has, whatever it was given.
fn check_specialization(
    module: &Parsed,
    graph: &TypeGraph,
    constants: &Constants,
    specialization: &[(u32, u32)],
) -> Result<()> {
    let mut lengths = module.all(Op::TypeArray).filter_map(|array| word(array, 1));
    if let Some(id) = lengths.find(|&id| constants.number(id).is_some_and(|len| len.cast_signed() < 1)) {
        let length = match module.name((id, None)) {
            "" => "an expression of constants".to_owned(),
            name => format!("constant `{name}`"),
        };
        return Err(Error::shader(format!("{length} sizes an array, so it must be from 1 to 2^31 - 1")));
    }
    for (id, ty) in module.all(Op::SpecConstant).filter_map(|i| i.result_id.zip(i.result_type)) {
        let constant_id = module.decoration((id, None), Decoration::SpecId);
        if let Ok(TypeNode::Int { bits, .. } | TypeNode::Float { bits }) = graph.node(ty)
            && *bits != 32
            && specialization.iter().any(|(given, _)| Some(*given) == constant_id)
        {
            let name = module.name((id, None));
            return Err(Error::shader(format!("constant `{name}` has {bits} bits, and only 32 can be set")));
        }
    }
    Ok(())
}

fn invalid(why: impl std::fmt::Display) -> Error {
    field_spirv::invalid(why).into()
}

fn stage_of(model: Option<ExecutionModel>) -> Result<vk::ShaderStageFlags> {
    let model = model.ok_or_else(|| invalid("its stage is unknown"))?;
    Ok(match model {
        ExecutionModel::GLCompute => vk::ShaderStageFlags::COMPUTE,
        ExecutionModel::Vertex => vk::ShaderStageFlags::VERTEX,
        ExecutionModel::Fragment => vk::ShaderStageFlags::FRAGMENT,
        ExecutionModel::Geometry => vk::ShaderStageFlags::GEOMETRY,
        ExecutionModel::TessellationControl => vk::ShaderStageFlags::TESSELLATION_CONTROL,
        ExecutionModel::TessellationEvaluation => vk::ShaderStageFlags::TESSELLATION_EVALUATION,
        _ => return Err(Error::shader(format!("{model:?} shaders are not supported"))),
    })
}

/// The `WorkgroupSize` built-in overrides both execution modes.
fn workgroup_size(module: &Parsed, constants: &Constants, entry: u32) -> Option<[u32; 3]> {
    let axes = |axis: &dyn Fn(usize) -> Option<u32>| Some([axis(0)?, axis(1)?, axis(2)?]);
    let mut composites = module.all(Op::ConstantComposite).chain(module.all(Op::SpecConstantComposite));
    let built_in = composites.find_map(|instruction| {
        let id = instruction.result_id?;
        (module.decoration((id, None), Decoration::BuiltIn)? == BuiltIn::WorkgroupSize as u32).then_some(id)
    });
    if let Some(id) = built_in {
        return axes(&|axis| constants.component(id, axis));
    }
    let modes = module.all(Op::ExecutionMode).chain(module.all(Op::ExecutionModeId));
    modes.filter(|mode| word(mode, 0) == Some(entry)).find_map(|mode| match mode.operands.get(1)? {
        Operand::ExecutionMode(ExecutionMode::LocalSize) => axes(&|axis| word(mode, 2 + axis)),
        Operand::ExecutionMode(ExecutionMode::LocalSizeId) => {
            axes(&|axis| constants.number(word(mode, 2 + axis)?))
        }
        _ => None,
    })
}
