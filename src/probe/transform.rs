//! Settles which loose ports of a transform travel with its items, and sees that it gives any.

use std::collections::HashSet;

use stallproof_sim::Model;
use stallproof_sim::netlist::PortBit;
use stallproof_support::text::list;

use crate::catalogue::{Caveat, Gap, Refusable, refuse_as};
use crate::design::{Behaviour, Rule, Value};
use crate::interface::{Belongs, Binding, FieldKind, Interface, Signal, SinkId, SourceId, Stream};
use crate::protocol::Room;
use crate::testbench::{Environment, Outputs, Reference, Setup, Stimulus};
use crate::trial::{Context, disturbed, reference, vectors};

/// The runs and the items of a try, and of the search for any output.
const TRY: (u32, u32) = (16, 256);
const SEARCH: (u32, u32) = (64, 1024);
/// A flag is taken for a part of the result only if one item in this many has its rarer value.
const RAREST: u32 = 16;
/// The most items that a source with no ready is tried with.
const MOST_ROOM: u32 = 32;

pub fn learn(context: &Context, setup: &mut Setup) -> Refusable<()> {
    pair_responses(context, &mut setup.interface);
    learn_switches(context, setup);

    learn_room(context, setup);
    learn_payload(context, setup);
    match &context.plan.references.module {
        Some((_, binding)) => binding.refuse_mismatch(&setup.interface),
        None => {
            let controls = setup.interface.controls.iter_mut();
            controls.for_each(|it| it.is_setting &= context.hints().is_used(it.signal.port));
            Ok(())
        }
    }
}

/// A source that is named as a response waits for each request, unless the user says that it need not.
fn pair_responses(context: &Context, interface: &mut Interface) {
    let is_free = context.plan.settings.contract.tolerate.contains(&Behaviour::UnaskedResponse);
    for source in interface.sources.ids().filter(|_| !is_free) {
        // With no other source, nothing would show that the block waits.
        let request = interface.named_request(source).filter(|_| interface.sources.len() > 1);
        interface.sources[source].answers = request;
    }
}

/// Finds how far a source with no ready may get ahead of the sink, with nothing lost.
fn learn_room(context: &Context, setup: &mut Setup) {
    let Some(assumed) = setup.environment.room else { return };
    let is_enough = |room: &Room| {
        let environment = Environment { room: Some(*room), ..setup.environment.clone() };
        holds(context, &Setup { environment, ..setup.clone() })
    };
    let rooms = (1..=MOST_ROOM).map(|items| Room { items, lag: assumed.lag.max(1) });
    setup.environment.room = rooms.take_while(is_enough).last().or(Some(assumed));
}

