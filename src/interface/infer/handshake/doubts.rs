//! Words for handshakes that names do not settle, with the flags that would.

use stallproof_sim::Direction;
use stallproof_support::text::{list, quote};

use super::{
    Handshake, READY, SINK, SOURCE, VALID, Vocabulary, WEAK_READY, is_in_payload, matching_stems,
};
use crate::catalogue::{Refusable, refuse_as};
use crate::design::Role;
use crate::interface::block::Interface;
use crate::interface::infer::pool::Pool;
use crate::interface::name::Name;
use crate::interface::signal::Pin;
use crate::interface::stream::{Side, Stream};

/// What suggests that these are not all of the block's handshakes, or not the right ones.
pub fn doubt(
    pool: &Pool,
    sources: &[Handshake],
    sinks: &[Handshake],
    is_held: impl Fn(usize) -> bool,
) -> Option<String> {
    let uses_ready = sources.iter().chain(sinks).any(|handshake| handshake.has(pool, READY));
    let is_plain = |handshake: &&Handshake| handshake.flow.credits().is_none();
    let (sources, sinks) = (sources.iter().filter(is_plain), sinks.iter().filter(is_plain));
    let inward = sources.filter_map(|it| Some((&SOURCE, it, (it.valid, it.ready?))));
    let outward = sinks.filter_map(|it| Some((&SINK, it, (it.ready?, it.valid))));
    let weak = inward.chain(outward).find(|(side, handshake, pins)| {
        let has = |words| handshake.has(pool, words);
        let is_mixed = has(WEAK_READY) && has(VALID) && matching_stems(pool, &[*pins]).is_empty();
        (is_mixed || has(&["busy"]) && uses_ready)
            && !pool.settings.ports.roles.contains_key(&side.output)
    });
    if let Some((side, _, pins)) = weak {
        let (_, flags) = unsettled(pool, side, &[pins]);
        let [input, output] = [pins.0, pins.1].map(|pin| pool.name(pin.signal.port));
        let valid = quote(if side.side == Side::Source { input } else { output });
        return Some(format!(
            "`{input}` and `{output}` may not be a handshake; if the stream has no ready, pass --valid-alone {valid}, and otherwise {flags}"
        ));
    }
    let is_lone_valid = |name: &Name| {
        name.has(&["valid", "vld"]) && !name.is_control() && !is_in_payload(pool, name)
    };
    let lone = pool
        .unclaimed(Direction::Input)
        .find(|&port| is_held(port) && is_lone_valid(&pool.names[port]))?;
    let lone = pool.name(lone);
    Some(format!(
        "`{lone}` may be a stream with no ready; if it is, pass --valid-alone {}, and otherwise --tie {}",
        quote(lone),
        quote(format!("{lone}=0"))
    ))
}

/// A lone valid that no payload goes with may be a level or an event, and no stream at all.
pub fn doubt_of_bare_valid(pool: &Pool, interface: &Interface) -> Option<String> {
    let is_guessed = |it: &&Stream| it.ready.is_none() && pool.valid_alone.is_empty();
    let has_payload = interface.streams().any(|stream| !stream.fields.is_empty())
        || !interface.unpaired_inputs.is_empty()
        || !interface.possible_operands.is_empty();
    let guessed = interface.streams().filter(is_guessed).filter(|_| !has_payload);
    let valids: Vec<_> = guessed.map(|stream| interface.port_name(stream.valid.signal)).collect();
    (!valids.is_empty()).then(|| {
        format!(
            "it has no payload, so it may have no stream; if each edge of a valid is an item, pass --valid-alone {}",
            quote(valids.join(","))
        )
    })
}

/// What was found on a side, and the flags that would settle it.
pub fn unsettled(pool: &Pool, side: &Vocabulary, pairs: &[(Pin, Pin)]) -> (String, String) {
    let Vocabulary { noun, input, output, .. } = side;
    if pairs.is_empty() {
        return (
            format!("no {noun} handshake"),
            format!("--port {input}=PORT --port {output}=PORT"),
        );
    }
    let name = |pin: &Pin| pool.name(pin.signal.port);
    let setting = |role: &Role, pin: &Pin| {
        quote(format!("{role}={}{}", if pin.inverted { "!" } else { "" }, name(pin)))
    };
    let shown = pairs.iter().take(8);
    let names = list(shown.clone().map(|(a, b)| format!("{}/{}", name(a), name(b))));
    let flags =
        shown.map(|(a, b)| format!("--port {} --port {}", setting(input, a), setting(output, b)));
    (
        format!("{} possible {noun} handshakes ({names})", pairs.len()),
        flags.collect::<Vec<_>>().join(" or "),
    )
}

/// A stream that was left out would be held idle, and the block passed on the rest.
pub fn refuse_leftovers(pool: &Pool, side: &Vocabulary) -> Refusable<()> {
    let named = |direction, words: &'static [&str]| {
        let ports = pool.unclaimed(direction).filter(move |&port| pool.names[port].has(words));
        ports.map(|port| Pin { signal: pool.whole(port), inverted: false })
    };
    let both = named(Direction::Input, side.input_words[0]).flat_map(|input| {
        named(Direction::Output, side.output_words[0]).map(move |output| (input, output))
    });
    let both: Vec<_> =
        both.filter(|(input, _)| !is_in_payload(pool, &pool.names[input.signal.port])).collect();
    if let Some((input, output)) = matching_stems(pool, &both).first() {
        let (input, output) = (input.signal.port, output.signal.port);
        refuse_as!(
            SpareHandshake,
            "`{}` and `{}` of {} are a handshake that has no role; add {} {} to check that stream too, or --tie {} to leave it idle",
            pool.name(input),
            pool.name(output),
            pool.top,
            pool.flag(side.input, input),
            pool.flag(side.output, output),
            quote(format!("{}=0", pool.name(input)))
        );
    }
    Ok(())
}
