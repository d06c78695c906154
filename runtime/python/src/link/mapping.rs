//! Pages that are written first, and then run.

use std::io;

pub struct Mapping {
    start: *mut u8,
    size: usize,
}

impl Mapping {
    pub fn new(size: usize) -> io::Result<Mapping> {
        let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the system chooses an unused address.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), size, access, kind, -1, 0) };
        if start == libc::MAP_FAILED {
            Err(io::Error::last_os_error())
        } else {
            Ok(Mapping { start: start.cast(), size })
        }
    }

    pub fn start(&self) -> *const u8 {
        self.start
    }

    /// Not to be written after `make_executable`.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is this long, and starts as zeros.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.size) }
    }

    pub fn make_executable(&mut self, size: usize) -> io::Result<()> {
        // Linux does this when a page first becomes executable.
        #[cfg(target_vendor = "apple")]
        // SAFETY: the range is part of the mapping.
        unsafe {
            unsafe extern "C" {
                fn sys_icache_invalidate(start: *mut u8, size: usize);
            }
            sys_icache_invalidate(self.start, size);
        }
        // SAFETY: the range is part of the mapping, and nothing borrows it.
        let status = unsafe { libc::mprotect(self.start.cast(), size, libc::PROT_READ | libc::PROT_EXEC) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: whatever calls the code keeps its `Linked` alive.
        unsafe { libc::munmap(self.start.cast(), self.size) };
    }
}

pub fn page_size() -> usize {
    // SAFETY: it has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
