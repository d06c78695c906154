//! Decides which teams a function is scheduled for, and writes the rules by which a call gets one.
//!
//! Work counts in the slots of `ir/cost.rs`.

use kernelrt::spec::{Formula, Launch, Rules, Shader};

use super::memory::{Interface, Memory};
use super::schedule::{
    FEWEST, LANES, OWN_ELEMENTS, Product, Rows, SHORT_LOOP, STATE_WORDS, Scheduled, Survey, Team, schedule,
};
use crate::ir::{Callee, For, Intrinsic, Region, Stmt};

/// The workgroup for loops that would leave a full one mostly idle.
const FEW_LANES: u32 = 64;
/// The most of a workgroup's memory that local arrays take.
const LOCAL_WORDS: u32 = 3072;
/// A GPU has room for about this many workgroups at once, and is mostly busy with a quarter as many.
const RESIDENT_GROUPS: i64 = 1024;
const BUSY_GROUPS: i64 = RESIDENT_GROUPS / 4;
const MOST_RANKS: i64 = 16 * RESIDENT_GROUPS;
/// The work that pays for a dispatch, and that which pays for one more workgroup in it.
const PASS_WORK: i64 = 1 << 17;
const GROUP_WORK: i64 = 1 << 15;
/// So do this many terms that one invocation would wait for in turn.
const PASS_DEPTH: i64 = 256;
/// The work of one dispatch. An integrated GPU takes some tens of milliseconds, and a watchdog waits for seconds.
const DISPATCH_WORK: i64 = 1 << 35;
/// One invocation takes about a second for this much.
const LONGEST: i64 = 1 << 26;
/// Teams take turns with their local arrays rather than have more bytes for them than this.
const AMPLE_BYTES: i64 = 64 << 20;
const MOST_GROUPS: i64 = Shader::MAX_WORKGROUPS as i64;

/// A scheduled function, whose entry points are those of its launches.
pub(super) struct Body {
    pub name: &'static str,
    pub scheduled: Scheduled,
    pub launches: Vec<Launch>,
}

impl Body {
    pub fn can_use_subgroups(&self) -> bool {
        let is_test = |stmt: &Stmt| matches!(stmt, Stmt::Call { callee: Callee::Shader(Intrinsic::HasSubgroups), .. });
        self.scheduled.function.body.contains(&is_test)
    }
}

/// What one position takes.
struct Needs {
    work: Formula,
    /// Of its local arrays, as far as the sizes say.
    words: Formula,
}

/// In the order that a call considers them.
pub(super) fn bodies(survey: &Survey<'_>, interface: &mut Interface<'_>) -> Vec<Body> {
    let stmts = survey.outer.map_or(&[][..], |outer| &outer.body.stmts);
    let needs = Needs { work: survey.work(stmts).formula().at_least(1), words: survey.scratch_words() };
    let mut bodies = Vec::from_iter(survey.outer.and_then(|outer| by_tiles(survey, interface, outer, &needs)));
    if stmts.iter().any(|stmt| survey.has_shared(stmt)) {
        bodies.extend(survey.rows().and_then(|rows| by_rows(survey, interface, &rows, &needs)));
        bodies.extend(by_grid(survey, interface, &needs));
        bodies.extend(survey.outer.and_then(|outer| by_row(survey, interface, &outer.body, &needs)));
        bodies.extend(by_workgroup(survey, interface, stmts, &needs));
    }
    let scheduled = schedule(survey, interface, Team::Invocation, Memory::Scratch).expect("one can run anything");
    let rules = Rules {
        when: 1.into(),
        workgroups: Formula::positions().pieces(LANES * scheduled.batch).at_most(MOST_GROUPS),
        ..needs.one_dispatch(survey.steps_alone(stmts).formula(), BUSY_GROUPS * i64::from(FEW_LANES))
    };
    bodies.push(Body { name: "by_invocation", scheduled, launches: vec![launch("each", LANES, rules)] });
    bodies
}

/// For a product whose rows are the outer positions.
fn by_tiles(survey: &Survey<'_>, interface: &mut Interface<'_>, outer: &For, needs: &Needs) -> Option<Body> {
    let nest = Some(survey.nest(outer)).filter(|nest| nest.len() == 2 && survey.scratch_is_unused())?;
    let product = Product::of(survey, &nest, true)?;
    let (columns, [height, width]) = (survey.length(product.columns)?, product.sides());
    let item = survey.steps_alone(&nest[1].body.stmts).formula();
    let rules = Rules {
        when: Formula::positions().at_most(columns.clone()) - i64::from(FEWEST - 1),
        workgroups: (Formula::positions().pieces(height) * columns.pieces(width)).at_most(MOST_GROUPS),
        ..needs.one_dispatch(item, RESIDENT_GROUPS)
    };
    let scheduled = schedule(survey, interface, Team::Tiles, Memory::Scratch)?;
    Some(Body { name: "by_tiles", scheduled, launches: vec![launch("tiles", LANES, rules)] })
}

