//! Allocation that fails with an error and never aborts.

use alloc::alloc::{Layout, alloc, alloc_zeroed, dealloc};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use crate::{Error, Result};

/// Bytes on the heap, aligned to a cache line.
pub(crate) struct Buffer {
    allocation: NonNull<u8>,
    len: usize,
}

// SAFETY: a buffer owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    pub const ALIGNMENT: usize = 64;

    pub fn new(len: usize, zeroed: bool) -> Result<Buffer> {
        let allocation = Buffer::layout(len).and_then(|layout| {
            // SAFETY: the layout is never empty.
            NonNull::new(unsafe { if zeroed { alloc_zeroed(layout) } else { alloc(layout) } })
        });
        let Some(allocation) = allocation else { bail!(Memory, "cannot allocate {len} bytes") };
        advise_huge_pages(allocation.as_ptr(), len);
        Ok(Buffer { allocation, len })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.allocation.as_ptr().map_addr(|address| address.next_multiple_of(Buffer::ALIGNMENT))
    }

    /// Aligning by hand lets `calloc` hand over fresh pages without writing to them.
    fn layout(len: usize) -> Option<Layout> {
        Layout::from_size_align(len.checked_add(Buffer::ALIGNMENT)?, 1).ok()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(layout) = Buffer::layout(self.len) {
            // SAFETY: allocated in `new` with this layout.
            unsafe { dealloc(self.allocation.as_ptr(), layout) }
        }
    }
}

/// Faulting in a large result one small page at a time takes longer than most kernels do.
#[cfg(all(target_os = "linux", not(miri)))]
fn advise_huge_pages(start: *mut u8, len: usize) {
    unsafe extern "C" {
        fn madvise(address: *mut u8, len: usize, advice: i32) -> i32;
    }
    const MADV_HUGEPAGE: i32 = 14;
    const HUGE_PAGE: usize = 2 << 20;
    if len >= 2 * HUGE_PAGE {
        let skipped = start.align_offset(HUGE_PAGE);
        // SAFETY: the range is inside the allocation, and advice changes no contents.
        unsafe { madvise(start.add(skipped), (len - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE) };
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
fn advise_huge_pages(_: *mut u8, _: usize) {}

/// Room for a short list: on the stack up to `N` items, which are not initialised until they are asked for.
pub(crate) struct Room<T, const N: usize> {
    inline: MaybeUninit<[T; N]>,
    spilled: Vec<T>,
}

impl<T: Copy, const N: usize> Room<T, N> {
    #[inline(always)]
    pub fn new() -> Self {
        Room { inline: MaybeUninit::uninit(), spilled: Vec::new() }
    }

    #[inline(always)]
    pub fn try_fill(&mut self, len: usize, mut item: impl FnMut(usize) -> Result<T>) -> Result<&mut [T]> {
        let start = if len <= N {
            self.inline.as_mut_ptr().cast::<T>()
        } else {
            reserve(&mut self.spilled, len)?;
            self.spilled.as_mut_ptr()
        };
        // SAFETY: `start` has room for `len` items, and each is written before the slice is made.
        unsafe {
            for index in 0..len {
                start.add(index).write(item(index)?);
            }
            Ok(core::slice::from_raw_parts_mut(start, len))
        }
    }

    #[inline(always)]
    pub fn fill(&mut self, len: usize, mut item: impl FnMut(usize) -> T) -> Result<&mut [T]> {
        self.try_fill(len, |index| Ok(item(index)))
    }
}

#[inline]
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<()> {
    list.try_reserve(more).map_err(|_| Error::out_of_memory())
}

pub(crate) fn push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    reserve(list, 1)?;
    list.push(item);
    Ok(())
}

pub(crate) fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let (items, mut list) = (items.into_iter(), Vec::new());
    reserve(&mut list, items.size_hint().0)?;
    for item in items {
        push(&mut list, item)?;
    }
    Ok(list)
}

pub(crate) fn boxed<T>(value: T) -> Result<Box<T>> {
    const { assert!(size_of::<T>() > 0) };
    // SAFETY: the layout is not empty, and it is the one that `Box` frees with.
    unsafe {
        let place = NonNull::new(alloc(Layout::new::<T>())).ok_or_else(Error::out_of_memory)?.cast::<T>();
        place.write(value);
        Ok(Box::from_raw(place.as_ptr()))
    }
}

pub(crate) fn try_collect<T>(items: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut list = Vec::new();
    for item in items {
        push(&mut list, item?)?;
    }
    Ok(list)
}
