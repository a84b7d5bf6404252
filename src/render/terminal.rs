//! A check's report as text. The alternate format, `{:#}`, adds colour.

use std::fmt::{self, Display, Formatter};

use anstyle::{AnsiColor, Style};
use stallproof_support::files::from_here;
use stallproof_support::text::{count, elide, printable};

use crate::check::{Failure, Report, Results, Trace, Verdict};
use crate::trial::REFERENCE;

pub const BOLD: Style = Style::new().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const DIM: Style = Style::new().dimmed();

/// How many edges a failure shows, and how much of a wide value.
const LAST_EDGES: usize = 8;
const CELL: usize = 18;
/// A table leaves out columns to stay within this many characters.
const WIDTH: usize = 120;

/// The first `most` characters of a line, with an ellipsis if there were more.
#[cfg(feature = "cli")]
pub fn cut(line: &str, most: usize) -> String {
    line.char_indices().nth(most).map_or(line.to_owned(), |(end, _)| format!("{}…", &line[..end]))
}

/// Text with its control characters spelt out, in a style if `f` asks for colour.
pub fn paint(f: &Formatter, style: Style, text: impl Display) -> String {
    let text = printable(&text.to_string());
    if f.alternate() { format!("{style}{text}{style:#}") } else { text }
}

/// An indented line with its label in a column.
pub fn fact(f: &mut Formatter, label: &str, text: impl Display) -> fmt::Result {
    let text = printable(&text.to_string()).replace('\n', "\n            ");
    writeln!(f, "  {} {text}", paint(f, DIM, format!("{label:9}")))
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        results(f, &self.design, &self.results)
    }
}

pub fn results(f: &mut Formatter, design: &str, results: &Results) -> fmt::Result {
    writeln!(f, "{}", paint(f, BOLD, design))?;
    results.facts().iter().try_for_each(|(label, text)| fact(f, label, text))?;
    if let Some(log) = &results.log {
        fact(f, "log", from_here(log).display())?;
    }
    if let Some(cause) = &results.unsaved {
        fact(f, "not saved", cause)?;
    }
    match (&results.failure, results.verdict) {
        (Some(found), _) => failure(f, found)?,
        (None, Some(verdict)) => {
            let style = if results.is_ok() { GOOD } else { BAD };
            writeln!(f, "{}: {}", paint(f, style, verdict), printable(&results.conclusion()))?;
        }
        (None, None) => {}
    }
    results.limits().iter().try_for_each(|(label, text)| fact(f, label, text))?;
    let cases = results.gaps.iter().chain(&results.given).filter_map(|note| note.case());
    cases.into_iter().try_for_each(|case| fact(f, "why", from_here(case).display()))
}

pub fn failure(f: &mut Formatter, failure: &Failure) -> fmt::Result {
    writeln!(f, "{}: {}", paint(f, BAD, Verdict::Failed), printable(&failure.to_string()))?;
    if !failure.trace.transactions.is_empty() {
        writeln!(f)?;
    }
    failure.trace.transactions.iter().try_for_each(|line| writeln!(f, "  {}", printable(line)))?;
    table(f, &failure.trace, LAST_EDGES, true)?;
    if let Some(waveform) = &failure.waveform {
        let last = failure.trace.rows.last();
        let time =
            last.map(|row| format!(" (the edge is at time {})", row.time)).unwrap_or_default();
        fact(f, "waveform", format!("{}{time}", from_here(waveform).display()))?;
    }
    if failure.replay.is_empty() { Ok(()) } else { fact(f, "replay", &failure.replay) }
}

