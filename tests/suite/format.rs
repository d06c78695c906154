//! The formatter keeps a program's tree and its comments, and settles in one pass, however the program is laid out.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use kernelc::{Diagnostic, Program, Sources, Stage};
use libtest_mimic::Trial;

use crate::compiled::on_large_stack;
use crate::random;

pub fn trials() -> [Trial; 2] {
    let files = || {
        let folders = ["../benchmarks", "../compiler", "../examples", "../runtime", "."].map(Path::new);
        let paths = folders.into_iter().flat_map(|folder| crate::files(folder, "k"));
        paths.map(|path| (path.display().to_string(), fs::read_to_string(path).expect("a program is UTF-8")))
    };
    [
        Trial::test("format/files", move || Ok(on_large_stack(|| files().try_for_each(check_layouts))?)),
        Trial::test("format/random", || Ok(on_large_stack(|| random::programs(40).try_for_each(check_layouts))?)),
    ]
}

fn check_layouts((name, text): (String, String)) -> Result<(), String> {
    if let (Err(errors), Err(expected)) = (format(&text), load(Path::new(&name), &text)) {
        return if expected.contains(&errors[0]) { Ok(()) } else { Err(format!("{name}: {errors:?}")) };
    }
    let mut rng = Rng::with_seed(text.len() as u64);
    let layouts = [scramble(&text, &mut rng, 0), scramble(&text, &mut rng, 12), text];
    layouts.iter().try_for_each(|text| check(Path::new(&name), text).map_err(|why| format!("{name}: {why}\n\n{text}")))
}

fn check(path: &Path, text: &str) -> Result<(), String> {
    let once = format(text).map_err(|errors| format!("it was refused: {errors:?}"))?;
    let marks = |text: &str| {
        let mut marks =
            Vec::from_iter(text.split('#').skip(1).map(|it| it.split_whitespace().next().map(str::to_owned)));
        marks.retain(|word| word.as_ref().is_some_and(|word| word.starts_with("mark")));
        marks.sort();
        (text.matches('#').count(), marks)
    };
    if load(path, text).ok() != load(path, &once).ok() {
        Err(format!("the tree changed:\n{once}"))
    } else if marks(text) != marks(&once) {
        Err(format!("the comments changed:\n{once}"))
    } else if format(&once).as_ref() != Ok(&once) {
        Err(format!("a second run changes this:\n{once}\nto this:\n{}", format(&once).unwrap_or_default()))
    } else {
        Ok(())
    }
}

fn format(text: &str) -> Result<String, Vec<Diagnostic>> {
    kernelc::format(&mut Sources::default(), Path::new("k.k"), Ok(text.into()))
}

/// The syntax tree.
fn load(path: &Path, text: &str) -> Result<String, Vec<Diagnostic>> {
    let mut sources = Sources::default();
    let mut read = |wanted: &Path| if wanted == path { Ok(text.into()) } else { fs::read(wanted) };
    let program = Program::load(&mut sources, path, &mut read)?;
    Ok(kernelc::dump(&sources, &program, None, Stage::Ast, &target_lexicon::Triple::host()).expect("it has parsed"))
}

/// The same program with longer names, and in some of a hundred places inside brackets, a line break or a comment.
fn scramble(text: &str, rng: &mut Rng, breaks: u8) -> String {
    let (mut scrambled, mut depth, mut previous) = (String::new(), 0, ' ');
    let padding = "_".repeat(rng.usize(..24));
    // Strings are left alone, with all that follows the first that has several lines.
    let (text, rest) = text.split_at(text.find("\"\"\"").unwrap_or(text.len()));
    for line in text.split_inclusive('\n') {
        let (code, end) = line.split_at(line.find(['#', '"', '\'']).unwrap_or(line.len()));
        for c in code.chars() {
            if depth > 0 && ("([ ".contains(previous) || ")], ".contains(c)) && rng.u8(..100) < breaks {
                let mark = rng.u16(..);
                scrambled += &[format!(" #mark{mark}\n"), format!("\n# mark{mark}\n  "), "\n".into()][rng.usize(..3)];
            }
            if c == '(' && previous.is_alphabetic() && !line.starts_with('@') {
                scrambled += &padding;
            }
            depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
            scrambled.push(c);
            previous = c;
        }
        scrambled += end;
        depth += end
            .split('#')
            .next()
            .map_or(0, |code| code.matches(['(', '[']).count() as i32 - code.matches([')', ']']).count() as i32);
    }
    scrambled + rest
}
