//! The scoreboard alone. A payload is a number: source 0 sends 10, 11, 12 and so on, and source 1
//! sends 20, 21, 22. An edge is written `SOURCES > SINKS`, with a word for each stream:
//!
//! - A source is `-` if idle, `o` if it offers in vain, and `a` if its offer is accepted. A `.`
//!   after that keeps its packet open.
//! - A sink is `-` if it shows nothing, or else the number that it shows. An `r` after that is ready.

use super::*;
use crate::interface::{Id, Link, Signal};
use crate::scoreboard::Breach::*;
use crate::scoreboard::{Pack, Unpack};

const BUFFER: &str =
    "clk in_valid in_data:8 in_last out_ready > in_ready out_valid out_data:8 out_last";
const MERGE: &str =
    "clk in_valid:2 in_data:16 in_last:2 out_ready > in_ready:2 out_valid out_data:8 out_last";
const FORK: &str =
    "clk in_valid in_data:8 in_last out_ready:2 > in_ready out_valid:2 out_data:16 out_last:2";
const IN: SourceId = SourceId::FIRST;
const OUT: SinkId = SinkId::FIRST;

#[derive(Default)]
struct Numbers {
    sent: [u32; 2],
    /// Each item, and whether it ends its packet.
    live: [Vec<(u32, bool)>; 2],
    ends: [bool; 2],
    shown: [u32; 2],
}

impl Payloads for Numbers {
    fn has_more(&self, _: SourceId) -> bool {
        true
    }
    fn offer(&mut self, source: SourceId) {
        let index = source.index();
        self.live[index].push((10 * (index as u32 + 1) + self.sent[index], self.ends[index]));
    }
    fn accept(&mut self, source: SourceId) {
        self.sent[source.index()] += 1;
    }
    fn retire(&mut self, source: SourceId, rank: u32) {
        self.live[source.index()].remove(rank as usize);
    }
    fn restart(&mut self, _: SourceId) {}
    fn clear(&mut self) {
        self.live = Default::default();
    }
    fn ends_packet(&mut self, source: SourceId, rank: u32) -> bool {
        self.live[source.index()][rank as usize].1
    }
    fn destination(&mut self, _: SourceId, _: u32) -> Option<SinkId> {
        None
    }
    fn shows(&mut self, link: &Link, rank: u32) -> bool {
        self.live[link.source.index()][rank as usize].0 == self.shown[link.sink.index()]
    }
    fn digest(&mut self, sink: SinkId) -> u32 {
        self.shown[sink.index()]
    }
    fn output(&mut self, _: Signal) -> Option<u32> {
        None
    }
    fn is_kept(&mut self, _: SourceId, _: u32, _: u32) -> bool {
        true
    }
    fn shows_lane(&mut self, _: &Link, _: u32, _: u32, _: u32) -> bool {
        false
    }
}

/// The first breach and its edge. The state goes through its packed form before every edge.
fn play(ports: &str, settings: &str, contract: &Contract, edges: &str) -> Option<(usize, Breach)> {
    let interface = Interface::of(ports, settings).unwrap();
    let (mut board, mut numbers) = (Scoreboard::new(&interface, contract), Numbers::default());
    edges.split(", ").enumerate().find_map(|(edge, text)| {
        let mut packed = Vec::new();
        board.code(&mut Pack(&mut packed));
        board = Scoreboard::new(&interface, contract);
        board.code(&mut Unpack(&packed));
        match text {
            "reset" => board.reset(&mut numbers),
            "flush" => board.flush(&mut numbers),
            _ => {}
        }
        let (sources, sinks) = text.split_once(" > ")?;
        let mut sample =
            Sample { watched: interface.sinks.all(), ends_round: true, ..Sample::default() };
        for (id, word) in
            interface.sources.ids().zip(sources.split(' ')).filter(|(_, word)| *word != "-")
        {
            numbers.ends[id.index()] = !word.ends_with('.');
            board.offer(id, &mut numbers);
            sample.accepted.insert_if(id, word.starts_with('a'));
        }
        sample.slot_is_ready = sample.accepted.any();
        for (id, word) in interface.sinks.ids().zip(sinks.split(' ')) {
            numbers.shown[id.index()] = word.trim_matches(['r', '-']).parse().unwrap_or(0);
            sample.valid.insert_if(id, !word.starts_with('-'));
            sample.ready.insert_if(id, word.ends_with('r'));
        }
        let breach = board.judge(&sample, &mut numbers).err().or(board.deviation.take());
        breach.map(|breach| (edge, breach))
    })
}

