//! The ports, what the user said of them, and which have no job yet.

use crate::catalogue::{Refusable, refuse_as};
use stallproof_sim::{Direction, Manifest, Port, Ram};
use stallproof_support::nearest;
use stallproof_support::text::{count, quote};

use super::struct_names;
use crate::design::{Role, Settings, Value};
use crate::interface::name::Name;
use crate::interface::signal::{Pin, Signal};

pub struct Pool<'a> {
    pub top: &'a str,
    pub ports: &'a [Port],
    pub falling_edge: &'a [String],
    pub outside_modport: &'a [String],
    /// The RAM is attached, so that its ports are gone.
    pub has_ram: bool,
    /// What to say if there is no handshake, and some ports have placeholders for types.
    pub placeholders: Option<&'a str>,
    pub settings: &'a Settings,
    pub names: Vec<Name>,
    pub ties: Vec<(usize, Value)>,
    pub ignored: Vec<usize>,
    /// The inputs given with `--free`.
    pub freed: Vec<usize>,
    /// The valids given with `--valid-alone`.
    pub valid_alone: Vec<Pin>,
    is_claimed: Vec<bool>,
}

impl<'a> Pool<'a> {
    pub fn new(manifest: &'a Manifest, settings: &'a Settings) -> Refusable<Self> {
        let Manifest { top, ports, falling_edge, outside_modport, .. } = manifest;
        let mut pool = Self {
            top,
            ports,
            falling_edge,
            outside_modport,
            has_ram: manifest.ram.is_some(),
            placeholders: manifest.placeholders.as_deref(),
            settings,
            names: struct_names::of(ports),
            ties: Vec::new(),
            ignored: Vec::new(),
            freed: Vec::new(),
            valid_alone: Vec::new(),
            is_claimed: vec![false; ports.len()],
        };
        for (name, value) in &settings.ports.tie {
            let port = pool.find(name, "--tie")?;
            let Port { direction, width, .. } = ports[port];
            if direction != Direction::Input || !value.fits(width) {
                refuse_as!(
                    BadFlag,
                    "--tie {name}={value}: only an input can be tied, to a value that fits its {}",
                    count(width, "bit")
                );
            }
            pool.claim_once(port)?;
            pool.ties.push((port, value.clone()));
        }
        for name in &settings.ports.free {
            let port = pool.find(name, "--free")?;
            if ports[port].direction != Direction::Input {
                refuse_as!(BadFlag, "--free {name}: only an input can be free");
            }
            if !pool.freed.contains(&port) {
                pool.claim_once(port)?;
                pool.freed.push(port);
            }
        }
        for name in &settings.ports.valid_alone {
            let port = pool.find(name.trim_start_matches('!'), "--valid-alone")?;
            let pin = Pin { signal: pool.whole(port), inverted: name.starts_with('!') };
            if ports[port].direction == Direction::Inout {
                refuse_as!(BadFlag, "--valid-alone {name}: a valid must be an input or an output");
            }
            if !pool.valid_alone.contains(&pin) {
                pool.claim_once(port)?;
                pool.valid_alone.push(pin);
            }
        }
        if pool.has_ram {
            pool.claim(pool.find(Ram::SETTING, "RAM")?);
        }
        let is_served = |role: &&Role| manifest.ram.is_some() && Role::OF_RAM.contains(role);
        for role in settings.ports.roles.keys().filter(|role| !is_served(role)) {
            // These say more of a clock or a reset, which may have that role too.
            let adds =
                matches!(role, Role::InClock | Role::OutClock | Role::InReset | Role::OutReset);
            for pin in pool.given(*role)?.into_iter().filter(|_| !adds) {
                pool.claim_once(pin.signal.port)?;
            }
        }
        for name in &settings.ports.ignore {
            let found = pool.find_ignored(name)?;
            found.iter().for_each(|&port| pool.claim(port));
            pool.ignored.extend(found);
        }
        Ok(pool)
    }

    pub fn name(&self, port: usize) -> &str {
        &self.ports[port].name
    }

    pub fn whole(&self, port: usize) -> Signal {
        Signal::whole(self.ports, port)
    }

