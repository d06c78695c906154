//! `kernelc devices`

use kernelrt::abi::Variant;
use kernelrt_gpu::{Description, Device};

use crate::console::{self, Result};

/// List the variants that this CPU runs, and the GPUs.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Devices;

const EXAMPLES: &str = "\
`--backend gpu` takes GPU 0, unless KERNELRT_GPU is another's number or part of its name.

Examples:
  kernelc devices
  KERNELRT_GPU=1 kernelc run kernels.k abs x.npy --backend gpu";

impl Devices {
    pub fn run(self) -> Result<()> {
        let variants = Vec::from_iter(Variant::ALL.into_iter().filter(|it| it.is_supported()).map(Variant::name));
        let gpus = String::from_iter(Device::list().iter().enumerate().map(|(place, gpu)| describe(place, gpu)));
        let gpus = if gpus.is_empty() { "GPU: none\n" } else { &gpus };
        console::print(&console::printable(&format!("CPU: {}\n{gpus}", variants.join(", "))))
    }
}

fn describe(place: usize, gpu: &Description) -> String {
    let Description { name, kind, api, driver, .. } = gpu;
    let answer = |is_so| if is_so { "yes" } else { "no" };
    let facts = [
        ("kind", kind.to_string()),
        ("driver", format!("{api} {driver}")),
        ("float64", answer(gpu.has_float64).into()),
        ("shares memory", answer(gpu.shares_memory).into()),
        ("largest core", format!("{} MiB", gpu.binding_bytes >> 20)),
        ("largest array", format!("{} MiB", gpu.array_bytes >> 20)),
    ];
    let facts = facts.into_iter().chain(gpu.defect.map(|defect| ("defect", defect.into())));
    format!(
        "GPU {place}: {name}\n{}",
        String::from_iter(facts.map(|(fact, value)| format!("  {fact:14} {}\n", value.trim())))
    )
}
