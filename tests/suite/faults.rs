//! What the default check finds, proves, and declines to prove.

use crate::sandbox::Sandbox;

fn blocks() -> Sandbox {
    Sandbox::with(&[
        "slot.sv",
        "skid.sv",
        "ring.sv",
        "ping_pong.sv",
        "wires.sv",
        "queue.sv",
        "frames.sv",
    ])
}

/// Each fault is found under its rule, and replays to the same rule on the same edge.
macro_rules! faults {
    ($($name:ident: $design:literal => $rule:literal,)*) => {$(
        #[test]
        fn $name() {
            let sandbox = blocks();
            let ran = sandbox.run(concat!("check --json ", $design));
            assert_eq!(ran.result(), $rule, "{ran}");
            let found = &ran.json()["failure"];
            sandbox.sh(&format!("{} --json", found["replay"].as_str().unwrap())).exits(1).repeats(found);
        }
    )*};
}

faults! {
    gives_up_after_a_stall_of_200_edges: "slot.sv -D GIVES_UP_AFTER_A_LONG_STALL" => "hold",
    loses_an_item_offered_after_a_gap: "slot.sv -D LOSES_AN_ITEM_AFTER_A_GAP" => "order",
    takes_one_item_too_many: "ring.sv -D TAKES_ONE_TOO_MANY" => "hold",
    miscounts_when_nearly_full: "ring.sv -D MISCOUNTS_WHEN_NEARLY_FULL" => "hold",
    leaves_a_pointer_out_of_reset: "ring.sv -D LEAVES_A_POINTER_OUT_OF_RESET" => "reset",
    leaves_valid_out_of_reset: "slot.sv -D LEAVES_VALID_OUT_OF_RESET" => "reset",
    deadlocks_after_being_full: "ring.sv -D DEADLOCKS_AFTER_BEING_FULL" => "progress",
    valid_waits_for_ready_with_storage: "slot.sv -D VALID_WAITS_FOR_READY" => "progress",
    valid_waits_for_ready_without_storage: "wires.sv -D VALID_WAITS_FOR_READY" => "progress",
    sticks_a_bit_on_the_skid_path: "skid.sv -D STICKS_A_BIT_ON_THE_SKID_PATH" => "order",
    corrupts_one_value_in_256: "slot.sv -D CORRUPTS_ONE_VALUE" => "order",
    drops_a_repeated_32_bit_item: "slot.sv -G WIDTH=32 -D DROPS_A_REPEATED_ITEM" => "order",
    has_a_select_bit_with_no_reset: "ping_pong.sv -D SELECT_HAS_NO_RESET" => "reset",
    drops_last_when_stalled: "skid.sv -D DROPS_LAST_WHEN_STALLED" => "order",
    raises_last_when_stalled: "skid.sv -D RAISES_LAST_WHEN_STALLED" => "order",
    needs_one_pointer_and_one_long_stall: "ring.sv -D WATCHES_STALLS -D SLIPS_AT_ONE_POINTER_AFTER_A_LONG_STALL" => "hold",
    miscounts_4096_deep: "ring.sv -G DEPTH=4096 -D MISCOUNTS_WHEN_NEARLY_FULL" => "hold",
    fails_behind_a_queue: "queue.sv -D FAILS_AFTER=500" => "order",
    is_sent_a_packet_that_cannot_fit: "frames.sv --max-packet 12" => "order",
    holds_more_than_declared: "ring.sv --capacity 15" => "occupancy",
    holds_less_than_declared: "ring.sv --capacity 17" => "timing",
    is_faster_than_declared: "ring.sv --latency 2" => "timing",
}

