//! Follows one item through a design, without its value.
//!
//! Each net gets a shadow that says "this is steady, and equals that bit of the item". A multiplexer
//! passes the shadow on, and any other logic loses it. A memory shrinks to one flag, and the address
//! of the word that was last written with the item.

use rustc_hash::FxHashMap;

use super::Stepper;
use crate::formal::Word;
use crate::netlist::graph::{Column, Mux, Net, Node, PortBit};

/// A register or a memory that may hold the item.
pub struct TokenPlace {
    pub name: String,
    pub holds: Net,
    /// For a memory, where the item is, and how many words there are.
    pub address: Option<(Word, u32)>,
}

/// The shadows of one bit of the item.
pub struct Token<'s, 'a> {
    stepper: &'s Stepper<'a>,
    input: Net,
    /// The input carries the item on this step, and every place forgets it after this step.
    is_driven: Net,
    forgets: Net,
    /// The nodes that the bit can get to, and those whose values depend on data.
    is_reached: Vec<bool>,
    is_data: &'s [bool],
    shadows: FxHashMap<(Net, usize), Net>,
    ones: FxHashMap<(Net, usize), Net>,
    places: FxHashMap<Net, usize>,
    found: Vec<(Net, TokenPlace)>,
}

impl<'a> Stepper<'a> {
    /// Marks the nodes that depend on those of `payload` that no handshake depends on. A token never
    /// asks for their values, so that they stay out of the proof.
    pub fn data_nodes(&self, payload: &[PortBit]) -> Vec<bool> {
        let mut inputs = self.netlist().nets_of(payload);
        inputs.retain(|net| !self.circuit.is_control[net.node()]);
        self.netlist().reached_from(&inputs, Node::inputs)
    }

    /// Call after [`Self::tick`].
    pub fn token<'s>(
        &'s self,
        input: PortBit,
        (is_driven, forgets): (Net, Net),
        is_data: &'s [bool],
    ) -> Token<'s, 'a> {
        let input = self.netlist().net(input).unwrap_or(Net::ZERO);
        Token {
            stepper: self,
            input,
            is_driven,
            forgets,
            is_reached: self.netlist().reached_from(&[input], Node::data_inputs),
            is_data,
            shadows: FxHashMap::default(),
            ones: FxHashMap::default(),
            places: FxHashMap::default(),
            found: Vec::new(),
        }
    }
}

impl Token<'_, '_> {
    /// Whether an output shows the bit, steadily, to this domain.
    pub fn is_shown(&mut self, output: PortBit, domain: usize) -> Net {
        self.stepper.netlist().net(output).map_or(Net::ZERO, |net| self.shadow(net, domain))
    }

    /// Wires up the places behind the outputs that were asked about, and returns them.
    pub fn finish(mut self) -> Vec<TokenPlace> {
        let (stepper, mut done) = (self.stepper, 0);
        while let Some((net, TokenPlace { holds, address, .. })) = self.found.get(done) {
            let (net, holds, address) = (*net, *holds, address.clone().unwrap_or_default().0);
            let next = match &stepper.netlist().nodes[net.node()] {
                Node::Column(column) => self.written(net, column, holds, &address),
                _ => stepper
                    .system
                    .and(self.after_edge(net), !stepper.flip_flops[&net.node()].is_loaded[1]),
            };
            stepper.system.connect(holds, stepper.system.and(next, !self.forgets));
            done += 1;
        }
        self.found.into_iter().map(|(_, place)| place).collect()
    }

    fn place(&mut self, net: Net) -> &TokenPlace {
        let (system, netlist) = (self.stepper.system, self.stepper.netlist());
        let index = *self.places.entry(net).or_insert_with(|| {
            let address = match &netlist.nodes[net.node()] {
                Node::Column(it) => {
                    Some((system.register(it.words.next_power_of_two().ilog2() as usize), it.words))
                }
                _ => None,
            };
            let name = netlist.variable(crate::netlist::Site(net.node())).to_owned();
            self.found.push((net, TokenPlace { name, holds: system.latch(Some(false)), address }));
            self.found.len() - 1
        });
        &self.found[index].1
    }

    fn before_edge(&mut self, register: Net) -> Net {
        let is_loaded = self.stepper.flip_flops[&register.node()].is_loaded[0];
        self.stepper.system.and(self.place(register).holds, !is_loaded)
    }

    fn after_edge(&mut self, net: Net) -> Net {
        let (stepper, node) = (self.stepper, net.node());
        let register = stepper.flip_flops[&node].register;
        let data = register.data.invert_if(net.is_inverted());
        let taken = self.shadow(data, stepper.circuit.domain_of[node]);
        let next =
            stepper.system.mux(stepper.edge(node, register.clock), self.before_edge(net), taken);
        stepper.system.and(next, !stepper.now.of(register.load))
    }

