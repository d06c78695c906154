//! `kernelc run`

pub mod code;
mod fault;
pub mod input;
mod literal;
mod literal_array;
mod output;
mod pieces;
mod print;
mod printer;
mod progress;

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use kernelrt::spec::{self, Role};
use kernelrt::{Arg, Options, ResultShape};
use kernelrt_io::{AtomicFile, Location};

use crate::console::{self, Failure, Result, counted};
use crate::source;
use code::{Backend, Code};
use input::Input;
use output::Output;
use pieces::Cut;
use progress::Progress;

/// Run a kernel on files, shared memory or literals.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// A source file, or a folder that `kernelc build` wrote
    #[arg(value_name = "FILE.k|DIR")]
    library: PathBuf,
    /// The kernel's name
    #[arg(value_parser = source::kernel_name)]
    kernel: String,
    /// x.npy, x.npz:NAME, x.safetensors:NAME, x.arrow:COLUMN, shm:NAME, or a literal like 2.5 or '[[1], [2, null]]'
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// A .npy, .safetensors or .arrow file or shm:NAME for each result, then each inout [default: print them]
    #[arg(short, long = "output", value_name = "OUT")]
    outputs: Vec<OsString>,
    /// Which code to run
    #[arg(long, value_name = "B", default_value = "auto")]
    backend: Backend,
    /// The most threads to use [default: KERNELRT_THREADS, or one for each CPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// The size of a dimension that only results have
    #[arg(long = "size", value_name = "N=10", value_parser = named_size)]
    sizes: Vec<(String, usize)>,
}

const EXAMPLES: &str = "\
Examples:
  kernelc run kernels.k axpy -2.5 '[1, 2, 3]' 10
  kernelc run kernels.k softmax model.safetensors:scores -o weights.npy
  kernelc run build smooth table.arrow:prices '[0.5, 0.5]' -o smooth.arrow";

/// Puts a space before each input like `-3` or `-inf`, which would otherwise be taken for an option.
pub fn protect_negative_literals(mut words: Vec<OsString>) -> Vec<OsString> {
    if words.get(1).is_some_and(|command| command == "run" || command == "bench") {
        for word in &mut words {
            if let Some(text) = word.to_str().filter(|text| text.starts_with('-') && literal::is_literal(text)) {
                *word = format!(" {text}").into();
            }
        }
    }
    words
}

impl Run {
    pub fn run(self) -> Result<()> {
        kernelc::set_printer(printer::show);
        let code = Code::load(&self.library, &self.kernel, self.backend, self.backend != Backend::Gpu)?;
        let kernel = code.kernel().to_spec();
        let destinations = self.destinations(&kernel)?;
        let sizes = Vec::from_iter(self.sizes.iter().map(|(name, size)| (&**name, *size)));
        let options = Options::new().threads(self.threads.unwrap_or(0) as usize).sizes(&sizes);

        let read = |(index, word): (usize, &OsString)| Input::read(word, &kernel, index);
        let mut inputs = self.inputs.iter().enumerate().map(read).collect::<Result<Vec<_>>>()?;
        let results = kernel.signature.arguments.len() - inputs.len();
        let (result_destinations, inout_destinations) = destinations.split_at(results);
        // An inout that cannot be updated in its output file is updated in memory, all at once.
        let cut = Cut::choose(&kernel.signature, &inputs).filter(|_| {
            let inouts = inputs.iter().filter(|input| input.is_inout).zip(inout_destinations);
            inouts.into_iter().all(|(input, to)| input.is_dense() && Output::is_mapped(to.as_ref()))
        });
        for (index, input) in inputs.iter_mut().enumerate() {
            if cut.as_ref().is_none_or(|cut| !cut.applies_to[index]) {
                input.join_batches()?;
            }
        }
        let inouts = inputs.iter().filter(|input| input.is_inout).zip(inout_destinations);
        let inouts = inouts.map(|(input, to)| Output::for_inout(input, to.as_ref())).collect::<Result<_>>()?;

        let mut call = Call { code: &code, options, inputs, cut, results: Vec::new(), inouts };
        let shapes = call.result_shapes()?;
        for (index, to) in result_destinations.iter().enumerate() {
            let (shape, rows) = (shapes.as_ref().map(|shapes| &shapes[index]), call.cut.as_ref().map(|cut| cut.rows));
            call.results.push(Output::for_result(to.as_ref(), shape, rows)?);
        }
        call.run_in_pieces(&kernel, shapes.as_deref())?;

        let files = call.results.into_iter().chain(call.inouts).map(Output::finish).collect::<Result<Vec<_>>>()?;
        Ok(AtomicFile::commit(files.into_iter().flatten())?)
    }

