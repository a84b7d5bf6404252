//! Scans a command's output for errors, as a stream and in bounded memory.

mod excerpt;
mod findings;
mod plain;
mod rules;
mod signature;
#[cfg(test)]
mod tests;

use memchr::{memchr, memrchr};
use regex::RegexSet;
use stallproof_support::Result;

pub use excerpt::Excerpt;
pub use findings::{Failure, Findings, UNREAD_ERRORS};
pub use signature::normalise;

use crate::design::Regression;
use excerpt::bare;
use findings::{Line, Tally};
use plain::Plain;
use rules::{Meaning, Rule, Runner};

/// How much text is scanned at a time. A longer line is scanned in overlapping parts.
const BLOCK: usize = 256 << 10;
/// How much is held back after a block, for the lines that follow an error, and for the log's end.
const LOOKAHEAD: usize = 32 << 10;

/// The user's own regular expressions.
#[derive(Default)]
pub struct Patterns {
    fail: Option<RegexSet>,
    ignore: RegexSet,
    pass: RegexSet,
}

impl Patterns {
    pub fn new(regression: &Regression) -> Result<Self> {
        let [fail, ignore, pass] = regression.patterns()?;
        Ok(Self { fail: regression.fail_patterns.is_some().then_some(fail), ignore, pass })
    }

    /// Scans what a JUnit file captured of one test.
    pub fn scan_test(&self, output: &str, has_passed: bool) -> Findings {
        let mut scanner = Scanner::new(self);
        scanner.feed(output.as_bytes());
        scanner.finish_part(has_passed)
    }
}

pub struct Scanner<'a> {
    patterns: &'a Patterns,
    plain: Plain,
    /// What is not scanned yet. It starts at the start of a line.
    text: Vec<u8>,
    tally: Tally,
}

impl<'a> Scanner<'a> {
    pub fn new(patterns: &'a Patterns) -> Self {
        let mut tally = Tally::default();
        tally.findings.pass_lines = vec![false; patterns.pass.len()];
        Self { patterns, plain: Plain::default(), text: Vec::new(), tally }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(BLOCK) {
            self.plain.append(piece, &mut self.text);
            while self.text.len() >= BLOCK + LOOKAHEAD {
                if let Some(end) = memrchr(b'\n', &self.text[..BLOCK]) {
                    self.scan(end);
                    self.text.drain(..=end);
                } else {
                    self.scan(BLOCK);
                    // The dots keep `^` from matching in the middle of the line.
                    self.text.splice(..BLOCK - LOOKAHEAD, *b"... ");
                }
            }
        }
    }

    pub fn finish(self) -> Findings {
        self.finish_excusing(&[])
    }

    /// Finishes a part of a run's output. One that `has_passed` has its runner's verdict, though
    /// that is not in this part.
    pub fn finish_part(self, has_passed: bool) -> Findings {
        self.finish_excusing(if has_passed { &[Runner::Cocotb, Runner::VUnit] } else { &[] })
    }

    fn finish_excusing(mut self, runners: &[Runner]) -> Findings {
        self.scan(self.text.len());
        runners.iter().for_each(|&runner| self.tally.excuse(runner));
        let is_idle_make = rules::is_idle_make(&self.text);
        Findings { end: Excerpt::of_end(&self.text), is_idle_make, ..self.tally.finish() }
    }

    /// Judges the lines that start before byte `end`.
    fn scan(&mut self, end: usize) {
        let (block, mut start) = (&self.text[..end], 0);
        let findings = &mut self.tally.findings;
        findings.says_passed = findings.says_passed || rules::says_passed(block);
        let mut keyword = rules::next_keyword(block, 0);
        while start < end {
            let wants_every_line = self.patterns.fail.as_ref().is_some_and(|set| !set.is_empty())
                || self.tally.findings.pass_lines.contains(&false);
            if !wants_every_line {
                let Some(keyword) = keyword else { return };
                start += memrchr(b'\n', &block[start..keyword]).map_or(0, |newline| newline + 1);
            }
            let length = memchr(b'\n', &self.text[start..]);
            let stop = length.map_or(self.text.len(), |length| start + length);
            let has_keyword = keyword.is_some_and(|keyword| keyword < stop);
            if has_keyword {
                keyword = rules::next_keyword(block, stop.min(end));
            }
            let written = &self.text[start..stop];
            let line = Line { text: bare(written), after: &self.text[stop..] };
            let rule = has_keyword.then(|| Rule::of(line.text)).flatten();
            if rule.is_some() || wants_every_line {
                judge(self.patterns, written, line, rule, &mut self.tally);
            }
            start = stop + 1;
        }
    }
}

/// The user's patterns are tried on the line both with and without Questa's `# `.
fn judge(patterns: &Patterns, written: &[u8], line: Line, rule: Option<Rule>, tally: &mut Tally) {
    let forms = [Some(line.text), (written.len() != line.text.len()).then_some(written)];
    let forms = forms.map(|form| form.map(String::from_utf8_lossy));
    let matches =
        |set: &RegexSet| !set.is_empty() && forms.iter().flatten().any(|form| set.is_match(form));
    if matches(&patterns.pass) && !rules::is_search(line.text) {
        let seen = forms.iter().flatten().flat_map(|form| patterns.pass.matches(form));
        seen.for_each(|index| tally.findings.pass_lines[index] = true);
    }
    let is_own_error = patterns.fail.as_ref().is_some_and(matches);
    // `fail_patterns` replaces the rules about the design, not those about the machine.
    let rule = rule.filter(|rule| {
        use Meaning::*;
        patterns.fail.is_none()
            || matches!(
                rule.meaning(),
                Crash | Interrupted | NotFound | StepNotFound | DiskFull | Passed(_) | Skipped
            )
    });
    if !is_own_error && rule.is_none() {
        return;
    }
    let is_verdict = rule.is_some_and(|rule| matches!(rule.meaning(), Meaning::Passed(_)));
    if matches(&patterns.ignore) && (is_own_error || !is_verdict) {
        return rule.into_iter().for_each(|rule| tally.exempt(rule));
    }
    if is_own_error {
        tally.add_error(line);
    }
    rule.into_iter().for_each(|rule| tally.add(rule, line));
}

/// `text` as a log's lines are before they are scanned.
pub fn plain(text: &str) -> String {
    let mut plain = Vec::new();
    Plain::default().append(text.as_bytes(), &mut plain);
    String::from_utf8_lossy(&plain).into_owned()
}
