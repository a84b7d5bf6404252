//! Finds the handshake on each side. Direction alone tells the side: an input named `valid` offers
//! items to the block, whatever its affixes say.

use stallproof_sim::Direction;
use stallproof_support::text::{list, quote};
use stallproof_support::{Result, refuse};

use super::{Pool, SUPPORTED};
use crate::design::Role;
use crate::interface::name::{AFFIXES, CONTROL, DATA, Name, READING, WRITING};
use crate::interface::{Handshake, Pin};

const VALID: &[&str] = &["valid", "vld", "val", "v"];
const READY: &[&str] = &["ready", "rdy", "yumi"];
const ENABLE: &[&str] = &["en", "enable", "ena", "req", "inc", "strobe", "stb"];
/// These are handshakes in some conventions and status in others, so they are the last resort.
const WEAK_VALID: &[&str] = &["stb", "strobe", "avail", "available", "req"];
const WEAK_READY: &[&str] = &["accept", "ack", "gnt", "grant", "take"];
const NOT_READY: &[&str] = &["stall", "busy", "wait", "waitrequest", "backpressure"];
/// With one of these, `full` or `empty` is only a warning.
const THRESHOLDS: &[&str] =
    &["almost", "prog", "half", "near", "nearly", "a", "aw", "ar", "al", "alm", "next", "pre"];
const FILLERS: &[&str] = &["and", "param", "then", "n", "not"];

/// The words that tell one side from the other.
struct Side {
    noun: &'static str,
    request: Role,
    enable: Role,
    flag: Role,
    request_words: [&'static [&'static str]; 2],
    flag_words: [&'static [&'static str]; 2],
    verbs: &'static [&'static str],
    /// The word for this side's flag being down.
    level: &'static str,
}

const INPUT: Side = Side {
    noun: "input",
    request: Role::InValid,
    enable: Role::InEnable,
    flag: Role::InReady,
    request_words: [VALID, WEAK_VALID],
    flag_words: [READY, WEAK_READY],
    verbs: WRITING,
    level: "full",
};

const OUTPUT: Side = Side {
    noun: "output",
    request: Role::OutReady,
    enable: Role::OutEnable,
    flag: Role::OutValid,
    request_words: [READY, WEAK_READY],
    flag_words: [VALID, WEAK_VALID],
    verbs: READING,
    level: "empty",
};

/// How surely a name does a job, surest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Style {
    ReadyValid,
    Fifo,
    Weak,
}

pub(super) fn both(pool: &mut Pool) -> Result<(Handshake, Handshake)> {
    // Both are looked for before either is refused, so that one message settles both.
    match (one(pool, &INPUT)?, one(pool, &OUTPUT)?) {
        (Ok(input), Ok(output)) => Ok((input, output)),
        (input, output) => {
            let (found, flags): (Vec<_>, Vec<_>) =
                [input.err(), output.err()].into_iter().flatten().unzip();
            refuse!(
                "{} has {}, and {SUPPORTED}; if it is one, name its ports with {}",
                pool.top,
                found.join(" and "),
                flags.join(", and with ")
            )
        }
    }
}

/// What the rest of a handshake port's name is, which the other ports of its stream share.
pub(super) fn stem(name: &Name) -> Name {
    name.without(&[
        VALID,
        READY,
        ENABLE,
        WEAK_VALID,
        WEAK_READY,
        NOT_READY,
        FILLERS,
        &["full", "empty"],
    ])
}

