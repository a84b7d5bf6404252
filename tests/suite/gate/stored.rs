//! What earlier releases stored opens whole, and is written back under the same keys.

use serde_json::Value;

use super::regression::results;
use crate::sandbox::Sandbox;

/// Fails unless `now` has every key of `old`, at every depth, with the same value.
#[track_caller]
fn assert_keeps(now: &Value, old: &Value, at: &str) {
    match (now, old) {
        (Value::Object(now), Value::Object(old)) => {
            for (key, old) in old {
                let now = now.get(key).unwrap_or_else(|| panic!("{at} has lost its key `{key}`"));
                assert_keeps(now, old, &format!("{at}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(old)) if now.len() == old.len() => {
            now.iter().zip(old).for_each(|(now, old)| assert_keeps(now, old, at));
        }
        _ => assert_eq!(now, old, "{at}"),
    }
}

fn json(sandbox: &Sandbox, path: &str) -> Value {
    serde_json::from_str(&sandbox.read(path)).unwrap()
}

/// The id, body and hash of each row of one kind.
fn rows(sandbox: &Sandbox, kind: &str) -> Vec<(i64, Value, String)> {
    let database = rusqlite::Connection::open(sandbox.root.join("ledger.db")).unwrap();
    let mut select =
        database.prepare("SELECT id, body, hash FROM rows WHERE kind = ? ORDER BY id").unwrap();
    let rows = select.query_map([kind], |row| <(i64, String, String)>::try_from(row)).unwrap();
    rows.flatten().map(|(id, body, hash)| (id, body.parse().unwrap(), hash)).collect()
}

fn keys(object: &Value) -> impl Iterator<Item = &String> {
    object.as_object().unwrap().keys()
}

#[test]
fn the_lock_gives_the_same_hashes_and_the_ledger_grows_from_the_same_rows() {
    let sandbox = Sandbox::stored("0.1.0");
    let (lock, old) = (sandbox.read("stallproof.lock"), rows(&sandbox, "run"));
    let runs = sandbox.run("gate --ledger ledger.db --json").exits(0).lines();
    assert_eq!(runs.len(), 4);
    for (run, (_, old, _)) in runs.iter().zip(&old) {
        for key in ["design", "oracle_hash", "fixture_epoch", "locked", "lock_digest"] {
            assert_eq!(run[key], old[key], "{key}");
        }
    }
    assert_eq!(sandbox.read("stallproof.lock"), lock);
    assert_eq!(rows(&sandbox, "run")[..old.len()], old);
    sandbox.run("ledger --verify --ledger ledger.db").exits(0).says("17 rows, none edited");
}

#[test]
fn every_row_keeps_every_key() {
    let sandbox = Sandbox::stored("0.1.0");
    let read = sandbox.run("ledger --ledger ledger.db --json").exits(0).lines();
    let old = rows(&sandbox, "run");
    assert_eq!((read.len(), old.len()), (12, 12));
    for (read, (id, mut old, _)) in read.iter().zip(old) {
        old["row"] = id.into();
        assert_keeps(read, &old, &format!("row {id}"));
    }

    // The stored freeze runs out one day, so its keys are compared with those of a new one.
    sandbox.run("freeze --ledger ledger.db --lift 5");
    let opened = sandbox.run("freeze --ledger ledger.db --row 1 --reason again --json").json();
    sandbox.run(&format!("freeze --ledger ledger.db --lift {}", opened["id"])).exits(0);
    let [(_, old, _), (_, new, _)] = &rows(&sandbox, "freeze")[..] else { panic!() };
    assert!(keys(old).all(|key| new.get(key).is_some()), "{new}");
    assert_eq!(new["signatures"], old["signatures"]);
    let (_, lift, _) = &rows(&sandbox, "lift")[0];
    assert!(["freeze", "host_id", "time"].iter().all(|key| !lift[key].is_null()), "{lift}");
}

#[test]
fn every_record_has_the_class_that_it_had() {
    let sandbox = Sandbox::stored("0.1.0");
    for design in ["bench", "ring_DEPTH_2-f2071cd2", "ring_DEPTH_4-703998f1", "slot"] {
        let path = format!("gate/{design}.record.json");
        let now = sandbox.run(&format!("classify --record {path} --owner-host ci-a --json")).json();
        assert_keeps(&json(&sandbox, &path), &now, design);
    }
}

#[test]
fn the_regression_is_reported_and_resumed_without_a_run() {
    let sandbox = Sandbox::stored("0.1.0");
    let (manifest, mut lines) = (json(&sandbox, "night/night.json"), results(&sandbox, "night"));
    sandbox.run("report night").exits(0);
    let page = sandbox.read("night/report.html");
    for text in [
        "All 8 runs are green",
        "the licence server times out",
        "bench.attempt-1.log",
        "only sampled",
    ] {
        assert!(page.contains(text), "{text}");
    }

    // The stored freeze runs out one day. Until then this ends it, and its flakes are red again.
    sandbox.run(&format!("freeze --ledger ledger.db --lift {}", rows(&sandbox, "freeze")[0].0));
    lines.iter_mut().for_each(|line| line["frozen"] = false.into());
    sandbox.run("regress --seeds 2 --out night --resume --ledger ledger.db").exits(1);
    assert_keeps(&json(&sandbox, "night/night.json"), &manifest, "night.json");
    assert_keeps(&results(&sandbox, "night").into(), &lines.into(), "results.jsonl");
    assert_eq!(rows(&sandbox, "run").len(), 12);
}

#[test]
fn the_shards_merge() {
    for (release, green) in [("0.1.0", "8 green"), ("0.2.0-shards", "6 green")] {
        let sandbox = Sandbox::stored(release);
        sandbox.run("merge shard-1 shard-2 --out night --ledger ledger.db").exits(0).says(green);
        let measured = [results(&sandbox, "shard-1"), results(&sandbox, "shard-2")].concat();
        for (merged, measured) in results(&sandbox, "night").iter().zip(measured) {
            for key in ["design", "seed", "class", "verdict", "measured", "sweep", "time"] {
                assert_keeps(&merged[key], &measured[key], key);
            }
        }
    }
}

#[test]
fn a_lock_of_0_2_0_gives_the_same_hashes_and_asks_for_no_more_than_it_did() {
    let sandbox = Sandbox::stored("0.2.0");
    let (lock, old) = (sandbox.read("stallproof.lock"), rows(&sandbox, "run"));
    let gate = "touch ../fault && FAULT=$OUTSIDE/fault stallproof gate --ledger ledger.db --json";
    let runs = sandbox.sh(gate).exits(0).lines();
    assert_eq!((runs.len(), &runs[0]["frozen"]), (3, &true.into()));
    for (run, (_, old, _)) in runs.iter().zip(&old) {
        for key in ["design", "class", "oracle_hash", "fixture_epoch", "locked", "lock_digest"] {
            assert_eq!(run[key], old[key], "{key}");
        }
    }
    sandbox.run("ledger --verify --ledger ledger.db").exits(0).says("13 rows, none edited");

    // Only the ledger knows that this bench used to say that it passed.
    let quiet = "QUIET=1 stallproof gate --design bench --ledger";
    sandbox.sh(&format!("{quiet} ledger.db")).exits(1).says("no sign of a pass");
    sandbox.sh(&format!("{quiet} none")).exits(0);
    sandbox.sh("YOSYS=/nowhere stallproof gate --design stage --ledger none").exits(0);
    assert_eq!(sandbox.read("stallproof.lock"), lock);
}

#[test]
fn the_rows_records_case_and_night_of_0_2_0_open_whole() {
    let sandbox = Sandbox::stored("0.2.0");
    let read = sandbox.run("ledger --ledger ledger.db --json").exits(0).lines();
    assert_eq!(read.len(), 9);
    for (read, (id, mut old, _)) in read.iter().zip(rows(&sandbox, "run")) {
        old["row"] = id.into();
        assert_keeps(read, &old, &format!("row {id}"));
    }
    for design in ["bench", "folder", "stage"] {
        let path = format!("gate/{design}.record.json");
        let now = sandbox.run(&format!("classify --record {path} --owner-host ci-a --json")).json();
        assert_keeps(&json(&sandbox, &path), &now, design);
    }
    let replayed = sandbox.run("replay cases/stage.case.json --json");
    assert_eq!(
        (replayed.result(), &replayed.json()["failure"]["edge"]),
        ("hold".into(), &2.into())
    );
    sandbox.run("report night").exits(0);
    let page = sandbox.read("night/report.html");
    assert!(page.contains("All 6 runs are green") && page.contains("the licence server times out"));
}

#[test]
fn the_night_of_0_2_0_is_resumed_without_a_run() {
    let sandbox = Sandbox::stored("0.2.0-shards");
    let (manifest, lines) = (json(&sandbox, "night/night.json"), results(&sandbox, "night"));
    sandbox.run("regress -j1 --seeds 2 --ledger ledger.db --out night --resume").exits(0);
    assert_keeps(&json(&sandbox, "night/night.json"), &manifest, "night.json");
    assert_keeps(&results(&sandbox, "night").into(), &lines.into(), "results.jsonl");
    assert_eq!(rows(&sandbox, "run").len(), 6);
}
