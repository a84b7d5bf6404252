//! A run that can be repeated, and one that breaks a rule.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stallproof_sim::PowerUp;
use stallproof_sim::netlist::Witness;

use super::run::Run;
use crate::design::Rate;
use crate::model::bus::BusScript;
use crate::testbench::{Setup, Stimulus, Traffic, Violation, spelling};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum), clap(rename_all = "snake_case"))]
#[serde(rename_all = "snake_case")]
pub enum Search {
    /// Every pattern of stalls over the first few edges.
    Sweep,
    /// Every reachable state.
    Explore,
    /// Long random runs with random data.
    Soak,
    /// Every state of the netlist, for all data and all power-up states.
    Prove,
    /// The proof by induction alone, however small the block is.
    Induction,
}

impl Search {
    /// The engine that runs it.
    pub fn engine(self) -> Self {
        if self == Self::Induction { Self::Prove } else { self }
    }
}

impl fmt::Display for Search {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

/// A run that can be repeated from power-up.
#[serde_with::serde_as]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub setup: Setup,
    pub power_up: PowerUp,
    #[serde_as(as = "Arc<_>")]
    pub traffic: Arc<Traffic>,
    pub script: Script,
    /// Without this, it runs on Verilator.
    pub on_netlist: Option<OnNetlist>,
}

impl Trial {
    pub fn on_bus(setup: Setup, power_up: PowerUp, script: BusScript) -> Self {
        let traffic = Arc::new(Traffic::new(Default::default()));
        Self { setup, power_up, traffic, script: Script::Bus(script), on_netlist: None }
    }

    pub fn stimuli(&self) -> &[Stimulus] {
        match &self.script {
            Script::Stimuli(stimuli) => stimuli,
            Script::Claim(_) | Script::Bus(_) => &[],
        }
    }
}

/// What a trial needs that Verilator cannot be given.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OnNetlist {
    pub witness: Witness,
    /// The stimuli start at power-up, since the first reset is not the usual one.
    pub includes_first_reset: bool,
    pub cause: Option<Cause>,
}

/// What a failure depends on, in the RTL's words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Cause {
    Undefined(String),
    PowerUp(String),
    /// The netlist is not the design that Verilator runs.
    Synthesis,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Script {
    Stimuli(#[serde(with = "spelling")] Vec<Stimulus>),
    /// Measure the block, and compare it with this.
    Claim(Claim),
    Bus(BusScript),
}

/// Something that the user declared, and that one run can test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Claim {
    Latency(u32),
    Capacity(u32),
    Throughput(Rate),
    Registered(String),
    /// The block drops packets, but not all of them.
    PassesAPacket,
    /// The first packet comes out, as it does from another power-up state.
    PassesFirstPacket,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// `None` if it was the measurement's.
    pub search: Option<Search>,
    pub trial: Trial,
    pub violation: Violation,
}

impl Finding {
    pub fn new(
        search: Search,
        setup: &Setup,
        power_up: PowerUp,
        traffic: &Arc<Traffic>,
        mut stimuli: Vec<Stimulus>,
        violation: Violation,
    ) -> Self {
        stimuli.truncate(violation.edge as usize + 1);
        let trial = Trial {
            setup: setup.clone(),
            power_up,
            traffic: Arc::clone(traffic),
            script: Script::Stimuli(stimuli),
            on_netlist: None,
        };
        Self { search: Some(search), trial, violation }
    }

    /// The finding of a probe's run, which has ended in this violation.
    pub fn of_probe(run: &mut Run, power_up: PowerUp, violation: Violation) -> Self {
        let (stimuli, testbench) = (std::mem::take(&mut run.stimuli), &run.testbench);
        let (setup, traffic) = (testbench.setup, testbench.simulator.traffic());
        Self {
            search: None,
            ..Self::new(Search::Soak, setup, power_up, traffic, stimuli, violation)
        }
    }

    /// Whether its trial has the whole run. One that is far into a file of vectors has none of it.
    pub fn can_replay(&self) -> bool {
        !matches!(&self.trial.script, Script::Stimuli(stimuli) if stimuli.is_empty())
    }

    /// The finding that ranks lowest is the one shown.
    pub fn rank(&self) -> (bool, u32) {
        self.violation.rank()
    }

    pub fn stimuli(&self) -> &[Stimulus] {
        self.trial.stimuli()
    }
}
