//! Runs a loop over dense arguments: cuts it into pieces that fit a binding, and moves the host's part of each.

use std::ops::Range;
use std::sync::Arc;

use kernelrt::spec::{Role, Shader};
use kernelrt::{DType, Kernel, Result, offload};

use crate::host::Strided;
use crate::launch::{Bound, Launcher, Parts};
use crate::ledger::Uses;
use crate::program::Program;
use crate::transfer::{Placed, UNIT, dense_bytes, span};
use crate::{Array, Device};

/// The most that a piece moves for one argument, if it can be cut further.
pub(crate) const PIECE_BYTES: u64 = 128 << 20;
/// Below this, copying an input costs less than pinning its pages.
const FEWEST_SHARED_BYTES: usize = 1 << 20;
/// Long axes are cut at multiples of this, which keeps each piece aligned for a shader's fast path.
const GRAIN: usize = 256;

pub(crate) struct Job<'a> {
    pub device: &'a Device,
    pub kernel: Kernel<'a>,
    pub program: &'a Arc<Program>,
    /// The size of each core dimension.
    pub sizes: &'a [usize],
    pub arguments: Vec<Argument>,
}

pub(crate) struct Argument {
    /// Where element `(0, 0, ...)` is.
    pub memory: Memory,
    /// In bytes: along each outer axis, which is 0 where it is broadcast, and then along its core.
    pub strides: Vec<isize>,
}

pub(crate) enum Memory {
    /// An input may have another dtype than the loop.
    Host {
        data: *mut u8,
        dtype: DType,
    },
    Device {
        buffer: wgpu::Buffer,
        offset: u64,
    },
}

impl Memory {
    pub fn of(array: &Array) -> Memory {
        Memory::Device { buffer: array.placed.buffer.clone(), offset: array.placed.offset }
    }
}

/// A range of each outer axis.
type Piece = Vec<Range<usize>>;
/// A core dimension and a range of it, unless the cores are whole.
type Window = Option<(usize, Range<usize>)>;

/// Part of an argument on the host, as the GPU has it.
struct Staged<'a> {
    source: Strided,
    placed: Placed,
    /// The device that reads the host's pages in place, if one does.
    borrower: Option<&'a Device>,
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if let Some(device) = self.borrower {
            // The pages are the caller's, so the GPU lets go of them first. A lost one already has.
            _ = device.drain();
            self.placed.buffer.destroy();
        }
    }
}

impl<'a> Job<'a> {
    /// # Safety
    /// With this outer shape, the arguments on the host are readable, and writable if they are outputs. Writing an
    /// output at some positions changes no other argument at the others.
    pub unsafe fn run(&self, shape: &[usize], uses: Uses) -> Result<()> {
        if shape.contains(&0) {
            return Ok(());
        }
        if let Some(dimension) = self.sizes.iter().position(|&size| size >= Shader::SIZE_LIMIT as usize) {
            let (name, size) = (&self.program.signature.dimensions[dimension].text, self.sizes[dimension]);
            bail!(Overflow, "{name} is {size}, and on a GPU a core dimension is below {}", Shader::SIZE_LIMIT);
        }
        let mut launcher = Launcher::new(self.device, self.program, self.sizes)?;
        let outputs =
            self.arguments.iter().zip(&self.program.signature.arguments).filter(|(_, it)| it.role != Role::Input);
        // Such a call waits anyway.
        if outputs.into_iter().any(|(output, _)| matches!(output.memory, Memory::Host { .. })) {
            self.device.report(&uses.read, false)?;
        }
        // An input that is broadcast across pieces is staged once.
        let mut staged = Vec::new();
        let mut pending = vec![Piece::from_iter(shape.iter().map(|&size| 0..size))];
        while let Some(piece) = pending.pop() {
            match self.axis_to_cut(&piece) {
                Some(axis) => pending.extend(halves(piece, axis).into_iter().rev()),
                // SAFETY: the caller's promise.
                None => unsafe { self.run_piece(&piece, &mut staged, &mut launcher)? },
            }
        }
        launcher.finish(uses)
    }

    /// None if the piece can run as it is, or no outer axis would help.
    fn axis_to_cut(&self, piece: &Piece) -> Option<usize> {
        let most = self.device.description().binding_bytes;
        let of_argument = |(index, argument): (usize, &Argument)| {
            let wanted = if let Memory::Host { .. } = argument.memory { most.min(PIECE_BYTES) } else { most };
            let axes = (0..piece.len()).filter(|&axis| piece[axis].len() > 1 && argument.strides[axis] != 0);
            axes.max_by_key(|&axis| argument.strides[axis].unsigned_abs())
                .filter(|_| self.bytes(index, piece, &None) > wanted)
        };
        let has_too_many = piece.iter().map(Range::len).product::<usize>() > Shader::SIZE_LIMIT as usize;
        let any = || piece.iter().position(|range| range.len() > 1).filter(|_| has_too_many);
        self.arguments.iter().enumerate().find_map(of_argument).or_else(any)
    }

