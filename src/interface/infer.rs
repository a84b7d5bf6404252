//! Finds each port's role from its direction, width and name. Where two readings are possible it
//! refuses, and names the flags that settle it.

mod handshake;
mod payload;

use stallproof_sim::{Direction, Manifest, Port};
use stallproof_support::text::{count, list, quote};
use stallproof_support::{Result, nearest, refuse};

use super::name::{CONTROL, Name};
use super::{Interface, Pin};
use crate::design::{Role, Settings, Value};

const SUPPORTED: &str = "stallproof checks a block with one input stream and one output stream that hands every item on unchanged";

const CLOCK: &[&str] = &["clk", "clock", "ck"];
const RESET: &[&str] = &["rst", "reset", "por", "arst", "srst"];
const CLEAR: &[&str] = &["clear", "clr", "aclr", "sclr"];
/// With one of these, a name is about a clock or a reset without being one.
const QUALIFIERS: &[&str] = &[
    "en", "enable", "ena", "gate", "sel", "div", "val", "value", "done", "data", "test", "scan",
    "dft",
];

/// `computed` names the outputs whose values the user's functions give.
pub fn infer(manifest: &Manifest, settings: &Settings, computed: &[String]) -> Result<Interface> {
    let Manifest { top, ports, .. } = manifest;
    let mut pool = Pool::new(manifest, settings);
    let ties = pool.ties()?;
    let ignored: Vec<_> =
        settings.ports.ignore.iter().map(|name| pool.find_ignored(name)).collect::<Result<_>>()?;
    let set_aside: Vec<_> =
        ignored.into_iter().flatten().chain(ties.iter().map(|(port, _)| *port)).collect();
    for role in settings.ports.roles.keys() {
        for line in pool.given(*role)? {
            if !std::mem::replace(&mut pool.free[line.port], false)
                || ties.iter().any(|(port, _)| *port == line.port)
            {
                refuse!(
                    "port `{}` is given two jobs; leave it in one --port or --tie",
                    ports[line.port].name
                );
            }
        }
    }
    set_aside.iter().for_each(|&port| pool.free[port] = false);

    let (clocks, resets) = pool.clocks_and_resets()?;
    let (input, output) = handshake::both(&mut pool)?;
    let layout = payload::pair(&mut pool, &input, &output, &set_aside, computed)?;

    let mut interface = Interface {
        ports: ports.to_vec(),
        clocks,
        resets,
        input,
        output,
        layout,
        ties,
        unwatched: Vec::new(),
    };
    tie_the_rest(&mut interface, &pool.names);
    check_clocks(top, &interface, settings)?;
    Ok(interface)
}

/// What any design needs to run, stream or no stream.
pub struct Clocking {
    pub clocks: Vec<Pin>,
    pub resets: Vec<Pin>,
    /// The inputs that do not start at 0.
    pub ties: Vec<(usize, Value)>,
}

pub fn clocking(manifest: &Manifest, settings: &Settings) -> Result<Clocking> {
    let mut pool = Pool::new(manifest, settings);
    let mut ties = pool.ties()?;
    ties.iter().for_each(|(port, _)| pool.free[*port] = false);
    let (clocks, resets) = pool.clocks_and_resets()?;
    let active_low = pool.free(Direction::Input).filter(|&port| pool.names[port].is_active_low());
    ties.extend(active_low.map(|port| (port, Value::ones(pool.ports[port].width))));
    Ok(Clocking { clocks, resets, ties })
}

/// The ports, and which of them have no job yet.
struct Pool<'a> {
    top: &'a str,
    ports: &'a [Port],
    falling_edge: &'a [String],
    settings: &'a Settings,
    names: Vec<Name>,
    free: Vec<bool>,
}

impl<'a> Pool<'a> {
    fn new(
        Manifest { top, ports, falling_edge, .. }: &'a Manifest,
        settings: &'a Settings,
    ) -> Self {
        let names = ports.iter().map(|port| Name::new(&port.name)).collect();
        Self { top, ports, falling_edge, settings, names, free: vec![true; ports.len()] }
    }

    fn ties(&self) -> Result<Vec<(usize, Value)>> {
        let tie = |(name, value): (&String, &Value)| {
            let port = self.find(name, "--tie")?;
            let Port { direction, width, .. } = self.ports[port];
            if direction != Direction::Input || !value.fits(width) {
                refuse!(
                    "--tie {name}={value}: only an input can be tied, to a value that fits its {}",
                    count(width, "bit")
                );
            }
            Ok((port, value.clone()))
        };
        self.settings.ports.tie.iter().map(tie).collect()
    }

    /// A `clear` is the reset only where there is no other.
    fn clocks_and_resets(&mut self) -> Result<(Vec<Pin>, Vec<Pin>)> {
        let (clocks, resets) = (self.lines(Role::Clock, CLOCK)?, self.lines(Role::Reset, RESET)?);
        Ok((clocks, if resets.is_empty() { self.lines(Role::Reset, CLEAR)? } else { resets }))
    }

    fn name(&self, port: usize) -> &str {
        &self.ports[port].name
    }

    fn free(&self, direction: Direction) -> impl Iterator<Item = usize> {
        (0..self.ports.len())
            .filter(move |&port| self.free[port] && self.ports[port].direction == direction)
    }

    fn find(&self, name: &str, flag: &str) -> Result<usize> {
        let Some(port) = self.ports.iter().position(|port| port.name == name) else {
            refuse!(
                "{flag}: {} has no port `{name}`{}",
                self.top,
                nearest(name, self.ports.iter().map(|port| port.name.as_str()))
            );
        };
        Ok(port)
    }

