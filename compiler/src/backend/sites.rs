//! Numbers a function's statements, so that a back end can say which one each instruction comes from.

use rustc_hash::FxHashMap;

use crate::ir::{Function, Region, Stmt, Version};
use crate::source::Span;

/// An index into a function's sites. The first is the function itself.
pub(crate) type SiteId = u32;

#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub span: Span,
    pub path: Path,
    /// The innermost loop of the user's around it, or else the function.
    pub parent: SiteId,
    /// How many iterations run at once, in it or around it.
    pub lanes: i64,
}

/// When some code runs, from the most usual.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Path {
    Usual(Version),
    Rare,
}

pub(super) struct Sites {
    pub list: Vec<Site>,
    ids: FxHashMap<*const Stmt, SiteId>,
}

impl Sites {
    pub fn of(function: &Function) -> Sites {
        let whole = Site { span: function.span, path: Path::Usual(Version::Main), parent: 0, lanes: 1 };
        let mut sites = Sites { list: vec![whole], ids: FxHashMap::default() };
        sites.region(function, &function.body, whole);
        sites
    }

    pub fn id(&self, stmt: &Stmt) -> SiteId {
        self.ids[&std::ptr::from_ref(stmt)]
    }

    /// Gives the most usual path of the loops in a region.
    fn region(&mut self, function: &Function, region: &Region, around: Site) -> Option<Path> {
        region.stmts.iter().filter_map(|stmt| self.stmt(function, stmt, around)).min()
    }

    fn stmt(&mut self, function: &Function, stmt: &Stmt, around: Site) -> Option<Path> {
        let (id, mut site) = (self.list.len() as SiteId, Site { span: function.place(stmt), ..around });
        let mut is_users = stmt.is_loop();
        if let Stmt::For(it) = stmt {
            site.path = site.path.max(Path::Usual(it.kind.version));
            is_users = !it.kind.is_of_pieces;
            site.lanes = site.lanes.max(if is_users { it.step } else { 1 });
        }
        self.list.push(site);
        self.ids.insert(stmt, id);
        let mut paths = Vec::new();
        for (n, region) in stmt.regions().enumerate() {
            let is_rare = n == 0 && matches!(stmt, Stmt::If(it) if it.cold || stmt.is_slow_path());
            let path = if is_rare { Path::Rare } else { site.path };
            let first = self.list.len();
            let inside = Site { path, parent: if is_users { id } else { site.parent }, ..site };
            let loops = self.region(function, region, inside).filter(|&loops| loops != Path::Rare);
            // What only leads to a fallback is part of it.
            if let Some(loops) = loops.filter(|&loops| loops > path && !is_users) {
                let first = if stmt.is_loop() { id as usize } else { first };
                self.list[first..].iter_mut().for_each(|site| site.path = site.path.max(loops));
            }
            paths.extend(loops);
        }
        if is_users { Some(site.path) } else { paths.into_iter().min() }
    }
}
