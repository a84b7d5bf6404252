//! The order of one check: learn the block, measure it, search it, and try its conditions.

use std::cell::Cell;

use stallproof_sim::{HiddenKind, Model};
use stallproof_support::{Error, Result};

use super::event::{Challenge, Event};
use super::rerun::Replayed;
use super::{bus, conditions, rerun};
use crate::catalogue::Refusable;
use crate::design::{Behaviour, Rule};
use crate::engine::{self, ENGINES, Evidence, Settled};
use crate::probe::measure::{self, Measurement};
use crate::probe::{self, learn, survivors};
use crate::protocol::Waits;
use crate::testbench::{Setup, Stimulus};
use crate::trial::{Client, Context, Finding, Plan, Search, require};

/// How often the bound may be raised for a block that turns out to be slower than it measured.
const RAISES: usize = 6;

/// Runs the searches that the plan asks for.
pub fn search(
    model: &Model,
    plan: &Plan,
    client: &dyn Client,
    tell: &(dyn Fn(Event) + Sync),
) -> Result<Refusable<()>> {
    // Instances that share a generator or files would disturb each other.
    let is_shared =
        model.manifest().hidden.iter().any(|hidden| hidden.kind != HiddenKind::Instance);
    let jobs = if is_shared { 1 } else { plan.jobs };
    // Verilator keeps wide temporaries on the stack.
    let threads = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(64 << 20).build();
    let threads = threads.map_err(|error| {
        Error::Machine(format!("cannot start {jobs} threads: {error}; lower --jobs"))
    })?;

    let context = Context::new(model, plan, client);
    Ok(threads.install(|| in_order(&context, tell)).and_then(|()| {
        let loaded = context.loaded_files();
        require(&loaded)?;
        tell(Event::Loaded(loaded));
        Ok(())
    }))
}

fn in_order(context: &Context, tell: &dyn Fn(Event)) -> Refusable<()> {
    if let Some(interface) = probe::bus::reading(context) {
        return bus::in_order(context, interface, tell);
    }
    let Context { plan, client, .. } = context;
    client.progress("measurement".into());
    let Measurement { measured, mut setup, gaps, finding, journal } = set_up(context)?;
    tell(Event::Measured(Box::new((measured.clone(), setup.clone()))));
    gaps.into_iter().for_each(|gap| tell(Event::Uncovered(gap)));
    let findings = Findings { context, tell, best: Cell::default(), has_doubt: Cell::default() };
    findings.report(finding.as_ref());

    let (mut gathered, mut closer) = (Vec::new(), None);
    let engines =
        ENGINES.into_iter().filter(|it| plan.only.is_none_or(|only| only.engine() == it.name()));
    for engine in engines.filter(|engine| engine.applies(&setup)).collect::<Vec<_>>() {
        client.progress(engine.name().to_string());
        let search = |setup: &Setup| engine.search(context, setup, &gathered);
        let evidence = match engine.counts_waits() {
            true => patiently(context, &mut setup, search, |it| it.finding.as_ref()),
            false => search(&setup),
        };
        closer = closer.or(evidence.is_closed().then_some(engine));
        tell(Event::Searched(Box::new(Evidence { finding: None, ..evidence.clone() })));
        findings.report(evidence.finding.as_ref());
        gathered.push(evidence);
    }

    let is_open = || plan.only.is_none() && findings.is_empty();
    if is_open() {
        client.progress("measurement, judging its runs".into());
        let judged = patiently(context, &mut setup, |setup| journal.judge(setup), Option::as_ref);
        findings.report(judged.or_else(|| survivors::find(context, &setup)).as_ref());
    }
    if is_open() {
        conditions::try_all(context, &setup, &measured, closer, &|event| match &event {
            Event::Tried(
                Challenge::Behaviour(Behaviour::TrafficInFlush),
                Settled::Breaks(finding),
            ) if survivors::is_shown_by(context, finding) => findings.report(Some(finding)),
            // This try changes no stimulus, so any other rule that breaks in it is a failure.
            Event::Tried(Challenge::Lags, Settled::Breaks(finding))
                if finding.violation.rule != Rule::Status =>
            {
                findings.report(Some(finding))
            }
            _ => tell(event),
        });
    }
    Ok(())
}

/// Tells each finding that makes a better report than those before it.
struct Findings<'a> {
    context: &'a Context<'a>,
    tell: &'a dyn Fn(Event),
    best: Cell<Option<(bool, bool, u32, bool)>>,
    /// A rule broke on Verilator alone, which would then break in every other try too.
    has_doubt: Cell<bool>,
}

