//! Finds sidebands that a design does not hand on at all. Only the user knows whether one is
//! disabled or broken, so it is neither passed nor blamed.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::catalogue::{Refusable, Refusal, Refused};
use crate::interface::{Field, FieldKind, Interface, List, SinkId, bits};
use crate::protocol::framing::unframed_length;
use crate::testbench::{Items, Setup, Stimulus, Traffic, ties};
use crate::trial::{Context, Run, random_numbers};
use rand::RngExt;
use stallproof_sim::netlist::Netlist;
use stallproof_support::text::{list, quote};

/// With fewer deliveries than this, a sideband may be constant by chance.
const ENOUGH: usize = 48;

pub fn refuse_constant(context: &Context, setup: &Setup) -> Refusable<()> {
    let interface = &setup.interface;
    if interface
        .sinks
        .iter()
        .flat_map(|sink| &sink.fields)
        .all(|field| field.kind == FieldKind::Data)
    {
        return Ok(());
    }
    let setup = &setup.judging(&[]);
    // Packets of two fit any block that stores them. A converter needs enough to fill a word.
    let longest = unframed_length(interface) + 1;
    // Item IDs are left out here, because they force `keep` high and it would look constant.
    let varied = context.generator(setup).unstamped().random(
        256,
        |random| random.random_range(1..=longest),
        &mut random_numbers(context.plan.seed, 1),
    );
    let mut constant = context.run(setup, &varied, standing_still);

    // In AXI-Stream a disabled TSTRB follows TKEEP, so it stands still only while that does.
    if interface
        .sinks
        .iter()
        .any(|sink| sink.field(FieldKind::Strobe).and(sink.field(FieldKind::Keep)).is_some())
        && interface.lanes.is_none()
    {
        let sources = interface.sources.entries().map(|(id, stream)| {
            let items = &varied.sources[id];
            let mut rows: Vec<_> =
                (0..items.len()).flat_map(|item| items.row(item)).copied().collect();
            for row in rows.chunks_mut(stream.words().max(1)) {
                stream
                    .field(FieldKind::Keep)
                    .into_iter()
                    .for_each(|keep| row[keep.words.clone()].fill(u64::MAX));
                stream.trim(row);
            }
            Items::new(stream, items.len(), rows, true)
        });
        constant.extend(context.run(
            setup,
            &Arc::new(Traffic::new(sources.collect())),
            standing_still,
        ));
    }
    if let Some(whole) = context.dut.netlist().ok().filter(|_| !constant.is_empty()) {
        let tied = ties(setup);
        let netlist = whole.reduce(&whole.output_bits(), &|at| tied.get(&at).copied());
        constant.retain(|&port| is_disabled(interface, &netlist, port));
    }
    explain!(context, "sent random sidebands; {} of their outputs never changed", constant.len());
    if constant.is_empty() {
        return Ok(());
    }
    let names: Vec<_> =
        constant.into_iter().map(|port| interface.ports[port].name.clone()).collect();
    let flags: Vec<_> = names.iter().map(|name| format!("--ignore {}", quote(name))).collect();
    let message = format!(
        "the output of a sideband never changes with its input ({}), so it is disabled or broken; if disabled, pass {}",
        list(&names),
        flags.join(" ")
    );
    Err(Refused { ports: names, ..Refused::new(Refusal::ConstantSideband, message) })
}

/// Whether the netlist confirms that an output is cut off from its input. One that is not, and still
/// never changed, is stuck by a fault.
fn is_disabled(interface: &Interface, netlist: &Netlist, port: usize) -> bool {
    let bits: Vec<_> = netlist.bits(port).collect();
    let behind = netlist.inputs_behind(&bits);
    let inputs = interface.links.iter().flat_map(|link| {
        let (source, sink) = (&interface.sources[link.source], &interface.sinks[link.sink]);
        let pairs = link.pairs.iter().filter(move |pair| sink.fields[pair.to].signal.port == port);
        pairs.map(|pair| source.fields[pair.from].signal.port)
    });
    // A converter makes its own `keep` and `last`, from the ends of packets.
    let mut inputs: Vec<_> = inputs.collect();
    if inputs.is_empty() {
        let framing = interface.sources.iter().flat_map(|source| &source.fields);
        inputs.extend(
            framing
                .filter(|it| matches!(it.kind, FieldKind::Last | FieldKind::Keep))
                .map(|it| it.signal.port),
        );
    }
    let resets = interface
        .resets
        .iter()
        .flat_map(|it| it.pin.signal.bits().map(|at| (at, !it.pin.inverted)));
    let constants = netlist.constant_outputs(&resets.collect::<Vec<_>>());
    behind.iter().all(|at| !inputs.contains(&at.port))
        || bits.iter().all(|bit| constants.iter().any(|(at, _)| at == bit))
}

