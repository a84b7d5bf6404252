//! What simulators, test runners and shells print, and what each line means.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Captures, Regex, RegexBuilder, RegexSet, RegexSetBuilder};

/// A test runner that logs errors of its own, and then says whether they were expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    Cocotb,
    VUnit,
    Osvvm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// It may quote an error, but is none.
    Harmless,
    /// An error that no runner can excuse.
    Error,
    /// An `Error` whose text may be on the next line.
    ErrorHeading,
    /// An error that the runner's own passing verdict excuses.
    Logged(Runner),
    /// It follows `count` error lines, or one, so it is no error if those were exempt.
    Echo,
    /// The runner's verdict on a test or a run, in which it skipped `count` tests.
    Passed(Runner),
    /// The runner's verdict on `test`.
    Failed(Runner),
    /// A `test` that failed under a runner with no error lines of its own, or no test at all.
    Failure,
    /// A summary that has failures, and `count` skipped tests.
    FailingSummary,
    /// `count` tests were skipped.
    Skipped,
    SimulationEnd,
    /// A recipe of `make` failed with `how`, though a pipe may hide that from the exit status.
    FailedStep,
    /// A process died, and `how` says of what.
    Crash,
    Interrupted,
    NotFound,
    /// A recipe of `make` stopped because a program was not found.
    StepNotFound,
    DiskFull,
}

use Meaning::*;
use Runner::*;

macro_rules! cocotb {
    ($message:literal) => {
        // The source line is there unless the log has the reduced format.
        concat!(r"cocotb\.regression +(\S+:\d+ +in \S+ +)?", $message)
    };
}

macro_rules! osvvm {
    ($message:literal) => {
        // The error count and the time come first in some versions.
        concat!(r"%% +([\d.]+ +)*([a-z]+ +)?", $message)
    };
}

macro_rules! make {
    ($message:literal) => {
        concat!(r"^g?make(\[\d+\])?: ", $message)
    };
}

/// A search, as `make` or `set -x` echoes it.
const GREP: &str = r#"(^|[\s!|(])[ef]?grep +[-"']"#;

