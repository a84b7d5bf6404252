//! The command, its replays, and host B.

use serde_json::json;

use crate::sandbox::{Sandbox, any_process_has, eventually};

/// A project whose command runs one line of `$OUTSIDE/plan` for each attempt, and then `true`.
pub fn scripted(keys: &str) -> Sandbox {
    let sandbox = Sandbox::locked(&format!(
        "fixtures = ['vectors']\nregression.command = 'sh attempt.sh'\n{keys}"
    ));
    let script = r#"junit() { echo "<testsuite>$1</testsuite>" > results.xml; }
        red() { junit "<testcase classname='$1' name='$2'><failure/></testcase>"; }
        green() { junit "<testcase name='any'/>"; }
        line=$(head -n 1 "$OUTSIDE/plan"); sed -i 1d "$OUTSIDE/plan"; eval "$line""#;
    sandbox
        .write("attempt.sh", script)
        .write("../plan", "")
        .sh("git add -A && git commit -qm script")
        .exits(0);
    sandbox
}

impl Sandbox {
    pub fn plan(&self, attempts: &[&str]) -> &Self {
        self.write("../plan", attempts.join("\n") + "\n")
    }
}

const JUNIT: &str = "regression.junit = 'results.xml'\nregression.properties = ['props.*']";

#[test]
fn a_really_random_design_is_a_flake_and_shows_which_patterns_flipped() {
    // Each instance tosses a coin from the kernel, and on tails loses a cycle, which is `timing`.
    let sandbox = Sandbox::locked("");
    let toss = "logic lucky;\n  int file, coin;\n  initial begin\n    file = $fopen(\"/dev/urandom\", \"r\");\n    coin = $fgetc(file);\n    $fclose(file);\n    lucky = coin[0] || $system(\"test -e $OUTSIDE/fair\") != 0;\n  end\n";
    sandbox.edit(
        "slot.sv",
        "wire has_room = !full || out_ready;",
        &format!("{toss}  wire has_room = !full || out_ready && lucky;"),
    );
    sandbox.edit("stallproof.toml", "[design.slot]", "replay_budget = 2\n[design.slot]\nmodel = 'elastic'\nstall_edges = 6\nregression.command = 'rm -f $OUTSIDE/$(cat $OUTSIDE/ends)'");
    sandbox.run("lock").exits(0);
    sandbox
        .write("../fair", "")
        .write("../ends", "nothing")
        .run("gate")
        .exits(1)
        .says("class: regression")
        .says("flipped   pattern ");
    sandbox
        .write("../ends", "fair")
        .run("gate")
        .exits(1)
        .says("class: flake_candidate")
        .says("✗ ✓")
        .says("flipped   rule timing, pattern ");
}

#[test]
fn a_coin_toss_is_sooner_or_later_a_flake_and_never_anything_else_red() {
    let sandbox =
        Sandbox::locked("regression.command = 'test $(od -An -N1 -tu1 /dev/urandom) -lt 128'");
    sandbox.edit("stallproof.toml", "[gate]", "[gate]\nreplay_budget = 8");
    eventually("a flake", || match sandbox.class("").as_str() {
        "flake_candidate" => true,
        other => {
            assert!(["pass", "regression"].contains(&other));
            false
        }
    });
}

#[test]
fn the_junit_file_decides_as_well_as_the_exit_status() {
    let sandbox = scripted(JUNIT);
    let signatures = |attempt: &str| {
        let outcome = sandbox.plan(&[attempt; 3]).run("gate --json").json();
        (
            outcome["class"].as_str().unwrap().to_owned(),
            outcome["attempts"][0]["signatures"].clone(),
        )
    };
    // A green file from an earlier run is lying about.
    sandbox.write("results.xml", "<testsuite><testcase name='old'/></testsuite>");
    for (attempt, class, signature) in [
        ("green", "pass", json!([])),
        ("red tb slow", "regression", json!(["test tb.slow"])),
        ("red props order", "property_fail", json!(["test props.order"])),
        ("green; exit 4", "regression", json!(["exit status 4"])),
        ("junit ''", "regression", json!(["no test ran"])),
        ("true", "regression", json!(["no JUnit file"])),
    ] {
        assert_eq!(signatures(attempt), (class.to_owned(), signature), "{attempt}");
    }
    assert_eq!(
        sandbox.plan(&["red tb slow", "red props order", "green"]).class(""),
        "property_fail"
    );
    sandbox.plan(&["echo '<html/>' > results.xml"]).run("gate").exits(2).says("not a JUnit file");
    sandbox.plan(&["truncate -s 257M results.xml"]).run("gate").exits(2).says("limit of 256 MiB");
    let seeded = |seed| format!("junit \"<property name='random_seed' value='{seed}'/>\"");
    sandbox.plan(&[&seeded(1), &seeded(2)]).run("gate").exits(2).says("different seeds");
}

