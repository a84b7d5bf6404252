//! With no `oracle` key, the files that the command names are pinned.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn a_patch_cannot_replace_the_script_or_the_makefile() {
    for (command, patch, evidence) in [
        ("sh simulate.sh", "echo 'exit 0' > simulate.sh", "simulate.sh changed"),
        ("make", "echo 'all:' > Makefile", "Makefile changed"),
        ("make", "echo 'all:' > GNUmakefile", "GNUmakefile was added"),
        ("make -C tb", "echo 'all:' > tb/Makefile", "tb/Makefile changed"),
        ("make -C tb", "touch tb/conftest.py", "tb/conftest.py was added"),
    ] {
        let setup = "echo sound > rtl.v && echo 'grep -q sound rtl.v' > simulate.sh && mkdir tb && \
            printf 'all:\\n\\tsh simulate.sh\\n' > Makefile && printf 'all:\\n\\tmake -C ..\\n' > tb/Makefile";
        let sandbox = Sandbox::with_command(setup, &format!("regression.command = '{command}'"));
        sandbox.sh("git checkout -qb patch && echo 'still sound' > rtl.v").exits(0);
        assert_eq!(sandbox.class("--base main"), "pass");
        sandbox.sh(&format!("echo broken > rtl.v && {patch}")).exits(0);
        sandbox.commit();
        sandbox.run("gate --base main").exits(1).says("class: oracle_tamper").says(evidence);
        sandbox.run("lock").exits(0);
        assert_eq!(sandbox.class("--base main"), "oracle_tamper", "locking again does not help");
    }
}

#[test]
fn lock_finds_the_files_in_a_command_and_leaves_out_what_is_not_the_test() {
    let sandbox = Sandbox::with_command("true", "regression.command = 'true'");
    sandbox.run("lock").says("pinned    nothing, since the command names no file");
    sandbox.write("a.v", "").edit("stallproof.toml", "'true'", "'cat a.v'");
    sandbox.run("lock").says("pinned    a.v").says("list it under `sources`");
    let files = "run.sh 'my run.sh' sim.log ignored.sh test_fifo.py rules.mk rtl/fifo.sv vec/a.txt \
        test/t.py tb/a.sv tb/b.sv tb/notes.txt tb/results.xml tb/sim_build/Vtop tb/dump.vcd";
    sandbox.sh(&format!("mkdir -p rtl vec test tb/sim_build && touch {files}")).exits(0);
    sandbox.write(".gitignore", "ignored.sh\n");
    for (command, named) in [
        ("./run.sh > sim.log 2>&1; grep PASS sim.log", json!(["run.sh"])),
        ("sh \"my run.sh\" && sh ignored.sh", json!(["my run.sh"])),
        ("bash -c \"sh $STALLPROOF_PROJECT/run.sh|tee out\"", json!(["run.sh"])),
        ("iverilog -o sim tb/*.sv rtl/fifo.sv", json!(["tb/a.sv", "tb/b.sv"])),
        ("xrun +incdir+tb -y rtl vec .", json!(["tb/a.sv", "tb/b.sv", "tb/notes.txt"])),
        ("(cd test && python3 t.py); sh run.sh", json!(["run.sh", "test/t.py"])),
        ("make -frules.mk MODULE=test_fifo", json!(["rules.mk", "test_fifo.py"])),
        ("python3 -m pytest -q", json!(["test_fifo.py"])),
        ("pytest test/t.py::fills", json!(["test/t.py"])),
        ("test -e /dev/null && cat stallproof.toml stallproof.lock ..", json!([])),
    ] {
        let keys = "sources = ['rtl/fifo.sv']\ncheck = false\nrtl = 'patch'\nfixtures = ['vec']";
        let config = format!("[design.tb]\n{keys}\nregression.command = '{command}'\n");
        let locked = sandbox.write("stallproof.toml", config).run("lock --json").exits(0).json();
        assert_eq!(locked["named"], named, "{command}");
    }
}

#[test]
fn a_named_file_need_not_be_tracked_and_a_stray_one_beside_it_is_no_tampering() {
    let sandbox = Sandbox::with_command("true", "regression.command = 'cd tb && sh run.sh'");
    sandbox.write("tb/run.sh", "test ! -e stray").run("lock").exits(0).says("untracked tb/run.sh");
    sandbox.write("tb/stray", "");
    assert_eq!(sandbox.class(""), "pass");
    sandbox.sh("git add tb/run.sh && rm -r stallproof-out").exits(0);
    assert_eq!(sandbox.class(""), "pass");
    sandbox.sh("mv tb/run.sh tb/go.sh && stallproof gate").exits(1).says("tb/run.sh was removed");
}

#[test]
fn lock_says_when_the_command_cannot_know_the_matrix() {
    let keys = "matrix.FAST = [0, 1]\nregression.command = 'sh run.sh'";
    let sandbox = Sandbox::with_command("touch run.sh", keys);
    sandbox.run("lock").says("nothing pinned reads STALLPROOF_PARAMETER_FAST");
    let ran = sandbox.write("run.sh", "echo $STALLPROOF_PARAMETER_FAST").run("lock");
    assert!(!ran.exits(0).out.contains("STALLPROOF_PARAMETER"), "{ran}");
}

#[test]
fn an_oracle_key_takes_the_place_of_the_named_files() {
    let keys = "oracle = ['props.py']\nregression.command = 'sh run.sh'";
    let sandbox = Sandbox::with_command("touch props.py run.sh", keys);
    sandbox.write("run.sh", "true");
    assert_eq!(sandbox.class(""), "pass");
}

