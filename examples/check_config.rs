//! Checks the named designs of the nearest `stallproof.toml`: `cargo run --example check_config -- fifo`.

fn main() -> Result<(), stallproof::Error> {
    for name in std::env::args().skip(1) {
        println!("{}", stallproof::Design::from_config(&name).check()?);
    }
    Ok(())
}
