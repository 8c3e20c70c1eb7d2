//! `--series`: a CSV file that grows by a row at a time, and that a resumed run continues.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Writer};
use field_checkpoint::Output;
use field_scene::Row;

use crate::output::destination::write_once;
use crate::output::json::JsonNumber;
use crate::output::pipes;
use crate::output::plots::Plots;
use crate::terminal;

const FIRST_COLUMNS: [&str; 2] = ["steps", "time"];

pub(super) struct SeriesFile {
    path: PathBuf,
    /// A pipe or a device cannot be read back, so it keeps the columns of its first row.
    is_file: bool,
    quantiles: Vec<f64>,
    /// As the header has them, after the first two.
    columns: Vec<String>,
    places: HashMap<String, usize>,
    /// It is opened again after each rewrite.
    out: Option<Writer<File>>,
    last_steps: u64,
    /// Those of the last row that was taken over from an earlier run.
    steps_taken_over: Option<u64>,

    plots: Plots,
}

impl SeriesFile {
    /// A run that is `resumed` after so many steps keeps the file's rows up to there.
    pub(super) fn open(
        path: &Path,
        columns: Vec<String>,
        quantiles: &[f64],
        resumed: Option<u64>,
        keeps_old: bool,
    ) -> Result<Self> {
        let mut series = Self {
            path: path.to_owned(),
            is_file: Output::new(path)?.file().is_some(),
            quantiles: quantiles.to_vec(),
            columns: Vec::new(),
            places: HashMap::new(),
            out: None,
            last_steps: resumed.unwrap_or(0),
            steps_taken_over: None,
            plots: Plots::default(),
        };
        let has_rows = series.is_file && path.metadata().is_ok_and(|found| found.len() > 0);
        let continued = resumed.filter(|_| has_rows);
        let has_later_rows = continued.map(|steps| series.take_over(steps)).transpose();
        let has_later_rows =
            has_later_rows.with_context(|| format!("cannot continue the series {}", path.display()))?;
        columns.iter().for_each(|column| _ = series.add_column(as_text(column)));
        if series.is_file {
            series.rewrite(continued, has_later_rows.unwrap_or(keeps_old))?;
        }
        Ok(series)
    }

    /// Warns if the rows that it continues stop short of the checkpoint.
    pub(super) fn tell_of_gap(&self, interval: u64) {
        let (path, resumed) = (self.path.display(), self.last_steps);
        if let Some(last) = self.steps_taken_over.filter(|last| last / interval < resumed / interval) {
            terminal::say(format_args!(
                "warning: {path} ends at step {last} and the checkpoint is of step {resumed}, so the rows between are missing"
            ));
        }
    }

