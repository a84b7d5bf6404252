//! Blocks with AXI4, AXI4-Lite and APB ports.

super::table! { "bus";
    a_register_file_is_proved {
        "registers.sv" => ["proved", "kind bus", "not partial_write", "says \"last\":\"0xf\",\"to\":\"OKAY\"", "says \"outstanding\":1"],
        "registers.sv --memory --fair" => ["proved", "says \"memory_bytes\":16"],
        "registers.sv -G 'FAULT=\"unreset\"'" => ["proved", "says \"unknown_after_reset\":[\"0xc\"]"],
        "apb_registers.sv -G 'FAULT=\"hidden\"'" => ["says \"first\":\"0xad0\""],
        "apb_registers.sv" => ["proved", "says \"first\":\"0x400\",\"last\":\"0x40f\",\"to\":\"OKAY\""],
    }
    each_fault_of_a_register_file_breaks_its_rule {
        "registers.sv -G 'FAULT=\"lost_b\"'" => ["failed"],
        "registers.sv -G 'FAULT=\"no_data\"'" => ["response"],
        "registers.sv -G 'FAULT=\"data_first\"'" => ["progress", "says was never accepted"],
        "registers.sv -G 'FAULT=\"restless_r\"'" => ["hold", "says s_axi_rdata changed"],
        "registers.sv -G 'FAULT=\"late_data\"'" => ["invariance"],
        "registers.sv -G 'FAULT=\"shared_address\"'" => ["invariance"],
        "registers.sv -G 'FAULT=\"kept_data\"'" => ["failed"],
        "apb_registers.sv -G 'FAULT=\"no_select\"'" => ["invariance"],
        "apb_registers.sv -G 'FAULT=\"hangs\"'" => ["progress", "says got no response"],
    }
    only_the_proof_finds_a_fault_in_one_value {
        "registers.sv -G 'FAULT=\"magic\"'" => ["progress", "says data 0xbb40e64d", "says \"search\":\"prove\""],
        "registers.sv -G 'FAULT=\"magic\"' --only soak" => ["passed"],
        "apb_registers.sv -G 'FAULT=\"magic\"'" => ["progress", "says data 0xa205b064"],
    }
    a_response_comes_after_its_request_unless_that_is_stated {
        "registers.sv -G 'FAULT=\"early_r\"'" => ["response", "says --early-response"],
        "registers.sv -G 'FAULT=\"early_r\"' --early-response" => ["proved", "given early_response"],
    }
    registers_with_a_life_of_their_own_are_not_blamed {
        "registers.sv -G 'FAULT=\"timer\"'" => ["passed", "gap changes_with_time"],
        "registers.sv -G 'FAULT=\"pulse\"'" => ["ok"],
        "starter.sv" => ["passed", "gap changes_with_time"],

        "registers.sv -G 'FAULT=\"read_clears\"'" => ["proved"],
        "registers.sv -G 'FAULT=\"read_clears\"' --memory" => ["readback"],
        "registers.sv -G 'FAULT=\"no_strobes\"'" => ["proved", "given partial_write"],
        "registers.sv -G 'FAULT=\"no_strobes\"' --tolerate partial_write" => ["invariance"],
    }
    other_inputs_are_tried_and_awaited {
        "registers.sv -G 'FAULT=\"live_status\"'" => ["passed", "gap held_input"],
        "registers.sv -G 'FAULT=\"live_status\"' --free status" => ["hold"],
        "registers.sv -G 'FAULT=\"late_data\"' --free status" => ["invariance"],
        "registers.sv -G 'FAULT=\"awaits\"'" => ["passed", "says --tie core_ready=1"],
        "registers.sv -G 'FAULT=\"awaits\"' --tie core_ready=1" => ["proved"],
    }
    starvation_fails_only_with_fair {
        "registers.sv -G 'FAULT=\"starves\"'" => ["proved", "says \"starves\":true"],
        "registers.sv -G 'FAULT=\"starves\"' --fair" => ["progress", "says starves"],
        "crossbar.sv -G 'FAULT=\"greedy\"' --fair" => ["progress"],
    }
    a_bridge_carries_each_byte_and_each_error {
        "bridge.sv --fair" => ["passed", "gap simulated_only", "not partial_write"],
        "bridge.sv -G 'FAULT=\"idle_prot\"'" => ["readback", "says with prot"],
        "bridge.sv -G 'FAULT=\"read_again\"'" => ["readback", "says more than was asked for"],
        "bridge.sv -G 'FAULT=\"fixed_prot\"'" => ["gap changed_request"],
        "bridge.sv -G 'FAULT=\"lost_bit\"'" => ["says but 0x200 goes to 0x0"],
        "bridge.sv -G 'FAULT=\"setup_ready\"'" => ["hold"],
        "bridge.sv -G 'FAULT=\"no_setup\"'" => ["hold", "says no setup phase"],
        "bridge.sv -G 'FAULT=\"restless_data\"'" => ["hold", "says m_pwdata changed"],
        "bridge.sv -G 'FAULT=\"lost_error\"'" => ["readback", "says gets OKAY"],
        "bridge.sv -G 'FAULT=\"early_data\"'" => ["readback"],
        "bridge.sv -G 'FAULT=\"read_address\"'" => ["readback"],
        "bridge.sv -G 'FAULT=\"no_strobes\"'" => ["passed", "given partial_write"],
    }
    a_crossbar_is_held_to_its_measured_map {
        "crossbar.sv --fair" => ["passed", "says \"first\":\"0x80020000\",\"last\":\"0x80020fff\",\"to\":\"m[1]\""],
        "crossbar.sv -G 'FAULT=\"early_decerr\"'" => ["passed", "given unmapped_access"],
        "crossbar.sv -G 'FAULT=\"early_decerr\"' --tolerate unmapped_access" => ["response"],
        "crossbar.sv -G 'FAULT=\"hidden_port\"' --address 0x9fbf1010" => ["says \"first\":\"0x849ea000\"", "says \"first\":\"0x9fbf1000\""],
        "crossbar.sv -G 'FAULT=\"wrong_manager\"'" => ["response"],
        "crossbar.sv -G 'FAULT=\"wrong_data\"'" => ["readback"],
        "crossbar.sv -G 'FAULT=\"wrong_source\"'" => ["readback"],
        "crossbar.sv -G 'FAULT=\"waits_for_awready\"'" => ["progress", "says both awvalid and wvalid"],
    }
    each_burst_that_a_ram_gets_wrong_is_its_own_condition {
        "ram.sv --memory" => ["passed", "says \"memory_bytes\":2048", "says \"given\":[{\"name\":\"plain_access\""],
        "ram.sv --memory -G 'FAULT=\"no_narrow\"'" => ["given narrow_burst", "not wrap_burst"],
        "ram.sv --memory -G 'FAULT=\"no_wrap\"'" => ["given wrap_burst", "not fixed_burst"],
        "ram.sv --memory -G 'FAULT=\"no_fixed\"'" => ["given fixed_burst", "not long_burst"],
        "ram.sv -G 'FAULT=\"no_long\"'" => ["given long_burst", "not narrow_burst"],
        "registers.sv -G 'FAULT=\"no_strobes\"' --memory" => ["given unaligned_burst"],
    }
    each_fault_of_a_ram_breaks_its_rule {
        "ram.sv -G 'FAULT=\"late_id\"'" => ["response", "says with the id"],
        "ram.sv -G 'FAULT=\"no_last\"'" => ["response", "says on beat 8 of 8"],
        "ram.sv -G 'FAULT=\"skips\"'" => ["invariance"],
        "ram.sv --memory -G 'FAULT=\"lost_bit\"'" => ["readback"],
    }
    a_block_that_only_issues_requests_keeps_to_the_protocol {
        "fetcher.sv" => ["passed", "gap idle_port"],
        "fetcher.sv --free start --free from" => ["passed", "says \"gaps\":[{\"name\":\"simulated_only\""],
        "fetcher.sv --free start --free from -G 'FAULT=\"crosses\"'" => ["response", "says 4 KiB"],
    }
    a_blocks_own_write_does_not_wait_for_the_memory {
        "filler.sv --free start" => ["passed"],
        "filler.sv --free start -G 'FAULT=\"late_data\"'" => ["progress", "says m_wvalid waits for m_awready"],
        "filler.sv --free start -G 'FAULT=\"late_address\"'" => ["progress", "says m_awvalid waits for m_wready"],
        "filler.sv --free start -G 'FAULT=\"deaf\"'" => ["progress", "says m_bready stays low"],
    }
    a_read_with_a_side_effect_is_judged_beside_a_write {
        "mailbox.sv" => ["proved"],
        "mailbox.sv -G 'FAULT=\"counts_once\"'" => ["invariance"],
    }
    what_does_not_fit_a_bus_is_refused {
        "bridge.sv --memory" => ["refused", "says has a manager port"],
        "registers.sv --against registers.sv" => ["refused", "says --against does not apply"],
        "fetcher.sv -D AHB" => ["refused", "says AHB"],
        "registers.sv --capacity 2" => ["refused", "says --capacity does not apply"],
        "registers.sv --only sweep" => ["refused"],
        "registers.sv --tie s_axi_bready=1" => ["refused", "says is part of the bus"],
    }
}
