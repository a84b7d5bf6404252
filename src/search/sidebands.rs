//! Finds sidebands that a design does not hand on at all. Only the user knows whether one is
//! disabled or broken, so it is neither passed nor blamed.

use std::collections::BTreeSet;

use stallproof_support::text::{list, quote};
use stallproof_support::{Result, refuse};

use super::items::Items;
use super::run::Run;
use super::testbench::Testbench;
use crate::scoreboard::{Field, FieldKind, Stimulus, Transactions};

/// Fewer deliveries than this say more about the block than about its sidebands.
const ENOUGH: usize = 16;

/// `testbench` makes a testbench that judges no rule.
pub fn refuse_dead_sidebands<'a>(
    testbench: impl Fn() -> Testbench<'a>,
    varied: &Transactions,
    items: &Items,
) -> Result<()> {
    let layout = items.layout;
    if layout.outputs.iter().all(|field| field.kind == FieldKind::Data) {
        return Ok(());
    }
    let mut first = testbench();
    let interface = first.setup.interface;
    let mut dead = still(Run::new(&mut first, varied));

    // In AXI-Stream a disabled TSTRB follows TKEEP, so it stands still only while that does.
    let named = |word| {
        layout.inputs.iter().find(|field| interface.name(field.port).to_lowercase().ends_with(word))
    };
    if let (Some(keep), Some(_)) = (named("keep"), named("strb")) {
        let mut inputs: Vec<_> =
            (0..varied.len()).flat_map(|item| varied.input(item)).copied().collect();
        inputs.chunks_mut(layout.input_words()).for_each(|item| item[keep.words.clone()].fill(1));
        let outputs = items.expect(&inputs);
        dead.extend(still(Run::new(
            &mut testbench(),
            &Transactions::new(layout, inputs, outputs, true),
        )));
    }
    if dead.is_empty() {
        return Ok(());
    }
    let names: Vec<_> = dead.into_iter().map(|port| interface.name(port)).collect();
    let flags: Vec<_> = names.iter().map(|name| format!("--ignore {}", quote(name))).collect();
    refuse!(
        "the output of a sideband never changes with its input ({}), so it is disabled or broken; if disabled, pass {}",
        list(names),
        flags.join(" ")
    )
}

/// The sideband outputs that stand still while their inputs and the data move.
fn still(mut run: Run) -> BTreeSet<usize> {
    let (fields, traffic) = (&run.testbench.setup.interface.layout.outputs, run.traffic);
    let mut shown = Vec::new();
    for edge in 0..64 * (run.testbench.setup.terms.delay + 8) {
        // Some stalls, so that every path through a skid buffer is taken.
        match run.step(Stimulus::new(true, edge % 7 < 5)) {
            Ok(edge) if edge.delivered => shown.push(run.testbench.shown.clone()),
            Ok(_) => {}
            Err(_) => return BTreeSet::new(),
        }
    }
    let due: Vec<_> =
        (0..traffic.len()).take(shown.len()).map(|item| traffic.output(item).to_vec()).collect();
    let moves = |items: &[Vec<u64>], field: &Field| {
        items.windows(2).any(|pair| pair[0][field.words.clone()] != pair[1][field.words.clone()])
    };
    let (data, sidebands): (Vec<_>, Vec<_>) =
        fields.iter().partition(|field| field.kind == FieldKind::Data);
    let is_working = shown.len() >= ENOUGH && data.iter().any(|field| moves(&shown, field));
    let dead = sidebands
        .into_iter()
        .filter(|field| is_working && moves(&due, field) && !moves(&shown, field));
    dead.map(|field| field.port).collect()
}
