//! Times a kernel on arrays that stay on the GPU.

use std::time::{Duration, Instant};

use kernelrt::{Arg, DType};
use kernelrt_gpu::{Array, Device};

use super::{Call, stopwatch};
use crate::console::Result;
use crate::run::code::Code;

/// Arrays of this size are larger than a GPU's caches, and take far longer than a launch does.
pub const ELEMENTS: usize = 1 << 25;
/// Calls for each wait, which would otherwise be a good part of their time.
const BATCH: u32 = 4;

/// The seconds of a call, and of a copy on the device that moves as many bytes.
pub fn time(device: &Device, code: &Code, call: &Call, bytes: usize) -> Result<Vec<f64>> {
    let upload = |index: usize| {
        let (input, view) = (&call.inputs[index], call.arrays[index].view());
        // Numbers have no dtype until a call gives them one, and sizes are computed from scalars on the host.
        let stays = !input.is_inout && (input.is_literal || view.shape().is_empty());
        (!stays).then(|| device.upload(view)).transpose()
    };
    let mut parameters = (0..call.inputs.len()).map(upload).collect::<kernelrt::Result<Vec<_>>>()?;
    let mut results = call.results.iter().map(|result| device.upload(result)).collect::<kernelrt::Result<Vec<_>>>()?;
    let half = || device.zeros(DType::UInt8, &[bytes.div_ceil(2)]);
    let (from, mut to) = (half()?, half()?);

    stopwatch::best_of_each(2, |contestant, times| {
        if contestant == 1 {
            return timed(device, times, || Ok(to.copy_from(&from)?));
        }
        for index in (0..call.inputs.len()).filter(|&index| call.inputs[index].is_inout) {
            parameters[index] = upload(index)?;
        }
        let args = arguments(call, &mut parameters, &mut results);
        timed(device, times, || code.call(&args, call.options).map(drop))
    })
}

fn arguments<'a>(call: &'a Call, parameters: &'a mut [Option<Array>], results: &'a mut [Array]) -> Vec<Arg<'a>> {
    let parameters = parameters.iter_mut().enumerate().map(|(index, array)| match array {
        Some(array) => array.into(),
        None => call.inputs[index].arg(&call.arrays[index]),
    });
    parameters.chain(results.iter_mut().map(Arg::from)).collect()
}

fn timed(device: &Device, times: u32, mut start: impl FnMut() -> Result<()>) -> Result<Duration> {
    device.wait()?;
    let clock = Instant::now();
    (0..times * BATCH).try_for_each(|_| start())?;
    device.wait()?;
    Ok(clock.elapsed() / BATCH)
}
