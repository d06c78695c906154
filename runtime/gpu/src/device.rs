//! An open GPU, and its failures as errors.

use std::fmt::{self, Display};
use std::sync::{Arc, Mutex, OnceLock};

use kernelrt::spec::Language;
use kernelrt::{Error, Result};
use wgpu::{ErrorFilter, Features};

use crate::launch::Workspace;
use crate::ledger::Ledger;
use crate::pool::Pool;
use crate::program::Programs;
use crate::receipts::Receipts;
use crate::{Description, adapter, share};

/// An open GPU, with the pipelines that it has compiled. Clones share them, and any thread may use one.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Open>);

pub(crate) struct Open {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    description: Description,
    /// Those that it runs, from the one that it prefers.
    pub languages: Vec<Language>,
    pub has_subgroups: bool,
    /// What the host's memory is shared in, if it is.
    pub page_size: Option<usize>,
    /// Its driver pins the pages that it shares, for writing.
    pub pins_pages: bool,
    /// What the start of a binding is a multiple of.
    pub alignment: u64,
    pub programs: Programs,
    /// Those that no call is using.
    pub workspaces: Mutex<Vec<Workspace>>,
    pub pool: Mutex<Pool>,
    pub ledger: Mutex<Ledger>,
    /// Present if wgpu would not report work that was stopped.
    pub receipts: OnceLock<Receipts>,
    /// Why it was lost, once it is.
    lost: Arc<OnceLock<String>>,
}

/// For tests: makes a GPU act as a lesser one.
#[derive(Clone, Copy, Default)]
pub struct Restrictions {
    /// As under Metal, submissions are then counted too.
    pub only_wgsl: bool,
    /// With `only_wgsl`: every launch is stopped just short of its end.
    pub stops_launches: bool,
    /// The same for every copy.
    pub stops_copies: bool,
    pub no_float64: bool,
    pub no_subgroups: bool,
    pub no_sharing: bool,
    /// It shares only the pages that hardware would.
    pub pins_pages: bool,
    pub binding_bytes: Option<u64>,
}

impl Device {
    /// Each GPU of this machine: discrete ones first, and those in software last.
    pub fn list() -> Vec<Description> {
        adapter::all().into_iter().map(|(_, description)| description).collect()
    }

    /// The GPU that `KERNELRT_GPU` [names](Device::open_named), or else the first.
    pub fn open() -> Result<Device> {
        Device::open_restricted(Restrictions::default())
    }

    /// `choice` is a digit, for a place in the [list](Device::list), or else part of a name.
    pub fn open_named(choice: &str) -> Result<Device> {
        Device::of(adapter::named(choice)?, Restrictions::default())
    }

    #[doc(hidden)]
    pub fn open_restricted(restrictions: Restrictions) -> Result<Device> {
        Device::of(adapter::default()?, restrictions)
    }

    pub fn description(&self) -> &Description {
        &self.0.description
    }

    /// The one language in which to compile shaders for this device alone.
    #[doc(hidden)]
    pub fn language(&self) -> Language {
        self.0.languages[0]
    }

    /// Returns once all calls so far have run, with the first failure among them that has not been reported.
    pub fn wait(&self) -> Result<()> {
        self.confirm()?;
        self.report(&[], true)
    }

    /// Returns once the queue is empty.
    pub(crate) fn drain(&self) -> Result<()> {
        // Where submissions are counted, the only upload that can be waiting is that of another thread's submission.
        self.checked("start its uploads", || self.0.receipts.get().is_none().then(|| self.0.queue.submit([])))?;
        // wgpu's own `poll` panics if the device is lost.
        let core = self.0.device.as_core().expect("the device is native");
        match core.poll(wgpu::wgt::PollType::wait_indefinitely()) {
            Ok(_) if self.0.lost.get().is_none() => Ok(()),
            outcome => {
                Err(self.failure("finish its work", outcome.err().map(|cause| cause.to_string()).unwrap_or_default()))
            }
        }
    }

