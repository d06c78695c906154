//! Loads and stores for all lanes. Memory that no active lane asks for is never written, and is read only between
//! elements that are.

use super::Strides;
use super::transpose::{CHUNK, store_columns};
use super::widen::{Form, Widener};
use crate::ir::*;
use crate::optimise::most_fields;

/// A store of one field of a small record, which waits for the other fields so that all go as whole vectors.
pub(super) struct Pending {
    value: Value,
    /// For the first lane.
    at: Access,
    offset: Linear,
    /// Those of the record, and those that go together: all, or a chunk of a wide one.
    fields: u16,
    together: u16,
}

/// Where the lanes of an access lie.
pub(super) enum Layout {
    /// The first lane's place, and the bytes from each lane to the next.
    Strided(Access, Value),
    /// Every one of these may be read.
    Scattered(Vec<Access>),
}

impl Widener<'_, '_> {
    pub(super) fn load(&mut self, scalar: Scalar, old: &Access) -> Value {
        if let Some(column) = self.load_transposed(scalar, old).or_else(|| self.load_field(scalar, old)) {
            return column;
        } else if let Some(entries) = self.look_up(scalar, old) {
            return entries;
        }
        let (ty, size, mask) = (scalar.by(self.lanes), i64::from(scalar.size()), self.mask);
        let (at, stride) = match self.layout(scalar, old) {
            Layout::Strided(at, stride) => (at, stride),
            Layout::Scattered(places) => return gather(&mut self.r.b, scalar, &places, None),
        };
        if self.r.b.bits(stride) == Some(0) {
            return self.r.b.load(scalar, at);
        }
        let is_apart = |bytes: i128| bytes != size.into();
        if mask.is_some() && self.r.b.integer(stride).map_or(self.widened.shape.is_gathering, is_apart) {
            let places = self.places(scalar, old);
            return gather(&mut self.r.b, scalar, &places, None);
        }
        // Between rows, only transposed data is worth a case.
        let (cases, rest) = match self.stage.strides {
            Strides::Near if self.r.b.bits(stride).is_none() => (&[size, 0][..], self.r.b.int(-size)),
            _ if self.widened.shape.is_gathering => (&[size][..], stride),
            _ => (&[size, 0][..], stride),
        };
        let register_bytes = self.widened.shape.target.register_bytes();
        let record = self.record_around(old, scalar);
        self.for_stride(stride, cases, rest, |b, stride| {
            let elements =
                b.integer(stride).filter(|bytes| bytes % i128::from(size) == 0).map(|bytes| bytes / i128::from(size));
            let vector = match (elements, mask) {
                (Some(1), _) => b.load(ty, Access { lanes: ty.lanes, mask, ..at }),
                (Some(0), _) => {
                    let one = b.load(scalar, at);
                    b.splat(one, ty.lanes)
                }
                (Some(-1), None) => {
                    // Register by register and downwards, which is the order that prefetchers expect.
                    let part = ty.scalar.by(ty.lanes.min((register_bytes / ty.scalar.size()) as u16));
                    let load = |n: u16| {
                        let displacement = at.displacement - i32::from(n) * part.size() as i32;
                        b.load(part, reversed(Access { displacement, ..at }, part))
                    };
                    let parts: Values = (0..ty.lanes / part.lanes).map(load).collect();
                    b.shuffle(&parts, (0..ty.lanes).map(|lane| lane ^ (part.lanes - 1)))
                }
                (Some(fields @ 2..), None) if fields <= most_fields(scalar.size()).min(ty.lanes.into()).into() => {
                    deinterleave(b, ty, at, fields as u16, record)
                }
                _ => {
                    let places = strided(b, at, stride, ty.lanes);
                    gather(b, scalar, &places, mask)
                }
            };
            [vector][..].into()
        })[0]
    }

    pub(super) fn store(&mut self, old_value: Value, old: &Access) {
        let (value, mask) = (self.vector(old_value), self.mask);
        if self.store_transposed(value, old).is_some() {
            return;
        }
        let ty = self.r.b.ty(value);
        let size = i64::from(ty.scalar.size());
        let layout = self.layout(ty.scalar, old);
        if let (Layout::Strided(at, stride), None) = (&layout, mask)
            && let Some(bytes) = self.r.b.integer(*stride).filter(|bytes| bytes % i128::from(size) == 0)
            && let Ok(fields @ 2..) = u16::try_from(bytes / i128::from(size))
            && let Some(together) = self.fields_together(ty, fields)
        {
            let offset = Linear::wrapping(&self.r.b, at.offset).offset(at.displacement.into());
            return self.hold(Pending { value, at: *at, offset, fields, together });
        }
        self.flush();
        let (at, stride) = match layout {
            Layout::Strided(at, stride) => (at, stride),
            Layout::Scattered(places) => return scatter(&mut self.r.b, value, &places, mask),
        };
        let streams = self.stage.streams && mask.is_none();
        self.for_stride(stride, &[size], stride, |b, stride| {
            match b.integer(stride) {
                Some(bytes) if bytes == size.into() => b.store(value, Access { lanes: ty.lanes, mask, streams, ..at }),
                Some(bytes) if bytes == (-size).into() && mask.is_none() => {
                    let backward = b.shuffle(&[value], (0..ty.lanes).rev());
                    b.store(backward, reversed(at, ty));
                }
                _ => {
                    let places = strided(b, at, stride, ty.lanes);
                    scatter(b, value, &places, mask);
                }
            }
            Values::new()
        });
    }

