//! Scratch memory that is kept to be used again: by one thread during a call, or by the caller between calls.

use core::{fmt, ptr};

use crate::memory::Buffer;
use crate::sys::Mutex;

/// Scratch memory that calls leave for later ones, so that they need not allocate it again. It grows to what they
/// need, and any number of them may share it, on any threads. Give it to [`Options`](crate::Options::workspace).
#[derive(Default)]
pub struct Workspace {
    blocks: Mutex<Blocks>,
    most_bytes: Option<usize>,
}

impl Workspace {
    pub fn new() -> Workspace {
        Workspace::default()
    }

    /// One that keeps no more than this between calls. It frees its largest blocks first.
    pub fn of_at_most(bytes: usize) -> Workspace {
        Workspace { blocks: Mutex::default(), most_bytes: Some(bytes) }
    }

    /// As [`Blocks::take`] and then [`Blocks::replace`], for a thread that has some blocks already.
    pub(super) fn lend(&self, own: &mut Blocks, bytes: usize) -> *mut u8 {
        own.take(bytes).unwrap_or_else(|| {
            let mut all = self.blocks.lock();
            own.move_to(&mut all);
            all.take(bytes).unwrap_or_else(|| all.replace(bytes))
        })
    }

    pub(super) fn keep(&self, blocks: &mut Blocks) {
        if !blocks.0.is_null() {
            let mut all = self.blocks.lock();
            blocks.move_to(&mut all);
            self.most_bytes.inspect(|&bytes| all.shorten(bytes));
        }
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workspace").finish_non_exhaustive()
    }
}

/// A list of blocks that nothing is using, from the smallest.
#[derive(Default)]
pub(super) struct Blocks(*mut Block);

// SAFETY: the list owns its blocks.
unsafe impl Send for Blocks {}

/// Stands in the first cache line of its own buffer, before the bytes that the loop gets.
struct Block {
    buffer: Buffer,
    next: *mut Block,
}

impl Blocks {
    /// The memory of the smallest block that has this many bytes, which leaves the list.
    pub fn take(&mut self, bytes: usize) -> Option<*mut u8> {
        let link = self.link_to(bytes.checked_add(Buffer::ALIGNMENT)?);
        // SAFETY: a link is null or leads to a block, whose buffer goes on after its first cache line.
        unsafe { (!link.is_null()).then(|| ptr::replace(link, (**link).next).cast::<u8>().add(Buffer::ALIGNMENT)) }
    }

    /// The memory of a new block, or null. It replaces a smaller one, so there are never more than were in use at once.
    pub fn replace(&mut self, bytes: usize) -> *mut u8 {
        self.free_one();
        let Some(Ok(buffer)) = bytes.checked_add(Buffer::ALIGNMENT).map(|len| Buffer::new(len, false)) else {
            return ptr::null_mut();
        };
        let start = buffer.as_ptr();
        // SAFETY: the buffer is aligned, and has a cache line before those bytes.
        unsafe {
            start.cast::<Block>().write(Block { buffer, next: ptr::null_mut() });
            start.add(Buffer::ALIGNMENT)
        }
    }

    /// # Safety
    /// `memory` came from `take` or `replace` of any list, and is no longer used.
    pub unsafe fn put(&mut self, memory: *mut u8) {
        // SAFETY: the caller's promise, so a block stands before it.
        unsafe {
            let block = memory.sub(Buffer::ALIGNMENT).cast::<Block>();
            let link = self.link_to((*block).buffer.len());
            (*block).next = core::mem::replace(link, block);
        }
    }

    /// The link to the first block whose buffer has this length or more, or else the null at the end.
    fn link_to(&mut self, len: usize) -> &mut *mut Block {
        let mut link = &mut self.0;
        // SAFETY: a link is null or leads to a block of this list.
        while let Some(block) = unsafe { link.as_mut() }.filter(|block| block.buffer.len() < len) {
            link = &mut block.next;
        }
        link
    }

    /// Frees what follows the blocks that fit in so many bytes.
    fn shorten(&mut self, mut bytes: usize) {
        let mut link = &mut self.0;
        // SAFETY: a link is null or leads to a block of this list.
        while let Some(block) = unsafe { link.as_mut() }.filter(|block| block.buffer.len() <= bytes) {
            bytes -= block.buffer.len();
            link = &mut block.next;
        }
        drop(Blocks(core::mem::take(link)));
    }

    fn move_to(&mut self, other: &mut Blocks) {
        while let Some(memory) = self.take(0) {
            // SAFETY: it has just been taken.
            unsafe { other.put(memory) };
        }
    }

    fn free_one(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the block leaves the list, and is moved out of its buffer before that is dropped.
            self.0 = unsafe { self.0.read() }.next;
        }
    }
}

impl Drop for Blocks {
    #[inline]
    fn drop(&mut self) {
        while !self.0.is_null() {
            self.free_one();
        }
    }
}
