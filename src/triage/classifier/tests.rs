use super::*;

fn record(budget: u32, results: &str, host_b: Option<bool>) -> Record {
    Record {
        patch_id: "9f2c".into(),
        oracle_hash: "aa".into(),
        fixture_epoch: "bb".into(),
        seed: 1,
        host_id: "ci-a".into(),
        replay_budget: budget,
        locked: Locked { oracle_hash: "aa".into(), fixture_epoch: "bb".into() },
        property_failed: false,
        owner_results: results.chars().map(|mark| mark == 'T').collect(),
        host_b: host_b.map(|passed| HostB {
            host_id: "ci-b".into(),
            patch_id: "9f2c".into(),
            oracle_hash: "aa".into(),
            fixture_epoch: "bb".into(),
            seed: 1,
            passed,
            verilator: None,
        }),
        unreviewed: false,
        red_shard_host: None,
    }
}

/// Every record up to budget 4, with vectors up to one result too long.
fn every_record() -> impl Iterator<Item = (u32, String, Option<bool>)> {
    let vectors = |budget: u32| {
        (0..=budget + 1).flat_map(|length| {
            (0..1 << length).map(move |bits| {
                (0..length).map(|bit| ['F', 'T'][bits >> bit & 1]).collect::<String>()
            })
        })
    };
    (1..=4).flat_map(move |budget| {
        vectors(budget).flat_map(move |results| {
            [None, Some(false), Some(true)].map(|b| (budget, results.clone(), b))
        })
    })
}

#[test]
fn every_vector_up_to_budget_four() {
    const FLAKES: [&str; 11] =
        ["FT", "FFT", "FTF", "FTT", "FFFT", "FFTF", "FFTT", "FTFF", "FTFT", "FTTF", "FTTT"];
    for (budget, results, host_b) in every_record() {
        let is_complete = results.len() == budget as usize;
        let expected = match results.as_str() {
            "T" => Some(Class::Pass),
            _ if results.starts_with('T') || results.len() > budget as usize => None,
            "F" | "FF" | "FFF" | "FFFF" if is_complete && host_b == Some(true) => {
                Some(Class::Environment)
            }
            "F" | "FF" | "FFF" | "FFFF" if is_complete => Some(Class::Regression),
            mixed if is_complete && FLAKES.contains(&mixed) => Some(Class::FlakeCandidate),
            _ => Some(Class::ReplayIncomplete),
        };
        assert_eq!(
            classify(&record(budget, &results, host_b)).ok(),
            expected,
            "{budget} {results} {host_b:?}"
        );
    }
}

#[test]
fn no_results_outweigh_a_property_or_a_lock() {
    for (budget, results, host_b) in every_record() {
        let mut record = record(budget, &results, host_b);
        let Ok(class) = classify(&record) else { continue };
        record.unreviewed = true;
        assert_eq!(
            classify(&record),
            Ok(if class == Class::Pass { Class::OracleTamper } else { class })
        );
        record.property_failed = true;
        assert_eq!(classify(&record), Ok(Class::PropertyFail));
        record.locked.fixture_epoch = "other".into();
        assert_eq!(classify(&record), Ok(Class::FixtureDrift));
        record.locked.oracle_hash = "other".into();
        assert_eq!(classify(&record), Ok(Class::OracleTamper));
    }
}

#[test]
fn a_shards_red_changes_a_pass_and_nothing_else() {
    for (budget, results, host_b) in every_record() {
        let mut record = record(budget, &results, host_b);
        let Ok(class) = classify(&record) else { continue };
        for (host, instead) in [("node", Class::Environment), ("ci-a", Class::FlakeCandidate)] {
            record.red_shard_host = Some(host.into());
            assert_eq!(classify(&record), Ok(if class == Class::Pass { instead } else { class }));
        }
    }
}

#[test]
fn a_refusal_names_its_field() {
    type Spoil = fn(&mut Record);
    let spoilers: [(&str, Spoil); 15] = [
        ("patch_id", |record| record.patch_id.clear()),
        ("oracle_hash", |record| record.oracle_hash = " ".into()),
        ("fixture_epoch", |record| record.fixture_epoch.clear()),
        ("host_id", |record| record.host_id.clear()),
        ("locked.oracle_hash", |record| record.locked.oracle_hash.clear()),
        ("locked.fixture_epoch", |record| record.locked.fixture_epoch.clear()),
        ("replay_budget", |record| record.replay_budget = 0),
        ("replay_budget", |record| record.replay_budget = 1001),
        ("owner_results", |record| record.replay_budget = 2),
        ("host_b.host_id", |record| record.host_id = "ci-b".into()),
        ("host_b.host_id", |record| record.host_b.as_mut().unwrap().host_id.clear()),
        ("host_b.patch_id", |record| record.patch_id = "x".into()),
        ("host_b.oracle_hash", |record| record.oracle_hash = "x".into()),
        ("host_b.fixture_epoch", |record| record.fixture_epoch = "x".into()),
        ("host_b.seed", |record| record.seed = 2),
    ];
    for (field, spoil) in spoilers {
        let mut record = record(3, "FFF", Some(true));
        spoil(&mut record);
        let message = classify(&record).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{field} ")), "{field}: {message}");
    }
    assert!(classify(&record(1000, "F", None)).is_ok());
}

#[test]
fn only_a_flake_on_the_owner_host_may_be_frozen() {
    assert!(Class::FlakeCandidate.freeze_allowed("ci-a", Some("ci-a")));
    assert!(!Class::FlakeCandidate.freeze_allowed("ci-b", Some("ci-a")));
    assert!(!Class::FlakeCandidate.freeze_allowed("ci-a", None));
    for (budget, results, host_b) in every_record() {
        if let Ok(class) = classify(&record(budget, &results, host_b)) {
            assert_eq!(
                class.freeze_allowed("ci-a", Some("ci-a")),
                class.to_string() == "flake_candidate"
            );
        }
    }
}
