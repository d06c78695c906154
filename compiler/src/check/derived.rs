//! The kernels that `@differentiable` adds, whose bodies are calls of the prelude.

use kernelrt::DType;
use kernelrt::spec::{Role, Signature};

use super::alias::Storage;
use super::term::{Operand, Origin, Term};
use super::tree::Lambda;
use super::{Checked, Checker};
use crate::signature::{Derived, Instance};

impl Checker<'_> {
    /// Where the signature has sums, the lambda is for all outer positions at once. Arguments with an ellipsis then have
    /// those as their first axis, every result is an array, and after them come their outer steps. [That of its
    /// shaders](Signature::of_shaders) has the gradients as `inout`s.
    pub(super) fn derived_kernel(
        &mut self,
        signature: &Signature,
        instance: &Instance<'_>,
        derived: &Derived,
    ) -> Checked<Lambda> {
        let (has_sums, name) = (signature.has_sums(), &instance.kernel.name);
        let sizes = Vec::from_iter(signature.dimensions.iter().map(|_| self.index()));
        let mut params = Vec::from_iter(sizes.iter().map(|size| size.local));
        let (mut given, mut results) = (Vec::new(), Vec::new());
        for (n, (argument, &dtype)) in signature.arguments.iter().zip(&instance.dtypes).enumerate() {
            let is_result = argument.role != Role::Input;
            let has_axis = has_sums && (argument.outer || is_result && argument.core.is_empty());
            let operand = self.fresh(dtype, argument.core.len() + usize::from(has_axis));
            params.extend((!is_result || operand.rank > 0).then_some(operand.local));
            self.storage.insert(operand.local, Storage::Given);
            let origin = if is_result { Origin::InOut(n) } else { Origin::Input(n) };
            let operand = Operand { origins: operand.origins.iter().map(|_| origin).collect(), ..operand };
            if is_result { results.push(operand) } else { given.push(Term::from(operand)) }
        }
        let mut seeds = given.split_off(derived.parameters).into_iter();
        let chosen = Term::Tuple(derived.inputs.iter().map(|&n| Term::int(n as i64)).collect());
        let seeds = match derived.is_reverse {
            true => {
                derived.outputs.iter().map(|&has| has.then(|| seeds.next()).flatten().unwrap_or(Term::None)).collect()
            }
            false => seeds.collect(),
        };
        let mut args =
            vec![Term::Kernel(name.span, name.text.as_str().into()), Term::Tuple(given), chosen, Term::Tuple(seeds)];
        let mut scalars = Vec::new();
        let is_outer = Term::Tuple(
            signature.arguments[..derived.parameters].iter().map(|it| Term::int(it.outer.into())).collect(),
        );
        if let Some(block) = derived.block(signature) {
            let [block, adds] = [block, block + 1].map(|dimension| sizes[dimension].clone().into());
            args.extend([is_outer, Term::Tuple(results.into_iter().map(Term::from).collect()), block, adds]);
            self.call_library("store_gradients_of_block", &args)?;
        } else if has_sums {
            let steps = Vec::from_iter(results.iter().map(|_| self.fresh(DType::Int64, 0)));
            params.extend(steps.iter().map(|step| step.local));
            let [results, steps] = [results, steps].map(|all| Term::Tuple(all.into_iter().map(Term::from).collect()));
            args.extend([is_outer, results, steps]);
            self.call_library("add_gradients", &args)?;
        } else {
            // A gradient that is real and has its own dtype is added up in the result itself.
            let is_direct = |it: &Operand| it.rank > 0 && matches!(it.number.dtype, DType::Float32 | DType::Float64);
            let places = results.iter().map(|it| if is_direct(it) { it.clone().into() } else { Term::None });
            args.extend(derived.is_reverse.then(|| Term::Tuple(places.collect())));
            let made = self.call_library(if derived.is_reverse { "kernel_vjp" } else { "kernel_jvp" }, &args)?;
            let is_wanted = |n: &usize| derived.is_reverse || derived.outputs[*n];
            let made = made.parts().unwrap_or_default();
            for (n, result) in (0..made.len()).filter(is_wanted).zip(&results).filter(|&(n, _)| made[n] != Term::None) {
                scalars.extend(self.kernel_result(&made[n], result)?);
            }
        }
        Ok(self.finish(name.text.clone(), params, &Term::Tuple(scalars), vec![]))
    }
}
