//! The files under `gpu/`, and what the manifest says of them.

use kernelrt::spec::{Kernel, Launch, Loop, Shader};
use serde_json::{Map, Value, json};

use super::File;
use super::names::Names;

/// A file system takes names of up to 255 bytes.
const STEM_BYTES: usize = 200;

pub(super) fn files(kernels: &[Kernel], names: &Names) -> Vec<File> {
    let loops = kernels.iter().flat_map(|kernel| kernel.loops.iter().map(move |one_loop| (kernel, one_loop)));
    let shaders = loops.flat_map(|(kernel, one_loop)| one_loop.shaders.iter().map(move |one| (kernel, one_loop, one)));
    shaders
        .map(|(kernel, one_loop, one)| File { name: path(kernel, one_loop, one, names), bytes: one.code.clone() })
        .collect()
}

/// None if the loop has no shader.
pub(super) fn describe(kernel: &Kernel, one_loop: &Loop, names: &Names) -> Option<Value> {
    let Shader { float64, scratch, launches, .. } = one_loop.shaders.first()?;
    let file = |shader: &Shader| (shader.language.name().into(), path(kernel, one_loop, shader, names).into());
    let launch = |Launch { entry_points, workgroup_size, min_core, max_positions, workgroups, positions }: &Launch| {
        json!({
            "entry_points": entry_points,
            "workgroup_size": workgroup_size,
            "min_core": min_core,
            "max_positions": max_positions,
            "workgroups": workgroups,
            "positions": positions,
        })
    };
    Some(json!({
        "files": Map::from_iter(one_loop.shaders.iter().map(file)),
        "float64": float64,
        "scratch": scratch,
        "launches": Vec::from_iter(launches.iter().map(launch)),
    }))
}

fn path(kernel: &Kernel, one_loop: &Loop, shader: &Shader, names: &Names) -> String {
    let mut stem = names.loop_symbol(kernel, one_loop);
    if stem.len() > STEM_BYTES {
        let hash = stem.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
        stem = format!("{}_{hash:016x}", &stem[..stem.floor_char_boundary(STEM_BYTES)]);
    }
    format!("gpu/{stem}.{}", shader.language.name())
}
