//! Legal IR to Cranelift's, and through it to machine code.

mod operation;
mod poll;
mod vector;

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, MemFlagsData, condcodes::IntCC, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::{Context, FinalizedRelocTarget};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;

use super::code::{Blob, Layout, Reference, Symbol, signature};
use super::sites::Sites;
use super::{Error, prologue_of};
use crate::ir::*;

pub(super) fn compile(function: &Function, sites: &Sites, isa: &dyn TargetIsa) -> Result<Blob, Error> {
    let (translated, symbols) = translate(function, sites, isa);
    let names = translated.params.user_named_funcs().clone();
    let mut context = Context::for_function(translated);
    let code = context.compile(isa, &mut ControlPlane::default()).map_err(|error| Error::internal(error.inner))?;
    let mut references = Vec::new();
    for relocation in code.buffer.relocs() {
        let symbol = match &relocation.target {
            FinalizedRelocTarget::ExternalName(clif::ExternalName::User(name)) => {
                symbols[names[*name].index as usize].clone()
            }
            FinalizedRelocTarget::ExternalName(clif::ExternalName::LibCall(function)) => Symbol::Library(*function),
            other => return Err(Error::internal(other)),
        };
        references.push(Reference {
            offset: relocation.offset,
            kind: relocation.kind,
            symbol,
            addend: relocation.addend,
        });
    }
    let mut layout = Layout::unplaced(0, prologue_of(code));
    for range in code.buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default()) {
        layout.mark(range.start, range.loc.bits());
    }
    Ok(Blob { bytes: code.code_buffer().to_vec(), references, layout })
}

pub(super) fn list(function: &Function, isa: &dyn TargetIsa) -> String {
    let (mut translated, _) = translate(function, &Sites::of(function), isa);
    translated.srclocs.clear();
    translated.display().to_string()
}

fn translate(function: &Function, sites: &Sites, isa: &dyn TargetIsa) -> (clif::Function, Vec<Symbol>) {
    let mut translated =
        clif::Function::with_name_signature(Default::default(), signature(isa.default_call_conv(), 4, types::I32));
    let mut context = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut translated, &mut context);
    let entry = b.create_block();
    b.append_block_params_for_function_params(entry);
    b.switch_to_block(entry);
    b.set_srcloc(clif::SourceLoc::new(0));
    let mut translator = Translator {
        function,
        sites,
        isa,
        features: isa.isa_flags(),
        parameters: b.block_params(entry).to_vec(),
        b,
        values: vec![None; function.value_count()],
        constants: FxHashMap::default(),
        slots: FxHashMap::default(),
        symbols: Vec::new(),
        cold: false,
    };
    translator.region(&function.body);
    let Translator { mut b, symbols, .. } = translator;
    b.seal_all_blocks();
    b.finalize(isa.frontend_config());
    (translated, symbols)
}

struct Translator<'a> {
    function: &'a Function,
    sites: &'a Sites,
    isa: &'a dyn TargetIsa,
    features: Vec<cranelift_codegen::settings::Value>,
    b: FunctionBuilder<'a>,
    parameters: Vec<clif::Value>,
    values: Vec<Option<clif::Value>>,
    /// Constants are made again in each block, so that they hold no register across a loop.
    constants: FxHashMap<Value, clif::Value>,
    slots: FxHashMap<u32, clif::StackSlot>,
    /// What each of Cranelift's external names stands for.
    symbols: Vec<Symbol>,
    cold: bool,
}

fn scalar_type(scalar: Scalar) -> clif::Type {
    match scalar {
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
        _ => clif::Type::int_with_byte_size(scalar.size() as u16).expect("an integer has 1 to 8 bytes"),
    }
}

fn clif_type(ty: Type) -> clif::Type {
    scalar_type(ty.scalar).by(ty.lanes.into()).expect("a legal vector is one register")
}

fn memory() -> MemFlagsData {
    MemFlagsData::new().with_notrap()
}