impl Findings<'_> {
    fn is_empty(&self) -> bool {
        self.best.get().is_none() && !self.has_doubt.get()
    }

    fn report(&self, finding: Option<&Finding>) {
        let Some(finding) = finding else { return };
        // A fault that needs no bit to be captured as it changes is not blamed on a synchroniser.
        let needs_capture = engine::blames_a_capture(self.context, finding);
        // Of two failures on one edge, the first stands. A netlist failure is thus preferred, since
        // only it can name an X or a power-up value as the cause. The proof's other failures have
        // the solver's data, which is harder to read than a later engine's.
        let has_solver_data =
            finding.search == Some(Search::Prove) && finding.trial.on_netlist.is_none();
        let (is_timing, edge) = finding.rank();
        let rank = (is_timing, needs_capture, edge, has_solver_data);
        if self.best.get().is_some_and(|best| best <= rank) {
            return;
        }
        match engine::only_on_verilator(self.context, finding) {
            Some(_) if self.has_doubt.replace(true) => {}
            Some(gap) => (self.tell)(Event::Uncovered(gap)),
            None => {
                self.best.set(Some(rank));
                (self.tell)(Event::Found(Box::new(finding.clone())));
                (self.tell)(Event::HandsOn(probe::hands_on(self.context, &finding.trial)));
            }
        }
    }
}

/// The measurement, with the setup for the base searches.
fn set_up<'a>(context: &'a Context<'a>) -> Refusable<Measurement<'a>> {
    let mut measurement = measure::measure(context, learn::learn(context)?)?;
    conditions::tolerate(&mut measurement.setup, &context.plan.settings, &measurement.measured)?;
    Ok(measurement)
}

/// Runs a search. If it reports a deadlock in a DUT that turns out only to be slow, it runs again
/// with a larger bound, which the later searches keep.
fn patiently<T>(
    context: &Context,
    setup: &mut Setup,
    search: impl Fn(&Setup) -> T,
    finding: fn(&T) -> Option<&Finding>,
) -> T {
    let may_raise = context.plan.settings.contract.bound.is_none();
    for _ in 0..RAISES {
        let found = search(setup);
        let timeout = finding(&found).filter(|it| may_raise && it.violation.is_timeout);
        let Some(rounds) = timeout.and_then(|finding| rounds_to_resume(context, finding)) else {
            return found;
        };
        setup.sizing.patience = 2 * (setup.sizing.patience + rounds);
        setup.contract.bound = Some(setup.sizing.patience);
    }
    search(setup)
}

/// How much longer than the bound the block waited, if it did go on.
fn rounds_to_resume(context: &Context, finding: &Finding) -> Option<u32> {
    let mut unbounded = finding.trial.setup.clone();
    unbounded.contract.bound = None;
    context.run_from(finding.trial.power_up, &unbounded, &finding.trial.traffic, |run| {
        run.play(finding.stimuli().iter().copied()).ok()?;
        let (waits, start) = (run.last.waits, run.stimuli.len());
        let same = Stimulus { ticks: Stimulus::IDLE.ticks, ..*finding.stimuli().last()? };
        let has_ended = |now: Waits| {
            now.blocked & waits.blocked != waits.blocked
                || now.unshown & waits.unshown != waits.unshown
                || waits.underfull && !now.underfull
        };
        let resumed = run.wait_for(same, |edge| has_ended(edge.waits)).ok()?;
        resumed.then(|| (run.stimuli.len() - start) as u32)
    })
}

/// The setup that a check would use, for a stored case to run under.
pub fn prepare(model: &Model, plan: &Plan, client: &dyn Client) -> Result<Setup> {
    let context = Context::new(model, plan, client);
    Ok(match probe::bus::reading(&context) {
        Some(interface) => probe::bus::as_stated(&context, interface)?,
        None => set_up(&context)?.setup,
    })
}

/// Runs the sweep's first pattern alone, for its table.
pub fn pattern_zero(model: &Model, plan: &Plan, client: &dyn Client) -> Result<Replayed> {
    let context = Context::new(model, plan, client);
    if probe::bus::reading(&context).is_some() {
        return Ok(Replayed { violation: None, trace: Default::default() });
    }
    let setup = set_up(&context)?.setup;
    rerun::rerun(model, &engine::pattern_zero(&context, setup), None)
}
