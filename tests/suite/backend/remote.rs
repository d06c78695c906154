//! Runs loops in another process under this one's runtime, so that they get the same calls and layouts as native ones.
//!
//! Each invocation sends the loop's name with the offsets of its `dimensions` and `steps`, then an image of the end of
//! the other's memory, which starts with `args`. The reply is the status, two details and the image.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{ptr, slice};

use kernelc::Loaded;
use kernelrt::Options;
use kernelrt::abi::Context;
use kernelrt::spec::{self, Role};

use super::{Result, Runner};
use crate::call::{Call, Outcome};
use crate::compiled::Compiled;
use crate::guarded::POISON;

/// The poison between two arrays.
const MARGIN: usize = 128;

pub struct Remote<F> {
    table: Loaded,
    peer: Arc<Mutex<Peer>>,
    /// What the other process calls a kernel's loop with an index.
    loop_name: F,
}

pub struct Peer {
    channel: Box<dyn Channel>,
    end: usize,
    invocations: usize,
}

pub trait Channel: Send {
    /// Sends a message, and fills `reply` with the answer.
    fn exchange(&mut self, message: &[u8], reply: &mut [u8]) -> io::Result<()>;
}

/// The standard input and output of a process.
struct Pipes(Child);

/// The bytes that an argument reaches in one invocation.
struct Span {
    start: *mut u8,
    len: usize,
    /// Where its first element is among them.
    origin: usize,
    is_written: bool,
}

impl<F: Fn(&str, usize) -> String> Remote<F> {
    pub fn new(compiled: &Compiled, peer: Arc<Mutex<Peer>>, loop_name: F) -> Result<Remote<F>> {
        Ok(Remote { table: compiled.interpreted()?, peer, loop_name })
    }
}

impl<F: Fn(&str, usize) -> String + Sync> Runner for Remote<F> {
    fn run(&self, call: &Call) -> Result<Option<Outcome>> {
        let (spec, Remote { peer, loop_name, .. }) = (call.kernel, self);
        let invoke = |index: usize, args, dimensions, steps, context: *mut Context| {
            let (name, arguments) = (loop_name(&spec.name, index), &spec.signature.arguments);
            let axes: usize = arguments.iter().map(|argument| argument.core.len()).sum();
            // SAFETY: the runtime passes what the loop ABI asks for this signature, and a context.
            unsafe {
                let dimensions = slice::from_raw_parts(dimensions, 1 + spec.signature.dimensions.len());
                let steps = slice::from_raw_parts(steps, arguments.len() + axes);
                let spans = spans(spec, index, slice::from_raw_parts(args, arguments.len()), dimensions, steps);
                let [status, first, second] = peer.lock().unwrap().invoke(&name, &spans, dimensions, steps);
                (*context).details = [first, second];
                status as i32
            }
        };
        let kernel = self.table.library().kernel(&spec.name)?;
        call.with_arrays(|args| kernel.call_with(args, &Options::new().interpreter(&invoke).threads(1))).map(Some)
    }
}

fn spans(spec: &spec::Kernel, index: usize, args: &[*mut u8], dimensions: &[isize], steps: &[isize]) -> Vec<Span> {
    let mut core_steps = steps[args.len()..].iter();
    let span = |(n, argument): (usize, &spec::Argument)| {
        let core = argument.core.iter().map(|slot| (dimensions[1 + slot], *core_steps.next().expect("it has one")));
        let axes: Vec<_> = core.chain([(dimensions[0], steps[n])]).collect();
        let reaches = || axes.iter().map(|(size, step)| (size - 1) * step);
        let is_empty = axes.iter().any(|(size, _)| *size == 0);
        let origin = if is_empty { 0 } else { reaches().map(|reach| reach.min(0).unsigned_abs()).sum() };
        let len = reaches().map(isize::unsigned_abs).sum::<usize>() + spec.loops[index].dtypes[n].size();
        let (start, len) = (args[n].wrapping_sub(origin), if is_empty { 0 } else { len });
        Span { start, len, origin, is_written: argument.role != Role::Input }
    };
    spec.signature.arguments.iter().enumerate().map(span).collect()
}

