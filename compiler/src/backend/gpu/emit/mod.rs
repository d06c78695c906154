//! Scheduled functions as a naga module: its bindings, its few helpers and its entry points.

mod code;
mod fused;
mod intrinsic;
mod operation;
mod statement;

use kernelrt::spec::Shader;
use naga::{
    AddressSpace, ArraySize, AtomicFunction, BinaryOperator, Binding, BuiltIn, Expression, Function, Handle, Module,
    Span, Statement, StorageAccess, StructMember, TypeInner, VectorSize,
};
use rustc_hash::FxHashMap;

use self::code::{Code, Expr};
use super::memory::{BIN_WORDS, Dispatch, Interface, Memory, QUAD, Status};
use super::names::Names;
use crate::ir::{self, Scalar};

/// The arguments of every body, and then those that it has with subgroups, in the order of `Invocation`.
const ARGUMENTS: [&str; 3] = ["lane", "lanes", "group_in_dispatch"];
const SUBGROUP_ARGUMENTS: [(&str, BuiltIn); 3] = [
    ("subgroup_lane", BuiltIn::SubgroupInvocationId),
    ("subgroup", BuiltIn::SubgroupId),
    ("subgroups", BuiltIn::NumSubgroups),
];

pub(super) struct Emitter<'a> {
    pub module: Module,
    interface: &'a Interface<'a>,
    has_subgroups: bool,
    /// What stands for each memory in any function.
    globals: FxHashMap<Memory, Expression>,
    helpers: FxHashMap<Helper, Handle<Function>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Helper {
    /// Takes a fault's number, the bytes that are wanted and two details.
    Fail,
    /// The float with some bits, which no compiler can see through.
    FromBits(Scalar),
    /// The same for a float, which is therefore rounded and computed as it is written.
    Rounded(Scalar),
}

impl<'a> Emitter<'a> {
    pub fn new(interface: &'a Interface<'a>, has_subgroups: bool) -> Self {
        let (globals, helpers) = Default::default();
        let mut emitter = Emitter { module: Module::default(), interface, has_subgroups, globals, helpers };
        let word = emitter.ty(Scalar::U32.into());

        let mut names = interface.parameter_names();
        names.resize(names.len().next_multiple_of(4), "padding".into());
        let span = 4 * names.len() as u32;
        let members = names.into_iter().zip(0..).map(|(name, n)| member(name, word, 4 * n)).collect();
        let parameters = emitter.named_type(Some("Parameters"), TypeInner::Struct { members, span });
        emitter.declare(Memory::Parameters, "parameters", AddressSpace::Uniform, Some(0), parameters);

        let status = emitter.array(Memory::Status, Some(Shader::STATUS_BYTES / 4));
        let scratch = emitter.array(Memory::Scratch, None);
        let members = vec![member("status".into(), status, 0), member("scratch".into(), scratch, Shader::STATUS_BYTES)];
        let work = emitter.named_type(Some("Work"), TypeInner::Struct { members, span: Shader::STATUS_BYTES + 4 });
        emitter.declare(Memory::Status, "work", storage(true), Some(1), work);

        for n in 0..interface.dtypes.len() {
            let (memory, space) = (Memory::Argument(n), storage(interface.is_written(n)));
            let array = emitter.array(memory, None);
            emitter.declare(memory, interface.name(n), space, Some(2 + n as u32), array);
        }
        if !interface.tables.is_empty() {
            let (array, binding) = (emitter.array(Memory::Constants, None), 2 + interface.dtypes.len() as u32);
            emitter.declare(Memory::Constants, "constants", storage(false), Some(binding), array);
        }
        let workgroups = [
            (Memory::Shared, "exchange", interface.shared_words),
            (Memory::Locals, "locals", interface.local_words),
            (Memory::Panels, "panels", interface.panel_quads),
            (Memory::Bins, "bins", BIN_WORDS * u32::from(interface.has_bins)),
        ];
        for (memory, name, words) in workgroups.into_iter().filter(|&(.., words)| words > 0) {
            let array = emitter.array(memory, Some(words));
            emitter.declare(memory, name, AddressSpace::WorkGroup, None, array);
        }
        emitter
    }

