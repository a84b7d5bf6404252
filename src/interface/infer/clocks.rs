//! Finds the clocks and resets, and the domain of each stream and reset.

use crate::catalogue::{Refusable, refuse_as};
use stallproof_sim::Direction;
use stallproof_support::text::list;

use super::pool::Pool;
use crate::design::{Clocks, Role};
use crate::interface::block::{Interface, Stated, Timed};
use crate::interface::ids::{DomainId, Id, List, SourceId};
use crate::interface::name::{CLEAR, Name, RESET};
use crate::interface::signal::{Pin, Signal};

const CLOCK: &[&str] = &["clk", "clock", "ck"];

/// A name with one of these, such as `clk_en` or `rst_done`, is not itself a clock or a reset.
const QUALIFIERS: &[&str] = &[
    "en", "enable", "ena", "gate", "sel", "div", "val", "value", "done", "data", "test", "scan",
    "dft",
];
/// The words for the side that items go into, and for the side that they come out of.
const SIDES: [&[&str]; 2] = [
    &["w", "wr", "write", "push", "enq", "put", "s", "slave", "slv", "src", "in", "input"],
    &["r", "rd", "read", "pop", "deq", "get", "m", "master", "mst", "dst", "dest", "out", "output"],
];
/// Each step of a proof chooses a subset of the clocks.
const MAX_CLOCKS: usize = 4;

/// The clocks and the resets. A `clear` is the reset only where there is no other.
pub fn find(pool: &mut Pool) -> Refusable<(Vec<Pin>, Vec<Pin>)> {
    let clocks = pins(pool, [Role::Clock, Role::InClock, Role::OutClock], CLOCK)?;
    let roles = [Role::Reset, Role::InReset, Role::OutReset];
    let resets = pins(pool, roles, RESET)?;
    Ok((clocks, if resets.is_empty() { pins(pool, roles, CLEAR)? } else { resets }))
}

/// Those given, or else every one-bit input that is named for the job.
fn pins(
    pool: &mut Pool,
    [role, inward, outward]: [Role; 3],
    words: &[&str],
) -> Refusable<Vec<Pin>> {
    let is_named = |port: &usize| {
        let name = &pool.names[*port];
        // `clk_rst_n` is a reset.
        let is_other = role == Role::Clock && name.has(RESET);
        pool.ports[*port].width == 1 && name.has(words) && !name.has(QUALIFIERS) && !is_other
    };
    let named: Vec<_> = pool.unclaimed(Direction::Input).filter(is_named).collect();
    // The `b` of `rst_b` marks an active-low reset, unless `rst_a` shows that it names a side.
    let is_lettered = named.iter().any(|&port| pool.names[port].head() == "a");
    let pin = |&port: &usize| {
        let name = &pool.names[port];
        let inverted = match role {
            Role::Clock => pool.falling_edge.contains(&pool.ports[port].name),
            _ => name.is_active_low() || !is_lettered && ["b", "l", "x"].contains(&name.head()),
        };
        Pin { signal: pool.whole(port), inverted }
    };
    let mut pins = pool.given(role)?;
    if pins.is_empty() {
        pins.extend(named.iter().map(pin));
    }
    for sided in [pool.given(inward)?, pool.given(outward)?].concat() {
        match pins.iter_mut().find(|pin| pin.signal == sided.signal) {
            Some(pin) => pin.inverted |= sided.inverted,
            None => pins.push(sided),
        }
    }
    pins.iter().for_each(|pin| pool.claim(pin.signal.port));
    Ok(pins)
}

