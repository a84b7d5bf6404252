//! Every cell that the netlist models, against Verilator.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stallproof_sim::netlist::{
    Anonymous, Answer, Bit, Circuit, Machine, Origin, PortBit, Unknowns, Unrolling,
};
use stallproof_sim::{Cache, Direction, Instance, Model, PowerUp, Sources, compile};

fn cells() -> Model {
    let parameters = [("OFFSET", "-3"), ("MODE", "\"on\"")];
    let sources = Sources {
        root: env!("CARGO_MANIFEST_DIR").into(),
        files: vec!["tests/rtl/proof/cells.sv".into()],
        parameters: parameters.map(|(name, value)| (name.into(), value.into())).into(),
        ..Sources::default()
    };
    let build = compile(&sources, &Cache::from_env().unwrap(), &|_| ()).unwrap();
    Model::load(build.directory()).unwrap()
}

/// Verilator and a netlist's machine, given the same inputs, some of which the machine is not told.
struct Pair<'a, U: Unknowns> {
    model: &'a Model,
    verilated: Instance,
    machine: Machine<'a, U>,
    random: ChaCha8Rng,
    hidden: BTreeMap<Origin, bool>,
    time: u32,
}

impl<'a, U: Unknowns> Pair<'a, U> {
    fn new(model: &'a Model, circuit: &'a Circuit, unknowns: U, seed: u64) -> Self {
        let (verilated, _) = model.power_up(PowerUp::Random(seed), None, |_| ());
        let mut machine = Machine::new(circuit, unknowns);
        machine.settle();
        let random = ChaCha8Rng::seed_from_u64(seed);
        Self { model, verilated, machine, random, hidden: BTreeMap::new(), time: 0 }
    }

    /// Changes either the clock or the other inputs, since both at once would be a race.
    fn step(&mut self, chance_hidden: f64) {
        self.time += 1;
        self.machine.start_edge();
        let (set, reset) = (self.random.random_bool(0.1), self.random.random_bool(0.1));
        let ports = self.model.manifest().ports.iter().enumerate();
        for (index, port) in ports.filter(|(_, port)| port.direction == Direction::Input) {
            let value: u64 = match (port.name.as_str(), self.time % 2) {
                ("clk", 0) => u64::from(self.time / 2 % 2),
                ("clk", _) | (_, 0) => continue,
                // Verilog misses the end of a reset while a set goes on, and hardware does not.
                ("rst", _) => (reset && !set).into(),
                ("set", _) => set.into(),
                _ => self.random.random(),
            };
            self.verilated.write(index, &[value]);
            for bit in 0..port.width {
                let (at, value) = (PortBit { port: index, bit }, value >> bit & 1 == 1);
                let origin = Origin::Input { at, edge: self.time };
                if self.random.random_bool(chance_hidden) {
                    self.hidden.insert(origin, value);
                    let unknown = self.machine.unknowns.unknown(origin, Bit::ZERO);
                    self.machine.write(at, unknown);
                } else {
                    self.machine.write(at, value.into());
                }
            }
        }
        self.verilated.eval(self.time.into()).unwrap();
        self.machine.settle();
    }

    /// Checks each bit that the machine knows, and returns the ports with one that it does not.
    fn compare(&mut self) -> Vec<&'a str> {
        let mut unknown = Vec::new();
        for at in self.model.netlist().unwrap().output_bits() {
            let name = self.model.manifest().ports[at.port].name.as_str();
            match self.machine.read(at).unwrap().bit.known() {
                Some(value) => {
                    assert_eq!(value, self.expected(at), "{name}[{}] at {}", at.bit, self.time)
                }
                None => unknown.push(name),
            }
        }
        unknown
    }

    fn expected(&self, at: PortBit) -> bool {
        self.verilated.read(at.port, 0) >> at.bit & 1 == 1
    }
}

#[test]
fn known_inputs_give_what_verilator_gives_and_x_stays_unknown() {
    let model = cells();
    let netlist = model.netlist().unwrap();
    assert_eq!(netlist.unmodelled(), None);
    let circuit = Circuit::new(netlist, &[], &[], &[]);
    let mut pair = Pair::new(&model, &circuit, Anonymous, 1);
    let at_power_up = pair.compare();
    assert!(at_power_up.contains(&"rising") && at_power_up.contains(&"word"));
    assert!(!at_power_up.contains(&"loaded_word"));

    let mut times_unknown: BTreeMap<&str, u32> = BTreeMap::new();
    for time in 0..4000 {
        pair.step(0.0);
        let mut unknown = pair.compare();
        unknown.dedup();
        unknown
            .iter()
            .filter(|_| time > 400)
            .for_each(|name| *times_unknown.entry(name).or_default() += 1);
    }
    let maybe = model.manifest().ports.iter().map(|port| port.name.as_str());
    let maybe: Vec<_> = maybe.filter(|name| name.starts_with("maybe")).collect();
    assert_eq!(times_unknown.keys().copied().collect::<Vec<_>>(), maybe);
    assert!(times_unknown.values().all(|&times| times < 3000), "{times_unknown:?}");
}

#[test]
fn a_bit_that_is_known_despite_unknown_inputs_is_right() {
    let model = cells();
    let circuit = Circuit::new(model.netlist().unwrap(), &[], &[], &[]);
    for seed in 1..100 {
        let mut pair = Pair::new(&model, &circuit, Anonymous, seed);
        for _ in 0..100 {
            pair.step(0.08);
            pair.compare();
        }
    }
}

#[test]
fn the_formula_of_an_unknown_bit_allows_what_verilator_gives() {
    let model = cells();
    let netlist = model.netlist().unwrap();
    let circuit = Circuit::new(netlist, &[], &[], &[]);
    for seed in 1..6 {
        let mut pair = Pair::new(&model, &circuit, Unrolling::default(), seed);
        (0..41).for_each(|_| pair.step(0.3));
        for (&origin, &value) in &pair.hidden {
            let variable = pair.machine.unknowns.unknown(origin, Bit::ZERO);
            pair.machine.unknowns.assume(variable.term, value);
        }
        for at in netlist.output_bits() {
            let term = pair.machine.read(at).unwrap().term;
            let right = if pair.expected(at) { term } else { !term };
            let formula = &pair.machine.unknowns;
            let is_possible =
                |goal| matches!(formula.solve(&[goal], &mut 10_000), Answer::Possible(_));
            let is_fixed =
                formula.origins(term).iter().all(|origin| pair.hidden.contains_key(origin));
            assert!(is_possible(right), "{at:?}");
            assert!(!(is_fixed && is_possible(!right)), "{at:?}");
        }
    }
}
