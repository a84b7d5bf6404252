//! Finds the sources that carry responses to a transform's own requests.

use super::block::Interface;
use super::ids::{SinkId, SourceId};
use super::name::{AFFIXES, Name, SIDES};
use super::stream::Stream;

const REQUEST: &[&str] = &["req", "request", "cmd", "command"];
const RESPONSE: &[&str] = &["rsp", "resp", "response", "reply"];

impl Interface {
    /// The sink that a source is named after, as `mem_rsp_valid` is after `mem_req_valid`.
    pub fn named_request(&self, source: SourceId) -> Option<SinkId> {
        let subject = |stream: &Stream, role| {
            let name = Name::new(self.port_name(stream.valid.signal));
            let is_single = !stream.has_packets() && name.has(role);
            is_single.then(|| (name.without(&[role, AFFIXES, SIDES]), stream.valid.signal.low))
        };
        let wanted = subject(&self.sources[source], RESPONSE)?;
        self.sinks.ids().find(|&sink| subject(&self.sinks[sink], REQUEST).as_ref() == Some(&wanted))
    }

    /// Lets every source send whenever it likes.
    pub fn allow_unasked_responses(&mut self) {
        self.sources.iter_mut().for_each(|source| source.answers = None);
    }

    /// The valid of each source that answers requests, with the valid of those requests.
    pub fn responses(&self) -> impl Iterator<Item = [String; 2]> {
        let pairs = self.sources.iter().filter_map(|it| Some([it, &self.sinks[it.answers?]]));
        pairs.map(|streams| streams.map(|it| self.name(it.valid.signal)))
    }
}
