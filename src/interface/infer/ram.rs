//! Finds the ports by which a FIFO controller writes and reads a RAM outside it.

use stallproof_sim::{Direction, Port, Ram, RamPin};
use stallproof_support::text::{list, quote};

use super::handshake::is_named_ready;
use super::pool::Pool;
use crate::catalogue::{Refusable, refuse_as};
use crate::design::{Kind, MAX_CAPACITY, RamCollision, Role, Value};
use crate::interface::block::{Control, Interface, OutsideRam, Stated};
use crate::interface::ids::{DomainId, SinkId, SourceId};
use crate::interface::name::{DATA, Name};
use crate::interface::signal::Pin;

const MEMORY: &[&str] = &["ram", "sram", "bram", "dpram", "mem", "memory"];
const ADDRESS: &[&str] = &["addr", "adr", "address", "a", "ptr"];
const WRITE: &[&str] = &["w", "wr", "write"];
const READ: &[&str] = &["r", "rd", "read"];
const ENABLE: &[&str] = &["en", "enable", "ena", "valid", "vld", "v", "req"];

/// So many of [`Role::OF_RAM`] must have a port.
const NEEDED: usize = 5;

pub struct RamPorts {
    /// The write enable, address and data, and then the read address and data.
    needed: [Pin; NEEDED],
    read_enable: Option<Pin>,
    read_valid: Option<Pin>,
}

/// The name with `waddr` and its like cut in two.
fn words(name: &Name) -> Name {
    let cut = |word: &String| {
        let ends =
            ["address", "addr", "adr", "ptr"].iter().filter_map(|end| word.strip_suffix(end));
        match ends.clone().find(|start| WRITE.contains(start) || READ.contains(start)) {
            Some(start) => vec![start.to_owned(), "addr".to_owned()],
            None => vec![word.clone()],
        }
    };
    Name(name.0.iter().flat_map(cut).collect())
}

fn role_of(name: &Name, port: &Port) -> Option<Role> {
    let name = words(name);
    let is_strobe = port.width == 1
        && (name.has(ENABLE) || [WRITE, READ].iter().any(|verbs| verbs.contains(&name.head())));
    let (writes, reads) = (name.has(WRITE), name.has(READ));
    Some(match port.direction {
        Direction::Output if is_strobe && writes => Role::RamWriteEnable,
        Direction::Output if is_strobe && reads => Role::RamReadEnable,
        Direction::Output if name.has(ADDRESS) && writes => Role::RamWriteAddress,
        Direction::Output if name.has(ADDRESS) && reads => Role::RamReadAddress,
        Direction::Output if name.has(DATA) || name.has(&["wd"]) => Role::RamWriteData,
        Direction::Input if is_strobe => Role::RamReadValid,
        Direction::Input if name.has(DATA) || reads => Role::RamReadData,
        _ => return None,
    })
}

/// Claims the RAM's ports, if there is a RAM: one was given a role, or two addresses are named so.
pub fn find(pool: &mut Pool) -> Refusable<Option<RamPorts>> {
    let spare = [Direction::Input, Direction::Output].map(|direction| pool.unclaimed(direction));
    let spare: Vec<_> =
        spare.into_iter().flatten().filter(|&port| pool.names[port].has(MEMORY)).collect();
    let named = |role| {
        let has_role =
            |port: &&usize| role_of(&pool.names[**port], &pool.ports[**port]) == Some(role);
        spare.iter().filter(has_role).map(|&port| pool.pin(port)).collect::<Vec<_>>()
    };
    let is_given = Role::OF_RAM.iter().any(|role| pool.settings.ports.roles.contains_key(role));
    let has_addresses =
        [Role::RamWriteAddress, Role::RamReadAddress].iter().all(|role| !named(*role).is_empty());
    // A memory that can refuse a request is reached by streams.
    let has_ready = spare.iter().any(|&port| is_named_ready(&pool.names[port]));
    let (is_there, stated) = (is_given || has_addresses && !has_ready, &pool.settings.contract);
    if pool.has_ram || !is_there && stated.ram_latency.is_none() && stated.ram_collision.is_none() {
        return Ok(None);
    } else if !is_there {
        refuse_as!(
            BadFlag,
            "{} has no ports that are named as a RAM's; name them with --port ram_write_address=PORT and the like, or leave out --ram-latency and --ram-collision",
            pool.top
        );
    }

    let mut pins = Vec::new();
    for (index, role) in Role::OF_RAM.into_iter().enumerate() {
        let given = pool.given(role)?;
        pins.push(match (if given.is_empty() { named(role) } else { given }).as_slice() {
            [pin] => Some(*pin),
            [] if index >= NEEDED => None,
            [] => refuse_as!(
                AmbiguousRam,
                "{} has a RAM outside it, and no port is named as its {role}; give --port {role}=PORT",
                pool.top
            ),
            several => refuse_as!(
                AmbiguousRam,
                "{} could each be the {role} of {}; only a RAM with one write port and one read port can be attached, so name one with --port {role}=PORT",
                list(several.iter().map(|pin| pool.name(pin.signal.port))),
                pool.top
            ),
        });
    }
    let is_left = |port: &&usize| {
        let is_clock = pool.names[**port].has(&["clk", "clock"]);
        !is_clock && pins.iter().flatten().all(|pin| pin.signal.port != **port)
    };
    if let Some(&port) = spare.iter().find(is_left) {
        refuse_as!(
            AmbiguousRam,
            "`{}` of {} is no port of a plain RAM; if the RAM works without it, pass --ignore {}",
            pool.name(port),
            pool.top,
            quote(pool.name(port))
        );
    }
    let needed = [0, 1, 2, 3, 4].map(|index| pins[index].expect("it was refused otherwise"));
    refuse_odd_widths(pool, needed)?;
    pins.iter().flatten().for_each(|pin| pool.claim(pin.signal.port));
    Ok(Some(RamPorts { needed, read_enable: pins[5], read_valid: pins[6] }))
}