/// The first rule that matches decides. One with no `^` also finds an error after a `$write`.
pub const RULES: &[(Meaning, &str)] = &[
    // The machine and the shell
    (DiskFull, r"No space left on device|Disk quota exceeded"),
    (NotFound, r"^\S+: \d+: (exec: |eval: )?[^:]+: not found$"),
    (NotFound, r"^[^:]+: ([^:]+: ){0,2}[Cc]ommand not found\.?$"),
    (NotFound, r"^(g?make(\[\d+\])?|\S*env): [^\s:*]+: No such file or directory$"),
    (NotFound, r"^\S+: (\d+|line \d+): [^\s:]+: Permission denied$"),
    (NotFound, r"^timeout: failed to run command "),
    (NotFound, r"\*\*\* Unable to locate command |^ERROR: \S+ executable not found!"),
    (StepNotFound, make!(r"\*\*\* \[.*\] Error 127$")),
    (Interrupted, make!(r"\*\*\* \[.*\] (Terminated|Interrupt|Hangup|Error (129|130|143))$")),
    (Crash, make!(r"\*\*\* \[.*\] (?<how>Error 13\d|[A-DF-Z][a-z ]+[a-z])( \(core dumped\))?$")),
    // A good run of a CPU's bench may print `Bus error` or `Illegal instruction`.
    (Crash, r"(^|: line \d+: +\d+ )(?<how>Segmentation fault|Aborted)( +\(core dumped\)|$|  )"),
    (Crash, r"^(?<how>[A-Z][a-z ]+) \(core dumped\)$"),
    (Crash, r"^(?<how>Killed)$"),
    (Harmless, make!(r"\*\*\* No rule to make target .\w*clean")),
    (FailedStep, make!(r"\*\*\* (\[.*\] )?(?<how>Error \d+$|No rule to make target|No targets)")),
    // Messages of a lower severity, and source lines that a compiler echoes
    (Harmless, r"^(UVM_INFO|UVM_WARNING|\*\* Warning|\s*\d+ \| )"),
    (Harmless, GREP),
    // A bench's count of nothing
    (Harmless, r"^\W*(ERROR|Error|Failure|FAIL|(TEST )?FAILED|MISMATCH) *[:=] *(0|none)($|, \D)"),
    // Under VHDL-93, this is how a VUnit test passes.
    (Logged(VUnit), r"(\(report failure\)|Failure):.* Stopping simulation with status 0$"),
    // Icarus
    (Error, r"(ERROR|FATAL): [^:]+:\d+:"),
    // Under cocotb, a line from Python can cut Icarus's first word in two.
    (Error, r"^(R?RO|O)?R: \S+\.s?vh?:\d+:|^ERROR +[\d.]+[a-z]+ +[A-Z]+ "),
    // Verilator
    (Error, r"%(Error|Fatal)(-\w+)?: "),
    // GHDL
    (Error, r"\S*:@\w+:\((psl )?(assertion|report) (error|failure)\)"),
    (Error, r"\(report note\): *(ERROR:|TEST FAILED)|: cannot find entity or |GHDL Bug occurred"),
    (Echo, r"^\S+:error: (assertion|report|simulation) failed$"),
    (Error, r"^\S+:error: |^\S+\.vhdl?:\d+:\d+: |simulation stopped @\w+ by --stop-delta"),
    // UVM
    (Echo, r"^\s*UVM_(ERROR|FATAL)( [Cc]ount)? *[:=]? *(?<count>\d+)$"),
    (Error, r"UVM_(ERROR|FATAL)(\(\w+\))?( .*\(\d+\))? @|^UVM_(ERROR|FATAL)(\(\w+\))?:? +[^\s:]"),
    // Questa, ModelSim and NVC
    (Error, r"\*\* (Error|Fatal|Failure)( \([^)]*\))?:|^Error loading design"),
    // VCS
    (ErrorHeading, r#"(Error|Fatal): "[^"]+", \d+:|^(Error|Fatal)-\[[\w-]+\]"#),
    (Error, r#""[^"]+", \d+: .*: started at \S+ failed at "#),
    // Xcelium and Incisive
    (ErrorHeading, r"\w+: \*F,[A-Z]"),
    (Error, r"\w+(\(64\))?: \*[EF],[A-Z]"),
    // xsim, and a bench's own lines
    (Error, r"^(Error|Fatal|Failure):|^\s*(ERROR|FATAL|FATAL_ERROR):"),
    (
        Error,
        r"^\s*(\[ *\d[^\]]*\] *)?(ERROR:|ERROR at |\[(ERROR|FAIL|FAILED)\]|FAIL:|MISMATCH[: ])",
    ),
    (Error, r"^AssertionError(:|$)|^\S+: Unable to open input file\.$"),
    // Compilers
    (Error, r"^[^:]+:\d+:(\d+:)? ?(syntax error|(fatal )?error:)"),
    // cocotb and pyuvm
    (Passed(Cocotb), cocotb!(r"[^:]+ (passed|xfailed)(:|$)")),
    (Failed(Cocotb), cocotb!(r"(?<test>[^:\s][^:]*) failed(:|$)")),
    (Failed(Cocotb), cocotb!(r"Failed to initialize (test )?(?<test>[^\s!]+)")),
    (Logged(Cocotb), r"^\s*[-\d.]+[a-z]+ +(ERROR|CRITICAL) "),
    (FailingSummary, r"\*\* TESTS=\d+ PASS=\d+ FAIL=[1-9]\d* SKIP=(?<count>\d+)"),
    (Passed(Cocotb), r"\*\* TESTS=\d+ PASS=[1-9]\d* FAIL=0 SKIP=(?<count>\d+)"),
    (Passed(Cocotb), r"\*\* TESTS=\d+ PASS=0 FAIL=0 SKIP=(?<count>\d+) XFAIL=[1-9]"),
    (Failure, r"TESTS=\d+ PASS=0 FAIL=0 SKIP=(?<count>\d+)"),
    (Failure, r"No tests (were discovered($| in any)|left after filtering)"),
    // VUnit
    (Logged(VUnit), r"^\s*[\d.]+ [a-z]+ - .* - +(ERROR|FAILURE) - "),
    (Passed(VUnit), r"^pass \(P=\d|^All passed!"),
    (Failed(VUnit), r"^fail \(P=[^)]*\) (?<test>.+?)( \(\d[^()]*\))?$"),
    (Skipped, r"^skip (?<count>\d+) of \d+$"),
    (FailingSummary, r"^(Some failed!|Compile failed)"),
    (Failure, r"^No tests were run!"),
    // OSVVM
    (Logged(Osvvm), osvvm!(r"Alert +(ERROR|FAILURE)")),
    (Passed(Osvvm), osvvm!(r"DONE +(PASSED|NOCHECKS)")),
    (Failed(Osvvm), osvvm!(r"DONE +(FAILED|TIMEOUT) +(?<test>\S+)")),
    (FailingSummary, r"^(Build|Analyze|Simulate)Error: "),
    (SimulationEnd, r"simulation (finished|stopped) @|^End time: |(STOP|FINISH) called"),
    // pytest, which often runs cocotb, and the verdicts of UVVM and of benches
    (Failure, r"^FAILED (?<test>\S+::\S+)"),
    (FailingSummary, r"^(=+ )?(\d+ \w+, )*\d+ (failed|rerun)(, \d+ \w+)* in [\d.]+s"),
    (Failure, r"^(=+ )?no tests ran in "),
    (FailingSummary, r">> Simulation FAILED|^\W*TEST FAILED|^\W*(FAILED|Test failed)[!. *=-]*$"),
    // A bench's own wording. These come last, since the first would hide any rule below it.
    (Harmless, r"(?i)\b(echo|printf|expect\w*|inject\w*|should|info|warning|pass\W+fail)\b"),
    (FailingSummary, r"(?i)\d (tests? )?pass(ed)?\W+[1-9]\d* (tests? )?fail(ed|ures?)?\b"),
    (
        FailingSummary,
        r"(^\W*|\d[ ,;|/]+)(FAIL|FAILED|[Ff]ailed|Failures) *[:=] *[1-9]\d*($|[ ,;|])",
    ),
    (Harmless, r"(?i)\b(0|no|none)( \w+)? fail|fail\w* *[:=]? *0($|[ ,;|])|ERROR: *0$"),
    (
        Echo,
        r"(?i)(^\W*|(finished|completed|ended|done|failed) with )(?<count>[1-9]\d*) (errors?|failures?|mismatches|(tests? )?failed)\W*$",
    ),
    (
        Error,
        r"^\s*(\[[^\]]*\]|@? *[\d.]+ ?([munpf]?s)?:?|\*+) *(ERROR|FATAL|FAIL|FAILED|MISMATCH)[:!]",
    ),
    (Error, r"(?i:(\b|_)(test|tb|sim|result|status|check|vector|case|assert)).*[ :.]FAIL(ED)?\W*$"),
    (Error, r"^\W*(FAIL(ED)? +\w|TIMEOUT\W*$|[Tt]est \S+ failed\W*$)"),
];

/// Every line that matters to a rule has one of these, and a search for them alone is many times
/// quicker than the rules are.
const KEYWORDS: &str = concat!(
    r"rror|RROR|Fatal|FATAL|fail|Fail|FAIL|CRITICAL|\*E,|\*F,|\*\*\* |\.vhdl?:\d+:\d+: ",
    r"|passed|pass \(|skip |DONE |o tests|rerun|simulation [fs]|End time|P called|H called",
    r"|MISMATCH|mismatches|TIMEOUT|denied|Unable to o|cannot find e|GHDL Bug",
    r"|not found|No s[pu]|quota|Segmentation|Aborted|dumped|Killed|\n(R?O)?R: ",
);

static KEYWORD: LazyLock<Regex> = LazyLock::new(|| compile(KEYWORDS));
static ANY_RULE: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = RULES.iter().map(|(_, pattern)| pattern);
    RegexSetBuilder::new(patterns).unicode(false).build().expect("the rules are valid")
});
static EACH_RULE: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// A pattern of this program's, for text in any encoding.
pub fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid")
}

