//! Figures as Markdown tables, with a column for each size.

use fieldstate_benches::report::{Figure, Line};

pub(crate) fn figures(lines: &[Line]) -> impl Iterator<Item = &Figure> + Clone {
    lines.iter().filter_map(|line| if let Line::Figure(figure) = line { Some(figure) } else { None })
}

pub(crate) fn device(lines: &[Line]) -> &str {
    let name = lines.iter().find_map(|line| if let Line::Device(name) = line { Some(name) } else { None });
    name.map_or("no device", String::as_str)
}

pub(crate) fn render(lines: &[Line]) -> String {
    let mut text = String::new();
    for title in distinct(figures(lines).map(|figure| &figure.table)) {
        let cells = figures(lines).filter(|figure| figure.table == *title);
        let sizes = distinct(cells.clone().map(|figure| figure.size));
        let heads: Vec<_> = sizes.iter().map(|size| size.map_or("Measured".into(), grouped)).collect();
        text += &format!("### {title}\n\n| | {} |\n|---|{}\n", heads.join(" | "), "---|".repeat(sizes.len()));
        for row in distinct(cells.clone().map(|figure| &figure.row)) {
            let at = |size| cells.clone().find(|figure| figure.row == *row && figure.size == size);
            let shown: Vec<_> = sizes.iter().map(|&size| at(size).map(cell).unwrap_or_default()).collect();
            text += &format!("| {row} | {} |\n", shown.join(" | "));
        }
        text.push('\n');
    }
    for line in lines {
        match line {
            Line::Note(note) => text += &format!("- {note}\n"),
            Line::Failure(failure) => text += &format!("- **FAILED** {failure}\n"),
            Line::Device(_) | Line::Figure(_) => {}
        }
    }
    text.trim_end().to_owned() + "\n"
}

fn cell(figure: &Figure) -> String {
    let mut text = format!("{} {}", rounded(figure.value), figure.unit);
    if let Some(ratio) = figure.ratio {
        text += &if ratio < 2.0 { format!(", {ratio:.3}×") } else { format!(", {}×", rounded(ratio)) };
    }
    let verdict = |&target: &f64| match figure.ratio.unwrap_or(figure.value) <= target {
        true => format!("≤ {} met", rounded(target)),
        false => format!("≤ {} **missed**", rounded(target)),
    };
    let verdicts: Vec<_> = figure.targets.iter().map(verdict).collect();
    if verdicts.is_empty() { text } else { format!("{text} ({})", verdicts.join(", ")) }
}

/// Three significant digits, or all those of a whole number.
pub(crate) fn rounded(value: f64) -> String {
    match value.abs() {
        size if size < 100.0 && size.fract() == 0.0 => (value as i32).to_string(),
        size if size >= 100.0 => {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, grouped(size.round() as u64))
        }
        size => format!("{value:.*}", (2.0 - size.log10().floor()).min(6.0) as usize),
    }
}

pub(crate) fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

/// In order of first appearance.
pub(crate) fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}