/// Gives every clock, stream, reset and flush its domain.
pub fn assign(
    pool: &Pool,
    clocks: &[Pin],
    resets: &[Pin],
    interface: &mut Interface,
) -> Refusable<()> {
    // A clock outside the modport cannot reach the DUT, so it ticks with its interface's stream.
    let is_hidden = |pin: &Pin| pool.outside_modport.contains(&pool.ports[pin.signal.port].name);
    let own: Vec<_> = clocks.iter().copied().filter(|pin| !is_hidden(pin)).collect();
    assign_domains(pool, &own, resets, interface)?;
    interface.may_acknowledge_late |= own.len() > 1;
    let owner = |signal: Signal| pool.name(signal.port).split(['.', '[']).next();
    // The lock pins the order of the clocks, so each hidden one keeps its position.
    for (place, &pin) in clocks.iter().enumerate().filter(|(_, pin)| is_hidden(pin)) {
        let stream = interface.streams().find(|it| owner(it.valid.signal) == owner(pin.signal));
        let domain = stream.map_or(DomainId::FIRST, |stream| stream.domain);
        interface.clocks.insert(place, Timed { pin, domain });
    }
    Ok(())
}

/// Puts each clock in a domain of its own, and each stream, reset and flush in one of those.
fn assign_domains(
    pool: &Pool,
    clocks: &[Pin],
    resets: &[Pin],
    interface: &mut Interface,
) -> Refusable<()> {
    refuse_doubtful_clocks(pool, clocks, resets, interface)?;
    let timed = |&pin: &Pin| Timed { pin, domain: DomainId::FIRST };
    interface.clocks = clocks.iter().map(timed).collect();
    interface.resets = resets.iter().map(timed).collect();
    if clocks.len() < 2 || pool.settings.ports.clocks == Some(Clocks::Together) {
        return Ok(());
    }
    if clocks.len() > MAX_CLOCKS {
        refuse_as!(
            TooLarge,
            "{} has {} clocks, and the limit is {MAX_CLOCKS} independent ones; if they are one clock, pass --clocks together",
            pool.top,
            clocks.len()
        );
    }
    interface
        .clocks
        .iter_mut()
        .enumerate()
        .for_each(|(index, clock)| clock.domain = DomainId::new(index));

    let domains = Naming { pool, clocks };
    let sides = [domains.of_side(Role::InClock, 0)?, domains.of_side(Role::OutClock, 1)?];
    let streams =
        [(&mut *interface.sources, Role::InClock), (&mut *interface.sinks, Role::OutClock)];
    for (side, (streams, role)) in streams.into_iter().enumerate() {
        for stream in streams {
            let is_given = pool.settings.ports.roles.contains_key(&role);
            let named = domains.of_port(stream.valid.signal.port).filter(|_| !is_given);
            let domain =
                named.or(sides[side]).or(sides[1 - side].and_then(|other| domains.other(other)));
            interface.are_domains_guessed |= domain.is_none();
            stream.domain = domain.unwrap_or(DomainId::new(side));
        }
    }

    let stream_sides = [interface.sources[Id::new(0)].domain, interface.sinks[Id::new(0)].domain];
    let by_name = |port: usize| {
        // The first word that names a side decides, so `out_rst_in` is the output's.
        let side_of = |word: &String| SIDES.iter().position(|side| side.contains(&word.as_str()));
        let side = pool.names[port].0.iter().find_map(side_of);
        domains.of_port(port).or(side.map(|side| stream_sides[side]))
    };
    let given = [pool.given_ports(Role::InReset)?, pool.given_ports(Role::OutReset)?];
    let found = |reset: &Pin| {
        let side = given.iter().position(|ports| ports.contains(&reset.signal.port));
        side.map(|side| stream_sides[side]).or(by_name(reset.signal.port))
    };
    for (index, reset) in interface.resets.iter_mut().enumerate() {
        let by_elimination = match resets {
            [_] => Some(stream_sides[0]),
            [_, _] => found(&resets[1 - index]).and_then(|other| domains.other(other)),
            _ => None,
        };
        reset.domain = match found(&reset.pin).or(by_elimination) {
            Some(domain) => domain,
            None => refuse_as!(
                AmbiguousClocks,
                "the clock of reset `{}` cannot be told from its name; give {} or {}, or --clocks together",
                pool.name(reset.pin.signal.port),
                pool.flag(Role::InReset, reset.pin.signal.port),
                pool.flag(Role::OutReset, reset.pin.signal.port)
            ),
        };
    }
    for control in &mut interface.controls {
        control.domain = by_name(control.signal.port).unwrap_or(stream_sides[0]);
    }
    Ok(())
}