/// Where the first keyword at or after `start` has its last byte.
pub fn next_keyword(text: &[u8], start: usize) -> Option<usize> {
    KEYWORD.find_at(text, start).map(|keyword| keyword.end() - 1)
}

/// Whether a line is a search, which quotes the words that it looks for.
pub fn is_search(line: &[u8]) -> bool {
    static SEARCH: LazyLock<Regex> = LazyLock::new(|| compile(GREP));
    SEARCH.is_match(line)
}

/// Whether a line of `text` has one of the words with which benches say that they passed.
pub fn says_passed(text: &[u8]) -> bool {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| compile(r"\b(PASS|PASSED|[Pp]assed|SUCCESS)\b"));
    WORD.is_match(text)
        && text.split(|&byte| byte == b'\n').any(|line| WORD.is_match(line) && !is_search(line))
}

/// Whether an error line only says that an earlier one has ended the run.
pub fn is_aftermath(line: &[u8]) -> bool {
    static STOP: LazyLock<Regex> = LazyLock::new(|| {
        compile(r"Verilog \$stop$|%Error: Exiting due to |Stopping simulation with status")
    });
    STOP.is_match(line)
}

/// Whether a whole log says only that `make` had nothing to do.
pub fn is_idle_make(log: &[u8]) -> bool {
    let idle = r"\A(\s*make(\[\d+\])?: (Entering .*|Leaving .*|.+ is up to date\.|Nothing to be done .*))+\s*\z";
    let says = |words: &str| memchr::memmem::find(log, words.as_bytes()).is_some();
    log.starts_with(b"make")
        && (says("is up to date") || says("Nothing to be done"))
        && compile(idle).is_match(log)
}

/// An index into [`RULES`].
#[derive(Clone, Copy)]
pub struct Rule(pub usize);

impl Rule {
    pub fn of(line: &[u8]) -> Option<Self> {
        ANY_RULE.matches(line).iter().next().map(Self)
    }

    pub fn meaning(self) -> Meaning {
        RULES[self.0].0
    }

    pub fn captures(self, line: &[u8]) -> Option<Captures<'_>> {
        EACH_RULE[self.0].get_or_init(|| compile(RULES[self.0].1)).captures(line)
    }
}
