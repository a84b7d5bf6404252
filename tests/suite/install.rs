//! The crate as others get it: installed, packaged, and as a dev-dependency.

mod wheel;

use crate::sandbox::{Sandbox, repo};

/// A git repository of this work tree, in `$OUTSIDE/source`.
fn with_source() -> Sandbox {
    let sandbox = Sandbox::with(&["ring.sv"]);
    let copy = "mkdir $OUTSIDE/source && git ls-files -z -co --exclude-standard | tar --null -T - --ignore-failed-read -c | tar -xC $OUTSIDE/source";
    sandbox.sh(&format!("cd '{}' && {copy} && cd $OUTSIDE/source && git init -q && git add -A && git commit -qm copy", repo("").display())).exits(0);
    sandbox
}

/// Builds quickly, and into a folder that the test can delete.
const CARGO: &str = "export CARGO_TARGET_DIR=$OUTSIDE/target CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=0";

#[test]
#[ignore = "builds the crate and its dependencies again, and needs maturin"]
fn an_installed_binary_outlives_its_sources() {
    let sandbox = with_source();
    let cargo = |script: &str| _ = sandbox.sh(&format!("{CARGO}; cd .. && {script}")).exits(0);
    cargo("cargo install --debug --locked --git file://$OUTSIDE/source --root from-git stallproof");
    cargo(
        "cd source && cargo package --workspace --no-verify && cd .. && mkdir crates && for crate in target/package/*.crate; do tar -xzf $crate -C crates; done",
    );
    cargo(
        "cargo install --debug --path crates/stallproof-[0-9]* --root from-crates --config \"patch.crates-io.stallproof-sim.path='$(echo $PWD/crates/stallproof-sim-*)'\" --config \"patch.crates-io.stallproof-support.path='$(echo $PWD/crates/stallproof-support-*)'\"",
    );
    cargo("cd source && maturin build --strip false --out ../dist");
    // Cargo keeps its own checkout of a git source.
    cargo(
        "for db in ${CARGO_HOME:-~/.cargo}/git/db/source-*; do git -C $db cat-file -e $(git -C source rev-parse HEAD) && rm -rf $db $db/../../checkouts/${db##*/}; done; rm -rf source crates target",
    );
    for root in ["from-git", "from-crates"] {
        let installed = |arguments| {
            sandbox.sh(&format!(
                "STALLPROOF_CACHE=../{root}/cache ../{root}/bin/stallproof {arguments}"
            ))
        };
        installed("demo").exits(0).says("class: pass");
        installed("check ring.sv").exits(0).says("proved");
    }
    wheel::works_without_rust(&sandbox.outside("dist"));
}

#[test]
#[ignore = "builds the crate and its dependencies again, and needs cargo-nextest"]
fn a_new_crate_needs_only_the_dev_dependency() {
    let sandbox = with_source();
    sandbox.write("Cargo.toml", "[package]\nname = 'user'\nedition = '2024'\n[dev-dependencies]\nstallproof = { path = '../source', default-features = false }\n");
    sandbox
        .write("stallproof.toml", "[design.small]\nsources = ['ring.sv']\nparameters.DEPTH = 2\n");
    sandbox.write(
        "src/lib.rs",
        "#[test] fn direct() { stallproof::Design::new(\"ring\").source(\"ring.sv\").assert_ok(); }\n\
         #[test] fn configured() { stallproof::Design::from_config(\"small\").assert_ok(); }\n",
    );
    let cargo = |arguments: &str| {
        sandbox.sh(&format!("{CARGO}; export STALLPROOF_CACHE=$OUTSIDE/cache; cargo {arguments}"))
    };
    // With no Verilator, so nothing can be compiling the bundled design.
    let built = sandbox.sh(&format!(
        "{CARGO}; cp ../source/Cargo.lock . && VERILATOR=/nowhere cargo test --no-run"
    ));
    for unwanted in ["rusqlite", "askama", "indicatif", "clap_complete", "clap_derive"] {
        assert!(!built.exits(0).err.contains(unwanted), "{built}");
    }
    cargo("test --lib").exits(0).says("2 passed");
    sandbox
        .sh(&format!("{CARGO}; env -u NEXTEST_PROFILE cargo nextest run"))
        .exits(0)
        .says("2 passed");
    sandbox.prepend("ring.sv", "`define TAKES_ONE_TOO_MANY");
    cargo("test --lib")
        .exits(101)
        .says("2 failed")
        .says("failed: hold broke on edge")
        .says("src/lib.rs:1:")
        .says("stallproof replay ");
}
