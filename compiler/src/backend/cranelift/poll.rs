//! The call of a context's `poll`, which costs the code around it no register.

use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, types};
use cranelift_codegen::isa::CallConv;

use super::Translator;
use crate::ir::Value;

impl Translator<'_> {
    pub(super) fn poll(&mut self, function: Value, context: Value) {
        let (function, context) = (self.get(function), self.get(context));
        let signature = Signature { params: vec![AbiParam::new(types::I64)], ..Signature::new(CallConv::PreserveAll) };
        let signature = self.b.import_signature(signature);
        self.b.ins().call_indirect(signature, function, &[context]);
    }
}
