fn main() {
    cxx_build::bridge("src/bridge.rs")
        .include("cpp")
        .std("c++17")
        .warnings(true)
        .compile("stallproof-bridge");
    println!("cargo::rerun-if-changed=src/bridge.rs");
    println!("cargo::rerun-if-changed=cpp/model.h");
}