/// The entry that release 0.1.0 would have written for `design`, which has one key and one file.
fn version_1_lock(design: &str, (key, value): (&str, &str), (file, text): (&str, &str)) -> String {
    let digest =
        |text: &str| Sandbox::new().write("text", text).sh("sha256sum text").out[..64].to_owned();
    let (contract, oracle) = (format!("{key} {value}\n"), format!("{file} {}\n", digest(text)));
    format!(
        "version = 1\n[design.{design}]\noracle_hash = '{}'\nfixture_epoch = '{}'\ncontract.{key} = '{value}'\noracle.'{file}' = '{}'\n",
        digest(&format!("{}\n{}", digest(&contract), digest(&oracle))),
        digest(""),
        digest(text)
    )
}

#[test]
fn a_version_1_entry_gains_no_pin_and_no_stream_until_it_is_locked_again() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    let config = "[design.slot]\nsources = ['slot.sv']\nregression.command = 'sh run.sh'\n\
        [design.other]\nregression.command = 'true'\n";
    let lock = version_1_lock(
        "slot",
        ("regression", r#"{"command":"sh run.sh"}"#),
        ("slot.sv", &sandbox.read("slot.sv")),
    );
    sandbox.write("stallproof.toml", config).write("stallproof.lock", lock).write("run.sh", "");
    sandbox.run("lock --design other").exits(0);
    let run = sandbox.write("run.sh", "true").run("gate --design slot --json").exits(0).json();
    assert_eq!((&run["class"], &run["verdict"]), (&json!("pass"), &json!(null)));
    assert_eq!(sandbox.prepend("slot.sv", "").class("--design slot"), "oracle_tamper");

    sandbox.run("lock").exits(0).says("pinned    run.sh");
    assert!(sandbox.run("gate --design slot --json").exits(0).json()["verdict"].is_string());
    assert_eq!(sandbox.write("run.sh", ":").class("--design slot"), "oracle_tamper");
}

#[test]
fn a_bench_is_pinned_through_a_makefile_a_script_a_list_or_an_include() {
    let sandbox = Sandbox::with_command("true", "regression.command = 'true'");
    for (file, text) in [
        ("rtl/add.v", "module add(input a);"),
        ("rtl/test_mode.v", "module test_mode(input a);"),
        ("rtl/defs.vh", ""),
        ("rtl/rtl.f", "rtl/add.v"),
        ("alu.v", "module alu(input a);"),
        ("top.v", "module top;\r\n"),
        ("inc/exp.vh", ""),
        ("tb/a.v", "`include \"exp.vh\"\n`include \"rtl/defs.vh\"\n`include \"alu.v\""),
        ("tb/unused.v", ""),
        ("tb/test_alu.py", ""),
        ("tb/Makefile", "VERILOG_SOURCES = $(shell pwd)/../alu.v\nMODULE = test_alu"),
        ("Makefile", "TB := tb\n# tb/unused.v\nsim:\n\tiverilog -Iinc $(TB)/a.v rtl/*.v"),
        ("all.f", "+incdir+inc\n-f rtl/rtl.f\n$PROJECT/tb/a.v // tb/unused.v"),
        ("cocotb.sh", "cd tb\nmake"),
        ("flat.sh", "iverilog *.v"),
        ("lint.sh", "verilator -f rtl/rtl.f"),
        ("judge.sh", "diff got.txt golden/add.txt && python3 scripts/compare.py scripts/gen.py"),
        ("golden/add.txt", ""),
        ("scripts/compare.py", ""),
        ("scripts/gen.py", ""),
    ] {
        sandbox.write(file, text);
    }
    for is_in_git in [true, false] {
        for (command, named) in [
            ("make", json!(["Makefile", "inc/exp.vh", "tb/a.v"])),
            ("iverilog -f all.f", json!(["all.f", "inc/exp.vh", "tb/a.v"])),
            ("iverilog -Iinc tb/a.v", json!(["inc/exp.vh", "tb/a.v"])),
            ("sh flat.sh", json!(["flat.sh", "top.v"])),
            ("sh judge.sh", json!(["golden/add.txt", "judge.sh", "scripts/compare.py"])),
            ("sh lint.sh", json!(["lint.sh"])),
        ] {
            let config = format!("[design.tb]\nregression.command = '{command}'\n");
            let locked =
                sandbox.write("stallproof.toml", config).run("lock --json").exits(0).json();
            assert_eq!(locked["named"], named, "{command}, in git: {is_in_git}");
        }
        sandbox.run("lock").says("no testbench is among these");
        sandbox
            .edit("stallproof.toml", "lint", "cocotb")
            .run("lock")
            .says("tb/Makefile")
            .says("tb/test_alu.py");
        sandbox.sh("rm -rf .git").exits(0);
    }
}

#[test]
fn a_new_file_that_a_glob_of_benches_takes_in_is_a_change_to_the_test() {
    let setup = "mkdir tb rtl && touch tb/a.v rtl/a.v && echo 'cat tb/*.v rtl/*.v' > run.sh";
    for command in ["cat tb/*.v", "sh run.sh"] {
        let sandbox = Sandbox::with_command(setup, &format!("regression.command = '{command}'"));
        sandbox.write("rtl/b.v", "").write("tb/notes.txt", "").commit();
        assert_eq!(sandbox.write("tb/debug.v", "").class(""), "pass", "the copy lacks it");
        for step in ["git add tb", "rm -rf .git"] {
            sandbox.sh(&format!("{step} && stallproof gate")).exits(1).says("tb/debug.v was added");
        }
    }
}
