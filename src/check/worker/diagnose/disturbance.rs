//! Says what makes a transform go wrong, by running it again with one disturbance taken away.

use std::sync::Arc;

use stallproof_support::text::{list, quote};

use crate::design::{Rule, Value, ValueRange};
use crate::interface::{Control, FieldKind, Sinks, Sources};
use crate::testbench::{Junk, Reference, Setup, Stimulus, Traffic, Violation};
use crate::trial::{Context, Trial, disturbed, random, reference};

/// The packet lengths that are tried for a block that may store only short ones.
const PACKETS: [u32; 8] = [128, 64, 32, 16, 8, 4, 2, 1];

/// Adds the cause to the sentence. An output that only a disturbance makes wrong breaks `invariance`,
/// whatever it was compared with. Returns whether the cause is junk, which no design means to use.
pub fn blame(context: &Context, trial: &Trial, violation: &mut Violation) -> bool {
    let Trial { setup, power_up, traffic, .. } = trial;
    let fails = |traffic: &Arc<Traffic>, change: fn(Stimulus) -> Stimulus| {
        context.run_from(*power_up, setup, traffic, |run| {
            run.play(trial.stimuli().iter().copied().map(change))
                .and_then(|()| disturbed::finish(run))
                .is_err()
        })
    };
    let no_stalls = |stimulus| Stimulus { ready: Sinks::ALL, ..stimulus };
    let no_gaps = |stimulus| Stimulus { offer: Sources::ALL, ..stimulus };
    if fails(traffic, |it| Stimulus { ready: Sinks::ALL, offer: Sources::ALL, ..it }) {
        let is_given =
            traffic.expected.as_ref().is_some_and(|it| it.reference.rule() == Rule::Equivalence);
        if is_given && violation.rule == Rule::Drain {
            violation.rule = Rule::Equivalence;
        }
        let is_plain =
            violation.rule == Rule::Equivalence || trial.stimuli().iter().any(|it| it.reset.any());
        violation.message += if is_plain { "" } else { "; this needs no gap and no stall" };
        return false;
    }
    let (needs_stall, needs_gap) = (!fails(traffic, no_stalls), !fails(traffic, no_gaps));
    let is_quiet_enough = |junk| !fails(&Arc::new(traffic.with_junk(junk)), |it| it);
    let needs_junk = !violation.is_timeout
        && [Junk::Previous, Junk::Next, Junk::Zero].into_iter().any(is_quiet_enough);
    let gap = if needs_gap && needs_junk { "junk on the idle bus" } else { "a gap" };
    violation.message += &match (needs_stall, needs_gap) {
        (true, true) => format!("; the cause is a stall, with {gap}"),
        (true, false) => "; the cause is a stall".into(),
        (false, true) => format!("; the cause is {gap}"),
        (false, false) => "; the cause is a stall or a gap".into(),
    };
    if violation.rule == Rule::Equivalence && !setup.contract.waived.contains(Rule::Invariance) {
        violation.rule = Rule::Invariance;
    }
    needs_gap && needs_junk
}