fn refuse_odd_widths(pool: &Pool, needed: [Pin; NEEDED]) -> Refusable<()> {
    let [_, write_address, write_data, read_address, read_data] = needed.map(|pin| pin.signal);
    for (write, read) in [(write_address, read_address), (write_data, read_data)] {
        if write.width != read.width {
            refuse_as!(
                Unsupported,
                "`{}` and `{}` of {} differ in width, and only a RAM with ports of one size can be attached; check a module that includes the RAM",
                pool.name(write.port),
                pool.name(read.port),
                pool.top
            );
        }
    }
    if write_address.width > MAX_CAPACITY.ilog2() {
        refuse_as!(
            TooLarge,
            "`{}` of {} addresses more than {MAX_CAPACITY} words, which is the limit; check a shallower configuration",
            pool.name(write_address.port),
            pool.top
        );
    }
    Ok(())
}

impl RamPorts {
    /// The RAM to attach. It is written on the source's clock, and read on the sink's.
    pub fn ram(&self, pool: &Pool, interface: &Interface) -> Refusable<Ram> {
        let pin = |pin: Pin| RamPin { name: interface.name(pin.signal), inverted: pin.inverted };
        let [write, read] =
            [interface.sources[SourceId::FIRST].domain, interface.sinks[SinkId::FIRST].domain];
        let clock = |domain| interface.clocks.iter().find(|it| it.domain == domain);
        let Some((write_clock, read_clock)) =
            clock(write).zip(clock(read)).filter(|_| !interface.are_domains_guessed)
        else {
            refuse_as!(
                AmbiguousClocks,
                "the clocks of the RAM outside {} cannot be told from their names; give --port in_clock=PORT --port out_clock=PORT",
                interface.top
            );
        };
        let [write_address, write_data, read_address, read_data] =
            [1, 2, 3, 4].map(|index| interface.ports[self.needed[index].signal.port].clone());
        // Of several resets, one with a longer name most likely tells of another block's.
        let resets = interface.resets.iter().filter(|reset| reset.domain == read);
        let reset = resets.min_by_key(|reset| interface.port_name(reset.pin.signal).len());
        Ok(Ram {
            write_clock: pin(write_clock.pin),
            write_enable: pin(self.needed[0]),
            write_address,
            write_data,
            read_clock: pin(read_clock.pin),
            read_enable: self.read_enable.map(pin),
            read_address,
            read_data,
            read_valid: self.read_valid.map(pin),
            is_clocked: pool.settings.contract.ram_latency > Some(0),
            read_reset: reset.map(|reset| pin(reset.pin)),
        })
    }
}

/// Holds the setting of a RAM that is attached, at what the user stated until a probe knows more.
pub fn hold_setting(pool: &Pool, ram: &Ram, interface: &mut Interface) -> Refusable<()> {
    let (stated, setting) = (&pool.settings.contract, pool.whole(pool.find(Ram::SETTING, "RAM")?));
    if interface.kind == Kind::Transform && stated.ram_latency.is_none() {
        refuse_as!(
            UndeclaredProtocol,
            "{} changes its data, so the read latency of its RAM cannot be measured; give --ram-latency N",
            pool.top
        );
    }
    interface.controls.push(Control {
        signal: setting,
        rest: Value::default(),
        stated: Some(Stated::Tied),
        is_flush: false,
        is_named_flush: false,
        is_setting: false,
        domain: DomainId::FIRST,
    });
    interface.ram = Some(OutsideRam {
        ports: ram.clone(),
        setting,
        latency: None,
        is_latency_guessed: false,
        collision: None,
    });
    interface.set_ram(stated.ram_latency, stated.ram_collision.or(Some(RamCollision::Old)));
    Ok(())
}
