//! A series as charts for the report. However long it is, it takes bounded memory and loses no peak.

use field_core::card::Value;

use super::charts::line_chart;

const MOST_SPANS: usize = 512;

/// The least and the greatest figure of a column within some rows.
type Extremes = Option<(f64, f64)>;

#[derive(Debug, Default)]
pub(crate) struct Plots {
    pub(super) names: Vec<String>,
    spans: Vec<Span>,
    /// How often the spans have been merged in pairs.
    halvings: u32,
}

/// Rows that follow one another.
#[derive(Clone, Debug)]
struct Span {
    rows: u64,
    steps: (u64, u64),
    columns: Vec<Extremes>,
}

impl Span {
    fn merge(&mut self, later: &Self) {
        (self.rows, self.steps.1) = (self.rows + later.rows, later.steps.1);
        self.columns.resize(self.columns.len().max(later.columns.len()), None);
        for (own, &other) in self.columns.iter_mut().zip(&later.columns) {
            *own = own.take().into_iter().chain(other).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        }
    }
}

impl Plots {
    pub(super) fn add(&mut self, steps: u64, figures: &[Option<f64>]) {
        let columns =
            figures.iter().map(|figure| figure.filter(|it| it.is_finite()).map(|it| (it, it))).collect();
        let row = Span { rows: 1, steps: (steps, steps), columns };
        match self.spans.last_mut().filter(|last| last.rows < 1 << self.halvings) {
            Some(last) => last.merge(&row),
            None => self.spans.push(row),
        }
        if self.spans.len() > MOST_SPANS {
            let merged = self.spans.chunks(2).map(|pair| {
                let mut first = pair[0].clone();
                pair[1..].iter().for_each(|second| first.merge(second));
                first
            });
            (self.spans, self.halvings) = (merged.collect(), self.halvings + 1);
        }
    }

    /// A chart for each column that changes. It is empty unless there are two rows to compare.
    pub(super) fn to_html(&self) -> String {
        let [first, .., last] = &self.spans[..] else { return String::new() };
        let (first, last) = (first.steps.0, last.steps.1);
        let along = |span: &Span| {
            (span.steps.0.midpoint(span.steps.1) as f64 - first as f64) / (last as f64 - first as f64)
        };
        let chart = |(column, name): (usize, &String)| {
            let spans =
                self.spans.iter().filter_map(|span| Some((along(span), (*span.columns.get(column)?)?)));
            let mut points: Vec<_> =
                spans.flat_map(|(along, (low, high))| [(along, low), (along, high)]).collect();
            points.dedup();
            line_chart(name, &points, |index| text_of(points[index].1))
        };
        let charts: String = self.names.iter().enumerate().filter_map(chart).collect();
        format!(
            "<div class=\"panel\"><h2>Series <small>steps {first} to {last}</small></h2>\n\
             <div class=\"lines series\">{charts}</div></div>\n"
        )
    }
}

fn text_of(figure: f64) -> String {
    let count = figure as u64;
    if count as f64 == figure { Value::from(count) } else { Value::Number(figure) }.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_keeps_its_one_peak_in_few_points() {
        let mut plots = Plots { names: vec!["<x>".into(), "steady".into()], ..Plots::default() };
        (1..=100_000)
            .for_each(|steps| plots.add(steps, &[Some(if steps == 77_777 { 9.0 } else { 1.0 }), Some(2.0)]));
        let html = plots.to_html();
        assert!(plots.spans.len() <= MOST_SPANS && !html.contains("steady"));
        assert!(
            html.contains("steps 1 to 100000") && html.contains("<b>&lt;x&gt;</b> <small>1 to 9<"),
            "{html}"
        );
    }
}