fn learn_payload(context: &Context, setup: &mut Setup) {
    let netlist = context.dut.netlist().ok();
    let loose = std::mem::take(&mut setup.interface.possible_operands);
    let loose: Vec<_> = loose.into_iter().filter(|it| is_setting(setup, *it)).collect();
    // With no payload that is named as such, the widest input is payload, and any other may be.
    let has_data = setup.interface.sources.iter().any(|source| source.data().is_some());
    let widest = loose.iter().rev().max_by_key(|it| it.width).filter(|_| !has_data).copied();
    widest.into_iter().for_each(|signal| promote(setup, signal, FieldKind::Data));

    let has_result = setup.interface.sinks.iter().any(|sink| sink.data().is_some());
    let mut doubtful = Vec::new();
    for (sink, output, belongs) in std::mem::take(&mut setup.interface.unpaired_outputs) {
        let payload = setup.interface.sources.iter().flat_map(|it| &it.fields).map(|it| it.signal);
        let inputs: Vec<_> = payload.chain(loose.iter().copied()).flat_map(Signal::bits).collect();
        let is_reached = reaches(context, &inputs, output, belongs);

        let is_sure = belongs != Belongs::AsState && (!has_result || is_bare(setup, sink))
            || is_reached == Some(true) && output.width > 1 && is_bare(setup, sink);
        // A sequence number is payload that no data reaches, and a reference may be wrong in any flag.
        let is_steered = module(context).is_some()
            && reaches(context, &inputs, output, Belongs::Perhaps) == Some(true);
        match is_reached {
            Some(false) if is_steered => doubtful.push((sink, output, Some(true))),
            Some(false) if belongs == Belongs::AsState => {}
            Some(false) => doubtful.push((sink, output, is_reached)),

            _ if is_sure && (output.width > 1 || netlist.is_some() && !has_result) => {
                let kind = if setup.interface.sinks[sink].data().is_none() {
                    FieldKind::Data
                } else {
                    FieldKind::Sideband
                };
                setup.interface.sinks[sink].add(output, kind);
            }
            _ => doubtful.push((sink, output, is_reached)),
        }
    }

    let may_travel = |it: &&Signal| {
        Some(**it) != widest
            && (!has_data || is_bare_source(setup) || !context.hints().steers(it.port))
    };
    let inputs: Vec<_> = loose.iter().filter(may_travel).copied().collect();
    if inputs.is_empty() && doubtful.is_empty() || !holds(context, setup) {
        return;
    }
    let mut all = setup.clone();
    inputs.iter().for_each(|&input| promote(&mut all, input, FieldKind::Sideband));
    let have_all = inputs.len() > 1 && holds(context, &all);
    for &input in &inputs {
        let mut with = setup.clone();
        promote(&mut with, input, FieldKind::Sideband);
        let travels = have_all || holds(context, &with);
        explain!(
            context,
            "drove {} with each item; that leaves the output the same under any timing: {travels}",
            setup.interface.name(input)
        );
        if travels {
            *setup = with;
        }
    }
    for (sink, output, is_reached) in doubtful {
        let mut with = setup.clone();
        let field = with.interface.sinks[sink].add(output, FieldKind::Sideband);
        let has_twin = module(context).is_some_and(|it| it.twin(output.port).is_some());
        let models =
            module(context).filter(|_| has_twin).map(|it| Reference::Module(it.name.clone()));
        let mut models = [Reference::Undisturbed].into_iter().chain(models);
        let does_vary = models.any(|it| varies(context, &with, &it, sink, field));
        let belongs = does_vary && holds(context, &with);
        explain!(
            context,
            "compared {} with each item; it varies, and not with the timing: {belongs}",
            setup.interface.name(output)
        );
        if belongs {
            *setup = with;
        } else if is_reached == Some(true) || is_reached == Some(false) && does_vary {
            setup.interface.unsteady_outputs.push(output);
        }
    }
}

fn module<'a>(context: &Context<'a>) -> Option<&'a Binding> {
    context.plan.references.module.as_ref().map(|(_, binding)| binding)
}

/// Whether some of these inputs reach an output, if a netlist tells. The reference counts too, so
/// that a fault which cuts an output off does not also excuse it.
fn reaches(
    context: &Context,
    inputs: &[PortBit],
    output: Signal,
    belongs: Belongs,
) -> Option<bool> {
    let within = |model: &Model, twin: &dyn Fn(usize) -> Option<usize>| {
        let (netlist, port) = (model.netlist().ok()?, twin(output.port)?);
        let bits: Vec<_> = netlist.bits(port).collect();
        let behind = match belongs {
            Belongs::AsState => netlist.data_inputs_behind(&bits),
            _ => netlist.inputs_behind(&bits),
        };
        let mut inputs =
            inputs.iter().filter_map(|at| Some(PortBit { port: twin(at.port)?, ..*at }));
        Some(inputs.any(|at| behind.contains(&at)))
    };
    let other =
        module(context).and_then(|it| within(context.reference_model(), &|port| it.twin(port)));
    within(context.dut, &Some).max(other.filter(|is_reached| *is_reached))
}

fn is_setting(setup: &Setup, input: Signal) -> bool {
    setup.interface.controls.iter().any(|control| control.signal == input && control.is_setting)
}

/// Whether none of the sink's payload has its stem, so that its names set nothing apart.
fn is_bare(setup: &Setup, sink: SinkId) -> bool {
    !setup.interface.has_stem(&setup.interface.sinks[sink])
}

fn is_bare_source(setup: &Setup) -> bool {
    !setup.interface.has_stem(&setup.interface.sources[SourceId::FIRST])
}

fn promote(setup: &mut Setup, input: Signal, kind: FieldKind) {
    setup.interface.controls.retain(|control| control.signal != input);
    setup.interface.sources[SourceId::FIRST].add(input, kind);
}

fn holds(context: &Context, setup: &Setup) -> bool {
    let setup = setup.judging(&[Rule::Invariance, Rule::Hold]);
    disturbed::search(context, &setup, &[Reference::Undisturbed], TRY, u64::MAX).finding.is_none()
}

