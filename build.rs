//! Compiles the bundled buffer with Verilator, and links it in for `stallproof demo`.

use std::env::var_os;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if var_os("CARGO_FEATURE_CLI").is_none() {
        return;
    }
    let directory = |variable| PathBuf::from(var_os(variable).expect("cargo sets it"));
    let sources = stallproof_sim::Sources {
        root: directory("CARGO_MANIFEST_DIR").join("rtl"),
        files: vec!["elastic_buffer.sv".into()],
        ..Default::default()
    };
    if let Err(error) = stallproof_sim::link(&sources, &directory("OUT_DIR")) {
        println!("cargo::error={}", error.to_string().replace('\n', " "));
    }
}