impl Peer {
    /// The process gets `end` as an argument.
    pub fn start(mut command: Command, end: usize, greeting: &[&[u8]]) -> Result<Arc<Mutex<Peer>>> {
        let process = command.arg(end.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Ok(Peer::greet(Pipes(process.map_err(|error| format!("{command:?}: {error}"))?), end, greeting))
    }

    /// The other's memory ends at `end`. It sends a byte when it has read `greeting`.
    pub fn greet(channel: impl Channel + 'static, end: usize, greeting: &[&[u8]]) -> Arc<Mutex<Peer>> {
        let mut peer = Peer { channel: Box::new(channel), end, invocations: 0 };
        peer.ask(greeting, 1);
        Arc::new(Mutex::new(peer))
    }

    /// Gives the status and the details. The arguments take turns at the end of memory, where reading on traps.
    ///
    /// # Safety
    /// Each span is readable, and writable if it is written.
    unsafe fn invoke(&mut self, name: &str, spans: &[Span], dimensions: &[isize], steps: &[isize]) -> [i64; 3] {
        self.invocations += 1;
        let lengths = [spans.len(), dimensions.len(), steps.len()];
        let (mut image, mut offsets) = (vec![0; 8 * lengths.iter().sum::<usize>()], vec![0; spans.len()]);
        for n in (0..spans.len()).map(|n| (n + self.invocations) % spans.len()) {
            offsets[n] = image.len() + MARGIN;
            image.resize(offsets[n] + spans[n].len, POISON);
            // SAFETY: the caller's promise, and the image has just grown by that much.
            unsafe { ptr::copy(spans[n].start, image.as_mut_ptr().add(offsets[n]), spans[n].len) };
        }
        let base = self.end - image.len();
        let args = spans.iter().zip(&offsets).map(|(span, offset)| (base + offset + span.origin) as isize);
        let words = args.chain(dimensions.iter().chain(steps).copied()).flat_map(isize::to_le_bytes);
        image.iter_mut().zip(words).for_each(|(byte, value)| *byte = value);

        let request = format!("{name} {} {}", 8 * lengths[0], 8 * (lengths[0] + lengths[1]));
        let reply = self.ask(&[request.as_bytes(), &image], 24 + image.len());
        let (outcome, after) = reply.split_at(24);
        for (span, &offset) in spans.iter().zip(&offsets).filter(|(span, _)| span.is_written) {
            let written = &after[offset..][..span.len];
            image[offset..][..span.len].copy_from_slice(written);
            // SAFETY: the caller's promise.
            unsafe { ptr::copy(written.as_ptr(), span.start, span.len) };
        }
        assert!(image == after, "a store missed the outputs");
        [0, 1, 2].map(|n| i64::from_le_bytes(outcome.as_chunks().0[n]))
    }

    /// Sends each part after its length, and reads a reply of `len` bytes.
    fn ask(&mut self, parts: &[&[u8]], len: usize) -> Vec<u8> {
        let message: Vec<_> = parts.iter().map(|part| [&(part.len() as u32).to_le_bytes(), *part].concat()).collect();
        let mut reply = vec![0; len];
        let answered = self.channel.exchange(&message.concat(), &mut reply);
        answered.unwrap_or_else(|cause| panic!("the other process gave no answer: {cause}"));
        reply
    }
}

impl Channel for Pipes {
    fn exchange(&mut self, message: &[u8], reply: &mut [u8]) -> io::Result<()> {
        self.0.stdin.as_mut().expect("it is piped").write_all(message)?;
        self.0.stdout.as_mut().expect("it is piped").read_exact(reply)
    }
}

impl Drop for Pipes {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.0.wait();
    }
}
