//! Statuses in motion, the corners that the stimulus must reach, damage that no condition excuses,
//! and tools that disagree.

super::table! { "corners";
    a_flag_that_contradicts_its_name {
        "gauge.sv" => ["proved", "says almost full from 6 inside"],
        "gauge.sv -G ALMOST_FULL=1" => ["proved", "says one item from full"],
        "gauge.sv -G ALMOST_FULL=2" => ["status", "says almost_full is 0, expected 1, at rest with 8"],
        "gauge.sv -G ALMOST_FULL=4" => ["status"],
    }
    a_status_that_is_not_understood_is_a_gap {
        "gauge.sv -G ALMOST_FULL=3" => ["passed", "gap unexplained_status", "says --ignore almost_full"],
        "gauge.sv -G ALMOST_FULL=3 --ignore almost_full" => ["proved"],
        "gauge.sv -G LEVEL=5" => ["passed", "gap unexplained_status"],
    }
    a_status_is_known_after_a_reset {
        "gauge.sv -G LEVEL=3" => ["reset", "says powers up with"],
    }
    a_declared_level_or_lag_holds_on_every_edge {
        "gauge.sv --status-lag 0" => ["proved"],
        "gauge.sv -G LEVEL=1 --port level=level" => ["proved", "says [[\"level\",1],[\"almost_full\",0]]"],
        "gauge.sv -G LEVEL=1 --status-lag 1" => ["proved"],
        "gauge.sv -G LEVEL=1 --status-lag 0" => ["status", "says a lag of at most 0 edges"],
        "gauge.sv -G LEVEL=2 --port level=level" => ["status"],
        "gauge.sv -G LEVEL=2 --status-lag 1" => ["status"],
        "gauge.sv -G LEVEL=4 --status-lag 0" => ["proved"],
    }
    a_status_has_one_value_for_each_number_of_items {
        "gauge.sv -G LEVEL=7" => ["status", "says level is 4, expected 3"],
        "gauge.sv -G ALMOST_FULL=5" => ["passed", "says differs between a fill and a drain"],
        "gauge.sv -G ALMOST_FULL=5 --status-lag 1" => ["status"],
        "gauge.sv -G ALMOST_FULL=6" => ["passed", "gap unexplained_status"],
    }
    a_measured_lag_is_tried_in_motion {
        "gauge.sv -G LEVEL=1" => ["proved", "not given status_at_rest"],
        "gauge.sv -G LEVEL=2" => ["passed", "gap status_in_motion", "says --status-lag"],
        "gauge.sv -G LEVEL=6" => ["status", "says level is 15, which is more than the block holds"],
    }
    a_declared_drop_is_not_left_to_chance {
        "filter.sv -G SPILLS=1 -G FAULT=1 --drops packets --max-states 2000" => ["reset", "says another power-up state"],
        "filter.sv -G FAULT=2 --drops packets --max-states 2000" => ["ok", "says under random stalls"],
    }
    a_level_is_judged_beside_packets {
        "store.sv" => ["proved", "given long_packet", "says \"cuts_through\":\"never\""],
        "store.sv -G FAULT=2" => ["status"],
    }
    a_packet_that_fits_comes_out_whole {
        "store.sv -G FAULT=3" => ["order"],
        "store.sv -G STRICT=1" => ["proved", "says packets have at most 4 items"],
    }
    soak_keeps_to_one_kind_of_traffic {
        "store.sv -G FAULT=1 -G BITS=7 --only soak" => ["failed"],
        "deep.sv -G FAULT=1 --only soak" => ["failed"],
        "deep.sv --only soak" => ["passed"],
        "crossbar.sv -G FAULT=1 --only soak" => ["failed"],
        "crossbar.sv --only soak" => ["passed"],
    }
    a_proof_that_cannot_finish_still_searches {
        "deep.sv --only prove" => ["passed", "says \"engine\":\"induction\""],
        "deep.sv -G FAULT=2 --only prove" => ["order", "says 5eedf00d"],
        "deep.sv -G FAULT=4 --only prove" => ["order", "says 5eedf00d"],
    }
    a_measurement_that_hangs_is_a_finding {
        "bubbles.sv -G FAULT=3 --max-states 50" => ["progress", "says \"search\":null"],
    }
    a_declared_throughput_holds_for_all_data_and_packets {
        "bubbles.sv --throughput 1" => ["proved", "says \"cuts_through\":\"always\""],
        "bubbles.sv -G FAULT=1 --throughput 1" => ["timing", "says behind its declared throughput"],
        "bubbles.sv -G FAULT=2 --throughput 1" => ["timing"],
        "bubbles.sv -G FAULT=2 --throughput 1/2" => ["proved", "says \"throughput_varies\":true"],
    }
    no_item_survives_a_flush {
        "purge.sv" => ["proved", "not given traffic_in_flush"],
        "purge.sv -G FAULT=1" => ["flush"],
        "purge.sv -G FAULT=2" => ["passed", "gap idle_flush", "says --port flush=flush"],
        "purge.sv -G FAULT=2 --port flush=flush" => ["flush"],
        "purge.sv -G FAULT=2 --free flush" => ["proved"],
    }
    the_netlist_is_what_ships {
        "two_faced.sv" => ["proved"],
        "two_faced.sv -G IN_NETLIST=1" => ["hold", "says on the netlist and not on Verilator"],
        "two_faced.sv -G IN_SIMULATION=1" => ["passed", "gap netlist_differs", "says on Verilator, hold broke"],
        "two_faced.sv -G IN_NETLIST=1 -G IN_SIMULATION=1" => ["hold"],
    }
    the_data_sheet_says_which_packets_vanish {
        "filter.sv --drops packets --tie keeps=1" => ["ok", "says \"dropped\":[]"],
        "filter.sv -G BY_USER=1 --drops packets" => ["ok", "says packets that end with in_user = 1"],
        "filter.sv -G SPILLS=1 --drops packets --max-states 2000" => ["ok", "says packets of more than 4 items", "says when it is full"],
    }
}

#[test]
fn the_data_sheet_says_that_no_status_is_judged_just_after_a_flush() {
    let sandbox = crate::sandbox::Sandbox::with(&["contract/status_flush.sv"]);
    let says = |flags| {
        let ran = sandbox.run(&format!("check status_flush.sv -G BUG=0 {flags}"));
        ran.exits(0).to_string().contains("none is judged just after a flush")
    };
    assert!(says("") && !says("--tie flush=0"));
}
