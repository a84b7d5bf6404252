//! Finds the handshakes on each side. Direction alone tells the side: an input named `valid` offers
//! items to the block, whatever its affixes say.

mod doubts;
mod no_ready;

use stallproof_sim::Direction;

pub use self::doubts::{doubt, doubt_of_bare_valid};
use self::doubts::{refuse_leftovers, unsettled};
use super::pool::Pool;
use crate::catalogue::{Refusable, refuse_as};
use crate::design::Role;
use crate::interface::flow::Flow;
use crate::interface::ids::MAX_STREAMS;
use crate::interface::name::{AFFIXES, DATA, Name, READING, WRITING};
use crate::interface::signal::Pin;
use crate::interface::stream::Side;

pub const VALID: &[&str] = &["valid", "vld", "val", "v"];
const READY: &[&str] = &["ready", "rdy", "yumi"];
const ENABLE: &[&str] = &["en", "enable", "ena", "req", "inc", "strobe", "stb"];
/// These are handshakes in some conventions and status in others, so they are the last resort.
const WEAK_VALID: &[&str] = &["stb", "strobe", "avail", "available", "req"];
const WEAK_READY: &[&str] = &["accept", "ack", "gnt", "grant", "take"];
const NOT_READY: &[&str] = &["stall", "busy", "wait", "waitrequest", "backpressure"];
/// A wide port with one of these is several streams. A wide `val` or `wr` is a bus.
const VECTORS: &[&str] =
    &["valid", "vld", "v", "ready", "rdy", "yumi", "req", "ack", "gnt", "grant"];
/// With one of these, as in `almost_full`, a flag is a status and no handshake.
pub const THRESHOLDS: &[&str] =
    &["almost", "prog", "half", "near", "nearly", "a", "aw", "ar", "al", "alm", "next", "pre"];
const FILLERS: &[&str] = &["and", "param", "then", "n", "not"];
pub const CREDIT: &[&str] = &["credit", "credits", "cred", "crd"];

/// The words that tell one side from the other.
struct Vocabulary {
    side: Side,
    noun: &'static str,
    input: Role,
    enable: Role,
    output: Role,
    input_words: [&'static [&'static str]; 2],
    output_words: [&'static [&'static str]; 2],
    verbs: &'static [&'static str],
    /// The FIFO flag that is this side's output, inverted.
    level: &'static str,
}

impl Vocabulary {
    /// The direction of this side's valid, and of what goes against its items.
    fn directions(&self) -> [Direction; 2] {
        match self.side {
            Side::Source => [Direction::Input, Direction::Output],
            Side::Sink => [Direction::Output, Direction::Input],
        }
    }
}

const SOURCE: Vocabulary = Vocabulary {
    side: Side::Source,
    noun: "input",
    input: Role::InValid,
    enable: Role::InEnable,
    output: Role::InReady,
    input_words: [VALID, WEAK_VALID],
    output_words: [READY, WEAK_READY],
    verbs: WRITING,
    level: "full",
};

const SINK: Vocabulary = Vocabulary {
    side: Side::Sink,
    noun: "output",
    input: Role::OutReady,
    enable: Role::OutEnable,
    output: Role::OutValid,
    input_words: [READY, WEAK_READY],
    output_words: [VALID, WEAK_VALID],
    verbs: READING,
    level: "empty",
};

/// How surely a name does a job, surest first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    ReadyValid,
    Fifo,
    Weak,
}

/// The two ports of a handshake. If they are wide, each bit is a stream.
#[derive(Clone, Copy)]
pub struct Handshake {
    pub flow: Flow,
    pub valid: Pin,
    pub ready: Option<Pin>,
    /// The one of them whose name the stream's other ports share.
    pub named: Pin,
}

impl Handshake {
    pub fn streams(&self) -> u32 {
        self.valid.signal.width
    }

    /// The handshake of stream `index` alone.
    pub fn part(self, index: u32) -> Self {
        let part = |pin: Pin| Pin { signal: pin.signal.part(index, self.streams()), ..pin };
        Self {
            valid: part(self.valid),
            ready: self.ready.map(part),
            named: part(self.named),
            ..self
        }
    }

    fn has(&self, pool: &Pool, words: &[&str]) -> bool {
        [self.valid].iter().chain(&self.ready).any(|pin| pool.names[pin.signal.port].has(words))
    }
}

