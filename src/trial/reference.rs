//! Runs the reference of a transform, to learn what its sinks must show for some traffic.

use std::sync::Arc;

use stallproof_sim::{Model, PowerUp};

use super::context::Context;
use super::references::References;
use super::run::Run;
use super::trace::{Recorder, Trace};
use crate::design::Behaviour;
use crate::interface::{Interface, List, SinkId, SourceId, Stream};
use crate::testbench::{
    Environment, Expected, Outputs, Ports, Reference, Setup, Stimulus, Traffic, Verilated,
    VerilatorTestbench,
};

/// A run is cut short after this many edges, and so many more for each item.
const EDGES: (usize, usize) = (1 << 13, 8);
/// A reference whose registers go on changing is given this many times the DUT's patience.
const PATIENCE: u32 = 16;

/// What any traffic can be compared with, less what is waived. A block that equals a module under
/// every timing also equals itself.
pub fn all(context: &Context, setup: &Setup) -> Vec<Reference> {
    let References { module, functions, .. } = &context.plan.references;
    let is_judged = |it: &Reference| !setup.contract.waived.contains(it.rule());
    let module = module.as_ref().map(|(_, binding)| Reference::Module(binding.name.clone()));
    let first = module.into_iter().chain([Reference::Undisturbed]).find(is_judged);
    let function = (!functions.is_empty()).then_some(Reference::Function);
    first.into_iter().chain(function.filter(is_judged)).collect()
}

/// The setup that a reference runs under: the usual reset, nothing stirred, and no rule judged.
pub fn setup_of(context: &Context, setup: &Setup, reference: &Reference) -> Setup {
    let (reset_cycles, idle_cycles) = context.plan.settings.contract.reset_sequence();
    let idle_cycles = idle_cycles.max(setup.sizing.stretch);
    let mut other = setup.judging(&[]);
    other.environment = Environment { reset_cycles, idle_cycles, ..Environment::default() };
    other.contract.bound = None;
    if let (Reference::Module(_), Some((_, binding))) = (reference, &context.plan.references.module)
    {
        other.interface = setup.interface.rebound(binding);
    }
    other
}

/// The same traffic, with what the reference gives for it. Vectors stay as they are.
pub fn expect(
    context: &Context,
    setup: &Setup,
    mut traffic: Arc<Traffic>,
    reference: &Reference,
) -> Arc<Traffic> {
    let is_function = context.plan.references.module.as_ref().is_some_and(|it| it.1.is_function);
    let (sinks, is_per_item) = match reference {
        Reference::Vectors(..) => return traffic,
        Reference::Function => (computed(context, &setup.interface, &traffic), true),
        Reference::Module(_) if is_function => {
            let setup = setup_of(context, setup, reference);
            (evaluated(context.reference_model(), &setup, &traffic), true)
        }
        _ => (with_run(context, setup, &traffic, reference, recorded), false),
    };
    let expected = Expected { reference: reference.clone(), sinks, is_per_item };
    Arc::make_mut(&mut traffic).expected = Some(expected);
    traffic
}

/// The edges of the reference's run, up to the one on which a sink gave this item or came to rest.
pub fn trace(
    context: &Context,
    setup: &Setup,
    traffic: &Arc<Traffic>,
    (sink, item): (SinkId, u32),
) -> Option<Trace> {
    let expected = traffic.expected.as_ref().filter(|it| !it.is_per_item)?;
    let has_run = matches!(expected.reference, Reference::Undisturbed | Reference::Module(_));
    let last = item.min(expected.sinks[sink].len().checked_sub(1)?);
    has_run.then(|| {
        with_run(context, setup, traffic, &expected.reference, |run| {
            run.testbench.simulator.sampled = Some(Vec::new());
            run.recorder = Some(Recorder::default());
            stream(run, |run| run.testbench.simulator.delivered(sink) > last);
            // Where the DUT gave an item too many, the next edge shows that the reference has none.
            _ = (last < item).then(|| run.step(Stimulus::STREAM));
            run.recorder.take().unwrap_or_default().trace(run.testbench.setup, None)
        })
    })
}