/// What to declare, if the block may be doing this on purpose.
pub fn by_design(
    context: &Context,
    trial: &Trial,
    violation: &Violation,
    needs_junk: bool,
) -> Option<String> {
    let (setup, interface) = (&trial.setup, &trial.setup.interface);
    let compared = trial.traffic.expected.as_ref().map(|expected| &expected.reference);
    let is_sound = |other: &Setup| random::glance(context, other).is_none();
    let changed = |change: &dyn Fn(&mut Setup)| {
        let mut other = setup.clone();
        change(&mut other);
        other
    };
    let settings: Vec<&Control> = interface
        .controls
        .iter()
        .filter(|it| it.is_setting && context.hints().is_used(it.signal.port))
        .collect();
    let spelt = list(
        settings.iter().map(|it| format!("{} = {}", interface.name(it.signal), it.rest.decimal())),
    );
    let mut said = Vec::new();
    if !settings.is_empty() {
        said.push(format!("this run has {spelt} (--range narrows a setting)"));
    }
    if violation.rule == Rule::Equivalence || matches!(compared, Some(Reference::Vectors(..))) {
        return said.pop();
    }

    let longest = interface
        .sources
        .entries()
        .map(|(id, it)| trial.traffic.sources[id].longest_packet(it))
        .max();
    let shorter = PACKETS
        .into_iter()
        .filter(|&most| violation.is_timeout && Some(most) < longest && longest > Some(4));
    let shorter = shorter.map(|most| {
        (
            changed(&|it| it.contract.max_packet = Some(most)),
            format!("if it is meant for short packets only, pass --max-packet {most}"),
        )
    });
    let inputs = interface.sources.entries().flat_map(|(id, source)| {
        let loose =
            source.fields.iter().filter(|it| it.kind == FieldKind::Sideband && it.signal.is_whole);
        loose.map(move |field| (id, field.signal))
    });
    let ties = inputs.filter(|_| compared == Some(&Reference::Undisturbed)).take(16).map(
        |(id, signal)| {
            let other = changed(&|it| it.interface.hold_input(id, signal));
            let name = interface.name(signal);
            (
                other,
                format!(
                    "if {name} is a setting and no part of each item, pass --tie {}",
                    quote(format!("{name}=VALUE"))
                ),
            )
        },
    );
    let flags = interface.sinks.entries().flat_map(|(id, sink)| {
        let fields = sink.fields.iter().filter(|it| it.kind == FieldKind::Sideband);
        fields.map(move |field| (id, field.signal))
    });
    let flags =
        flags.filter(|(_, it)| violation.rule == Rule::Hold && it.is_whole && it.width == 1);
    let pulses = flags.take(16).map(|(id, signal)| {
        let name = interface.name(signal);
        (
            changed(&|it| it.interface.sinks[id].remove(signal)),
            format!(
                "if {name} is a pulse and no part of each item, pass --ignore {}",
                quote(&name)
            ),
        )
    });
    // A divider may hang on a divisor of 0, which its users never give.
    let operands = interface.sources.iter().flat_map(|source| &source.fields);
    let operands = operands.filter(|it| it.kind < FieldKind::Last).map(|it| it.signal);
    let operands = operands.filter(|it| violation.is_timeout && it.is_whole && it.width > 1);
    let ranges =
        operands.filter(|it| interface.range_of(it.port).is_none()).take(16).map(|signal| {
            let (name, range) = (
                interface.name(signal),
                ValueRange { low: 1.into(), high: Value::ones(signal.width) },
            );
            let flag = quote(format!("{name}={range}"));
            (
                changed(&|it| it.interface.ranges.push((signal.port, range.clone()))),
                format!("if {name} is never 0, pass --range {flag}"),
            )
        });
    let unasked = interface.responses().next().filter(|_| violation.is_timeout).map(|[response, _]| {
        (changed(&|it| it.interface.allow_unasked_responses()),
         format!("if {response} may come with no request, or several times for one, pass --tolerate unasked_response"))
    });
    let waivers =
        [Rule::Invariance, Rule::Hold, Rule::Progress, Rule::Reset].into_iter().filter(|rule| {
            !needs_junk
                && (*rule == violation.rule
                    || *rule == Rule::Invariance && violation.rule == Rule::Drain)
        });
    let waivers = waivers.map(|rule| {
        let intent = match rule {
            Rule::Invariance => "its output is meant to depend on timing",
            Rule::Reset => "a register is meant to keep its value through a reset",
            _ => "that is by design",
        };
        (
            changed(&|it| it.contract.waived = it.contract.waived.with(rule)),
            format!("if {intent}, pass --waive {rule}"),
        )
    });
    // A rare fault escapes any short try, so a try counts only if this setup fails one too.
    let is_common = !is_sound(setup);
    let still_fails = |other: &Setup| {
        let traffic = match (compared, reference::all(context, other).is_empty()) {
            (Some(_), true) => Arc::new(Traffic { expected: None, ..(*trial.traffic).clone() }),
            _ => Arc::clone(&trial.traffic),
        };
        let has_reset = trial.stimuli().iter().any(|it| it.reset.any());
        (other.checks_reset() || !has_reset)
            && context.run_from(trial.power_up, other, &traffic, |run| {
                run.play(trial.stimuli().iter().copied()).is_err()
            })
    };
    let narrower = unasked.into_iter().chain(shorter).chain(ranges).chain(pulses).chain(ties);
    let narrower = narrower.filter(|_| is_common);
    let mut hints = narrower.chain(waivers.filter(|(other, _)| !still_fails(other)));
    // A block whose output follows its timing may need a second flag, which its next failure names.
    let is_untimed = |other: &Setup| {
        violation.rule == Rule::Invariance && other.contract.waived.contains(Rule::Invariance)
    };
    said.extend(
        hints.find(|(other, _)| is_untimed(other) || is_sound(other)).map(|(_, hint)| hint),
    );
    (!said.is_empty()).then(|| said.join("; "))
}
