//! Lists the ports with no job that may be the ready of a stream which seems to have none.

use super::block::Interface;
use super::infer::{is_named_ready, stem};
use super::name::{CLEAR, DATA, LAST, Name, SELECT};
use super::signal::Signal;
use super::stream::{Side, Stream};

/// A port with one of these words does some other job than a ready's.
const OTHER_JOBS: &[&str] = &[
    "valid",
    "vld",
    "v",
    "stb",
    "strobe",
    "en",
    "enable",
    "ena",
    "ce",
    "first",
    "sop",
    "sof",
    "user",
    "keep",
    "strb",
    "id",
    "tag",
    "sync",
    "overflow",
    "ovf",
    "overrun",
    "underflow",
    "error",
    "err",
    "bad",
    "good",
    "drop",
    "dropped",
    "lost",
    "empty",
    "irq",
    "clk",
    "clock",
    "rst",
    "reset",
    "done",
    "lock",
    "locked",
];

/// These are too often something else to be taken for a handshake, but may well be one.
const BACK_PRESSURE: &[&str] = &["pause", "hold", "halt", "stop", "xoff", "xon", "bp"];

pub struct SpareReady<'a> {
    pub stream: &'a Stream,
    pub signal: Signal,
    /// It has one bit, or one for each bit of the valid. A wider one may be a struct with a ready inside.
    pub fits: bool,
    /// It is named as a ready, or as a part of this stream. Otherwise its name says nothing.
    pub is_named_so: bool,
}

impl Interface {
    /// The ports that go against the items of a stream with no ready, and have no job that the user
    /// gave or that their name shows.
    pub fn spare_readies<'a>(&'a self, stream: &'a Stream) -> impl Iterator<Item = SpareReady<'a>> {
        let name = |signal: Signal| Name::new(self.port_name(signal));
        let stem_of = |stream: &Stream| stem(&name(stream.valid.signal)).without(&[&["i", "o"]]);
        let (spare, others): (Vec<_>, _) = match stream.side {
            Side::Source => (self.other_outputs().collect(), &*self.sinks),
            Side::Sink => {
                let controls =
                    self.controls.iter().filter(|it| it.stated.is_none() && !it.is_flush);
                (controls.map(|control| control.signal).collect(), &*self.sources)
            }
        };
        let (own, others) = (stem_of(stream), others.iter().map(stem_of).collect::<Vec<_>>());
        spare.into_iter().filter_map(move |signal| {
            let name = name(signal);
            let is_of = |stem: &Name| !stem.0.is_empty() && name.0.starts_with(&stem.0);
            let has_job =
                [OTHER_JOBS, CLEAR, DATA, LAST, SELECT].iter().any(|words| name.has(words))
                    || name.is_control()
                    || !is_of(&own) && others.iter().any(is_of);
            let is_ready = is_named_ready(&name) || name.has(BACK_PRESSURE);
            let fits = [1, self.ports[stream.valid.signal.port].width].contains(&signal.width);
            let is_named_so = fits && (is_ready || is_of(&own) && !others.contains(&own));
            let is_spare = (is_ready || !has_job) && !self.ignored.contains(&signal.port);
            is_spare.then_some(SpareReady { stream, signal, fits, is_named_so })
        })
    }
}