fn by_grid(survey: &Survey<'_>, interface: &mut Interface<'_>, needs: &Needs) -> Option<Body> {
    let scheduled = schedule(survey, interface, Team::Grid, Memory::Scratch)?;
    let (positions, passes, heaviest) = (Formula::positions, scheduled.passes.count(), scheduled.passes.work.formula());
    // Each workgroup gathers the partial results of all, so only long passes get more than can run at once.
    let resident =
        (Formula::from(RESIDENT_GROUPS) / positions()).at_least(heaviest.clone() / (DISPATCH_WORK / BUSY_GROUPS));
    // A position that is one product has no use for more than its tiles.
    let tiling = survey.outer.and_then(|outer| survey.tiling(&survey.nest(outer)[1..]));
    let most = tiling.map_or(MOST_RANKS.into(), |it| (it.count + it.is_in_doubt * MOST_RANKS).at_most(MOST_RANKS));
    let ranks = (heaviest.clone() / GROUP_WORK).at_most(resident).at_most(most).at_least(1);
    let of_rank = 2 * survey.total_words + LANES * survey.part_words();
    let state = ranks.clone() * i64::from(of_rank) + 2 * i64::from(STATE_WORDS);
    // Many positions keep a GPU busy by themselves, unless one would take a workgroup too long.
    let are_few = (Formula::from(BUSY_GROUPS / 2 + 1) - positions()).at_least(needs.work.clone() / (4 * LONGEST));
    let pays_for = (needs.work.clone() / PASS_WORK).at_least(scheduled.passes.depth.formula() / PASS_DEPTH);
    let rules = Rules {
        when: (pays_for / passes.clone()).at_most(are_few),
        max_positions: (BUSY_GROUPS / 2).into(),
        too_long: scheduled.passes.steps.formula() / LONGEST,
        work_bytes: with_status((state + needs.words.clone()) * positions()),
        passes,
        workgroups: positions() * ranks.clone(),
        at_once: (ranks * DISPATCH_WORK / heaviest).at_least(BUSY_GROUPS / 4).at_most(MOST_GROUPS),
    };
    let launches = vec![Launch { cuts: scheduled.cuts.clone(), ..launch("spread", LANES, rules) }];
    Some(Body { name: "by_grid", scheduled, launches })
}

/// For a short row that several loops go through.
fn by_row<'a>(survey: &Survey<'a>, interface: &mut Interface<'_>, body: &'a Region, needs: &Needs) -> Option<Body> {
    let (length, steps) = (survey.length(survey.row(body)?)?, survey.steps_together(&body.stmts).formula());
    let rules =
        Rules { workgroups: Formula::positions().at_most(MOST_GROUPS), ..needs.one_dispatch(steps, BUSY_GROUPS) };
    let scheduled = schedule(survey, interface, Team::Workgroup, Memory::Private)?;
    Some(Body { name: "by_row", scheduled, launches: in_registers(&length, &length, &rules) })
}

/// For a position of many short rows, each of which gets a workgroup. A grid has too many lanes for them.
fn by_rows<'a>(survey: &Survey<'a>, interface: &mut Interface<'_>, rows: &Rows<'a>, needs: &Needs) -> Option<Body> {
    let one = needs.one_dispatch(survey.steps_together(&rows.body().stmts).formula(), 1);
    let rules = Rules {
        max_positions: one
            .max_positions
            .clone()
            .at_most(Formula::from(i64::from(Shader::SIZE_LIMIT)) / rows.count.clone()),
        workgroups: (Formula::positions() * rows.count.clone()).at_most(MOST_GROUPS),
        ..one
    };
    // Unless one dispatch can take a position, it is as if the rows were too short.
    let least =
        |length: &Formula| length.clone().at_most((Formula::from(DISPATCH_WORK) / needs.work.clone()) * length.clone());
    let (launches, locals) = match survey.row(rows.body()).and_then(|row| survey.length(row)) {
        Some(length) => (in_registers(&least(&length), &length, &rules), Memory::Private),
        None => {
            let when = between(&least(&rows.length), &rows.length, 8 * LANES);
            (vec![launch("rows", FEW_LANES, Rules { when, ..rules })], Memory::Scratch)
        }
    };
    Some(Body { name: "by_rows", scheduled: schedule(survey, interface, Team::Rows, locals)?, launches })
}

