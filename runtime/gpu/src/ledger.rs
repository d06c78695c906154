//! The failures of calls that nobody waited for.
//!
//! The status of such a call is copied to a page of the ledger, and the next wait or download reads all the pages. A failure
//! then passes to the arrays that the call wrote, and on through the calls that read those. So no thread gets a result
//! that came of one without being told.

use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, ThreadId};

use kernelrt::spec::Shader;
use kernelrt::{Error, Result};

use crate::program::Program;
use crate::{Device, lock};

/// The call after this many waits for them.
const CALLS: usize = 4096;
const PAGE_BYTES: usize = Shader::STATUS_BYTES as usize;

#[derive(Default)]
pub(crate) struct Ledger {
    /// One for each call.
    pages: Option<wgpu::Buffer>,
    calls: Vec<Deferred>,
    /// The work buffers whose status is still to be copied, each with its page. That goes with the next submission, since
    /// one of its own would double the cost of a small call.
    uncopied: Vec<(wgpu::Buffer, usize)>,
    /// The failures that no thread has been told of.
    untold: Vec<Arc<Fault>>,
}

struct Deferred {
    /// None if it has no status to read.
    program: Option<Arc<Program>>,
    caller: ThreadId,
    uses: Uses,
}

/// The device's arrays that a call reads, and those that it writes.
#[derive(Clone, Default)]
pub(crate) struct Uses {
    pub read: Vec<Health>,
    pub written: Vec<Health>,
}

/// The latest failure that an array and its views came of.
pub(crate) type Health = Arc<Mutex<Option<Arc<Fault>>>>;

pub(crate) struct Fault {
    error: Error,
    caller: ThreadId,
    told: Mutex<Vec<ThreadId>>,
}

impl Fault {
    fn is_known_to(&self, thread: ThreadId) -> bool {
        lock(&self.told).contains(&thread)
    }
}

/// The first failure behind some arrays that a thread does not know of.
fn news(arrays: &[Health], thread: ThreadId) -> Option<Arc<Fault>> {
    arrays.iter().find_map(|health| lock(health).clone().filter(|fault| !fault.is_known_to(thread)))
}

impl Ledger {
    /// It comes before anything else that uses those work buffers.
    pub fn copy_statuses(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let Some(pages) = &self.pages else { return };
        for (work, page) in self.uncopied.drain(..) {
            encoder.copy_buffer_to_buffer(&work, 0, pages, (page * PAGE_BYTES) as u64, PAGE_BYTES as u64);
        }
    }
}

impl Device {
    /// Hold it until what it recorded is submitted.
    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        lock(&self.0.ledger)
    }

    /// Notes a call that has been submitted, with the buffer that starts with its status if it may have failed.
    pub(crate) fn defer(&self, status: Option<(&Arc<Program>, &wgpu::Buffer)>, uses: Uses) -> Result<()> {
        let mut ledger = self.ledger();
        if ledger.calls.len() == CALLS {
            self.settle(&mut ledger)?;
        }
        if let Some((_, work)) = status {
            if ledger.pages.is_none() {
                ledger.pages = Some(self.allocate((CALLS * PAGE_BYTES) as u64)?);
            }
            let page = ledger.calls.len();
            ledger.uncopied.push((work.clone(), page));
        }
        if status.is_some() || !uses.written.is_empty() {
            let program = status.map(|(program, _)| program.clone());
            ledger.calls.push(Deferred { program, caller: thread::current().id(), uses });
        }
        Ok(())
    }

    /// Tells this thread of a failure behind some arrays, or else of one of its own calls. With `of_anyone`, those of
    /// other threads count too.
    pub(crate) fn report(&self, arrays: &[Health], of_anyone: bool) -> Result<()> {
        let (mut ledger, thread) = (self.ledger(), thread::current().id());
        self.settle(&mut ledger)?;
        let untold = || ledger.untold.iter().find(|fault| of_anyone || fault.caller == thread).cloned();
        let Some(fault) = news(arrays, thread).or_else(untold) else { return Ok(()) };
        lock(&fault.told).push(thread);
        ledger.untold.retain(|other| !Arc::ptr_eq(other, &fault));
        Err(fault.error.clone())
    }

    fn settle(&self, ledger: &mut Ledger) -> Result<()> {
        if !ledger.uncopied.is_empty() {
            self.submit("note a status", |encoder| ledger.copy_statuses(encoder))?;
        }
        let written = ledger.calls.iter().rposition(|call| call.program.is_some()).map_or(0, |last| last + 1);
        let mut pages = vec![[0; PAGE_BYTES]; written];
        if let Some(buffer) = ledger.pages.as_ref().filter(|_| written > 0) {
            self.read(buffer, 0, pages.as_flattened_mut())?;
        }
        for (n, Deferred { program, caller, uses }) in std::mem::take(&mut ledger.calls).into_iter().enumerate() {
            // What goes wrong on the results of a failure is only its echo.
            let fault = news(&uses.read, caller).or_else(|| {
                let program = program?;
                let error = program.in_deferred_call(program.failure(self, &pages[n])?.error);
                let fault = Arc::new(Fault { error, caller, told: Mutex::default() });
                ledger.untold.push(fault.clone());
                Some(fault)
            });
            uses.written.iter().filter(|_| fault.is_some()).for_each(|health| lock(health).clone_from(&fault));
        }
        Ok(())
    }
}
