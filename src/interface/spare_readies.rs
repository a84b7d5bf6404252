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

pub struct SpareReady<'a> {
    pub stream: &'a Stream,
    pub signal: Signal,
    /// It is named as a ready, or as a part of this stream. Otherwise its name says nothing.
    pub is_named_so: bool,
}

impl Interface {
    /// The ports that go against the items of a stream with no ready, have one bit or are as wide as its valid, and
    /// have no job that the user gave or that their name shows.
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
            let is_ready = is_named_ready(&name);
            let fits = [1, self.ports[stream.valid.signal.port].width].contains(&signal.width)
                && !self.ignored.contains(&signal.port);
            let is_named_so = is_ready || is_of(&own) && !others.contains(&own);
            (fits && (is_ready || !has_job)).then_some(SpareReady { stream, signal, is_named_so })
        })
    }
}