    /// A whole port, with the polarity that its name shows.
    pub fn pin(&self, port: usize) -> Pin {
        Pin { signal: self.whole(port), inverted: self.names[port].is_active_low() }
    }

    pub fn claim(&mut self, port: usize) {
        self.is_claimed[port] = true;
    }

    fn claim_once(&mut self, port: usize) -> Refusable<()> {
        if std::mem::replace(&mut self.is_claimed[port], true) {
            refuse_as!(
                BadFlag,
                "port `{}` is given two jobs; leave it in one --port, --valid-alone, --tie or --free",
                self.name(port)
            );
        }
        Ok(())
    }

    pub fn unclaimed(&self, direction: Direction) -> impl Iterator<Item = usize> {
        (0..self.ports.len())
            .filter(move |&port| !self.is_claimed[port] && self.ports[port].direction == direction)
    }

    pub fn is_tied(&self, port: usize) -> bool {
        self.ties.iter().any(|(tied, _)| *tied == port)
    }

    /// Whether the user tied, ignored or freed it, so that it is no part of a stream.
    pub fn is_set_aside(&self, port: usize) -> bool {
        self.is_tied(port) || self.ignored.contains(&port) || self.freed.contains(&port)
    }

    pub fn find(&self, name: &str, flag: &str) -> Refusable<usize> {
        let Some(port) = self.ports.iter().position(|port| port.name == name) else {
            refuse_as!(
                BadFlag,
                "{flag}: {} has no port `{name}`{}",
                self.top,
                nearest(name, self.ports.iter().map(|port| port.name.as_str()))
            );
        };
        Ok(port)
    }

    /// A whole name, or the end that both sides share, such as `tid`.
    fn find_ignored(&self, name: &str) -> Refusable<Vec<usize>> {
        let ends_so = |port: &usize| {
            self.name(*port).strip_suffix(name).is_some_and(|stem| stem.ends_with(['_', '.']))
        };
        let ending_so: Vec<_> = (0..self.ports.len()).filter(ends_so).collect();
        match self.find(name, "--ignore") {
            Err(_) if !ending_so.is_empty() => Ok(ending_so),
            found => Ok(vec![found?]),
        }
    }

    /// The ports that the user gave this role.
    pub fn given(&self, role: Role) -> Refusable<Vec<Pin>> {
        use Role::*;
        let is_output = matches!(role, InReady | InCredit | OutValid | OutData | OutLast | OutKeep)
            || matches!(role, Level | Space)
            || Role::OF_RAM.contains(&role) && !matches!(role, RamReadData | RamReadValid);
        let is_one_bit =
            matches!(role, Clock | Reset | InClock | OutClock | InReset | OutReset | Flush)
                || matches!(role, RamWriteEnable | RamReadEnable | RamReadValid);
        let is_value = matches!(role, InData | OutData | InLast | OutLast | InKeep | OutKeep)
            || matches!(role, Level | Space | Select)
            || Role::OF_RAM.contains(&role) && !is_one_bit;
        let pin = |name: &String| {
            let port = self.find(name.trim_start_matches('!'), &format!("--port {role}"))?;
            let Port { direction, width, .. } = self.ports[port];
            let (wanted, noun) =
                if is_output { (Direction::Output, "output") } else { (Direction::Input, "input") };
            if direction != wanted || is_one_bit && width > 1 {
                let article = if is_one_bit { "a one-bit" } else { "an" };
                refuse_as!(
                    BadFlag,
                    "--port {role}={name}: {role} must be {article} {noun} of {}",
                    self.top
                );
            }
            if name.starts_with('!') && is_value {
                refuse_as!(BadFlag, "--port {role}={name}: {role} cannot be inverted");
            }
            Ok(Pin { signal: self.whole(port), inverted: name.starts_with('!') })
        };
        self.settings.ports.roles.get(&role).iter().flat_map(|names| &names.0).map(pin).collect()
    }

    pub fn given_ports(&self, role: Role) -> Refusable<Vec<usize>> {
        Ok(self.given(role)?.iter().map(|pin| pin.signal.port).collect())
    }

    /// The flag that gives a port a role.
    pub fn flag(&self, role: Role, port: usize) -> String {
        format!("--port {}", quote(format!("{role}={}", self.name(port))))
    }
}
