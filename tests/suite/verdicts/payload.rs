//! Every output is judged or is a gap, and legal conventions are not blamed.

super::table! { "payload";
    an_output_that_pairs_with_nothing_must_hold {
        "tagged_sum.sv" => ["proved", "says m_total: judged not to depend on timing"],
        "tagged_sum.sv -G FAULT=1" => ["hold", "says m_total changed"],
        "tagged_sum.sv -G FAULT=1 --ignore m_total" => ["proved"],
    }
    the_netlist_finds_payload_that_has_no_stem {
        "unnamed.sv" => ["proved", "says result_o[7:0]"],
        "unnamed.sv -G FAULT=1" => ["hold", "says result_o changed"],
    }
    operands_are_driven_whatever_their_names {
        "request.sv" => ["proved", "says req_x[7:0], req_y[7:0]"],
        "request.sv -G FAULT=1" => ["hold", "says resp_product changed"],
        "divider.sv" => ["proved", "says judged not to depend on timing"],
        "divider.sv -G FAULT=1" => ["hold", "says quotient_o changed"],
        "divider.sv -G FAULT=2" => ["hold", "says exact_o changed"],
        "divider.sv -G FAULT=3" => ["hold", "says quotient_o changed"],
        "divider.sv -G FAULT=1 --free dividend_i --free divisor_i" => ["passed", "gap uncompared_output"],
        "divider.sv -G SKIPS=1" => ["passed", "says --ignore exact_o,quotient_o"],
        "monitored.sv --ignore total,seen_marker" => ["proved", "says bad: judged not to depend on timing"],
    }
    a_monitor_is_not_blamed {
        "monitored.sv --ignore poison,bad" => ["passed", "says --ignore seen_marker,total"],
        "monitored.sv --ignore poison,bad,total,seen_marker" => ["proved"],
    }
    a_held_sideband_never_excuses_damaged_data {
        "packet_tag.sv -G FAULT=2" => ["order"],
        "doubling.sv -G FAULT=4" => ["order"],
        "doubling.sv -G FAULT=3" => ["ok", "given held_sideband"],
    }
    an_id_is_compared_with_its_source {
        "arbiter.sv" => ["proved", "says m_src: 0 from in 0, 1 from in 1"],
        "arbiter.sv -G FAULT=1" => ["order", "says m_src is"],
        "arbiter.sv -G FAULT=2" => ["order"],
        "arbiter.sv -G FAULT=3" => ["failed"],
        "arbiter.sv -G FAULT=4" => ["order"],
    }
    a_join_may_have_a_last_on_each_input {
        "joined_packets.sv" => ["proved"],
        "joined_packets.sv -G LAST=1" => ["proved"],
        "joined_packets.sv -G LAST=2" => ["proved"],
        "joined_packets.sv -G FAULT=1" => ["hold"],
    }
    a_strobe_comes_with_late_read_data {
        "late_read.sv --read-latency 1" => ["proved"],
        "late_read.sv --read-latency 1 -G FAULT=1" => ["occupancy", "says rd_valid is 1"],
    }
    a_stream_may_be_named_payload {
        "two_channels.sv" => ["proved", "kind channels"],
    }
    an_ignored_input_is_listed_and_one_whose_output_is_ignored_is_driven {
        "tagged_sum.sv --ignore m_total,s_y" => ["proved", "says and s_y = 0"],
        "packet_tag.sv --ignore m_tag" => ["proved", "says s_last, s_tag[1:0]"],
    }
    packets_interleave_only_if_that_is_declared {
        "arbiter.sv -G LOCKS=0" => ["order", "says pass --interleave"],
        "arbiter.sv -G LOCKS=0 --interleave" => ["proved", "given interleave"],
        "arbiter.sv -G LOCKS=0 --interleave -G FAULT=3" => ["failed"],
        "arbiter.sv --interleave --ignore m_src" => ["refused"],
    }
    a_select_is_tried_within_a_packet {
        "steered.sv" => ["proved", "not given held_select", "not given select_map"],
        "steered.sv -G LATCHES=0" => ["proved", "given held_select"],
        "steered.sv -G LATCHES=0 --tolerate held_select" => ["failed"],
    }
    an_unusual_map_is_a_condition_and_can_be_declared {
        "steered.sv -G SWAPS=1" => ["proved", "says \"select_map\""],
        "steered.sv -G SWAPS=1 --select-map 0,1" => ["failed"],
        "steered.sv --select-map 0,1" => ["proved"],
        "steered.sv --select-map 0,1,2" => ["refused"],
    }
    a_select_with_the_sources_stem_is_no_payload {
        "one_input.sv" => ["ok", "says in_sel=0"],
    }
    a_select_may_be_registered {
        "registered_select.sv" => ["proved", "says an edge late"],
        "registered_select.sv -G FAULT=1" => ["failed"],
        "registered_select.sv -G FAULT=2" => ["proved", "says with sel at 0"],
    }
    a_buffer_may_keep_one_sideband_for_each_packet {
        "packet_tag.sv" => ["ok", "given held_sideband"],
        "packet_tag.sv -G FAULT=1" => ["hold"],
        "packet_tag.sv --tolerate held_sideband" => ["order"],
        "tagged_merge.sv" => ["ok", "kind merge", "given held_sideband"],
        "tagged_merge.sv -G FAULT=1" => ["order"],
    }
    behaviours_are_tried_together {
        "short_busy_reset.sv" => ["proved", "not given short_reset", "not given traffic_in_reset"],
        "short_busy_reset.sv -G FAULT=1" => ["proved", "given short_reset", "says , or both sides are idle"],
    }
    a_converter_follows_one_policy_for_a_sideband {
        "halving.sv" => ["proved", "not given held_sideband"],
        "halving.sv -G USER=1" => ["proved", "says m_user=first"],
        "halving.sv -G USER=2 --sideband s_user=last" => ["proved"],
        "halving.sv --sideband m_user=first" => ["order"],
        "halving.sv --sideband m_usr=first" => ["refused", "says `m_user`"],
        "halving.sv -G FAULT=1" => ["order", "says m_first"],
        "doubling.sv --sideband m_error=any" => ["proved"],
        "doubling.sv --sideband m_error=any -G FAULT=1" => ["order", "says the OR"],
    }
    holes_in_a_converters_output_are_on_the_data_sheet {
        "doubling.sv" => ["proved", "says \"leaves_holes\":false"],
        "doubling.sv -G FAULT=5" => ["ok", "says \"leaves_holes\":true"],
    }
    a_keep_that_sticks_is_no_disabled_sideband {
        "doubling.sv -G FAULT=2" => ["failed"],
    }
    the_order_of_one_bit_lanes_is_found_and_can_be_declared {
        "serial.sv" => ["proved", "says high lane first"],
        "serial.sv --lane-order low" => ["order"],
    }
    axi_allows_position_bytes_and_dropping_null_beats_but_no_valid_in_a_reset {
        "strobes.sv" => ["proved", "not given position_bytes"],
        "strobes.sv -G FAULT=1" => ["proved", "given position_bytes"],
        "null_beats.sv" => ["ok", "says \"null_beats\""],
        "null_beats.sv -G FAULT=1" => ["failed"],
        "null_beats.sv -G FAULT=2" => ["failed"],
        "null_beats.sv -G FAULT=3" => ["reset", "says AXI forbids"],
    }
        a_converters_padding_is_not_compared_beside_what_it_computes {
        "word_enables.sv" => ["ok", "says out_ena: judged not to depend on timing"],
        "word_enables.sv -G FAULT=1" => ["failed", "says out_ena"],
    }
    a_drop_input_is_a_control_and_no_payload {
        "discarder.sv" => ["passed", "gap held_input"],
    }
    avalons_empty_counts_symbols_in_either_order {
        "symbols.sv" => ["ok"],
        "symbols.sv -G LOW_FIRST=1" => ["ok", "says in the low bits"],
        "symbols.sv --symbol-order low" => ["order"],
        "symbols.sv -G FAULT=1" => ["order"],
    }
}

#[test]
fn init_pins_the_map_of_a_select_and_the_order_of_lanes() {
    for (file, key, from, to) in [
        ("steered.sv", "select_map = [0, 1]", "SWAPS = 0", "SWAPS = 1"),
        ("serial.sv", "lane_order = \"high\"", "s_data[left]", "s_data[2-left]"),
    ] {
        let sandbox = crate::sandbox::Sandbox::with(&[&format!("payload/{file}")]);
        sandbox.run(&format!("init {file}")).exits(0);
        assert!(sandbox.read("stallproof.toml").contains(key), "{file}");
        sandbox.run("check").exits(0);
        sandbox.edit(file, from, to).run("check").exits(1);
    }
}
