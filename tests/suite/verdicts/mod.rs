//! Tables of blocks, each with the result that it must get.

mod bus;
mod contract;
mod corners;
mod flow;
mod payload;
mod stimulus;
mod streams;
mod transforms;

use crate::sandbox::{Ran, Sandbox};

/// Checks `FILE FLAGS` of `tests/rtl/FOLDER`, and compares the result with each of `wanted`:
///
/// - `ok`, `proved`, `passed`, `refused`, `failed` or the rule that must break,
/// - `proved with slang`, for RTL that an old Yosys cannot read,
/// - `given NAME`, `not given NAME`, `gap NAME` or `kind KIND`,
/// - `says TEXT`.
#[track_caller]
fn expect(folder: &str, arguments: &str, wanted: &[&str]) {
    let file = arguments.split(' ').next().unwrap();
    let sandbox = Sandbox::with(&[&format!("{folder}/{file}")]);
    let ran = sandbox.run(&format!("check --json {arguments}"));
    let note = |list: &str, name: &str| {
        ran.json()[list].as_array().unwrap().iter().find(|note| note["name"] == name).cloned()
    };
    for wanted in wanted {
        match wanted.split_once(' ').unwrap_or((wanted, "")) {
            ("ok", _) => _ = ran.exits(0),
            ("failed", _) => replays(&sandbox, ran.exits(1)),
            ("refused", _) => _ = ran.exits(2),
            ("says", text) => _ = ran.says(text),
            ("kind", kind) => assert_eq!(ran.json()["kind"], kind, "{ran}"),
            ("not", name) => {
                assert_eq!(note("given", name.trim_start_matches("given ")), None, "{ran}")
            }
            (list @ ("given" | "gap"), name) => {
                let note = note(if list == "gap" { "gaps" } else { list }, name)
                    .unwrap_or_else(|| panic!("no {wanted}: {ran}"));
                let is_stated = note["message"].as_str().unwrap().ends_with("(stated)");
                if list == "given" && !is_stated
                    || ["held_input", "status_in_motion"].contains(&name)
                {
                    let case = note["case"]
                        .as_str()
                        .unwrap_or_else(|| panic!("no case for {wanted}: {ran}"));
                    sandbox.run(&format!("replay '{case}'")).exits(1);
                }
            }
            ("proved", "with slang") => assert_eq!(ran.result_with_slang(), "proved", "{ran}"),
            (result, _) => {
                assert_eq!(ran.result(), result, "{ran}");
                if ran.code == Some(1) {
                    replays(&sandbox, &ran);
                }
            }
        }
    }
}

/// The case breaks the same rule on the same edge.
#[track_caller]
fn replays(sandbox: &Sandbox, ran: &Ran) {
    let found = &ran.json()["failure"];
    let again = &sandbox
        .sh(&format!("{} --json", found["replay"].as_str().unwrap()))
        .exits(1)
        .json()["failure"];
    assert_eq!((&again["rule"], &again["edge"]), (&found["rule"], &found["edge"]), "{ran}");
}

/// A test for each name, with one or more rows of `ARGUMENTS => [WANTED, …]`.
macro_rules! table {
    ($folder:literal; $($name:ident { $($arguments:literal => $wanted:expr,)* })*) => {$(
        #[test]
        fn $name() {
            $(super::expect($folder, $arguments, &$wanted);)*
        }
    )*};
}

use table;
