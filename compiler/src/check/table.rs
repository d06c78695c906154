//! List literals. One that holds only constants is data, and costs one statement however long it is.

use super::list::{Items, List};
use super::number::Number;
use super::range::Range;
use super::term::{Operand, Term, Wrap};
use super::tree::Expr as Typed;
use super::{Checked, Checker};
use crate::ir::Scalar;
use crate::syntax::ast::{Expr, ExprKind};
use crate::table::{SuppliedTable, Table, element_bits};

impl<'a> Checker<'a> {
    pub(super) fn list_literal(&mut self, list: &'a Expr) -> Checked<Term> {
        if let Some(supplied) = self.program.supplied_table(list.span) {
            return self.supplied_table(supplied);
        }
        // The lists at each depth, for as long as they are all of one length.
        let (mut levels, mut shape, mut leaves) = (Vec::new(), Vec::new(), vec![list]);
        while let Some(rows) = equal_rows(&leaves) {
            shape.push(rows[0].len());
            levels.push(std::mem::replace(&mut leaves, rows.into_iter().flatten().collect()));
        }
        if levels.is_empty() {
            return self.list(&[]);
        }
        let mut terms = self.values(leaves)?;
        if terms.iter().all(|term| matches!(term, Term::Const(_))) {
            return self.table_of_constants(shape, &terms);
        }
        for (lists, &length) in levels.iter().zip(&shape).rev() {
            let rows = lists.iter().zip(terms.chunks(length));
            terms = rows.map(|(list, items)| self.at(list.span, |this| this.list(items))).collect::<Checked<_>>()?;
        }
        Ok(terms.remove(0))
    }

    fn table_of_constants(&mut self, shape: Vec<usize>, constants: &[Term]) -> Checked<Term> {
        let (number, _, list) = self.list_type(constants)?;
        let number = self.floats.hold(number);
        let mut bytes = Vec::with_capacity(constants.len() * number.dtype.size());
        for term in constants {
            let Term::Const(constant) = term else { unreachable!("the caller saw only constants") };
            let bits = self.constant_bits(constant, number)?.expect("the dtype is that of some of them");
            bytes.extend(&bits.to_le_bytes()[..number.dtype.size()]);
        }
        let table = self.table(number, Table { dtype: number.dtype, shape, bytes: bytes[..].into() })?;
        Ok(Operand { list: Some(List { levels: table.rank, ..list }), ..table }.into())
    }

    fn supplied_table(&mut self, supplied: &SuppliedTable) -> Checked<Term> {
        let &SuppliedTable { ref table, is_list, has_tuples, is_weak } = supplied;
        let number = self.floats.hold(if is_weak { Number::python(table.dtype) } else { table.dtype.into() });
        let mut table = table.clone();
        if number.dtype != table.dtype {
            table.bytes.as_chunks().0.iter().for_each(|&bytes| self.doubt_constant(f64::from_le_bytes(bytes), number));
            let single = |double: &[u8; 8]| (f64::from_le_bytes(*double) as f32).to_le_bytes();
            (table.dtype, table.bytes) = (number.dtype, table.bytes.as_chunks().0.iter().flat_map(single).collect());
        }
        // Whoever made a NumPy array chose its width, as a cast does.
        let wrap = if is_weak { Wrap::No } else { Wrap::Chosen };
        let list = List { has_tuples, ..List::new(if is_weak { table.shape.len() } else { 1 }, Items::Alike) };
        Ok(Operand { list: is_list.then_some(list), wrap, ..self.table(number, table)? }.into())
    }

    fn table(&mut self, number: Number, table: Table) -> Checked<Operand> {
        self.require_rank(table.shape.len())?;
        let range = range_of(&table);
        Ok(Operand { range, ..self.emit(number, table.shape.len(), Typed::Table(table)) })
    }
}

fn range_of(Table { dtype, bytes, .. }: &Table) -> Range {
    let value = |element| Scalar::of(*dtype).integer(element_bits(element));
    let values = bytes.chunks(dtype.size()).take_while(|_| dtype.is_integer()).map(value);
    let bounds =
        values.fold(None, |bounds, value| Some(bounds.map_or((value, value), |(a, b)| (value.min(a), value.max(b)))));
    bounds.map_or(Range::of(*dtype), |(least, greatest)| Range::new(least, greatest))
}

/// The items of each expression, if all are lists of one length other than 0.
fn equal_rows<'a>(exprs: &[&'a Expr]) -> Option<Vec<&'a [Expr]>> {
    let items = |expr: &&'a Expr| if let ExprKind::List(items) = &expr.kind { Some(&items[..]) } else { None };
    let rows: Vec<&[Expr]> = exprs.iter().map(items).collect::<Option<_>>()?;
    rows.iter().all(|row| !row.is_empty() && row.len() == rows[0].len()).then_some(rows)
}
