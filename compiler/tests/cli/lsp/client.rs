//! An editor's side of the protocol. A place is written as the text around it, with `|` at the cursor.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::shell::Shell;

pub struct Client {
    pub shell: Shell,
    server: Child,
    output: BufReader<ChildStdout>,
    /// The open files.
    texts: BTreeMap<String, String>,
    /// Numbers both requests and versions.
    count: i32,
}

impl Client {
    pub fn new() -> Client {
        let shell = Shell::new();
        let mut server =
            shell.command("exec kernelc lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Client { shell, server, output, texts: BTreeMap::new(), count: 0 };
        client.ask("initialize", json!({"rootUri": client.uri(""), "capabilities": {}})).unwrap();
        client.tell("initialized", json!({}));
        client
    }

    pub fn uri(&self, name: &str) -> String {
        format!("file://{}", self.shell.path(name).display()).replace(' ', "%20").replace('é', "%C3%A9")
    }

    pub fn tell(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.count += 1;
        let request = Request::new(self.count.into(), method.into(), params);
        Message::from(request).write(self.server.stdin.as_mut().unwrap()).unwrap();
        loop {
            if let Message::Response(response) = Message::read(&mut self.output).unwrap().unwrap() {
                return response.response_result.map_err(|error| error.message);
            }
        }
    }

    /// Opens a file or replaces its text, and gives its diagnostics.
    pub fn set(&mut self, name: &str, text: &str) -> Vec<String> {
        self.count += 1;
        let document = json!({"uri": self.uri(name), "languageId": "kernelc", "version": self.count, "text": text});
        match self.texts.insert(name.into(), text.into()) {
            None => self.tell("textDocument/didOpen", json!({"textDocument": document})),
            Some(_) => self
                .tell("textDocument/didChange", json!({"textDocument": document, "contentChanges": [{"text": text}]})),
        }
        self.diagnostics(name)
    }

    /// The next that are published for a file, each as `LINE:TEXT: MESSAGE` with its first line counted as 1.
    pub fn diagnostics(&mut self, name: &str) -> Vec<String> {
        loop {
            if let Message::Notification(Notification { params, .. }) =
                Message::read(&mut self.output).unwrap().unwrap()
                && params["uri"] == self.uri(name)
            {
                let show =
                    |it: &Value| format!("{}: {}", self.show(name, &it["range"]), it["message"].as_str().unwrap());
                return params["diagnostics"].as_array().unwrap().iter().map(show).collect();
            }
        }
    }

    /// Asks about a place, with some more parameters.
    pub fn at(&mut self, method: &str, name: &str, place: &str, mut params: Value) -> Result<Value, String> {
        let (text, (before, _)) = (self.text(name), place.split_once('|').unwrap());
        let before = &text[..text.find(&place.replacen('|', "", 1)).expect(place) + before.len()];
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
        params["textDocument"] = json!({"uri": self.uri(name)});
        params["position"] = json!({"line": before.matches('\n').count(), "character": column});
        params["range"] = json!({"start": params["position"], "end": params["position"]});
        self.ask(&format!("textDocument/{method}"), params)
    }

    pub fn text(&self, name: &str) -> String {
        self.texts.get(name).cloned().unwrap_or_else(|| std::fs::read_to_string(self.shell.path(name)).unwrap())
    }

    /// As `LINE:TEXT`.
    pub fn show(&self, name: &str, range: &Value) -> String {
        let text = self.text(name);
        format!("{}:{}", range["start"]["line"].as_u64().unwrap() + 1, &text[bytes(&text, range)])
    }

    /// Each as `FILE:LINE:TEXT`.
    pub fn locations(&self, locations: &Value) -> Vec<String> {
        let show = |it: &Value| {
            let name = self.name(it["uri"].as_str().unwrap());
            format!("{name}:{}", self.show(&name, &it["range"]))
        };
        locations.as_array().unwrap().iter().map(show).collect()
    }

    /// The text of each file that a workspace edit changes, as it would be afterwards.
    pub fn edited(&self, edit: &Value) -> BTreeMap<String, String> {
        let changes = edit["changes"].as_object().unwrap().iter();
        changes.map(|(uri, edits)| (self.name(uri), applied(self.text(&self.name(uri)), edits))).collect()
    }

    fn name(&self, uri: &str) -> String {
        uri.strip_prefix(&self.uri("")).unwrap().replace("%20", " ").replace("%C3%A9", "é")
    }

    /// The exit status.
    pub fn exit(&mut self) -> Option<i32> {
        self.tell("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

pub fn applied(mut text: String, edits: &Value) -> String {
    for edit in edits.as_array().unwrap().iter().rev() {
        text.replace_range(bytes(&text, &edit["range"]), edit["newText"].as_str().unwrap());
    }
    text
}

fn bytes(text: &str, range: &Value) -> std::ops::Range<usize> {
    let [start, end] = ["start", "end"].map(|side| {
        let [line, column] = ["line", "character"].map(|key| range[side][key].as_u64().unwrap() as usize);
        let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
        start + String::from_utf16(&Vec::from_iter(text[start..].encode_utf16().take(column))).unwrap().len()
    });
    start..end
}
