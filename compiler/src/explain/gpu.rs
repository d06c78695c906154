//! Which shaders a loop has.

use kernelrt::spec::{Launch, Shader};

use crate::driver::Omission;

/// A sentence for those that it has, and one for each that it lacks.
pub(super) fn shaders<'a>(shaders: &[Shader], omissions: impl Iterator<Item = &'a Omission>) -> Vec<String> {
    let team = |launch: &Launch| match &*launch.entry_points[0] {
        "each" => "an invocation",
        "spread" => "many workgroups",
        "tiles" => "a row of tiles",
        _ => "a workgroup",
    };
    let made = shaders.first().map(|first| {
        let languages = Vec::from_iter(shaders.iter().map(|shader| shader.language.name()));
        let mut teams = Vec::from_iter(first.launches.iter().rev().map(team));
        teams.dedup();
        format!("{}: {} for each outer position", languages.join(", "), teams.join(" or "))
    });
    made.into_iter().chain(omissions.map(Omission::to_string)).collect()
}
