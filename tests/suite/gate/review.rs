//! `--base`: a patch cannot clear itself.

use crate::sandbox::Sandbox;

/// On a branch, with a command that is green while `verdict` holds `true`.
fn on_branch() -> Sandbox {
    let sandbox = Sandbox::locked("oracle = ['props.py']\nregression.command = 'sh verdict'");
    sandbox
        .write("verdict", "true\n")
        .sh("git add -A && git commit -qm verdict && git checkout -qb patch")
        .exits(0);
    sandbox
}

#[test]
fn no_change_to_the_rules_passes_without_review() {
    for change in [
        "echo 'LIMIT = 9' > props.py",
        "echo >> slot.sv",
        "sed -i 's/^owner_host.*/&\\nreplay_budget = 9/' stallproof.toml",
        "echo \"waive = ['hold']\" >> stallproof.toml",
        "echo \"rtl = 'patch'\" >> stallproof.toml",
        "sed -i 's/sh verdict/true/' stallproof.toml",
        "sed -i 's/design.slot/design.renamed/' stallproof.toml",
    ] {
        let sandbox = on_branch();
        sandbox
            .sh(&format!(
                "{change} && stallproof lock && git commit -qam change && stallproof gate"
            ))
            .exits(0);
        let outcome = sandbox.run("gate --base main --design slot --json").exits(1).json();
        assert_eq!(
            (outcome["class"].as_str(), outcome["replay_budget"].as_u64()),
            (Some("oracle_tamper"), Some(3)),
            "{change}"
        );

        let digest = outcome["lock_digest"].as_str().unwrap();
        sandbox.run("gate --base main").exits(1).says(&format!("--accept-lock {digest}"));
        assert_eq!(
            sandbox.run(&format!("gate --base main --accept-lock {digest} --json")).exits(0).json()
                ["accepted_lock"],
            digest
        );
        sandbox.sh(&format!("echo >> props.py && stallproof lock && stallproof gate --base main --accept-lock {digest}")).exits(2).says("not what was reviewed");
    }
}

#[test]
fn a_red_patch_is_judged_by_the_bases_budget() {
    let sandbox = on_branch();
    sandbox.write("verdict", "false\n").edit(
        "stallproof.toml",
        "[gate]",
        "[gate]\nreplay_budget = 9",
    );
    let outcome = sandbox.run("gate --base main --json").exits(1).json();
    assert_eq!(
        (&outcome["class"], &outcome["owner_results"]),
        (&"regression".into(), &serde_json::json!([false, false, false]))
    );
}

#[test]
fn removing_the_design_or_moving_the_config_is_tampering() {
    let sandbox = on_branch();
    sandbox
        .write("stallproof.toml", "[gate]\nowner_host = 'ci-a'\n")
        .run("gate --base main")
        .exits(1)
        .says("the design was removed");

    let sandbox = on_branch();
    sandbox.sh("mkdir hw && git mv *.sv *.py stallproof.* hw && git commit -qm move && git branch -f main").exits(0);
    sandbox.sh("git mv hw/* . && echo >> props.py && stallproof lock && stallproof -C hw gate --base main").exits(1).says("oracle_tamper");
}

#[test]
fn a_branch_that_is_behind_passes_and_so_does_a_new_design() {
    let sandbox = on_branch();
    sandbox.sh("git checkout -q main && echo >> props.py && stallproof lock && git commit -qam newer && git checkout -q patch").exits(0);
    assert_eq!(sandbox.class("--base main"), "pass");
    sandbox.sh("printf \"[design.added]\\nsources = ['slot.sv']\\n\" >> stallproof.toml && stallproof lock").exits(0);
    let new: Vec<_> = sandbox
        .run("gate --base main --json")
        .exits(0)
        .lines()
        .iter()
        .map(|line| line["new"].clone())
        .collect();
    assert_eq!(new, [true, false]);
}

#[test]
fn the_patch_id_is_the_diff_and_nothing_else() {
    let sandbox = on_branch();
    let after = |script: &str| {
        sandbox.sh(&format!("{script} && stallproof gate --base main --json")).exits(0).json()["patch_id"].clone()
    };
    let empty = after("true");
    assert_eq!(after("touch -d 2001-01-01 verdict && touch stray.log"), empty);
    let edited = after("echo true >> verdict");
    assert_ne!(edited, empty);
    assert_eq!(after("git commit -qam edit"), edited);
    assert_eq!(after("git commit -q --amend -m other && git checkout -q --detach"), edited);
    assert_eq!(after("git worktree add -q ../tree HEAD && cd ../tree"), edited);
    assert_ne!(after("git rm -q vectors/a.txt"), edited);
}

#[test]
fn a_project_in_a_subfolder_reaches_the_files_above_it() {
    let sandbox = Sandbox::with(&["slot.sv"]);
    sandbox.write("common.sh", "true\n").write(
        "hw/ä b/stallproof.toml",
        "[design.slot]\nsources = ['../../slot.sv']\nregression.command = 'sh ../../common.sh'\n",
    );
    sandbox.sh("stallproof -C 'hw/ä b' lock && git init -q -b main && git add -A && git commit -qm first").exits(0);
    assert_eq!(sandbox.class("-C 'hw/ä b' --base main"), "pass");
    sandbox.sh("echo >> slot.sv && stallproof -C 'hw/ä b' lock").exits(0);
    assert_eq!(sandbox.class("-C 'hw/ä b' --base main"), "oracle_tamper");
}

#[test]
fn what_git_lacks_is_named() {
    let sandbox = on_branch();
    sandbox.run("gate --base mian").exits(2).says("--base mian").says("no such revision");
    sandbox.run("gate --base=--all").exits(2);
    sandbox.sh("git commit -q --allow-empty -m more && git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../shallow").exits(0);
    sandbox.run("-C ../shallow gate --base origin/main").exits(2).says("git fetch --unshallow");
    sandbox
        .sh("cd ../shallow && git fetch -q --unshallow && stallproof gate --base origin/main")
        .exits(0);
    sandbox
        .sh("rm -rf .git && stallproof gate --base main")
        .exits(2)
        .says("needs a git repository");
}
