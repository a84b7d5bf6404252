fn main() -> std::process::ExitCode {
    stallproof::cli::main()
}