fn with_run<T>(
    context: &Context,
    setup: &Setup,
    traffic: &Arc<Traffic>,
    reference: &Reference,
    script: impl FnOnce(&mut Run) -> T,
) -> T {
    let mut traffic = Arc::clone(traffic);
    if setup.environment.has(Behaviour::AbsentBytes) {
        let sources = Arc::make_mut(&mut traffic).sources.iter_mut();
        sources.zip(setup.interface.sources.iter()).for_each(|(items, it)| items.clear_absent(it));
    }
    let setup = setup_of(context, setup, reference);
    let model = match reference {
        Reference::Module(_) => context.reference_model(),
        _ => context.dut,
    };
    let mut testbench = VerilatorTestbench::power_up(model, &setup, &traffic, PowerUp::Zeros, None);
    context.note_loads(&testbench);
    script(&mut Run::new(&mut testbench))
}

fn recorded(run: &mut Run) -> List<SinkId, Outputs> {
    let interface = &run.testbench.setup.interface;
    run.testbench.simulator.recorded = Some(interface.sinks.iter().map(Outputs::new).collect());
    let has_ended = stream(run, |_| false);
    // In the middle of a packet, a block may rightly hold back more under one timing than another.
    let is_whole = interface.sources.entries().all(|(id, source)| {
        let items = &run.testbench.simulator.traffic().sources[id];
        items.len().checked_sub(1).is_none_or(|last| items.ends_packet(source, last))
    });
    let mut sinks = run.testbench.simulator.recorded.take().expect("it was just set");
    sinks.iter_mut().for_each(|outputs| outputs.is_complete = has_ended && is_whole);
    sinks
}

/// Runs with no gaps and no stalls. Returns whether the block came to rest, with no more to give.
fn stream(run: &mut Run, is_enough: impl Fn(&Run) -> bool) -> bool {
    let sizing = run.testbench.setup.sizing;
    let items: u32 = run.testbench.simulator.traffic().sources.iter().map(|it| it.len()).sum();
    let limit = EDGES.0 + (EDGES.1 + sizing.pause as usize) * items as usize;
    let mut quiet = 0_u32;
    while run.stimuli.len() - quiet as usize <= limit && !is_enough(run) {
        // A source that is refused may only be waiting for its own flow control.
        let is_offering = run.testbench.scoreboard.offering().any();
        let (ports, least) = (&run.testbench.simulator.ports, if is_offering { 256 } else { 32 });
        let before = (quiet >= least && quiet.is_power_of_two() && ports.can_snapshot())
            .then(|| ports.snapshot());
        let Ok(edge) = run.step(Stimulus::STREAM) else { return false };
        quiet = if edge.accepted.any() || edge.delivered.any() { 0 } else { quiet + 1 };
        let ports = &run.testbench.simulator.ports;
        if quiet > 0 && before.is_some_and(|before| before == ports.snapshot()) {
            return true;
        } else if quiet > PATIENCE * sizing.patience {
            return !is_offering;
        }
    }
    false
}

/// What a module with no handshake gives for item `n` of every source, in turn.
fn evaluated(model: &Model, setup: &Setup, traffic: &Traffic) -> List<SinkId, Outputs> {
    let Interface { sources, sinks, .. } = &setup.interface;
    let mut module = Verilated::combinational(model, &setup.interface);
    let mut outputs: List<SinkId, _> = sinks.iter().map(Outputs::new).collect();
    for item in 0..traffic.sources.iter().map(|items| items.len()).min().unwrap_or(0) {
        let rows = sources.entries().map(|(id, source)| (source, traffic.sources[id].row(item)));
        module.evaluate(rows);
        for (id, sink) in sinks.entries() {
            outputs[id].push(sink, &module.row(sink), |_| true);
        }
    }
    outputs
}

/// What the user's functions give. They know the streams as the names alone gave them.
fn computed(context: &Context, interface: &Interface, traffic: &Traffic) -> List<SinkId, Outputs> {
    let (items, sink) = (&traffic.sources[SourceId::FIRST], &interface.sinks[SinkId::FIRST]);
    let named: &Stream = &context.plan.interface.sinks[SinkId::FIRST];
    let rows: Vec<_> = (0..items.len()).flat_map(|item| items.row(item)).copied().collect();
    let functions = &context.plan.references.functions;
    let is_given = |field: usize| functions.contains(&interface.name(sink.fields[field].signal));
    let mut outputs = Outputs::new(sink);
    for given in context.client.compute(&rows).chunks(named.words()) {
        let mut row = given.to_vec();
        row.resize(sink.words(), 0);
        outputs.push(sink, &row, is_given);
    }
    [outputs].into_iter().collect()
}
