//! The proof: every handshake, data value, power-up state and reset, on the netlist.
//!
//! A block moves data and seldom looks at it. So each item is a *token*, and whatever is not known
//! is *unknown*. The usual testbench runs on those, from every state that it can reach. Where an
//! unknown matters, a SAT solver either finds real values that break a rule, or shows what must be
//! known, and the search starts again with more [`Precision`].

mod agreement;
mod budget;
pub(super) mod confirm;
mod expansion;
pub(super) mod formula;
mod graph;
mod inquiry;
mod landmarks;
pub(super) mod limits;
mod precision;
mod reach;
mod symbolic;
pub(super) mod view;
mod walker;

use std::ops::ControlFlow::{self, Break, Continue};

use stallproof_sim::netlist::{Circuit, Netlist};

use super::evidence::{Coverage, Evidence, Proved, Prover, Settled};
use super::induction::{self, Induced};
use super::{Engine, explore, terms};
use crate::catalogue::{Caveat, Gap};
use crate::design::Rule;
use crate::testbench::{Setup, domain_ports};
use crate::trial::{Context, Finding, Search, Tied};
pub use agreement::only_on_verilator;
use budget::{Budget, Limit, Size};
use confirm::{Confirmer, may_be_stale};
use inquiry::{Inquiry, Turn};
use landmarks::Landmark;
use precision::Precision;
use reach::Reach;
use symbolic::Problem;
use view::View;

/// The states between two reports of progress.
const PROGRESS: usize = 50_000;
/// A search for a better counterexample gets this many times less budget.
const SECOND_LOOK: u32 = 16;
/// Where the search of every state may well finish, induction first gets this many times less.
const FIRST_LOOK: u32 = 8;

pub struct Prove;

impl Engine for Prove {
    fn name(&self) -> Search {
        Search::Prove
    }

    /// In a whole check, the netlist is also compared with Verilator's model.
    fn search(&self, context: &Context, setup: &Setup, _: &[Evidence]) -> Evidence {
        let mut evidence = with_share(context, setup, context.plan.shares);
        let Some(netlist) = context.dut.netlist().ok().filter(|_| context.plan.only.is_none())
        else {
            return evidence;
        };
        if evidence.is_proof() {
            (evidence.given, evidence.gaps) = limits::find(context, setup, netlist);
        }
        let trial = agreement::random_trial(context, setup, netlist);
        if let Some(gap) = agreement::disagreement(context, netlist, &trial) {
            let is_open = evidence.gaps.iter().any(|gap| gap.name == Gap::StateBudget);
            if is_open && evidence.finding.is_none() {
                evidence.finding = agreement::only_on_netlist(context, netlist, trial);
            }
            evidence.gaps.push(gap);
        }
        evidence
    }

    fn settle(&self, context: &Context, setup: &Setup, shares: u32) -> Settled {
        let mut evidence = with_share(context, setup, shares);
        // The RTL's assertions are not in the netlist, so Verilator has to look for one that fails.
        let has_assertions =
            context.dut.manifest().assertions > 0 && explore::Explore.applies(setup);
        let assertion = || {
            has_assertions.then(|| explore::close_with_share(context, setup, shares).1).flatten()
        };
        match evidence.finding.take().or_else(assertion) {
            Some(finding) => Settled::Breaks(Box::new(finding)),
            None if evidence.is_proof() => Settled::Holds,
            None => Settled::Open,
        }
    }

    fn counts_waits(&self) -> bool {
        false
    }
}

fn evidence(context: &Context, states: u32, closed: bool, finding: Option<Finding>) -> Evidence {
    let netlist = context.dut.netlist().ok().map(|netlist| netlist.reader.clone());
    Evidence::new(
        Coverage::Proved(Proved { states, closed, netlist, ..Proved::default() }),
        finding,
    )
}

fn not_run(context: &Context, gap: Caveat<Gap>) -> Evidence {
    Evidence { gaps: vec![gap], ..evidence(context, 0, false, None) }
}

/// A search with one of `shares` equal parts of the budget.
fn with_share(context: &Context, setup: &Setup, shares: u32) -> Evidence {
    let netlist = match context.dut.netlist() {
        Ok(netlist) => netlist,
        Err(missing) => {
            return not_run(context, Caveat::new(Gap::NoNetlist, missing.reason.clone()));
        }
    };
    if setup.profile().has_reference() {
        return terms::search(context, setup, netlist, shares);
    }
    let mut evidence = by_fitting_engine(context, setup, netlist, shares);
    // State that the netlist lacks, such as `$urandom`, is an undriven wire there, and no fault.
    let is_real = |finding: &Finding| context.can_snapshot() || finding.trial.on_netlist.is_none();
    Evidence { finding: evidence.finding.take().filter(is_real), ..evidence }
}

