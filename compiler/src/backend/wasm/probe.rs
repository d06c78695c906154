//! Finds out whether an engine's relaxed multiply-add is fused.

use wasm_encoder::ValType::{F32, F64, I32};
use wasm_encoder::{
    CodeSection, ConstExpr, ExportKind, ExportSection, FunctionSection, GlobalSection, GlobalType, TypeSection,
};

/// A module whose `fuses` says whether `(1 + ε)(1 - ε) - 1` is `-ε²` in both precisions. Unfused, it is 0. The `ε`s are
/// mutable globals, so that the engine runs the instructions and cannot fold them.
pub(crate) fn probe() -> Vec<u8> {
    let (mut types, mut functions, mut globals) = (TypeSection::new(), FunctionSection::new(), GlobalSection::new());
    types.ty().function([], [I32]);
    functions.function(0);
    let epsilons = [(F32, ConstExpr::f32_const(f32::EPSILON.into())), (F64, ConstExpr::f64_const(f64::EPSILON.into()))];
    for (val_type, epsilon) in epsilons {
        globals.global(GlobalType { val_type, mutable: true, shared: false }, &epsilon);
    }
    let mut fuses = wasm_encoder::Function::new([]);
    let mut body = fuses.instructions();
    body.f32_const(1.0.into()).global_get(0).f32_add().f32x4_splat();
    body.f32_const(1.0.into()).global_get(0).f32_sub().f32x4_splat();
    body.f32_const((-1.0).into()).f32x4_splat().f32x4_relaxed_madd().f32x4_extract_lane(0);
    body.f32_const((-f32::EPSILON * f32::EPSILON).into()).f32_eq();
    body.f64_const(1.0.into()).global_get(1).f64_add().f64x2_splat();
    body.f64_const(1.0.into()).global_get(1).f64_sub().f64x2_splat();
    body.f64_const((-1.0).into()).f64x2_splat().f64x2_relaxed_madd().f64x2_extract_lane(0);
    body.f64_const((-f64::EPSILON * f64::EPSILON).into()).f64_eq();
    body.i32_and().end();

    let (mut exports, mut code, mut module) = (ExportSection::new(), CodeSection::new(), wasm_encoder::Module::new());
    exports.export("fuses", ExportKind::Func, 0);
    code.function(&fuses);
    module.section(&types).section(&functions).section(&globals).section(&exports).section(&code);
    module.finish()
}
