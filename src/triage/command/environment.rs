//! Takes out of a command's environment what would let it succeed without testing anything.

use std::process::Command;

/// The options with which `make` runs no recipe, or ignores one that fails.
const IDLE_LETTERS: [char; 6] = ['n', 't', 'q', 'i', 'v', 'h'];
const IDLE_OPTIONS: &[&str] = &[
    "--just-print",
    "--dry-run",
    "--recon",
    "--touch",
    "--question",
    "--ignore-errors",
    "--version",
    "--help",
];
/// The rest of the word is the argument of such an option.
const LETTERS_WITH_ARGUMENT: [char; 9] = ['C', 'E', 'f', 'I', 'j', 'l', 'o', 'O', 'W'];

pub fn keep_tests_running(command: &mut Command) {
    for name in ["MAKEFLAGS", "GNUMAKEFLAGS"] {
        if let Ok(flags) = std::env::var(name) {
            command.env(name, without_idle_options(&flags));
        }
    }
    // It turns off Python's `assert`.
    command.env_remove("PYTHONOPTIMIZE");
}

fn without_idle_options(flags: &str) -> String {
    let (options, variables) = flags.split_at(flags.find("-- ").unwrap_or(flags.len()));
    let kept = options.split(' ').enumerate().filter_map(|(index, word)| {
        // The first word needs no dash.
        let is_letters =
            !word.starts_with("--") && (word.starts_with('-') || index == 0 && !word.contains('='));
        if !is_letters {
            return (!IDLE_OPTIONS.contains(&word)).then(|| word.to_owned());
        }
        let (letters, rest) = word.split_at(word.find(LETTERS_WITH_ARGUMENT).unwrap_or(word.len()));
        Some(letters.replace(IDLE_LETTERS, "") + rest).filter(|word| word != "-")
    });
    kept.collect::<Vec<_>>().join(" ") + variables
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_idle_options_go() {
        for (flags, kept) in [
            ("-n", ""),
            ("ikn -j4 --dry-run -- SIM=-n", "k -j4 -- SIM=-n"),
            ("-tIinc --no-print-directory", "-Iinc --no-print-directory"),
            ("SIM=verilator -j 8", "SIM=verilator -j 8"),
        ] {
            assert_eq!(without_idle_options(flags), kept);
        }
    }
}
