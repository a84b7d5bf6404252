//! Runs the manual. Its Rust examples are doc tests, and this is the rest:
//!
//! - A `console` block is run. Each line that it shows must be printed, with `…` for anything, and
//!   a command must exit 0 unless it ends in `# exits N`.
//! - A block whose first line is a comment with a file's name is written to that file.
//! - In any other block, each `stallproof` command must at least be one that the parser takes.

use std::fs;

use regex::Regex;

use crate::sandbox::{Sandbox, repo};

fn follow(page: &str) {
    let text = fs::read_to_string(repo(page)).unwrap();
    run_examples(&text);
    check_links(page, &text);
}

fn run_examples(text: &str) {
    let sandbox = Sandbox::new();
    sandbox
        .sh(&format!("cp -r '{}' . && git init -q -b main", repo("examples").display()))
        .exits(0);
    sandbox.sh(&format!("mkdir docs && cp -r '{}' docs", repo("docs/rtl").display())).exits(0);
    let (file, command) = (
        Regex::new(r"(?m)\A(?:#!.*\n)?# (\S+\.\w+)$").unwrap(),
        Regex::new(r"(?m)\bstallproof [a-z][^\n#]*?(?: -- .*| #.*|$)").unwrap(),
    );

    for block in Regex::new(r"(?ms)^```(\w*)\n(.*?)^```").unwrap().captures_iter(text) {
        let (_, [language, body]) = block.extract();
        if let Some(named) = file.captures(body) {
            sandbox.write(&named[1], body).sh(&format!("chmod +x {}", &named[1])).exits(0);
        }
        match language {
            "console" => {
                format!("\n{body}").split("\n$ ").skip(1).for_each(|step| run(&sandbox, step))
            }
            "sh" | "yaml" => {
                for found in command.find_iter(body) {
                    let words =
                        found.as_str().split(" -- ").next().unwrap().split(" #").next().unwrap();
                    sandbox.sh(&format!("{words} --help")).exits(0);
                }
            }
            _ => {}
        }
    }
}

/// Each link leads to a file, and to a heading there if it names one.
fn check_links(page: &str, text: &str) {
    for link in Regex::new(r"\]\(([^)#:]*)#?([^):]*)\)").unwrap().captures_iter(text) {
        let (whole, [file, anchor]) = link.extract();
        let target = if file.is_empty() { repo(page) } else { repo(page).with_file_name(file) };
        assert!(target.exists(), "{page} links to {file}");
        let text = fs::read_to_string(target).unwrap_or_default().to_lowercase();
        let mut headings = text.lines().filter_map(|line| line.split_once("## "));
        let is_target = |heading: &str| {
            heading
                .replace(' ', "-")
                .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
                == anchor
        };
        assert!(anchor.is_empty() || headings.any(|(_, it)| is_target(it)), "{page} has {whole}");
    }
}

fn run(sandbox: &Sandbox, step: &str) {
    let (script, shown) = step.split_once('\n').unwrap_or((step, ""));
    let ran = sandbox.sh(script);
    ran.exits(script.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap()));
    for line in shown.lines() {
        let pattern = Regex::new(&regex::escape(line.trim()).replace('…', ".*")).unwrap();
        assert!(
            pattern.is_match(&ran.out) || pattern.is_match(&ran.err),
            "nothing says `{line}`: {ran}"
        );
    }
}

#[test]
fn every_page_does_what_it_says() {
    follow("README.md");
    for page in fs::read_dir(repo("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
    {
        if page.ends_with(".md") {
            follow(&format!("docs/{page}"));
        }
    }
}

#[test]
fn the_commands_of_the_0_2_0_manual_still_work() {
    let manual = fs::read_to_string(repo("tests/stored/0.2.0-manual.md")).unwrap();
    manual.split("\n## ").for_each(run_examples);
}
