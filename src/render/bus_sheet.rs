//! The data sheet of a bus block, in words.

use stallproof_support::text::{count, list, some_of};

use crate::probe::{Figures, Measured, Region};

/// More regions than this are only counted.
const SHOWN_REGIONS: usize = 16;

pub fn lines(measured: &Measured) -> Vec<(String, String)> {
    let Some(sheet) = &measured.bus else { return Vec::new() };
    let halves = [("read", sheet.read), ("write", sheet.write)].into_iter();
    let mut lines: Vec<_> = halves.filter_map(|(label, it)| Some((label, figures(it?)))).collect();
    if measured.starves == Some(true) {
        lines.push(("fairness", "under full load, some reads or writes starve".into()));
    }
    lines.extend(sheet.map.iter().take(SHOWN_REGIONS).map(|it| ("map", region(it))));
    let more = sheet.map.len().checked_sub(SHOWN_REGIONS + 1);
    lines.extend(more.map(|more| ("map", format!("and {} more, which --json has", more + 1))));
    lines.extend(sheet.memory_bytes.map(|bytes| ("memory", count(bytes, "byte"))));
    let unknown = some_of(&sheet.unknown_after_reset);
    lines.extend(unknown.map(|addresses| ("not reset", addresses)));
    lines.into_iter().map(|(label, text)| (label.to_owned(), text)).collect()
}

fn figures(Figures { latency, throughput, outstanding }: Figures) -> String {
    let outstanding = outstanding.map_or("any number".into(), |most| most.to_string());
    format!("latency {latency}, throughput {throughput}, {outstanding} outstanding")
}

fn region(Region { from, only, first, last, to }: &Region) -> String {
    let from = (!from.is_empty()).then(|| format!("from {}", list(from)));
    let limits: Vec<_> = only.iter().cloned().chain(from).collect();
    let limits = if limits.is_empty() { String::new() } else { format!(" ({})", limits.join(" ")) };
    format!("{first}..{last} → {to}{limits}")
}
