//! Streams with valid alone, with credits and with a ready latency, and a RAM outside the block.

super::table! { "flow";
    valid_alone {
        "pipe.sv" => ["proved", "not overflow", "says (no ready)"],
        "pipe.sv -G FAULT=1" => ["order"],
        "pipe.sv -D NO_RESET" => ["failed", "says --idle-cycles"],
        "pipe.sv -D NO_RESET --idle-cycles 2" => ["failed"],
        "pipe.sv -D NO_RESET --idle-cycles 3" => ["proved", "given idle_cycles"],
        "pipe.sv -D HAS_FLUSH" => ["proved", "not late_flush"],
        "pipe.sv -D HAS_FLUSH -G FAULT=5" => ["proved", "says may act 1 edge late"],
        "pipe.sv -D HAS_FLUSH -G FAULT=6" => ["flush"],
        "pipe.sv -D HAS_FLUSH -G FAULT=3" => ["flush"],
        "pipe.sv -G FAULT=2" => ["failed"],
        "pipe.sv -G FAULT=2 --max-rate 4/5" => ["proved", "given max_rate"],
        "pipe.sv -G FAULT=2 --max-rate 8/10" => ["failed"],
    }
    a_ready_is_never_overlooked {
        "pipe.sv -D SPARE_OUTPUT=in_redy" => ["refused", "says --port in_ready=in_redy"],
        "pipe.sv -D SPARE_OUTPUT=in_redy --valid-alone in_valid" => ["proved"],
        "pipe.sv -D SPARE_INPUT=jam" => ["refused", "says --port out_ready=jam"],
        "pipe.sv -D SPARE_INPUT=raedy -G FAULT=4" => ["refused", "says --port out_ready=raedy"],
        "pipe.sv -D SPARE_INPUT=jam --tie jam=0" => ["proved"],
    }
    a_source_that_cannot_be_refused_is_held_to_the_room {
        "catcher.sv" => ["proved", "given overflow", "says holds 4 items from that source\""],
        "catcher.sv --max-rate 1/40" => ["proved", "says holds 4 items"],
        "catcher.sv --tolerate overflow" => ["failed"],
        "catcher.sv --capacity 5" => ["failed"],
        "catcher.sv -G FAULT=1" => ["failed"],
        "catcher.sv -G STAGES=5 --capacity 4 --throughput 1" => ["proved"],
        "catcher.sv -G LATE=1" => ["proved", "says left in the last 1 edge"],
    }
    valid_alone_with_other_kinds {
        "halver.sv" => ["failed", "says --max-rate 1/2"],
        "halver.sv --max-rate 1/2" => ["proved", "kind resize"],
        "toggler.sv" => ["proved", "given overflow"],
        "toggler.sv -G FAULT=1" => ["failed"],
        "steering.sv --top collector" => ["refused", "says --valid-alone a_valid,b_valid"],
        "steering.sv --top collector --valid-alone a_valid,b_valid" => ["proved", "kind merge"],
    }
    a_credit_receiver {
        "receiver.sv" => ["proved", "says 4 credits granted after the reset"],
        "receiver.sv --credits 3" => ["credit", "says already held them all"],
        "receiver.sv --credits 5" => ["credit", "says short of its 5 credits"],
        "receiver.sv -G FAULT=1" => ["credit", "says already held them all"],
        "receiver.sv -G FAULT=2" => ["credit"],
        "receiver.sv -G FAULT=4 --only soak" => ["credit"],
        "receiver.sv -G FAULT=3" => ["failed"],
        "receiver.sv -G GRANTS=0" => ["refused", "says --credits N"],
        "receiver.sv -G GRANTS=0 --credits 4" => ["proved", "says 4 credits held from the reset"],
        "receiver.sv -G GRANTS=0 --credits 4 --first-credits granted" => ["failed"],
    }
    a_credit_sender {
        "sender.sv" => ["proved", "says 3 credits held from the reset", "says capacity\":2"],
        "sender.sv --capacity 2 --latency 1 --throughput 1" => ["proved"],
        "sender.sv --credits 2" => ["credit", "says sent with no credit"],
        "sender.sv -G FAULT=1" => ["drain", "says lost one of its 3 credits"],
        "sender.sv -G FAULT=2" => ["credit", "says sent with no credit"],
        "sender.sv -G FAULT=3 --only soak" => ["drain"],
        "sender.sv -G FAULT=3" => ["drain"],
        "sender.sv -G HELD=4 -G BATCH=2" => ["credit", "says --credit-batch 2"],
        "sender.sv -G HELD=4 -G BATCH=2 --credit-batch 2" => ["proved", "says 2 to a pulse"],
        "sender.sv --credit-batch 2" => ["refused", "says no whole number of batches"],
        "sender.sv -G HELD=0" => ["refused", "says --credits N"],
        "sender.sv -G HELD=0 --credits 7" => ["proved", "says granted after the reset"],
    }
    credits_with_other_kinds {
        "retimer.sv --credits 3 --capacity 0" => ["proved"],
        "retimer.sv --credits 4 --credit-batch 2" => ["proved"],
        "retimer.sv --credits 3 -G FAULT=1" => ["credit"],
        "steering.sv --top credit_router" => ["proved", "kind route"],
        "steering.sv --top credit_router -G FAULT=1 --credits 2" => ["failed"],
    }
    transforms_with_other_flow_controls {
        "smoother.sv" => ["proved", "kind transform"],
        "smoother.sv -G FAULT=1" => ["invariance"],
        "sender.sv -G ADDS=3 --kind transform" => ["proved"],
        "sender.sv -G ADDS=3 --kind transform -G FAULT=3" => ["failed"],
        "controller.sv --kind transform" => ["refused", "says give --ram-latency N"],
        "controller.sv --kind transform --ram-latency 1" => ["proved"],
    }
    a_ready_latency {
        "avalon.sv --ready-latency 1 --capacity 4" => ["proved"],
        "avalon.sv" => ["failed", "says --ready-latency 1"],
        "avalon.sv --ready-latency in=1,out=2" => ["credit"],
        "avalon.sv --ready-latency 1 -G FAULT=1" => ["failed"],
        "avalon.sv -G IN=0 -G OUT=2" => ["failed", "says --ready-latency out=2"],
        "avalon.sv --ready-latency out=2 -G IN=0 -G OUT=2" => ["proved"],
    }
    a_ram_outside_the_block {
        "controller.sv" => ["proved", "says 4 words of 8 bits, read latency 1", "not ram_collision"],
        "controller.sv --ram-latency 0" => ["failed"],
        "controller.sv -G FAULT=1" => ["hold", "says read latency 1 (a guess"],
        "controller.sv -G EAGER=1" => ["proved", "given ram_collision", "says the old word"],
        "controller.sv -G EAGER=1 --tolerate ram_collision" => ["failed"],
        "controller.sv -G EAGER=1 --ram-collision new" => ["order"],
        "controller.sv -G EAGER=2" => ["proved", "given ram_collision", "says the new word"],
        "controller.sv -G EAGER=2 --ram-collision old" => ["order", "says read latency 1, on"],
        "controller.sv -D HAS_MASK" => ["refused", "says --ignore mem_mask"],
    }
    a_ram_across_clocks {
        "cdc_controller.sv --port ram_write_enable=!keep_n --port ram_write_address=here --port ram_write_data=kept --port ram_read_address=there --port ram_read_data=found" => ["proved"],
        "cdc_controller.sv --port ram_write_enable=!keep_n --port ram_write_address=here --port ram_write_data=kept --port ram_read_address=there --port ram_read_data=found -G FAULT=1" => ["failed"],
        "cdc_controller.sv --port ram_read_data=found" => ["refused", "says --port ram_write_enable=PORT"],
    }
    handshakes_inside_structs {
        "structs.sv --top stage" => ["refused", "says give -G forward_t=TYPE -G back_t=TYPE"],
        "structs.sv --top stage -G forward_t=link::forward_t -G back_t=link::back_t" => ["proved with slang", "says in_i.beat.tag[3:0]"],
        "structs.sv --top stage -G forward_t=link::forward_t -G back_t=link::back_t -G FAULT=1" => ["hold"],
        "structs.sv --top jumper" => ["refused", "says give -G request_t=TYPE -G response_t=TYPE"],
        "structs.sv --top jumper -G request_t=link::request_t -G response_t=link::response_t" => ["proved with slang", "kind channels"],
        "structs.sv --top picker" => ["proved with slang", "kind merge"],
        "structs.sv --top carrier" => ["proved with slang", "says in_data[9:0]"],
    }
    a_key_that_fits_no_stream_is_refused {
        "pipe.sv --credits 2" => ["refused", "says no stream with credits"],
        "catcher.sv --ready-latency in=1" => ["refused", "says no input stream with a ready"],
        "sender.sv --max-rate 1/2" => ["refused"],
        "sender.sv --ram-latency 1" => ["refused", "says no ports that are named as a RAM"],
        "sender.sv --credits 0" => ["refused", "says its limits are 1 and 65536"],
    }
}
