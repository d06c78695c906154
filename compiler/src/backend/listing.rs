//! Machine code as text, with labels and source lines. The usual path comes first, and then each fallback.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic, OpKind};
use target_lexicon::Architecture;
use yaxpeax_arch::{Decoder as _, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

use super::code::{Blob, Symbol};
use super::sites::Path;
use crate::ir::Version;
use crate::source::Sources;

struct Instruction {
    /// For a jump, all but its target.
    text: String,
    end: u32,
    target: Option<u32>,
    goes_on: bool,
}

pub(super) fn write(sources: &Sources, blob: &Blob, architecture: Architecture) -> String {
    let instructions = reachable(&blob.bytes, if architecture == Architecture::X86_64 { x86 } else { arm });
    let path = |offset: u32| blob.layout.site_at(offset).path;
    let jumps = || instructions.iter().filter_map(|(&offset, instruction)| Some((offset, instruction.target?)));
    let targets = Vec::from_iter(BTreeSet::from_iter(jumps().map(|(_, to)| to)));
    let label = |offset: u32| targets.binary_search(&offset).ok().map(|n| format!("L{}", n + 1));
    let loops = BTreeSet::from_iter(jumps().filter(|&(from, to)| to <= from && path(from) == path(to)).map(|it| it.1));

    let mut text = String::new();
    for shown in BTreeSet::from_iter(instructions.keys().map(|&offset| path(offset))) {
        _ = writeln!(text, "\n; ---- {} ----", title(shown));
        let (mut next, mut last_place) = (None, None);
        for (&offset, instruction) in instructions.iter().filter(|&(&offset, _)| path(offset) == shown) {
            if let Some(next) = next.filter(|&next| next != offset) {
                _ = writeln!(text, "          ; goes on at {next:#x}, in {}", title(path(next)));
            }
            if let Some(label) = label(offset) {
                _ = writeln!(text, "{label}:{}", if loops.contains(&offset) { "  ; a loop" } else { "" });
            }
            let span = sources.original(blob.layout.site_at(offset).span);
            let (file, line) = (&sources.file(span.file).name, sources.position(span).0);
            if last_place.replace((file, line)) != Some((file, line)) {
                _ = writeln!(
                    text,
                    "          ; {file}:{line}: {}",
                    sources.line(file, line).unwrap_or_default().trim()
                );
            }
            let reference = blob.references.iter().find(|it| (offset..instruction.end).contains(&it.offset));
            let after = instruction.target.and_then(label).or(reference.map(|it| format!("  ; {}", name(&it.symbol))));
            _ = writeln!(text, "{offset:#8x}  {}{}", instruction.text, after.unwrap_or_default());
            next = instruction.goes_on.then_some(instruction.end);
        }
    }
    text
}

fn title(path: Path) -> &'static str {
    match path {
        Path::Usual(Version::Main) => "the hot path",
        Path::Usual(Version::Leftover) => "the fallback for the last iterations",
        Path::Usual(Version::Streaming) => "the fallback for outputs too large for the cache",
        Path::Usual(Version::Near) => "the fallback for broadcast and reversed inputs",
        Path::Usual(Version::Strided) => "the fallback for any strides",
        Path::Rare => "the rare cases",
    }
}

fn name(symbol: &Symbol) -> String {
    match symbol {
        Symbol::Task(n) => format!("task {n}"),
        Symbol::Table(bytes) => format!("a table of {} bytes", bytes.len()),
        Symbol::Import(name) => (*name).into(),
        Symbol::Library(function) => function.to_string(),
    }
}

/// Follows the jumps from the entry, so that constants are not taken for instructions.
fn reachable(bytes: &[u8], decode: fn(&[u8], u32) -> Instruction) -> BTreeMap<u32, Instruction> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![0]);
    while let Some(offset) = pending.pop() {
        if (offset as usize) < bytes.len() && !found.contains_key(&offset) {
            let instruction = decode(&bytes[offset as usize..], offset);
            pending.extend(instruction.target.into_iter().chain(instruction.goes_on.then_some(instruction.end)));
            found.insert(offset, instruction);
        }
    }
    found
}

fn x86(bytes: &[u8], offset: u32) -> Instruction {
    let decoded = Decoder::with_ip(64, bytes, offset.into(), DecoderOptions::NONE).decode();
    let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
    let options = formatter.options_mut();
    options.set_space_after_operand_separator(true);
    options.set_branch_leading_zeros(false);
    options.set_uppercase_hex(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    let is_jump = decoded.op0_kind() == OpKind::NearBranch64 && decoded.mnemonic() != Mnemonic::Call;
    if is_jump {
        text = format!("{:?} ", decoded.mnemonic()).to_lowercase();
    } else {
        formatter.format(&decoded, &mut text);
    }
    Instruction {
        text,
        end: decoded.next_ip32(),
        target: is_jump.then(|| decoded.near_branch64() as u32),
        goes_on: !matches!(decoded.mnemonic(), Mnemonic::Jmp | Mnemonic::Ret | Mnemonic::Ud2),
    }
}

fn arm(bytes: &[u8], offset: u32) -> Instruction {
    use Opcode::*;
    let end = offset + 4;
    let Ok(decoded) = InstDecoder::default().decode(&mut U8Reader::new(bytes)) else {
        let word = bytes.first_chunk().copied().map_or(0, u32::from_le_bytes);
        return Instruction { text: format!(".inst {word:#010x}"), end, target: None, goes_on: true };
    };
    let is_jump = matches!(decoded.opcode, B | Bcc(_) | CBZ | CBNZ | TBZ | TBNZ);
    let target = decoded.operands.iter().find_map(|operand| match *operand {
        Operand::PCOffset(distance) if is_jump => Some(offset.wrapping_add(distance as u32)),
        _ => None,
    });
    let mut text = decoded.to_string();
    text.truncate(text.find('$').filter(|_| is_jump).unwrap_or(text.len()));
    Instruction { text, end, target, goes_on: !matches!(decoded.opcode, B | RET | UDF) }
}
