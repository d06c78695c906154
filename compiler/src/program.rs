//! A source file, what it imports and the prelude: which name means what in each file.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, MOST_ERRORS};
use crate::source::{FileId, Sources, Span};
use crate::syntax::ast;
use crate::table::SuppliedTable;
use crate::{prelude, syntax};

#[derive(Debug, Default)]
pub struct Program {
    /// Its kernels are compiled without their prints.
    pub is_silent: bool,
    /// It is a translation of functions that Python has accepted, which nobody should have to change.
    pub is_python: bool,
    root: FileId,
    modules: FxHashMap<FileId, ast::Module>,
    /// What is visible in each file.
    scopes: FxHashMap<FileId, Scope>,
    /// How many of the root file's kernels, from the first, are there only to be called by the others.
    private_kernels: usize,
    /// The file that each import names.
    imports: FxHashMap<Span, FileId>,
    /// What some empty lists of a translation stand for, by where they start.
    tables: FxHashMap<(FileId, u32), SuppliedTable>,
}

#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    Helper(&'a ast::Helper),
    Constant(&'a ast::Constant),
    /// The first overload of a kernel of another file.
    Kernel(&'a ast::Kernel),
    File(FileId),
    /// A module of Python or a name in one, like `numpy.linalg.norm`.
    Python(&'a str),
}

/// The modules of Python that a file may import. The checker knows what is in them.
const PYTHON_MODULES: [&str; 7] = ["numpy", "math", "cmath", "scipy", "numba", "collections", "typing"];

type Read<'a> = &'a mut dyn FnMut(&Path) -> io::Result<Vec<u8>>;
type Scope = BTreeMap<String, Binding>;

#[derive(Clone, Debug)]
struct Binding {
    /// The name in the definition or the import.
    span: Span,
    item: ItemId,
}

#[derive(Clone, Debug, PartialEq)]
enum ItemId {
    Helper(FileId, usize),
    Constant(FileId, usize),
    Kernel(FileId, usize),
    File(FileId),
    Python(String),
}

impl Program {
    /// Parses the file at `path` and its imports. `read` gives the bytes of a file.
    pub fn load(sources: &mut Sources, path: &Path, read: Read<'_>) -> Result<Program, Vec<Diagnostic>> {
        let (program, errors) = Program::load_partly(sources, path, read);
        program.filter(|_| errors.is_empty()).ok_or(errors)
    }

    /// The same, without the lines that have errors. There is a program if the file could be read as text.
    pub(crate) fn load_partly(sources: &mut Sources, path: &Path, read: Read) -> (Option<Program>, Vec<Diagnostic>) {
        let (program, loaded) = (Program::default(), FxHashMap::default());
        let mut loader = Loader { sources, read, program, loaded, importing: vec![], errors: vec![] };
        let bytes = (loader.read)(path);
        let root = loader.file(path, bytes);
        loader.errors.truncate(MOST_ERRORS);
        (root.map(|root| Program { root, ..loader.program }), loader.errors)
    }

    pub fn root(&self) -> FileId {
        self.root
    }

    /// The syntax tree of the root file.
    pub fn module(&self) -> &ast::Module {
        &self.modules[&self.root]
    }

    /// The syntax tree of each file, in no order.
    pub(crate) fn modules(&self) -> impl Iterator<Item = (FileId, &ast::Module)> {
        self.modules.iter().map(|(&file, module)| (file, module))
    }

    pub(crate) fn imported_file(&self, module: Span) -> Option<FileId> {
        self.imports.get(&module).copied()
    }

    /// The kernels that the root file exports.
    pub fn kernels(&self) -> &[ast::Kernel] {
        self.module().kernels.get(self.private_kernels..).unwrap_or_default()
    }

    /// Leaves the first kernels of a translation out of its exports.
    pub fn hide_kernels(&mut self, count: usize) {
        self.private_kernels = count;
    }

    /// The kernels of one name that a file defines.
    pub(crate) fn overloads(&self, file: FileId, name: &str) -> impl Iterator<Item = &ast::Kernel> {
        let kernels = self.modules.get(&file).map_or(&[][..], |module| &module.kernels);
        kernels.iter().filter(move |kernel| kernel.name.text == name)
    }

    pub(crate) fn kernels_mut(&mut self) -> &mut [ast::Kernel] {
        self.modules.get_mut(&self.root).and_then(|it| it.kernels.get_mut(self.private_kernels..)).unwrap_or_default()
    }

    /// Puts a table in the place of the `[]` at this byte of the root file.
    pub fn supply_table(&mut self, start: u32, table: SuppliedTable) {
        self.tables.insert((self.root, start), table);
    }

    pub(crate) fn supplied_table(&self, list: Span) -> Option<&SuppliedTable> {
        self.tables.get(&(list.file, list.start))
    }

    /// What `name` means in a file. A user's file sees its own and imported items, and a prelude file the prelude.
    pub fn lookup(&self, file: FileId, name: &str) -> Option<Item<'_>> {
        if file.is_prelude() {
            return prelude::item(name);
        }
        self.scope(file).get(name).map(|binding| self.item(&binding.item))
    }

    /// Every name that [`Program::lookup`] finds in a user's file.
    pub fn names(&self, file: FileId) -> impl Iterator<Item = &str> {
        self.scopes.get(&file).into_iter().flat_map(Scope::keys).map(String::as_str)
    }

    fn scope(&self, file: FileId) -> &Scope {
        &self.scopes[&file]
    }

    fn item<'p>(&'p self, id: &'p ItemId) -> Item<'p> {
        let module = |file: FileId| &self.modules[&file];
        match *id {
            ItemId::Helper(file, index) => Item::Helper(&module(file).helpers[index]),
            ItemId::Constant(file, index) => Item::Constant(&module(file).constants[index]),
            ItemId::Kernel(file, index) => Item::Kernel(&module(file).kernels[index]),
            ItemId::File(file) => Item::File(file),
            ItemId::Python(ref path) => Item::Python(path),
        }
    }
}

struct Loader<'a> {
    sources: &'a mut Sources,
    read: Read<'a>,
    program: Program,
    /// None for a file that could not be read.
    loaded: FxHashMap<PathBuf, Option<FileId>>,
    /// The files that are waiting for an import, the root first.
    importing: Vec<PathBuf>,
    errors: Vec<Diagnostic>,
}

