//! The files under `gpu/`, and what the manifest says of them.

use kernelrt::spec::{Kernel, Launch, Loop, Rules, Shader};
use serde_json::{Map, Value, json};

use super::File;
use super::names::Names;

/// A file system takes names of up to 255 bytes.
const STEM_BYTES: usize = 200;
/// The extension of a file of constants, and its key among the files.
const CONSTANTS: &str = "constants";

/// Which shaders of a loop. Those of one version share their launches and constants.
#[derive(Clone, Copy)]
pub(super) enum Version {
    Usual,
    Precise,
}

impl Version {
    fn of(self, one_loop: &Loop) -> &[Shader] {
        match self {
            Version::Usual => &one_loop.shaders,
            Version::Precise => one_loop.precise.as_slice(),
        }
    }

    fn path(self, kernel: &Kernel, one_loop: &Loop, extension: &str, names: &Names) -> String {
        let mut stem = names.loop_symbol(kernel, one_loop);
        if stem.len() > STEM_BYTES {
            let hash = stem.bytes().fold(0u64, |hash, byte| hash.wrapping_mul(257).wrapping_add(byte.into()));
            stem = format!("{}_{hash:016x}", &stem[..stem.floor_char_boundary(STEM_BYTES)]);
        }
        format!("gpu/{stem}{}.{extension}", if matches!(self, Version::Precise) { ".precise" } else { "" })
    }
}

pub(super) fn files(kernels: &[Kernel], names: &Names) -> Vec<File> {
    let mut files = Vec::new();
    for (kernel, one_loop) in kernels.iter().flat_map(|kernel| kernel.loops.iter().map(move |it| (kernel, it))) {
        for version in [Version::Usual, Version::Precise] {
            let file = |extension, bytes: &[u8]| File {
                name: version.path(kernel, one_loop, extension, names),
                bytes: bytes.into(),
            };
            files.extend(version.of(one_loop).iter().map(|shader| file(shader.language.name(), &shader.code)));
            if owner_of_constants(kernel, one_loop, version)
                .is_some_and(|owner| std::ptr::eq(&kernel.loops[owner], one_loop))
            {
                files.push(file(CONSTANTS, &version.of(one_loop)[0].constants));
            }
        }
    }
    files
}

/// The first of a kernel's loops whose shaders have the same constants as this one's, if it has any.
pub(super) fn owner_of_constants(kernel: &Kernel, one_loop: &Loop, version: Version) -> Option<usize> {
    let constants = &version.of(one_loop).first().filter(|shader| !shader.constants.is_empty())?.constants;
    kernel.loops.iter().position(|other| version.of(other).first().is_some_and(|shader| shader.constants == *constants))
}

/// None if the loop has no shader.
pub(super) fn describe(kernel: &Kernel, one_loop: &Loop, names: &Names) -> Option<Value> {
    let mut usual = describe_version(kernel, one_loop, Version::Usual, names)?;
    if let Some(precise) = describe_version(kernel, one_loop, Version::Precise, names) {
        usual["precise"] = precise;
    }
    Some(usual)
}

pub(super) fn launch(Launch { entry_points, workgroup_size, rules, cuts }: &Launch) -> Value {
    let mut entry = json!({"entry_points": entry_points, "workgroup_size": workgroup_size, "cuts": cuts});
    Rules::<()>::NAMES.into_iter().zip(rules.all()).for_each(|(name, formula)| entry[name] = json!(formula.0));
    entry
}

fn describe_version(kernel: &Kernel, one_loop: &Loop, version: Version, names: &Names) -> Option<Value> {
    let Shader { float64, scratch, launches, .. } = version.of(one_loop).first()?;
    let file = |one_loop, extension: &str| (extension.into(), version.path(kernel, one_loop, extension, names).into());
    let code = version.of(one_loop).iter().map(|shader| file(one_loop, shader.language.name()));
    let constants = owner_of_constants(kernel, one_loop, version).map(|owner| file(&kernel.loops[owner], CONSTANTS));
    Some(json!({
        "files": Map::from_iter(code.chain(constants)),
        "float64": float64,
        "scratch": scratch,
        "launches": Vec::from_iter(launches.iter().map(launch)),
    }))
}
