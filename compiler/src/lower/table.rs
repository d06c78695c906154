//! Arrays whose elements are all known.

use kernelrt::DType;

use super::array::{Array, Source, Storage};
use super::{Lowerer, Val};
use crate::diagnostic::Diagnostic;
use crate::ir::{Op, Scalar, Value, Values};
use crate::limits::TABLE_BYTES;
use crate::table::Table;

impl<'a> Lowerer<'a> {
    pub(super) fn table(&mut self, table: Table) -> Array<'a> {
        let (dtype, shape) = (table.dtype, self.constant_shape(&table));
        let source = if table.bytes.is_empty() { Source::Fill(self.zero(dtype)) } else { Source::Table(table) };
        Array::new(dtype, shape, source)
    }

    fn constant_shape(&mut self, table: &Table) -> Values {
        table.shape.iter().map(|&size| self.b.int(size as i64)).collect()
    }

    /// A list's items as one table, if they are constants or tables of one shape.
    pub(super) fn table_of_items(&mut self, dtype: DType, items: &[Val<'a>]) -> Option<Table> {
        let (mut bytes, mut row_shape) = (Vec::new(), None);
        for item in items {
            match item {
                Val::Number(parts) => {
                    for &part in parts {
                        bytes.extend(&self.b.bits(part)?.to_le_bytes()[..Scalar::of(dtype).size() as usize]);
                    }
                }
                Val::Array(row) => match &*row.source {
                    Source::Table(row) if *row_shape.get_or_insert(&row.shape) == &row.shape => {
                        if bytes.len() + row.bytes.len() > TABLE_BYTES {
                            let message = format!("this constant array is past the limit of {} MiB", TABLE_BYTES >> 20);
                            self.errors.push(Diagnostic::error(self.span, message).help("pass it as a parameter"));
                            bytes.clear();
                            break;
                        }
                        bytes.extend_from_slice(&row.bytes);
                    }
                    _ => return None,
                },
            }
        }
        let shape = [items.len()].iter().chain(row_shape.into_iter().flatten()).copied().collect();
        Some(Table { dtype, shape, bytes: bytes[..].into() })
    }

    /// At constant indices, an element is a constant.
    pub(super) fn table_element(&mut self, table: &Table, at: &[Value]) -> Values {
        // An index past the end has failed its check, so any element will do.
        let step = |position: usize, (&index, &size): (&Value, &usize)| {
            Some(position * size + (self.b.bits(index)? % size as u64) as usize)
        };
        let Some(position) = at.iter().zip(&table.shape).try_fold(0, step) else {
            let (base, shape) =
                (self.b.op(Scalar::I64, Op::Table(table.bytes.clone()), &[]), self.constant_shape(table));
            let memory = self.dense(table.dtype, &shape, base, Storage::Frozen);
            return self.element(&memory, at);
        };
        let (scalar, element) = (Scalar::of(table.dtype), &table.bytes[position * table.dtype.size()..]);
        let part = |bytes: &[u8]| {
            let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            self.b.constant(scalar, if scalar == Scalar::Bool { bits.min(1) } else { bits })
        };
        element[..table.dtype.size()].chunks(scalar.size() as usize).map(part).collect()
    }
}
