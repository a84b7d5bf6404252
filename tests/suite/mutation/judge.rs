//! Decides whether a mutant differs from its original at the ports, after allowing for timing. Both
//! run on Icarus in the testbench of `judge.sv`, and their logs are compared.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::blocks::Block;
use super::netlist::{FILE, Netlist, output_of};
use crate::sandbox::repo;

/// Most differences show at once, so a short run comes before the long one.
const EPISODES: [usize; 2] = [12, 300];

pub struct Judge {
    folder: PathBuf,
    /// The plusargs that keep the traffic within the original's conditions.
    conditions: Vec<String>,
    original: Vec<Episode>,
    is_own_reference: bool,
}

impl Judge {
    pub fn new(netlist: &Netlist, block: &Block, conditions: &[&str]) -> Self {
        let folder = netlist.folder.clone();
        fs::write(folder.join("block.svh"), wiring(netlist, block)).unwrap();
        output_of(
            Command::new("iverilog")
                .args(["-g2012", "-I.", "-s", "judge", "-o", "judge.vvp"])
                .args(["judge.sv", "flow.sv"].map(|file| repo("tests/suite/mutation").join(file)))
                .arg(FILE)
                .current_dir(&folder),
        );
        let conditions = conditions.iter().map(|name| format!("+{name}")).collect();
        let mut judge = Self {
            folder,
            conditions,
            original: Vec::new(),
            is_own_reference: block.is_own_reference,
        };
        judge.original = (judge.simulate(0, EPISODES[1], false))
            .unwrap_or_else(|fault| panic!("the judge blames {} itself: {fault}", netlist.top));
        let streams = block.sources.len() + block.sinks.len();
        assert!(
            judge.original.iter().any(|episode| episode.transfers.len() >= streams),
            "the judge never moves every stream of {}",
            netlist.top
        );
        judge
    }

    /// The first difference that is seen from the original, or from the mutant's own calm run.
    pub fn difference(&self, mutant: usize) -> Option<String> {
        EPISODES.into_iter().find_map(|count| {
            // A mutant that never comes to rest, even with no stalls, has nothing to be compared with.
            let calm = self
                .is_own_reference
                .then(|| self.simulate(mutant, count, true))
                .transpose()
                .ok()?;
            match self.simulate(mutant, count, false) {
                Err(fault) => Some(fault),
                Ok(episodes) => {
                    (episodes.iter().zip(calm.as_ref().unwrap_or(&self.original)).enumerate())
                        .find_map(|(nth, (episode, original))| {
                            Some(format!("episode {nth}: {}", episode.difference(original)?))
                        })
                }
            }
        })
    }

    /// The error is a fault that needs no original to be seen, such as an item that is not held.
    fn simulate(&self, mutant: usize, count: usize, is_calm: bool) -> Result<Vec<Episode>, String> {
        let log = output_of(
            Command::new("vvp")
                .args(["judge.vvp", &format!("+mutant={mutant}"), &format!("+episodes={count}")])
                .args(&self.conditions)
                .args(is_calm.then_some("+calm"))
                .current_dir(&self.folder),
        );
        let (mut episodes, mut episode) = (Vec::new(), Episode::default());
        for line in log.lines() {
            match line.split('\t').collect::<Vec<_>>()[..] {
                ["moved", stream, item] => {
                    episode.transfers.entry(stream.into()).or_default().push(item.into());
                }
                ["rest", status] => {
                    let counts = episode.transfers.values().map(Vec::len).collect();
                    episode.rests.push((counts, status.into()));
                }
                ["end", how] => {
                    episode.is_drained = how == "drained";
                    episodes.push(std::mem::take(&mut episode));
                }
                ["fault", fault] => return Err(format!("episode {}: {fault}", episodes.len())),
                _ => panic!("the judge printed `{line}`"),
            }
        }
        assert_eq!(episodes.len(), count);
        Ok(episodes)
    }
}

/// What happened from one reset or flush to the next.
#[derive(Default)]
struct Episode {
    /// The items of each stream. Behind an arbiter, those from each source are a stream of their own.
    transfers: BTreeMap<String, Vec<String>>,
    /// At each rest, how many items each stream had moved, and the status outputs.
    rests: Vec<(Vec<usize>, String)>,
    /// Otherwise it was cut off with items in flight, and how far it got is a matter of timing.
    is_drained: bool,
}

impl Episode {
    fn items(&self, stream: &str) -> &[String] {
        self.transfers.get(stream).map_or(&[], Vec::as_slice)
    }

    fn difference(&self, original: &Self) -> Option<String> {
        for stream in self.transfers.keys().chain(original.transfers.keys()) {
            let (items, wanted) = (self.items(stream), original.items(stream));
            if let Some((item, wanted)) = items.iter().zip(wanted).find(|(a, b)| a != b) {
                return Some(format!("{stream} moved {item}, not {wanted}"));
            }
            if self.is_drained && items.len() != wanted.len() {
                return Some(format!("{stream} moved {} items, not {}", items.len(), wanted.len()));
            }
        }
        let mut rests = self.rests.iter().zip(&original.rests);
        let ((counts, status), (_, wanted)) = rests.find(|(a, b)| a.0 == b.0 && a.1 != b.1)?;
        Some(format!("the status is {status}, not {wanted}, at rest after {counts:?} items"))
    }
}

/// The part of the testbench that is particular to a block.
fn wiring(netlist: &Netlist, block: &Block) -> String {
    let mut text = String::new();
    for port in netlist.ports() {
        writeln!(text, "wire {port};").unwrap();
    }
    writeln!(text, "{} block (.*);", netlist.top).unwrap();
    writeln!(text, "{}", block.between).unwrap();
    let inputs = block.inputs.as_deref().unwrap_or("clk = clock, rst = resets");
    for input in inputs.split_terminator(',') {
        writeln!(text, "assign {input};").unwrap();
    }
    writeln!(text, "`define STATUS {{{}}}", block.status.as_deref().unwrap_or("1'b0")).unwrap();
    writeln!(text, "localparam ARBITRATES = {};", u8::from(block.arbitrates)).unwrap();
    writeln!(text, "localparam FLUSHES = {};", u8::from(inputs.contains("= flushes"))).unwrap();
    writeln!(text, "localparam CROSSES = {};", u8::from(inputs.contains("= sink_clock"))).unwrap();
    for (module, streams) in [("source", &block.sources), ("sink", &block.sinks)] {
        for (nth, stream) in streams.iter().enumerate() {
            writeln!(text, "{}", instance(module, nth, stream)).unwrap();
        }
    }
    writeln!(text, "task power_up;").unwrap();
    for (register, _) in netlist.registers() {
        writeln!(text, "  block.{register} = {{$random(junk), $random(junk)}};").unwrap();
    }
    text + "endtask\n"
}

/// A `source` or a `sink`, from `VALID READY port=WIRES… PARAMETER=VALUE…`.
fn instance(module: &str, nth: usize, stream: &str) -> String {
    let (mut parameters, mut ports) = (vec![format!(".ID({nth})")], Vec::new());
    let mut unnamed = ["valid", "ready"].into_iter();
    for word in stream.split_whitespace() {
        let (name, value) = word.split_once('=').unwrap_or_else(|| (unnamed.next().unwrap(), word));
        let is_parameter = name.starts_with(char::is_uppercase);
        if is_parameter { &mut parameters } else { &mut ports }.push(format!(".{name}({value})"));
    }
    format!("{module} #({}) {module}{nth} ({});", parameters.join(", "), ports.join(", "))
}
