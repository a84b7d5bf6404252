//! The geometry of a counterexample's timing diagram. The template draws it.

use crate::check::Trace;

const LABEL_CHARACTER: usize = 8;
const LANE: usize = 28;
/// The height of a signal within its lane.
const SWING: usize = 18;
const HEADER: usize = 26;
/// The edges shown, and the characters of a wide value.
const EDGES: usize = 14;
const CELL: usize = 18;

pub struct Diagram {
    pub width: usize,
    pub height: usize,
    pub step: usize,
    /// The middle of each edge's column, and its number.
    pub edges: Vec<(usize, String)>,
    /// Where the failing edge's column starts.
    pub failing_x: usize,
    pub lanes: Vec<Lane>,
}

pub struct Lane {
    pub name: String,
    /// The text's baseline.
    pub y: usize,
    /// SVG path data.
    pub path: String,
    /// The middle of each value, and its text.
    pub values: Vec<(usize, String)>,
    pub is_expected: bool,
}

impl Diagram {
    pub fn new(trace: &Trace) -> Option<Self> {
        let rows = trace
            .rows
            .get(trace.rows.len().saturating_sub(EDGES)..)
            .filter(|rows| !rows.is_empty())?;
        let longest = rows[0].values.iter().map(|value| value.len().min(CELL)).max().unwrap_or(0);
        let step = (LABEL_CHARACTER * longest + 20).max(68);
        let left =
            LABEL_CHARACTER * trace.columns.iter().map(String::len).max().unwrap_or(0).max(10) + 16;
        let failing_x = left + step * (rows.len() - 1);

        let mut lanes = Vec::new();
        for (column, name) in trace.columns.iter().enumerate() {
            let values: Vec<_> =
                rows.iter().filter_map(|row| row.values.get(column).map(String::as_str)).collect();
            lanes.push(Lane::new(name, lanes.len(), left, step, &values));
            if let Some(expected) = trace.expected_of(name) {
                lanes.push(Lane {
                    is_expected: true,
                    ..Lane::new("  expected", lanes.len(), failing_x, step, &[expected])
                });
            }
        }
        let number = |row: &crate::check::Row| {
            if row.event == "reset" { "reset".to_owned() } else { row.edge.to_string() }
        };
        let edges = rows
            .iter()
            .enumerate()
            .map(|(index, row)| (left + step * index + step / 2, number(row)))
            .collect();
        Some(Self {
            width: failing_x + step + 8,
            height: HEADER + LANE * lanes.len() + 20,
            step,
            edges,
            failing_x,
            lanes,
        })
    }
}

impl Lane {
    fn new(name: &str, index: usize, mut x: usize, step: usize, values: &[&str]) -> Self {
        let top = HEADER + LANE * index;
        let (middle, bottom) = (top + SWING / 2, top + SWING);
        let (mut path, mut labels) = (String::new(), Vec::new());
        for run in values.chunk_by(|a, b| a == b) {
            let end = x + step * run.len();
            match run[0] {
                bit @ ("0" | "1") => {
                    let level = if bit == "1" { top } else { bottom };
                    path +=
                        &format!("{}{x} {level}H{end}", if path.is_empty() { 'M' } else { 'L' });
                }
                value => {
                    path += &format!(
                        "M{x} {middle}L{0} {top}H{1}L{end} {middle}L{1} {bottom}H{0}Z",
                        x + 4,
                        end - 4
                    );
                    labels.push((
                        usize::midpoint(x, end),
                        stallproof_support::text::elide(value, CELL),
                    ));
                }
            }
            x = end;
        }
        Self { name: name.to_owned(), y: bottom - 4, path, values: labels, is_expected: false }
    }
}
