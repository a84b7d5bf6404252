//! The setups that induction covers. It declines any other, so that no rule is left out in silence.
//!
//! The contract and the environment are taken apart field by field, so that the compiler asks about
//! a new one. Put it among the declined until the monitor judges it.

use crate::design::{Behaviour, Rule};
use crate::interface::{Flow, Stream};
use crate::model::Contract;
use crate::testbench::{Environment, Setup};

/// What the setup has that induction does not cover. It completes "induction does not cover …".
pub fn uncovered(setup: &Setup) -> Option<String> {
    let Setup { interface, environment, contract, sizing: _ } = setup;
    let Environment { reset_cycles, idle_cycles: _, judges_idle: _, behaviours, stirred: _, room } =
        environment;
    let Contract {
        waived,
        is_elastic,
        is_fair,
        droppable_above,
        // The monitor judges these.
        bound: _,
        capacity: _,
        must_fill: _,
        has_registered_read: _,
        max_packet: _,
        throughput: _,
        statuses: _,
        status_delay: _,
        status_startup: _,
        // These only name a breach, or matter only with something that is declined.
        falls_through: _,
        recovery: _,
        may_keep_flushed: _,
        statuses_in_motion: _,
        tries_lags: _,
        allows_early_response: _,
        windows: _,
    } = contract;

    // The monitor follows whole items, each of which goes in before it comes out on one sink.
    let profile = setup.profile();
    if !profile.follows_losses() || profile.serves_early || interface.links.is_empty() {
        return Some(format!("a {}", interface.kind));
    } else if let Some(behaviour) = behaviours.iter().find(|it| !is_covered(**it)) {
        return Some(behaviour.to_string());
    }
    let is_plain =
        |it: &Stream| matches!(it.flow, Flow::ReadyValid | Flow::Enable) && it.ready.is_some();
    let is_directed = interface.sources.entries().all(|(id, source)| {
        let sinks =
            || interface.links.iter().filter(|link| link.source == id).map(|link| link.sink);
        match &source.routes {
            Some(routes) => routes.table.iter().all(|(_, to)| sinks().any(|sink| sink == *to)),
            None => sinks().count() == 1,
        }
    });
    let declined = [
        (room.is_some() || !interface.streams().all(is_plain), "this flow control"),
        (interface.selector.is_some(), "a multiplexer's select"),
        (interface.picks_sinks() || !is_directed, "a block that picks its own outputs"),
        (interface.lanes.is_some(), "a width converter"),
        (setup.flushes() != 0, "a flush"),
        (droppable_above.is_some(), "dropped packets"),
        (*is_elastic, "--model elastic"),
        (*is_fair, "--fair"),
        (waived.contains(Rule::Order), "a check that waives `order`"),
        (*reset_cycles == 0 && !interface.resets.is_empty(), "a reset of no length"),
    ];
    declined.into_iter().find_map(|(applies, what)| applies.then(|| what.into()))
}

fn is_covered(behaviour: Behaviour) -> bool {
    use Behaviour::*;
    // The monitor never holds a sideband, so it needs nothing for `HeldSideband`.
    matches!(
        behaviour,
        ShortReset | TrafficInReset | WriteWhenFull | ReadWhenEmpty | HeldSelect | HeldSideband
    )
}
