//! The check of a bus block: measure it, search it, and try its conditions.

use stallproof_support::text::{count, list, quote};

use super::conditions;
use super::event::Event;
use crate::catalogue::{Caveat, Condition, Gap, Refusable};
use crate::design::{Rule, Value};
use crate::engine::bus::{BusProof, BusSoak};
use crate::engine::{Engine, Evidence};
use crate::interface::Interface;
use crate::probe::{self, Measured};
use crate::testbench::Setup;
use crate::trial::bus::Player;
use crate::trial::{Context, Finding, Script, Search};

/// How many inputs are tried alone as the one that a block is waiting for.
const MOST_AWAITED: usize = 16;

/// The measurement and the base searches of one setup.
struct Searched {
    setup: Setup,
    measured: Measured,
    gaps: Vec<Caveat<Gap>>,
    evidence: Vec<Evidence>,
    finding: Option<Finding>,
}

pub fn in_order(context: &Context, interface: &Interface, tell: &dyn Fn(Event)) -> Refusable<()> {
    let plan = context.plan;
    let mut setup = probe::bus::as_stated(context, interface)?;
    conditions::tolerate(&mut setup, &plan.settings, &Measured::default())?;
    // If the design crashes, the report still says what it was taken for.
    tell(Event::Measured(Box::new((Measured::default(), setup.clone()))));
    let mut searched = search(context, setup.clone());
    if let Some(other) =
        searched.finding.as_ref().and_then(|it| without_waiting(context, &setup, it))
    {
        searched = other;
    }
    let Searched { setup, measured, gaps, mut evidence, mut finding } = searched;
    tell(Event::Measured(Box::new((measured.clone(), setup.clone()))));
    let proof = BusProof::new(&measured);
    if finding.is_none() && plan.only.is_none_or(|only| only.engine() == Search::Prove) {
        context.client.progress(Search::Prove.to_string());
        evidence.push(proof.search(context, &setup, &[]));
        finding = evidence.last_mut().and_then(|proved| proved.finding.take());
    }
    let closer: &dyn Engine =
        if evidence.iter().any(Evidence::is_proof) { &proof } else { &BusSoak };
    gaps.into_iter().for_each(|gap| tell(Event::Uncovered(gap)));
    evidence.into_iter().for_each(|it| tell(Event::Searched(Box::new(it))));
    match finding {
        Some(finding) => tell(Event::Found(Box::new(finding))),
        None if plan.only.is_none() => {
            conditions::try_all(context, &setup, &measured, Some(closer), tell)
        }
        None => {}
    }
    Ok(())
}

fn search(context: &Context, mut setup: Setup) -> Searched {
    let mut measured = Measured::default();
    context.client.progress("measurement".into());
    let (gaps, mut finding) = match probe::bus::measure(context, &mut setup, &mut measured) {
        Ok(gaps) => (gaps, None),
        Err(finding) => (Vec::new(), Some(*finding)),
    };
    let mut evidence = Vec::new();
    if finding.is_none() && context.plan.only.is_none_or(|only| only == Search::Soak) {
        context.client.progress(Search::Soak.to_string());
        let mut soaked = BusSoak.search(context, &setup, &[]);
        finding = soaked.finding.take();
        soaked.given.extend(memory_size(&setup, &measured));
        evidence.push(soaked);
    }
    Searched { setup, measured, gaps, evidence, finding }
}

/// The condition of a RAM that answers more addresses with OKAY than it has bytes.
fn memory_size(setup: &Setup, measured: &Measured) -> Option<Caveat<Condition>> {
    let sheet = measured.bus.as_ref()?;
    let (bytes, bus) = (sheet.memory_bytes?, &setup.interface.buses[0]);
    let repeats = bytes <= bus.last_address() && sheet.map.len() == 1;
    let message = format!(
        "addresses stay within the first {}, since no more are stored",
        count(bytes, "byte")
    );
    repeats.then(|| Caveat::new(Condition::MemorySize, message))
}

/// A block may stall because it waits for an input that is on no bus, such as the `ready` of a stream.
/// If changing such inputs ends the deadlock, this searches again, and makes the wait a gap.
fn without_waiting(context: &Context, setup: &Setup, finding: &Finding) -> Option<Searched> {
    let (Script::Bus(script), true) = (&finding.trial.script, finding.violation.is_timeout) else {
        return None;
    };
    let interface = &setup.interface;
    let unstated =
        (0..interface.controls.len()).filter(|&it| interface.controls[it].stated.is_none());
    let (answers, others): (Vec<_>, Vec<_>) =
        unstated.partition(|&it| interface.is_named_answer(interface.controls[it].signal));
    let alone = answers.iter().chain(&others).take(MOST_AWAITED).map(|&index| vec![index]);
    let mut choices = alone.chain([answers.clone(), [answers.clone(), others.clone()].concat()]);
    let changed = |controls: &[usize]| {
        let mut changed = setup.clone();
        for &index in controls {
            let control = &mut changed.interface.controls[index];
            let ones = Value::ones(control.signal.width);
            control.rest = if control.rest == ones { Value::default() } else { ones };
        }
        changed
    };
    let awaited = choices.find(|controls| {
        let player = Player {
            model: context.dut,
            setup: &changed(controls),
            power_up: finding.trial.power_up,
        };
        !controls.is_empty() && player.play(script).violation.is_none_or(|it| !it.is_timeout)
    })?;

    let mut searched = search(context, changed(&awaited));
    let held = awaited.iter().map(|&index| &searched.setup.interface.controls[index]);
    let values: Vec<_> =
        held.map(|it| format!("{}={}", interface.name(it.signal), it.rest)).collect();
    let names = list(awaited.iter().map(|&index| interface.name(interface.controls[index].signal)));
    let message = if searched.finding.is_none() {
        let ties: Vec<_> = values.iter().map(|tie| format!("--tie {}", quote(tie))).collect();
        format!(
            "the block waits for {names}, so it was checked with {}; if that is by design, give {}",
            list(&values),
            ties.join(" ")
        )
    } else {
        let mut stalling = setup.clone();
        stalling.contract.waived = stalling.contract.waived.with(Rule::Progress);
        searched = search(context, stalling);
        format!(
            "the block waits for {names}, and no constant serves it, so each run ended at its first wait; check it in a wrapper that answers"
        )
    };
    searched.gaps.push(Caveat::new(Gap::HeldInput, message));
    Some(searched)
}
