//! Runs programs in Chromium through the generated `kernels.js`: on WebGPU, whose WGSL compiler is not naga, and on
//! WebAssembly. One browser serves every test's process; `browser.js` is the other end.

use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::rc::Rc;
use std::sync::LazyLock;

use kernelc::package::web;
use kernelrt::spec::{Language, Role};
use kernelrt::{Error, ErrorKind, Location};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::{Backend, Result, Runner};
use crate::call::{Call, Outcome};
use crate::compiled::Compiled;
use crate::guarded::Layout;
use crate::isolate;
use crate::tensor::Tensor;

/// Set for a process that checks its program in the browser, to the socket that leads there.
const SOCKET: &str = "KERNELC_TEST_BROWSER";

/// A library that the browser has loaded, and where it runs.
struct Page {
    socket: Rc<File>,
    gpu: bool,
}

/// These need Chromium and `npm ci`, so they run only when asked for.
pub fn trial(name: &str, test: impl FnOnce() -> std::result::Result<(), String> + Send + 'static) -> Trial {
    Trial::test(format!("browser/{name}"), || Ok(test()?)).with_ignored_flag(true)
}

pub fn check(path: &Path, text: &str) -> std::result::Result<(), String> {
    // It ends when this process does, which closes its input.
    static SERVER: LazyLock<(Child, String)> = LazyLock::new(|| {
        let mut node = Command::new("node");
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/backend/browser.js"));
        let mut server = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("Node starts");
        let socket = BufReader::new(server.stdout.take().expect("it is piped")).lines().next();
        (server, socket.and_then(|line| line.ok()).expect("the browser starts"))
    });
    isolate::check_with(path, text, &[(super::SETTING, "browser"), (SOCKET, &SERVER.1)])
}

pub fn start(compiled: &Compiled) -> Result<Vec<Backend>> {
    let socket = PathBuf::from(env::var(SOCKET).map_err(|_| "the tests named `browser/` start the browser")?);
    let name = format!("{}-{:x}", process::id(), fastrand::u64(..));
    let folder = socket.with_file_name(&name);
    fs::create_dir(&folder)?;
    let mut library = compiled.library.clone();
    assert_eq!(kernelc::add_shaders(&compiled.sources, &compiled.program, &mut library, &[Language::Wgsl]), []);
    for file in web::package(&compiled.sources, &library, "test")? {
        fs::write(folder.join(file.name), file.bytes)?;
    }
    let socket = Rc::new(connect(&socket)?);
    let reply = ask(&socket, &json!({"folder": name}))?;
    assert!(reply.is_null(), "{reply}");
    let page = |gpu| Page { socket: socket.clone(), gpu };
    Ok(vec![Backend::new("WebAssembly in the browser", page(false)), Backend::new("WebGPU", page(true))])
}

#[cfg(unix)]
fn connect(socket: &Path) -> Result<File> {
    Ok(std::os::fd::OwnedFd::from(std::os::unix::net::UnixStream::connect(socket)?).into())
}

#[cfg(not(unix))]
fn connect(_: &Path) -> Result<File> {
    Err("the browser is reached through a Unix socket".into())
}

impl Runner for Page {
    fn run(&self, call: &Call) -> Result<Option<Outcome>> {
        let updated = call.roles().zip(0..).filter(|(role, _)| *role == Role::InOut).map(|(_, at)| at);
        let request = json!({
            "kernel": call.kernel.name,
            "inputs": Vec::from_iter(call.inputs.iter().map(Tensor::to_json)),
            "like": Vec::from_iter(call.results().map(|result| result.to_json())),
            "updated": Vec::<usize>::from_iter(updated),
            "gpu": self.gpu,
        });
        let reply = ask(&self.socket, &request)?;
        Ok(match reply.as_array() {
            Some(outputs) => Some(Ok(outputs.iter().map(Tensor::from_json).collect())),
            None if reply["kind"] == "Backend" && text(&reply["message"]).contains("it has no float64") => None,
            None => Some(Err(error(&reply))),
        })
    }

    /// JavaScript's arrays are in C order.
    fn layouts(&self) -> &'static [Layout] {
        &[Layout::Early]
    }

    fn is_gpu(&self) -> bool {
        self.gpu
    }
}

fn ask(mut socket: &File, request: &Value) -> Result<Value> {
    let mut reply = String::new();
    socket.write_all(format!("{request}\n").as_bytes())?;
    BufReader::new(socket).read_line(&mut reply)?;
    Ok(serde_json::from_str(&reply)?)
}

fn error(reply: &Value) -> Error {
    use ErrorKind::*;
    let kinds = [Argument, Type, Shape, Overlap, Backend, Memory, Assertion, Index, Value, Overflow];
    let kind = kinds.into_iter().find(|kind| reply["kind"] == format!("{kind:?}"));
    let at = &reply["location"];
    let location = at.is_object().then(|| Location {
        file: text(&at["file"]),
        line: number(&at["line"]),
        column: number(&at["column"]),
    });
    Error::at(kind.unwrap_or_else(|| panic!("{reply}")), location, format_args!("{}", text(&reply["message"])))
}

fn text(value: &Value) -> &str {
    value.as_str().expect("it is text")
}

fn number(value: &Value) -> u32 {
    value.as_u64().expect("it is a number") as u32
}
