//! Finds the streams that have no ready: those with credits, and those with valid alone.

use stallproof_support::text::{list, quote};

use super::{
    CREDIT, Handshake, VALID, Vocabulary, is_about_credits, is_enable, is_in_payload, stem,
};
use crate::catalogue::{Refusable, refuse_as};
use crate::design::FirstCredits;
use crate::interface::flow::{Credits, Flow};
use crate::interface::infer::pool::Pool;
use crate::interface::name::{AFFIXES, Name};
use crate::interface::signal::Pin;
use crate::interface::stream::Side;

/// A port with no partner is a valid only if its name ends with one of these.
const LONE_VALID: &[&str] = &["valid", "vld", "v", "val", "stb", "strobe", "dv"];
/// These may follow the word for a credit, as in `credit_return`. `credit_count` is something else.
const RETURNS: &[&str] = &[
    "return", "ret", "rtn", "valid", "vld", "v", "pulse", "inc", "incr", "back", "grant",
    "release", "free",
];

/// Beside a `credit_valid`, one of these tells how many come.
const NUMBER: &[&str] = &["count", "cnt", "num", "amount", "value"];

/// The streams that `--valid-alone` names on this side.
pub fn stated(pool: &Pool, side: &Vocabulary) -> Vec<Handshake> {
    let [direction, _] = side.directions();
    let pins =
        pool.valid_alone.iter().filter(|it| pool.ports[it.signal.port].direction == direction);
    pins.copied().map(alone).collect()
}

fn alone(valid: Pin) -> Handshake {
    Handshake { flow: Flow::ValidAlone(None), valid, ready: None, named: valid }
}

/// The ports that were given as this side's valids, or else the spare ones that are named so.
pub fn valids(pool: &Pool, side: &Vocabulary) -> Refusable<Vec<Pin>> {
    let given = pool.given(Flow::ReadyValid.roles(side.side)[0])?;
    if !given.is_empty() {
        return Ok(given);
    }
    let is_valid = |port: &usize| {
        let name = &pool.names[*port];
        let is_vector = ["valid", "vld", "v"].contains(&name.head());
        LONE_VALID.contains(&name.head())
            && (pool.ports[*port].width == 1 || is_vector)
            && !name.is_control()
            && !name.has(CREDIT)
            && !is_in_payload(pool, name)
    };
    Ok(pool.unclaimed(side.directions()[0]).filter(is_valid).map(|port| pool.pin(port)).collect())
}

/// The side's one spare valid, unless it is several streams into the block. Those may well be meant
/// to come together, or never to, so only the user can call them independent.
pub fn lone_valid(pool: &Pool, side: &Vocabulary) -> Refusable<Option<Handshake>> {
    Ok(match valids(pool, side)?[..] {
        [valid] if valid.signal.width == 1 || side.side == Side::Sink => Some(alone(valid)),
        _ => None,
    })
}

/// The flag that would make streams of the spare valids, if there are any.
pub fn flag_for_valids(pool: &Pool, side: &Vocabulary) -> Refusable<Option<String>> {
    let names: Vec<_> = valids(pool, side)?.iter().map(|pin| pool.name(pin.signal.port)).collect();
    Ok((!names.is_empty()).then(|| format!("--valid-alone {}", quote(names.join(",")))))
}

fn is_credit(pool: &Pool, name: &Name) -> bool {
    is_about_credits(pool, name)
        && (CREDIT.contains(&name.head()) || RETURNS.contains(&name.head()))
}

/// The streams with credits. Beside the streams in `others`, a credit must share its valid's stem.
pub fn credits(pool: &Pool, side: &Vocabulary, others: &[Handshake]) -> Refusable<Vec<Handshake>> {
    // A probe counts them.
    let flow = Flow::Credit(Credits { count: 0, batch: 1, first: FirstCredits::Held });
    let ([valid_role, role], [direction, against]) = (flow.roles(side.side), side.directions());
    let given = pool.given(role)?;
    let named = pool.unclaimed(against).filter(|&port| is_credit(pool, &pool.names[port]));
    let credits =
        if given.is_empty() { named.map(|port| pool.pin(port)).collect() } else { given.clone() };
    let mut valids = valids(pool, side)?;
    valids.retain(|valid| others.iter().all(|other| other.valid != *valid));
    if valids.is_empty() && others.is_empty() {
        let enables = pool
            .unclaimed(direction)
            .filter(|&port| pool.ports[port].width == 1 && is_enable(side, &pool.names[port]));
        valids.extend(enables.map(|port| pool.pin(port)));
    }

    let stem_of =
        |pin: &Pin| stem(&pool.names[pin.signal.port]).without(&[CREDIT, RETURNS, AFFIXES]);
    let are_in_order = valids.len() == credits.len()
        && (!given.is_empty() && pool.settings.ports.roles.contains_key(&valid_role)
            || credits.len() == 1 && (others.is_empty() || !given.is_empty()));
    let partner = |(index, credit): (usize, &Pin)| {
        let mut alike = valids.iter().filter(|valid| stem_of(valid) == stem_of(credit));
        let only = alike.next().filter(|_| alike.next().is_none());
        Some((*if are_in_order { &valids[index] } else { only? }, *credit))
    };
    let pairs: Vec<_> = credits.iter().enumerate().filter_map(partner).collect();
    let name = |pin: &Pin| pool.name(pin.signal.port);
    if pairs.len() < credits.len() && (others.is_empty() || !given.is_empty()) {
        refuse_as!(
            NoHandshake,
            "the names in {} do not tell which valid spends the credits on {}; give --port {valid_role}=PORT --port {role}=PORT for each stream, or --ignore what is no credit",
            pool.top,
            list(credits.iter().map(name))
        );
    }
    let is_strobe = |credit: &Pin| pool.names[credit.signal.port].has(VALID);
    let is_number = |port: &usize| pool.names[*port].has(CREDIT) && pool.names[*port].has(NUMBER);
    if let Some(number) = pool.unclaimed(against).find(is_number)
        && pairs.iter().any(|(_, credit)| is_strobe(credit))
    {
        refuse_as!(
            Unsupported,
            "`{0}` shows that {1} moves several credits on one edge, which is not supported; if it does not, --ignore or --tie {0}",
            pool.name(number),
            pool.top
        );
    }
    if let Some((valid, credit)) = pairs.iter().find(|(a, b)| a.signal.width != b.signal.width) {
        refuse_as!(
            Unsupported,
            "`{}` of {} does not have one bit for each bit of `{}`; several credits on one edge, and credits that streams share, are not supported",
            name(credit),
            pool.top,
            name(valid)
        );
    }
    let handshake = |(valid, credit)| Handshake { flow, valid, ready: Some(credit), named: valid };
    Ok(pairs.into_iter().map(handshake).collect())
}
