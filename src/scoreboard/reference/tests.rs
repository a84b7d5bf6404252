//! Each edge is written as `choice in_ready out_valid payload`, with a case file's letter for the
//! choice. The items are 10, 11, 12 and 13.

use super::Breach::*;
use super::*;

const PLAIN: Contract = Contract {
    waived: Rules::NONE,
    bound: 2,
    capacity: None,
    elastic: false,
    registered_read: false,
    falls_through: false,
};

fn play(contract: Contract, lasts: &[u64], edges: &str) -> (Scoreboard, Option<(usize, Breach)>) {
    let traffic = Transactions::of(8, &[10, 11, 12, 13], lasts, false);
    let mut reference = Scoreboard::default();
    for (edge, text) in edges.split(", ").enumerate() {
        let choice = Stimulus::try_from(text.chars().next().unwrap()).unwrap();
        if choice.reset {
            reference.reset();
            continue;
        }
        let numbers: Vec<u64> =
            text[2..].split(' ').map(|number| number.parse().unwrap()).collect();
        let sample = Sample {
            in_ready: numbers[0] == 1,
            out_valid: numbers[1] == 1,
            payload: &numbers[2..],
        };
        if let Some(breach) = reference.judge(&contract, &traffic, choice, sample).breach {
            return (reference, Some((edge, breach)));
        }
    }
    (reference, None)
}

fn first_breach(contract: Contract, edges: &str) -> Option<(usize, Breach)> {
    play(contract, &[], edges).1
}

fn waiving(rules: &[Rule]) -> Contract {
    Contract { waived: rules.iter().copied().collect(), ..PLAIN }
}

#[test]
fn hold() {
    assert_eq!(first_breach(PLAIN, "o 1 0 0, - 0 1 10, - 0 1 10, r 1 1 10, - 1 0 7"), None);
    assert_eq!(first_breach(PLAIN, "o 1 0 0, - 0 1 10, - 0 0 10"), Some((2, Withdrawn)));
    assert_eq!(first_breach(PLAIN, "o 1 0 0, - 0 1 10, - 0 1 11"), Some((2, Changed(Some(0)))));
}

#[test]
fn hold_and_order_cover_every_word() {
    let framed = |edges| play(PLAIN, &[1, 1, 1, 1], edges).1;
    assert_eq!(framed("o 1 0 0 0, - 0 1 10 1, - 0 1 10 1"), None);
    assert_eq!(framed("o 1 0 0 0, - 0 1 10 1, - 0 1 10 0"), Some((2, Changed(Some(0)))));
    assert_eq!(framed("o 1 0 0 0, - 0 1 10 0"), Some((1, WrongItem(0))));
}

#[test]
fn order() {
    assert_eq!(first_breach(PLAIN, "o 1 0 0, b 1 1 10, r 1 1 11"), None);
    assert_eq!(first_breach(PLAIN, "o 1 0 0, b 1 1 10, r 1 1 10"), Some((2, WrongItem(1))));
}

#[test]
fn an_empty_block_may_show_only_the_item_on_offer() {
    assert_eq!(first_breach(PLAIN, "o 0 1 10, b 1 1 10, - 1 0 0"), None);
    assert_eq!(first_breach(PLAIN, "- 1 1 10"), Some((0, Phantom)));
    assert_eq!(first_breach(PLAIN, "o 1 1 9"), Some((0, Phantom)));
    assert_eq!(
        first_breach(Contract { falls_through: true, ..PLAIN }, "o 1 1 9"),
        Some((0, WrongItem(0)))
    );
    assert_eq!(first_breach(PLAIN, "b 0 1 10"), Some((0, DeliveredEarly)));
}

#[test]
fn a_declared_capacity_is_a_ceiling() {
    let two = Contract { capacity: Some(2), ..PLAIN };
    assert_eq!(first_breach(two, "o 1 0 0, o 1 1 10, b 1 1 10"), None);
    assert_eq!(first_breach(two, "o 1 0 0, o 1 1 10, o 1 1 10"), Some((2, Overfull)));
}

#[test]
fn waits_end_one_edge_past_the_bound() {
    assert_eq!(first_breach(PLAIN, "b 1 0 0, r 1 0 0, r 1 0 0, r 1 0 0"), Some((3, Undrained)));
    assert_eq!(first_breach(PLAIN, "b 0 0 0, r 0 0 0, r 0 0 0"), Some((2, Unaccepted)));
    assert_eq!(first_breach(PLAIN, "o 1 0 0, - 1 0 0, - 1 0 0, - 1 0 0"), Some((3, Unshown)));
    assert_eq!(first_breach(PLAIN, "o 0 0 0, - 0 0 0, - 0 0 0"), Some((2, Unshown)));
}

#[test]
fn nothing_waits_in_an_idle_stalled_or_moving_block() {
    assert_eq!(first_breach(PLAIN, "r 0 0 0, r 0 0 0, r 0 0 0, - 0 0 0, - 0 0 0, - 0 0 0"), None);
    assert_eq!(first_breach(PLAIN, "o 1 0 0, o 0 1 10, o 0 1 10, o 0 1 10, o 0 1 10"), None);
    assert_eq!(
        first_breach(
            PLAIN,
            "b 1 0 0, b 1 0 0, b 1 0 0, b 1 0 0, r 0 1 10, r 0 1 11, r 0 1 12, r 0 1 13"
        ),
        None
    );
}

