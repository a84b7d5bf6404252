//! The config, `init`, limits and manners.

use crate::sandbox::Sandbox;

#[test]
fn init_writes_a_config_that_checks_and_never_overwrites_one() {
    let sandbox = Sandbox::with(&["ring.sv"]);
    sandbox.run("init ring.sv -G DEPTH=4 --capacity 4").exits(0);
    let config = sandbox.read("stallproof.toml");
    insta::assert_snapshot!(config);
    sandbox.sh("mkdir deeper && cd deeper && stallproof check").exits(0).says("capacity 4");
    sandbox.run("init ring.sv").exits(2).says("never overwritten");
    assert_eq!(sandbox.read("stallproof.toml"), config);
}

#[test]
fn one_designs_failure_or_error_does_not_stop_the_others() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    sandbox.write(
        "stallproof.toml",
        "[design.a]\nsources = ['absent.sv']\n[design.b]\nsources = ['slot.sv']\ndefines = { NEVER_READY = '' }\n\
         [design.c]\nsources = ['slot.sv']\nmatrix = { WIDTH = [8, 32] }\n",
    );
    let ran = sandbox.run("check --json");
    let verdicts: Vec<_> = ran
        .exits(2)
        .lines()
        .iter()
        .map(|line| format!("{} {}", line["design"], line["verdict"]))
        .collect();
    assert_eq!(
        verdicts,
        [r#""a" null"#, r#""b" "failed""#, r#""c[WIDTH=32]" "proved""#, r#""c[WIDTH=8]" "proved""#]
    );
    assert_eq!(
        sandbox
            .sh("cd / && stallproof check -C \"$OUTSIDE/project\" --design c --json")
            .exits(0)
            .lines()
            .len(),
        2
    );
    sandbox.run("check --design 'c[WIDTH=9]'").exits(2).says("did you mean `c[WIDTH=8]`?");
}

#[test]
fn a_bad_config_is_named_with_its_line_and_cause() {
    let sandbox = Sandbox::new();
    sandbox.run("check").exits(2).says("stallproof init");
    for (lines, said) in [
        ("capacty = 2", "stallproof.toml:3: unknown key `capacty`; did you mean `capacity`?"),
        ("Top = 'a'", "did you mean `top`?"),
        ("waive = ['hodl']", "did you mean `hold`?"),
        ("max_packet = 'two'", "stallproof.toml:3: invalid type"),
        ("waive = ['halt']", "cannot be waived"),
        ("matrix = { A = [] }", "at least one value"),
        ("matrix = { A = [1, 1] }", "two designs are named"),
        ("regression = { command = ' ' }", "would always pass"),
        ("[gate]\nreplay_budget = 1001", "its limits are 1 and 1000"),
    ] {
        sandbox
            .write("stallproof.toml", format!("[design.a]\nsources = ['a.sv']\n{lines}\n"))
            .run("check")
            .exits(2)
            .says(said);
    }
    sandbox
        .write("stallproof.toml", "version = 2\nnovelty = 1\n")
        .run("check")
        .exits(2)
        .says("upgrade stallproof");
}

#[test]
fn input_past_a_limit_is_refused_by_name() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    sandbox.run("check slot.sv --stall-edges 25").exits(2).says("its limits are 0 and 24");
    sandbox.run("check slot.sv --timeout nan").exits(2).says("timeout is NaN");
    sandbox.run("check slot.sv --payload 1,x").exits(2).says("not an unsigned number");
    sandbox.run("check slot.sv --jobs 0").exits(2);
    sandbox.sh("truncate -s 17M stallproof.toml").exits(0);
    for command in ["check", "replay stallproof.toml", "classify --record stallproof.toml"] {
        sandbox.run(command).exits(2).says("larger than the limit of 16 MiB");
    }
}

#[test]
fn a_damaged_or_newer_case_is_refused() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    const CASE: &str = "stallproof-out/slot.case.json";
    sandbox.run("check slot.sv -D OVERWRITES_UNDER_STALL").exits(1);
    let replay = || sandbox.run(&format!("replay {CASE}"));
    sandbox.edit(CASE, "\"choices\": \"", "\"choices\": \"?");
    replay().exits(2).says("run.script.choices");
    sandbox.edit(CASE, "\"version\": 2", "\"version\": 3");
    replay().exits(2).says("format version 3");
}

#[test]
fn every_command_has_help_with_an_example() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("--help").out;
    let commands = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|command| *command != "help").collect();
    assert_eq!(commands.len(), 16);
    for command in commands {
        sandbox
            .run(&format!("{command} --help"))
            .exits(0)
            .says("Example")
            .says(&format!("\n  stallproof {command}"));
    }
    sandbox
        .sh("stallproof completions bash > c && bash -n c && cat c")
        .exits(0)
        .says("--stall-edges");
    sandbox.run("--version").exits(0).says(concat!(
        "stallproof ",
        env!("CARGO_PKG_VERSION"),
        "\nVerilator 5."
    ));
}

#[test]
fn a_terminal_gets_colour_and_progress_unless_told_not_to() {
    let sandbox = Sandbox::with(&["ring.sv"]);
    let on_terminal = |variables| {
        sandbox.sh(&format!("TERM=xterm {variables} script -qec 'stty cols 80; stallproof check ring.sv -G DEPTH=32' /dev/null")).out
    };
    let coloured = on_terminal("NO_COLOR=");
    assert!(
        coloured.contains("\x1b[32mproved") && coloured.contains("ring: measurement"),
        "{coloured}"
    );
    assert!(!on_terminal("NO_COLOR=1").contains("\x1b[32m"));
    let piped = sandbox.run("check ring.sv -G DEPTH=32");
    assert!(!piped.out.contains('\x1b') && piped.err.is_empty(), "{piped}");
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    for (arguments, code) in
        [("check slot.sv", 0), ("check slot.sv -D NEVER_READY --json", 1), ("completions zsh", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            sandbox.command(&format!("stallproof {arguments}")).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(code), &[][..]));
    }
    sandbox.run("check slot.sv > /dev/full").exits(3);
}
