//! Blocks with several streams, and width converters.

super::table! { "streams";
    merge {
        "kinds.sv --top merge" => ["proved", "kind merge", "says \"starves\":false"],
        "kinds.sv --top merge -G FAULT=1" => ["hold"],
        "kinds.sv --top merge -G FAULT=2" => ["order", "says in the middle of a packet"],
        "kinds.sv --top merge -G FAULT=3" => ["failed"],
        "kinds.sv --top merge -G FAULT=4" => ["progress"],
        "broken_arbiter.sv" => ["failed"],
        "broken_arbiter.sv --port in_valid=a_valid --port in_ready=a_ready" => ["refused", "says --tie b_valid=0"],
    }
    fairness {
        "kinds.sv --top merge --fair" => ["proved"],
        "kinds.sv --top merge -G FAULT=5" => ["proved", "says \"starves\":true"],
        "kinds.sv --top merge -G FAULT=5 --fair" => ["timing"],
        "arbiter_unfair.sv -G BUG=1 --fair" => ["timing"],
        "arbiter_unfair.sv -G BUG=1" => ["proved with slang"],
        "arbiter_unfair.sv --fair" => ["proved with slang"],
    }
    a_merge_with_a_select {
        "kinds.sv --top picker" => ["proved", "says 1 from in 0, 0 from in 1"],
        "kinds.sv --top picker -G FAULT=1" => ["failed"],
        "kinds.sv --top picker -G FAULT=2" => ["failed"],
        "one_hot_mux.sv" => ["proved", "says 1 from in 0, 2 from in 1"],
        "one_hot_mux.sv -G KEEP=0" => ["refused", "says --ignore m_tkeep"],
        "one_hot_mux.sv -G OWN=0" => ["order", "says nothing drives grant"],
    }
    a_select_is_latched_for_a_packet_and_may_act_an_edge_late {
        "late_select.sv -G LATE=0" => ["proved", "not given held_select"],
        "late_select.sv" => ["proved", "says an edge late"],
        "late_select.sv --free sel --waive progress" => ["proved", "not given held_select"],
    }
    a_splitter_gives_each_output_its_part {
        "splitter.sv --top packed_splitter" => ["proved", "says a part to each"],
        "splitter.sv --top packed_splitter -G FAULT=1" => ["failed"],
        "splitter.sv --top packed_splitter -G FAULT=2" => ["failed"],
        "splitter.sv --top named_splitter" => ["proved", "kind fork"],
        "splitter.sv --top named_splitter -G FAULT=2" => ["order", "says _strb"],
    }
    fields_are_paired_by_their_last_word {
        "long_stems.sv" => ["proved", "kind route"],
        "long_stems.sv -G FAULT=1" => ["order"],
    }
    an_upsizer_is_not_sent_a_last_that_it_does_not_hand_on {
        "unframed_upsizer.sv" => ["passed", "gap held_input"],
        "unframed_upsizer.sv --ignore s_last" => ["ok"],
        "unframed_upsizer.sv -G FAULT=1" => ["failed"],
    }
    route {
        "kinds.sv --top route" => ["proved", "kind route"],
        "kinds.sv --top route -G FAULT=1" => ["failed"],
        "kinds.sv --top route -G FAULT=2" => ["failed"],
        "kinds.sv --top route -G FAULT=3" => ["failed"],
        "kinds.sv --top route -G FAULT=4" => ["hold"],
    }
    a_destination_that_leads_nowhere_narrows_the_verdict {
        "decoder.sv" => ["proved with slang", "not given select_range"],
        "decoder.sv -G HOLE=5" => ["proved with slang", "says 2..4/6/7 to out 1", "says s_tdest is always 0..4/6..15"],
        "decoder.sv -G LIMIT=8" => ["passed", "gap unreached_output"],
    }
    a_route_with_no_select {
        "kinds.sv --top dealer" => ["refused", "says --kind route"],
        "kinds.sv --top dealer --kind route" => ["proved", "says nothing judges which output"],
        "kinds.sv --top dealer --kind fork" => ["failed"],
        "kinds.sv --top dealer --kind route -G FAULT=1" => ["failed"],
    }
    switch {
        "kinds.sv --top crossbar" => ["proved", "kind switch"],
        "kinds.sv --top crossbar -G FAULT=1" => ["failed"],
        "kinds.sv --top crossbar -G FAULT=2" => ["failed"],
        "kinds.sv --top crossbar -G FAULT=3" => ["failed"],
        "kinds.sv --top crossbar -G FAULT=4" => ["failed"],
    }
    fork {
        "kinds.sv --top fanout" => ["proved", "kind fork"],
        "kinds.sv --top fanout -G FAULT=1" => ["occupancy"],
        "kinds.sv --top fanout -G FAULT=2" => ["hold"],
        "kinds.sv --top fanout -G FAULT=3" => ["hold", "says --waive hold"],
        "kinds.sv --top fanout -G FAULT=4" => ["reset"],
        "iface_array.sv" => ["progress", "kind fork", "says --waive progress"],
        "iface_array.sv --waive progress" => ["proved with slang"],
    }
    join {
        "kinds.sv --top zip" => ["proved", "kind join"],
        "kinds.sv --top zip -G FAULT=1" => ["failed"],
        "kinds.sv --top zip -G FAULT=2" => ["occupancy"],
        "kinds.sv --top zip -G FAULT=3" => ["order"],
        "kinds.sv --top zip -G FAULT=4" => ["failed"],
        "kinds.sv --top barrier" => ["proved", "kind join"],
        "kinds.sv --top barrier -G FAULT=1" => ["progress"],
    }
    resize_down {
        "kinds.sv --top narrower" => ["proved", "kind resize", "given sparse_keep", "says low lane first"],
        "kinds.sv --top narrower -G HIGH_FIRST=1" => ["proved", "says high lane first"],
        "kinds.sv --top narrower -G FAULT=1" => ["order"],
        "kinds.sv --top narrower -G FAULT=2" => ["order", "says the packet ends in this word"],
        "kinds.sv --top narrower -G FAULT=3" => ["order"],
        "kinds.sv --top narrower -G FAULT=4" => ["hold"],
    }
    resize_up {
        "kinds.sv --top widener" => ["proved", "kind resize"],
        "kinds.sv --top widener -G FAULT=1" => ["failed"],
        "kinds.sv --top widener -G FAULT=2" => ["failed"],
        "packer.sv" => ["proved", "not given long_packet", "says m_tuser=last"],
        "packer.sv -G FAULT=1" => ["order"],
        "packer.sv -G FAULT=2" => ["order"],
        "upsize_early_last.sv -G BUG=1" => ["failed"],
        "upsize_early_last.sv" => ["proved"],
    }
    channels {
        "two_channels.sv" => ["proved", "kind channels"],
        "kinds.sv --top slice" => ["ok", "kind channels"],
        "kinds.sv --top slice -G FAULT=1" => ["hold", "says s_b"],
        "kinds.sv --top slice -G FAULT=2" => ["order", "says s_rdata"],
        "kinds.sv --top slice -G FAULT=3" => ["progress", "says wready"],
        "kinds.sv --top slice -G FAULT=4" => ["reset"],
        "kinds.sv --top slice --only soak --against-parameter FAULT=2" => ["equivalence"],
    }
}