impl Translator<'_> {
    fn get(&mut self, value: Value) -> clif::Value {
        if let Some(known) = self.values[value.index()].or_else(|| self.constants.get(&value).copied()) {
            return known;
        }
        let made = self.operation(value);
        self.constants.insert(value, made);
        made
    }

    fn has(&self, feature: &str) -> bool {
        self.features.iter().any(|flag| flag.name == feature && flag.as_bool() == Some(true))
    }

    fn arguments(&mut self, values: &[Value]) -> Vec<BlockArg> {
        values.iter().map(|&value| self.get(value).into()).collect()
    }

    /// A block whose parameters are these values.
    fn block(&mut self, params: &[Value]) -> clif::Block {
        let block = self.b.create_block();
        if self.cold {
            self.b.set_cold_block(block);
        }
        for &param in params {
            self.values[param.index()] = Some(self.b.append_block_param(block, clif_type(self.function.ty(param))));
        }
        block
    }

    fn enter(&mut self, block: clif::Block) {
        self.b.switch_to_block(block);
        self.constants.clear();
    }

    /// Translates a region, and says whether control reaches its end.
    fn region(&mut self, region: &Region) -> bool {
        let outer = self.b.srcloc();
        let goes_on = region.stmts.iter().all(|stmt| {
            self.b.set_srcloc(clif::SourceLoc::new(self.sites.id(stmt)));
            self.stmt(stmt)
        });
        self.b.set_srcloc(outer);
        goes_on
    }

    /// Translates a region, whose yields go to a block.
    fn region_to(&mut self, region: &Region, next: clif::Block) {
        if self.region(region) {
            let yields = self.arguments(&region.yields);
            self.b.ins().jump(next, &yields);
        }
    }

    fn branch(&mut self, condition: Value, then: clif::Block, otherwise: clif::Block) {
        if let (Op::Unary(Unary::Not), &[opposite]) = self.function.def(condition) {
            return self.branch(opposite, otherwise, then);
        }
        let condition = self.get(condition);
        self.b.ins().brif(condition, then, &[], otherwise, &[]);
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(value)
                if matches!(self.function.def(*value).0, Op::Stack { .. } | Op::Table(_) | Op::Task(_)) => {}
            Stmt::Let(value) => self.values[value.index()] = Some(self.operation(*value)),
            Stmt::Load(value, at) => self.values[value.index()] = Some(self.load(self.function.ty(*value), at)),
            Stmt::Store(value, at) => self.store(*value, at),
            Stmt::Call { callee: Callee::Poll, args, .. } => self.poll(args[0], args[1]),
            Stmt::Call { result, callee, args } => {
                self.values[result.index()] = Some(self.call(*result, *callee, args))
            }
            Stmt::Exit(status) => {
                let status = self.get(*status);
                self.b.ins().return_(&[status]);
                return false;
            }
            Stmt::If(it) => {
                let (outer, otherwise, after) = (self.cold, self.block(&[]), self.block(&it.results));
                self.cold |= it.cold;
                let then = self.block(&[]);
                self.branch(it.condition, then, otherwise);
                self.enter(then);
                self.region_to(&it.then, after);
                self.cold = outer;
                self.enter(otherwise);
                self.region_to(&it.otherwise, after);
                self.enter(after);
            }
            Stmt::For(it) => self.for_loop(it),
            Stmt::While(it) => {
                let inits = self.arguments(&it.inits);
                let (test, body, after) = (self.block(&it.test.params), self.block(&[]), self.block(&[]));
                self.b.ins().jump(test, &inits);
                self.enter(test);
                if !self.region(&it.test) {
                    return false;
                }
                self.branch(it.test.yields[0], body, after);
                self.enter(body);
                self.region_to(&it.body, test);
                self.enter(after);
                it.results
                    .iter()
                    .zip(&it.test.params)
                    .for_each(|(result, param)| self.values[result.index()] = self.values[param.index()]);
            }
            _ => unreachable!("lowering and the frame pass replace the rest"),
        }
        true
    }

    fn for_loop(&mut self, it: &For) {
        let inits = self.arguments(&[&[it.start], &it.inits[..]].concat());
        let (body, after) = (self.block(&it.body.params), self.block(&it.results));
        self.b.ins().jump(body, &inits);
        self.enter(body);
        if self.region(&it.body) {
            let (index, end, yields) = (self.get(it.index()), self.get(it.end), self.arguments(&it.body.yields));
            let next = self.b.ins().iadd_imm_s(index, it.step);
            let goes_on = self.b.ins().icmp(IntCC::SignedLessThan, next, end);
            self.b.ins().brif(goes_on, body, &[&[next.into()], &yields[..]].concat(), after, &yields);
        }
        self.enter(after);
    }

    fn address(&mut self, at: &Access) -> clif::Value {
        let base = self.get(at.base);
        let offset = (self.function.bits(at.offset) != Some(0)).then(|| self.get(at.offset));
        offset.map_or(base, |offset| self.b.ins().iadd(base, offset))
    }

    /// The scalar that holds the part of a register that an access moves, unless it moves all of it.
    fn partial(ty: Type, at: &Access) -> Option<clif::Type> {
        (at.lanes < ty.lanes).then(|| match u32::from(at.lanes) * ty.scalar.size() {
            8 => types::F64,
            4 => types::F32,
            bytes => scalar_type(Scalar::of_size(bytes, false)),
        })
    }

    fn load(&mut self, ty: Type, at: &Access) -> clif::Value {
        let (address, part) = (self.address(at), Self::partial(ty, at));
        // Cranelift would fold this into SSE's `cmpps`, which needs alignment. A cast keeps the two apart.
        let is_guarded = ty.is_vector() && ty.scalar.is_float() && !self.has("has_avx");
        let whole = clif_type(if is_guarded { ty.with(ty.scalar.signed()) } else { ty });
        let loaded = self.b.ins().load(part.unwrap_or(whole), memory(), address, at.displacement);
        let Some(part) = part else { return self.cast(loaded, clif_type(ty)) };
        let vector = self.first_lane(loaded, part);
        self.cast(vector, clif_type(ty))
    }

    fn store(&mut self, value: Value, at: &Access) {
        let mut stored = self.get(value);
        if let Some(part) = Self::partial(self.function.ty(value), at) {
            let vector = self.cast(stored, vector::register_of(part));
            stored = self.b.ins().extractlane(vector, 0);
        }
        let address = self.address(at);
        self.b.ins().store(memory(), stored, address, at.displacement);
    }

    fn name(&mut self, symbol: Symbol) -> clif::ExternalName {
        let index = self.symbols.iter().position(|known| *known == symbol).unwrap_or(self.symbols.len());
        if index == self.symbols.len() {
            self.symbols.push(symbol);
        }
        clif::ExternalName::user(
            self.b.func.declare_imported_user_function(clif::UserExternalName::new(0, index as u32)),
        )
    }

    fn import(&mut self, symbol: Symbol, signature: clif::Signature) -> clif::FuncRef {
        // Only in an object file is the rest of the library sure to be near.
        let colocated = matches!(symbol, Symbol::Task(_)) && self.isa.flags().is_pic();
        let (name, signature) = (self.name(symbol), self.b.import_signature(signature));
        self.b.import_function(clif::ExtFuncData { name, signature, colocated, patchable: false })
    }

    fn call(&mut self, result: Value, callee: Callee, args: &[Value]) -> clif::Value {
        let args: Vec<clif::Value> = args.iter().map(|&arg| self.get(arg)).collect();
        let count = args.len() - usize::from(callee == Callee::Pointer);
        let signature = signature(self.isa.default_call_conv(), count, clif_type(self.function.ty(result)));
        let call = if let Some(symbol) = Symbol::of(callee) {
            let function = self.import(symbol, signature);
            self.b.ins().call(function, &args)
        } else {
            let signature = self.b.import_signature(signature);
            self.b.ins().call_indirect(signature, args[0], &args[1..])
        };
        self.b.inst_results(call)[0]
    }
}
