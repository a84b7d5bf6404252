//! Looks for what lies behind a failure, by running it again with one thing changed.

mod disturbance;
mod other_flows;

use stallproof_sim::PowerUp;
use stallproof_support::text::{quote, some_of};

use crate::design::{Rule, Value};
use crate::interface::{Control, Domains, Stated};
use crate::testbench::{Setup, Stimulus, Violation};
use crate::trial::{Context, Run, Script, Trial, disturbed, random};

/// The longest idle time after a reset that is tried.
const MOST_IDLE_CYCLES: u32 = 1 << 10;

/// The violation with its likely cause. A port rule that breaks only because of a reset in flight,
/// or of what a register powered up with, is the rule `reset`; likewise a flush.
pub fn diagnose(context: &Context, trial: &Trial, mut violation: Violation) -> Violation {
    let stimuli = match &trial.script {
        Script::Stimuli(stimuli) => stimuli,
        Script::Claim(_) => return violation,
        Script::Bus(script) => {
            return super::bus_rerun::diagnose(context.dut, trial, script, violation);
        }
    };
    let diagnosis = Diagnosis { context, trial, stimuli };
    let (setup, rule) = (&trial.setup, violation.rule);
    let hint = diagnosis.hint(rule);

    let before = &stimuli[..(violation.edge as usize).min(stimuli.len())];
    let has_first_reset = trial.on_netlist.as_ref().is_some_and(|how| how.includes_first_reset);
    let reset = before
        .iter()
        .rposition(|stimulus| stimulus.reset.any())
        .filter(|&edge| edge > 0 || !has_first_reset);
    let flush = stimuli
        .iter()
        .take(before.len() + 1)
        .rposition(|stimulus| stimulus.stirs & setup.flushes() != 0);
    let message = &violation.message;
    match (rule.is_symptom(), reset, flush) {
        (true, _, Some(flush)) if Some(flush) > reset => {
            (violation.message, violation.rule) =
                (format!("after the flush on edge {flush}, {message} ({rule})"), Rule::Flush);
        }
        (true, Some(reset), _) => {
            (violation.message, violation.rule) =
                (format!("after the reset on edge {reset}, {message} ({rule})"), Rule::Reset);
        }
        (true, ..)
            if hint.is_none()
                && trial.on_netlist.is_none()
                && diagnosis.context.can_snapshot()
                && diagnosis.works(setup, PowerUp::Zeros) =>
        {
            let advice = match setup.interface.resets.is_empty() {
                true => "give it an initial value, or name the reset with --port reset=PORT",
                false => "the reset leaves it out",
            };
            violation.message = format!(
                "{message} ({rule}); this depends on what a register powers up with: {advice}"
            );
            violation.rule = if setup.checks_reset() { Rule::Reset } else { rule };
            return violation;
        }
        _ => {}
    }
    if setup.profile().has_reference() && trial.on_netlist.is_none() {
        let needs_junk =
            violation.rule.is_symptom() && disturbance::blame(context, trial, &mut violation);
        let hint = hint.or_else(|| disturbance::by_design(context, trial, &violation, needs_junk));
        violation.message.extend(hint.map(|hint| format!("; {hint}")));
        return violation;
    }
    if let Some(hint) =
        hint.or_else(|| trial.on_netlist.is_none().then(|| diagnosis.by_design(rule)).flatten())
    {
        violation.message += &format!("; {hint}");
    }
    violation
}

struct Diagnosis<'a> {
    context: &'a Context<'a>,
    trial: &'a Trial,
    stimuli: &'a [Stimulus],
}

