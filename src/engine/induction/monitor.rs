//! The testbench and the scoreboard as one circuit around the DUT.

use stallproof_sim::formal::{System, Word, constant};
use stallproof_sim::netlist::{Circuit, Net, Pins, Stepper};

use super::links::Step;
use super::parts::{Parts, Role, Shortcuts, bits};
use super::ports::{self, Ports, pin};
use super::resets::Timing;
use super::sources::Source;
use super::waits::totals;
use crate::design::{Behaviour, Rule};
use crate::engine::prove::view::{ItemBit, View};
use crate::interface::{FieldKind, Id, List, SourceId};
use crate::testbench::Setup;

pub struct Monitor<'a> {
    pub parts: Parts<'a>,
    pub dut: Stepper<'a>,
    pub timing: Timing,
    pub sources: List<SourceId, Source>,
    pub ports: Ports,
    /// The items inside before the step.
    pub inside: Word,
    pub is_near_head: Net,
    /// No rule reads these. They count the deliveries since a reset, each modulo its number, so that
    /// a pointer can be told as a distance from the oldest item.
    pub heads: Vec<(u64, Word)>,
}

impl<'a> Monitor<'a> {
    /// An error completes "induction does not cover …".
    pub fn new(
        system: &'a System,
        setup: &'a Setup,
        view: &View,
        circuit: &'a Circuit,
        shortcuts: Shortcuts,
    ) -> Result<Self, String> {
        let interface = &setup.interface;
        let pins = Pins {
            clocks: interface.clocks.iter().map(|clock| pin(clock.pin)).collect(),
            resets: interface.resets.iter().map(|reset| pin(reset.pin)).collect(),
        };
        let mut dut = Stepper::new(system, circuit, &pins)?;
        let mut parts = Parts::new(system, setup, shortcuts);
        let timing = Timing::new(&mut parts);
        let frames = |bit: &ItemBit| matches!(bit.kind, FieldKind::Last | FieldKind::Start);
        let source = |(id, bits): (_, &Vec<_>)| {
            Source::new(
                &mut parts,
                &timing,
                id,
                (bits, !shortcuts.ignores_packets && bits.iter().any(frames)),
            )
        };
        let sources: List<SourceId, _> = view.item_bits.entries().map(source).collect();
        let ports = Ports::new(&mut parts, (&mut dut, view), &timing, &sources);
        dut.tick(&timing.ticks.iter().copied().collect::<Vec<_>>());
        let in_packet =
            sources.entries().map(|(id, it)| it.advance(&parts, &timing, ports.accepted[id]));
        let in_packet: Vec<_> = in_packet.collect();

        let payload: Vec<_> = view.item_bits.iter().flatten().map(|bit| bit.at).collect();
        let is_data = dut.data_nodes(&payload);
        let mut step = Step {
            dut: &mut dut,
            view,
            is_data,
            timing: &timing,
            sources: &sources,
            ports: &ports,
        };
        judge_handshakes(&mut parts, &mut step);
        let contents = step.judge_links(&mut parts)?;
        step.judge_waits(&mut parts, &contents, &in_packet);
        let [inside, _] = totals(&parts, &contents);
        step.judge_statuses(&mut parts, &inside, &in_packet)?;

        let (registers, flags) = dut.registers();
        registers.into_iter().for_each(|(name, word)| _ = parts.name(name, word, Role::Unknown));
        flags.into_iter().for_each(|(name, flag)| _ = parts.name(name, vec![flag], Role::Flag));
        let goals: Vec<_> = parts.goals.iter().map(|goal| goal.net).collect();
        let delivers = system.any(interface.sinks.ids().map(|id| ports.delivers(&parts, id)));
        let renaming = system.merge_latches(&goals);
        parts.rename(&renaming);

        let delivers = renaming.of(delivers);
        let heads = moduli(&parts).into_iter().map(|modulus| {
            let head = system.register(bits((modulus - 1) as u32));
            let wraps =
                system.and((!modulus.is_power_of_two()).into(), system.is(&head, modulus - 1));
            let next = system.count(&head, delivers, Net::ZERO);
            let next = system.choose(system.and(wraps, delivers), &next, &constant(0, head.len()));
            timing.connect(&parts, &head, &next);
            (modulus, head)
        });
        let (heads, is_near_head) =
            (heads.collect(), system.any(contents.iter().map(|it| it.is_near_head)));
        Ok(Self { parts, dut, timing, sources, ports, inside, is_near_head, heads })
    }
}

/// What a pointer may count modulo: a power of two, or once or twice the words of a memory.
fn moduli(parts: &Parts) -> Vec<u64> {
    let words = parts.memories().map(u64::from);
    let mut moduli: Vec<_> =
        words.filter(|it| !it.is_power_of_two()).flat_map(|it| [it, 2 * it]).collect();
    moduli.push(1 << 32);
    moduli.sort_unstable();
    moduli.dedup();
    moduli
}

/// The rules `reset` and `crossing`, as far as they are about the handshakes.
fn judge_handshakes(parts: &mut Parts, Step { dut, timing, .. }: &mut Step) {
    let (system, Setup { interface, environment, .. }) = (parts.system, parts.setup);
    for sink in interface.sinks.iter().filter(|_| environment.judges_idle) {
        let is_valid = ports::sense(dut, sink);
        parts
            .forbid(Rule::Reset, system.all([timing.is_idle, timing.ticks[sink.domain], is_valid]));
        if interface.is_axi(sink) && !environment.has(Behaviour::TrafficInReset) {
            let (at, is_low) = pin(sink.valid);
            let is_valid =
                dut.read_after(at).expect("the view has every handshake").invert_if(is_low);
            parts.forbid(Rule::Reset, system.and(timing.ends_reset, is_valid));
        }
    }
    for stream in interface.streams() {
        let is_unsteady =
            stream.output().map(|it| dut.is_unsteady(pin(it).0, stream.domain.index()));
        let is_sampled = timing.is_active(parts, stream.domain);
        parts.forbid(Rule::Crossing, system.and(is_sampled, is_unsteady.unwrap_or(Net::ZERO)));
    }
}