    /// For tests: loses the device, as a reset of its driver would.
    #[doc(hidden)]
    pub fn lose(&self) {
        self.0.device.destroy();
    }

    fn of((adapter, mut description): (wgpu::Adapter, Description), restrictions: Restrictions) -> Result<Device> {
        let useful = Features::PASSTHROUGH_SHADERS | Features::SHADER_F64 | Features::SUBGROUP;
        let (required_features, required_limits) = (adapter.features() & useful, adapter.limits());
        let alignment = u64::from(required_limits.min_storage_buffer_offset_alignment).max(crate::transfer::UNIT);
        let wanted = wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let opened = share::open(&adapter, &wanted);
        let (device, queue) = opened.map_err(|cause| error!(Backend, "cannot open {}: {cause}", description.name))?;

        let lost = Arc::new(OnceLock::new());
        let record = lost.clone();
        device.set_device_lost_callback(move |reason, message| {
            record.get_or_init(|| if message.is_empty() { format!("{reason:?}").to_lowercase() } else { message });
        });

        let takes_spirv = description.api == "Vulkan" && required_features.contains(Features::PASSTHROUGH_SHADERS);
        let spirv = (takes_spirv && !restrictions.only_wgsl).then_some(Language::Spirv);
        description.has_float64 &= spirv.is_some() && !restrictions.no_float64;
        description.shares_memory &= !restrictions.no_sharing;
        description.binding_bytes = description.binding_bytes.min(restrictions.binding_bytes.unwrap_or(u64::MAX));
        let hides_stops = description.api == "Metal" || restrictions.only_wgsl;
        let device = Device(Arc::new(Open {
            device,
            queue,
            languages: spirv.into_iter().chain([Language::Wgsl]).collect(),
            has_subgroups: required_features.contains(Features::SUBGROUP) && !restrictions.no_subgroups,
            page_size: share::page_size(&adapter).filter(|_| description.shares_memory),
            pins_pages: description.api == "Vulkan" && (description.kind != "software" || restrictions.pins_pages),
            description,
            alignment,
            programs: Programs::default(),
            workspaces: Mutex::default(),
            pool: Mutex::default(),
            ledger: Mutex::default(),
            receipts: OnceLock::new(),
            lost,
        }));
        if hides_stops {
            let receipts = Receipts::new(&device, restrictions)?;
            device.0.receipts.get_or_init(|| receipts);
        }
        Ok(device)
    }

    /// Turns whatever wgpu reports during `work` into an error. Outside of this, a report is a panic.
    pub(crate) fn checked<T>(&self, action: impl Display, work: impl FnOnce() -> T) -> Result<T> {
        // One that was given up would still take work, and nothing would wait for it.
        if self.0.lost.get().is_some() {
            return Err(self.failure(action, ""));
        }
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.0.device.push_error_scope(filter));
        let made = work();
        let reports = Vec::from_iter(scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())));
        match reports.first() {
            _ if self.0.lost.get().is_some() => Err(self.failure(action, "")),
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(error!(Memory, "{} has no memory left to {action}", self.description().name))
            }
            Some(report) => Err(self.failure(action, report.to_string().trim())),
            None => Ok(made),
        }
    }

    /// Takes the device for lost from now on.
    pub(crate) fn give_up(&self, reason: &str) -> Error {
        self.0.lost.get_or_init(|| reason.into());
        self.failure("go on", reason)
    }

    /// The loss of the device, if it is lost, since that causes every other failure.
    pub(crate) fn failure(&self, action: impl Display, cause: impl Display) -> Error {
        let name = &self.description().name;
        match self.0.lost.get() {
            Some(reason) => error!(Backend, "{name} was lost, with all its arrays ({reason}); open it again"),
            None => error!(Backend, "{name} cannot {action}: {cause}"),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.description().name).finish()
    }
}