    /// The fewest windows of one core dimension in which every argument fits a binding.
    fn windows(&self, piece: &Piece) -> Result<Vec<Window>> {
        let most = self.device.description().binding_bytes;
        let too_large =
            |window: &Window| (0..self.arguments.len()).find(|&index| self.bytes(index, piece, window) > most);
        let Some(index) = too_large(&None) else { return Ok(vec![None]) };
        let along = |&dimension: &usize| {
            let size = *self.sizes.get(dimension)?;
            let windows =
                |length| (0..size).step_by(length).map(move |start| Some((dimension, start..size.min(start + length))));
            let mut lengths = std::iter::successors(Some(size), |&length| (length > 1).then(|| length.div_ceil(2)));
            let length =
                lengths.find(|&length| length > 0 && windows(length).all(|window| too_large(&window).is_none()))?;
            Some(Vec::from_iter(windows(length)))
        };
        let cuts = self.program.shader.launches.iter().flat_map(|launch| &launch.cuts);
        cuts.filter_map(along).min_by_key(Vec::len).ok_or_else(|| {
            let (label, name) = (offload::label(self.kernel, index), &self.device.description().name);
            let bytes = self.bytes(index, piece, &None);
            let advice = "the kernel does not go through it in order, so pass shorter cores or use the CPU";
            error!(Memory, "one core of {label} takes {bytes} bytes, and {name} binds at most {most}; {advice}")
        })
    }

    /// What a binding takes for an argument's part of a piece.
    pub fn bytes(&self, index: usize, piece: &Piece, window: &Window) -> u64 {
        let ((offset, shape), argument) = (self.part(index, piece, window), &self.arguments[index]);
        match argument.memory {
            Memory::Host { .. } => dense_bytes(self.program.dtypes[index], &shape),
            Memory::Device { offset: origin, .. } => {
                let bound = self.reach(index, origin.wrapping_add_signed(offset as i64), &shape, &argument.strides);
                bound.end - bound.start
            }
        }
    }

