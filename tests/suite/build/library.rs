//! `check` and `init` on a whole folder, and `init` on a config that exists.

use crate::sandbox::{Sandbox, eventually};

const PORTS: &str = "input clk, rst, in_valid, out_ready, input [7:0] in_data,
  output in_ready, out_valid, output [7:0] out_data";

/// A module of each kind of result, and some that are no business of the check.
fn library() -> Sandbox {
    let sandbox = Sandbox::with(&["slot.sv"]);
    sandbox.write("rtl/cells/slot.sv", sandbox.read("slot.sv"));
    let wires = "assign in_ready = out_ready, out_valid = in_valid";
    for (name, text) in [
        (
            "staged",
            format!(
                "`include \"lib/width.svh\"\nmodule staged ({PORTS}); slot #(`WIDTH) one (.*);"
            ),
        ),
        ("leaky", format!("module leaky ({PORTS}); {wires}, out_data = in_data & 8'h7f;")),
        (
            "sized",
            format!(
                "module sized #(N = 0) ({PORTS}); if (N < 1) $error(\"N\"); {wires}, out_data = in_data;"
            ),
        ),
        ("garbled", format!("module garbled ({PORTS}); assign = ;")),
        ("adder", "module adder (input [7:0] a, b, output [7:0] sum); assign = ;".into()),
        ("slot_tb", format!("module slot_tb ({PORTS});")),
    ] {
        sandbox.write(&format!("rtl/{name}.sv"), text + " endmodule\n");
    }
    sandbox.write("rtl/include/lib/width.svh", "`define WIDTH sizes::BYTE\n");
    sandbox.write("rtl/sizes.sv", "package sizes; localparam int BYTE = 8; endpackage\n");
    sandbox
}

#[test]
fn a_folder_gets_a_row_for_each_stream_module() {
    let sandbox = library();
    let ran = sandbox.run("check rtl --json --out results");
    let mut rows: Vec<_> = (ran.exits(1).lines().iter())
        .map(|row| {
            format!("{} {}", row["design"].as_str().unwrap(), row["status"].as_str().unwrap())
        })
        .collect();
    rows.sort();
    assert_eq!(
        rows[..4],
        ["garbled does_not_build", "leaky changes_data", "sized needs_parameters", "slot proved"]
    );
    assert!(matches!(&rows[4..], [staged] if staged.starts_with("staged p")), "{rows:?}");
    assert!(sandbox.read("results/report.html").contains("leaky"));

    // A parameter goes to the modules that have it.
    let ran = sandbox.run("check rtl --skip 'lea*' --skip cells --skip staged.sv -G N=1");
    ran.exits(2).says("trivial: it stores nothing").says("syntax error");
    ran.says("no ports are named like a stream: adder\n");
    ran.says("2 modules: 1 proved, 0 passed, 0 failed, 0 needs parameters, 0 not supported, 1 does not build");

    sandbox.run("check rtl --top leaky -G N=1").exits(1).says("stallproof replay");
    sandbox.run("check rtl --top garbled").exits(2).says("syntax error");
    sandbox.run("check rtl -G M=1").exits(2).says("has a parameter `M`");
    sandbox.run("check rtl/include").exits(2).says("no module under rtl/include");
    sandbox.run("check slot.sv --skip x").exits(2).says("no folder is named");
}

#[test]
fn a_syntax_error_anywhere_in_a_module_is_never_green() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let body = "assign in_ready = out_ready, out_valid = in_valid, out_data = in_data;";
    let broken = [
        ("in_body", format!("module in_body ({PORTS}); assign = ; endmodule")),
        ("open_ports", format!("module open_ports ({PORTS}; {body} endmodule")),
        ("open_parameters", format!("module open_parameters #(N = 1 ({PORTS}); {body} endmodule")),
        ("keyword", format!("modul keyword ({PORTS}); {body} endmodule")),
        ("no_end", format!("module no_end (input a);\nmodule next ({PORTS}); {body} endmodule")),
    ];
    for (name, text) in &broken {
        sandbox.write(&format!("wip/{name}.sv"), text);
    }
    let rows = sandbox.run("check . --json").exits(2).says("cannot build in_body, ").lines();
    for (name, _) in broken {
        let row = rows.iter().find(|row| row["design"] == name).expect(name);
        assert_eq!(row["status"], "does_not_build", "{name}");
    }
    sandbox.run("check . --skip wip").exits(0);
    sandbox.run("check . -D OVERWRITES_UNDER_STALL").exits(1);
}

