//! The flags that are keys of a design: its ports, its contract and its budget.

use std::collections::BTreeMap;

use clap::{Args, ValueEnum};
use stallproof_support::nearest;

use super::assignment::assignment;
use crate::design::{
    Behaviour, Budget, Clocks, CycleModel, Declared, Drops, First, FirstCredits, Kind, MaxRate,
    Names, PerSide, Ports, RamCollision, Rate, Role, Rule, Settings, Sideband, Value,
};
use crate::trial::Search;

#[derive(Args, Clone)]
#[command(next_help_heading = "Ports and contract")]
pub struct ContractFlags {
    /// Give a port its role; !PORT inverts it [roles: clock, reset, flush, select, level, space,
    /// in_valid, in_ready, in_enable, in_credit, in_data, in_last, in_keep, in_clock, in_reset, and the same
    /// for out_; ram_write_enable, ram_read_data and the like]
    #[arg(long = "port", value_name = "ROLE=PORT", value_parser = role)]
    ports: Vec<(Role, String)>,
    /// Hold an input at a value
    #[arg(long, value_name = "PORT=VALUE", value_parser = assignment::<Value>)]
    tie: Vec<(String, Value)>,
    /// Leave a sideband out of the comparison
    #[arg(long, value_name = "PORT", value_delimiter = ',')]
    ignore: Vec<String>,
    /// An input that may take any value on any edge
    #[arg(long, value_name = "PORT", value_delimiter = ',')]
    free: Vec<String>,
    /// The valid of a stream that has no ready [default: inferred]
    #[arg(long, value_name = "PORT", value_delimiter = ',')]
    valid_alone: Vec<String>,
    /// A source with no ready sends at most N items in any M edges [default: one on any edge]
    #[arg(long, value_name = "N/M")]
    max_rate: Option<MaxRate>,
    /// The credits of each stream, or in=N,out=M [default: measured, where the block shows it]
    #[arg(long, value_name = "N")]
    credits: Option<PerSide<u32>>,
    /// One pulse is worth N credits [default: 1]
    #[arg(long, value_name = "N")]
    credit_batch: Option<PerSide<u32>>,
    /// A sender starts with its credits, or is granted them; in= and out= as above [default: measured]
    #[arg(long, value_name = "held|granted")]
    first_credits: Option<PerSide<FirstCredits>>,
    /// Valid may come only N edges after ready, as in Avalon-ST; or in=N,out=M
    #[arg(long, value_name = "N")]
    ready_latency: Option<PerSide<u32>>,
    /// The read latency of a RAM outside the block [default: measured]
    #[arg(long, value_name = "N")]
    ram_latency: Option<u32>,
    /// The word that such a RAM reads from an address as it is written [default: measured]
    #[arg(long, value_name = "WORD")]
    ram_collision: Option<RamCollision>,
    /// What the block does with its items [default: inferred]
    #[arg(long)]
    kind: Option<Kind>,
    /// How the clocks are related
    #[arg(long)]
    clocks: Option<Clocks>,
    /// Compare every edge with a cycle-accurate model
    #[arg(long)]
    model: Option<CycleModel>,
    /// The block holds exactly N items
    #[arg(long, value_name = "N")]
    capacity: Option<u32>,
    /// An item shows N edges after the empty block accepts it
    #[arg(long, value_name = "N")]
    latency: Option<u32>,
    /// With nothing stalling, exactly N items pass in M edges
    #[arg(long, value_name = "N[/M]")]
    throughput: Option<Rate>,
    /// No input reaches this output through logic alone
    #[arg(long, value_name = "PORT", value_delimiter = ',')]
    registered: Vec<String>,
    /// No rival is served twice while an input waits
    #[arg(long)]
    fair: bool,
    /// Every status output follows the block's contents within N edges
    #[arg(long, value_name = "N")]
    status_lag: Option<u32>,
    /// Try a bus block at this address too, if the measured map would miss it
    #[arg(long, value_name = "ADDRESS", value_delimiter = ',')]
    address: Vec<Value>,
    /// A bus subordinate reads back what was written
    #[arg(long)]
    memory: bool,
    /// Allow a response on the edge that accepts its request, which AXI forbids
    #[arg(long)]
    early_response: bool,
    /// Packets with different ids may interleave
    #[arg(long)]
    interleave: bool,
    /// The value of the select that picks each stream, in their order [default: measured]
    #[arg(long, value_name = "VALUES", value_delimiter = ',')]
    select_map: Option<Vec<u64>>,
    /// Where a converter's first lane is, or the first part of a join or a splitter [default: measured]
    #[arg(long, value_name = "FIRST")]
    lane_order: Option<First>,
    /// Where a converter puts a sideband [default: measured]
    #[arg(long, value_name = "PORT=every|first|last|any", value_parser = sideband)]
    sideband: Vec<(String, Sideband)>,
    /// Where Avalon's first symbol is [default: measured]
    #[arg(long, value_name = "FIRST")]
    symbol_order: Option<First>,
    /// What the block may discard by design
    #[arg(long, value_name = "WHAT")]
    drops: Option<Drops>,
    /// Fail if the block does not withstand this
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    tolerate: Vec<Behaviour>,
    /// Exit 1 unless the verdict is `proved`
    #[arg(long)]
    require_proof: bool,
    /// Data comes on the edge of a read (0) or on the next (1)
    #[arg(long, value_name = "N")]
    read_latency: Option<u32>,
    /// The longest packet to send [default: any, or the longest that the block stores]
    #[arg(long, value_name = "N")]
    max_packet: Option<u32>,
    /// Leave a rule unchecked
    #[arg(long, value_name = "RULE", value_delimiter = ',', hide_possible_values = true)]
    waive: Vec<Rule>,
    /// The most edges that drain and progress may take [default: as long as it is seen to need]
    #[arg(long, value_name = "EDGES")]
    bound: Option<u32>,
    /// Cycles in reset [default: 4]
    #[arg(long, value_name = "N")]
    reset_cycles: Option<u32>,
    /// Idle cycles after a reset [default: 1]
    #[arg(long, value_name = "N")]
    idle_cycles: Option<u32>,
}

