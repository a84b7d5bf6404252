//! Explore against brute force. The enumeration has its own scoreboard, merges no states, and
//! shares nothing with the product but the simulator.

use std::collections::{BTreeMap, VecDeque};

use rand::{RngExt, SeedableRng};
use stallproof_sim::{Cache, Instance, Model, PowerUp, Snapshots, Sources};

use crate::sandbox::Sandbox;

/// Every sequence of up to this many edges is tried.
const HORIZON: u64 = 9;
const BOUND: u32 = 3;

#[derive(Clone, Default)]
struct Scoreboard {
    inside: VecDeque<u64>,
    sent: u64,
    is_offering: bool,
    is_held: bool,
    waited: [u32; 2],
}

struct Enumeration<'a> {
    instance: Instance,
    model: &'a Model,
}

impl Enumeration<'_> {
    fn port(&self, name: &str) -> usize {
        self.model.manifest().ports.iter().position(|port| port.name == name).unwrap()
    }

    fn set(&mut self, name: &str, value: u64) {
        self.instance.write(self.port(name), &[value]);
    }

    fn get(&self, name: &str) -> u64 {
        self.instance.read(self.port(name), 0)
    }

    fn clock(&mut self, level: u64) {
        self.set("clk", level);
        self.instance.eval(0).unwrap();
    }

    /// Whether the edge keeps to the rules.
    fn edge(&mut self, board: &mut Scoreboard, offer: bool, ready: bool) -> bool {
        let item = 0x1234 + board.sent;
        self.set("in_valid", offer.into());
        self.set("in_data", if offer { item } else { 0xdead });
        self.set("out_ready", ready.into());
        self.clock(0);
        let (accepted, valid, shown) =
            (offer && self.get("in_ready") == 1, self.get("out_valid") == 1, self.get("out_data"));
        self.clock(1);

        let due = board.inside.front().copied().or(offer.then_some(item));
        let has_work = !board.inside.is_empty() || offer && !accepted;
        let is_stuck = [ready && !valid && !accepted, !ready && !valid];
        for (waited, is_stuck) in board.waited.iter_mut().zip(is_stuck) {
            *waited = if has_work && is_stuck { *waited + 1 } else { 0 };
        }
        board.inside.extend(accepted.then_some(item));
        board.sent += u64::from(accepted);
        board.is_offering = offer && !accepted;
        let was_held = std::mem::replace(&mut board.is_held, valid && !ready);
        let is_right = if valid {
            due == Some(shown) && (!ready || board.inside.pop_front().is_some())
        } else {
            !was_held
        };
        is_right && board.waited.iter().all(|&waited| waited <= BOUND)
    }

    /// The earliest edge, from `edge` on, on which any sequence breaks a rule.
    fn earliest(&mut self, board: &Scoreboard, edge: u64) -> Option<u64> {
        let mut snapshot = Snapshots::default();
        self.instance.save(&mut snapshot, &[]);
        let choices = [(true, true), (true, false), (false, true), (false, false)];
        let legal = choices
            .into_iter()
            .filter(|(offer, _)| edge < HORIZON && (*offer || !board.is_offering));
        legal
            .filter_map(|(offer, ready)| {
                let mut board = board.clone();
                self.instance.load(snapshot.last());
                if self.edge(&mut board, offer, ready) {
                    self.earliest(&board, edge + 1)
                } else {
                    Some(edge)
                }
            })
            .min()
    }
}

#[test]
fn explore_agrees_with_brute_force() {
    let sandbox = Sandbox::with(&["genome.sv"]);
    let sources = Sources {
        root: sandbox.root.clone(),
        files: vec!["genome.sv".into()],
        ..Sources::default()
    };
    let build = stallproof_sim::compile(&sources, &Cache::from_env().unwrap(), &|_| ()).unwrap();
    let model = &Model::load(build.directory()).unwrap();
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    let mut tally = BTreeMap::<_, u32>::new();

    for _ in 0..200 {
        let genes = [("shape", 16), ("mutation", 8), ("trigger", 128), ("watched", 128)]
            .map(|(gene, range)| (gene, random.random_range(0..range)));
        let mut brute =
            Enumeration { instance: model.power_up(PowerUp::Random(1), None, |_| ()).0, model };
        genes.iter().for_each(|(gene, value)| brute.set(gene, *value));
        for reset in [1, 0] {
            brute.set("rst", reset);
            brute.clock(0);
            brute.clock(1);
        }
        let shortest = brute.earliest(&Scoreboard::default(), 0);

        let ties = genes.map(|(gene, value)| format!("--tie {gene}={value}")).join(" ");
        let ran = sandbox.run(&format!("check genome.sv --only explore --waive reset --idle-cycles 0 --bound {BOUND} --json {ties}"));
        let found = ran.json()["failure"]["edge"].as_u64();
        assert_eq!(found.filter(|&edge| edge < HORIZON), shortest, "{ran}");
        assert!(found.is_some() || ran.json()["explore"]["closed"] == true, "{ran}");
        assert!(found.is_none() || genes[1].1 != 0, "a sound shape is blamed: {ran}");
        *tally.entry(found.map(|edge| edge.min(HORIZON))).or_default() += 1;
    }
    // The comparison is worth something only if it saw proofs, and failures of many lengths.
    assert!(
        tally[&None] >= 40
            && tally.len() >= 9
            && tally.get(&Some(HORIZON)).is_none_or(|&beyond| beyond < 20),
        "{tally:?}"
    );
}