impl Loader<'_> {
    fn file(&mut self, path: &Path, bytes: io::Result<Vec<u8>>) -> Option<FileId> {
        let file = self.sources.decode(path, bytes).map_err(|error| self.errors.push(*error)).ok()?;
        let (module, errors) = syntax::parse_partly(self.sources, file);
        self.errors.extend(errors);
        let mut bindings = definitions(file, &module);
        self.importing.push(normal(path));
        for ast::Import { module, names } in &module.imports {
            if module.text.split('.').next().is_some_and(|first| PYTHON_MODULES.contains(&first)) {
                let path = |name: &ast::Name| format!("{}.{}", module.text, name.text);
                let item = |it: &ast::Imported| ItemId::Python(it.name.as_ref().map_or(module.text.clone(), path));
                bindings.extend(names.iter().map(|it| (&it.alias, item(it))));
            } else if let Some(from) = self.import(module, module_path(path, &module.text)) {
                self.program.imports.insert(module.span, from);
                for ast::Imported { name, alias } in names {
                    let item = name.as_ref().map_or(Some(ItemId::File(from)), |name| self.imported(from, name));
                    bindings.extend(item.map(|item| (alias, item)));
                }
            }
        }
        self.importing.pop();
        let mut scope = Scope::new();
        bind(&mut scope, bindings, &mut self.errors);
        self.program.scopes.insert(file, scope);
        self.program.modules.insert(file, module);
        Some(file)
    }

    fn import(&mut self, module: &ast::Name, path: PathBuf) -> Option<FileId> {
        if let Some(first) = self.importing.iter().position(|waiting| *waiting == path) {
            let cycle = self.importing[first..].iter().chain([&path]).map(|path| path.display().to_string());
            let error = Diagnostic::error(module.span, "these imports form a cycle")
                .note(cycle.collect::<Vec<_>>().join(" imports "))
                .help("move what they share to a file of its own");
            self.errors.push(error);
            return None;
        }
        if let Some(&known) = self.loaded.get(&path) {
            return known;
        }
        let file = match (self.read)(&path) {
            Ok(bytes) => self.file(&path, Ok(bytes)),
            Err(error) => {
                let error = Diagnostic::error(module.span, format!("cannot read `{}`: {error}", path.display()));
                self.errors.push(error.note(
                    "an import names a `.k` file from this file's folder: `a.b` is `a/b.k`, and `..a` is `../a.k`",
                ));
                None
            }
        };
        self.loaded.insert(path, file);
        file
    }

    fn imported(&mut self, from: FileId, name: &ast::Name) -> Option<ItemId> {
        if let Some(binding) = self.program.scope(from).get(&name.text) {
            return Some(binding.item.clone());
        }
        if self.errors.iter().any(|error| error.span.file == from) {
            return None;
        }
        let kernel = self.program.modules[&from].kernels.iter().position(|kernel| kernel.name.text == name.text);
        if kernel.is_none() {
            let message = format!("`{}` has nothing named `{}`", self.sources.file(from).name, name.text);
            self.errors.push(Diagnostic::error(name.span, message).suggest(&name.text, self.program.names(from)));
        }
        kernel.map(|index| ItemId::Kernel(from, index))
    }
}