/// The last `edges` rows. If `has_failed`, the last is marked, with the expected values under it.
pub fn table(f: &mut Formatter, trace: &Trace, edges: usize, has_failed: bool) -> fmt::Result {
    let rows = &trace.rows[trace.rows.len().saturating_sub(edges)..];
    if rows.is_empty() {
        return Ok(());
    }
    let brief = |value: &str| elide(value, CELL);
    let line = |first: String, cells: Vec<String>, last: &str| {
        ([vec![first], cells].concat(), last.to_owned())
    };
    let stem = shared_stem(trace);
    let names = trace.columns.iter().map(|column| column[stem.len()..].to_owned());
    let mut lines = vec![line("edge".into(), names.collect(), "")];
    for row in rows {
        let values = row.values.iter().map(|value| brief(value)).collect();
        lines.push(line(row.edge.to_string(), values, &row.event));
    }
    if !trace.expected.is_empty() {
        let expected = |column: &String| trace.expected_of(column).map(brief).unwrap_or_default();
        let cells = trace.columns.iter().map(expected);
        lines.push(line("expected".into(), cells.collect(), ""));
    }
    let width =
        |column: usize| lines.iter().map(|(cells, _)| cells[column].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..=trace.columns.len()).map(width).collect();
    let shown = columns_that_fit(trace, &widths);

    writeln!(f)?;
    for (index, (cells, event)) in lines.iter().enumerate() {
        let cells: Vec<_> =
            shown.iter().map(|&column| format!("{:>1$}", cells[column], widths[column])).collect();
        let (mark, style) = match index {
            0 => (' ', DIM),
            _ if has_failed && index == rows.len() => ('>', BAD),
            _ => (' ', Style::new()),
        };
        let text = format!("{mark} {}  {event}", cells.join("  "));
        writeln!(f, "{}", paint(f, style, text.trim_end()))?;
    }
    if shown.len() < widths.len() {
        let note =
            format!("  the waveform has {} more", count(widths.len() - shown.len(), "column"));
        writeln!(f, "{}", paint(f, DIM, note))?;
    }
    writeln!(f)
}

/// How little a channel of a bus has to do with the failure: 0 if it has the wrong value, 1 if its
/// valid is high in the last rows, and otherwise 2. All streams count alike.
fn remoteness(trace: &Trace, ports: &[String]) -> u8 {
    let valid = trace.columns.iter().position(|column| Some(column) == ports.first());
    let mut rows = trace.rows.iter().rev().take(LAST_EDGES);
    if trace.transactions.is_empty() || ports.iter().any(|it| trace.expected_of(it).is_some()) {
        return 0;
    }
    2 - u8::from(rows.any(|row| valid.is_some_and(|valid| row.values[valid] == "1")))
}

/// What the names of a bus's columns all start with, such as `s_axi_`. A table leaves it out.
fn shared_stem(trace: &Trace) -> &str {
    let first =
        trace.columns.first().filter(|_| !trace.transactions.is_empty()).map_or("", |it| it);
    let stems = first.rmatch_indices(['_', '.']).map(|(end, _)| &first[..=end]);
    { stems }.find(|stem| trace.columns.iter().all(|it| it.starts_with(stem))).unwrap_or("")
}

/// The columns that fit the terminal, where 0 is the edge's number. Ports with a wrong value are
/// always kept. Clocks and handshakes come next, and then each stream's fields in turn.
fn columns_that_fit(trace: &Trace, widths: &[usize]) -> Vec<usize> {
    let rank = |column: usize| {
        let name = &trace.columns[column.checked_sub(1)?];
        let mut streams = trace.streams.iter().map(|(_, ports)| ports);
        let found =
            streams.find_map(|ports| Some((ports, ports.iter().position(|it| it == name)?)));
        let place = found.map_or(0, |(_, place)| place).max(1);
        let remoteness = found.map_or(0, |(ports, _)| remoteness(trace, ports));
        // A reference's wrong port is kept too, with its edge. The rest of its run comes last.
        let own = name.strip_prefix(REFERENCE);
        let is_kept = own == Some("edge") || trace.expected_of(own.unwrap_or(name)).is_some();
        (!is_kept).then_some((own.is_some(), remoteness, place))
    };
    let mut columns: Vec<_> = (0..widths.len()).collect();
    columns.sort_by_key(|&column| rank(column));
    let mut used = "  accept, deliver".len();
    columns.retain(|&column| {
        used += widths[column] + 2;
        used <= WIDTH || rank(column).is_none()
    });
    columns.sort_unstable();
    columns
}
