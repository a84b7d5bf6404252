//! Reads the members of request and response structs as the flat ports that they stand for.
//!
//! A struct's members all go one way, so a stream's valid and ready lie in two ports, as in
//! `slv_req_i.aw_valid` and `slv_resp_o.aw_ready`. Without the words for those ways, they share a stem.

use std::collections::HashSet;

use stallproof_sim::Port;

use crate::interface::name::Name;

const HANDSHAKE: &[&str] =
    &["valid", "vld", "ready", "rdy", "credit", "stall", "busy", "wait", "yumi", "gnt"];
const WAYS: &[&str] = &[
    "req", "reqs", "request", "resp", "resps", "rsp", "rsps", "response", "fwd", "forward", "bwd",
    "rev", "back", "i", "o",
];

/// The words of each port's name.
pub fn of(ports: &[Port]) -> Vec<Name> {
    let whole: Vec<_> = ports.iter().map(|port| Name::new(&port.name)).collect();
    let structs = ports.chunk_by(|a, b| owner(a) == owner(b)).flat_map(|members| {
        let holds_handshake =
            members.iter().filter_map(split).any(|(_, it)| Name::new(it).has(HANDSHAKE));
        let is_one_way = members.iter().all(|port| port.direction == members[0].direction);
        members.iter().map(move |port| split(port).filter(|_| holds_handshake && is_one_way))
    });
    let shorten = |(name, parts): (&Name, Option<(&str, &str)>)| match parts {
        Some((owner, member)) => {
            Name([Name::new(owner).without(&[WAYS]).0, Name::new(member).0].concat())
        }
        None => name.clone(),
    };
    let short: Vec<_> = whole.iter().zip(structs).map(shorten).collect();

    // The words may instead tell two streams apart, as in `req_i.valid` beside `resp_i.valid`.
    let mut distinct = HashSet::new();
    let mut changed =
        short.iter().zip(&whole).zip(ports).filter(|((short, whole), _)| short != whole);
    let stay_distinct =
        changed.all(|((name, _), port)| distinct.insert((&name.0, port.direction as u8)));
    if stay_distinct { short } else { whole }
}

fn split(port: &Port) -> Option<(&str, &str)> {
    port.name.split_once('.')
}

fn owner(port: &Port) -> Option<&str> {
    split(port).map(|(owner, _)| owner)
}
