//! Small circuits whose answers are known.

use super::invariant::{Checker, Flaw, Invariant};
use super::*;
use crate::netlist::Net;

const LIMITS: Limits = Limits { frames: 100, conflicts: 100_000 };

fn effort() -> Effort {
    Effort(100_000_000)
}

/// Counts from 0 to 4 and starts again, when its input lets it.
fn counter(system: &System) -> Word {
    let count = system.register(3);
    let next = system.count(&count, system.input(), Net::ZERO);
    system.connect_word(&count, &system.mask(!system.is(&count, 4), &next));
    count
}

#[test]
fn pdr_proves_what_holds_and_gives_a_run_for_what_does_not() {
    let system = System::default();
    let count = counter(&system);
    let answer = |goal| pdr(&system, goal, LIMITS, &mut effort());
    assert!(matches!(answer(system.is(&count, 6)), Outcome::Proved(_)));
    let (unknown, high) = (system.latch(None), system.latch(Some(true)));
    assert!(matches!(answer(!high), Outcome::Proved(_)));
    let Outcome::Fails(trace) = answer(system.and(unknown, system.is(&count, 3))) else {
        panic!("the counter gets to 3")
    };
    assert_eq!((trace.power_up, trace.steps.len()), (vec![unknown], 4));
}

#[test]
fn an_assumption_ends_a_run_only_after_its_step_is_judged() {
    let system = System::default();
    let count = counter(&system);
    system.assume(!system.is(&count, 2));
    let answer = |value| pdr(&system, system.is(&count, value), LIMITS, &mut effort());
    assert!(matches!(answer(2), Outcome::Fails(_)));
    assert!(matches!(answer(3), Outcome::Proved(_)));
}

#[test]
fn pdr_is_stopped_by_its_steps_and_not_by_time() {
    let system = System::default();
    let count: Vec<_> = (0..4).map(|_| system.latch(Some(false))).collect();
    count
        .iter()
        .zip(system.count(&count, system.input(), Net::ZERO))
        .for_each(|(&latch, next)| system.connect(latch, next));
    let answer = |effort: &mut Effort| pdr(&system, system.is(&count, 9), LIMITS, effort);
    let mut left = effort();
    assert!(matches!(answer(&mut left), Outcome::Fails(_)));
    let spent = effort().0 - left.0;
    assert!(matches!(answer(&mut Effort(spent)), Outcome::Fails(_)));
    assert!(matches!(answer(&mut Effort(spent - 1)), Outcome::Open(_)));
}

#[test]
fn a_corrupted_invariant_is_rejected() {
    let system = System::default();
    let count = counter(&system);
    let [low, middle, top] = count[..] else { unreachable!() };
    let flaw = |clauses: &[&[Net]], supports| {
        let claim = Invariant { clauses: clauses.iter().map(|it| it.to_vec()).collect(), supports };
        Checker::new(&system).check(&claim, system.is(&count, 6), &mut effort()).err()
    };
    let sound: [&[Net]; 2] = [&[!top, !middle], &[!top, !low]];
    assert_eq!(flaw(&sound, None), None);
    assert_eq!(flaw(&sound[..1], None), Some(Flaw::Clause(0)), "5 would lead to 6");
    assert_eq!(flaw(&sound[1..], None), Some(Flaw::Goal));
    assert_eq!(flaw(&[&[!top]], None), Some(Flaw::Clause(0)), "3 leads to 4");
    assert_eq!(flaw(&[&[top], &[!top]], None), Some(Flaw::AtPowerUp));
    assert_eq!(flaw(&sound, Some(vec![vec![0, 1], vec![0, 1], vec![0]])), None);
    assert_eq!(flaw(&sound, Some(vec![vec![0], vec![0, 1], vec![0]])), Some(Flaw::Clause(0)));
}

#[test]
fn latches_merge_only_if_they_start_alike_and_are_wired_alike() {
    let system = System::default();
    let input = system.input();
    let latches = [Some(false), Some(false), Some(true), None, None].map(|it| system.latch(it));
    latches.iter().for_each(|&latch| system.connect(latch, system.xor(latch, input)));
    let stuck = system.latch(Some(false));
    system.connect(stuck, system.and(stuck, input));
    let merged = system.merge_latches(&[&latches[..], &[stuck]].concat());
    let [a, _, c, d, e] = latches;
    assert_eq!(latches.map(|latch| merged.of(latch)), [a, a, c, d, e]);
    assert_eq!(merged.of(stuck), Net::ZERO);
}

#[test]
fn arithmetic_agrees_with_integers() {
    let system = System::default();
    let word = |value| constant(value, 4);
    for (a, b) in (-8..8).flat_map(|a| (-8..8).map(move |b| (a, b))) {
        assert_eq!(system.subtract(&word(a), &word(b)), word(a - b));
        assert_eq!(system.plus(&word(a), b), word(a + b));
        assert_eq!(system.times(&word(a), b), word(a * b));
        assert_eq!(system.less_signed(&word(a), &word(b)), (a < b).into());
        assert_eq!(system.reaches(&word(a), (b + 12) as u64), (a & 15 >= b + 12).into());
        let (up, down) = (b & 1, b >> 1 & 1);
        assert_eq!(
            system.count(&word(a), (up == 1).into(), (down == 1).into()),
            word(a + up - down)
        );
    }
}
