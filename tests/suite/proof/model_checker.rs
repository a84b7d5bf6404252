//! The proof against ABC's `pdr`, on generated blocks and the rules that both judge.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::names;
use crate::sandbox::Sandbox;

/// In the order of the judge's `FAMILY`.
const FAMILIES: [(&str, &str); 4] =
    [("buffer", "buffer"), ("merge", "merge"), ("fork", "fork"), ("upsizer", "resize")];

/// With `is_small`, a queue has at most two places, since `pdr` is slow on more.
fn genes(random: &mut ChaCha8Rng, mutation: u32, is_small: bool) -> u32 {
    let shape = random.random_range(0..16) & if is_small { 0b1101 } else { 0b1111 };
    let [trigger, watched, magic] = [128, 128, 8].map(|range| random.random_range(0..range));
    let twist = if mutation == 0 { random.random_range(0..4) } else { 0 };
    shape | mutation << 4 | trigger << 8 | watched << 15 | magic << 22 | twist << 25
}

fn pdr_proves(sandbox: &Sandbox, family: usize, genes: u32) -> bool {
    let script = format!(
        "read_verilog -sv -formal mutants.sv judge.sv; chparam -set FAMILY {family} -set GENES {genes} judge; \
         hierarchy -top judge; proc -noopt; flatten; memory_collect; memory_map; setundef -undriven -anyseq; \
         opt_expr; opt_clean; techmap; dffunmap; aigmap; opt_clean; write_aiger -zinit judge.aig"
    );
    let ran = sandbox.sh(&format!(
        "yosys -q -p '{script}' && yosys-abc -c 'read judge.aig; orpos; strash; dc2; scorr; pdr'"
    ));
    let is_proved = ran.exits(0).out.contains("Property proved");
    assert!(is_proved || ran.out.contains("was asserted"), "{ran}");
    is_proved
}

/// Compares some blocks of each family, and counts how each ended.
fn compare(counts: [u32; 4], is_quick: bool) -> BTreeMap<&'static str, u32> {
    let sandbox = Sandbox::with(&["proof/mutants.sv", "proof/judge.sv"]);
    let mut random = ChaCha8Rng::seed_from_u64(13);
    let mut tally = BTreeMap::new();
    for (family, (top, kind)) in FAMILIES.into_iter().enumerate() {
        for index in 0..counts[family] {
            let mutation = if family > 0 && index % 2 == 0 {
                0
            } else {
                (index / (1 + family.min(1) as u32) * 7) % 16
            };
            let genes = genes(&mut random, mutation, is_quick || family > 0);
            let ran = sandbox.run(&format!(
                "check mutants.sv --top mutant_{top} --kind {kind} --tie genes={genes} --only prove --waive reset,drain,progress --json"
            ));
            let (result, json) = (ran.result(), ran.json());
            let ending = match (result.as_str(), names(&json["gaps"]).as_slice()) {
                ("passed", ["one_search"]) => "proved",
                ("passed", _) => "neither",
                _ => "failed",
            };
            assert_ne!(
                ending,
                if pdr_proves(&sandbox, family, genes) { "failed" } else { "proved" },
                "{ran}"
            );
            *tally.entry(ending).or_default() += 1;
        }
    }
    println!("{tally:?}");
    tally
}

#[test]
fn pdr_never_refutes_a_proof_nor_proves_a_failure() {
    let tally = compare([16, 3, 3, 3], true);
    assert!(
        tally["proved"] >= 6 && tally["failed"] >= 6 && tally.get("neither") <= Some(&2),
        "{tally:?}"
    );
}

/// `PDR_BLOCKS` sets the number of buffers. Each other family gets a fifth as many.
#[test]
#[ignore = "slow"]
fn pdr_agrees_on_more_blocks() {
    let buffers = std::env::var("PDR_BLOCKS").map_or(20, |count| count.parse().unwrap());
    let tally = compare([buffers, buffers / 5, buffers / 5, buffers / 5], false);
    assert!(tally["proved"] >= buffers / 4 && tally["failed"] >= buffers / 4, "{tally:?}");
}