    /// Where each result goes, and then each inout. None is the screen.
    fn destinations(&self, kernel: &spec::Kernel) -> Result<Vec<Option<Location>>> {
        let (name, arguments) = (&kernel.name, &kernel.signature.arguments);
        let outputs = arguments.iter().filter(|argument| argument.role != Role::Input).count();
        expect_inputs(kernel, &self.inputs)?;
        match self.outputs.len() {
            0 => Ok(vec![None; outputs]),
            given if given == outputs => {
                Ok(self.outputs.iter().map(|word| Some(output::location(word, &self.inputs))).collect())
            }
            given => Err(Failure::Usage(format!(
                "`{name}` needs {outputs} -o, not {given}: one for each result, then one for each inout"
            ))),
        }
    }
}

pub fn expect_inputs(kernel: &spec::Kernel, words: &[OsString]) -> Result<()> {
    let parameters = kernel.signature.arguments.iter().filter(|argument| argument.role != Role::Result);
    let parameters = Vec::from_iter(parameters.map(|parameter| &*parameter.name));
    let given = words.len();
    if given != parameters.len() {
        let (name, names, wanted) = (&kernel.name, parameters.join(", "), counted(parameters.len(), "input"));
        let is_cut_short =
            |word: &OsString| word.to_str().is_some_and(|word| word.matches('[').count() > word.matches(']').count());
        let hint = if words.iter().any(is_cut_short) { "; put a list in quotes, like '[1, 2, 3]'" } else { "" };
        return Err(Failure::Usage(format!("`{name}({names})` takes {wanted}, not {given}{hint}")));
    }
    Ok(())
}

struct Call<'a> {
    code: &'a Code,
    options: Options<'a>,
    inputs: Vec<Input>,
    cut: Option<Cut>,
    results: Vec<Output>,
    inouts: Vec<Output>,
}

impl Call<'_> {
    /// None where they depend on ragged or missing data, or on the body.
    fn result_shapes(&mut self) -> Result<Option<Vec<ResultShape>>> {
        if !self.inputs.iter().all(Input::is_dense) || self.code.kernel().sizer().is_some() {
            return Ok(None);
        }
        let arrays = Vec::from_iter(self.inputs.iter().map(|input| input.rows(None)));
        let args = parameters(&self.inputs, &arrays, &mut self.inouts, None);
        self.code.kernel().result_shapes(&args, &self.options).map(Some).map_err(|error| self.code.failure(error))
    }

    fn run_in_pieces(&mut self, kernel: &spec::Kernel, shapes: Option<&[ResultShape]>) -> Result<()> {
        let Some(cut) = &self.cut else { return self.run_piece(None) };
        let in_place = self.results.iter().all(|result| matches!(result, Output::Mapped(_)));
        let (rows, pieces) = (cut.rows, cut.pieces(kernel, &self.inputs, shapes.unwrap_or_default(), in_place));
        let mut progress = Progress::new(rows);
        for piece in pieces {
            self.run_piece(Some(piece.clone())).map_err(|failure| match failure {
                // The runtime counts rows from the start of the piece.
                Failure::Error(message) if piece.len() < rows => {
                    console::error(format!("{message}\n(in the piece from row {} to row {})", piece.start, piece.end))
                }
                other => other,
            })?;
            progress.reach(piece.end);
        }
        Ok(())
    }

    fn run_piece(&mut self, rows: Option<Range<usize>>) -> Result<()> {
        let is_cut = |index: usize| self.cut.as_ref().is_some_and(|cut| cut.applies_to[index]);
        let part = |(index, input): (usize, &Input)| input.rows(rows.clone().filter(|_| is_cut(index)));
        let arrays = Vec::from_iter(self.inputs.iter().enumerate().map(part));
        let mut args = parameters(&self.inputs, &arrays, &mut self.inouts, rows.clone());
        args.extend(self.results.iter_mut().map(|result| result.arg(rows.clone())));
        let mut allocated = self.code.call(&args, self.options)?.into_iter();
        self.results.iter_mut().try_for_each(|result| result.receive(&mut allocated))
    }
}

fn parameters<'a>(
    inputs: &[Input],
    arrays: &'a [kernelrt_io::Array],
    inouts: &'a mut [Output],
    rows: Option<Range<usize>>,
) -> Vec<Arg<'a>> {
    let mut inouts = inouts.iter_mut();
    let arg = |(input, array): (&Input, &'a kernelrt_io::Array)| match input.is_inout {
        true => inouts.next().expect("each inout has an output").arg(rows.clone()),
        false => input.arg(array),
    };
    inputs.iter().zip(arrays).map(arg).collect()
}

pub fn named_size(word: &str) -> std::result::Result<(String, usize), &'static str> {
    let parsed =
        word.split_once('=').and_then(|(name, size)| Some((name.trim().to_string(), size.trim().parse().ok()?)));
    parsed.ok_or("write a dimension's name and its size, like N=10")
}
