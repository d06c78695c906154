//! An array of any kind that is written a few rows at a time.

use kernelrt::View;

use crate::axes::List;
use crate::format::arrow::writer::ArrowWriter;
use crate::layers::Layers;
use crate::{AtomicFile, Error, Location, Result, Writer};

/// Writes an array whose type is known only from its first rows. Each append to an Arrow file is a record batch.
/// Nothing is at the location until the file that [`Appender::finish`] returns is committed.
pub struct Appender {
    location: Location,
    rows: Option<usize>,
    appended: usize,
    state: State,
}

enum State {
    Empty(AtomicFile),
    Dense(Writer),
    Arrow(ArrowWriter),
    Failed,
}

impl Appender {
    /// `rows` is how many will be appended in all, or None for an array that comes in one piece.
    pub fn create(location: &Location, rows: Option<usize>) -> Result<Appender> {
        Ok(Appender { location: location.clone(), rows, appended: 0, state: State::Empty(location.create()?) })
    }

    /// Only an Arrow file takes ragged or missing data.
    pub fn append(&mut self, rows: View) -> Result<()> {
        let state = std::mem::replace(&mut self.state, State::Failed);
        self.state =
            if self.location.is_arrow() { self.append_batch(state, rows) } else { self.append_dense(state, rows) }?;
        Ok(())
    }

    /// Gives the file to commit. It is an error unless every row was appended.
    pub fn finish(self) -> Result<AtomicFile> {
        let (appended, expected) = (self.appended, self.rows.unwrap_or(self.appended));
        match self.state {
            State::Failed => Err(self.error("an earlier append failed")),
            State::Empty(_) => Err(self.error("no array was appended")),
            _ if appended != expected => {
                Err(self.error(format!("the rows appended number {appended}, not {expected}")))
            }
            State::Dense(writer) => Ok(writer.finish()),
            State::Arrow(writer) => writer.finish(),
        }
    }

    fn append_batch(&mut self, state: State, rows: View) -> Result<State> {
        let batch = Layers::of(&[rows]).map_err(|cause| self.error(cause))?;
        let mut writer = match state {
            State::Empty(file) => ArrowWriter::start(file, &self.location, &batch.column)?,
            State::Arrow(writer) => writer,
            _ => return Err(self.error("an earlier append failed")),
        };
        self.appended += batch.layers[0].length;
        writer.append(batch)?;
        Ok(State::Arrow(writer))
    }

    fn append_dense(&mut self, state: State, rows: View) -> Result<State> {
        if !rows.axes().is_empty() {
            let Layers { column, layers } = Layers::of(&[rows]).map_err(|cause| self.error(cause))?;
            let mut shape = vec![layers[0].length];
            for list in column.lists {
                let List::Fixed(size) = list else {
                    return Err(self.error("the array is ragged, so it needs an .arrow file"));
                };
                shape.push(size);
            }
            if layers.iter().any(|layer| layer.missing > 0) {
                return Err(self.error("the array has missing values, so it needs an .arrow file"));
            }
            let dense = View::from_bytes(&layers[layers.len() - 1].data, column.dtype, &shape);
            return self.append_dense(state, dense.map_err(|cause| self.error(cause))?);
        }
        let mut writer = match state {
            State::Empty(file) => {
                let mut shape = rows.shape().to_vec();
                if let (Some(first), Some(all)) = (shape.first_mut(), self.rows) {
                    *first = all;
                }
                Writer::start(file, &self.location, rows.dtype(), &shape)?
            }
            State::Dense(writer) => writer,
            _ => return Err(self.error("an earlier append failed")),
        };
        writer.write_rows(self.appended, rows)?;
        self.appended += rows.shape().first().unwrap_or(&1);
        Ok(State::Dense(writer))
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::new(&self.location, cause)
    }
}
