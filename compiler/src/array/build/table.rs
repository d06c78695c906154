//! Arrays whose elements are all known.

use kernelrt::DType;

use super::array::{Array, Source};
use super::view::{Storage, View};
use super::{Lowerer, Val};
use crate::diagnostic::Diagnostic;
use crate::ir::{Op, Scalar, Values};
use crate::limits::TABLE_BYTES;
use crate::table::Table;

impl<'a> Lowerer<'a> {
    pub(super) fn table(&mut self, table: Table) -> Array<'a> {
        let (dtype, shape) = (table.dtype, self.constant_shape(&table));
        let source = if table.bytes.is_empty() {
            Source::Fill { parts: self.zero(dtype), is_unread: false }
        } else {
            Source::Table(table)
        };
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

    pub(super) fn table_view(&mut self, table: &Table) -> View {
        let (address, shape) =
            (self.b.op(Scalar::I64, Op::Table(table.bytes.clone()), &[]), self.constant_shape(table));
        View::whole(self.dense(table.dtype, &shape, address), shape.len(), Storage::Frozen, self.zero_and_one)
    }
}