/// The sources' handshakes, and the sinks'.
pub fn find(pool: &mut Pool) -> Refusable<(Vec<Handshake>, Vec<Handshake>)> {
    let found = [one_side(pool, &SOURCE)?, one_side(pool, &SINK)?];
    // Both are looked for before either is refused, so that one message settles both.
    let [Ok(sources), Ok(sinks)] = found else {
        if let Some(advice) = pool.placeholders {
            refuse_as!(NeedsParameters, "{advice}");
        }
        let (found, flags): (Vec<_>, Vec<_>) = found.into_iter().filter_map(Result::err).unzip();
        refuse_as!(
            NoHandshake,
            "{} has {}; if it takes a stream in and gives one out, name its ports with {}",
            pool.top,
            found.join(" and "),
            flags.join(", and with ")
        )
    };
    for (side, handshakes) in [(&SOURCE, &sources), (&SINK, &sinks)] {
        let streams: u32 = handshakes.iter().map(Handshake::streams).sum();
        if streams as usize > MAX_STREAMS {
            refuse_as!(
                TooLarge,
                "{} has {streams} {} streams, and the limit is {MAX_STREAMS}; check a smaller configuration",
                pool.top,
                side.noun
            );
        }
        refuse_leftovers(pool, side)?;
    }
    Ok((sources, sinks))
}

#[cfg(feature = "cli")]
pub fn has_both(pool: &Pool) -> bool {
    let has_pairs = |side| pairs(pool, side).is_ok_and(|(pairs, _)| !pairs.is_empty());
    let [inward, outward] = [&SOURCE, &SINK].map(|side| {
        let valids = no_ready::valids(pool, side).unwrap_or_default().into_iter();
        let valids = valids.chain(no_ready::stated(pool, side).into_iter().map(|it| it.valid));
        valids.map(|pin| pool.name(pin.signal.port)).collect::<Vec<_>>()
    });
    // Before a build, each port is tried in both directions, and must not be both valids.
    let has_two = inward.iter().any(|name| outward.iter().any(|other| other != name));
    match [&SOURCE, &SINK].map(has_pairs) {
        [true, true] => true,
        [true, false] => !outward.is_empty(),
        [false, true] => !inward.is_empty(),
        [false, false] => has_two,
    }
}

/// Whether a name could be a ready's, in any convention.
pub fn is_named_ready(name: &Name) -> bool {
    [READY, WEAK_READY, NOT_READY, CREDIT, &["full"]].iter().any(|words| name.has(words))
}

/// A handshake port's name without its handshake word: the `s_axis` of `s_axis_tvalid`.
pub fn stem(name: &Name) -> Name {
    let levels = &["full", "empty"];
    name.without(&[VALID, READY, ENABLE, WEAK_VALID, WEAK_READY, NOT_READY, FILLERS, levels])
}

/// The side's handshakes, or else what was found and the flags that would settle it.
type Found = Result<Vec<Handshake>, (String, String)>;

fn one_side(pool: &mut Pool, side: &Vocabulary) -> Refusable<Found> {
    let stated = no_ready::stated(pool, side);
    let mut found = with_ready(pool, side)?;
    // Under credits, a `full` or a `busy` beside them is only a status.
    let is_stated = pool.settings.ports.roles.contains_key(&Flow::ReadyValid.roles(side.side)[1]);
    let mut sure = found.clone().unwrap_or_default();
    sure.retain(|handshake| is_stated || handshake.has(pool, READY));
    let credits = no_ready::credits(pool, side, &sure)?;
    if !credits.is_empty() {
        found = Ok([sure, credits].concat());
    }
    if found.is_err() && !is_stated && pairs(pool, side)?.0.is_empty() {
        let lone = no_ready::lone_valid(pool, side)?.filter(|_| stated.is_empty());
        if lone.is_some() || !stated.is_empty() {
            found = Ok(lone.into_iter().collect());
        } else if let (Err((_, flags)), Some(flag)) =
            (&mut found, no_ready::flag_for_valids(pool, side)?)
        {
            *flags += &format!(" (or {flag} for streams with no ready)");
        }
    }
    for handshake in found.iter().flatten() {
        [handshake.valid]
            .iter()
            .chain(&handshake.ready)
            .for_each(|pin| pool.claim(pin.signal.port));
    }
    Ok(found.map(|found| [found, stated].concat()))
}

