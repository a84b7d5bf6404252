//! All that a testbench needs to know of a block.

use serde::{Deserialize, Serialize};

use crate::design::{Behaviour, Rule, Rules};
use crate::interface::{Domains, Interface};
use crate::model::{Contract, Profile};
use crate::protocol::{End, FlowControl, Room};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub interface: Interface,
    pub environment: Environment,
    pub contract: Contract,
    pub sizing: Sizing,
}

/// What the block's surroundings may do.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Environment {
    /// The least number of rounds in a reset.
    pub reset_cycles: u32,
    /// The rounds after a reset in which the streams stay idle.
    pub idle_cycles: u32,
    /// Valid must be low in those rounds too.
    pub judges_idle: bool,
    pub behaviours: Vec<Behaviour>,
    /// The controls that a stimulus may move, or "stir": the flushes and the free inputs.
    pub stirred: Vec<usize>,
    /// What a source with no ready may have inside, unless overflow is among the behaviours.
    pub room: Option<Room>,
}

impl Environment {
    pub fn has(&self, behaviour: Behaviour) -> bool {
        self.behaviours.contains(&behaviour)
    }
}

/// The figures that runs are sized by. Each is a guess if it could not be measured.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sizing {
    /// The items that the block holds.
    pub depth: u32,
    /// The rounds that an item takes.
    pub delay: u32,
    /// The rounds without a transfer after which a run stops waiting for one.
    pub patience: u32,
    /// The most rounds between transfers with nothing stalling, for a block that is slow.
    pub pause: u32,
    /// The rounds after a reset for which the block's own reset outputs stay active.
    pub stretch: u32,

    /// The work in one edge, which is 1 for a small design.
    pub weight: u32,
}

impl Sizing {
    /// The rounds after which whatever was moving inside the DUT has come to rest. It is generous,
    /// since `delay` was measured in an empty DUT.
    pub fn settling(self) -> u32 {
        2 * self.delay + 8
    }
}

impl Setup {
    pub fn profile(&self) -> Profile {
        Profile::of(self.interface.kind)
    }

    /// Whether a run starts with a reset sequence. A block with no reset gets one too if it was given
    /// idle edges, which flush a pipeline of what it powered up with.
    pub fn has_first_reset(&self) -> bool {
        let Environment { judges_idle, idle_cycles, .. } = self.environment;
        !self.interface.resets.is_empty() || !judges_idle && idle_cycles > 0
    }

    /// The rounds of a reset sequence: in reset, and then idle. With no reset, they add up to the
    /// idle time.
    pub fn reset_sequence(&self) -> (u32, u32) {
        let Environment { reset_cycles, idle_cycles, .. } = self.environment;
        match self.interface.resets.is_empty() {
            true => (1, idle_cycles.saturating_sub(1)),
            false => (reset_cycles, idle_cycles),
        }
    }

    pub fn checks_reset(&self) -> bool {
        !self.interface.resets.is_empty() && !self.contract.waived.contains(Rule::Reset)
    }

    /// Whether some stream may break the convention of its flow control.
    pub fn may_misbehave(&self) -> bool {
        let mut behaviours = self.interface.streams().filter_map(|it| End::of(it).misbehaviour(it));
        behaviours.any(|behaviour| self.environment.has(behaviour))
    }

    /// The domains that have a reset.
    pub fn resettable(&self) -> Domains {
        self.interface.resets.iter().map(|reset| reset.domain).collect()
    }

    /// Whether it has several resets, all in one domain, so that none comes without the others.
    pub fn ties_resets_together(&self) -> bool {
        self.interface.resets.len() > 1 && self.resettable().count() == 1
    }

    /// The bits of [`Stimulus::stirs`](super::Stimulus) that are flushes.
    pub fn flushes(&self) -> u32 {
        let stirred = self.environment.stirred.iter().enumerate();
        stirred
            .map(|(bit, &control)| u32::from(self.interface.controls[control].is_flush) << bit)
            .sum()
    }

    /// The same with only these rules judged. With none, a faulty block can be measured too.
    pub fn judging(&self, rules: &[Rule]) -> Self {
        let mut setup = self.clone();
        setup.contract.waived = rules.iter().fold(Rules::ALL, |waived, rule| waived.without(*rule));
        setup
    }

    /// Whether single items may vanish while later ones must not.
    pub fn may_lose_items(&self) -> bool {
        self.environment.has(Behaviour::TrafficInFlush)
            || self.environment.has(Behaviour::OneSidedReset)
    }
}