/// The file that `importer` means by a dotted name. As in Python, each leading dot after the first goes up a folder.
pub(crate) fn module_path(importer: &Path, module: &str) -> PathBuf {
    let names = module.trim_start_matches('.');
    let parents = "../".repeat((module.len() - names.len()).saturating_sub(1));
    normal(&importer.with_file_name(format!("{parents}{}.k", names.replace('.', "/"))))
}

/// A path that does not go into a folder only to leave it, so that a file has one name however it is reached.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        match (part, normal.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}

fn definitions(file: FileId, module: &ast::Module) -> Vec<(&ast::Name, ItemId)> {
    let helpers = module.helpers.iter().enumerate().map(|(i, helper)| (&helper.name, ItemId::Helper(file, i)));
    let constants = module.constants.iter().enumerate().map(|(i, item)| (&item.name, ItemId::Constant(file, i)));
    helpers.chain(constants).collect()
}

fn bind(scope: &mut Scope, mut bindings: Vec<(&ast::Name, ItemId)>, errors: &mut Vec<Diagnostic>) {
    bindings.sort_by_key(|(name, _)| name.span);
    for (name, item) in bindings {
        let first = scope.entry(name.text.clone()).or_insert(Binding { span: name.span, item: item.clone() });
        if first.item != item {
            let error = Diagnostic::error(name.span, format!("`{}` is defined twice", name.text));
            errors.push(error.label(first.span, "first defined here"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::limits::SOURCE_BYTES;

    /// What the compiler prints about a file.
    fn printed(bytes: &[u8]) -> String {
        let mut sources = Sources::default();
        let errors =
            Program::load(&mut sources, Path::new("k.k"), &mut |_| Ok(bytes.to_vec())).err().unwrap_or_default();
        errors.iter().map(|error| error.render(&sources, false)).collect()
    }

    #[test]
    fn a_file_is_utf8_of_a_limited_size() {
        assert!(printed("\u{feff}A = $".as_bytes()).contains("k.k:1:5"));
        assert!(printed(b"A = 1\r\n# caf\xe9\r\n").contains("0xE9 here\n --> k.k:2:6"));
        assert_eq!(printed(&[b'#'; SOURCE_BYTES]), "");
        assert!(printed(&[b'#'; SOURCE_BYTES + 1]).contains("limit of 4 MiB\n--> k.k"));
    }

    #[test]
    fn an_error_in_a_huge_line_is_short() {
        let printed = printed(format!("A = {}", "(".repeat(1 << 20)).as_bytes());
        assert!(printed.contains("k.k:1:1048580") && printed.len() < 1000, "{printed:.2000}");
    }
}
