//! Other compilers, other tools' files, and other languages.

use stallproof_sim::{HiddenKind, Sources};

use super::model::Running;
use crate::sandbox::{Sandbox, repo};

#[test]
fn a_list_written_by_fusesoc_builds() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let rtl =
        sandbox.read("slot.sv").replace("endmodule", "wire [3:0] narrow = in_data;\nendmodule");
    sandbox.write("work/src/slot.sv", rtl);
    sandbox.write("work/src/tb.cpp", "#include \"Vslot.h\"\nint main() {}\n");
    sandbox.write("work/src/waivers.vlt", "`verilator_config\nlint_off -rule WIDTH -file \"*slot.sv\"\npublic -module \"slot\" -var \"full\"\n");
    sandbox.write(
        "work/slot.vc",
        "--Mdir .\n--cc\n-LDFLAGS -lm\n+incdir+src\n-CFLAGS -Isrc\nsrc/slot.sv\nsrc/waivers.vlt\n\
         --top-module slot\n--exe\nsrc/tb.cpp\n-GWIDTH=12\n-DNEVER_READY=1\n-UNEVER_READY\n+v2k --timing\n",
    );
    sandbox.run("check work/slot.vc").exits(0).says("in_data[11:0]");
    assert_eq!(sandbox.sh("cat stallproof-out/*.log | grep WIDTH").out, "");
}

#[test]
fn verilog_may_use_the_keywords_of_systemverilog_as_names() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "old.v",
        "module old (input clk, in_valid, out_ready, input [7:0] in_data, output in_ready, out_valid, output [7:0] out_data);
          wire [7:0] do = in_data;
          assign in_ready = out_ready, out_valid = in_valid, out_data = do;
        endmodule",
    );
    sandbox.run("check old.v").exits(2).says("rejects the RTL");
    sandbox.run("check old.v --language 1364-2005").exits(0);
    sandbox.write("old.f", "+1364-2005ext+v old.v").run("check old.f").exits(0);
    sandbox.run("check old.v --language verilog").exits(2).says("1364-2005");
}

#[test]
fn the_timescale_is_that_of_the_list() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    for (option, shown) in [("--timescale 1us/1ns", "1ns"), ("-timescale=1ms/1us", "1us")] {
        sandbox
            .write("all.f", format!("{option} -DNEVER_READY slot.sv"))
            .run("check all.f")
            .exits(1);
        sandbox.sh("grep timescale stallproof-out/slot.vcd").says(shown);
    }
}

#[test]
fn dpi_files_are_linked_and_pinned() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let import = "  import \"DPI-C\" function int same(input bit [7:0] x);
      import \"DPI-C\" function int zero();
      always @(posedge clk) assert (same(in_data) + zero() == int'(in_data));\nendmodule";
    sandbox.edit("slot.sv", "endmodule", import);
    sandbox.write("my c/offset.h", "#define OFFSET 0\n");
    sandbox.write("my c/same.c", "#include <svdpi.h>\n#include \"offset.h\"\nint same(const svBitVecVal *new) { return (*new & 254) + svGetBitselBit(new, 0) + OFFSET; }\n");
    sandbox.write("zero.cpp", "#include \"Vslot__Dpi.h\"\nint zero() { return int{}; }\n");
    sandbox.write("tb.cpp", "#include \"Vslot.h\"\nint main() {}\n");
    sandbox.run("check slot.sv").exits(2).says("add the C or C++ file");

    let sources = "['slot.sv', 'my c/same.c', 'zero.cpp', 'tb.cpp']";
    sandbox.write("stallproof.toml", format!("[design.slot]\nsources = {sources}\n"));
    sandbox.run("check").exits(0).says("DPI");
    sandbox.run("lock").exits(0);
    assert!(sandbox.read("stallproof.lock").contains("my c/offset.h"));
    sandbox.write("my c/offset.h", "#define OFFSET 1\n").run("check").exits(1);
    sandbox.write("my c/offset.h", "").run("check").exits(2).says("my c/same.c does not compile");
}

#[test]
fn a_very_long_expression_does_not_overflow_verilators_stack() {
    // A stack an eighth of the usual size overflows on an expression that is quick to compile.
    let terms = ("+ 1".repeat(300) + "\n").repeat(15);
    let sandbox = Sandbox::with(&["slot.sv"]);
    sandbox.edit("slot.sv", "WIDTH = 8", &format!("WIDTH = -4490 {terms}"));
    sandbox.sh("ulimit -Ss 1024 && stallproof check slot.sv").exits(0).says("in_data[9:0]");
}

#[test]
fn switching_assertions_off_is_hidden_state_or_refused() {
    let rtl = "module block (input clk, a, b);
      always @(posedge clk) if (a) $assertoff; else assert (b);
    endmodule";
    match Running::try_new(rtl, |_: &mut Sources| ()) {
        Ok(block) => {
            let [hidden] = &block.manifest.hidden[..] else {
                panic!("{:?}", block.manifest.hidden)
            };
            assert!(hidden.kind == HiddenKind::Instance && hidden.what.contains("$assertoff"));
        }
        Err(error) => assert!(error.to_string().contains("a newer Verilator"), "{error}"),
    }
}

#[test]
fn a_class_a_covergroup_or_a_distribution_is_hidden_state_or_refused() {
    for item in [
        "class tally; int edges; endclass tally seen = new; always @(posedge clk) begin seen.edges++; y <= seen.edges[0]; end",
        "covergroup moves @(posedge clk); coverpoint a { bins rise = (0 => 1); } endgroup moves seen = new;",
        "int seed = 1; always @(posedge clk) y <= $dist_uniform(seed, 0, 1) == 1;",
    ] {
        let rtl = format!("module block (input clk, a, output logic y); {item} endmodule");
        match Running::try_new(&rtl, |_: &mut Sources| ()) {
            Ok(block) => assert!(!block.manifest.hidden.is_empty(), "{item}"),
            Err(error) => assert!(error.to_string().contains("a newer Verilator"), "{error}"),
        }
    }
}

#[test]
fn a_verilator_that_is_too_old_is_not_advised_again() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    sandbox
        .write("old", "#!/bin/sh\necho Verilator 4.038 2020-07-11\n")
        .sh("chmod +x old")
        .exits(0);
    let script = repo("scripts/toolchain.sh");
    for command in ["stallproof check slot.sv", &format!("'{}'", script.display())] {
        let ran = sandbox.sh(&format!("VERILATOR=./old {command}"));
        ran.exits(3).says("4.038").says("conda-forge");
        assert!(!ran.err.contains("apt-get"), "{ran}");
    }
}

#[test]
#[ignore = "needs clang and ccache"]
fn the_compiler_may_be_clang_behind_ccache() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let check = "CCACHE_DIR=$OUTSIDE/ccache CXX='ccache clang++' stallproof check --json slot.sv";
    sandbox.sh(check).exits(0);
    assert_eq!(sandbox.sh(&format!("{check} -D OVERWRITES_UNDER_STALL")).result(), "hold");
}