    fn fields_together(&self, ty: Type, fields: u16) -> Option<u16> {
        let (size, chunk) = (ty.scalar.size(), (CHUNK / ty.scalar.size()) as u16);
        let has_chunks = size >= 4 && chunk <= ty.lanes && self.widened.shape.transposes;
        if u32::from(fields) <= most_fields(size) { Some(fields) } else { has_chunks.then_some(chunk) }
    }

    /// How many elements before and after this one are sure to be read with it.
    fn record_around(&self, old: &Access, scalar: Scalar) -> (u16, u16) {
        let near = self.read_with(old, scalar).into_iter().filter(|n| n.abs() < most_fields(scalar.size()).into());
        near.fold((0, 0), |(before, after), n| (before.max((-n).max(0) as u16), after.max(n.max(0) as u16)))
    }

    /// The distances to all the elements that are sure to be read with this one.
    pub(super) fn read_with(&self, old: &Access, scalar: Scalar) -> Vec<i128> {
        let (function, size) = (self.r.old, i128::from(scalar.size()));
        let position = |at: &Access| {
            let mut form = Linear::wrapping(function, at.offset).offset(at.displacement.into());
            for (atom, _) in form.terms.clone() {
                for &(step, bytes) in self.stage.steps {
                    let index = match function.def(atom) {
                        _ if atom == step => Linear::default().offset(1),
                        (Op::Binary(Binary::Mul), &[index, by] | &[by, index]) if by == step => {
                            Linear::wrapping(function, index)
                        }
                        _ => continue,
                    };
                    form = form.substitute(atom, &Linear::default().plus(bytes.into(), &index));
                }
            }
            form
        };
        let here = position(old);
        let distance = |stmt: &Stmt| match stmt {
            Stmt::Load(_, at) if at.base == old.base && at.frozen => position(at).minus(&here).as_constant(),
            _ => None,
        };
        self.neighbours
            .iter()
            .filter_map(distance)
            .filter(|bytes| bytes % size == 0)
            .map(|bytes| bytes / size)
            .collect()
    }

    /// Builds an access for each of some likely strides, and one for the stride that it `otherwise` is, and chooses when it runs.
    fn for_stride(
        &mut self,
        stride: Value,
        cases: &[i64],
        otherwise: Value,
        build: impl Fn(&mut Builder, Value) -> Values + Copy,
    ) -> Values {
        let Some((&case, rest)) = cases.split_first().filter(|_| self.r.b.bits(stride).is_none()) else {
            return build(&mut self.r.b, otherwise);
        };
        let case = self.r.b.int(case);
        let is_case = self.r.b.compare(Compare::Eq, stride, case);
        self.either(is_case, false, |this, is_case| {
            if is_case { build(&mut this.r.b, case) } else { this.for_stride(stride, rest, otherwise, build) }
        })
    }

    /// The factor of an offset, and the bytes between lanes at the same one. The lanes' copies of a local array are
    /// interleaved, so that the same element of each is one vector.
    pub(super) fn spacing(&self, scalar: Scalar, old: &Access) -> (u16, u32) {
        if self.widened.divergence.is_private(old.base) { (self.lanes, scalar.size()) } else { (1, 0) }
    }

    pub(super) fn layout(&mut self, scalar: Scalar, old: &Access) -> Layout {
        let (scale, gap) = self.spacing(scalar, old);
        let (first, stride) = match self.form(old.offset) {
            Form::Uniform(offset) => (offset, self.r.b.int(0)),
            Form::Affine { first, stride } => (first, stride),
            Form::Varying(_) => return Layout::Scattered(self.places(scalar, old)),
        };
        let (base, displacement, b) = (self.uniform(old.base), old.displacement * i32::from(scale), &mut self.r.b);
        let [offset, stride] = [first, stride].map(|bytes| b.with_constant(Binary::Mul, bytes, scale));
        Layout::Strided(Access { base, offset, displacement, ..*old }, b.with_constant(Binary::Add, stride, gap))
    }

