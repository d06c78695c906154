//! Tests of the language, which `tests/README.md` describes.

mod agree;
mod backend;
mod call;
mod check;
mod compiled;
mod dispatch;
mod format;
mod guarded;
mod isolate;
mod order;
mod plan;
mod random;
mod script;
mod tensor;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use backend::{browser, gpu, wasm};
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    if let Some(status) = isolate::serve() {
        return status;
    }
    let trials = [wasm::trial()]
        .into_iter()
        .chain(programs())
        .chain(derivatives())
        .chain(diagnostics())
        .chain(documents())
        .chain([dispatch::trial()])
        .chain(order::trials())
        .chain(format::trials())
        .chain(programs_on_gpu())
        .chain(programs_in_browser())
        .chain(random::trials())
        .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn program_files() -> impl Iterator<Item = (String, PathBuf)> {
    named_programs(&["programs", "../examples"])
}

/// Each with the name of its test.
fn named_programs(folders: &[&str]) -> impl Iterator<Item = (String, PathBuf)> {
    let is_imported = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with('_'));
    let paths = folders.iter().flat_map(|folder| files(Path::new(folder), "k"));
    let name = |path: &Path| path.strip_prefix("..").unwrap_or(path).with_extension("").display().to_string();
    paths.filter(move |path| !is_imported(path)).map(move |path| (name(&path), path))
}

fn programs() -> impl Iterator<Item = Trial> {
    program_files().map(|(name, path)| {
        Trial::test(name, move || {
            let text = fs::read_to_string(&path)?;
            if script::calls(&text)?.is_empty() && script::marks(&text).is_empty() && !text.contains("import") {
                return Err("this program has no call and expects no diagnostic".into());
            }
            Ok(isolate::check(&path, &text)?)
        })
    })
}

/// These check themselves and take long to compile, so one variant runs them unless back ends are asked for.
fn derivatives() -> impl Iterator<Item = Trial> {
    named_programs(&["derivatives"]).map(|(name, path)| {
        Trial::test(name, move || {
            let backends = env::var(backend::SETTING).unwrap_or("schedules".into());
            Ok(isolate::check_with(&path, &fs::read_to_string(&path)?, &[(backend::SETTING, &backends)])?)
        })
    })
}

fn programs_on_gpu() -> impl Iterator<Item = Trial> {
    programs_with_calls().map(|(name, path, text)| gpu::trial(&name, move || gpu::check(&path, &text)))
}

fn programs_in_browser() -> impl Iterator<Item = Trial> {
    programs_with_calls().map(|(name, path, text)| browser::trial(&name, move || browser::check(&path, &text)))
}

/// Those that have a call for a GPU, each with its text.
fn programs_with_calls() -> impl Iterator<Item = (String, PathBuf, String)> {
    program_files().filter_map(|(name, path)| {
        let text = fs::read_to_string(&path).expect("a program is UTF-8");
        let has_calls = script::calls(&text).is_ok_and(|calls| calls.iter().any(|call| !call.is_cpu_only));
        has_calls.then_some((name, path, text))
    })
}

/// What the compiler prints for each `NAME.k` is in `NAME.txt`.
fn diagnostics() -> impl Iterator<Item = Trial> {
    files(Path::new("diagnostics"), "k").into_iter().map(|path| {
        Trial::test(path.with_extension("").display().to_string(), move || {
            let text = fs::read_to_string(&path)?;
            let reports = compiled::on_large_stack(|| compiled::compile(&path, &text).1);
            let printed = reports.iter().map(|report| report.rendered.as_str()).collect::<Vec<_>>().join("\n");
            let snapshot = path.with_extension("txt");
            if printed.is_empty() {
                return Err("the compiler printed nothing".into());
            } else if env::var_os("UPDATE_SNAPSHOTS").is_some() {
                fs::write(&snapshot, printed)?;
            } else if fs::read_to_string(&snapshot).ok().as_ref() != Some(&printed) {
                return Err(Failed::from(format!("{printed}\nIf this is right, run again with UPDATE_SNAPSHOTS=1.")));
            }
            Ok(())
        })
    })
}

/// Every Python block of the manual that defines a kernel.
fn documents() -> impl Iterator<Item = Trial> {
    let pages = ["../README.md", "README.md"].map(PathBuf::from).into_iter().chain(files(Path::new("../docs"), "md"));
    pages.filter(|page| page.exists()).flat_map(|page| {
        let text = fs::read_to_string(&page).expect("a page is UTF-8");
        let mut lines = text.lines().zip(1..);
        let mut trials = vec![];
        while let Some((fence, number)) = lines.find(|(line, _)| line.trim() == "```python") {
            let margin = fence.len() - fence.trim_start().len();
            let block = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
            let block: String = block.map(|line| format!("{}\n", line.get(margin..).unwrap_or(""))).collect();
            if block.lines().any(|line| line.strip_prefix("kernel ").is_some_and(|rest| !rest.starts_with('='))) {
                let name = format!("manual/{}:{number}", page.strip_prefix("..").unwrap_or(&page).display());
                trials.push(Trial::test(name, move || Ok(isolate::check(Path::new("example.k"), &block)?)));
            }
        }
        trials
    })
}

/// The files with this extension in a folder and below it, sorted.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.expect("a folder can be listed").path());
    let mut all: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] }).collect();
    all.retain(|path| path.extension().is_some_and(|found| found == extension));
    all.sort();
    all
}