#[test]
fn a_modules_json_is_printed_before_the_next_module_is_checked() {
    // The larger file goes first. The other module then waits for a pipe that nobody writes to.
    let sandbox = Sandbox::with(&["slot.sv"]);
    let waits = "integer file; initial file = $fopen(\"pipe\", \"r\");";
    let wires = "assign in_ready = out_ready, out_valid = in_valid, out_data = in_data;";
    sandbox.write("waits.sv", format!("module waits ({PORTS}); {wires} {waits} endmodule"));
    sandbox.write("lines.json", "").sh("mkfifo pipe").exits(0);
    let check = "exec stallproof check . --json --jobs 1 --timeout 600 > lines.json";
    let mut child = sandbox.command(check).spawn().unwrap();
    eventually("a line is printed", || sandbox.read("lines.json").ends_with('\n'));
    child.kill().unwrap();
    child.wait().unwrap();
    // Frees the simulator, if it had started to wait.
    sandbox.sh("exec 3<> pipe; rm pipe").exits(0);
    let line: serde_json::Value = sandbox.read("lines.json").parse().unwrap();
    assert_eq!([&line["design"], &line["status"]], ["slot", "proved"]);
}

#[test]
fn a_mistake_in_the_command_is_not_blamed_on_the_modules() {
    let sandbox = library();
    for (mistake, cause) in [
        ("typo.sv", "cannot read typo.sv"),
        ("other_rtl", "cannot read other_rtl"),
        ("-f typo.f", "typo.f"),
        ("--bound 0", "its limits are"),
        ("--language 1364-1066", "1364-1066"),
    ] {
        for command in ["check", "init"] {
            let ran = sandbox.run(&format!("{command} rtl {mistake}"));
            assert_eq!(ran.exits(2).says(cause).out, "");
        }
    }
    let ran = sandbox.run("check rtl/cells --tie typo=1");
    ran.exits(2).says("1 not supported").says("no module got a verdict");
}

#[test]
fn a_module_that_hangs_costs_only_its_row() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let spins = "integer n; always @(posedge clk) if (in_valid) for (n = 0; in_valid; n = n + 1) $write(\"\");";
    let rtl = sandbox
        .read("slot.sv")
        .replace("module slot", "module spins")
        .replace("endmodule", &format!("{spins} endmodule"));
    sandbox.write("spins.sv", rtl);
    sandbox.run("check .").exits(1).says("spins: halt").says("1 proved, 0 passed, 1 failed");
}

#[test]
fn init_writes_a_folders_designs_once() {
    let sandbox = library();
    sandbox
        .run("init rtl --skip staged")
        .exits(0)
        .says("is set for leaky; a faulty buffer would pass so too")
        .says("with 2 designs");
    let first = sandbox.read("stallproof.toml");
    sandbox.run("init rtl --skip leaky").exits(0).says("added the design staged");
    assert!(sandbox.read("stallproof.toml").starts_with(&first));
    sandbox.run("check --design staged").exits(0);
    sandbox.run("check --design leaky --kind buffer").exits(1);
}

#[test]
fn init_adds_to_a_config_without_changing_a_byte() {
    let sandbox = Sandbox::with(&["slot.sv", "ring.sv"]);
    let old = "\u{feff}# Ours.\r\n[defaults]\r\ndefines.HALF_THROUGHPUT = 1\r\n[design.ring]\r\nsources = [ 'ring.sv' ] # no newline";
    sandbox.write("stallproof.toml", old).run("init slot.sv").exits(0);
    let config = sandbox.read("stallproof.toml");
    let added = config.strip_prefix(old).unwrap();
    assert!(added.contains("throughput = \"1/2\"\r\n") && !added.contains("HALF"), "{added}");
    sandbox.run("check --design slot").exits(0);

    let closed = "design = { ring = { sources = ['ring.sv'] } }\n";
    sandbox.write("stallproof.toml", closed).run("init slot.sv").exits(2).says("left as it is");
    assert_eq!(sandbox.read("stallproof.toml"), closed);
}

#[test]
fn what_init_measured_is_the_contract() {
    let sandbox = Sandbox::with(&["ring.sv", "slot.sv"]);
    sandbox.write("stage.sv", sandbox.read("ring.sv")).run("init stage.sv").exits(0);
    sandbox.run("check").exits(0);
    sandbox.write("stage.sv", sandbox.read("slot.sv").replace("module slot", "module ring"));
    sandbox.run("check").exits(1).says("timing").says("expected 16").says("to in_ready");
}

#[test]
fn a_capacity_follows_a_parameter_on_the_command_line() {
    let sandbox = Sandbox::with(&["ring.sv"]);
    let config = "[design.ring]\nsources = ['ring.sv']\nmatrix.DEPTH = [2]\ncapacity = 'DEPTH'\n";
    sandbox.write("stallproof.toml", config).run("check -G DEPTH=4").exits(0).says("capacity 4");
    sandbox.edit("stallproof.toml", "'DEPTH'", "'DEPTH + 1'").run("check").exits(1);
}
