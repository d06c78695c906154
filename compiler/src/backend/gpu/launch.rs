//! Decides which teams a function is scheduled for, and which calls get each.

use kernelrt::spec::{Launch, Shader};

use super::memory::Interface;
use super::schedule::{LANES, SHORT_LOOP, Scheduled, Survey, Team, schedule};
use crate::ir::Stmt;

/// The workgroup for cores that would leave a full one mostly idle.
const FEW_LANES: u32 = 64;
/// A GPU has work for about this many workgroups at once.
const BUSY_GROUPS: u32 = 256;
/// The least core and the most positions for a number of workgroups at each position.
const GRIDS: [(u32, u32, u32); 2] = [(1 << 18, 8, 256), (1 << 14, 128, 16)];

/// A scheduled function, whose entry points are those of its launches.
pub(super) struct Body {
    pub name: &'static str,
    pub scheduled: Scheduled,
    pub launches: Vec<Launch>,
}

/// In the order that a call considers them.
pub(super) fn bodies(survey: &Survey<'_>, interface: &mut Interface<'_>) -> Vec<Body> {
    let (mut shared, mut has_recurrence) = (Vec::new(), false);
    survey.function.body.walk(&mut |stmt| match stmt {
        Stmt::For(it) if it.kind.is_outer => {
            has_recurrence = survey.has_recurrence(&it.body);
            it.body.walk(&mut |stmt| shared.extend(survey.is_shared(stmt).then_some(stmt)));
        }
        _ => {}
    });
    // Where the data or a constant decides how long a loop is, the size of the core says nothing.
    let follows_core = shared.iter().all(
        |stmt| matches!(stmt, Stmt::For(it) if survey.is_size(it.end) && !interface.signature.dimensions.is_empty()),
    );
    let launch = |names: Vec<String>, workgroup_size, min_core, max_positions, workgroups| Launch {
        entry_points: names,
        workgroup_size,
        min_core,
        max_positions,
        workgroups,
        positions: 1,
    };
    let mut bodies = Vec::new();
    let mut add = |name, team, launches: &dyn Fn(&Scheduled) -> Vec<Launch>| {
        let scheduled = schedule(survey, interface, team);
        bodies.extend(scheduled.map(|scheduled| Body { name, launches: launches(&scheduled), scheduled }));
    };
    if !shared.is_empty() {
        add("by_grid", Team::Grid, &|scheduled| {
            // naga would rename an entry point that ends in a digit.
            let passes = || ('a'..).take(scheduled.passes as usize).map(|pass| format!("spread_{pass}")).collect();
            GRIDS.map(|(core, positions, groups)| launch(passes(), LANES, core, positions, groups)).into()
        });
        add("by_workgroup", Team::Workgroup, &|_| {
            // During a recurrence all lanes but one are idle, which only matters if other positions could use them.
            let positions = if has_recurrence { BUSY_GROUPS } else { Shader::SIZE_LIMIT };
            let mut launches = vec![
                launch(vec!["group".into()], LANES, 4 * LANES, positions, 1),
                launch(vec!["small_group".into()], FEW_LANES, SHORT_LOOP, positions, 1),
            ];
            launches.extend((!follows_core).then(|| launch(vec!["group".into()], LANES, 0, BUSY_GROUPS / 16, 1)));
            launches
        });
    }
    add("by_invocation", Team::Invocation, &|scheduled| {
        vec![Launch {
            positions: LANES * scheduled.batch,
            ..launch(vec!["each".into()], LANES, 0, Shader::SIZE_LIMIT, 1)
        }]
    });
    bodies
}
