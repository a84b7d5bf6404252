//! The clocks and the reset sequence of [`Sequencer`](crate::testbench::Sequencer), as logic.

use stallproof_sim::netlist::Net;

use super::parts::{Pace, Parts};
use crate::interface::{DomainId, List};

/// Where a step stands among the clocks and resets.
pub struct Timing {
    pub ticks: List<DomainId, Net>,
    pub in_reset: List<DomainId, Net>,
    /// The step belongs to a reset, or to the idle time after one.
    pub is_resetting: Net,
    /// It belongs to that idle time.
    pub is_idle: Net,
    /// It is the last edge of a reset.
    pub ends_reset: Net,
    pub ends_round: Net,
    /// A reset starts on it, other than the first.
    pub starts: Net,
    /// The last reset sequence ended before it.
    pub is_over: Net,
}

impl Timing {
    /// The monitor powers up with its first reset just begun.
    pub fn new(parts: &mut Parts) -> Self {
        let (system, setup, first_state) = (parts.system, parts.setup, parts.states.len());
        let interface = &setup.interface;
        let (domains, has_reset) = (interface.domains(), setup.has_first_reset());
        let wanted = domains.iter().map(|domain| match interface.has_many_clocks() {
            true => {
                parts.input(Pace::Clock(interface.sources.iter().any(|it| it.domain == domain)))
            }
            false => Net::ONE,
        });
        let wanted: Vec<_> = wanted.collect();
        let none = !system.any(wanted.iter().copied());
        let ticks: List<DomainId, _> = wanted.iter().map(|&tick| system.or(tick, none)).collect();

        let (length, idle) = if has_reset { setup.reset_sequence() } else { (0, 0) };
        let end = length + idle;
        let starts = system.and(setup.checks_reset().into(), parts.input(Pace::Upset));
        let counted = parts.timer("rounds since a reset began", end);
        let rounds = system.mask(!starts, &counted);
        let is_held = !system.reaches(&rounds, length.into());

        // Each domain leaves the reset on its own clock, and a new round begins as each does.
        let (mut in_reset, mut is_leaving) = (Vec::new(), Net::ZERO);
        let mut is_over = system.reaches(&counted, end.into());
        for domain in domains.iter() {
            let was = parts.flag(format!("{} in reset", interface.clock_name(domain)));
            in_reset.push(system.or(is_held, system.and(was, !ticks[domain])));
            system.connect(was, in_reset[in_reset.len() - 1]);
            is_over = system.and(is_over, !was);
            is_leaving = system.or(is_leaving, system.and(was, !is_held));
        }
        parts.states[first_state..].iter_mut().for_each(|state| state.always_matters = true);
        let ticked = domains.iter().map(|domain| {
            let had =
                parts.timer(format!("{} ticked in this round", interface.clock_name(domain)), 1)[0];
            (had, system.or(ticks[domain], system.all([had, !starts, !is_leaving])))
        });
        let ticked: Vec<_> = ticked.collect();
        let ends_round = system.all(ticked.iter().map(|it| it.1));
        ticked.iter().for_each(|&(had, has)| system.connect(had, system.and(has, !ends_round)));

        let is_in_reset = system.any(in_reset.iter().copied());
        let is_idle = system.and(!is_in_reset, !system.reaches(&rounds, end.into()));
        let next =
            system.count(&rounds, system.and(ends_round, system.or(is_held, is_idle)), Net::ZERO);
        system.connect_word(&counted, &next);
        Self {
            ticks,
            in_reset: in_reset.into_iter().collect(),
            is_resetting: system.or(is_in_reset, is_idle),
            is_idle,
            ends_reset: system.and(is_held, system.reaches(&next, length.into())),
            ends_round,
            starts,
            is_over,
        }
    }

    /// Whether a stream of this domain takes part in the step.
    pub fn is_active(&self, parts: &Parts, domain: DomainId) -> Net {
        parts.system.and(self.ticks[domain], !self.is_resetting)
    }

    /// Gives registers of the monitor their next value, which in a reset is 0.
    pub fn connect(&self, parts: &Parts, latches: &[Net], next: &[Net]) {
        parts.system.connect_word(latches, &parts.system.mask(!self.is_resetting, next));
    }
}
