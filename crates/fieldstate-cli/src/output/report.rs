//! `--report`: one HTML file with no script and no outside resource.

use base64::prelude::{BASE64_STANDARD, Engine};
use field_core::card::escaped;
use field_scene::{Fault, Inspection, html};

use super::charts;
use super::history::CardSeries;
use super::plots::Plots;

const STYLE: &str = include_str!("report.css");

pub(super) struct HtmlReport<'a> {
    pub(super) title: &'a str,
    pub(super) png: Option<&'a [u8]>,
    pub(super) faults: &'a [Fault],
    pub(super) inspection: &'a Inspection,
    /// Labels and values.
    pub(super) facts: Vec<(String, String)>,
    /// Names and texts.
    pub(super) slots: Vec<(String, String)>,
    pub(super) histories: &'a [CardSeries],
    pub(super) plots: Option<&'a Plots>,
}

impl HtmlReport<'_> {
    pub(super) fn to_html(&self) -> String {
        let title = escaped(self.title);
        let picture = self.png.map_or(String::new(), |png| {
            format!(
                "<div><img alt=\"the last picture\" src=\"data:image/png;base64,{}\"></div>\n",
                BASE64_STANDARD.encode(png)
            )
        });
        let faults: String = self
            .faults
            .iter()
            .map(|fault| {
                let (kind, at, text) =
                    (fault.kind, escaped(&fault.at.to_string()), escaped(&fault.to_string()));
                format!(
                    "<div class=\"panel fault\"><h2>{at} <small>{kind}</small></h2><pre>{text}</pre></div>\n"
                )
            })
            .collect();
        let facts: String = self
            .facts
            .iter()
            .map(|(label, value)| format!("<dt>{}</dt><dd>{}</dd>\n", escaped(label), escaped(value)))
            .collect();
        let slots: String = self
            .slots
            .iter()
            .map(|(name, text)| {
                let (name, text) = (escaped(name), escaped(text.trim_end()));
                format!("<div class=\"panel\"><h2>{name} <small>slot</small></h2><pre>{text}</pre></div>\n")
            })
            .collect();
        let listing = html::listing(self.inspection, self.faults);
        let plots = self.plots.map(Plots::to_html).unwrap_or_default();
        let instruments: String = self
            .histories
            .iter()
            .filter_map(|history| {
                let card = history.newest()?.to_html();
                Some(format!("<section>\n{card}\n{}</section>\n", charts::history(history.cards())))
            })
            .collect();
        format!(
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>{title} · Fieldstate</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n\
             {faults}<section>\n{picture}<div><div class=\"panel\"><dl>\n{facts}</dl></div>\n{slots}</div>\n</section>\n\
             {listing}{plots}{instruments}</body>\n</html>\n"
        )
    }
}
