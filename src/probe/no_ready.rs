//! For streams with valid alone: makes sure that no ready was overlooked, and measures how many items
//! the DUT can store while they wait.

use stallproof_sim::Direction;
use stallproof_support::text::quote;

use crate::catalogue::{Refusable, refuse_as};
use crate::design::{MAX_CAPACITY, Rule};
use crate::interface::{Interface, Side, Signal, SpareReady, Stream};
use crate::protocol::Room;
use crate::testbench::{Setup, Stimulus};
use crate::trial::{Context, Run};

/// The most rounds that a place may take to become free.
const MOST_LAG: u32 = 8;
/// A synchroniser may take a round longer than it was seen to, and a round may be cut short.
const CROSSING_LAG: u32 = 2;

/// A ready that was misspelt would be held or left unread, and the DUT passed without it.
pub fn refuse_spare_readies(context: &Context, setup: &Setup) -> Refusable<()> {
    let (interface, stated) = (&setup.interface, &context.plan.settings.ports.valid_alone);
    let valid = |stream: &Stream| interface.port_name(stream.valid.signal);
    let guessed = interface.streams().filter(|stream| {
        stream.ready.is_none()
            && stated.iter().all(|it| it.trim_start_matches('!') != valid(stream))
    });
    let mut spare: Vec<_> = guessed.flat_map(|stream| interface.spare_readies(stream)).collect();
    spare.sort_by_key(|it| !it.is_named_so);
    let found = spare.iter().find(|it| it.is_named_so || is_wired_as_ready(context, interface, it));
    let Some(&SpareReady { stream, signal, .. }) = found else { return Ok(()) };
    let (valid, spare) = (valid(stream), interface.port_name(signal));
    refuse_as!(
        UndeclaredProtocol,
        "`{valid}` of {} has no ready, unless `{spare}` is one; if it is, pass --port {} (with a ! before the port if it means \"not ready\"), and otherwise --valid-alone {}",
        interface.top,
        quote(format!("{}={spare}", stream.flow.roles(stream.side)[1])),
        quote(format!("{}{valid}", if stream.valid.inverted { "!" } else { "" }))
    )
}

/// A sink's ready would reach its valid, or nothing at all if the DUT forgot it. A source's would not
/// be computed from the data, as a flag of the result is.
fn is_wired_as_ready(context: &Context, interface: &Interface, spare: &SpareReady) -> bool {
    let Ok(netlist) = context.dut.netlist() else { return spare.fits };
    let bits = |signal: Signal| signal.bits().collect::<Vec<_>>();
    match spare.stream.side {
        Side::Sink => {
            let reaches = |outputs: &[_]| {
                netlist.inputs_behind(outputs).iter().any(|at| at.port == spare.signal.port)
            };
            let ports =
                (0..interface.ports.len()).map(|port| Signal::whole(&interface.ports, port));
            let outputs =
                ports.filter(|it| interface.ports[it.port].direction == Direction::Output);
            spare.fits && reaches(&bits(spare.stream.valid.signal))
                || !reaches(&outputs.flat_map(Signal::bits).collect::<Vec<_>>())
        }
        Side::Source => {
            let inputs = netlist.data_inputs_behind(&bits(spare.signal));
            let has_no_data = inputs.iter().all(|at| interface.ports[at.port].width == 1);
            spare.fits && (interface.can_stall() || has_no_data)
        }
    }
}

/// The room for the probes that come before it can be measured: one item, or one wide word.
pub fn assume_room(Setup { interface, environment, .. }: &mut Setup) {
    let items = interface.lanes.map_or(1, |lanes| lanes.to);
    let lag = if interface.has_many_clocks() { MOST_LAG } else { 0 };
    environment.room = interface.can_overflow().then_some(Room { items, lag });
}

/// Finds the most items that all come out after a stall. A DUT that loses even one keeps the room
/// that was assumed, and the searches find its fault.
pub fn measure_room(context: &Context, setup: &mut Setup) {
    let Some(assumed) = setup.environment.room else { return };
    let mut trial = setup.judging(&[Rule::Order, Rule::Occupancy, Rule::Drain]);
    // Returns the most items that were inside, unless one was lost.
    let mut attempt = |room: Room, streams: bool| {
        (trial.environment.room, trial.sizing.depth) = (Some(room), room.items);
        let script = |run: &mut Run| {
            let mut left = 4 * room.items + 64;
            run.until(Stimulus::FILL, trial.sizing.patience, |run| {
                left = left.saturating_sub(run.last.accepted.count());
                left == 0
            })?;
            let inside = run.inside();
            run.stream(if streams { 2 * room.items + 8 } else { 0 })?;
            run.drain().map(|()| inside)
        };
        context.run(&trial, &context.singles(&trial), script).ok()
    };

    let declared = context.plan.settings.contract.capacity;
    let items = declared.filter(|_| setup.interface.sources.len() == 1).unwrap_or_else(|| {
        let mut keeps = |items| attempt(Room { items, lag: MOST_LAG }, false) >= Some(items);
        let (mut most, mut too_many) = (assumed.items, 2 * assumed.items);
        while too_many <= 2 * MAX_CAPACITY && keeps(too_many) {
            (most, too_many) = (too_many, 2 * too_many);
        }
        while most + 1 < too_many {
            let middle = most.midpoint(too_many);
            *(if keeps(middle) { &mut most } else { &mut too_many }) = middle;
        }
        most
    });
    let items = items.max(1);
    let lag = (0..=MOST_LAG).find(|&lag| attempt(Room { items, lag }, true).is_some()).unwrap_or(0);
    let lag = lag + if setup.interface.has_many_clocks() { CROSSING_LAG } else { 0 };
    explain!(
        context,
        "sent items with no ready while the sinks stalled; {items} all came out, and a place is free {lag} edges after its item has left"
    );
    setup.environment.room = Some(Room { items, lag });
}
