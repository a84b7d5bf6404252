//! Independent clocks and metastability.

use super::{check, named, names, replay};

#[test]
fn sound_crossings_are_proved() {
    for (file, flags) in [
        ("gray_fifo.sv", ""),
        ("handshake.sv", "-G PHASES=2"),
        ("handshake.sv", "-G PHASES=4"),
        ("async_fifo.sv", "-G BUG=0"),
    ] {
        let (_, ran) = check(file, flags);
        assert_eq!(ran.result(), "proved", "{ran}");
    }
}

#[test]
fn a_fault_that_needs_metastability_names_both_registers() {
    for (fault, launching, capturing) in [
        ("binary", "`written_code", "`written_first"),
        ("coded_by_logic", "`written", "`written_first"),
        ("jumps", "`written_code", "`written_first"),
        ("one_stage", "`written_code", "`written_first"),
    ] {
        let (sandbox, ran) = check("gray_fifo.sv", &named("FAULT", fault));
        assert_eq!(ran.says(launching).says(capturing).result(), "crossing", "{ran}");
        assert!(replay(&sandbox, &ran).contains(&"TOP.gray_fifo.written_first".into()));
        let together = sandbox.run(&format!(
            "check gray_fifo.sv --clocks together --only prove --json {}",
            named("FAULT", fault)
        ));
        assert_eq!(together.json()["prove"]["closed"], true, "{together}");
    }
}

#[test]
fn a_trace_shows_which_bits_were_captured_old_and_new() {
    let (_, ran) = check("gray_fifo.sv", &format!("--only prove {}", named("FAULT", "binary")));
    ran.exits(1).says("written_first[0] new, written_first[1] old");
}

#[test]
fn a_flag_on_the_wrong_clock_fails() {
    let (_, ran) =
        check("gray_fifo.sv", &format!("--only prove {}", named("FAULT", "wrong_clock")));
    assert_eq!(ran.says("`late_valid`").result(), "crossing");
    assert_eq!(check("async_fifo.sv", "--only prove -G BUG=1").1.result(), "crossing");
    check("async_fifo.sv", "--only prove -G BUG=2").1.exits(1);
}

#[test]
fn a_handshake_fails_if_its_data_moves_or_its_request_is_a_pulse() {
    for flags in [named("FAULT", "early_data"), format!("-G PHASES=4 {}", named("FAULT", "pulse"))]
    {
        let (sandbox, ran) = check("handshake.sv", &format!("--only prove {flags}"));
        ran.exits(1);
        replay(&sandbox, &ran);
    }
}

#[test]
fn a_reset_of_one_side_is_a_condition_unless_the_block_withstands_it() {
    let tolerated = |resets| {
        check("gray_fifo.sv", &format!("--tolerate one_sided_reset {}", named("RESETS", resets))).1
    };
    assert_eq!(tolerated("either").result(), "proved");
    tolerated("most").exits(1);

    let (_, ran) = check("cdc_one_sided_reset.sv", "-G BUG=1");
    assert_eq!(ran.result(), "proved");
    assert!(names(&ran.json()["given"]).contains(&"one_sided_reset"));
    check("cdc_one_sided_reset.sv", "-G BUG=1 --tolerate one_sided_reset").1.exits(1);
    assert_eq!(
        check("cdc_one_sided_reset.sv", "-G BUG=0 --tolerate one_sided_reset").1.result(),
        "proved"
    );
}
