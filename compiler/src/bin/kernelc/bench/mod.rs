//! `kernelc bench`

mod generate;
mod gpu;
mod limits;
mod report;
mod stopwatch;

use std::ffi::OsString;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use kernelc::{Library, Work};
use kernelrt::spec::{self, Role};
use kernelrt::{Arg, Array, DType, Options};

use crate::console::{self, Result, counted};
use crate::run::code::{Backend, Code};
use crate::run::input::Input;
use crate::{run, source};
use generate::Recipe;
use report::Report;

/// Time a kernel on each back end that this CPU runs or on a GPU, and say how far it is from the machine's limits.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Bench {
    /// A source file, or a folder that `kernelc build` wrote
    #[arg(value_name = "FILE.k|DIR")]
    library: PathBuf,
    /// The kernel's name
    #[arg(value_parser = source::kernel_name)]
    kernel: String,
    /// As for `run`, or _ for a random array [default: all are random]
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// The size of a core dimension that no input gives [default: 256 in random arrays]
    #[arg(long = "size", value_name = "N=10", value_parser = run::named_size)]
    sizes: Vec<(String, usize)>,
    /// The outer positions of random arrays [default: an input's, or enough for 16,384 elements, or 2^25 on a GPU]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u64).range(1..))]
    outer: Option<u64>,
    /// Make random arrays for the first loop that has a parameter of this dtype
    #[arg(long, value_parser = dtype)]
    dtype: Option<DType>,
    /// Time only this back end. On `gpu`, the arrays stay on the device [default: each of this CPU's]
    #[arg(long, value_name = "B")]
    backend: Option<Backend>,
    /// The most threads to use
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    threads: u32,
}

const EXAMPLES: &str = "\
Examples:
  kernelc bench kernels.k axpy --dtype float64 --outer 10000000
  kernelc bench kernels.k axpy 2.5 _ _
  kernelc bench kernels.k smooth --size N=4096 --size K=5
  kernelc bench build softmax scores.npy --threads 4
  kernelc bench kernels.k softmax --backend gpu --size N=4096";

impl Bench {
    pub fn run(self) -> Result<()> {
        let codes = match self.backend {
            Some(backend) => vec![Code::load(&self.library, &self.kernel, backend, false)?],
            None => Code::load_each(&self.library, &self.kernel)?,
        };
        let kernel = codes[0].kernel().to_spec();
        let sizes = Vec::from_iter(self.sizes.iter().map(|(name, size)| (&**name, *size)));
        let options = Options::new().threads(self.threads as usize).sizes(&sizes);
        let mut call = Call::new(self.inputs(&kernel)?, options)?;
        // The first call allocates the results that the timed ones fill.
        call.results = codes[0].call(&arguments(&call.inputs, &call.arrays, &mut call.inouts, &mut []), options)?;

        let results = Vec::from_iter(call.results.iter().map(Array::view));
        let parameters = Vec::from_iter(call.inputs.iter().zip(&call.arrays).map(|(i, a)| (a.view(), i.is_inout)));
        let threads = counted(self.threads as usize, "thread");
        let place = codes[0].gpu().map_or(&threads, |device| &device.description().name);
        let report = Report::new(&kernel.name, &parameters, &results, place)?;
        if let Some(device) = codes[0].gpu() {
            let seconds = gpu::time(device, &codes[0], &call, report.bytes)?;
            return console::print(&report.table(["gpu", "copy"].into_iter().zip(seconds)));
        }
        let mut copy = PlainCopy::new(report.bytes)?;
        let seconds = stopwatch::best_of_each(codes.len() + 1, |contestant, times| match codes.get(contestant) {
            Some(code) => call.repeat(code, times),
            None => Ok(copy.repeat(times)),
        })?;
        if self.backend == Some(Backend::Interp) {
            return console::print(&report.table(["interp", "copy"].into_iter().zip(seconds)));
        }
        let rows = || codes.iter().map(|code| code.backend().name()).zip(seconds.iter().copied());
        console::print(&report.table(rows().chain([("copy", seconds[codes.len()])])))?;
        let fastest = rows().min_by(|a, b| a.1.total_cmp(&b.1)).expect("every CPU runs some variant");
        let work = codes[0].library().map(|library| call.count(library, &kernel.name)).transpose()?;
        console::print(&limits::table(&report, work, self.threads as usize, fastest, seconds[codes.len()])?)
    }

