use super::{Card, Figure, Histogram, Trend, number};

const INK: &str = "#e6e9ef";
const FAINT: &str = "#98a2b3";
const ALARM: &str = "#d92d20";
const WARM: &str = "#fdb022";
const COOL: &str = "#53d5e6";
const BARS: &str = "#6c9cff";
const SPREAD: &str = "display:flex;justify-content:space-between;align-items:baseline";
const CHART_WIDTH: usize = 640;

impl Card {
    /// The card as one HTML element, with inline styles and SVG, and no script or outside resource.
    ///
    /// The page that holds it must be UTF-8.
    pub fn to_html(&self) -> String {
        let border = if self.alerts.is_empty() { "#2b3242" } else { ALARM };
        let mut html = format!(
            "<div class=\"fieldstate-card\" style=\"box-sizing:border-box;max-width:560px;margin:0 0 16px;\
             padding:16px 18px;border:2px solid {border};border-radius:10px;background:#141821;color:{INK};\
             font:14px/1.4 system-ui,sans-serif;font-variant-numeric:tabular-nums;overflow-wrap:anywhere\">\n\
             <div style=\"{SPREAD}\"><strong style=\"font-size:17px\">{}</strong>\
             <span style=\"color:{FAINT};white-space:nowrap\">step {}</span></div>\n",
            escaped(&self.title),
            number::count(self.step),
        );
        for alert in &self.alerts {
            html += &format!(
                "<div role=\"alert\" style=\"margin-top:8px;padding:6px 10px;border-radius:6px;\
                 background:{ALARM};color:#fff;font-weight:700\">⚠ {}</div>\n",
                escaped(alert),
            );
        }
        let chart_height = if self.has_several_histograms() { 56 } else { 112 };
        for section in &self.sections {
            if !section.label.is_empty() {
                let label = escaped(&section.label);
                html += &format!("<div style=\"margin-top:14px;font-weight:700\">{label}</div>\n");
            }
            if !section.figures.is_empty() {
                let chips: String = section.figures.iter().map(chip).collect();
                html += &format!("<div style=\"margin:6px -6px 0 0\">\n{chips}</div>\n");
            }
            if let Some(histogram) = &section.histogram {
                html += &chart(histogram, chart_height);
            }
        }
        html + "</div>"
    }
}

fn chip(figure: &Figure) -> String {
    let (colour, arrow) = match figure.trend() {
        Some(trend) => (if trend == Trend::Rose { WARM } else { COOL }, format!(" {}", trend.arrow())),
        None => (INK, String::new()),
    };
    format!(
        "<div style=\"display:inline-block;box-sizing:border-box;min-width:98px;margin:6px 6px 0 0;\
         padding:4px 9px;border-radius:6px;background:#1f2533\">\
         <div style=\"font-size:11px;color:{FAINT}\">{}</div>\
         <div style=\"font-weight:600;color:{colour}\">{}{arrow}</div></div>",
        escaped(figure.label()),
        figure.text(),
    )
}

fn chart(histogram: &Histogram, height: usize) -> String {
    let Some((low, high)) = histogram.range_text() else {
        return format!("<div style=\"margin-top:12px;color:{FAINT}\">no values</div>\n");
    };
    let bins = histogram.bins();
    let pitch = CHART_WIDTH as f64 / bins.len() as f64;
    let bar_width = (pitch * 0.85).min(96.0);
    let mut bars = String::new();
    for (index, bar) in histogram.heights(height / 2).into_iter().enumerate().filter(|&(_, bar)| bar > 0) {
        bars += &format!(
            "<rect x=\"{:.1}\" y=\"{}\" width=\"{bar_width:.1}\" height=\"{}\"><title>{}</title></rect>",
            (index as f64 + 0.5) * pitch - bar_width / 2.0,
            height - 2 * bar,
            2 * bar,
            number::count(bins[index]),
        );
    }
    let (below, above) = histogram.outlier_notes();
    let axis = if bins.len() == 1 { centred(&low, FAINT) } else { ends(&low, &high, FAINT) };
    let notes = if below.is_empty() && above.is_empty() { String::new() } else { ends(&below, &above, WARM) };
    format!(
        "<svg role=\"img\" aria-label=\"histogram from {low} to {high}\" viewBox=\"0 0 {CHART_WIDTH} {height}\" \
         preserveAspectRatio=\"none\" style=\"display:block;width:100%;height:{height}px;margin:12px 0 3px;\
         border-bottom:1px solid #475066\"><g fill=\"{BARS}\">{bars}</g></svg>\n{axis}{notes}"
    )
}

fn ends(left: &str, right: &str, colour: &str) -> String {
    format!(
        "<div style=\"{SPREAD};font-size:12px;color:{colour}\"><span>{left}</span><span>{right}</span></div>\n"
    )
}

fn centred(text: &str, colour: &str) -> String {
    format!("<div style=\"text-align:center;font-size:12px;color:{colour}\">{text}</div>\n")
}

/// Text as HTML. It is for element content only: no user's text goes in an attribute.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
