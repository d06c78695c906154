//! Runs programs in Chromium through the generated `kernels.js`: on WebGPU, whose WGSL compiler is not naga, and on
//! WebAssembly. One browser serves every test's process; `browser.js` is the other end.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{self, Child, Command, Stdio};
use std::sync::LazyLock;
use std::{env, fs};

use kernelc::package::web;
use kernelc::source::Sources;
use kernelrt::{DType, Error, ErrorKind, Location};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::call::Outcome;
use crate::isolate::{self, announce};
use crate::tensor::Tensor;

/// Set for a process that checks its program in the browser, to the socket that leads there.
const SOCKET: &str = "KERNELC_TEST_BROWSER";

pub fn is_wanted() -> bool {
    env::var_os(SOCKET).is_some()
}

/// These need Chromium and `npm ci`, so they run only when asked for.
pub fn trial(name: &str, test: impl FnOnce() -> Result<(), String> + Send + 'static) -> Trial {
    Trial::test(format!("browser/{name}"), || Ok(test()?)).with_ignored_flag(true)
}

pub fn check(path: &Path, text: &str) -> Result<(), String> {
    // It ends when this process does, which closes its input.
    static SERVER: LazyLock<(Child, String)> = LazyLock::new(|| {
        let mut node = Command::new("node");
        node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/browser.js"));
        let mut server = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("Node starts");
        let socket = BufReader::new(server.stdout.take().expect("it is piped")).lines().next();
        (server, socket.and_then(Result::ok).expect("the browser starts"))
    });
    isolate::check_with(path, text, &[(crate::gpu::WANTED, "1"), (SOCKET, &SERVER.1)])
}

/// A library that the browser has loaded.
pub struct Page(UnixStream);

impl Page {
    pub fn load(sources: &Sources, library: &kernelc::Library) -> Page {
        announce("loading the library in the browser");
        let socket = PathBuf::from(env::var(SOCKET).expect("it is wanted"));
        let name = format!("{}-{:x}", process::id(), fastrand::u64(..));
        let folder = socket.with_file_name(&name);
        fs::create_dir(&folder).expect("the server's folder is writable");
        for file in web::package(sources, library, "test").expect("the library can be packaged") {
            fs::write(folder.join(file.name), file.bytes).expect("the folder is writable");
        }
        let page = Page(UnixStream::connect(socket).expect("the server listens"));
        let reply = page.ask(&json!({"folder": name}));
        assert!(reply.is_null(), "{reply}");
        page
    }

    /// Passes results shaped `like` these, if there are any. None if WGSL cannot have the loop's float64.
    pub fn call(
        &self,
        kernel: &str,
        inputs: &[Tensor],
        like: &[Tensor],
        updated: &[usize],
        gpu: bool,
    ) -> Option<Outcome> {
        let [inputs, like] = [inputs, like].map(|tensors| Vec::from_iter(tensors.iter().map(encode)));
        let reply =
            self.ask(&json!({"kernel": kernel, "inputs": inputs, "like": like, "updated": updated, "gpu": gpu}));
        match reply.as_array() {
            Some(outputs) => Some(Ok(outputs.iter().map(decode).collect())),
            None if reply["kind"] == "Backend" && text(&reply["message"]).contains("it has no float64") => None,
            None => Some(Err(error(&reply))),
        }
    }

    fn ask(&self, request: &Value) -> Value {
        let mut reply = String::new();
        (&self.0).write_all(format!("{request}\n").as_bytes()).expect("the server reads");
        BufReader::new(&self.0).read_line(&mut reply).expect("the server answers");
        serde_json::from_str(&reply).expect("the answer is JSON")
    }
}

fn encode(Tensor { dtype, shape, bytes, literal }: &Tensor) -> Value {
    json!({"dtype": dtype.name(), "shape": shape, "bytes": bytes, "literal": literal})
}

fn decode(array: &Value) -> Tensor {
    let list = |key: &str| array[key].as_array().expect("it is a list").iter().map(number);
    Tensor {
        dtype: DType::from_name(text(&array["dtype"])).expect("it is a dtype"),
        shape: list("shape").map(|size| size as usize).collect(),
        bytes: list("bytes").map(|byte| byte as u8).collect(),
        literal: false,
    }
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
