//! Under `cargo fuzz`, which `run` starts, it fuzzes the parser that `PARSER` names. Otherwise it replays files.
#![cfg_attr(fuzzing, no_main)]

mod parsers;

use std::sync::LazyLock;
use std::{env, fs};

use parsers::{PARSERS, Parser};

static CHOSEN: LazyLock<&Parser> = LazyLock::new(|| {
    let wanted = env::var("PARSER").unwrap_or_default();
    PARSERS.iter().find(|parser| parser.name == wanted).expect("PARSER names a parser")
});

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    (CHOSEN.parse)(bytes);
});

#[cfg(not(fuzzing))]
fn main() {
    write_seeds();
    for path in env::args().skip(1) {
        let taken = (CHOSEN.parse)(&fs::read(&path).expect("the file can be read"));
        println!("{path} was {}", if taken { "taken" } else { "refused" });
    }
}

fn write_seeds() {
    let Ok(corpus) = env::var("CORPUS") else { return };
    for (index, seed) in (CHOSEN.seeds)().iter().enumerate() {
        fs::write(format!("{corpus}/seed{index}"), seed).expect("CORPUS is a folder");
    }
}

/// The quick, seeded relative of a fuzzer.
#[cfg(target_os = "linux")]
#[test]
fn damaged_inputs_are_taken_or_refused() {
    let mut rng = fastrand::Rng::with_seed(1);
    for parser in &PARSERS {
        let (seeds, mut refused) = ((parser.seeds)(), 0);
        assert!(seeds.iter().any(|seed| (parser.parse)(seed)), "{}", parser.name);
        for _ in 0..if parser.name == "source" { 100 } else { 2000 } {
            let (mut bytes, other) = (rng.choice(&seeds).unwrap().clone(), rng.choice(&seeds).unwrap());
            let (at, from) = (rng.usize(..bytes.len()), rng.usize(..other.len()));
            match rng.u8(..4) {
                0 => bytes.truncate(at),
                1 => bytes[at] = rng.choice([0, 1, 0x7F, 0x80, 0xFF]).unwrap(),
                2 => bytes[at] ^= 1 << rng.u8(..8),
                _ => drop(bytes.splice(at..=at, other[from..].iter().copied().take(rng.usize(..12)))),
            }
            refused += usize::from(!(parser.parse)(&bytes));
        }
        assert!(refused > 0, "{}", parser.name);
    }
}
