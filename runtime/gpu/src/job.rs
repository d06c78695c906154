//! Runs a loop over dense arguments: cuts it into pieces that fit a binding, and moves the host's part of each.

use std::ops::Range;

use kernelrt::spec::{Role, Shader};
use kernelrt::{DType, Kernel, Result, offload};

use crate::host::Strided;
use crate::launch::{Bound, Launcher};
use crate::program::Program;
use crate::transfer::{Placed, UNIT};
use crate::{Array, Device};

/// The most that a piece moves for one argument, if it can be cut further.
const PIECE_BYTES: u64 = 128 << 20;
/// Below this, copying an input costs less than pinning its pages.
const FEWEST_SHARED_BYTES: usize = 1 << 20;
/// Long axes are cut at multiples of this, which keeps each piece aligned for a shader's fast path.
const GRAIN: usize = 256;

pub(crate) struct Job<'a> {
    pub device: &'a Device,
    pub kernel: Kernel<'a>,
    pub program: &'a Program,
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
            _ = device.wait();
            self.placed.buffer.destroy();
        }
    }
}

impl<'a> Job<'a> {
    /// # Safety
    /// With this outer shape, the arguments on the host are readable, and writable if they are outputs. Writing an
    /// output at some positions changes no other argument at the others.
    pub unsafe fn run(&self, shape: &[usize]) -> Result<()> {
        if shape.contains(&0) {
            return Ok(());
        }
        if let Some(dimension) = self.sizes.iter().position(|&size| size >= Shader::SIZE_LIMIT as usize) {
            let (name, size) = (&self.program.signature.dimensions[dimension].text, self.sizes[dimension]);
            bail!(Overflow, "{name} is {size}, and on a GPU a core dimension is below {}", Shader::SIZE_LIMIT);
        }
        let mut launcher = Launcher::new(self.device, self.kernel, self.program, self.sizes)?;
        // An input that is broadcast across pieces is staged once.
        let mut staged = Vec::from_iter(self.arguments.iter().map(|_| None));
        let mut pending = vec![Piece::from_iter(shape.iter().map(|&size| 0..size))];
        while let Some(piece) = pending.pop() {
            match self.axis_to_cut(&piece)? {
                Some(axis) => pending.extend(halves(piece, axis).into_iter().rev()),
                // SAFETY: the caller's promise.
                None => unsafe { self.run_piece(&piece, &mut staged, &mut launcher)? },
            }
        }
        launcher.finish()
    }

    /// None if the piece can run as it is.
    fn axis_to_cut(&self, piece: &Piece) -> Result<Option<usize>> {
        let most = self.device.description().binding_bytes;
        for (index, argument) in self.arguments.iter().enumerate() {
            let (offset, shape) = self.part(index, piece);
            let (bytes, wanted) = match argument.memory {
                Memory::Host { .. } => {
                    let element = self.program.dtypes[index].size() as u64;
                    (
                        shape.iter().fold(element, |bytes, &size| bytes.saturating_mul(size as u64)),
                        most.min(PIECE_BYTES),
                    )
                }
                Memory::Device { offset: origin, .. } => {
                    let window =
                        self.window(index, origin.wrapping_add_signed(offset as i64), &shape, &argument.strides);
                    (window.end - window.start, most)
                }
            };
            let axis = (0..piece.len())
                .filter(|&axis| shape[axis] > 1)
                .max_by_key(|&axis| argument.strides[axis].unsigned_abs());
            if bytes > wanted && axis.is_some() {
                return Ok(axis);
            } else if bytes > most {
                let (label, name) = (offload::label(self.kernel, index), &self.device.description().name);
                let advice = "a call is split only along its outer dimensions, so pass shorter cores or use the CPU";
                bail!(Memory, "one core of {label} takes {bytes} bytes, and {name} binds at most {most}; {advice}");
            }
        }
        let positions: usize = piece.iter().map(Range::len).product();
        Ok(piece.iter().position(|range| range.len() > 1).filter(|_| positions > Shader::SIZE_LIMIT as usize))
    }

    unsafe fn run_piece(
        &self,
        piece: &Piece,
        staged: &mut [Option<Staged<'a>>],
        launcher: &mut Launcher,
    ) -> Result<()> {
        let mut bound = Vec::new();
        for (index, (argument, staged)) in self.arguments.iter().zip(&mut *staged).enumerate() {
            let ((offset, shape), strides) = (self.part(index, piece), argument.strides.clone());
            let placed = match &argument.memory {
                Memory::Device { buffer, offset: origin } => {
                    Placed { buffer: buffer.clone(), offset: origin.wrapping_add_signed(offset as i64), strides }
                }
                &Memory::Host { data, dtype } => {
                    let source = Strided { data: data.wrapping_offset(offset), dtype, shape: shape.clone(), strides };
                    let kept = staged.take().filter(|kept| kept.source == source);
                    // SAFETY: as for `run`.
                    staged.insert(kept.map_or_else(|| unsafe { self.stage(index, source) }, Ok)?).placed.clone()
                }
            };
            bound.push(self.bind(index, placed, &shape, piece.len()));
        }
        launcher.run(&Vec::from_iter(piece.iter().map(Range::len)), &bound)?;
        for (staged, _) in staged.iter().zip(&self.program.signature.arguments).filter(|(_, it)| it.role != Role::Input)
        {
            if let Some(Staged { source, placed, .. }) = staged {
                launcher.check()?;
                // SAFETY: as for `run`.
                unsafe { self.device.read_into(&placed.buffer, placed.offset, source)? };
            }
        }
        Ok(())
    }

    /// An argument's part of a piece: its offset in bytes, and its shape, which is 1 where it is broadcast.
    fn part(&self, index: usize, piece: &Piece) -> (isize, Vec<usize>) {
        let outer = || piece.iter().zip(&self.arguments[index].strides);
        let core = self.program.signature.arguments[index].core.iter().map(|&dimension| self.sizes[dimension]);
        let offset = outer()
            .fold(0isize, |offset, (range, stride)| offset.wrapping_add(stride.wrapping_mul(range.start as isize)));
        (offset, outer().map(|(range, &stride)| if stride == 0 { 1 } else { range.len() }).chain(core).collect())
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

    fn bind(&self, index: usize, Placed { buffer, offset, strides }: Placed, shape: &[usize], rank: usize) -> Bound {
        let (window, element) = (self.window(index, offset, shape, &strides), self.program.dtypes[index].size());
        let in_elements = |(axis, (&size, &stride)): (usize, (&usize, &isize))| match size {
            0 | 1 if axis < rank => 0,
            // Any stride would do, and this one suits a fast path.
            0 | 1 => shape[axis + 1..].iter().fold(1usize, |stride, &size| stride.wrapping_mul(size)) as u32,
            _ => (stride as usize / element) as u32,
        };
        let strides = shape.iter().zip(&strides).enumerate().map(in_elements).collect();
        Bound { buffer, start: ((offset - window.start) / element as u64) as u32, window, strides }
    }

    /// The bytes of a buffer that a binding needs in order to reach these elements.
    fn window(&self, index: usize, offset: u64, shape: &[usize], strides: &[isize]) -> Range<u64> {
        if shape.contains(&0) {
            return 0..UNIT;
        }
        let last: u64 =
            shape.iter().zip(strides).map(|(&size, &stride)| (size as u64 - 1) * stride.unsigned_abs() as u64).sum();
        let end = offset + last + self.program.dtypes[index].size() as u64;
        offset - offset % self.device.0.alignment..end.next_multiple_of(UNIT)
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
