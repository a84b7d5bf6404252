//! The Rust API. Each test here starts this test binary again as its simulator.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use stallproof::{Design, Error, Role, Rule, Verdict};

use crate::sandbox::Sandbox;

fn design(top: &str) -> Design {
    Design::new(top).source(format!("tests/rtl/{top}.sv"))
}

fn adder() -> Design {
    Design::new("adder_stage").source("examples/adder_stage.sv")
}

fn panic_of(work: impl FnOnce()) -> String {
    *catch_unwind(AssertUnwindSafe(work)).unwrap_err().downcast().unwrap()
}

#[test]
fn a_sound_design_gives_its_measurements() {
    let report = design("ring").parameter("DEPTH", 5).capacity(5).latency(1).assert_ok();
    assert_eq!(
        (report.verdict(), report.capacity(), report.latency()),
        (Verdict::Proved, Some(5), Some(1))
    );
}

#[test]
fn the_panic_has_the_command_lines_report() {
    let message =
        panic_of(|| drop(design("slot").define("OVERWRITES_UNDER_STALL", "").assert_ok()));
    let printed = Sandbox::with(&["slot.sv"]).run("check slot.sv -D OVERWRITES_UNDER_STALL").out;
    let up_to_paths =
        |report: &str| report.trim_start().split("  waveform").next().unwrap().to_owned();
    assert_eq!(up_to_paths(&message), up_to_paths(&printed));
}

#[test]
fn a_hang_or_a_crash_is_only_this_tests_failure() {
    for quirk in ["LOOPS_FOR_EVER", "CRASHES"] {
        let report =
            design("unruly").define(quirk, "").timeout(Duration::from_millis(500)).check().unwrap();
        assert_eq!(report.failure().map(|failure| failure.rule()), Some(Rule::Halt));
    }
}

#[test]
fn a_mistake_is_an_error() {
    let message = |design: Design| match design.check() {
        Err(Error::Input(message)) => message,
        other => panic!("{other:?}"),
    };
    assert!(message(design("ring").parameter("DEPHT", 2)).contains("`DEPTH`"));
    assert!(message(design("ring").port(Role::InValid, "in_ready")).contains("must be an input"));
    assert!(message(Design::from_config("ring")).contains("stallproof.toml"));
    assert!(message(adder().expect("out_sun", |_| 0)).contains("`out_sum`"));
}

#[test]
fn a_function_is_compared_for_sampled_data() {
    let report = adder().expect("out_sum", |item| item.get("in_a") + item.get("in_b")).assert_ok();
    assert_eq!((report.verdict(), report.gaps()[0].name()), (Verdict::Passed, "computed_output"));

    // This function is wrong for one operand in 256, which only soak is sure to send.
    let wrong = adder().expect("out_sum", |item| {
        item.get("in_a") + item.get("in_b") + u128::from(item.get("in_a") == 0xa7)
    });
    let report = wrong.check().unwrap();
    let failure = report.failure().unwrap();
    assert_eq!((failure.rule(), failure.edge()), (Rule::Equivalence, Some(1)));
    Sandbox::new()
        .run(&format!("replay '{}'", failure.case().display()))
        .exits(1)
        .says(&failure.to_string());
}

#[test]
fn a_function_may_be_wide() {
    let wide = |flip: u64| {
        let function = move |item: stallproof::Item| {
            [&item.words("in_data")[..3], &[item.words("in_data")[3] ^ flip]].concat()
        };
        design("slot")
            .parameter("WIDTH", 200)
            .expect_words("out_data", function)
            .check()
            .unwrap()
            .verdict()
    };
    assert_eq!((wide(0), wide(0x80)), (Verdict::Passed, Verdict::Failed));
}

#[test]
fn a_bench_steps_peeks_and_pokes() {
    let mut bench = design("slot").parameter("WIDTH", 200).bench().unwrap();
    bench.poke("in_valid", 1).poke_words("in_data", &[1, 2, 3, 4]).step().poke("in_valid", 0);
    assert_eq!((bench.peek("in_ready"), bench.peek_words("out_data")), (0, vec![1, 2, 3, 4]));
    assert_eq!(bench.poke("out_ready", 1).peek("in_ready"), 1);
    assert_eq!(bench.poke("out_ready", 0).reset().peek("out_valid"), 0);

    assert!(panic_of(|| _ = bench.peek("out_vaild")).contains("`out_valid`"));
    assert!(panic_of(|| _ = bench.poke("in_valid", 2)).contains("does not fit"));
    let path = bench.waveform().to_owned();
    drop(bench);
    assert_eq!(wellen::simple::read(path).unwrap().time_table().last(), Some(&121_000));
}

#[test]
fn a_bench_panics_when_its_design_complains_or_dies() {
    for (quirk, said) in [("IS_FATAL", "cannot hold 255"), ("CRASHES", "crashed")] {
        let mut bench = design("unruly").define(quirk, "").bench().unwrap();
        bench.poke("in_valid", 1).poke("in_data", 255).step();
        assert!(panic_of(|| _ = bench.step()).contains(said));
    }
    assert!(
        design("unruly")
            .parameter("DEPTH", 3)
            .bench()
            .unwrap_err()
            .to_string()
            .contains("refused at time 0")
    );
}