/// The ports of the sidebands that stand still at every sink while their inputs and the data move.
fn standing_still(run: &mut Run) -> BTreeSet<usize> {
    let Setup { interface, contract, sizing, .. } = run.testbench.setup;
    let mut shown: List<SinkId, Vec<Vec<Vec<u64>>>> =
        interface.sinks.ids().map(|_| Vec::new()).collect();
    run.testbench.simulator.sampled = Some(Vec::new());
    let mut moved = 0;
    for edge in 0.. {
        // Some stalls, so that every path through a skid buffer is taken.
        let Ok(edge) = run.step(Stimulus::new(true, edge % 7 < 5)) else { return BTreeSet::new() };
        let sampled = run.testbench.simulator.sampled.as_ref();
        edge.delivered.iter().for_each(|sink| shown[sink].extend(sampled.cloned()));
        moved = if edge.delivered.any() { run.rounds } else { moved };
        let deliveries = run.deliveries as usize;
        let enough = if sizing.pause > 0 { ENOUGH } else { 4 * ENOUGH };
        if deliveries > enough * shown.len() || run.rounds - moved > sizing.patience {
            break;
        }
    }

    let traffic = Arc::clone(run.testbench.simulator.traffic());
    let (mut still, mut moving) = (BTreeSet::new(), BTreeSet::new());
    for link in interface.links.iter().filter(|link| shown[link.sink].len() >= ENOUGH) {
        let (source, sink, items) = (
            &interface.sources[link.source],
            &interface.sinks[link.sink],
            &traffic.sources[link.source],
        );
        let moves = |field: &Field, low: u32, width: u32| {
            let value = |index: usize| {
                bits(&shown[link.sink][index][field.signal.port], field.signal.low + low, width)
            };
            (1..shown[link.sink].len()).any(|index| value(index) != value(0))
        };
        let is_working = sink.data().is_none_or(|data| moves(data, 0, data.signal.width));
        let is_sent_here = |item: &u32| {
            source.routes.as_ref().is_none_or(|routes| {
                routes.sink(items.row(*item)[source.fields[routes.field].words.start])
                    == Some(link.sink)
            })
        };
        let paired = link.pairs.iter().map(|pair| {
            let value = |item| {
                bits(
                    &items.row(item)[source.fields[pair.from].words.clone()],
                    pair.from_low,
                    pair.width,
                )
            };
            let mut due = (0..items.len()).filter(is_sent_here).map(value);
            let first = due.next();
            (pair.to, pair.to_low, pair.width, due.any(|value| Some(value) != first))
        });
        // A converter's `last` and `keep` are in no pair.
        let framing =
            sink.fields.iter().enumerate().filter(|_| interface.lanes.is_some()).filter_map(
                |(to, field)| {
                    let has_short_words = source.has_packets() && field.signal.width > 1;
                    let should_move = field.kind == FieldKind::Last
                        || field.kind == FieldKind::Keep && has_short_words;
                    should_move.then_some((to, 0, field.signal.width, true))
                },
            );
        for (to, low, width, _) in paired.chain(framing).filter(|(to, .., should_move)| {
            *should_move && is_working && sink.fields[*to].kind != FieldKind::Data
        }) {
            let field = &sink.fields[to];
            if moves(field, low, width) { &mut moving } else { &mut still }
                .insert(field.signal.port);
        }
    }
    // If only the last item of each packet comes out, `last` looks constant. That is a fault, and
    // no disabled sideband.
    let may_lose = interface.lanes.is_some() || contract.droppable_above.is_some();
    if !may_lose && run.drain().is_ok() && run.inside() > 0 {
        let lasts = interface.sinks.iter().filter_map(|sink| sink.field(FieldKind::Last));
        moving.extend(lasts.map(|last| last.signal.port));
    }
    &still - &moving
}
