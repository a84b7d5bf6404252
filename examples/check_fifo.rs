//! Checks a FIFO at several depths. Run it from the package's root: `cargo run --example check_fifo`.

fn main() -> Result<(), stallproof::Error> {
    for depth in [2, 16, 64] {
        let fifo = stallproof::Design::new("fifo").source("examples/fifo.sv");
        println!("{}", fifo.parameter("DEPTH", depth).capacity(depth).check()?);
    }
    Ok(())
}