/// A one-bit input at whose other value the block stands still is an enable, and no setting.
fn learn_switches(context: &Context, setup: &mut Setup) {
    for index in 0..setup.interface.controls.len() {
        let control = &setup.interface.controls[index];
        if control.is_setting
            && control.signal.width == 1
            && context.hints().steers(control.signal.port)
        {
            let mut other = setup.judging(&[Rule::Progress]);
            other.interface.controls[index].rest =
                u128::from(control.rest == Value::default()).into();
            let stops = context.run(&other, &context.singles(&other), |run| {
                run.hold(Stimulus::STREAM, 2 * other.sizing.patience).is_err()
                    && run.deliveries == 0
            });
            setup.interface.controls[index].is_setting = !stops;
        }
    }
}

/// What each sink gives in some undisturbed runs, one run after another.
fn samples(
    context: &Context,
    setup: &Setup,
    of: &Reference,
    (runs, items): (u32, u32),
) -> impl Iterator<Item = Vec<Outputs>> {
    let random = (0..runs).map(move |number| disturbed::draw(context, setup, 4 * number, items));
    let given = vectors::openings(context, setup).into_iter();
    given.chain(random.map(|(setup, traffic, _)| (setup, traffic))).flat_map(|(setup, traffic)| {
        let traffic = reference::expect(context, &setup, traffic, of);
        traffic.expected.as_ref().map(|expected| expected.sinks.to_vec())
    })
}

/// A field's value in each item, with its absent bytes as 0.
fn values(sink: &Stream, field: usize, outputs: &Outputs) -> Vec<Vec<u64>> {
    let words = &sink.fields[field].words;
    let items = (0..).map_while(|item| outputs.get(item));
    items.map(|(row, mask)| words.clone().map(|word| row[word] & mask[word]).collect()).collect()
}

/// A short try would not see a rare flag move at all.
fn varies(context: &Context, setup: &Setup, of: &Reference, sink: SinkId, field: usize) -> bool {
    let (stream, at) = (&setup.interface.sinks[sink], crate::interface::Id::index(sink));
    let values: Vec<_> = samples(context, setup, of, (4, TRY.1))
        .flat_map(|it| values(stream, field, &it[at]))
        .collect();
    let changes = values.windows(2).filter(|pair| pair[0] != pair[1]).count();
    changes > 0 && changes * RAREST as usize >= values.len()
}

/// Refuses a block that gives nothing at all, unless it is stuck. Returns a gap for the sinks that
/// gave nothing, or always the same data.
pub fn require_output(context: &Context, setup: &Setup) -> Refusable<Option<Caveat<Gap>>> {
    let interface = &setup.interface;
    let mut seen = vec![HashSet::new(); interface.sinks.len()];
    let is_shown =
        |sink: &Stream, seen: &HashSet<_>| seen.len() > usize::from(sink.data().is_some());
    for sinks in samples(context, setup, &Reference::Undisturbed, SEARCH) {
        for ((sink, outputs), seen) in interface.sinks.iter().zip(&sinks).zip(&mut seen) {
            match sink.fields.iter().position(|field| field.kind == FieldKind::Data) {
                Some(data) => seen.extend(values(sink, data, outputs)),
                None => seen.extend((outputs.len() > 0).then(Vec::new)),
            }
        }
        if interface.sinks.iter().zip(&seen).all(|(sink, seen)| is_shown(sink, seen)) {
            return Ok(None);
        }
    }
    let advice = "give items that it acts on with --vectors FILE, or narrow an input with --range PORT=LOW..HIGH";
    let is_stuck = || disturbed::search(context, setup, &[], TRY, u64::MAX).finding.is_some();
    if seen.iter().all(HashSet::is_empty) && !is_stuck() {
        refuse_as!(
            NoOutput,
            "{} gave no output for any random input, so nothing was compared; {advice}",
            interface.top
        );
    }
    let silent = interface.sinks.iter().zip(&seen).filter(|(sink, seen)| !is_shown(sink, seen));
    let silent = silent.map(|(sink, seen)| match sink.data().filter(|_| !seen.is_empty()) {
        Some(data) => format!("{} never changed", interface.name(data.signal)),
        None => format!("nothing came out on {}", interface.name(sink.valid.signal)),
    });
    Ok(Some(Caveat::new(Gap::UnreachedOutput, format!("{}; {advice}", list(silent)))))
}