    /// The rows are in the file when it returns.
    pub(super) fn add(&mut self, rows: &[Row]) -> Result<()> {
        let added =
            rows.iter().try_for_each(|row| self.add_row(row)).and_then(|()| Ok(self.out()?.flush()?));
        added.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub(super) fn finish(mut self) -> Result<Plots> {
        self.add(&[])?;
        self.plots.names = self.columns;
        Ok(self.plots)
    }

    fn add_row(&mut self, row: &Row) -> Result<()> {
        if row.steps <= self.last_steps && self.is_file {
            // The window has gone back to step 0.
            self.plots = Plots::default();
            self.rewrite(None, true)?;
        }
        let (known, mut figures) = (self.columns.len(), vec![None; self.columns.len()]);
        for (name, figure) in row.cells(&self.quantiles) {
            let place = self.add_column(as_text(&name));
            figures.resize(self.columns.len(), None);
            figures[place] = figure;
        }
        if self.columns.len() > known && self.is_file {
            self.rewrite(Some(u64::MAX), false)?;
        } else if self.columns.len() > known && self.out.is_some() {
            let (path, column) = (self.path.display(), &self.columns[known]);
            bail!(
                "it needs a new column, `{column}`, and the header has gone into {path} already; write to a file"
            );
        }
        self.plots.add(row.steps, &figures);
        self.last_steps = row.steps;
        let figures: Vec<_> = figures.into_iter().map(|figure| figure.map(JsonNumber)).collect();
        Ok(self.out()?.serialize((row.steps, JsonNumber(row.time), figures))?)
    }

    /// Returns its place.
    fn add_column(&mut self, name: String) -> usize {
        *self.places.entry(name).or_insert_with_key(|name| {
            self.columns.push(name.clone());
            self.columns.len() - 1
        })
    }

    fn header(&self) -> impl Iterator<Item = &str> {
        FIRST_COLUMNS.into_iter().chain(self.columns.iter().map(String::as_str))
    }

    fn out(&mut self) -> Result<&mut Writer<File>> {
        let out = match self.out.take() {
            Some(out) => out,
            None => {
                let _held_open = pipes::await_reader(&self.path)?;
                let file = File::options().append(true).open(&self.path)?;
                let mut out = csv::WriterBuilder::new().has_headers(false).from_writer(file);
                if !self.is_file {
                    out.write_record(self.header())?;
                }
                out
            }
        };
        Ok(self.out.insert(out))
    }

    /// Takes the file's columns, and plots its rows up to `steps`. It says whether there are later ones.
    fn take_over(&mut self, steps: u64) -> Result<bool> {
        let mut reader = ReaderBuilder::new().flexible(true).from_path(&self.path)?;
        let header = reader.headers().context("it is not text in UTF-8")?.clone();
        ensure!(
            header.iter().take(2).eq(FIRST_COLUMNS),
            "it does not begin with `steps,time`, with a comma between them; give the series another name"
        );
        for (index, column) in header.iter().skip(2).enumerate() {
            ensure!(self.add_column(column.to_owned()) == index, "it has two columns named `{column}`");
        }
        let mut later_rows = 0;
        for record in reader.records() {
            let record = record?;
            ensure!(record.len() <= header.len(), "line {} has more cells than the header", line_of(&record));
            match steps_of(&record)? {
                Some(own) if own <= steps => {
                    self.steps_taken_over = Some(own);

                    self.plots.add(own, &Vec::from_iter(record.iter().skip(2).map(|cell| cell.parse().ok())))
                }
                own => later_rows += u64::from(own.is_some()),
            }
        }
        if later_rows > 0 {
            let path = self.path.display();
            terminal::say(format_args!(
                "note: {path} goes on past the checkpoint, so its rows after step {steps} are made again"
            ));
        }
        Ok(later_rows > 0)
    }

    /// Replaces the file with one that has all the columns, and its rows up to these steps.
    fn rewrite(&mut self, kept_steps: Option<u64>, keeps_old: bool) -> Result<()> {
        self.out.take().map(|mut out| out.flush()).transpose()?;
        write_once(&self.path, keeps_old, |out| {
            let mut out = Writer::from_writer(out);
            out.write_record(self.header())?;
            if let Some(kept_steps) = kept_steps {
                for record in ReaderBuilder::new().flexible(true).from_path(&self.path)?.records() {
                    let record = record?;
                    if steps_of(&record)
                        .map_err(std::io::Error::other)?
                        .is_some_and(|steps| steps <= kept_steps)
                    {
                        out.write_record(
                            record.iter().chain(std::iter::repeat("")).take(self.header().count()),
                        )?;
                    }
                }
            }
            out.flush()
        })
    }
}

/// `None` for a row without figures, and for one that a killed run left cut off within its first number.
fn steps_of(record: &StringRecord) -> Result<Option<u64>> {
    if record.len() < 2 || record.iter().all(str::is_empty) {
        return Ok(None);
    }
    let steps = crate::args::steps(&record[0]).ok();
    steps.map(Some).with_context(|| {
        format!("line {} begins with {:?}, and not with a step", line_of(record), &record[0])
    })
}

fn line_of(record: &StringRecord) -> u64 {
    record.position().map_or(0, csv::Position::line)
}

/// A spreadsheet would run a cell that begins like a formula, and shows one after an apostrophe as text.
fn as_text(name: &str) -> String {
    let is_like_a_formula =
        name.starts_with(char::is_control) || name.trim_start().starts_with(['=', '+', '-', '@']);
    if is_like_a_formula { format!("'{name}") } else { name.to_owned() }
}
