//! Notices a launch that did not run to its end.
//!
//! Metal stops a launch that keeps the display waiting, and wgpu takes that for success. So each launch ends with a
//! dispatch that counts it, and the host compares that count with its own before it trusts any result.

use std::sync::{Mutex, MutexGuard, PoisonError};

use kernelrt::Result;

use crate::Device;
use crate::transfer::UNIT;

const COUNT: &str = "
    @group(0) @binding(0) var<storage, read_write> finished: u32;
    @compute @workgroup_size(1) fn count() { finished += 1u; }
";

pub(crate) struct Receipts {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    finished: wgpu::Buffer,
    /// Locked while a launch is submitted or the counts are compared, so that both are of the same launches.
    launches: Mutex<Launches>,
    /// For tests: no launch reaches its end.
    are_withheld: bool,
}

#[derive(Default)]
struct Launches {
    submitted: u32,
    confirmed: u32,
}

impl Receipts {
    pub fn new(device: &Device, are_withheld: bool) -> Result<Receipts> {
        let (raw, finished) = (&device.0.device, device.allocate(UNIT)?);
        device.checked("count its launches", || {
            let source = wgpu::ShaderSource::Wgsl(COUNT.into());
            let pipeline = raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &raw.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            });
            let group = raw.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &pipeline.get_bind_group_layout(0),
                entries: &[wgpu::BindGroupEntry { binding: 0, resource: finished.as_entire_binding() }],
            });
            Receipts { pipeline, group, finished, launches: Mutex::default(), are_withheld }
        })
    }

    fn launches(&self) -> MutexGuard<'_, Launches> {
        self.launches.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Device {
    /// Submits some commands and then a pass of dispatches, which is counted if the device needs that.
    pub(crate) fn submit_launch(
        &self,
        prepare: impl FnOnce(&mut wgpu::CommandEncoder),
        dispatch: impl FnOnce(&mut wgpu::ComputePass),
    ) -> Result<()> {
        let receipts = self.0.receipts.get();
        let launches = receipts.map(Receipts::launches);
        self.submit("launch the shader", |encoder| {
            prepare(encoder);
            let mut pass = encoder.begin_compute_pass(&Default::default());
            dispatch(&mut pass);
            // Each pass is a command buffer of Metal's, and that is what it stops.
            if let Some(Receipts { pipeline, group, are_withheld: false, .. }) = receipts {
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(1, 1, 1);
            }
        })?;
        if let Some(mut launches) = launches {
            launches.submitted = launches.submitted.wrapping_add(1);
        }
        Ok(())
    }

    /// Loses the device if a launch was stopped, as Vulkan would.
    pub(crate) fn confirm_launches(&self) -> Result<()> {
        let Some(receipts) = self.0.receipts.get() else { return Ok(()) };
        let mut launches = receipts.launches();
        if launches.confirmed != launches.submitted {
            let mut finished = [0; 4];
            self.read_unconfirmed(&receipts.finished, 0, &mut finished)?;
            if u32::from_le_bytes(finished) != launches.submitted {
                return Err(self.give_up("the system stopped a launch, perhaps for taking too long"));
            }
            launches.confirmed = launches.submitted;
        }
        Ok(())
    }
}
