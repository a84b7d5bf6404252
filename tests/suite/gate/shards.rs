//! A shard's red is never a pass.

use serde_json::json;

use crate::sandbox::Sandbox;

fn merged(sandbox: &Sandbox, host: &str, attempts: &[&str]) -> serde_json::Value {
    sandbox
        .plan(attempts)
        .run(&format!("regress --shard 1/1 --host-id {host} --out shard"))
        .exits(1);
    let ran = sandbox.run("merge shard --out merged --json");
    ran.exits(i32::from(ran.json()["frozen"] == false)).json()
}

#[test]
fn a_red_that_the_merging_host_cannot_repeat_is_the_environment() {
    let sandbox = Sandbox::planned("");
    let run = merged(&sandbox, "node", &["echo ERROR: no licence; false"]);
    assert_eq!((&run["class"], &run["owner_results"]), (&json!("environment"), &json!([true])));
    assert_eq!(run["first_error"], "ERROR: no licence");
    assert_eq!(sandbox.read(run["shard"]["log"].as_str().unwrap()), "ERROR: no licence\n");
    assert!(sandbox.read("merged/junit.xml").contains("<failure"));
    sandbox.run("freeze --design tb --reason no").exits(2).says("is environment");
    sandbox
        .write("r.json", run.to_string())
        .run("classify --record r.json")
        .exits(1)
        .says("environment");
    assert_eq!(merged(&sandbox, "node", &["false"; 4])["class"], "regression");
}

#[test]
fn a_red_on_the_merging_host_itself_is_its_first_attempt() {
    let sandbox = Sandbox::planned("");
    let run = merged(&sandbox, "ci-a", &["echo first; false"]);
    assert_eq!(
        (&run["class"], &run["owner_results"]),
        (&json!("flake_candidate"), &json!([false, true, true]))
    );
    assert_eq!(sandbox.read(run["attempts"][0]["log"].as_str().unwrap()), "first\n");
    sandbox.run("freeze --design tb --reason known").exits(0);
    assert_eq!(merged(&sandbox, "ci-a", &["echo first; false"])["frozen"], true);
}

#[test]
fn a_freeze_is_not_opened_from_a_shards_red_and_does_not_hide_it() {
    let sandbox = Sandbox::planned("");
    assert_eq!(merged(&sandbox, "node", &["exit 7", "exit 1"])["class"], "flake_candidate");
    let freeze = sandbox.run("freeze --design tb --reason known --json").exits(0).json();
    assert_eq!(freeze["signatures"], json!(["exit status 1"]));
    assert_eq!(merged(&sandbox, "node", &["exit 7", "exit 1"])["frozen"], false);
    assert_eq!(merged(&sandbox, "node", &["exit 1", "exit 1"])["frozen"], true);
}