/// Tokens come first for a small block, where they are much faster and give the shortest
/// counterexample. Induction comes first for a large one, and takes over where tokens run out.
fn by_fitting_engine(context: &Context, setup: &Setup, whole: &Netlist, shares: u32) -> Evidence {
    // The conditions are many, and share half of what induction has for the base proof.
    let is_base = shares == 1;
    let induce = |shares| {
        context.client.progress(if is_base { "prove, by induction" } else { "conditions" }.into());
        let induced =
            induction::attempt(context, setup, whole, if is_base { shares } else { 2 * shares });
        if let (Induced::Proved(clauses, _), true) = (&induced, is_base && context.plan.is_verbose)
        {
            clauses
                .iter()
                .for_each(|clause| context.client.explain(format!("invariant: {clause}")));
        }
        induced
    };
    if context.plan.only == Some(Search::Induction) {
        return by_induction(context, induce(shares));
    } else if context.plan.settings.budget.max_states.is_some() {
        return by_tokens(context, setup, whole, shares);
    }
    let size = Size::of(setup, whole);
    let first = match size {
        Size::Small => None,
        Size::Medium => Some(induce(shares * FIRST_LOOK)),
        Size::Large => Some(induce(shares)),
    };
    let why = match first {
        Some(failed @ Induced::Failed(_)) => {
            let shorter = by_tokens(context, setup, whole, shares * SECOND_LOOK);
            return if shorter.finding.is_some() { shorter } else { by_induction(context, failed) };
        }
        Some(Induced::Open(why)) if is_base || size != Size::Large => Some(why),
        Some(induced) => return by_induction(context, induced),
        None => None,
    };
    let mut evidence = by_tokens(context, setup, whole, shares);
    let has_failed = evidence.finding.is_some();
    let spent = evidence.gaps.iter_mut().find(|gap| gap.name == Gap::StateBudget && !has_failed);
    if let Some(gap) = spent {
        match why.filter(|_| size == Size::Large).map_or_else(|| induce(shares), Induced::Open) {
            Induced::Open(why) => gap.message = format!("{why}, and {}", gap.message),
            induced => return by_induction(context, induced),
        }
    }
    evidence
}

fn by_induction(context: &Context, induced: Induced) -> Evidence {
    let (clauses, finding, why) = match induced {
        Induced::Proved(guessed, more) => (Some((guessed.len() + more) as u32), None, None),
        Induced::Failed(finding) => (None, Some(*finding), None),
        Induced::Open(why) => (None, None, Some(why)),
    };
    let mut evidence = evidence(context, 0, clauses.is_some(), finding);
    if let Coverage::Proved(proved) = &mut evidence.coverage {
        (proved.engine, proved.clauses) = (Prover::Induction, clauses);
    }
    evidence.gaps.extend(why.map(|why| Caveat::new(Gap::StateBudget, why)));
    evidence
}

fn by_tokens(context: &Context, setup: &Setup, netlist: &Netlist, shares: u32) -> Evidence {
    let mut evidence = search(context, setup, netlist, shares, true);
    // Metastability may only have shortened the way to a plain fault, which is then the better report.
    if evidence.finding.as_ref().is_some_and(|finding| blames_a_capture(context, finding)) {
        let plain = search(context, setup, netlist, shares * SECOND_LOOK, false).finding;
        let plain = plain.filter(|plain| plain.violation.rule.is_property());
        evidence.finding = plain.or(evidence.finding);
    }
    evidence
}

/// Whether a port rule broke, and was called `crossing` since its run needs a bit to be captured.
pub fn blames_a_capture(context: &Context, Finding { trial, violation, .. }: &Finding) -> bool {
    let how = trial.on_netlist.as_ref().filter(|_| violation.rule == Rule::Crossing);
    how.is_some_and(|how| {
        context.dut.netlist().is_ok_and(|whole| {
            Tied::new(whole, &trial.setup).broken_rule(trial, how, true) != Some(Rule::Crossing)
        })
    })
}