fn plain() -> Contract {
    Contract { bound: Some(2), ..Contract::default() }
}

fn buffer(contract: Contract, edges: &str) -> Option<(usize, Breach)> {
    play(BUFFER, "", &contract, edges)
}

fn waiving(rules: &[Rule]) -> Contract {
    Contract { waived: rules.iter().copied().collect(), ..plain() }
}

fn wrong(link: usize) -> Breach {
    WrongItem { link, rank: 0 }
}

#[test]
fn hold() {
    assert_eq!(buffer(plain(), "a > -, - > 10, - > 10, - > 10r, - > -"), None);
    assert_eq!(buffer(plain(), "a > -, - > 10, - > -"), Some((2, Withdrawn(OUT))));
    assert_eq!(
        buffer(plain(), "a > -, - > 10, - > 11"),
        Some((2, Changed { sink: OUT, due: Some((0, 0)) }))
    );
}

#[test]
fn order() {
    assert_eq!(buffer(plain(), "a > -, a > 10r, - > 11r"), None);
    assert_eq!(buffer(plain(), "a > -, a > 10r, - > 10r"), Some((2, wrong(0))));
    assert_eq!(buffer(plain(), "a > -, a > -, - > 11r"), Some((2, wrong(0))));
}

#[test]
fn an_empty_block_may_show_only_the_item_on_offer() {
    assert_eq!(buffer(plain(), "o > 10, a > 10r, - > -"), None);
    assert_eq!(buffer(plain(), "- > 10"), Some((0, Phantom(OUT))));
    assert_eq!(buffer(plain(), "a > 9"), Some((0, Phantom(OUT))));
    assert_eq!(buffer(Contract { falls_through: true, ..plain() }, "a > 9"), Some((0, wrong(0))));
    assert_eq!(buffer(plain(), "o > 10r"), Some((0, DeliveredEarly(IN))));
}

#[test]
fn a_declared_capacity_is_a_ceiling_and_a_floor() {
    let two = || Contract { capacity: Some(2), must_fill: true, ..plain() };
    assert_eq!(buffer(two(), "a > -, a > 10, a > 10r, o > 11, o > 11, o > 11"), None);
    assert_eq!(buffer(two(), "a > -, a > 10, a > 10"), Some((2, Overfull { inside: 3 })));
    assert_eq!(buffer(two(), "a > -, o > 10, o > 10, o > 10"), Some((3, Underfull { inside: 1 })));
    // What it holds after a delivery may depend on where its items lie.
    assert_eq!(buffer(two(), "a > -, a > 10r, o > 11, o > 11, o > 11"), None);
}

#[test]
fn waits_end_one_edge_past_the_bound() {
    assert_eq!(
        buffer(plain(), "a > -r, - > -r, - > -r, - > -r"),
        Some((3, Undrained { source: IN, inside: 1 }))
    );
    assert_eq!(buffer(plain(), "o > -r, o > -r, o > -r"), Some((2, Unaccepted(IN))));
    assert_eq!(
        buffer(plain(), "a > -, - > -, - > -, - > -"),
        Some((3, Unshown { source: IN, is_inside: true }))
    );
    assert_eq!(
        buffer(plain(), "o > -, o > -, o > -"),
        Some((2, Unshown { source: IN, is_inside: false }))
    );
    assert_eq!(buffer(Contract::default(), "o > -, o > -, o > -, o > -"), None);
}

