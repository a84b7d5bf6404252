//! A testbench on terms, which goes from one saved state to the next.

use std::cell::RefCell;

use stallproof_sim::netlist::Cases;

use super::problem::Problem;
use super::side::Side;
use super::world::{DUT, World};
use crate::design::Behaviour;
use crate::interface::Domains;
use crate::model::Payloads;
use crate::protocol::{Codec, Pack, Unpack};
use crate::testbench::{Edge, Stimulus, Testbench};

#[derive(Default)]
pub struct State {
    shape: Vec<u8>,
    terms: Vec<u32>,
}

impl State {
    /// Among 2³² states, two share a key with a chance of 2⁻⁶⁵.
    pub fn key(&self) -> u128 {
        let words = self.terms.iter().flat_map(|word| word.to_le_bytes());
        xxhash_rust::xxh3::xxh3_128(&self.shape.iter().copied().chain(words).collect::<Vec<_>>())
    }

    pub fn bytes(&self) -> usize {
        self.shape.len() + 4 * self.terms.len()
    }
}

/// One edge: its stimulus, and the cases that it took.
#[derive(Clone)]
pub struct Move {
    pub stimulus: Stimulus,
    pub cases: Cases,
}

/// How an edge ended.
pub enum Outcome {
    Reached(State, Edge),
    /// No real run takes these cases.
    Impossible,
    /// A rule may break. The text completes "the proof cannot rule out that …".
    Alarm(String),
}

pub struct Walker<'w, 'a> {
    problem: &'a Problem<'a>,
    pub world: &'w RefCell<World<'a>>,
    pub testbench: Testbench<'a, Side<'w, 'a>>,
}

impl<'w, 'a> Walker<'w, 'a> {
    pub fn new(problem: &'a Problem<'a>, world: &'w RefCell<World<'a>>) -> Self {
        Self { problem, world, testbench: Testbench::new(problem.setup, Side::dut(problem, world)) }
    }

    /// The state before the first edge.
    pub fn power_up(&mut self) -> State {
        self.world.borrow_mut().power_up();
        self.testbench.simulator.hold_controls();
        if !self.problem.setup.has_first_reset() {
            // The reference's own reset, if it has one, follows constants and so takes no case.
            self.testbench.simulator.clear();
            self.world.borrow_mut().leave_reset();
        }
        self.save()
    }

    /// The stimuli that can make a difference in a state.
    pub fn stimuli(&mut self, state: &State, is_power_up: bool) -> Vec<Stimulus> {
        self.load(state);
        let (setup, mut stimuli) = (self.problem.setup, Vec::new());
        let must_reset = is_power_up && setup.has_first_reset();
        if !must_reset {
            self.testbench.choices(Domains::ALL, &mut stimuli);
        }
        if must_reset || setup.checks_reset() && self.problem.precision.has_initial_values {
            let mut resets = vec![Stimulus::IDLE];
            if setup.environment.has(Behaviour::TrafficInReset) {
                self.testbench.scoreboard =
                    crate::model::Scoreboard::new(&setup.interface, &setup.contract);
                resets.clear();
                self.testbench.choices(Domains::ALL, &mut resets);
            }
            stimuli.extend(resets.iter().map(|it| Stimulus {
                reset: Domains::ALL,
                is_stepped: true,
                ..*it
            }));
        }
        stimuli
    }

    /// Takes one edge from a state. The move gains any cases that it had not met before.
    pub fn step(&mut self, state: &State, by: &mut Move) -> Outcome {
        self.load(state);
        self.world.borrow_mut().terms.follow(std::mem::take(&mut by.cases));
        let stepped = self.testbench.step(by.stimulus);
        if stepped.is_ok() {
            self.testbench.simulator.catch_up();
        }
        let mut world = self.world.borrow_mut();
        by.cases = world.terms.cases().clone();
        let edge = match (stepped, self.testbench.simulator.doubt.take()) {
            _ if world.terms.is_impossible => return Outcome::Impossible,
            (_, Some(doubt)) => return Outcome::Alarm(doubt),
            (Err(violation), _) => return Outcome::Alarm(format!("{} breaks", violation.rule)),
            (Ok(edge), None) => edge,
        };
        if !self.testbench.sequencer.is_busy() {
            world.leave_reset();
        }
        world.drop_taken();
        drop(world);
        Outcome::Reached(self.save(), edge)
    }

    /// The DUT's edges since power-up.
    pub fn edges(&self) -> u32 {
        self.world.borrow().copies[DUT].edge.unwrap_or(0)
    }

    fn code_testbenches(&mut self, codec: &mut impl Codec) {
        self.testbench.code(codec);
        self.testbench.simulator.reference.iter_mut().for_each(|reference| reference.code(codec));
    }

    fn save(&mut self) -> State {
        let (mut state, mut held) = (State::default(), Vec::new());
        self.code_testbenches(&mut Pack(&mut state.shape));
        let mut world = self.world.borrow_mut();
        world.code(&mut Pack(&mut state.shape), |term| held.push(*term));
        world.terms.save(&held, &mut state.terms);
        state
    }

    fn load(&mut self, state: &State) {
        let mut shape = Unpack(&state.shape);
        self.code_testbenches(&mut shape);
        let mut world = self.world.borrow_mut();
        let mut held = world.terms.load(&state.terms).into_iter();
        world.code(&mut shape, |term| *term = held.next().expect("a whole state"));
        world.reference_edges = 0;
        world.copies[DUT].edge.get_or_insert(0);
        drop(world);
        self.testbench.simulator.hold_controls();
    }
}