impl ContractFlags {
    pub fn apply(&self, settings: &mut Settings) {
        let flags = self.clone();
        let mut roles = BTreeMap::<_, Names>::new();
        for (role, names) in &flags.ports {
            roles.entry(*role).or_default().0.extend(names.split(',').map(String::from));
        }
        let ports = Ports {
            roles,
            tie: flags.tie.into_iter().collect(),
            ignore: flags.ignore,
            free: flags.free,
            valid_alone: flags.valid_alone,
            kind: flags.kind,
            clocks: flags.clocks,
        };
        let contract = Declared {
            model: flags.model,
            capacity: flags.capacity,
            latency: flags.latency,
            read_latency: flags.read_latency,
            credits: flags.credits,
            credit_batch: flags.credit_batch,
            first_credits: flags.first_credits,
            ready_latency: flags.ready_latency,
            max_rate: flags.max_rate,
            ram_latency: flags.ram_latency,
            ram_collision: flags.ram_collision,
            max_packet: flags.max_packet,
            waive: flags.waive,
            bound: flags.bound,
            reset_cycles: flags.reset_cycles,
            idle_cycles: flags.idle_cycles,
            tolerate: flags.tolerate,
            throughput: flags.throughput,
            registered: flags.registered,
            fair: flags.fair.then_some(true),
            status_lag: flags.status_lag,
            address: flags.address,
            memory: flags.memory.then_some(true),
            early_response: flags.early_response.then_some(true),
            interleave: flags.interleave.then_some(true),
            select_map: flags.select_map,
            lane_order: flags.lane_order,
            sideband: flags.sideband.into_iter().collect(),
            symbol_order: flags.symbol_order,
            drops: flags.drops,
            require_proof: flags.require_proof.then_some(true),
        };
        settings.overlay(Settings { ports, contract, ..Settings::default() });
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Searches")]
pub struct SearchFlags {
    /// Run one search only
    #[arg(long, value_name = "SEARCH")]
    pub only: Option<Search>,
    /// Sweep all 2^N patterns of N edges [default: 10]
    #[arg(long, value_name = "N")]
    stall_edges: Option<u32>,
    /// The items that the sweep sends [default: 0,9,255,12]
    #[arg(long, value_name = "VALUES", value_delimiter = ',')]
    payload: Option<Vec<Value>>,
    /// Explore's budget of states [default: 1000000, and less for a large design]
    #[arg(long, value_name = "N")]
    max_states: Option<u32>,
    /// Explore's budget of memory [default: 1024]
    #[arg(long, value_name = "MIB")]
    max_memory: Option<u32>,
    /// Fail with `halt` if the searches take longer [default: only if one edge takes 5 s]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
}

impl SearchFlags {
    pub fn apply(&self, settings: &mut Settings) {
        let Self { only: _, payload, stall_edges, max_states, max_memory, timeout } = self.clone();
        let budget = Budget { payload, stall_edges, max_states, max_memory, timeout };
        settings.overlay(Settings { budget, ..Settings::default() });
    }
}

fn role(text: &str) -> Result<(Role, String), String> {
    let (role, port) = assignment::<String>(text)?;
    let known: Vec<_> = Role::value_variants().iter().map(Role::to_string).collect();
    let unknown = |_| {
        format!("there is no role `{role}`{}", nearest(&role, known.iter().map(String::as_str)))
    };
    Ok((Role::from_str(&role, true).map_err(unknown)?, port))
}

fn sideband(text: &str) -> Result<(String, Sideband), String> {
    let (port, policy) = assignment::<String>(text)?;
    let unknown = |_| format!("`{policy}` is none of every, first, last and any");
    Ok((port, Sideband::from_str(&policy, true).map_err(unknown)?))
}