/// The handshakes that have a ready, or a FIFO's flag.
fn with_ready(pool: &Pool, side: &Vocabulary) -> Refusable<Found> {
    let (mut pairs, are_matched) = pairs(pool, side)?;
    let uses = |pin: Pin| pairs.iter().filter(|pair| pair.0 == pin || pair.1 == pin).count();
    let are_apart = pairs.iter().all(|&(input, output)| uses(input) == 1 && uses(output) == 1);
    if pairs.is_empty() || pairs.len() > 1 && !(are_matched && are_apart) {
        return Ok(Err(unsettled(pool, side, &pairs)));
    }
    // Stream 10 comes after stream 9.
    let numbered = |word: &String| (word.parse::<u64>().ok(), word.clone());
    pairs.sort_by_key(|(input, _)| {
        pool.names[input.signal.port].0.iter().map(numbered).collect::<Vec<_>>()
    });

    let (plain, enables) = (pool.given(side.input)?, pool.given(side.enable)?);
    let mut handshakes = Vec::new();
    for (input, output) in pairs {
        let [input_name, output_name] = [input, output].map(|pin| &pool.names[pin.signal.port]);
        let is_plain = input_name.has(side.input_words[0])
            || input_name.has(NOT_READY)
            || output_name.has(NOT_READY);
        let is_named_gated = input_name.has(&["yumi"])
            || output_name.has(&["then"])
            || is_enable(side, input_name)
            || !is_plain && output.inverted;
        let is_gated = enables.contains(&input) || is_named_gated && !plain.contains(&input);
        let flow = if is_gated { Flow::Enable } else { Flow::ReadyValid };
        let (valid, ready) =
            if side.side == Side::Source { (input, output) } else { (output, input) };
        handshakes.push(Handshake { flow, valid, ready: Some(ready), named: input });
    }
    Ok(Ok(handshakes))
}

/// Each input and output that may be a handshake, and whether their stems match too.
fn pairs(pool: &Pool, side: &Vocabulary) -> Refusable<(Vec<(Pin, Pin)>, bool)> {
    let given_inputs = [pool.given(side.input)?, pool.given(side.enable)?].concat();
    let given_outputs = pool.given(side.output)?;
    let is_as_wide = |(input, output): &(Pin, Pin)| input.signal.width == output.signal.width;
    if !given_inputs.is_empty() && !given_outputs.is_empty() {
        let pairs: Vec<_> =
            given_inputs.iter().copied().zip(given_outputs.iter().copied()).collect();
        if given_inputs.len() != given_outputs.len() || !pairs.iter().all(is_as_wide) {
            refuse_as!(
                BadFlag,
                "give one --port {} for each --port {} or {}, in matching order and as wide",
                side.output,
                side.input,
                side.enable
            );
        }
        return Ok((pairs, true));
    }

    let mut unmatched = None;
    let input_styles = [Style::ReadyValid, Style::Fifo, Style::Weak];
    for inputs in
        candidates(pool, &given_inputs, Direction::Input, |name| input(side, name), input_styles)
    {
        // Beside a write enable, `full` is the handshake. A `valid` or `ack` there only reports the
        // transfer.
        let is_fifo = inputs.iter().any(|pin| is_enable(side, &pool.names[pin.signal.port]));
        let mut styles = input_styles;
        styles.swap(0, is_fifo.into());
        let read = |name: &Name| output(side, name, is_fifo);
        for outputs in candidates(pool, &given_outputs, Direction::Output, read, styles) {
            let both =
                inputs.iter().flat_map(|&input| outputs.iter().map(move |&output| (input, output)));
            let mut pairs: Vec<_> = both
                .filter(|it| {
                    is_as_wide(it) && (!given_outputs.is_empty() || !is_shown_grant(pool, it))
                })
                .collect();
            let matched = matching_stems(pool, &pairs);
            if !matched.is_empty() && unmatched.is_none() {
                return Ok((matched, true));
            }
            pairs.retain(|(input, _)| !is_watched(pool, input));
            unmatched = unmatched.or((!pairs.is_empty()).then_some(pairs));
        }
    }
    Ok((unmatched.unwrap_or_default(), false))
}

/// Whether a grant is the payload of an output stream, as `out_grant` is beside `out_valid`. It then
/// shows under back-pressure too, and takes nothing.
fn is_shown_grant(pool: &Pool, (request, grant): &(Pin, Pin)) -> bool {
    let [request, grant] = [request, grant].map(|pin| &pool.names[pin.signal.port]);
    let mut valids = pool.ports.iter().zip(pool.names.iter());
    grant.has(&["gnt", "grant"])
        && valids.any(|(port, name)| {
            port.direction == Direction::Output
                && name.has(VALID)
                && grant.shared_words(name) > grant.shared_words(request)
        })
}

