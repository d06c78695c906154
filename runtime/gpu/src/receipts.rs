//! Submits work, and notices any that did not run to its end.
//!
//! Metal stops a command buffer that keeps the display waiting or lacks memory, and wgpu takes that for success. The
//! uploads, the copies and the dispatches of a submission are a command buffer each. So the first two end by setting a
//! flag, and the third with a dispatch that counts the submission if both are set. The host compares that count with its
//! own before it trusts any result.

use std::sync::Mutex;

use kernelrt::Result;

use crate::transfer::UNIT;
use crate::{Device, Restrictions, lock};

const COUNT: &str = "
    struct Receipts { finished: u32, uploaded: u32, copied: u32 }
    @group(0) @binding(0) var<storage, read_write> receipts: Receipts;
    @compute @workgroup_size(1) fn count() {
        receipts = Receipts(receipts.finished + (receipts.uploaded & receipts.copied), 0u, 0u);
    }
";
const UPLOADED: u64 = 4;
const COPIED: u64 = 8;
const SET: [u8; 4] = 1u32.to_le_bytes();

pub(crate) struct Receipts {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
    words: wgpu::Buffer,
    /// Starts with [`SET`].
    set: wgpu::Buffer,
    /// Locked while something is submitted or the counts are compared, so that both are of the same submissions.
    submissions: Mutex<Submissions>,
    restrictions: Restrictions,
}

#[derive(Default)]
struct Submissions {
    made: u32,
    confirmed: u32,
}

impl Receipts {
    pub fn new(device: &Device, restrictions: Restrictions) -> Result<Receipts> {
        let (raw, words, set) = (&device.0.device, device.allocate(UNIT)?, device.buffer_of(&SET)?);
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
                entries: &[wgpu::BindGroupEntry { binding: 0, resource: words.as_entire_binding() }],
            });
            Receipts { pipeline, group, words, set, submissions: Mutex::default(), restrictions }
        })
    }
}

impl Device {
    /// Queues an upload. It runs with the next submission, unless it must be counted.
    pub(crate) fn write(&self, action: &str, upload: impl FnOnce(&wgpu::Queue)) -> Result<()> {
        match self.0.receipts.get() {
            Some(_) => self.submit(action, |_| upload(&self.0.queue)),
            None => self.checked(action, || upload(&self.0.queue)),
        }
    }

    /// Submits some copies.
    pub(crate) fn submit(&self, action: &str, copy: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<()> {
        self.submit_counted(action, copy, None::<fn(&mut wgpu::ComputePass)>)
    }

    /// Submits some copies, and then a pass of dispatches.
    pub(crate) fn submit_launch(
        &self,
        copy: impl FnOnce(&mut wgpu::CommandEncoder),
        dispatch: impl FnOnce(&mut wgpu::ComputePass),
    ) -> Result<()> {
        self.submit_counted("launch the shader", copy, Some(dispatch))
    }

    fn submit_counted(
        &self,
        action: &str,
        copy: impl FnOnce(&mut wgpu::CommandEncoder),
        dispatch: Option<impl FnOnce(&mut wgpu::ComputePass)>,
    ) -> Result<()> {
        let receipts = self.0.receipts.get();
        let submissions = receipts.map(|it| lock(&it.submissions));
        self.submit_uncounted(action, |encoder| {
            let is_launch = dispatch.is_some();
            copy(encoder);
            if let Some(Receipts { words, set, restrictions, .. }) = receipts {
                self.0.queue.write_buffer(words, UPLOADED, &SET);
                if is_launch || !restrictions.stops_copies {
                    encoder.copy_buffer_to_buffer(set, 0, words, COPIED, SET.len() as u64);
                }
            } else if !is_launch {
                return;
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            dispatch.into_iter().for_each(|dispatch| dispatch(&mut pass));
            if let Some(Receipts { pipeline, group, .. }) =
                receipts.filter(|it| !(is_launch && it.restrictions.stops_launches))
            {
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(1, 1, 1);
            }
        })?;
        if let Some(mut submissions) = submissions {
            submissions.made = submissions.made.wrapping_add(1);
        }
        Ok(())
    }

    fn submit_uncounted(&self, action: &str, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result<()> {
        self.checked(action, || {
            let mut encoder = self.0.device.create_command_encoder(&Default::default());
            record(&mut encoder);
            self.0.queue.submit([encoder.finish()]);
        })
    }

    /// Returns once all work so far has run. It loses the device if some was stopped, as Vulkan would.
    pub(crate) fn confirm(&self) -> Result<()> {
        let Some(receipts) = self.0.receipts.get() else { return self.drain() };
        let mut submissions = lock(&receipts.submissions);
        if submissions.confirmed == submissions.made {
            return self.drain();
        }
        // If this copy fails, it leaves a count of 0.
        let (staging, mut finished) = (self.staging(UNIT)?, [0; 4]);
        self.submit_uncounted("count its launches", |encoder| {
            encoder.copy_buffer_to_buffer(&receipts.words, 0, &staging, 0, UNIT)
        })?;
        self.fetch(&staging, 0, &mut finished)?;
        if u32::from_le_bytes(finished) != submissions.made {
            return Err(self.give_up("the system stopped a launch or a copy, perhaps for taking too long"));
        }
        submissions.confirmed = submissions.made;
        Ok(())
    }
}