#[test]
fn nothing_waits_in_an_idle_stalled_or_moving_block() {
    assert_eq!(buffer(plain(), "- > -r, - > -r, - > -r, - > -, - > -, - > -"), None);
    assert_eq!(buffer(plain(), "a > -, o > 10, o > 10, o > 10, o > 10"), None);
    assert_eq!(
        buffer(plain(), "a > -r, a > -r, a > -r, a > -r, - > 10r, - > 11r, - > 12r, - > 13r"),
        None
    );
}

#[test]
fn an_open_packet_need_not_move_but_must_be_able_to_end() {
    assert_eq!(buffer(plain(), "a. > -r, - > -r, - > -r, - > -r, - > -r"), None);
    assert_eq!(
        buffer(plain(), "a. > -r, a > -r, - > -r, - > -r, - > -r"),
        Some((4, Undrained { source: IN, inside: 2 }))
    );
    assert_eq!(buffer(plain(), "a. > -r, o > -r, o > -r, o > -r"), Some((3, Unaccepted(IN))));
}

#[test]
fn a_registered_read_is_compared_an_edge_later() {
    let registered = || Contract { has_registered_read: true, ..plain() };
    assert_eq!(buffer(registered(), "a > -, a > 5, - > 6r, - > 10r, - > -11, - > -7"), None);
    assert_eq!(buffer(registered(), "a > -, - > 10r, - > -9"), Some((2, wrong(0))));
    assert_eq!(buffer(registered(), "a > -, - > 0r, - > 10"), Some((2, Phantom(OUT))));
}

#[test]
fn the_elastic_model_fixes_both_handshakes() {
    let elastic = || Contract { is_elastic: true, ..plain() };
    assert_eq!(buffer(elastic(), "a > -, o > 10, a > 10r, a > 11r"), None);
    assert_eq!(buffer(elastic(), "a > -, o > 10r"), Some((1, WrongReady(true))));
    assert_eq!(buffer(elastic(), "a > -, a > 10"), Some((1, WrongReady(false))));
    assert_eq!(buffer(elastic(), "a > -, - > -"), Some((1, NotOneSlot { inside: 1 })));
}

#[test]
fn a_waiver_uncovers_the_next_rule() {
    let changed = "a > -, - > 10, - > 11";
    assert_eq!(buffer(waiving(&[Rule::Hold]), changed), Some((2, wrong(0))));
    assert_eq!(
        buffer(waiving(&[Rule::Order]), changed),
        Some((2, Changed { sink: OUT, due: None }))
    );
    assert_eq!(buffer(waiving(&[Rule::Hold, Rule::Order]), changed), None);
    assert_eq!(buffer(waiving(&[Rule::Occupancy]), "- > 9r, a > -, - > 10r"), None);
}

#[test]
fn a_reset_empties_the_model_and_withdraws_the_offer() {
    assert_eq!(buffer(plain(), "a > -, o > 10, reset, - > -, a > -, - > 11r"), None);
    assert_eq!(buffer(plain(), "a > -, reset, - > 10"), Some((2, Phantom(OUT))));
}

#[test]
fn a_flush_lets_items_leave_in_order_until_the_block_has_recovered() {
    let flushed = |rest: &str| {
        buffer(
            Contract { recovery: 1, ..plain() },
            &format!("a > -, a > 10, a > 10, flush, {rest}"),
        )
    };
    assert_eq!(flushed("- > -, - > -, - > -r, - > -r, - > -r, - > -r"), None);
    assert_eq!(flushed("- > 10r, - > 12, a > -, - > 13r"), None);
    assert_eq!(flushed("- > 11r, - > 10"), Some((5, wrong(0))));
    assert_eq!(flushed("- > 10, - > 10, - > 10"), Some((6, Phantom(OUT))));
    // An item that goes in meanwhile may be kept or lost.
    assert_eq!(flushed("a > -, - > -, - > 13r"), None);
    assert_eq!(flushed("a > -, - > -, a > -, - > 14r, - > 13r"), Some((8, Phantom(OUT))));
}