/// Whether a ready belongs to a stream that the block only watches, as a monitor does.
fn is_watched(pool: &Pool, ready: &Pin) -> bool {
    let named = |direction, words| {
        let ports = pool.ports.iter().zip(pool.names.iter());
        ports.filter(move |(port, name)| port.direction == direction && name.has(words))
    };
    let name = &pool.names[ready.signal.port];
    name.has(READY)
        && !stem(name).without(&[AFFIXES]).0.is_empty()
        && named(Direction::Input, VALID).any(|(_, valid)| stem(valid) == stem(name))
        && named(Direction::Output, READY).next().is_none()
}

fn matching_stems(pool: &Pool, pairs: &[(Pin, Pin)]) -> Vec<(Pin, Pin)> {
    let matching = |ignored: &[&str]| {
        let stem = |pin: &Pin| stem(&pool.names[pin.signal.port]).without(&[ignored]);
        pairs
            .iter()
            .copied()
            .filter(|(input, output)| stem(input) == stem(output))
            .collect::<Vec<_>>()
    };
    [&["i", "o"][..], AFFIXES]
        .into_iter()
        .map(matching)
        .find(|matched| !matched.is_empty())
        .unwrap_or_default()
}

/// The ports given, or else the unclaimed ones of each style.
fn candidates(
    pool: &Pool,
    given: &[Pin],
    direction: Direction,
    read: impl Fn(&Name) -> Option<(Style, bool)>,
    styles: [Style; 3],
) -> Vec<Vec<Pin>> {
    if !given.is_empty() {
        return vec![given.to_vec()];
    }
    let in_style = |wanted: Style| {
        let pins = pool.unclaimed(direction).filter_map(|port| {
            let name = &pool.names[port];
            let (style, is_negative) = read(name)?;
            let fits = pool.ports[port].width == 1 || name.has(VECTORS);
            let pin =
                Pin { signal: pool.whole(port), inverted: is_negative != name.is_active_low() };
            let is_other =
                name.is_control() || is_in_payload(pool, name) || is_about_credits(pool, name);
            // Half of a clock crossing signals by phases, which are no ready and valid.
            let has_phases = style == Style::Weak && name.has(&["async"]);
            (style == wanted && fits && !is_other && !has_phases).then_some(pin)
        });
        pins.collect::<Vec<_>>()
    };
    styles.map(in_style).into()
}

/// Chisel and SpinalHDL put a bundle's own `valid` under `bits` or `payload`, as in
/// `enq_bits_valid` beside `enq_valid`. Without that other port, it is a stream of its own.
fn is_in_payload(pool: &Pool, name: &Name) -> bool {
    let bundle = name.0.iter().skip(1).position(|word| word == "bits" || word == "payload");
    bundle.is_some_and(|words| {
        let is_its_valid = |other: &Name| other.has(VALID) && stem(other).0 == name.0[..=words];
        pool.names.iter().any(is_its_valid)
    })
}

/// `credit_stall` and `credit_valid` are no ready and no valid, unless credits are the payload.
fn is_about_credits(pool: &Pool, name: &Name) -> bool {
    let is_its_ready = |other: &Name| other.has(READY) && other.has(CREDIT);
    name.has(CREDIT) && !pool.names.iter().any(is_its_ready)
}

fn is_enable(side: &Vocabulary, name: &Name) -> bool {
    let ends_so = ENABLE.contains(&name.head()) || side.verbs.contains(&name.head());
    let is_other = [DATA, VALID, READY, &["clk", "clock"]].iter().any(|words| name.has(words));
    name.has(side.verbs) && ends_so && !is_other
}

/// The style in which a name is this side's input, and whether it means the opposite.
fn input(side: &Vocabulary, name: &Name) -> Option<(Style, bool)> {
    if is_enable(side, name) { Some((Style::Fifo, false)) } else { by_word(side.input_words, name) }
}

fn output(side: &Vocabulary, name: &Name, is_fifo: bool) -> Option<(Style, bool)> {
    if name.has(&[side.level]) && !name.has(THRESHOLDS) {
        Some((Style::Fifo, true))
    } else if is_fifo && name.has(READY) && name.has(side.verbs) {
        // Amaranth's `r_rdy` says that there is an item to read.
        Some((Style::ReadyValid, false))
    } else {
        by_word(side.output_words, name)
    }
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