#[test]
fn the_sound_twins_are_proved_and_measured() {
    let sandbox = blocks();
    for (design, capacity, latency) in [
        ("slot.sv", 1, 1),
        ("slot.sv -G WIDTH=32", 1, 1),
        ("skid.sv", 2, 1),
        ("ring.sv --capacity 16 --latency 1", 16, 1),
        ("ring.sv -D WATCHES_STALLS", 16, 1),
        ("ring.sv -G DEPTH=5", 5, 1),
        ("ping_pong.sv", 2, 1),
        ("wires.sv", 0, 0),
        ("frames.sv", 8, 1),
    ] {
        let ran = sandbox.run(&format!("check {design} --json"));
        assert_eq!(ran.result(), "proved", "{ran}");
        let measured = &ran.json()["measured"];
        assert_eq!(
            (&measured["capacity"], &measured["latency"]),
            (&capacity.into(), &latency.into()),
            "{design}"
        );
    }
}

#[test]
fn what_cannot_be_proved_is_passed_with_the_reason() {
    let sandbox = blocks();
    for (design, reason) in [
        ("slot.sv -D COUNTS_CYCLES --max-states 1000", "state_budget"),
        ("slot.sv -D STALLS_AT_RANDOM", "uses $urandom"),
        ("slot.sv -D FAILS_LATE_IN_TIME", "uses $time"),
        ("queue.sv -D FAILS_AFTER=10000000", "uses a queue"),
        ("ring.sv -G WIDTH=1 --only explore", "too narrow"),
        ("ring.sv --max-states 100 --only explore", "after 100 states"),
        ("ring.sv -G DEPTH=100 --max-memory 1 --only explore", "memory budget"),
        ("ring.sv -G DEPTH=4096 --max-states 1000", "state_budget"),
        ("ring.sv --only soak", "only soak ran"),
    ] {
        sandbox.run(&format!("check {design}")).exits(0).says("passed: no rule broke").says(reason);
    }
}

#[test]
fn a_waiver_and_a_missing_reset_are_reported() {
    let sandbox = blocks();
    sandbox
        .run("check slot.sv -D VALID_WAITS_FOR_READY --waive progress")
        .exits(0)
        .says("nothing judges progress (stated)");
    sandbox.run("check ping_pong.sv -D SELECT_HAS_NO_RESET --waive reset").exits(0);
    sandbox.run("check wires.sv").exits(0).says("reset: not checked");
}

#[test]
fn explore_finds_the_shortest_and_soak_shrinks_to_near_it() {
    let edge = |flags| {
        blocks().run(&format!("check --json {flags}")).exits(1).json()["failure"]["edge"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(edge("slot.sv -D GIVES_UP_AFTER_A_LONG_STALL --only explore"), 202);
    assert_eq!(edge("slot.sv -D GIVES_UP_AFTER_A_LONG_STALL --only soak"), 202);
    assert_eq!(edge("slot.sv -D CORRUPTS_ONE_VALUE --only soak"), 1);
}

#[test]
fn replay_confirms_a_fix_even_after_the_project_has_moved() {
    let sandbox = blocks();
    sandbox
        .prepend("slot.sv", "`define CORRUPTS_ONE_VALUE")
        .run("check slot.sv --out 'my out'")
        .exits(1)
        .says("replay 'my out/slot.case.json'");
    sandbox.edit("slot.sv", "`define CORRUPTS_ONE_VALUE", "");
    let replay = sandbox.sh("mv ../project ../moved && cd / && stallproof replay \"$OUTSIDE/moved/my out/slot.case.json\"");
    replay.exits(0).says("changed   slot.sv").says("now breaks no rule");
}

#[test]
fn a_design_on_the_falling_edge_is_judged_on_that_edge() {
    let sandbox = blocks();
    sandbox.edit("slot.sv", "always_ff @(posedge clk) begin", "always_ff @(negedge clk) begin");
    sandbox
        .run("check slot.sv --model elastic")
        .exits(0)
        .says("clk (falling edge)")
        .says("latency 1");
    assert_eq!(sandbox.run("check slot.sv -D LATCHES_WITHOUT_LOOKING --json").result(), "hold");
}
