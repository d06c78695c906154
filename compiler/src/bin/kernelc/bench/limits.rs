//! How far a kernel is from what this machine can do: its peaks are measured with small kernels, on the same threads.

use std::time::Instant;

use kernelc::{Loaded, Program, Sources, Work};
use kernelrt::{Array, Backend, DType, Options};

use super::report::Report;
use super::stopwatch;
use crate::console::Result;

/// For each element, in `peaks.k`.
const ARITHMETIC_OPERATIONS: f64 = 60.0 * 6.0 + 4.0;
const DIVISIONS: f64 = 4.0;
/// They stay in the cache. Threads need more, to be worth waking.
const ELEMENTS: usize = 16_384;
const ELEMENTS_FOR_A_THREAD: usize = 1 << 17;
/// A limit that takes less of the time than this does not explain it.
const NEAR: f64 = 0.5;

/// Something that a call does so many times, which at best takes so many seconds.
struct Limit {
    name: &'static str,
    count: f64,
    seconds: f64,
}

/// A table for the back end `name`, whose call takes `seconds`. `copy` is the time of a plain copy of as many bytes.
pub fn table(
    report: &Report,
    work: Option<Work>,
    threads: usize,
    (name, seconds): (&str, f64),
    copy: f64,
) -> Result<String> {
    let limits = measure(report, work.unwrap_or_default(), threads, copy)?;
    let mut text = format!("\n{name:10} {:>13} {:>12} {:>9} {:>9}\n", "per call", "G/s", "peak G/s", "of peak");
    for Limit { name, count, seconds: least } in &limits {
        let (rate, peak, share) = (count / seconds / 1e9, count / least / 1e9, 100.0 * least / seconds);
        text += &format!("{name:10} {count:13.0} {rate:12.2} {peak:9.2} {share:8.0}%\n");
    }
    let nearest = limits.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("bytes are always a limit");
    let (what, slack) = (nearest.name, seconds / nearest.seconds);
    Ok(text
        + &match work {
            _ if 1.0 / slack >= NEAR => format!("\nIt is bound by {what}.\n"),
            Some(_) => {
                format!("\nNo limit binds: {what} allow {slack:.1} times this speed. `kernelc explain` may say why.\n")
            }
            None => {
                format!("\nBytes allow {slack:.1} times this speed. Operations are counted only for a source file.\n")
            }
        })
}

fn measure(report: &Report, work: Work, threads: usize, copy: f64) -> Result<Vec<Limit>> {
    let (mut sources, text) = (Sources::default(), include_bytes!("peaks.k"));
    let program = Program::load(&mut sources, "peaks.k".as_ref(), &mut |_| Ok(text.into())).expect("it parses");
    let loaded =
        Loaded::compiled("peaks", &kernelc::compile(&sources, &program, None).0.expect("it compiles"), Backend::Auto)?;

    let elements = if threads == 1 { ELEMENTS } else { ELEMENTS_FOR_A_THREAD * threads.min(256) };
    let words = report.bytes.div_ceil(8);
    let mut probes = [
        ("arithmetic", DType::Float32, elements),
        ("divide", DType::Float32, elements),
        ("divide", DType::Float64, elements),
        ("move", DType::UInt32, words),
        ("read", DType::UInt32, 2 * words),
    ]
    .map(|(kernel, dtype, length)| (kernel, written_zeros(dtype, length), None::<Array>));
    let options = Options::new().threads(threads);
    let seconds = stopwatch::best_of_each(probes.len(), |n, times| {
        let (kernel, input, output) = &mut probes[n];
        let input = input.as_ref().map_err(Clone::clone)?;
        let output = match output {
            Some(output) => output,
            None => output.insert(loaded.call(kernel, &[input.view().into()], options)?.remove(0)),
        };
        let (args, start) = ([input.view().into(), output.into()], Instant::now());
        (0..times).try_for_each(|_| loaded.call(kernel, &args, options).map(drop))?;
        Ok(start.elapsed())
    })?;

    let each = |n: usize, operations: f64| seconds[n] / elements as f64 / operations;
    let simple = work.simple.iter().zip([1.0, 2.0, 4.0, 8.0]).map(|(&count, bytes)| count as f64 * bytes / 4.0);
    // Bytes that are written go as in a copy, with as many that are read. Any others are only read.
    let copied = (2.0 * report.written as f64 / report.bytes as f64).min(1.0);
    let limits = [
        ("operations", work.simple.iter().sum(), simple.sum::<f64>() * each(0, ARITHMETIC_OPERATIONS)),
        (
            "divisions",
            work.divisions.iter().sum(),
            (0..2).map(|n| work.divisions[n] as f64 * each(1 + n, DIVISIONS)).sum(),
        ),
        ("bytes", report.bytes as u64, copied * seconds[3].min(copy) + (1.0 - copied) * seconds[4].min(copy)),
    ];
    let present = limits.into_iter().filter(|&(_, count, _)| count > 0);
    Ok(present.map(|(name, count, seconds)| Limit { name, count: count as f64, seconds }).collect())
}

/// Pages that were never written would all be read from one page of zeros.
fn written_zeros(dtype: DType, length: usize) -> kernelrt::Result<Array> {
    let mut array = Array::zeros(dtype, &[length])?;
    std::hint::black_box(array.as_mut_bytes()).fill(0);
    Ok(array)
}