    fn hold(&mut self, store: Pending) {
        let ty = self.r.b.ty(store.value);
        let size = i128::from(ty.scalar.size());
        let is_other_field = |held: &Pending| {
            let gap = store.offset.clone().minus(&held.offset).as_constant().unwrap_or(0);
            (held.at.base, held.fields, self.r.b.ty(held.value)) == (store.at.base, store.fields, ty)
                && gap != 0
                && gap % size == 0
                && gap.abs() < size * i128::from(store.together)
        };
        if !self.pending.iter().all(is_other_field) {
            self.flush();
        }
        let Pending { fields, together, .. } = store;
        self.pending.push(store);
        if self.pending.len() < together.into() {
            return;
        }
        let mut record = std::mem::take(&mut self.pending);
        record.sort_by_key(|field| field.offset.constant);
        let (values, at): (Values, _) = (record.iter().map(|field| field.value).collect(), record[0].at);
        if together < fields {
            let stride = self.r.b.int(i64::from(fields) * size as i64);
            let rows = strided(&mut self.r.b, Access { lanes: together, ..at }, stride, ty.lanes);
            return store_columns(&mut self.r.b, values, rows);
        }
        for part in 0..fields {
            let elements = (0..ty.lanes).map(|lane| part * ty.lanes + lane);
            let mixed = self.r.b.shuffle(&values, elements.map(|n| n % fields * ty.lanes + n / fields));
            let displacement = at.displacement + i32::from(part) * ty.size() as i32;
            self.r.b.store(mixed, Access { lanes: ty.lanes, displacement, streams: self.stage.streams, ..at });
        }
    }

    /// Stores the fields whose record was never completed.
    pub(super) fn flush(&mut self) {
        for Pending { value, at, fields, .. } in std::mem::take(&mut self.pending) {
            let b = &mut self.r.b;
            let stride = b.int(i64::from(fields) * i64::from(b.ty(value).scalar.size()));
            let places = strided(b, at, stride, self.lanes);
            scatter(b, value, &places, None);
        }
    }
}

/// The vector that ends with the element at `at`.
fn reversed(at: Access, ty: Type) -> Access {
    Access { lanes: ty.lanes, displacement: at.displacement - (ty.size() - ty.scalar.size()) as i32, ..at }
}

/// Every `fields`th element. If whole records are read, all their fields share the same loads. Otherwise the last load
/// is moved back to end at the last element wanted.
fn deinterleave(b: &mut Builder, ty: Type, at: Access, fields: u16, (before, after): (u16, u16)) -> Value {
    let (is_whole, size) = (before + after + 1 == fields, ty.scalar.size() as i32);
    let field = if is_whole { before } else { 0 };
    let back = |part: u16| if part == fields - 1 && !is_whole { fields - 1 } else { 0 };
    let offset = Linear::wrapping(b, at.offset).offset((-i32::from(field) * size).into()).build(b);
    let load = |part: u16| {
        let displacement = at.displacement + i32::from(part * ty.lanes - back(part)) * size;
        b.load(ty, Access { offset, lanes: ty.lanes, displacement, ..at })
    };
    let parts: Values = (0..fields).map(load).collect();
    b.shuffle(&parts, (0..ty.lanes).map(|lane| lane * fields + field).map(|n| n + back(n / ty.lanes)))
}

/// Each lane's place. A stride that is not a constant is added up in fours, which takes few registers.
pub(super) fn strided(b: &mut Builder, at: Access, stride: Value, lanes: u16) -> Vec<Access> {
    if let Some(bytes) = b.integer(stride).filter(|bytes| bytes.abs() < 1 << 20) {
        return (0..lanes)
            .map(|lane| Access { displacement: at.displacement + i32::from(lane) * bytes as i32, ..at })
            .collect();
    }
    let mut base = b.add(at.base, at.offset);
    let place = |lane: u16| {
        if lane > 0 && lane.is_multiple_of(4) {
            let four = b.with_constant(Binary::Mul, stride, 4);
            base = b.add(base, four);
        }
        Access { base, offset: b.with_constant(Binary::Mul, stride, lane % 4), ..at }
    };
    (0..lanes).map(place).collect()
}

/// Points the places of inactive lanes at memory of no consequence, so that every lane can go ahead without a branch.
fn divert(b: &mut Builder, places: &[Access], mask: Option<Value>) -> Vec<Access> {
    let Some(mask) = mask else { return places.to_vec() };
    let (bits, spare, zero) = (b.op(Scalar::U64, Op::Bits, &[mask]), b.stack(8), b.int(0));
    let place = |(at, lane): (&Access, u32)| {
        let bit = b.with_constant(Binary::And, bits, 1u64 << lane);
        let (is_active, address) = (b.convert(bit, Scalar::Bool), b.add(at.base, at.offset));
        let address = b.with_constant(Binary::Add, address, at.displacement);
        Access::new(b.select(is_active, address, spare), zero)
    };
    places.iter().zip(0..).map(place).collect()
}

/// Loads each lane from its own place.
pub(crate) fn gather(b: &mut Builder, scalar: Scalar, places: &[Access], mask: Option<Value>) -> Value {
    let lanes: Values = divert(b, places, mask).into_iter().map(|at| b.load(scalar, at)).collect();
    b.build(&lanes)
}

/// Stores each lane to its own place.
pub(crate) fn scatter(b: &mut Builder, vector: Value, places: &[Access], mask: Option<Value>) {
    for (at, lane) in divert(b, places, mask).into_iter().zip(0..) {
        let value = b.extract(vector, lane);
        b.store(value, at);
    }
}
