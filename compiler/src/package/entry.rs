//! A loop's exported symbol, which calls the best variant for this CPU without the runtime's help.

use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Value};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{DataDescription, DataId, FuncId, Linkage, Module};
use kernelrt::abi::Variant;

use super::{Error, detect};
use crate::backend::{Layout, prologue_of};

/// Defines the entries of one module.
pub struct Entries {
    /// None where there is nothing to choose.
    detector: Option<Detector>,
    context: Context,
    builder_context: FunctionBuilderContext,
    pub(super) defined: Vec<(FuncId, Layout)>,
}

/// Counts the variants that this CPU can run, and remembers the count. It is 0 until then.
#[derive(Clone, Copy)]
struct Detector {
    function: FuncId,
    count: DataId,
}

impl Entries {
    pub fn new(module: &mut dyn Module, variants: &[Variant]) -> Result<Entries, Error> {
        let mut defined = Vec::new();
        let detector = (variants.len() > 1).then(|| Detector::define(module, variants, &mut defined)).transpose()?;
        Ok(Entries {
            detector,
            context: module.make_context(),
            builder_context: FunctionBuilderContext::new(),
            defined,
        })
    }

    /// `functions` are one loop's variants, from the least demanding.
    pub fn define(&mut self, module: &mut dyn Module, symbol: &str, functions: &[FuncId]) -> Result<(), Error> {
        let signature = module.declarations().get_function_decl(functions[0]).signature.clone();
        let id = module.declare_function(symbol, Linkage::Export, &signature).map_err(Error::new)?;
        self.context.clear();
        self.context.func.signature = signature;

        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.builder_context);
        let start = builder.create_block();
        builder.append_block_params_for_function_params(start);
        builder.switch_to_block(start);
        let arguments = builder.block_params(start).to_vec();
        let forward = |builder: &mut FunctionBuilder, module: &mut dyn Module, function| {
            let callee = module.declare_func_in_func(function, builder.func);
            let call = builder.ins().call(callee, &arguments);
            let status = builder.inst_results(call)[0];
            builder.ins().return_(&[status]);
        };
        if let Some(detector) = self.detector {
            let usable = detector.count(&mut builder, module);
            for (index, &function) in functions.iter().enumerate().skip(1).rev() {
                let (chosen, older) = (builder.create_block(), builder.create_block());
                let index = builder.ins().iconst(I32, index as i64);
                let runs = builder.ins().icmp(IntCC::UnsignedGreaterThan, usable, index);
                builder.ins().brif(runs, chosen, &[], older, &[]);
                builder.switch_to_block(chosen);
                forward(&mut builder, module, function);
                builder.switch_to_block(older);
            }
        }
        forward(&mut builder, module, functions[0]);
        builder.seal_all_blocks();
        builder.finalize(module.target_config());
        module.define_function(id, &mut self.context).map_err(Error::new)?;
        let code = self.context.compiled_code().expect("defining it compiled it");
        self.defined.push((id, Layout::unplaced(code.code_buffer().len(), prologue_of(code))));
        Ok(())
    }
}

impl Detector {
    fn define(
        module: &mut dyn Module,
        variants: &[Variant],
        defined: &mut Vec<(FuncId, Layout)>,
    ) -> Result<Detector, Error> {
        let target = module.isa().triple();
        let code = detect::usable_variants(target, variants);
        let code = code.ok_or_else(|| Error::new(format!("there is no way to choose a variant on {target}")))?;
        let mut signature = module.make_signature();
        signature.returns.push(AbiParam::new(I32));
        let function = module.declare_function("usable_variants", Linkage::Local, &signature).map_err(Error::new)?;
        module.define_function_bytes(function, 16, &code, &[]).map_err(Error::new)?;
        defined.push((function, Layout::unplaced(code.len(), Vec::new())));

        let mut data = DataDescription::new();
        data.define_zeroinit(I32.bytes() as usize);
        data.set_align(I32.bytes().into());
        let count = module.declare_data("known_variants", Linkage::Local, true, false).map_err(Error::new)?;
        module.define_data(count, &data).map_err(Error::new)?;
        Ok(Detector { function, count })
    }

    /// Threads that race to detect all store the same count.
    fn count(self, builder: &mut FunctionBuilder, module: &mut dyn Module) -> Value {
        let (detect, known) = (builder.create_block(), builder.create_block());
        let count = builder.append_block_param(known, I32);
        let global = module.declare_data_in_func(self.count, builder.func);
        let address = builder.ins().symbol_value(module.target_config().pointer_type(), global);
        let remembered = builder.ins().atomic_load(I32, MemFlagsData::trusted(), address);
        builder.ins().brif(remembered, known, &[remembered.into()], detect, &[]);

        builder.switch_to_block(detect);
        builder.set_cold_block(detect);
        let callee = module.declare_func_in_func(self.function, builder.func);
        let call = builder.ins().call(callee, &[]);
        let detected = builder.inst_results(call)[0];
        builder.ins().atomic_store(MemFlagsData::trusted(), detected, address);
        builder.ins().jump(known, &[detected.into()]);

        builder.switch_to_block(known);
        count
    }
}
