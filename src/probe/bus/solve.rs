//! Asks the netlist for an address that leads somewhere, when none of those that were tried did.
//! Its answer is only one more address to try.

use stallproof_sim::Direction;
use stallproof_sim::formal::{Effort, Lanes, Limits, Outcome, System, constant, pdr};
use stallproof_sim::netlist::{Circuit, Net, Stepper};

use super::prober::Prober;
use crate::interface::{Bus, Channel, Part, Signal};
use crate::testbench::{bus_cone, domain_ports, timing_pins};

const LIMITS: Limits = Limits { frames: 32, conflicts: 10_000 };
const EFFORT: u64 = 1 << 24;

/// An address at which an access on `from` comes out on `to`, or without that gets OKAY.
pub fn address(prober: &Prober, from: &Bus, is_write: bool, to: Option<&Bus>) -> Option<u64> {
    let (setup, request) = (prober.player.setup, Channel::address(is_write));
    let response = Channel::response(is_write);
    // The goal is that the first signals are 1 and the last is 0.
    let (high, low) = match (to, from.apb) {
        (Some(to), _) => (vec![to.pins(request)?.valid], None),
        (None, Some(apb)) => {
            (Vec::from_iter(apb.ready), Some(from.part(response, Part::Response)?))
        }
        (None, None) => {
            (vec![from.pins(response)?.valid], Some(from.part(response, Part::Response)?))
        }
    };
    let (netlist, _) =
        bus_cone(prober.context.dut.netlist().ok()?, setup, high.iter().copied().chain(low));
    netlist.unmodelled().is_none().then_some(())?;
    let (system, circuit) =
        (System::default(), Circuit::new(&netlist, &domain_ports(setup), &[], &[]));
    let mut stepper = Stepper::new(&system, &circuit, &timing_pins(setup)).ok()?;
    let mut drive = |signal: Signal, value: &[Net]| {
        signal.bits().zip(value).for_each(|(bit, &net)| stepper.drive(bit, net));
    };

    // After one reset, the same access is on offer for ever, and every other input of the buses is 0.
    let reset = setup.environment.reset_cycles;
    let age = system.register(reset.ilog2() as usize + 2);
    let (is_running, has_run) =
        (system.reaches(&age, reset.into()), system.reaches(&age, u64::from(reset) + 1));
    system.connect_word(&age, &system.count(&age, !has_run, Net::ZERO));
    for pin in setup.interface.resets.iter().map(|reset| reset.pin) {
        drive(pin.signal, &[if pin.inverted { is_running } else { !is_running }]);
    }
    let is_input =
        |signal: &Signal| setup.interface.ports[signal.port].direction == Direction::Input;
    for signal in prober.buses.iter().flat_map(Bus::signals).filter(is_input) {
        drive(signal, &constant(0, signal.width as usize));
    }
    let address: Vec<_> = (0..from.address_bits).map(|_| system.latch(None)).collect();
    drive(from.part(request, Part::Address)?, &address);
    for channel in [request].into_iter().chain(is_write.then_some(Channel::W)) {
        drive(from.pins(channel)?.valid, &[is_running]);
    }
    if let Some(apb) = from.apb {
        drive(apb.enable, &[has_run]);
        drive(apb.write, &[is_write.into()]);
    }
    let highs = high.iter().flat_map(|signal| signal.bits()).map(|bit| (bit, true));
    let lows = low.into_iter().flat_map(Signal::bits).map(|bit| (bit, false));
    let wanted = highs
        .chain(lows)
        .map(|(bit, is_high)| stepper.read(bit).map(|net| if is_high { net } else { !net }));
    let goal = system.and(has_run, system.all(wanted.collect::<Option<Vec<_>>>()?));
    stepper.tick(&[Net::ONE]);

    let Outcome::Fails(trace) = pdr(&system, goal, LIMITS, &mut Effort(EFFORT)) else {
        return None;
    };
    let mut found = 0;
    Lanes::new(&system, &address, &[]).replay(&trace, |lanes| {
        found = address.iter().rfold(0, |above, &bit| above << 1 | lanes.get(bit) & 1);
    });
    Some(found & !(prober.unit - 1))
}