    fn inputs(&self, kernel: &spec::Kernel) -> Result<Vec<Input>> {
        let count = kernel.signature.arguments.iter().filter(|argument| argument.role != Role::Result).count();
        if !self.inputs.is_empty() {
            run::expect_inputs(kernel, &self.inputs)?;
        }
        let read = |index: usize| -> Result<Option<Input>> {
            let Some(word) = self.inputs.get(index).filter(|word| *word != "_") else { return Ok(None) };
            let mut input = Input::read(word, kernel, index)?;
            input.join_batches()?;
            Ok(Some(input))
        };
        let given = (0..count).map(read).collect::<Result<_>>()?;
        let outer = self.outer.map(|count| count as usize);
        let elements = if self.backend == Some(Backend::Gpu) { gpu::ELEMENTS } else { generate::ELEMENTS };
        Recipe { kernel, sizes: &self.sizes, outer, elements, dtype: self.dtype }.complete(given)
    }
}

struct Call<'a> {
    inputs: Vec<Input>,
    /// One for each input.
    arrays: Vec<kernelrt_io::Array>,
    /// The copies that the kernel updates.
    inouts: Vec<Array>,
    results: Vec<Array>,
    options: Options<'a>,
}

impl<'a> Call<'a> {
    fn new(inputs: Vec<Input>, options: Options<'a>) -> Result<Call<'a>> {
        let arrays = inputs.iter().map(|input| input.rows(None)).collect();
        let mut call = Call { inputs, arrays, inouts: Vec::new(), results: Vec::new(), options };
        call.restore_inouts()?;
        Ok(call)
    }

    fn restore_inouts(&mut self) -> Result<()> {
        let originals = self.inputs.iter().zip(&self.arrays).filter(|(input, _)| input.is_inout);
        self.inouts = originals.map(|(_, array)| array.view().to_array()).collect::<kernelrt::Result<_>>()?;
        Ok(())
    }

    fn count(&mut self, library: &Library, kernel: &str) -> Result<Work> {
        self.restore_inouts()?;
        let args = arguments(&self.inputs, &self.arrays, &mut self.inouts, &mut self.results);
        Ok(Work::of(library, kernel, &args, self.options)?)
    }

    fn repeat(&mut self, code: &Code, times: u32) -> Result<Duration> {
        self.restore_inouts()?;
        let args = arguments(&self.inputs, &self.arrays, &mut self.inouts, &mut self.results);
        let start = Instant::now();
        (0..times).try_for_each(|_| code.call(&args, self.options).map(drop))?;
        Ok(start.elapsed())
    }
}

fn arguments<'a>(
    inputs: &[Input],
    arrays: &'a [kernelrt_io::Array],
    inouts: &'a mut [Array],
    results: &'a mut [Array],
) -> Vec<Arg<'a>> {
    let mut inouts = inouts.iter_mut();
    let arg = |(input, array): (&Input, &'a kernelrt_io::Array)| match input.is_inout {
        true => inouts.next().expect("each inout has a copy").into(),
        false => input.arg(array),
    };
    inputs.iter().zip(arrays).map(arg).chain(results.iter_mut().map(Arg::from)).collect()
}

/// Two halves, so that copying one to the other moves as many bytes as the kernel does.
struct PlainCopy(Array);

impl PlainCopy {
    fn new(bytes: usize) -> Result<PlainCopy> {
        let mut halves = Array::zeros(DType::UInt8, &[2, bytes.div_ceil(2).next_multiple_of(64)])?;
        // Pages that were never written would all be read from one page of zeros.
        halves.as_mut_bytes().fill(1);
        Ok(PlainCopy(halves))
    }

    fn repeat(&mut self, times: u32) -> Duration {
        let half = self.0.shape()[1];
        let (from, to) = self.0.as_mut_bytes().split_at_mut(half);
        let start = Instant::now();
        (0..times).for_each(|_| black_box(&mut *to).copy_from_slice(from));
        start.elapsed()
    }
}

fn dtype(word: &str) -> std::result::Result<DType, String> {
    DType::from_name(word).ok_or_else(|| format!("a dtype is one of {}", DType::ALL.map(DType::name).join(", ")))
}