#[test]
fn a_packet_is_dropped_whole_or_not_at_all() {
    let dropping = |limit, edges: &str| {
        buffer(
            Contract { droppable_above: Some(limit), ..plain() },
            &format!("a. > -, a > -, a > -, {edges}"),
        )
    };
    assert_eq!(dropping(0, "- > 12r, - > -r, - > -r, - > -r"), None);
    assert_eq!(dropping(0, "- > 10r, - > 11r, - > -r, - > -r, - > -r"), None);
    assert_eq!(dropping(0, "- > 11r"), Some((3, wrong(0))));
    assert_eq!(dropping(0, "- > 10r, - > 12r"), Some((4, wrong(0))));
    assert_eq!(dropping(0, "- > 12r, - > 10r"), Some((4, Phantom(OUT))));
    assert_eq!(dropping(1, "- > 12r"), None);
    assert_eq!(dropping(2, "- > 12r"), Some((3, wrong(0))));
}

#[test]
fn a_merge_keeps_each_source_in_order_and_each_packet_whole() {
    let merge = |edges| play(MERGE, "", &plain(), edges);
    let rival = SourceId::new(1);
    assert_eq!(merge("a a > -, a - > 20r, - - > 10r, - - > 11r"), None);
    assert_eq!(merge("a a > -, a - > 11r"), Some((1, wrong(0))));
    assert_eq!(merge("o o > 10, o o > 20"), Some((1, Changed { sink: OUT, due: Some((0, 0)) })));
    assert_eq!(
        merge("a. o > 10r, - a > 20r"),
        Some((1, Interleaved { sink: OUT, owner: IN, rival }))
    );
    assert_eq!(merge("a. o > 10r, - o > -r, - o > -r, - o > -r, - o > -r"), None);
    assert_eq!(merge("a o > 10r, - o > -r, - o > -r, - o > -r"), Some((3, Unaccepted(rival))));
}

#[test]
fn a_fair_merge_serves_no_rival_twice() {
    let fair = |edges| play(MERGE, "", &Contract { is_fair: true, ..plain() }, edges);
    assert_eq!(fair("a. o > 10r, a o > 11r, o a > 20r, a o > 12r"), None);
    assert_eq!(
        fair("a o > 10r, a o > 11r"),
        Some((1, Unfair { waiting: SourceId::new(1), rival: IN }))
    );
    // These two went in before the other source began to wait.
    assert_eq!(fair("a - > -, a - > 10, - o > 10r, - o > 11r, - a > 20r"), None);
}

#[test]
fn a_fork_owes_each_item_to_every_sink_once() {
    let fork = |edges| play(FORK, "", &plain(), edges);
    assert_eq!(fork("o > 10r 10, o > - 10, a > - 10r, a > 11r 11r"), None);
    assert_eq!(fork("o > 10r 10, o > 10r 10"), Some((1, Phantom(OUT))));
    assert_eq!(
        fork("a > 10r -r, - > -r -r, - > -r -r, - > -r -r"),
        Some((3, Undrained { source: IN, inside: 1 }))
    );
}

#[test]
fn a_route_that_picks_its_sinks_sends_each_packet_to_one() {
    let route = |edges| play(FORK, "kind = 'route'", &plain(), edges);
    let second = SinkId::new(1);
    assert_eq!(route("a > - -, a > - -, - > - 11r, - > 10r -"), None);
    assert_eq!(route("a > - -, - > 10 10"), Some((1, Phantom(second))));
    assert_eq!(route("a > - -, a > - -, - > 11r -, - > 10r -"), Some((3, Phantom(OUT))));
    // An older packet that still stalls on one sink does not take the open one there.
    assert_eq!(route("a > 10 -, a. > 10 11r, - > 10 -, a > 10 12r"), None);
    assert_eq!(route("a. > 10r -, a > - 11r"), Some((1, Phantom(second))));
}