/// The side's handshake, or else what was found and the flags that would settle it.
fn one(pool: &mut Pool, side: &Side) -> Result<Result<Handshake, (String, String)>> {
    let enables = pool.given(side.enable)?;
    let given = [pool.given(side.request)?, enables.clone()].concat();
    if given.len() > 1 {
        refuse!("--port {} and --port {} are the same job; give one", side.request, side.enable);
    }
    let requests = candidates(
        pool,
        given,
        Direction::Input,
        |name| request(side, name),
        [Style::ReadyValid, Style::Fifo],
    );
    // Beside an enable, a port named `valid` or `ack` answers the transfer; the flag is what permits it.
    let is_fifo = requests.iter().any(|line| is_enable(side, &pool.names[line.port]));
    let order =
        if is_fifo { [Style::Fifo, Style::ReadyValid] } else { [Style::ReadyValid, Style::Fifo] };
    let flags =
        candidates(pool, pool.given(side.flag)?, Direction::Output, |name| flag(side, name), order);

    let mut pairs: Vec<_> = requests
        .iter()
        .flat_map(|&request| flags.iter().map(move |&flag| (request, flag)))
        .collect();
    for ignored in [&["i", "o"][..], AFFIXES] {
        let stem = |line: &Pin| stem(&pool.names[line.port]).without(&[ignored]);
        let matched: Vec<_> =
            pairs.iter().copied().filter(|(request, flag)| stem(request) == stem(flag)).collect();
        if !matched.is_empty() {
            pairs = matched;
            break;
        }
    }
    let wide = pairs
        .iter()
        .flat_map(|(request, flag)| [request.port, flag.port])
        .find(|&port| pool.ports[port].width > 1);
    if let Some(port) = wide {
        refuse!(
            "{} has {} {} streams in `{}`, and {SUPPORTED}",
            pool.top,
            pool.ports[port].width,
            side.noun,
            pool.name(port)
        );
    }
    let [(request, flag)] = pairs[..] else {
        return Ok(Err(unsettled(pool, side, &pairs)));
    };
    pool.free[request.port] = false;
    pool.free[flag.port] = false;

    let (request_name, flag_name) = (&pool.names[request.port], &pool.names[flag.port]);
    let is_plain = request_name.has(side.request_words[0])
        || request_name.has(NOT_READY)
        || flag_name.has(NOT_READY);
    let gated = !enables.is_empty()
        || request_name.has(&["yumi"])
        || flag_name.has(&["then"])
        || is_enable(side, request_name)
        || !is_plain && flag.inverted;
    Ok(Ok(Handshake { request, flag, gated }))
}

/// The ports given, or else the free ones in the first style that has any.
fn candidates(
    pool: &Pool,
    given: Vec<Pin>,
    direction: Direction,
    read: impl Fn(&Name) -> Option<(Style, bool)>,
    order: [Style; 2],
) -> Vec<Pin> {
    let in_style = |wanted: Style| {
        let ports = pool.free(direction).filter(|&port| !pool.names[port].has(CONTROL));
        let lines = ports.filter_map(|port| {
            let (style, is_negative) = read(&pool.names[port])?;
            // A wide `valid` is several streams; a wide `val` or `wr` is a bus.
            let is_line = pool.ports[port].width == 1
                || ["valid", "vld", "ready", "rdy", "v"].contains(&pool.names[port].head());
            (style == wanted && is_line)
                .then_some(Pin { port, inverted: is_negative != pool.names[port].is_active_low() })
        });
        lines.collect::<Vec<_>>()
    };
    let styles = order.into_iter().chain([Style::Weak]).map(in_style);
    [given].into_iter().chain(styles).find(|lines| !lines.is_empty()).unwrap_or_default()
}

fn is_enable(side: &Side, name: &Name) -> bool {
    let ends_so = ENABLE.contains(&name.head()) || side.verbs.contains(&name.head());
    name.has(side.verbs)
        && ends_so
        && !name.has(DATA)
        && !name.has(VALID)
        && !name.has(READY)
        && !name.has(&["clk", "clock"])
}

/// The style in which a name is this side's input, and whether it means the opposite.
fn request(side: &Side, name: &Name) -> Option<(Style, bool)> {
    if is_enable(side, name) {
        Some((Style::Fifo, false))
    } else {
        by_word(side.request_words, name)
    }
}

fn flag(side: &Side, name: &Name) -> Option<(Style, bool)> {
    let is_level = name.has(&[side.level]) && !name.has(THRESHOLDS);
    if is_level { Some((Style::Fifo, true)) } else { by_word(side.flag_words, name) }
}

fn by_word([strong, weak]: [&[&str]; 2], name: &Name) -> Option<(Style, bool)> {
    if name.has(strong) {
        Some((Style::ReadyValid, false))
    } else if strong == READY && name.has(NOT_READY) {
        Some((Style::Weak, true))
    } else {
        weak.contains(&name.head()).then_some((Style::Weak, false))
    }
}

fn unsettled(pool: &Pool, side: &Side, pairs: &[(Pin, Pin)]) -> (String, String) {
    let Side { noun, request, flag, .. } = side;
    if pairs.is_empty() {
        return (
            format!("no {noun} handshake"),
            format!("--port {request}=PORT --port {flag}=PORT"),
        );
    }
    let setting = |role: &Role, line: &Pin| {
        quote(format!("{role}={}{}", if line.inverted { "!" } else { "" }, pool.name(line.port)))
    };
    let flags = pairs
        .iter()
        .take(8)
        .map(|(a, b)| format!("--port {} --port {}", setting(request, a), setting(flag, b)));
    let names = list(
        pairs.iter().take(8).map(|(a, b)| format!("{}/{}", pool.name(a.port), pool.name(b.port))),
    );
    (
        format!("{} possible {noun} streams ({names})", pairs.len()),
        flags.collect::<Vec<_>>().join(" or "),
    )
}