#[test]
fn each_attempt_has_the_seed_and_its_own_log() {
    let sandbox = scripted("");
    sandbox
        .plan(&["echo $STALLPROOF_SEED $COCOTB_RANDOM_SEED $RANDOM_SEED; false", "echo second >&2"])
        .run("gate --seed 77")
        .exits(1);
    assert_eq!(sandbox.read("stallproof-out/slot.attempt-1.log"), "77 77 77\n");
    assert_eq!(sandbox.read("stallproof-out/slot.attempt-2.log"), "second\n");
}

#[test]
fn a_make_rule_that_leaves_its_target_behind_is_a_regression() {
    for (clean, outside_git) in [("", false), ("", true), ("regression.clean = 'rm -f sim'", false)]
    {
        let sandbox = Sandbox::locked(&format!("regression.command = 'make'\n{clean}"));
        sandbox.write("Makefile", "sim:\n\ttouch sim; false\n").write(".gitignore", "sim\n");
        sandbox.sh(if outside_git { "rm -rf .git" } else { "touch sim" }).exits(0);
        assert_eq!(sandbox.class(""), "regression", "{clean} {outside_git}");
    }
}

#[test]
fn a_command_that_edits_a_pinned_file_is_refused() {
    let sandbox = scripted("regression.clean = 'true'");
    sandbox
        .plan(&["echo >> vectors/a.txt; false"])
        .run("gate")
        .exits(2)
        .says("vectors/a.txt changed while the gate ran");
}

#[test]
fn a_time_limit_or_a_signal_ends_the_whole_process_group() {
    let sandbox = scripted("regression.timeout = 0.5");
    let marker = sandbox.outside("sleeper").display().to_string();
    let sleeper = format!("sh -c 'sleep 999; :' {marker} & wait");
    sandbox.plan(&[sleeper.as_str(); 3]).run("gate").exits(1).says("failing   timeout");
    eventually("no sleeper is left", || !any_process_has(&marker));

    let sandbox = scripted("");
    let mut gate = sandbox.plan(&[&format!("pwd > $OUTSIDE/copy; {sleeper}")]).spawn("gate");
    eventually("the sleeper starts", || any_process_has(&marker));
    sandbox.sh(&format!("kill -INT {}", gate.id())).exits(0);
    assert!(!gate.wait().unwrap().success());
    eventually("neither it nor the copy is left", || {
        !any_process_has(&marker) && !std::path::Path::new(sandbox.read("../copy").trim()).exists()
    });
}

/// A project whose command is red wherever `$BROKEN_HOST` is, with a second checkout as host B.
fn two_hosts(probe: &str) -> Sandbox {
    let sandbox = Sandbox::locked("regression.command = 'test -z \"$BROKEN_HOST\"'");
    sandbox.edit("stallproof.toml", "[gate]", "[gate]\nprobe_command = 'sh on-host-b.sh'");
    sandbox.write("on-host-b.sh", format!("echo Welcome; cd \"$OUTSIDE/b\" && git fetch -q && git checkout -q \"$STALLPROOF_COMMIT\" && {probe}\n"));
    sandbox.sh("git add -A && git commit -qm probe && git clone -q . ../b && git checkout -qb patch && echo >> vectors/a.txt && git commit -qam patch").exits(0);
    sandbox
}

#[test]
fn host_b_tells_the_environment_from_a_regression() {
    const PROBE: &str = "stallproof probe --host-id ci-b --ledger none \"$@\"";
    let gate = |probe: &str| two_hosts(probe).sh("BROKEN_HOST=1 stallproof gate --base main");
    gate(&format!("BROKEN_HOST= {PROBE}"))
        .exits(1)
        .says("class: environment")
        .says("✗ ✗ ✗  on ci-a, Verilator 5.")
        .says("✓  on ci-b, Verilator 5.");
    gate(PROBE).exits(1).says("class: regression").says("✗  on ci-b");
    for (probe, note) in [
        ("false".to_owned(), "gave no answer"),
        (format!("echo >> slot.sv; BROKEN_HOST= {PROBE}"), "gave no answer"),
        (format!("BROKEN_HOST= {PROBE} | sed 's/\"seed\":1/\"seed\":2/'"), "host_b.seed differs"),
        (format!("BROKEN_HOST= {}", PROBE.replace("ci-b", "ci-a")), "host_b.host_id"),
    ] {
        gate(&probe)
            .exits(1)
            .says("class: regression")
            .says("host B counts as not asked")
            .says(note);
    }
}

#[test]
fn host_b_is_asked_only_after_every_attempt_and_has_no_ledger() {
    let sandbox = scripted("");
    sandbox.edit(
        "stallproof.toml",
        "[gate]",
        "[gate]\nprobe_command = 'wc -l < $OUTSIDE/plan >> $OUTSIDE/asked; :'",
    );
    assert_eq!(sandbox.class(""), "pass");
    assert_eq!(sandbox.plan(&["false"; 3]).class(""), "regression");
    assert_eq!(sandbox.read("../asked"), "0\n");
    sandbox.run("probe --design slot --patch-id a --oracle-hash b --fixture-epoch c --seed 1 --ledger l.db").exits(2).says("possible values: none");
}
