//! A mutation test of the product itself. A mutant of a sound block that differs from it at the
//! ports must not be `proved` with the same conditions and data sheet.
//!
//! Yosys puts all the mutants of a block into one netlist, where the input `mutant` picks one, so
//! one build serves them all. What "differs" means is up to [`judge`], which shares no code with
//! the product.

mod blocks;
mod buses;
mod judge;
mod netlist;
mod product;
mod tally;

use std::env;

use blocks::Block;
use judge::Judge;
use netlist::Netlist;
use product::Verdict;
use tally::{Outcome, Tally};

#[test]
#[ignore = "needs Icarus"]
fn no_mutant_survives() {
    let names =
        ["late_read", "counted", "merge", "fanout", "halving", "trailer", "trailer_against"];
    let flows = ["catcher", "receiver", "sender", "avalon", "controller"];
    let tally = mutate(|name| names.contains(&name) || flows.contains(&name), 12, 1);
    assert_eq!(tally.count(Outcome::Survived), 0, "\n{tally}");
    // A judge that saw nothing would find no survivor either, and one that saw too much is no use.
    let (seen, missed) = (tally.count(Outcome::Failed), tally.count(Outcome::FailedUnconfirmed));
    assert!(seen > 5 * missed && tally.count(Outcome::Equivalent) > 0, "\n{tally}");
}

#[test]
#[ignore = "needs Icarus"]
fn no_mutant_of_a_bus_block_survives() {
    buses::mutate(number("MUTANTS", 8), number("MUTANT_SEED", 1));
}

fn number(name: &str, default: usize) -> usize {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// `MUTANTS` is the most for each block, `MUTANT_SEED` chooses them, `MUTANT_BLOCKS` is a list of
/// blocks with commas, and `MUTANT_BINARY` is another `stallproof` to test.
#[test]
#[ignore = "slow, and needs Icarus"]
fn no_mutant_survives_on_more_blocks() {
    let only = env::var("MUTANT_BLOCKS").ok();
    let is_chosen =
        |name: &str| only.as_ref().is_none_or(|only| only.split(',').any(|n| n == name));
    let tally = mutate(is_chosen, number("MUTANTS", 60), number("MUTANT_SEED", 1));
    println!("{tally}");
    assert_eq!(tally.count(Outcome::Survived), 0);
}

/// Tries up to `count` mutants of each chosen block, and prints a line for each as it is settled.
fn mutate(is_chosen: impl Fn(&str) -> bool, count: usize, seed: usize) -> Tally {
    let chosen: Vec<_> = Block::all().into_iter().filter(|(name, _)| is_chosen(name)).collect();
    assert!(!chosen.is_empty(), "blocks.toml has no such block");
    let mut tally = Tally::default();
    for (name, block) in chosen {
        let netlist = Netlist::new(&name, &block, count, seed);
        println!("{name} is in {}", netlist.folder.display());
        let original = match product::check(&netlist, &block, 0) {
            Verdict::Proved(claims) => claims,
            other => panic!("{name} is not proved with no mutation: {other:?}"),
        };
        let judge = Judge::new(&netlist, &block, &original.conditions());
        for (mutant, mutation) in (1..).zip(&netlist.mutations) {
            let (outcome, seen) = match product::check(&netlist, &block, mutant) {
                Verdict::Failed(rule) => match judge.difference(mutant) {
                    Some(_) => (Outcome::Failed, rule),
                    None => (Outcome::FailedUnconfirmed, rule),
                },
                Verdict::Undecided(why) => (Outcome::Undecided, why),
                Verdict::Proved(claims) if claims != original => {
                    // The new conditions may or may not cover what it does, so that is shown too.
                    let judge = Judge::new(&netlist, &block, &claims.conditions());
                    let difference = judge.difference(mutant).unwrap_or("no difference".into());
                    (Outcome::Changed, format!("{difference}; {}", claims.changes_from(&original)))
                }
                Verdict::Proved(_) => match judge.difference(mutant) {
                    Some(difference) => (Outcome::Survived, difference),
                    None => (Outcome::Equivalent, String::new()),
                },
            };
            println!("{name}\t{mutant}\t{outcome:?}\t{seen}\t{mutation}");
            tally.add(&name, outcome);
        }
    }
    tally
}