fn search(
    context: &Context,
    bounded: &Setup,
    whole: &Netlist,
    shares: u32,
    has_metastability: bool,
) -> Evidence {
    // A cycle shows that a block is stuck, so waits are counted only if the user states a bound.
    let mut setup = bounded.clone();
    setup.contract.bound = context.plan.settings.contract.bound;
    let (setup, budget) = (&setup, &Budget::new(context.plan, shares));
    let mut inquiry = Inquiry::new(Confirmer { context, whole, setup: bounded }, budget);
    let mut precision = Precision::least(setup);
    let mut view = View::new(whole, setup, true);
    let mut landmark_work = budget.landmark_work;
    loop {
        let circuit =
            Circuit::new(&view.netlist, &domain_ports(setup), &view.control, &precision.splits);
        let problem = Problem {
            setup,
            view: &view,
            circuit: &circuit,
            precision: &precision,
            has_metastability,
        };
        if let Some(what) =
            view.netlist.unmodelled().map(str::to_owned).or_else(|| circuit.unmodelled_clocking())
        {
            return not_run(context, unmodelled(what));
        } else if Budget::has_too_many_choices(problem) {
            return not_run(context, Limit::Choices.gap(0));
        }
        tracing::debug!("proving on {} gates, with {precision:?}", circuit.size());

        inquiry.gaps.clear();
        let mut states = 0;
        match cover(context, problem, &mut inquiry, &mut landmark_work, &mut states) {
            Break(Turn::Failed(finding)) => {
                return evidence(context, states, false, Some(*finding));
            }
            Break(Turn::Refined(more)) => {
                if more.merges_lanes != precision.merges_lanes {
                    view = View::new(whole, setup, more.merges_lanes);
                }
                precision = more;
            }
            Continue(limit) => {
                if may_be_stale(context, &view.netlist) {
                    inquiry.gaps.push(unmodelled("a memory that `$readmem` loads".into()));
                }
                return conclude(context, inquiry, problem, states, limit);
            }
        }
    }
}

/// Searches from reset and, if that does not finish, from each landmark with what is left of
/// `landmark_work`. Returns the limit that stopped the first search.
fn cover(
    context: &Context,
    problem: Problem,
    inquiry: &mut Inquiry,
    landmark_work: &mut u64,
    states: &mut u32,
) -> ControlFlow<Turn, Option<Limit>> {
    let mut run = |mut reach: Reach, most_work| {
        let (earlier, mut told) = (*states as usize, 0);
        let ending = reach.run(most_work, &mut |found| {
            if std::mem::replace(&mut told, found / PROGRESS) < found / PROGRESS {
                context.client.progress(format!("prove, {} states", earlier + found));
            }
        });
        *states += reach.states() as u32;
        ending
    };
    let most_work = inquiry.budget.work_from_reset(problem);
    let limit = run(Reach::new(problem, inquiry), most_work)?;
    if matches!(limit, Some(Limit::States | Limit::Memory)) {
        let landmarks = Landmark::all(problem);
        for (landmark, left) in landmarks.iter().zip((1..=landmarks.len() as u64).rev()) {
            let before = inquiry.work;
            let most_work = before + *landmark_work / left;
            let ending = match landmark.reach(problem, inquiry, most_work) {
                Continue(Some(start)) => {
                    run(Reach::new(problem, inquiry).starting_at(start), most_work)
                }
                ending => ending.map_continue(|_| None),
            };
            *landmark_work = landmark_work.saturating_sub(inquiry.work - before);
            ending?;
        }
    }
    Continue(limit)
}

fn conclude(
    context: &Context,
    mut inquiry: Inquiry,
    problem: Problem,
    states: u32,
    limit: Option<Limit>,
) -> Evidence {
    if problem.precision.checks_paths {
        inquiry.gaps.retain(|gap| gap.name != Gap::UnknownValue);
        _ = inquiry.unknown_value(
            "the proof follows paths that real values cannot take, and cannot rule them all out",
        );
    }
    let mut gaps = inquiry.gaps;
    gaps.extend(problem.circuit.unmodelled_crossing().map(unmodelled));
    gaps.extend(limit.map(|limit| limit.gap(states)));
    let found =
        evidence(context, states, gaps.is_empty(), inquiry.mistimed.map(|finding| *finding));
    Evidence { gaps, ..found }
}

fn unmodelled(what: String) -> Caveat<Gap> {
    Caveat::new(Gap::Unmodelled, format!("the design has {what}, which the proof does not model"))
}
