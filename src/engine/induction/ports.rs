//! Drives and samples the DUT's ports as `testbench/step/streams.rs` does, for every stimulus at once.

use stallproof_sim::formal::Word;
use stallproof_sim::netlist::{Net, PortBit, Stepper};

use super::parts::{Pace, Parts};
use super::resets::Timing;
use super::sources::Source;
use crate::design::Behaviour;
use crate::engine::prove::view::View;
use crate::interface::{Flow, List, Pin, Signal, SinkId, SourceId, Stream, bits};
use crate::protocol::{End, FlowControl};

/// The handshakes of one step. A stream that takes no part in it has none.
pub struct Ports {
    pub accepted: List<SourceId, Net>,
    /// The bus carries the item on offer.
    pub carries: List<SourceId, Net>,
    pub watched: List<SinkId, Net>,
    pub valid: List<SinkId, Net>,
    pub ready: List<SinkId, Net>,
    /// A free input is away from its resting value.
    pub is_stirred: Net,
    /// The rest of the stimulus: what each sink wants, whether an enable ignores its flag, and for
    /// each free input whether it moves and to what.
    pub wants: List<SinkId, Net>,
    pub forces: Net,
    pub stirs: Vec<(Net, Word)>,
}

/// Our end of one stream.
struct Handshake<'a> {
    stream: &'a Stream,
    is_active: Net,
    wants: Net,
    /// An enable has risen with its flag's leave.
    has_risen: Net,
}

fn only_bit(pin: Pin) -> PortBit {
    PortBit { port: pin.signal.port, bit: pin.signal.low }
}

pub fn pin(pin: Pin) -> (PortBit, bool) {
    (only_bit(pin), pin.inverted)
}

fn set(dut: &mut Stepper, pin: Option<Pin>, is_active: Net) {
    pin.into_iter().for_each(|pin| dut.drive(only_bit(pin), is_active.invert_if(pin.inverted)));
}

pub fn read(dut: &mut Stepper, signal: Signal) -> Word {
    signal
        .bits()
        .map(|at| dut.read(at).expect("the view has every output that is judged"))
        .collect()
}

/// Whether the DUT's half of a handshake is active.
pub fn sense(dut: &mut Stepper, stream: &Stream) -> Net {
    stream.output().map_or(Net::ONE, |pin| read(dut, pin.signal)[0].invert_if(pin.inverted))
}

impl Ports {
    pub fn new(
        parts: &mut Parts,
        (dut, view): (&mut Stepper, &View),
        timing: &Timing,
        sources: &List<SourceId, Source>,
    ) -> Self {
        let (system, setup) = (parts.system, parts.setup);
        let (interface, environment) = (&setup.interface, &setup.environment);
        for reset in &interface.resets {
            set(dut, Some(reset.pin), timing.in_reset[reset.domain]);
        }
        let stirs = drive_controls(parts, (dut, view), timing);

        let wants: List<SinkId, _> =
            interface.sinks.ids().map(|_| parts.input(Pace::Ready)).collect();
        let asked = sources
            .iter()
            .map(|it| (it.is_offering, it.wants))
            .chain(wants.iter().map(|&it| (it, it)));
        let has_traffic = Net::from(environment.has(Behaviour::TrafficInReset));
        let ends = interface.streams().zip(asked).map(|(stream, (wants, in_reset))| {
            let is_active = timing.is_active(parts, stream.domain);
            let in_reset = system.all([has_traffic, timing.in_reset[stream.domain], in_reset]);
            let wants = system.or(system.and(is_active, wants), in_reset);
            set(dut, stream.input(), if stream.flow == Flow::Enable { Net::ZERO } else { wants });
            Handshake { stream, is_active, wants, has_risen: Net::ZERO }
        });
        let mut ends: Vec<_> = ends.collect();
        let drive_bus = |dut: &mut Stepper, source: &Source, carries| {
            for (at, &bit) in &source.item {
                dut.drive(*at, system.mux(carries, source.junk[at], bit));
            }
        };
        let mut carries: Vec<_> =
            ends.iter().map(|end| system.and(end.wants, end.is_active)).collect();
        sources.iter().zip(&carries).for_each(|(source, &carries)| drive_bus(dut, source, carries));
        raise_enables(parts, dut, &mut ends);

        let forces = system.input();
        for (index, end) in ends.iter().enumerate() {
            if End::of(end.stream).misbehaviour(end.stream).is_some_and(|it| environment.has(it)) {
                let is_forced =
                    system.all([forces, end.is_active, !end.has_risen, !sense(dut, end.stream)]);
                set(dut, end.stream.input(), system.or(end.has_risen, is_forced));
                carries[index] = system.and(carries[index], !is_forced);
                if let Some(source) = sources.get(index) {
                    drive_bus(dut, source, carries[index]);
                }
            }
        }

        // An enable that is wanted shows by rising that its flag allowed it.
        let mut allows = |end: &Handshake| {
            let flag = sense(dut, end.stream);
            let is_enable = Net::from(end.stream.flow == Flow::Enable);
            system.and(
                end.is_active,
                system.mux(system.and(is_enable, end.wants), flag, end.has_risen),
            )
        };
        let (source_ends, sink_ends) = ends.split_at(sources.len());
        Self {
            accepted: source_ends.iter().map(|end| system.and(end.wants, allows(end))).collect(),
            carries: carries.into_iter().take(sources.len()).collect(),
            watched: sink_ends.iter().map(|end| end.is_active).collect(),
            valid: sink_ends.iter().map(allows).collect(),
            ready: sink_ends.iter().map(|end| system.and(end.is_active, end.wants)).collect(),
            is_stirred: system.any(stirs.iter().map(|it| it.0)),
            wants,
            forces,
            stirs,
        }
    }

    pub fn delivers(&self, parts: &Parts, sink: SinkId) -> Net {
        parts.system.and(self.valid[sink], self.ready[sink])
    }
}

fn drive_controls(
    parts: &mut Parts,
    (dut, view): (&mut Stepper, &View),
    timing: &Timing,
) -> Vec<(Net, Word)> {
    let (system, setup) = (parts.system, parts.setup);
    let stir = |&index: &usize| {
        let control = &setup.interface.controls[index];
        let may_move = system.or(timing.ticks[control.domain], timing.is_resetting);
        let (moves, width) = (system.and(may_move, parts.input(Pace::Upset)), control.signal.width);
        let rest: Word =
            bits(&view.rests[index], 0, width).iter().by_vals().map(Net::from).collect();
        let other = rest.iter().map(|&bit| if width == 1 { !bit } else { system.input() });
        let value = system.choose(moves, &rest, &other.collect::<Word>());
        control.signal.bits().zip(&value).for_each(|(at, &bit)| dut.drive(at, bit));
        (moves, value)
    };
    setup.environment.stirred.iter().map(stir).collect()
}

/// One flag may depend on another stream's enable. So in each round the first enable that can rise
/// does, and logic settles again.
fn raise_enables(parts: &Parts, dut: &mut Stepper, ends: &mut [Handshake]) {
    let system = parts.system;
    let mut enables: Vec<_> =
        ends.iter_mut().filter(|end| end.stream.flow == Flow::Enable).collect();
    for _ in 0..enables.len() {
        let mut has_changed = Net::ZERO;
        for end in &mut enables {
            let rises =
                system.all([end.wants, !end.has_risen, sense(dut, end.stream), !has_changed]);
            (end.has_risen, has_changed) =
                (system.or(end.has_risen, rises), system.or(has_changed, rises));
        }
        enables.iter().for_each(|end| set(dut, end.stream.input(), end.has_risen));
    }
}
