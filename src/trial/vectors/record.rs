//! Writes down what a transform gives with no gaps and no stalls, as a file of vectors.

use serde_json::json;

use super::file::VERSION;
use crate::design::hex;
use crate::interface::{Interface, Stream};
use crate::testbench::{Reference, Setup};
use crate::trial::context::Context;
use crate::trial::{disturbed, reference};

/// The items of a block with no settings, and the runs that those of any other are shared among.
const ITEMS: u32 = 320;
const RUNS: u32 = 4;
/// A run that gives more than this many items for each that goes in is left out.
const MOST_GROWTH: u32 = 16;

/// The text of the file, unless no run came to rest with any output.
pub fn record(context: &Context, setup: &Setup) -> Option<String> {
    let has_settings = setup.interface.controls.iter().any(|control| control.is_setting);
    let wanted = if has_settings { RUNS } else { 1 };
    let runs = (0..64).filter_map(|number| {
        // These numbers are those of long runs whose settings are drawn.
        let (setup, traffic, _) = disturbed::draw(context, setup, 4 + 8 * number, ITEMS / wanted);
        let traffic = reference::expect(context, &setup, traffic, &Reference::Undisturbed);
        let (interface, sinks) = (&setup.interface, &traffic.expected.as_ref()?.sinks);
        let total: u32 = sinks.iter().map(|outputs| outputs.len()).sum();
        if !(1..=MOST_GROWTH * ITEMS).contains(&total) || sinks.iter().any(|it| !it.is_complete) {
            return None;
        }
        let settings = interface.controls.iter().filter(|control| control.is_setting);
        let settings = settings.map(|it| (interface.name(it.signal), it.rest.to_string()));
        let mut lines = vec![line(settings)];
        for (id, source) in interface.sources.entries() {
            let items = &traffic.sources[id];
            lines.extend((0..items.len()).map(|at| item(interface, source, items.row(at))));
        }
        for (id, sink) in interface.sinks.entries() {
            let rows = (0..).map_while(|at| sinks[id].get(at)).map(|(row, mask)| {
                row.iter().zip(mask).map(|(word, mask)| word & mask).collect::<Vec<_>>()
            });
            lines.extend(rows.map(|row| item(interface, sink, &row)));
        }
        Some(lines.concat())
    });
    let text: String = runs.take(wanted as usize).collect();
    (!text.is_empty()).then(|| format!("{}\n{text}", json!({"version": VERSION})))
}

fn item(interface: &Interface, stream: &Stream, row: &[u64]) -> String {
    let fields = stream.fields.iter();
    line(fields.map(|it| (interface.name(it.signal), hex(&row[it.words.clone()], it.signal.width))))
}

/// A line with these ports and values, or nothing if there are none.
fn line(values: impl Iterator<Item = (String, String)>) -> String {
    let entries: Vec<_> =
        values.map(|(name, value)| format!("{}: {}", json!(name), json!(value))).collect();
    if entries.is_empty() { String::new() } else { format!("{{{}}}\n", entries.join(", ")) }
}