    /// Adds a scheduled function. `statuses` has what each of its faults sets.
    pub fn body(
        &mut self,
        name: &str,
        function: &ir::Function,
        names: &Names,
        statuses: &FxHashMap<ir::FaultId, u32>,
    ) -> Handle<Function> {
        let function = statement::emit(self, name, function, names, statuses);
        self.module.functions.append(function, Span::UNDEFINED)
    }

    /// naga keeps its name, as long as that is no keyword and no entry point's argument has it.
    pub fn entry_point(&mut self, name: &str, body: Handle<Function>, lanes: u32) {
        let (mut code, word) = (Code::named(name), self.ty(Scalar::U32.into()));
        let triple = self.named_type(None, TypeInner::Vector { size: VectorSize::Tri, scalar: naga::Scalar::U32 });
        let lane = code.argument("lane_index", word, Some(Binding::BuiltIn(BuiltIn::LocalInvocationIndex)));
        let group = code.argument("group_id", triple, Some(Binding::BuiltIn(BuiltIn::WorkGroupId)));
        let mut arguments = vec![lane, code.word(lanes), code.member(group, 0)];
        for (name, built_in) in SUBGROUP_ARGUMENTS.into_iter().filter(|_| self.has_subgroups) {
            arguments.push(code.argument(name, word, Some(Binding::BuiltIn(built_in))));
        }
        code.run(body, &arguments);
        code.push(Statement::Return { value: None });
        self.module.entry_points.push(naga::EntryPoint {
            name: name.into(),
            stage: naga::ShaderStage::Compute,
            early_depth_test: None,
            workgroup_size: [lanes, 1, 1],
            workgroup_size_overrides: None,
            function: code.function,
            mesh_info: None,
            task_payload: None,
            incoming_ray_payload: None,
        });
    }

    fn named_type(&mut self, name: Option<&str>, inner: TypeInner) -> Handle<naga::Type> {
        self.module.types.insert(naga::Type { name: name.map(String::from), inner }, Span::UNDEFINED)
    }

    /// A small integer is held in a word, and a long one in two.
    fn ty(&mut self, ty: ir::Type) -> Handle<naga::Type> {
        let inner = match ty.lanes {
            QUAD => TypeInner::Vector { size: VectorSize::Quad, scalar: naga::Scalar::U32 },
            _ if is_pair(ty) => TypeInner::Vector { size: VectorSize::Bi, scalar: naga::Scalar::U32 },
            _ => TypeInner::Scalar(holder(ty.scalar)),
        };
        self.named_type(None, inner)
    }

    fn array(&mut self, memory: Memory, length: Option<u32>) -> Handle<naga::Type> {
        let element = self.interface.word(memory).by(if memory == Memory::Panels { QUAD } else { 1 });
        let base = match self.interface.is_atomic(memory) {
            true => self.named_type(None, TypeInner::Atomic(holder(element.scalar))),
            false => self.ty(element),
        };
        let size = length.and_then(std::num::NonZero::new).map_or(ArraySize::Dynamic, ArraySize::Constant);
        self.named_type(None, TypeInner::Array { base, size, stride: element.size() })
    }

    fn declare(
        &mut self,
        memory: Memory,
        name: &str,
        space: AddressSpace,
        binding: Option<u32>,
        ty: Handle<naga::Type>,
    ) {
        let variable = naga::GlobalVariable {
            name: Some(name.into()),
            space,
            binding: binding.map(|binding| naga::ResourceBinding { group: 0, binding }),
            ty,
            init: None,
            memory_decorations: naga::MemoryDecorations::empty(),
        };
        let variable = self.module.global_variables.append(variable, Span::UNDEFINED);
        self.globals.insert(memory, Expression::GlobalVariable(variable));
    }

