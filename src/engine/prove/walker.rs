//! A testbench on the netlist, and every edge that it can take from a state.

use stallproof_sim::netlist::{Anonymous, Decisions, Unknowns};

use super::symbolic::{Problem, Symbolic};
use crate::design::Behaviour;
use crate::interface::{Domains, Sinks, Sources};
use crate::protocol::{Pack, Unpack, Waits, Wires};
use crate::testbench::{Instant, Simulator, Stimulus, Testbench};

/// One way on from a state.
#[derive(Clone, Copy, Debug, Default)]
pub struct Move {
    /// An index into the state's [`Walker::stimuli`].
    pub stimulus: u32,
    pub decisions: Decisions,
}

/// How an edge ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Fine {
        waits: Waits,
        is_mistimed: bool,
    },
    /// No legal source does this.
    Illegal,
    /// An output that the rules need is unknown.
    Unknown,
    /// A rule broke, though only if an unknown really is wrong where it `is_doubtful`.
    Broken {
        is_doubtful: bool,
    },
    /// The edge cannot be modelled.
    Oscillates,
    Overflowed,
}

pub struct Walker<'a, U: Unknowns> {
    pub testbench: Testbench<'a, Symbolic<'a, U>>,
    /// It has just powered up, and time 0 is yet to run.
    is_fresh: bool,
}

impl<'a, U: Unknowns> Walker<'a, U> {
    pub fn new(problem: Problem<'a>, unknowns: U) -> Self {
        Self {
            testbench: Testbench::new(problem.setup, Symbolic::new(problem, unknowns)),
            is_fresh: true,
        }
    }

    /// Lists all that the surroundings may do next, plainest first.
    pub fn stimuli(&self, stimuli: &mut Vec<Stimulus>) {
        let setup = self.testbench.setup;
        let (interface, all) = (&setup.interface, setup.interface.domains());
        // All the clocks together come first, since that is the easiest to read.
        let ticks = all
            .subsets()
            .filter(|idle| *idle != all)
            .map(|idle| if idle.any() { all - idle } else { Domains::ALL });
        let must_reset = self.is_fresh && setup.has_first_reset();
        stimuli.clear();
        if !must_reset {
            ticks.clone().for_each(|ticks| self.testbench.choices(ticks, stimuli));
        }
        if !must_reset && !setup.checks_reset() {
            return;
        }
        let has_traffic = setup.environment.has(Behaviour::TrafficInReset);
        let offers = (interface.sources.all() & Sources::all_if(has_traffic)).subsets();
        let readies = (interface.sinks.all() & Sinks::all_if(has_traffic)).subsets();
        let stirs = Sources::from_bits(
            Sources::first(setup.environment.stirred.len()).0 & !setup.flushes(),
        )
        .subsets();
        let is_one_sided = setup.environment.has(Behaviour::OneSidedReset) && !must_reset;
        let sides = (setup.resettable() & Domains::all_if(is_one_sided))
            .subsets()
            .filter(|sides| sides.any() && *sides != all);
        for reset in [Domains::ALL].into_iter().chain(sides) {
            for ticks in ticks.clone() {
                // The side that is not reset goes on as ever.
                let first = stimuli.len();
                if reset != Domains::ALL {
                    self.testbench.choices(ticks, stimuli);
                } else {
                    for (offer, ready) in offers
                        .clone()
                        .flat_map(|offer| readies.clone().map(move |ready| (offer, ready)))
                    {
                        stimuli.extend(stirs.clone().map(|stirs| Stimulus {
                            offer,
                            ready,
                            ticks,
                            stirs: stirs.0,
                            ..Stimulus::IDLE
                        }));
                    }
                }
                stimuli[first..]
                    .iter_mut()
                    .for_each(|stimulus| (stimulus.reset, stimulus.is_stepped) = (reset, true));
            }
        }
    }

    /// Takes one edge. [`Self::decisions`] then has the ones that it took.
    #[inline]
    pub fn take(&mut self, stimulus: Stimulus, decisions: Decisions) -> Ending {
        let testbench = &mut self.testbench;
        let (interface, all) = (&testbench.setup.interface, testbench.setup.interface.domains());
        testbench.simulator.remarks = Default::default();
        testbench.simulator.machine.decide(decisions);
        if std::mem::take(&mut self.is_fresh) {
            interface.clocks_and_resets().for_each(|pin| testbench.simulator.set(pin, false));
            testbench.simulator.rest_inputs();
            testbench.simulator.settle(Instant::Inputs);
        }
        testbench.simulator.machine.start_edge();
        if all.count() > 1 {
            // The saved state leaves out the inputs of a side whose clock does not tick, so they go
            // to rest.
            testbench.simulator.rest_inputs();
            let is_in_reset =
                stimulus.reset == Domains::ALL || testbench.sequencer.in_reset() == all;
            testbench.simulator.machine.defer_captures(is_in_reset);
        }

        let outcome = testbench.cycle(stimulus);
        if outcome.is_ok() && testbench.scoreboard.has_doubt() {
            testbench.scoreboard.forget_lost(&mut testbench.simulator, Symbolic::has_lost);
        }
        testbench.simulator.end_edge();
        let (remarks, is_mistimed) =
            (&testbench.simulator.remarks, testbench.mistimed.take().is_some());
        match outcome {
            _ if remarks.is_illegal => Ending::Illegal,
            _ if remarks.has_overflowed => Ending::Overflowed,
            _ if testbench.simulator.machine.oscillates() => Ending::Oscillates,
            _ if remarks.unknown.is_some() => Ending::Unknown,
            Err(_) => Ending::Broken { is_doubtful: remarks.has_doubt },
            Ok(edge) => Ending::Fine { waits: edge.waits, is_mistimed },
        }
    }

    pub fn decisions(&self) -> Decisions {
        self.testbench.simulator.machine.decisions()
    }
}

impl Walker<'_, Anonymous> {
    #[inline]
    pub fn save(&mut self, bytes: &mut Vec<u8>) {
        self.testbench.simulator.machine.save(bytes);
        self.testbench.simulator.code(&mut Pack(bytes));
        self.testbench.code(&mut Pack(bytes));
    }

    #[inline]
    pub fn load(&mut self, mut bytes: &[u8]) {
        self.is_fresh = false;
        self.testbench.simulator.machine.load(&mut bytes);
        let mut rest = Unpack(bytes);
        self.testbench.simulator.code(&mut rest);
        self.testbench.code(&mut rest);
        self.testbench.scoreboard.deviation = None;
    }
}