#[test]
fn an_open_packet_need_not_move_but_must_be_able_to_end() {
    let framed = |edges| play(PLAIN, &[0, 1, 0, 1], edges).1;
    assert_eq!(framed("b 1 0 0 0, r 1 0 0 0, r 1 0 0 0, r 1 0 0 0, r 1 0 0 0"), None);
    assert_eq!(
        framed("b 1 0 0 0, b 1 0 0 0, r 1 0 0 0, r 1 0 0 0, r 1 0 0 0"),
        Some((4, Undrained))
    );
    assert_eq!(framed("b 1 0 0 0, b 0 0 0 0, r 0 0 0 0, r 0 0 0 0"), Some((3, Unaccepted)));
}

#[test]
fn a_registered_read_is_compared_an_edge_later() {
    let registered = Contract { registered_read: true, ..PLAIN };
    assert_eq!(first_breach(registered, "o 1 0 0, - 1 1 5, r 1 1 6, - 1 0 10, - 1 0 7"), None);
    assert_eq!(first_breach(registered, "o 1 0 0, r 1 1 10, - 1 0 9"), Some((2, WrongItem(0))));
    assert!(!play(registered, &[], "o 1 0 0, r 1 1 10").0.is_drained());
}

#[test]
fn the_elastic_model_fixes_both_handshakes() {
    let elastic = Contract { elastic: true, ..PLAIN };
    assert_eq!(first_breach(elastic, "o 1 0 0, o 0 1 10, b 1 1 10, r 1 1 11, - 1 0 0"), None);
    assert_eq!(first_breach(elastic, "o 1 0 0, b 0 1 10"), Some((1, WrongReady(true))));
    assert_eq!(first_breach(elastic, "o 1 0 0, - 1 1 10"), Some((1, WrongReady(false))));
    assert_eq!(first_breach(elastic, "o 1 0 0, - 0 0 0"), Some((1, NotOneSlot)));
}

#[test]
fn a_waiver_uncovers_the_next_rule() {
    let changed = "o 1 0 0, - 0 1 10, - 0 1 11";
    assert_eq!(first_breach(waiving(&[Rule::Hold]), changed), Some((2, WrongItem(0))));
    assert_eq!(first_breach(waiving(&[Rule::Hold, Rule::Order]), changed), None);
    assert_eq!(first_breach(waiving(&[Rule::Occupancy]), "r 1 1 9, o 1 0 0, r 1 1 10"), None);
    assert!(!Rules::ALL.without(Rule::Order).contains(Rule::Order));
    assert!(Rules::ALL.without(Rule::Order).contains(Rule::Hold));
    assert_eq!(waiving(&[Rule::Drain, Rule::Drain]).waived, waiving(&[Rule::Drain]).waived);
}

#[test]
fn a_reset_empties_the_model_and_withdraws_the_offer() {
    assert_eq!(first_breach(PLAIN, "o 1 0 0, o 0 1 10, !, - 1 0 0, o 1 0 0, r 1 1 11"), None);
    assert_eq!(first_breach(PLAIN, "o 1 0 0, !, - 1 1 10"), Some((2, Phantom)));
    assert_eq!(play(PLAIN, &[], "o 1 0 0, !").0.next(), 1, "an item is not sent twice");
}

#[test]
fn the_source_holds_its_offer_and_stops_after_its_last_item() {
    let after = |edges| play(PLAIN, &[0, 1, 1, 1], edges).0;
    let refused = after("o 0 0 0 0");
    assert!(refused.is_offering() && !refused.is_drained() && refused.next() == 0);
    let taken = after("o 0 0 0 0, - 1 0 0 0");
    assert!(!taken.is_offering() && !taken.is_drained() && taken.is_mid_packet());
    let done = after("b 1 1 10 0, b 1 1 11 1, b 1 1 12 1, b 1 0 0 0, b 1 0 0 0");
    assert_eq!((done.next(), done.inside(), done.is_mid_packet()), (4, 1, false));
    assert!(after("b 1 1 10 0").is_drained());
    assert_eq!(after("o 1 0 0 0, o 1 0 0 0").inside(), 2);
}

#[test]
fn only_timing_and_halt_are_not_properties() {
    assert!(
        Rule::Assertion.is_property() && !Rule::Timing.is_property() && !Rule::Halt.is_property()
    );
    assert_eq!(WrongReady(true).rule().to_string(), "timing");
}

#[test]
fn waivers_are_stored_by_name() {
    let waived = waiving(&[Rule::Drain, Rule::Hold]).waived;
    assert_eq!(serde_json::to_string(&waived).unwrap(), r#"["hold","drain"]"#);
    assert_eq!(serde_json::from_str::<Rules>(r#"["drain","hold"]"#).unwrap(), waived);
}