    unsafe fn run_piece(
        &self,
        piece: &Piece,
        staged: &mut Vec<(usize, Staged<'a>)>,
        launcher: &mut Launcher,
    ) -> Result<()> {
        let windows = self.windows(piece)?;
        let on_host = |index: usize, window: &Window| {
            let (Argument { memory: Memory::Host { data, dtype }, strides }, (offset, shape)) =
                (&self.arguments[index], self.part(index, piece, window))
            else {
                return None;
            };
            Some(Strided { data: data.wrapping_offset(offset), dtype: *dtype, shape, strides: strides.clone() })
        };
        staged.retain(|(index, kept)| {
            windows.iter().any(|window| on_host(*index, window).as_ref() == Some(&kept.source))
        });
        let mut arguments = Vec::new();
        for (window, (index, argument)) in
            windows.iter().flat_map(|it| std::iter::repeat(it).zip(self.arguments.iter().enumerate()))
        {
            let ((offset, shape), source) = (self.part(index, piece, window), on_host(index, window));
            let known = staged.iter().find(|(own, kept)| *own == index && source.as_ref() == Some(&kept.source));
            let placed = match (&argument.memory, known, source.clone()) {
                (Memory::Device { buffer, offset: origin }, ..) => {
                    let (offset, strides) = (origin.wrapping_add_signed(offset as i64), argument.strides.clone());
                    Placed { buffer: buffer.clone(), offset, strides }
                }
                (_, Some((_, kept)), _) => kept.placed.clone(),
                (_, None, source) => {
                    // SAFETY: as for `run`.
                    let new = unsafe { self.stage(index, source.expect("it is on the host"))? };
                    let placed = new.placed.clone();
                    staged.push((index, new));
                    placed
                }
            };
            arguments.push(self.bind(index, placed, &shape, piece.len(), window));
        }
        let (cut, ranges) =
            (windows[0].as_ref().map(|it| it.0), windows.iter().map(|it| it.clone().map_or(0..0, |it| it.1)));
        launcher
            .run(&Vec::from_iter(piece.iter().map(Range::len)), &Parts { cut, ranges: ranges.collect(), arguments })?;
        for (_, Staged { source, placed, .. }) in
            staged.iter().filter(|(index, _)| self.program.signature.arguments[*index].role != Role::Input)
        {
            launcher.check()?;
            // SAFETY: as for `run`.
            unsafe { self.device.read_into(&placed.buffer, placed.offset, source)? };
        }
        Ok(())
    }

    /// An argument's part of a piece: its offset in bytes, and its shape, which is 1 where it is broadcast.
    fn part(&self, index: usize, piece: &Piece, window: &Window) -> (isize, Vec<usize>) {
        let strides = &self.arguments[index].strides;
        let outer = piece.iter().zip(strides).map(|(range, &stride)| if stride == 0 { 0..1 } else { range.clone() });
        let ranges = Vec::from_iter(outer.chain(self.core(index, window)));
        let moves = ranges.iter().zip(strides).map(|(range, stride)| stride.wrapping_mul(range.start as isize));
        (moves.fold(0, isize::wrapping_add), ranges.iter().map(Range::len).collect())
    }

    /// The range of each axis of an argument's core.
    fn core(&self, index: usize, window: &Window) -> impl Iterator<Item = Range<usize>> {
        self.program.signature.arguments[index].core.iter().map(move |&dimension| match window {
            Some((cut, range)) if *cut == dimension => range.clone(),
            _ => 0..self.sizes[dimension],
        })
    }

    /// Outputs are staged in C order.
    unsafe fn stage(&self, index: usize, source: Strided) -> Result<Staged<'a>> {
        let (device, dtype, role) =
            (self.device, self.program.dtypes[index], self.program.signature.arguments[index].role);
        let Some(bytes) = source.in_any_order().filter(|_| role == Role::Input && source.dtype == dtype) else {
            let placed = match role {
                Role::Result => device.place_zeros(dtype, &source.shape)?,
                // SAFETY: as for `run`.
                _ => unsafe { device.place_copy(&source, dtype)? },
            };
            return Ok(Staged { source, placed, borrower: None });
        };
        let window = (bytes.addr() as u64 % device.0.alignment + bytes.len() as u64).next_multiple_of(UNIT);
        let is_worth_sharing = bytes.len() >= FEWEST_SHARED_BYTES
            && bytes.addr().is_multiple_of(dtype.size())
            && window <= device.description().binding_bytes;
        // SAFETY: as for `run`, and dropping what is staged destroys a buffer that borrows the bytes.
        unsafe {
            let imported = if is_worth_sharing { device.import(bytes, Box::new(())) } else { None };
            let borrower = imported.is_some().then_some(device);
            let (buffer, offset) = imported.map_or_else(|| device.buffer_of(&*bytes).map(|buffer| (buffer, 0)), Ok)?;
            Ok(Staged { placed: Placed { buffer, offset, strides: source.strides.clone() }, source, borrower })
        }
    }

    fn bind(&self, index: usize, placed: Placed, shape: &[usize], rank: usize, window: &Window) -> Bound {
        let Placed { buffer, offset, strides } = placed;
        let (reach, element) = (self.reach(index, offset, shape, &strides), self.program.dtypes[index].size());
        let in_elements = |(axis, (&size, &stride)): (usize, (&usize, &isize))| match size {
            0 | 1 if axis < rank => 0,
            // Any stride would do, and this one suits a fast path.
            0 | 1 => shape[axis + 1..].iter().fold(1usize, |stride, &size| stride.wrapping_mul(size)) as u32,
            _ => (stride / element as isize) as u32,
        };
        let strides = Vec::from_iter(shape.iter().zip(&strides).enumerate().map(in_elements));
        let skipped = self
            .core(index, window)
            .zip(&strides[rank..])
            .map(|(range, stride)| stride.wrapping_mul(range.start as u32));
        let start = skipped.fold(((offset - reach.start) / element as u64) as u32, u32::wrapping_sub);
        Bound { buffer, start, window: reach, strides }
    }

    /// The bytes of a buffer that a binding needs in order to reach these elements.
    fn reach(&self, index: usize, offset: u64, shape: &[usize], strides: &[isize]) -> Range<u64> {
        if shape.contains(&0) {
            return 0..UNIT;
        }
        let Range { start, end } = span(self.program.dtypes[index], shape, strides);
        let start = offset.wrapping_add(start as u64);
        start - start % self.device.0.alignment..(offset + end as u64).next_multiple_of(UNIT)
    }
}

fn halves(piece: Piece, axis: usize) -> [Piece; 2] {
    let Range { start, end } = piece[axis];
    let half = (end - start) / 2;
    let middle = start + if half > GRAIN { half.next_multiple_of(GRAIN) } else { half };
    [start..middle, middle..end].map(|range| {
        let mut part = piece.clone();
        part[axis] = range;
        part
    })
}
