//! The stimulus is legal, and is all that is legal. Every port is accounted for.

super::table! { "stimulus";
    a_reset_output_keeps_the_partners_idle {
        "slow_reset.sv" => ["proved", "given traffic_in_reset", "says for 5 edges after it, which covers rst_out"],
    }
    inputs_change_just_after_the_edge {
        "and_gate.sv" => ["failed"],
        "and_gate.sv -G BUG=0" => ["ok"],
        "latchy.sv" => ["failed"],
    }
    an_enable_follows_its_flag_at_once {
        "comb_assert.sv" => ["ok", "given write_when_full"],
    }
    a_falling_edge_design_with_an_inner_reset {
        "negedge_rst.sv" => ["ok"],
    }
    valid_is_low_after_a_reset {
        "valid_after_reset.sv" => ["reset", "says first edge after a reset"],
        "valid_after_reset.sv --idle-cycles 1" => ["ok", "given idle_cycles"],
        "valid_after_reset.sv -G BUG=0" => ["proved"],
        "axi_qualifiers.sv -G MODE=2" => ["reset"],
        "twins.sv -D SHOWS_AFTER_RESET" => ["reset"],
    }
    byte_qualifiers {
        "axi_qualifiers.sv -G MODE=0" => ["ok"],
        "axi_qualifiers.sv -G MODE=1" => ["ok"],
        "twins.sv -D ZEROES_ABSENT_BYTES -D CHECKS_ITS_SOURCE" => ["ok"],
        "twins.sv -D CHECKS_ITS_SOURCE --ignore tstrb" => ["ok", "given ignore"],
        "twins.sv -D ZEROES_A_PRESENT_BYTE" => ["order"],
    }
    each_field_has_its_own_special_values {
        "full_keep.sv" => ["order"],
        "full_keep.sv -G BUG=0" => ["proved"],
    }
    start_of_packet_follows_its_end {
        "avalon_sop.sv" => ["ok"],
    }
    slow_is_not_stuck {
        "slow_init.sv" => ["ok"],
        "slow_init.sv -G INIT=0 -G GAP=868" => ["ok", "says 1/869"],
        "slow_init.sv --bound 500" => ["progress"],
        "twins.sv -D SLEEPS_AFTER_BEING_FULL" => ["ok"],
    }
    a_struct_member_takes_a_role {
        "struct_frame.sv --port in_last=s_beat.last --port out_last=m_beat.last" => ["ok"],
    }
    packets_have_any_length {
        "long_packet.sv" => ["order"],
        "long_packet.sv -G BITS=12" => ["order"],
        "long_packet.sv -G BUG=0" => ["proved"],
        "twins.sv -D ENDS_A_LONG_PACKET" => ["order"],
    }
    a_stored_packet_has_a_limit {
        "frame_count.sv" => ["failed"],
        "frame_count.sv --max-packet 8" => ["ok", "given max_packet"],
        "frame_count.sv -G BUG=0" => ["ok", "given long_packet", "says packets have at most 16 items"],
        "oversize_drop.sv -G BUG=1" => ["ok", "given long_packet"],
        "oversize_drop.sv -G BUG=1 --tolerate long_packet" => ["failed"],
        "oversize_drop.sv -G BUG=1 --drops packets --max-packet 12" => ["failed"],
        "oversize_drop.sv --tolerate long_packet" => ["ok", "not given long_packet"],
    }
    a_declared_capacity_holds_from_every_empty_state {
        "capacity_leak.sv --capacity 8" => ["failed"],
        "capacity_leak.sv --capacity 8 -G BUG=0" => ["proved"],
        "twins.sv -D SHRINKS_AFTER_BEING_FULL --capacity 2" => ["timing"],
        "twins.sv -D SHRINKS_AFTER_BEING_FULL" => ["ok", "says \"capacity_range\":[1,2]"],
    }
    a_store_may_hold_few_packets_but_long_ones {
        "one_packet.sv" => ["ok", "says packets have at most 32 items", "says \"capacity\":null"],
        "one_packet.sv -G FAULT=1" => ["failed"],
    }
    an_acknowledgement_may_need_its_request {
        "toggle_ack.sv" => ["refused", "says --port out_enable=out_ack"],
        "toggle_ack.sv --port out_enable=out_ack" => ["proved"],
        "toggle_ack.sv --port out_ready=out_ack" => ["failed"],
        "toggle_ack.sv -G GUARD=1" => ["proved"],
    }
    a_clock_that_the_modport_hides_is_no_domain {
        "interface_clock.sv --top through" => ["proved with slang"],
        "interface_clock.sv --top stage" => ["proved with slang", "says m.clk, s.clk, sys_clk, driven together"],
        "interface_clock.sv --top stage -G FAULT=1" => ["failed"],
        "interface_clock.sv --top stage -D OBJECTS" => ["assertion"],
    }
    an_element_of_a_modports_clock_is_a_domain {
        "clock_array.sv" => ["crossing", "says m.clk[0], s.clk[0], independent"],
    }
    traffic_in_reset {
        "reset_priority.sv" => ["proved", "given traffic_in_reset"],
        "reset_priority.sv --tolerate traffic_in_reset" => ["reset"],
        "reset_priority.sv --tolerate traffic_in_reset -G BUG=0" => ["proved"],
        "twins.sv -D PUSH_BEATS_RESET" => ["proved", "given traffic_in_reset", "not given short_reset"],
        "twins.sv" => ["proved", "says \"given\":[]"],
    }
    short_resets {
        "short_reset.sv" => ["proved", "given short_reset", "says a reset lasts at least 3 edges"],
        "short_reset.sv --tolerate short_reset" => ["reset"],
        "short_reset.sv --tolerate short_reset -G BUG=0" => ["proved"],
        "twins.sv -D NEEDS_TWO_EDGES_OF_RESET" => ["proved", "says a reset lasts at least 2 edges"],
    }
    enables_that_their_flags_forbid {
        "unguarded_enable.sv" => ["proved", "given write_when_full", "not given read_when_empty"],
        "unguarded_enable.sv --tolerate write_when_full" => ["failed"],
        "unguarded_enable.sv --port in_valid=w_en --port out_ready=r_en --port out_valid=r_rdy" => ["failed"],
    }
    an_input_with_no_role {
        "pause_drops_valid.sv -G BUG=1" => ["passed", "gap held_input"],
        "pause_drops_valid.sv -G BUG=1 --free pause" => ["hold"],
        "pause_drops_valid.sv -G BUG=1 --tie pause=0" => ["proved", "given tie"],
        "pause_drops_valid.sv --free pause" => ["proved"],
        "twins.sv -D LOSES_TO_TWO_INPUTS" => ["passed", "gap held_input", "says move together"],
        "twins.sv -D HAS_ENABLE" => ["proved", "says enable=1"],
        "twins.sv -D HAS_ENABLE -D ENABLE_HIDES_VALID" => ["passed", "gap held_input"],
    }
    a_misread_block_is_refused {
        "unpaired_data.sv" => ["refused", "says --port in_data=data_i --port out_data=result_o"],
        "unpaired_data.sv --port in_data=data_i --port out_data=result_o" => ["hold"],
        "unpaired_data.sv -G BUG=0" => ["refused"],
        "ram_controller.sv" => ["refused", "says ram_rd_data"],
        "twins.sv -D HAS_SPARE_BUS" => ["refused", "says `answer`"],
        "twins.sv -D HAS_TAP" => ["refused", "says --ignore tap"],
        "twins.sv -D HAS_TAP --ignore tap" => ["proved"],
    }
    other_protocols_are_not_blamed {
        "credit_fifo.sv" => ["refused", "says --credits N"],
        "credit_fifo.sv --credits 1" => ["proved"],
        "credit_fifo.sv --credits 1 -G BUG=1" => ["progress", "says push_credit is 0"],
        "late_ack.sv" => ["ok"],
    }
    a_sentence_names_the_likely_cause {
        "slow_reset.sv -G SILENT=1" => ["failed", "says --idle-cycles"],
        "transcoder.sv" => ["failed", "says --kind transform"],
    }
    very_deep_blocks {
        "big_fifo.sv -G BUG=0 -G DEPTH=65536 -G WIDTH=64 -j 64" => ["proved"],
        "big_fifo.sv -G DEPTH=2097152" => ["refused", "says the limit"],
        "pipe.sv" => ["ok", "says state_budget"],
    }
}