    /// Wires up a memory's address, and returns its next flag.
    fn written(&mut self, net: Net, column: &Column, mut holds: Net, latches: &[Net]) -> Net {
        let (stepper, system) = (self.stepper, self.stepper.system);
        let (domain, mut place) = (stepper.circuit.domain_of[net.node()], latches.to_vec());
        let mut is_spoiled = Net::ZERO;
        for write in &column.writes {
            let edge = stepper.edge(net.node(), write.clock);
            let (enable, address) =
                (stepper.now.of(write.enable), stepper.now.word(&write.address));
            let moves = |&net: &Net| stepper.unsteadiness(net, domain).is;
            let strays = system.and(enable, system.any(write.address.iter().map(moves)));
            is_spoiled =
                system.or(is_spoiled, system.and(edge, system.or(strays, moves(&write.enable))));

            let writes = system.and(edge, enable);
            let stores =
                system.and(writes, self.shadow(write.data.invert_if(net.is_inverted()), domain));
            let erases = system.and(writes, system.equal(&address, &place));
            holds = system.or(stores, system.and(holds, !erases));
            place = system.choose(stores, &place, &address);
        }
        system.connect_word(latches, &place);
        system.and(holds, !is_spoiled)
    }

    fn shadow(&mut self, net: Net, domain: usize) -> Net {
        if !self.is_reached[net.node()] {
            return Net::ZERO;
        } else if let Some(&known) = self.shadows.get(&(net, domain)) {
            return known;
        }
        // Two domains' registers may feed each other, and a way round them carries nothing.
        self.shadows.insert((net, domain), Net::ZERO);
        let (stepper, system) = (self.stepper, self.stepper.system);
        let shadow = match &stepper.netlist().nodes[net.node()] {
            Node::Input { .. } if net == self.input => self.is_driven,
            Node::Register(_) if stepper.circuit.domain_of[net.node()] == domain => {
                self.before_edge(net)
            }
            Node::Register(_) => system.and(self.before_edge(net), self.after_edge(net)),
            Node::Mux(gate) => self.through_gate(inverted_if(gate, net), domain),
            Node::Read { column, address } => {
                let place = self.place(column.invert_if(net.is_inverted()));
                let place_address = &place.address.as_ref().expect("it is a memory").0;
                let is_there = system.equal(place_address, &stepper.now.word(address));
                system.all([place.holds, is_there, !stepper.unsteadiness(net, domain).is])
            }
            _ => Net::ZERO,
        };
        self.shadows.insert((net, domain), shadow);
        shadow
    }

    fn through_gate(&mut self, Mux { select, low, high, is_choice }: Mux, domain: usize) -> Net {
        let system = self.stepper.system;
        let mut ways = Vec::new();
        for (select, chosen, other) in [(select, high, low), (!select, low, high)] {
            let shadow = self.shadow(chosen, domain);
            if shadow != Net::ZERO {
                ways.push(system.and(shadow, self.is_one(select, domain)));
            }
            // In an AND or an OR, the item may be what selects.
            if !is_choice && self.is_reached[select.node()] {
                let passes = system.and(self.is_one(chosen, domain), self.is_one(!other, domain));
                if passes != Net::ZERO {
                    ways.push(system.and(passes, self.shadow(select, domain)));
                }
            }
        }
        system.any(ways)
    }

    /// Whether a net is steadily 1, whatever the data is.
    fn is_one(&mut self, net: Net, domain: usize) -> Net {
        let (stepper, system) = (self.stepper, self.stepper.system);
        if !self.is_data[net.node()] {
            return system.and(stepper.now.of(net), !stepper.unsteadiness(net, domain).is);
        } else if let Some(&known) = self.ones.get(&(net, domain)) {
            return known;
        }
        let Node::Mux(gate) = &stepper.netlist().nodes[net.node()] else { return Net::ZERO };
        let Mux { select, low, high, .. } = inverted_if(gate, net);
        let [is_high, is_low, low, high] =
            [select, !select, low, high].map(|it| self.is_one(it, domain));
        let one = system
            .any([(is_high, high), (is_low, low), (low, high)].map(|(a, b)| system.and(a, b)));
        self.ones.insert((net, domain), one);
        one
    }
}

/// The gate that gives this polarity of its output.
fn inverted_if(gate: &Mux, output: Net) -> Mux {
    let [low, high] = [gate.low, gate.high].map(|net| net.invert_if(output.is_inverted()));
    Mux { low, high, ..*gate }
}