    /// A pointer to a memory's words.
    fn words(&self, code: &mut Code, memory: Memory) -> Expr {
        let global = if memory == Memory::Scratch { Memory::Status } else { memory };
        let global = code.expression(self.globals[&global].clone());
        match memory {
            Memory::Status | Memory::Scratch => code.member(global, (memory == Memory::Scratch).into()),
            _ => global,
        }
    }

    fn helper(&mut self, helper: Helper) -> Handle<Function> {
        if let Some(&known) = self.helpers.get(&helper) {
            return known;
        }
        let code = match helper {
            Helper::Fail => self.fail(),
            Helper::FromBits(scalar) => self.conceal("from_bits", scalar.unsigned(), scalar),
            Helper::Rounded(scalar) => self.conceal("rounded", scalar, scalar),
        };
        let function = self.module.functions.append(code.function, Span::UNDEFINED);
        *self.helpers.entry(helper).or_insert(function)
    }

    fn fail(&mut self) -> Code {
        let mut code = Code::named("fail");
        let [word, pair] = [Scalar::U32, Scalar::I64].map(|scalar| self.ty(scalar.into()));
        let [fault, wanted] = ["fault", "wanted_bytes"].map(|name| code.argument(name, word, None));
        let details = ["first", "second"].map(|name| code.argument(name, pair, None));
        let status = self.words(&mut code, Memory::Status);
        let (pointer, zero, value) = (code.member(status, Status::Claimed as u32), code.word(0), code.word(1));
        let was = code.result(Expression::AtomicResult { ty: word, comparison: false });
        code.push(Statement::Atomic {
            pointer,
            fun: AtomicFunction::Exchange { compare: None },
            value,
            result: Some(was),
        });
        let is_first = code.binary(BinaryOperator::Equal, was, zero);
        code.when(is_first, |code| {
            let halves = (0..4).map(|n| (Status::Details as u32 + n, code.member(details[n as usize / 2], n % 2)));
            let fields = [vec![(Status::Fault as u32, fault), (Status::WantedBytes as u32, wanted)], halves.collect()];
            for (index, value) in fields.concat() {
                let pointer = code.member(status, index);
                code.store(pointer, value);
            }
        });
        code.push(Statement::Return { value: None });
        code
    }

    /// A bitcast that also sets the bits of a zero, which only the host knows to be one.
    fn conceal(&mut self, name: &str, from: Scalar, to: Scalar) -> Code {
        let mut code = Code::named(name);
        let [from, bits, ty] = [from, to.unsigned(), to].map(|scalar| self.ty(scalar.into()));
        let mut value = code.argument("hidden", from, None);
        if from != bits {
            value = code.expression(Expression::Bitcast { expr: value, ty: bits });
        }
        let parameters = self.words(&mut code, Memory::Parameters);
        let zero = code.member(parameters, self.interface.dispatch(Dispatch::Zero) as u32);
        let mut zero = code.load(zero);
        if to == Scalar::F64 {
            zero = code.expression(Expression::Splat { size: VectorSize::Bi, value: zero });
        }
        let expr = code.binary(BinaryOperator::InclusiveOr, value, zero);
        let value = code.expression(Expression::Bitcast { expr, ty });
        code.push(Statement::Return { value: Some(value) });
        code.function.result = Some(naga::FunctionResult { ty, binding: None });
        code
    }
}

fn member(name: String, ty: Handle<naga::Type>, offset: u32) -> StructMember {
    StructMember { name: Some(name), ty, binding: None, offset }
}

fn storage(is_written: bool) -> AddressSpace {
    let access = if is_written { StorageAccess::LOAD | StorageAccess::STORE } else { StorageAccess::LOAD };
    AddressSpace::Storage { access }
}

fn is_pair(ty: ir::Type) -> bool {
    ty.scalar.is_integer() && ty.size() == 8
}

fn holder(scalar: Scalar) -> naga::Scalar {
    match scalar {
        Scalar::Bool => naga::Scalar::BOOL,
        Scalar::F32 => naga::Scalar::F32,
        Scalar::F64 => naga::Scalar::F64,
        _ if scalar.is_signed() => naga::Scalar::I32,
        _ => naga::Scalar::U32,
    }
}