/// What the clocks' names say of their domains.
struct Naming<'a> {
    pool: &'a Pool<'a>,
    clocks: &'a [Pin],
}

impl Naming<'_> {
    fn only(&self, test: impl Fn(usize) -> bool) -> Option<DomainId> {
        let mut found =
            (0..self.clocks.len()).filter(|&index| test(self.clocks[index].signal.port));
        found.next().filter(|_| found.next().is_none()).map(DomainId::new)
    }

    /// The words that tell this clock from every other.
    fn marks(&self, clock: usize) -> Name {
        let names = self.clocks.iter().map(|pin| pin.signal.port).filter(|&other| other != clock);
        let is_own =
            |word: &&String| names.clone().all(|other| !self.pool.names[other].0.contains(word));
        Name(self.pool.names[clock].0.iter().filter(is_own).cloned().collect())
            .without(&[CLOCK, &["i"]])
    }

    /// The one clock that has a mark in common with this port's name.
    fn of_port(&self, port: usize) -> Option<DomainId> {
        // `valid_in` and `ready_in` are on different sides, so a last `in` says nothing.
        let words = &self.pool.names[port].0;
        let is_direction = !self.pool.names[port].has(RESET)
            && words.last().is_some_and(|word| ["in", "out"].contains(&word.as_str()));
        let words = &words[..words.len() - usize::from(is_direction)];
        self.only(|clock| self.marks(clock).0.iter().any(|mark| words.contains(mark)))
    }

    fn of_side(&self, role: Role, side: usize) -> Refusable<Option<DomainId>> {
        let given = self.pool.given_ports(role)?;
        Ok(self
            .only(|clock| given.contains(&clock))
            .or(self.only(|clock| self.marks(clock).has(SIDES[side]))))
    }

    fn other(&self, domain: DomainId) -> Option<DomainId> {
        (self.clocks.len() == 2).then(|| DomainId::new(1 - domain.index()))
    }
}

/// A clock that went unrecognised would be held low, and the block blamed for standing still.
fn refuse_doubtful_clocks(
    pool: &Pool,
    clocks: &[Pin],
    resets: &[Pin],
    interface: &Interface,
) -> Refusable<()> {
    let flags = |ports: Vec<usize>, between| {
        ports.iter().map(|&port| pool.flag(Role::Clock, port)).collect::<Vec<_>>().join(between)
    };
    let is_given = pool.settings.ports.roles.contains_key(&Role::Clock);
    if clocks.len() > interface.streams().count() && !is_given {
        refuse_as!(
            NoClock,
            "{} has {} clocks, which is more than it has streams; to drive them all, give {}, and leave out any that is to stay low",
            pool.top,
            clocks.len(),
            flags(clocks.iter().map(|pin| pin.signal.port).collect(), " ")
        );
    }
    let unexplained = interface.controls.iter().filter(|control| {
        let name = &pool.names[control.signal.port];
        // Without a reset the block may well have no clock, and an enable is not one.
        let may_tick = !resets.is_empty() || !name.has(QUALIFIERS) && !name.is_control();
        let is_select = |signals: &List<SourceId, Signal>| {
            signals.iter().any(|signal| signal.port == control.signal.port)
        };
        control.signal.width == 1
            && !interface.possible_selects.iter().any(is_select)
            && matches!(control.stated, None | Some(Stated::Ignored))
            && may_tick
    });
    let suspects: Vec<_> = unexplained.map(|control| control.signal.port).collect();
    if clocks.is_empty() && !suspects.is_empty() {
        // A block with no reset most likely has no clock either.
        let otherwise = match resets {
            [] => "name its clock with --port clock=PORT".to_owned(),
            _ => format!("name its clock with {}", flags(suspects.clone(), " or ")),
        };
        refuse_as!(
            NoClock,
            "no input of {} is named like a clock; if it has none, --tie or --free each of {}; otherwise {otherwise}",
            pool.top,
            list(suspects.iter().map(|&port| pool.name(port)))
        );
    }
    Ok(())
}