/// A row gets the smallest workgroup whose registers hold it.
fn in_registers(least: &Formula, length: &Formula, rules: &Rules<Formula>) -> Vec<Launch> {
    let sizes = [("tiny_row", LANES / 8), ("short_row", LANES / 4), ("row", LANES / 2), ("long_row", LANES)];
    let for_lanes = |(name, lanes)| {
        launch(name, lanes, Rules { when: between(least, length, lanes * OWN_ELEMENTS), ..rules.clone() })
    };
    sizes.map(for_lanes).into()
}

/// Positive if one length is worth a workgroup, and another is no more than `longest`.
fn between(least: &Formula, length: &Formula, longest: u32) -> Formula {
    (least.clone() - i64::from(SHORT_LOOP - 1)).at_most(Formula::from(i64::from(longest) + 1) - length.clone())
}

/// With the local arrays in the workgroup's memory, for calls in which they fit, and then with them in the work buffer.
fn by_workgroup(survey: &Survey<'_>, interface: &mut Interface<'_>, stmts: &[Stmt], needs: &Needs) -> Vec<Body> {
    let (width, steps) = (survey.width(stmts).formula(), survey.steps_together(stmts).formula());
    let mut rules =
        Rules { workgroups: Formula::positions().at_most(MOST_GROUPS), ..needs.one_dispatch(steps, BUSY_GROUPS) };
    // During a recurrence all lanes but one are idle, which only matters if other positions could use them.
    let are_few = (Formula::from(BUSY_GROUPS + 1) - Formula::positions()).at_least(needs.work.clone() / (LONGEST / 4));
    let suits = survey.has_recurrence(stmts).then_some(are_few);
    let launches = |names: [&str; 2], suits: Option<Formula>, rules: &Rules<Formula>| {
        let sizes = names.into_iter().zip([(LANES, 4 * LANES), (FEW_LANES, SHORT_LOOP)]);
        Vec::from_iter(sizes.map(|(name, (lanes, least))| {
            let when = suits.iter().cloned().fold(width.clone() - i64::from(least - 1), Formula::at_most);
            launch(name, lanes, Rules { when, ..rules.clone() })
        }))
    };
    let mut schedule =
        |locals| schedule(survey, interface, Team::Workgroup, locals).expect("a workgroup can run anything");
    let (far, has_locals) = (schedule(Memory::Scratch), !survey.scratch_is_unused() && !survey.may_ask());
    let near = has_locals.then(|| schedule(Memory::Locals));
    let far = Body {
        name: "by_workgroup",
        scheduled: far,
        launches: launches(["group", "small_group"], suits.clone(), &rules),
    };
    let Some(near) = near else { return vec![far] };

    let free = interface.free_words().max(1);
    interface.local_words =
        needs.words.constant().map_or(u32::MAX, |words| words.max(1) as u32).min(free).min(LOCAL_WORDS);
    let fit = Formula::from(i64::from(interface.local_words) + 1) - needs.words.clone();
    rules.work_bytes = with_status(0.into());
    let launches =
        launches(["near_group", "small_near_group"], Some(suits.into_iter().fold(fit, Formula::at_most)), &rules);
    vec![Body { name: "by_workgroup_near", scheduled: near, launches }, far]
}

impl Needs {
    /// The rules for teams that each take whole positions. A dispatch of fewer than `enough` would take no less time.
    fn one_dispatch(&self, steps: Formula, enough: i64) -> Rules<Formula> {
        let (all, ample) = (self.words.clone() * Formula::positions(), self.words.clone().at_least(AMPLE_BYTES / 4));
        Rules {
            when: 0.into(),
            max_positions: (Formula::from(DISPATCH_WORK) / self.work.clone())
                .at_least(enough)
                .at_most(i64::from(Shader::SIZE_LIMIT)),
            too_long: steps / LONGEST,
            work_bytes: with_status(if self.words.constant() == Some(0) { 0.into() } else { all.at_most(ample) }),
            passes: 1.into(),
            workgroups: 0.into(),
            at_once: MOST_GROUPS.into(),
        }
    }
}

/// The bytes of a work buffer with so many words of scratch memory. A binding has at least one.
fn with_status(words: Formula) -> Formula {
    words * 4 + 2 * i64::from(Shader::STATUS_BYTES)
}

fn launch(entry_point: &str, workgroup_size: u32, rules: Rules<Formula>) -> Launch {
    Launch { entry_points: vec![entry_point.into()], workgroup_size, rules, cuts: Vec::new() }
}
