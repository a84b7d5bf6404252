//! Reads a port's name as a signal of AXI or APB.

use heck::ToSnakeCase;

use crate::interface::bus::{Channel, Part};

/// Words that give a direction or name a bundle, and so differ between the signals of one bus.
const FILLERS: &[&str] = &[
    "i", "o", "in", "out", "io", "req", "reqs", "resp", "resps", "rsp", "rsps", "request",
    "response", "mosi", "miso", "m2s", "s2m", "bits", "payload",
];
const REQUEST_SIDEBANDS: &[&str] = &["lock", "cache", "qos", "region", "atop"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Valid(Channel),
    Ready(Channel),
    Part(Channel, Part),
    /// AXI3's `wid`.
    WriteDataId,
    Select,
    Enable,
    Write,
    ApbReady,
    /// A signal of APB, with the first channel that it belongs to.
    ApbPart(Channel, Part),
}

impl Job {
    pub fn is_apb(self) -> bool {
        !matches!(self, Self::Valid(_) | Self::Ready(_) | Self::Part(..) | Self::WriteDataId)
    }

    /// Whether the manager drives it.
    pub fn is_from_manager(self) -> bool {
        match self {
            Self::Valid(channel) | Self::Part(channel, _) | Self::ApbPart(channel, _) => {
                channel.is_request()
            }
            Self::Ready(channel) => !channel.is_request(),
            Self::WriteDataId | Self::Select | Self::Enable | Self::Write => true,
            Self::ApbReady => false,
        }
    }
}

pub fn words(port: &str) -> Vec<String> {
    port.to_snake_case().split('_').map(String::from).collect()
}

/// The signal's job, and the words that name its bus.
pub fn read(port: &str) -> Option<(Job, Vec<String>)> {
    let mut words = words(port);
    words.retain(|word| word != "bits" && word != "payload");
    // A signal is one word, as `awaddr`, or two, as `aw_addr` and `aw.addr`.
    let spans = (0..words.len()).rev().flat_map(|start| [start..start + 2, start..start + 1]);
    let (job, span) = spans
        .into_iter()
        .find_map(|span| Some((job(&words.get(span.clone())?.concat())?, span)))?;
    words.drain(span);
    words.retain(|word| !FILLERS.contains(&word.as_str()));
    Some((job, words))
}

fn job(word: &str) -> Option<Job> {
    use Channel::*;
    let apb = match word {
        "psel" | "pselx" => Some(Job::Select),
        "penable" => Some(Job::Enable),
        "pwrite" => Some(Job::Write),
        "pready" => Some(Job::ApbReady),
        "paddr" => Some(Job::ApbPart(Aw, Part::Address)),
        "pprot" => Some(Job::ApbPart(Aw, Part::Prot)),
        "pwdata" => Some(Job::ApbPart(W, Part::Data)),
        "pstrb" | "pwstrb" => Some(Job::ApbPart(W, Part::Strobes)),
        "prdata" => Some(Job::ApbPart(R, Part::Data)),
        "pslverr" | "pslverror" => Some(Job::ApbPart(B, Part::Response)),
        _ => None,
    };
    let axi = |channel: Channel| {
        let part = match (channel, word.strip_prefix(&channel.label().to_lowercase())?) {
            (_, "valid") => return Some(Job::Valid(channel)),
            (_, "ready") => return Some(Job::Ready(channel)),
            (W, "id") => return Some(Job::WriteDataId),
            (_, "id") => Part::Id,
            (_, "user") => Part::Other,
            (Aw | Ar, "addr") => Part::Address,
            (Aw | Ar, "len") => Part::Length,
            (Aw | Ar, "size") => Part::Size,
            (Aw | Ar, "burst") => Part::Burst,
            (Aw | Ar, "prot") => Part::Prot,
            (Aw | Ar, rest) if REQUEST_SIDEBANDS.contains(&rest) => Part::Other,
            (W | R, "data") => Part::Data,
            (W | R, "last") => Part::Last,
            (W, "strb") => Part::Strobes,
            (B | R, "resp") => Part::Response,
            _ => return None,
        };
        Some(Job::Part(channel, part))
    };
    apb.or_else(|| Channel::ALL.into_iter().find_map(axi))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_job_and_its_bus() {
        let address = Job::Part(Channel::Aw, Part::Address);
        for (port, job, bus) in [
            ("S00_AXI_AWADDR", address, "s00 axi"),
            ("awaddr_i", address, ""),
            ("slv_req_i.aw.addr", address, "slv"),
            ("slv[1].aw_addr", address, "slv 1"),
            ("io_axi_aw_bits_addr", address, "axi"),
            ("slv_resp_o.b.resp", Job::Part(Channel::B, Part::Response), "slv"),
            ("M_APB_PSEL", Job::Select, "m apb"),
        ] {
            assert_eq!(read(port).map(|(job, bus)| (job, bus.join(" "))), Some((job, bus.into())));
        }
        assert_eq!(read("s_axis_tvalid"), None);
    }
}
