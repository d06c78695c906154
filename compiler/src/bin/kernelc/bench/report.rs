//! What `bench` prints.

use kernelrt::{Axis, Extent, View};

use crate::console::{self, Result, counted};

pub struct Report {
    heading: String,
    /// Of the largest array.
    elements: usize,
    /// Read and written in one call, counting each array once and an inout twice.
    pub bytes: usize,
    /// Those of them that are written.
    pub written: usize,
}

impl Report {
    /// Each parameter comes with whether it is an inout. `place` says what runs the kernel.
    pub fn new(kernel: &str, parameters: &[(View, bool)], results: &[View], place: &str) -> Result<Report> {
        let arrays = || parameters.iter().map(|(view, _)| view).chain(results);
        let inouts = parameters.iter().filter(|(_, is_inout)| *is_inout).map(|(view, _)| view);
        let count = |view: &View| view.shape().iter().product::<usize>();
        let elements = arrays().map(count).max().filter(|&count| count > 0);
        let elements = elements.ok_or_else(|| console::error("the arrays are empty, so there is nothing to time"))?;
        let size = |view: &View| count(view) * view.dtype().size();
        let (bytes, written) = (arrays().chain(inouts.clone()).map(size).sum(), inouts.chain(results).map(size).sum());

        let shapes = Vec::from_iter(arrays().map(datashape));
        let (from, to) = shapes.split_at(parameters.len());
        let arrow = if to.is_empty() { "" } else { " -> " };
        let facts = format!("{}, {}, {place}", counted(elements, "element"), counted(bytes, "byte"));
        Ok(Report {
            heading: format!("{kernel}({}){arrow}{}\n{facts}", from.join(", "), to.join(", ")),
            elements,
            bytes,
            written,
        })
    }

    /// A row for each name, given the seconds of its call.
    pub fn table<'a>(&self, rows: impl Iterator<Item = (&'a str, f64)>) -> String {
        let mut text = format!("{}\n\n{:9} {:>14} {:>12} {:>9}\n", self.heading, "", "ns/call", "ns/element", "GB/s");
        for (name, seconds) in rows {
            let call = seconds * 1e9;
            let (element, rate) = (call / self.elements as f64, self.bytes as f64 / call);
            text += &format!("{name:9} {call:14.0} {element:12.3} {rate:9.2}\n");
        }
        text
    }
}

fn datashape(view: &View) -> String {
    let size = |axis: Axis| match axis.extent {
        Extent::Fixed(size) => format!("{size} * "),
        _ => "var * ".into(),
    };
    String::from_iter(view.all_axes().into_iter().map(size)) + view.dtype().name()
}