impl Diagnosis<'_> {
    /// Uses fresh items, since the trial's own may be too few or too alike to show the fault.
    fn passes_probe(&self, setup: &Setup, power_up: PowerUp) -> bool {
        let varied = self.context.generator(setup).distinct(64, &[1, 4, 2], 0);
        self.context
            .run_from(power_up, setup, &varied, |run| run.probe().is_ok() && run.deliveries > 0)
    }

    fn works(&self, setup: &Setup, power_up: PowerUp) -> bool {
        let together = |stimulus: &Stimulus| match setup.interface.has_many_clocks() {
            true => *stimulus,
            false => Stimulus { ticks: Domains::ALL, ..*stimulus },
        };
        if setup.profile().has_reference() {
            return self.context.run_from(power_up, setup, &self.trial.traffic, |run| {
                run.play(self.stimuli.iter().map(together))
                    .and_then(|()| disturbed::finish(run))
                    .is_ok()
                    && run.deliveries > 0
            });
        }
        let same_run = |run: &mut Run| {
            run.play(self.stimuli.iter().map(together)).and_then(|()| run.drain()).is_ok()
        };
        self.context.run_from(power_up, setup, &self.trial.traffic, same_run)
            && self.passes_probe(setup, power_up)
    }

    /// A setting with which the block works, as the end of a sentence.
    fn hint(&self, rule: Rule) -> Option<String> {
        let Trial { setup, power_up, .. } = self.trial;
        if matches!(rule, Rule::Timing | Rule::Halt) {
            return None;
        }
        let changed = |change: &dyn Fn(&mut Setup)| {
            let mut other = setup.clone();
            change(&mut other);
            other
        };
        let mut others = Vec::new();
        if rule != Rule::Assertion && !self.passes_probe(setup, *power_up) {
            others.extend(rewirings(setup));
        }
        let idle = std::iter::successors(Some(2), |idle| Some(2 * idle))
            .take_while(|&idle| idle <= MOST_IDLE_CYCLES);
        // The solver's values for an idle bus are tied to steps, which a longer idle time would
        // shift.
        let idle = idle.filter(|_| self.trial.traffic.idle.is_empty()).filter(|&idle| {
            idle > setup.environment.idle_cycles
                && !setup.interface.resets.is_empty()
                && rule != Rule::Assertion
        });
        let idling = |idle| {
            changed(&|other| {
                (other.environment.idle_cycles, other.environment.judges_idle) = (idle, false)
            })
        };
        // A longer wait may only shift a free-running pointer and hide the fault, so neighbouring
        // lengths must work too.
        let is_enough =
            |idle: &u32| (0..=4).all(|more| self.works(&idling(idle + more), *power_up));
        let idle = idle.filter(|_| self.trial.on_netlist.is_none()).filter(is_enough);
        others.extend(idle.map(|idle| (idling(idle), format!("--idle-cycles {idle}"))));
        // These tries run on Verilator, where a netlist failure would vanish whatever was changed.
        others.retain(|_| self.trial.on_netlist.is_none());
        if setup.interface.has_many_clocks() {
            let other =
                changed(&|other| other.interface = other.interface.clone().with_clocks_together());
            others.push((
                other,
                "--clocks together, which is right only if they are one clock".into(),
            ));
        }
        // The same stimuli alone are no evidence, since a longer reset may swallow them all.
        let is_convincing = |other: &Setup| {
            self.works(other, *power_up) && random::glance(self.context, other).is_none()
        };
        others
            .into_iter()
            .find(|(other, _)| is_convincing(other))
            .map(|(_, flag)| format!("this run passes with {flag}"))
    }

    /// What to declare, if the block may be doing this on purpose.
    fn by_design(&self, rule: Rule) -> Option<String> {
        let Trial { setup, power_up, .. } = self.trial;
        let interface = &setup.interface;
        let is_sound = |other: &Setup| {
            self.passes_probe(other, *power_up) && random::glance(self.context, other).is_none()
        };
        let waiving = |rules: &[Rule]| {
            let mut other = setup.clone();
            other.contract.waived =
                rules.iter().fold(other.contract.waived, |waived, rule| waived.with(*rule));
            other
        };
        let mut slower = other_flows::of(self.context, setup, rule);
        if let Some((_, hint)) =
            slower.find(|(other, _)| is_sound(other)).filter(|_| !is_sound(setup))
        {
            return Some(hint);
        }
        if interface.has_many_streams() && matches!(rule, Rule::Hold | Rule::Progress) {
            if is_sound(&waiving(&[rule])) {
                return Some(format!(
                    "no other rule was seen to break, so if that is by design, pass --waive {rule}"
                ));
            }
            if is_sound(&waiving(&[Rule::Hold, Rule::Progress])) {
                return Some("only hold and progress were seen to break, so if that is by design, pass --waive hold,progress".into());
            }
        }
        if rule == Rule::Order && interface.has_rivals() && interface.shows_ids() {
            let mut interleaving = setup.clone();
            interleaving.interface.may_interleave = true;
            if is_sound(&interleaving) && !is_sound(setup) {
                return Some("no item was seen to be lost, so if packets with different ids may interleave, pass --interleave".into());
            }
        }
        let is_plain = setup.profile().is_one_queue && setup.contract.droppable_above.is_none();

        if is_plain && interface.has_packets() && matches!(rule, Rule::Order | Rule::Drain) {
            let mut dropping = setup.clone();
            dropping.contract.droppable_above = Some(0);
            // The hint is of use only if the same runs fail without the declaration.
            if self.context.generator(&dropping).tells_items_apart()
                && is_sound(&dropping)
                && !is_sound(setup)
            {
                return Some("only whole packets were seen to vanish, so if that is by design, pass --drops packets".into());
            }
        }
        self.unpaired_inputs().or_else(|| self.held_buses())
    }

    /// An input that is named as payload may really be a setting, which random values would upset.
    fn unpaired_inputs(&self) -> Option<String> {
        let (setup, stated) = (&self.trial.setup, &self.context.plan.interface.controls);
        let (unpaired, sources) = (&setup.interface.unpaired_inputs, &setup.interface.sources);
        // The widest field is the data, and with that held almost any block passes.
        let may_be_setting = |port| {
            unpaired.iter().any(|&(source, input)| {
                let mut fields = sources[source].fields.iter();
                input.port == port && fields.any(|field| field.signal.width > input.width)
            })
        };
        let inputs: Vec<_> =
            stated.iter().filter(|control| may_be_setting(control.signal.port)).collect();
        let mut held = setup.clone();
        held.interface.controls.extend(inputs.iter().copied().cloned());
        for source in held.interface.sources.iter_mut() {
            source.fields.retain(|field| inputs.iter().all(|it| it.signal != field.signal));
        }
        let fails = |setup: &Setup| random::glance(self.context, setup).is_some();
        (!inputs.is_empty() && !fails(&held) && fails(setup)).then(|| {
            let tie = |it: &&Control| {
                format!(
                    "--tie {}",
                    quote(format!("{}={}", setup.interface.name(it.signal), it.rest))
                )
            };
            format!(
                "if the inputs that pair with no output are settings and not payload, pass {}",
                inputs.iter().map(tie).collect::<Vec<_>>().join(" ")
            )
        })
    }

    /// A block that does not work at all may be waiting for a bus that nothing drives.
    fn held_buses(&self) -> Option<String> {
        let Trial { setup, power_up, .. } = self.trial;
        let controls = setup.interface.controls.iter();
        let buses = controls.filter(|control| control.signal.width > 1 && control.stated.is_none());
        let names = some_of(buses.map(|bus| setup.interface.name(bus.signal)))?;
        (!self.passes_probe(setup, *power_up)).then(|| {
            format!("nothing drives {names}, so if the block needs that, --tie it or check a module that includes its driver")
        })
    }
}

/// Each setup that differs in one thing that only a name suggested, with the flag that says it.
fn rewirings(setup: &Setup) -> impl Iterator<Item = (Setup, String)> {
    let interface = &setup.interface;
    let controls = interface.controls.iter().enumerate();
    let ties = controls
        .filter(|(_, control)| control.signal.width == 1 && control.stated != Some(Stated::Flush))
        .map(|(index, control)| {
            let mut other = setup.clone();
            let value = Value::from(u128::from(control.rest == Value::default()));
            let flag =
                format!("--tie {}", quote(format!("{}={value}", interface.name(control.signal))));
            other.interface.controls[index].rest = value;
            (other, flag)
        });
    let mut other = setup.clone();
    other.interface.resets.iter_mut().for_each(|reset| reset.pin.inverted ^= true);
    let flags =
        other.interface.resets.iter().map(|reset| {
            format!("--port {}", quote(format!("reset={}", interface.spell(reset.pin))))
        });
    let flags = flags.collect::<Vec<_>>().join(" ");
    ties.chain((!flags.is_empty()).then_some((other, flags)))
}
