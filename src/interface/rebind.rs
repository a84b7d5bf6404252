//! The same streams on another module's ports, so that a reference is driven just as the DUT is.

use serde::{Deserialize, Serialize};
use stallproof_sim::{Direction, Manifest, Port};
use stallproof_support::text::{count, list, quote};

use super::block::{Interface, Timed};
use super::ids::DomainId;
use super::infer::clocking;
use super::signal::{Pin, Signal};
use crate::catalogue::{Refusable, refuse_as};
use crate::design::Settings;

/// What is known of the module that `--against` names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    /// Its top module, with its revision or its own parameters.
    pub name: String,
    top: String,
    /// It has no handshake, and so computes one item at a time.
    pub is_function: bool,
    ports: Vec<Port>,
    /// For each of the DUT's ports, its own of the same name.
    twins: Vec<Option<usize>>,
    clocks: Vec<Pin>,
    resets: Vec<Pin>,
}

impl Interface {
    /// Matches a reference's ports with these by name. Only clocks and resets may have other names.
    pub fn bind(&self, reference: &Manifest, name: String) -> Refusable<Binding> {
        let Manifest { top, ports, .. } = reference;
        let twin = |port: &Port| {
            ports.iter().position(|it| it.name == port.name && it.direction == port.direction)
        };
        let twins: Vec<_> = self.ports.iter().map(twin).collect();
        let mut handshakes = self.handshake_inputs().chain(self.handshake_outputs());
        let is_function = handshakes.all(|pin| twins[pin.signal.port].is_none());
        let timed = |own: &[Timed]| -> Option<Vec<_>> {
            let pin = |Timed { pin, .. }: &Timed| {
                Some(Pin { signal: Signal { port: twins[pin.signal.port]?, ..pin.signal }, ..*pin })
            };
            own.iter().map(pin).collect::<Option<Vec<_>>>().filter(|pins| !pins.is_empty())
        };
        let (clocks, resets) = match (timed(&self.clocks), timed(&self.resets)) {
            (Some(clocks), Some(resets)) => (clocks, resets),
            (clocks, resets) => {
                let found = clocking(reference, &Settings::default())?;
                (clocks.unwrap_or(found.clocks), resets.unwrap_or(found.resets))
            }
        };
        if is_function && !clocks.is_empty() {
            refuse_as!(
                BadReference,
                "--against: {top} has a clock and none of the handshake ports of {}; give it those, or no clock if it is a function of one item",
                self.top
            );
        }
        let binding = Binding {
            name,
            top: top.clone(),
            is_function,
            ports: ports.clone(),
            twins,
            clocks,
            resets,
        };
        binding.refuse_mismatch(self)?;
        Ok(binding)
    }

    /// This interface on the reference's ports, with all of its clocks as one. The handshakes of a
    /// function mean nothing.
    pub fn rebound(&self, binding: &Binding) -> Self {
        let mut other = self.clone().with_clocks_together();
        let is_kept = |signal: &Signal| binding.twins[signal.port].is_some();
        let rebind = |signal: &mut Signal| signal.port = binding.twins[signal.port].unwrap_or(0);
        for stream in other.sources.iter_mut().chain(other.sinks.iter_mut()) {
            let pins = [&mut stream.valid].into_iter().chain(&mut stream.ready);
            let fields = stream.fields.iter_mut().map(|field| &mut field.signal);
            pins.map(|pin| &mut pin.signal).chain(fields).for_each(rebind);
        }
        other.controls.retain(|control| is_kept(&control.signal));
        for control in &mut other.controls {
            rebind(&mut control.signal);
            control.signal = Signal::whole(&binding.ports, control.signal.port);
        }
        let timed =
            |pins: &[Pin]| pins.iter().map(|&pin| Timed { pin, domain: DomainId::FIRST }).collect();
        Self {
            top: binding.top.clone(),
            ports: binding.ports.clone(),
            clocks: timed(&binding.clocks),
            resets: timed(&binding.resets),
            ignored: Vec::new(),
            ..other
        }
    }
}

impl Binding {
    /// The reference's port with the name of one of the DUT's.
    pub fn twin(&self, port: usize) -> Option<usize> {
        self.twins[port]
    }

    /// Refuses a reference that lacks a port of a stream, or has an input that nothing would drive.
    pub fn refuse_mismatch(&self, dut: &Interface) -> Refusable<()> {
        let (top, own) = (&self.top, &dut.top);
        let payload = dut.streams().flat_map(|stream| &stream.fields).map(|field| field.signal);
        let handshakes = dut.handshake_inputs().chain(dut.handshake_outputs());
        let handshakes = handshakes.filter(|_| !self.is_function).map(|pin| pin.signal);
        for port in payload.chain(handshakes).map(|signal| signal.port) {
            let Port { name, width, direction } = &dut.ports[port];
            let Some(twin) = self.twins[port].map(|twin| &self.ports[twin]) else {
                let noun = if *direction == Direction::Input { "input" } else { "output" };
                let same_way = self.ports.iter().filter(|it| it.direction == *direction);
                refuse_as!(
                    BadReference,
                    "--against: {top} has no {noun} `{name}`, which {own} has; its own are {}. Name the ports alike, or pass --ignore {}",
                    list(same_way.map(|it| &it.name)),
                    quote(name)
                );
            };
            if twin.width != *width {
                refuse_as!(
                    BadReference,
                    "--against: `{name}` has {} in {own} and {} in {top}; set its width with --against-parameter",
                    count(*width, "bit"),
                    twin.width
                );
            }
        }
        let is_driven = |port: usize| {
            self.twins.contains(&Some(port))
                || self.clocks.iter().chain(&self.resets).any(|pin| pin.signal.port == port)
        };
        let mut inputs =
            self.ports.iter().enumerate().filter(|it| it.1.direction == Direction::Input);
        match inputs.find(|(port, _)| !is_driven(*port)) {
            Some((_, Port { name, .. })) => refuse_as!(
                BadReference,
                "--against: {top} has an input `{name}`, which {own} lacks, so nothing would drive it; tie it in a wrapper"
            ),
            None => Ok(()),
        }
    }
}
