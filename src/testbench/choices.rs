//! Every stimulus that can make a difference in a state, for the searches that try them all.

use super::simulator::Simulator;
use super::step::Testbench;
use super::stimulus::Stimulus;
use crate::design::Behaviour;
use crate::interface::{Domains, Sinks, Sources};

impl<S: Simulator> Testbench<'_, S> {
    /// Appends the stimuli in which these clocks tick and no reset starts, plainest first.
    pub fn choices(&self, ticks: Domains, choices: &mut Vec<Stimulus>) {
        let (interface, environment) = (&self.setup.interface, &self.setup.environment);
        let mut free = ticks - self.sequencer.subject();
        if environment.has(Behaviour::TrafficInReset) || !self.sequencer.is_busy() {
            free = ticks;
        }
        let held = self.scoreboard.offering();
        let sources = interface.sources.matching(|source| free.has(source.domain)) - held;
        let sinks = interface.sinks.matching(|sink| free.has(sink.domain) && sink.ready.is_some());
        let unstalled = interface.sinks.matching(|sink| sink.ready.is_none());
        let stirred = environment.stirred.iter().enumerate();
        let stirs = stirred
            .filter(|(_, index)| ticks.has(interface.controls[**index].domain))
            .map(|(bit, _)| 1 << bit);
        let selects: Vec<_> = match interface.selector {
            Some(_) if !self.is_select_held || environment.has(Behaviour::HeldSelect) => {
                interface.sources.ids().map(Some).collect()
            }
            _ => vec![None],
        };
        let may_force = self.may_misbehave;

        for stirs in Sources::from_bits(stirs.sum()).subsets().map(|stirs| stirs.0) {
            for forces in [false, true].into_iter().take(1 + usize::from(may_force)) {
                for offer in sources.subsets().map(|offer| offer | held) {
                    for (ready, &select) in sinks
                        .subsets()
                        .map(|ready| ready | unstalled)
                        .flat_map(|ready| selects.iter().map(move |select| (ready, select)))
                    {
                        // A case file spells `ALL` as one letter, so it is preferred to the equal
                        // explicit set.
                        let offer =
                            if offer == interface.sources.all() { Sources::ALL } else { offer };
                        let ready = if ready == interface.sinks.all() { Sinks::ALL } else { ready };
                        choices.push(Stimulus {
                            offer,
                            ready,
                            ticks,
                            select,
                            stirs,
                            forces,
                            ..Stimulus::IDLE
                        });
                    }
                }
            }
        }
    }

    /// The most that [`choices`](Self::choices) gives in any state.
    pub fn most_choices(&self) -> u64 {
        let (interface, environment) = (&self.setup.interface, &self.setup.environment);
        let bits = interface.streams().count() + environment.stirred.len();
        let selects = interface.selector.as_ref().map_or(1, |_| interface.sources.len() as u64);
        selects << bits.min(48)
    }
}
