//! `print`, which is spelled out as loops over the pieces that the host puts together.

use kernelrt::DType;
use kernelrt::printing::{Form, Piece};
use rustc_hash::FxHashSet;

use super::constant::Const;
use super::number::{Category, Floats, Number};
use super::term::{Operand, Term};
use super::tree::{self, Header, Lambda, Local, Loop, Stmt, StmtKind};
use super::{Checked, Checker};
use crate::diagnostic::Diagnostic;
use crate::ir::Op;
use crate::source::Span;

impl Checker<'_> {
    /// Takes the values as a tuple, `sep` and `end`.
    pub(super) fn print(&mut self, args: &[Term]) -> Checked<Term> {
        let [separator, end] = [(&args[1], " "), (&args[2], "\n")].map(|(term, default)| match term {
            Term::None => Ok(default.to_string()),
            Term::Text(text) => Ok(text.to_string()),
            other => self.refuse(format!("`sep` and `end` are strings, and this is {other}"), "write it in quotes"),
        });
        let (separator, end) = (separator?, end?);
        let (block, shown) = self.nested(|this| {
            this.piece(Piece::Begin, vec![]);
            this.show_all(args[0].parts().unwrap_or_default(), &separator, false)?;
            this.piece(Piece::Text(&end), vec![]);
            this.piece(Piece::End, vec![]);
            Ok(Term::None)
        });
        if self.is_sizer {
            // The kernel itself runs next, and prints.
        } else if !self.program.is_silent {
            self.has_print = true;
            self.body.block.extend(block);
        } else if self.floats == Floats::Double {
            let warning = Diagnostic::warning(self.span, "this `print` is left out");
            self.body.diagnostics.push(warning.note("a kernel prints only under `kernelc run` and in Python"));
        }
        shown
    }

    /// Refuses a block that prints. It is the recipe of an array or a constant, which runs where its value is wanted.
    pub(super) fn refuse_prints(&self, block: &[Stmt], what: &str) -> Checked<()> {
        let Some(print) = self.has_print.then(|| first_print(block, &mut FxHashSet::default())).flatten() else {
            return Ok(());
        };
        let error = self.error(format!("{what} cannot print, since it is computed whenever it is needed"));
        Err(error.label(print, "it prints here").help("print the whole result, or compute it in a `for` loop").into())
    }

    fn piece(&mut self, piece: Piece<'_>, details: Vec<Local>) {
        self.push(StmtKind::Print { text: piece.text(), details });
    }

    fn show_all(&mut self, terms: &[Term], separator: &str, is_inner: bool) -> Checked<()> {
        for (n, term) in terms.iter().enumerate() {
            if n > 0 {
                self.piece(Piece::Text(separator), vec![]);
            }
            let mut show = |this: &mut Self, term: &[Term]| this.show(&term[0], is_inner).map(|()| Term::int(0));
            self.each_case(std::slice::from_ref(term), &mut show)?;
        }
        Ok(())
    }

    fn show(&mut self, term: &Term, is_inner: bool) -> Checked<()> {
        let text = match term {
            Term::None => "None".into(),
            Term::Const(Const::Int(exact)) => exact.to_string(),
            Term::Text(text) if !is_inner => text.to_string(),
            Term::Text(text) if !text.contains(|c: char| c.is_control() || "'\\".contains(c)) => format!("'{text}'"),
            Term::DType(dtype) if !is_inner => dtype.to_string(),
            Term::Tuple(items) => {
                self.piece(Piece::Text("("), vec![]);
                self.show_all(items, ", ", true)?;
                (if items.len() == 1 { ",)" } else { ")" }).into()
            }
            _ if term.number().is_some() => {
                let value = self.operand(term)?;
                let (dtype, lists) = (value.number.dtype, value.list.map_or(0, |list| list.levels));
                self.piece(Piece::Value(Form { dtype, lists, is_python: value.number.python, is_inner }), vec![]);
                let shape = self.shape(&value);
                shape.iter().for_each(|size| self.piece(Piece::Axis, vec![size.local]));
                return self.show_elements(&value, &shape, &[]);
            }
            other => {
                return self.refuse(format!("{other} cannot be printed here"), "print numbers, arrays and strings");
            }
        };
        self.piece(Piece::Text(&text), vec![]);
        Ok(())
    }

    /// The elements whose leading indices are `at`.
    fn show_elements(&mut self, value: &Operand, shape: &[Operand], at: &[Operand]) -> Checked<()> {
        if let Some(length) = shape.get(at.len()) {
            let index = self.index();
            let header = Header::Count { index: index.local, length: length.local };
            let (body, shown) = self.nested(|this| this.show_elements(value, shape, &[at, &[index]].concat()));
            let it = Loop { carried: vec![], entry: vec![], header, body, joined: vec![], exhausted: vec![] };
            self.push(StmtKind::Loop(Box::new(it)));
            return shown;
        }
        let element = Term::from(if at.is_empty() { value.clone() } else { self.element(value, at) });
        let parts = match value.number.category() {
            Category::Complex => vec![self.part(&element, false)?, self.part(&element, true)?],
            _ => vec![element],
        };
        let details = parts.iter().map(|part| self.as_bits(part)).collect::<Checked<_>>()?;
        self.piece(Piece::Element, details);
        Ok(())
    }

    /// An int64 whose low bits are a real number's.
    fn as_bits(&mut self, number: &Term) -> Checked<Local> {
        let mut bits = self.operand(number)?;
        if bits.number.is_inexact() {
            let is_as_wide = |dtype: &DType| dtype.is_integer() && dtype.size() == bits.number.dtype.size();
            let integer = DType::ALL.into_iter().find(is_as_wide).expect("there is an integer of each size");
            let cast = self.bitcast(number, integer)?;
            bits = self.operand(&cast)?;
        }
        Ok(self.primitive(Number::INT, Op::Convert, &[&bits]).local)
    }
}

fn first_print(block: &[Stmt], seen: &mut FxHashSet<*const Lambda>) -> Option<Span> {
    let mut found = None;
    tree::walk(block, &mut |stmt| match &stmt.kind {
        _ if found.is_some() => {}
        StmtKind::Print { .. } => found = Some(stmt.span),
        StmtKind::Call { callee, .. } if seen.insert(&**callee) => found = first_print(&callee.body, seen),
        _ => {}
    });
    found
}
