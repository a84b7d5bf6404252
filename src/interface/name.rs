//! What a port's name says, in words that every naming convention shares.

use heck::ToSnakeCase;

/// Words that are written without a separator, as in `wvalid`, `aresetn` and `tdata`.
const ROOTS: &[&str] = &[
    "valid", "vld", "ready", "rdy", "data", "full", "empty", "clock", "clk", "reset", "rst",
    "last", "keep", "strb", "user", "dest", "flush", "clear", "stall",
];
const GLUED_AFTER: &[&str] = &["", "n", "ni", "b", "i", "o", "in", "out"];
const GLUED_BEFORE: &[&str] = &["sys", "not", "almost", "prog"];
const LOOKALIKES: &[&str] = &["first", "burst", "worst", "already", "preset", "install"];
const CONTRACTIONS: &[(&str, &str)] = &[
    ("din", "data in"),
    ("dout", "data out"),
    ("di", "data i"),
    ("do", "data o"),
    ("we", "wr en"),
    ("wen", "wr en"),
    ("wren", "wr en"),
    ("wrreq", "wr en"),
    ("winc", "wr en"),
    ("re", "rd en"),
    ("ren", "rd en"),
    ("rden", "rd en"),
    ("rdreq", "rd en"),
    ("rinc", "rd en"),
    ("ni", "n i"),
    ("no", "n o"),
    ("presetn", "p reset n"),
    ("preset", "p reset"),
    ("clrn", "clr n"),
];

/// These give a port's direction or its side, and nothing about its job.
pub const AFFIXES: &[&str] = &["i", "o", "in", "out", "input", "output"];
pub const WRITING: &[&str] = &["w", "wr", "write", "push", "enq", "enqueue", "put"];
pub const READING: &[&str] = &["r", "rd", "read", "pop", "deq", "dequeue", "get"];
pub const SIDES: &[&str] = &[
    "s",
    "m",
    "ins",
    "outs",
    "src",
    "dst",
    "source",
    "sink",
    "snk",
    "up",
    "down",
    "us",
    "ds",
    "slave",
    "master",
    "slv",
    "mst",
    "rx",
    "tx",
    "target",
    "init",
    "initiator",
    "sub",
    "mgr",
    "subordinate",
    "manager",
];
pub const DATA: &[&str] = &["data", "dat", "d", "q", "payload", "bits", "msg", "word"];
pub const ID: &[&str] = &["id", "tid", "idx", "index", "src", "source"];
pub const LAST: &[&str] = &["last", "eop", "eof", "endofpacket"];
pub const START: &[&str] = &["sop", "startofpacket", "first"];
pub const RESET: &[&str] = &["rst", "reset", "por", "arst", "srst"];
pub const CLEAR: &[&str] = &["clear", "clr", "aclr", "sclr"];
pub const SELECT: &[&str] = &["sel", "select", "selector", "selectors"];
/// An input with one of these in its name steers the block, and is neither payload nor handshake.
const CONTROL: &[&str] = &[
    "flush", "clear", "clr", "aclr", "sclr", "test", "testmode", "scan", "scanmode", "dft", "bist",
    "mbist", "cfg", "pause",
];

/// A name as lower-case words: `s_axis_TVALID` is `s axis valid`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(pub Vec<String>);

impl Name {
    pub fn new(port: &str) -> Self {
        // The `n` of `PRESETn` starts no word of its own with the `T`.
        let is_capitals =
            |stem: &str| stem.bytes().rev().take_while(u8::is_ascii_uppercase).count() > 1;
        let parts = port.split('_').map(|part| match part.strip_suffix('n') {
            Some(stem)
                if is_capitals(stem) && Self::new(stem).has(&["reset", "rst", "clr", "clear"]) =>
            {
                part.to_uppercase()
            }
            _ => part.to_owned(),
        });
        let snake = parts.collect::<Vec<_>>().join("_").to_snake_case();
        let chunks = snake.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        let spaced = chunks.map(String::from_utf8_lossy).collect::<Vec<_>>().join("_");
        let words =
            spaced.split('_').flat_map(unglue).filter(|word| !word.is_empty() && *word != "t");
        Self(words.map(String::from).collect())
    }

    pub fn has(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&word.as_str()))
    }

    pub fn without(&self, lists: &[&[&str]]) -> Self {
        Self(
            self.0
                .iter()
                .filter(|word| !lists.iter().any(|list| list.contains(&word.as_str())))
                .cloned()
                .collect(),
        )
    }

    /// Without the first use of each word of `stem`, so that `src_src` keeps one.
    pub fn without_stem(&self, stem: &Self) -> Self {
        let mut words = self.0.clone();
        for word in &stem.0 {
            if let Some(index) = words.iter().position(|other| other == word) {
                words.remove(index);
            }
        }
        Self(words)
    }

    /// The last word that is not an affix or a mark of polarity.
    pub fn head(&self) -> &str {
        let mut words = self.0.iter().map(String::as_str);
        words.rfind(|word| !AFFIXES.contains(word) && *word != "n").unwrap_or("")
    }

    /// How many words both names start with, as `s udp` in `s_udp_length` and `s_udp_hdr_valid`. A
    /// mere direction does not count.
    pub fn shared_words(&self, other: &Self) -> usize {
        let shared = self.0.iter().zip(&other.0).take_while(|(a, b)| a == b);
        shared.filter(|(word, _)| !["i", "o", "io"].contains(&word.as_str())).count()
    }

    pub fn is_control(&self) -> bool {
        self.has(CONTROL)
    }

    pub fn is_active_low(&self) -> bool {
        self.has(&["n", "not"])
    }
}

fn unglue(word: &str) -> Vec<&str> {
    if let Some((_, words)) = CONTRACTIONS.iter().find(|(short, _)| *short == word) {
        return words.split(' ').collect();
    }
    let can_lead = |before: &str| {
        before.len() <= 2
            || [GLUED_BEFORE, AFFIXES, WRITING, READING, SIDES]
                .iter()
                .any(|list| list.contains(&before))
    };
    for root in ROOTS.iter().filter(|_| !LOOKALIKES.contains(&word)) {
        if let Some((before, after)) = word.split_once(root)
            && can_lead(before)
            && GLUED_AFTER.contains(&after)
        {
            return [vec![before, root], unglue(after)].concat();
        }
    }
    vec![word]
}

#[cfg(test)]
mod tests {
    use super::Name;

    #[test]
    fn conventions_reduce_to_the_same_words() {
        for (port, words) in [
            ("S_AXIS_TVALID", "s axis valid"),
            ("s_axis.tdata", "s axis data"),
            ("wvalid_i", "w valid i"),
            ("aresetn", "a reset n"),
            ("PRESETn", "p reset n"),
            ("S_AXI_ARESETn", "s axi a reset n"),
            ("DATAIn", "data in"),
            ("rst_ni", "rst n i"),
            ("inReady", "in ready"),
            ("in0_vld", "in 0 vld"),
            ("dout", "data out"),
            ("in_first", "in first"),
        ] {
            assert_eq!(Name::new(port).0.join(" "), words);
        }
    }
}
