//! Transforms that rely on a convention of their partners.

super::table! { "transforms";
    a_response_waits_for_its_request {
        "looker.sv --kind transform" => ["proved", "given unasked_response"],
        "looker.sv --kind transform --tolerate unasked_response" => ["hold"],
        "looker.sv --kind transform -G FAULT=1" => ["hold"],
        "looker.sv --kind transform -G FAULT=2" => ["progress"],
    }
    what_a_block_needs_of_its_input_is_a_condition {
        "summer.sv --kind transform" => ["proved", "not absent_bytes", "not more_input"],
        "summer.sv --kind transform -G FAULT=1" => ["given absent_bytes"],
        "summer.sv --kind transform -G FAULT=1 --tolerate absent_bytes" => ["invariance"],
        "summer.sv --kind transform -G FAULT=2" => ["says more_input"],
    }
    an_output_that_counts_items_is_payload_too {
        "numberer.sv --kind transform --tie flush=0" => ["proved", "says \"unjudged\":[]"],
        "numberer.sv --kind transform --tie flush=0 -G FAULT=1" => ["gap uncompared_output"],
        "numberer.sv --kind transform --tie flush=0 --against-parameter FAULT=2" => ["equivalence"],
    }
    a_flush_that_is_never_raised_is_a_gap {
        "numberer.sv --kind transform" => ["passed", "gap idle_flush"],
    }
    a_range_needs_no_kind {
        "squarer.sv --range in_number=0..99" => ["proved", "kind transform"],
    }
    only_a_bad_packet_may_be_padded_with_a_byte_from_before_a_reset {
        "aborter.sv --kind transform" => ["passed"],
        "aborter.sv --kind transform -G FAULT=1" => ["reset", "says --waive reset"],
    }
            a_flag_that_does_not_hold_may_be_a_pulse {
        "pulser.sv --kind transform" => ["hold", "says --ignore out_err"],
        "pulser.sv --kind transform --ignore out_err" => ["proved"],
    }
    a_block_that_gives_nothing_is_not_blamed_for_its_enable {
        "watcher.sv --kind transform" => ["refused", "says gave no output"],
    }
    a_hang_on_zero_names_the_range_that_avoids_it {
        "remainder.sv --kind transform" => ["failed", "says --range in_divisor=1..15"],
        "remainder.sv --kind transform --range in_divisor=1..15" => ["ok"],
    }
}