    /// A whole name, or the end that both sides share, such as `tid`.
    fn find_ignored(&self, name: &str) -> Result<Vec<usize>> {
        let ends_so = |port: &usize| {
            self.name(*port).strip_suffix(name).is_some_and(|stem| stem.ends_with(['_', '.']))
        };
        match (
            self.find(name, "--ignore"),
            (0..self.ports.len()).filter(ends_so).collect::<Vec<_>>(),
        ) {
            (Err(_), ports) if !ports.is_empty() => Ok(ports),
            (found, _) => Ok(vec![found?]),
        }
    }

    /// The ports that the user gave this role.
    fn given(&self, role: Role) -> Result<Vec<Pin>> {
        let is_payload = matches!(role, Role::InData | Role::OutData);
        let is_output =
            matches!(role, Role::InReady | Role::OutValid | Role::OutData | Role::OutLast);
        let names = self.settings.ports.roles.get(&role).map_or(&[][..], |names| &names.0);
        if names.len() > 1 && !is_payload && !matches!(role, Role::Clock | Role::Reset) {
            refuse!("--port {role} takes one port, not {}", list(names));
        }
        let line = |name: &String| {
            let port = self.find(name.trim_start_matches('!'), &format!("--port {role}"))?;
            let Port { direction, width, .. } = self.ports[port];
            if direction != if is_output { Direction::Output } else { Direction::Input }
                || width > 1 && !is_payload
            {
                let wanted = format!(
                    "{} {}",
                    if is_payload { "an" } else { "a one-bit" },
                    if is_output { "output" } else { "input" }
                );
                refuse!("--port {role}={name}: {role} must be {wanted} of {}", self.top);
            }
            if name.starts_with('!') && (is_payload || matches!(role, Role::InLast | Role::OutLast))
            {
                refuse!("--port {role}={name}: a payload cannot be inverted");
            }
            Ok(Pin { port, inverted: name.starts_with('!') })
        };
        names.iter().map(line).collect()
    }

    /// The clocks or resets: those given, or else every one-bit input named for the job.
    fn lines(&mut self, role: Role, words: &[&str]) -> Result<Vec<Pin>> {
        let given = self.given(role)?;
        if !given.is_empty() {
            return Ok(given);
        }
        let is_named = |port: &usize| {
            let name = &self.names[*port];
            // `clk_rst_n` is a reset.
            let is_other = role == Role::Clock && name.has(RESET);
            self.ports[*port].width == 1 && name.has(words) && !name.has(QUALIFIERS) && !is_other
        };
        let found: Vec<_> = self.free(Direction::Input).filter(is_named).collect();
        // `rst_b` is a bar, unless there is a `rst_a`.
        let is_lettered = found.iter().any(|&port| self.names[port].head() == "a");
        let line = |&port: &usize| {
            let name = &self.names[port];
            let barred = !is_lettered && ["b", "l", "x"].contains(&name.head());
            let inverted = match role {
                Role::Clock => self.falling_edge.contains(&self.ports[port].name),
                _ => name.is_active_low() || barred,
            };
            Pin { port, inverted }
        };
        let lines = found.iter().map(line).collect();
        found.iter().for_each(|&port| self.free[port] = false);
        Ok(lines)
    }
}

/// Ties each input that has no job to its inactive value, and lists the outputs that have none.
fn tie_the_rest(interface: &mut Interface, names: &[Name]) {
    let handshakes =
        [interface.input, interface.output].into_iter().flat_map(|side| [side.request, side.flag]);
    let lines = handshakes.chain(interface.clocks.iter().chain(&interface.resets).copied());
    let fields = interface.layout.inputs.iter().chain(&interface.layout.outputs);
    let mut busy = vec![false; names.len()];
    for port in lines
        .map(|line| line.port)
        .chain(fields.map(|field| field.port))
        .chain(interface.ties.iter().map(|tie| tie.0))
    {
        busy[port] = true;
    }
    for (port, name) in names.iter().enumerate().filter(|(port, _)| !busy[*port]) {
        let Port { direction, width, .. } = interface.ports[port];
        // An item that is not framed or masked is a whole packet of whole bytes.
        let is_high = name.is_active_low()
            || name.has(payload::LAST)
            || name.has(&["keep", "strb"])
            || name.has(CONTROL) && ["b", "l"].contains(&name.head());
        match direction {
            Direction::Input => interface
                .ties
                .push((port, if is_high { Value::ones(width) } else { Value::default() })),
            _ => interface.unwatched.push(port),
        }
    }
    interface.ties.sort_by_key(|(port, _)| *port);
}

/// A clock that went unrecognised would be tied low, and the block blamed for standing still.
fn check_clocks(top: &str, interface: &Interface, settings: &Settings) -> Result<()> {
    let flags = |ports: &[usize]| {
        let flags = ports
            .iter()
            .map(|&port| format!("--port {}", quote(format!("clock={}", interface.name(port)))));
        flags.collect::<Vec<_>>().join(" or ")
    };
    let clocks: Vec<_> = interface.clocks.iter().map(|line| line.port).collect();
    if clocks.len() > 2 && !settings.ports.roles.contains_key(&Role::Clock) {
        refuse!(
            "{top} has {} clocks, and a stream has two sides; name those to drive with {}",
            clocks.len(),
            flags(&clocks)
        );
    }
    let unexplained = |port: &usize| {
        interface.ports[*port].width == 1 && !settings.ports.tie.contains_key(interface.name(*port))
    };
    let suspects: Vec<_> =
        interface.ties.iter().map(|(port, _)| *port).filter(unexplained).collect();
    if clocks.is_empty() && !suspects.is_empty() {
        refuse!(
            "no input of {top} is named like a clock; name it with {}, or --tie each of these if it has none",
            flags(&suspects)
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests;
