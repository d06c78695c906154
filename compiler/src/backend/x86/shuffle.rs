//! Shuffles of one register or two.

use std::collections::BTreeSet;

use iced_x86::Mnemonic::{self, *};

use super::machine::*;
use super::select::Selector;
use super::table;
use crate::ir::ANY_LANE;

/// A byte shuffle gives zero for this index.
const NO_BYTE: u64 = 0x80;

impl Selector<'_> {
    /// Picks lanes of `size` bytes from one register or two.
    pub fn shuffle(&mut self, sources: &[Reg], size: u32, lanes: &[u16]) -> Reg {
        let (x, count) = (sources[0], lanes.len() as u16);
        let wanted = lanes.iter().take_while(|&&lane| lane != ANY_LANE).count() as u32;
        let is_run =
            lanes.iter().zip(0..).all(|(&lane, n)| lane == ANY_LANE || (u32::from(n) < wanted && lane == lanes[0] + n));
        let (bytes, start) = (wanted * size, u32::from(lanes[0]) * size);
        if is_run && sources.len() == 1 && (bytes == 16 || bytes == 32) && start % bytes == 0 {
            return self.part(x, bytes, start / bytes).sized(x.size);
        }
        if let Some((mnemonic, args)) = self.without_indices(sources, size, lanes) {
            return self.compute(x, mnemonic, &args);
        }
        if self.platform.has_masks && size == 1 {
            return self.shuffle_bytes_as_pairs(sources, lanes);
        }
        if self.platform.has_masks {
            let indices = self.indices(size, lanes.iter().map(|&lane| u64::from(lane % (2 * count))));
            return match (sources, table::permute(size)) {
                ([x], (one, _)) => self.compute(*x, one, &[indices.into(), (*x).into()]),
                (_, (_, two)) => self.update(Kind::Compute(two), indices, &[x.into(), sources[1].into()]),
            };
        }
        // From here on, lanes are of 4 bytes or of 1.
        let pieces = if size >= 4 { size / 4 } else { size } as u16;
        let split = |&lane: &u16| (0..pieces).map(move |piece| (lane != ANY_LANE).then(|| lane * pieces + piece));
        let lanes: Vec<Option<u16>> = lanes.iter().flat_map(split).collect();
        if size >= 4 { self.shuffle_words(sources, &lanes) } else { self.shuffle_bytes(sources, &lanes) }
    }

    /// An instruction that moves whole blocks of 16 bytes, or does the same within each. These are the quickest.
    fn without_indices(&self, sources: &[Reg], size: u32, lanes: &[u16]) -> Option<(Mnemonic, Vec<Arg>)> {
        let (count, block) = (lanes.len() as u16, (16 / size) as u16);
        if size < 4 {
            return None;
        }
        if lanes.contains(&ANY_LANE) {
            // If only the first block matters, the others may do as it does.
            let (first, rest) = lanes.split_at(block.into());
            let repeated =
                |n: u16| Some(first[usize::from(n % block)]).filter(|&it| it != ANY_LANE).unwrap_or(first[0]);
            let stays = first[0] != ANY_LANE && (0..block).all(|n| repeated(n) % count < block);
            (stays && rest.iter().all(|&lane| lane == ANY_LANE)).then_some(())?;
            let lanes = Vec::from_iter((0..count).map(|n| repeated(n) + n / block * block));
            return self.without_indices(sources, size, &lanes);
        }
        let source = |lane: u16| Arg::from(sources[usize::from(lane / count)]);
        let with = |mnemonic, x: u16, y: u16, immediate: Option<u16>| {
            let immediate = immediate.map(|bits| Arg::Immediate(bits.into()));
            Some((mnemonic, [source(x), source(y)].into_iter().chain(immediate).collect()))
        };
        let is_whole = |lanes: &[u16]| lanes[0].is_multiple_of(block) && lanes.is_sorted_by(|x, y| x + 1 == *y);
        if !self.platform.has_masks && lanes.chunks(block.into()).all(is_whole) {
            return match [lanes[0], lanes[usize::from(block)]] {
                [low, high] if low % count == 0 && high % count != 0 => with(Vblendps, low, high, Some(0xF0)),
                [low, high] => {
                    with(Vperm2f128, low, high, Some(0x20 + high % count / block * 0x10 + low % count / block))
                }
            };
        }
        let first = &lanes[..block.into()];
        let repeats = (0..count).zip(lanes).all(|(n, &lane)| lane == first[usize::from(n % block)] + n / block * block);
        match *first {
            _ if !repeats || first.iter().any(|lane| lane % count >= block) => None,
            [x, y] => with(Vshufpd, x, y, Some(((x % 2 + y % 2 * 2) * 0x55) % (1 << count))),
            [a, b, c, d] if a / count == b / count && c / count == d / count => {
                with(Vshufps, a, c, Some(first.iter().rfold(0, |bits, lane| bits * 4 + lane % 4)))
            }
            [a, b, c, d] if a % 2 == 0 && [a % 4, c, d] == [b % 4, a + 1, b + 1] => {
                with(if a % 4 == 0 { Vunpcklps } else { Vunpckhps }, a, b, None)
            }
            _ => None,
        }
    }

    fn indices(&mut self, size: u32, indices: impl Iterator<Item = u64>) -> Reg {
        let memory = self.pool_lanes(size, &indices.collect::<Vec<_>>());
        self.kept(memory)
    }

    /// AVX-512 without VBMI moves no less than a pair of bytes from one block of 16 to another. So a permutation brings
    /// each block the pairs that it needs, and a byte shuffle picks from those.
    fn shuffle_bytes_as_pairs(&mut self, sources: &[Reg], lanes: &[u16]) -> Reg {
        const PAIRS_IN_A_BLOCK: usize = 8;
        // For each block, the pairs that it needs: at most two blocks' worth.
        let needs = Vec::from_iter(lanes.chunks(16).map(|block| {
            let pairs = block.iter().filter(|&&lane| lane != ANY_LANE).map(|lane| lane / 2);
            Vec::from_iter(BTreeSet::from_iter(pairs))
        }));
        let rounds = needs.iter().map(|pairs| pairs.len().div_ceil(PAIRS_IN_A_BLOCK)).max().unwrap_or(0);
        let is_local = needs.iter().zip(0..).all(|(pairs, block)| pairs.iter().all(|pair| pair / 8 == block));
        let mut result = None;
        for round in 0..rounds {
            let brought = |block: usize| needs[block].iter().skip(round * PAIRS_IN_A_BLOCK).take(PAIRS_IN_A_BLOCK);
            let index = |(position, &lane): (usize, &u16)| match brought(position / 16).position(|&it| it == lane / 2) {
                Some(_) if is_local => u64::from(lane % 16),
                Some(pair) => 2 * pair as u64 + u64::from(lane % 2),
                None => NO_BYTE,
            };
            let padded = |block| brought(block).copied().chain([0; PAIRS_IN_A_BLOCK]).take(PAIRS_IN_A_BLOCK);
            let pairs = Vec::from_iter((0..needs.len()).flat_map(padded));
            let source = if is_local { sources[0] } else { self.shuffle(sources, 2, &pairs) };
            let indices = self.indices(1, lanes.iter().enumerate().map(index));
            let picked = self.compute(source, Vpshufb, &[source.into(), indices.into()]);
            result =
                Some(result.map_or(picked, |so_far: Reg| self.compute(source, Vorps, &[so_far.into(), picked.into()])));
        }
        result.unwrap_or(sources[0])
    }

    /// Eight lanes of 32 bits. If the two sources give different positions, one blend and one permutation do.
    fn shuffle_words(&mut self, sources: &[Reg], lanes: &[Option<u16>]) -> Reg {
        let permute = |this: &mut Self, source: Reg, chosen: &dyn Fn(u16) -> bool| {
            let position =
                |(lane, n): (&Option<u16>, u16)| lane.filter(|&lane| chosen(lane)).map_or(n, |lane| lane % 8);
            let positions: Vec<u16> = lanes.iter().zip(0..).map(position).collect();
            if positions.iter().copied().eq(0..8) {
                return source;
            }
            let indices = this.indices(4, positions.into_iter().map(u64::from));
            this.compute(source, Vpermps, &[indices.into(), source.into()])
        };
        let &[x, y] = sources else { return permute(self, sources[0], &|_| true) };
        let positions = |source| {
            lanes.iter().flatten().filter(|&lane| lane / 8 == source).fold(0, |set, lane| set | 1 << (lane % 8))
        };
        if positions(0) & positions(1) == 0 {
            let both = self.compute(x, Vblendps, &[x.into(), y.into(), Arg::Immediate(positions(1))]);
            return permute(self, both, &|_| true);
        }
        let (x, y) = (permute(self, x, &|lane| lane < 8), permute(self, y, &|lane| lane >= 8));
        let from_y =
            lanes.iter().zip(0..).filter(|(lane, _)| lane.is_some_and(|lane| lane >= 8)).map(|(_, n)| 1 << n).sum();
        self.compute(x, Vblendps, &[x.into(), y.into(), Arg::Immediate(from_y)])
    }

    /// A byte shuffle stays within each half of a register, so a source may also be needed with its halves swapped.
    fn shuffle_bytes(&mut self, sources: &[Reg], lanes: &[Option<u16>]) -> Reg {
        let mut result = None;
        for (n, &source) in (0..).zip(sources) {
            for crosses in [false, true] {
                let is_here = |lane: u16, position: u16| lane / 32 == n && (lane / 16 % 2 != position / 16) == crosses;
                let index = |(lane, position): (&Option<u16>, u16)| {
                    lane.filter(|&lane| is_here(lane, position)).map_or(NO_BYTE, |lane| u64::from(lane % 16))
                };
                let indices: Vec<u64> = lanes.iter().zip(0..).map(index).collect();
                if indices.iter().any(|&index| index != NO_BYTE) {
                    let source = if crosses {
                        self.compute(source, Vpermq, &[source.into(), Arg::Immediate(0b01_00_11_10)])
                    } else {
                        source
                    };
                    let picked = self.pick_bytes(source, &indices);
                    result =
                        Some(result.map_or(picked, |so_far: Reg| {
                            self.compute(source, Vorps, &[so_far.into(), picked.into()])
                        }));
                }
            }
        }
        let Some(result) = result else { return sources[0] };
        *self.zero_bytes.entry(result.id).or_default() |=
            (0..).zip(lanes).map(|(n, lane)| u32::from(lane.is_none()) << n).sum::<u32>();
        result
    }

    /// A register that is filled from several others in turn mostly has its bytes in place already.
    fn pick_bytes(&mut self, source: Reg, indices: &[u64]) -> Reg {
        let zeros = self.zero_bytes.get(&source.id).copied().unwrap_or(0);
        if (0..).zip(indices).all(|(n, &index)| if index == NO_BYTE { zeros >> n & 1 == 1 } else { index == n % 16 }) {
            return source;
        }
        let indices = self.pool_lanes(1, indices);
        self.compute(source, Vpshufb, &[source.into(), Arg::Memory(indices)])
    }
}
