//! Has ABC's `pdr` look for an invariant, and checks whatever it answers.

use std::path::{Path, PathBuf};
use std::process::Command;

use stallproof_support::Scratch;
use stallproof_support::tool::count_lines;

use super::invariant::{Checker, Invariant};
use super::lanes::{Lanes, Trace};
use super::sat::Effort;
use super::system::{Gate, System};

use crate::netlist::{Mux, Net};
use crate::yosys::find_yosys;

/// ABC has no limit on its total work, but can print a line for each step. A line costs about one
/// propagation for so many bytes of the circuit.
const BYTES_PER_PROPAGATION: u64 = 26;

pub enum Outcome {
    /// The goal is never 1, by an invariant of this many clauses.
    Proved(usize),
    /// The goal is 1 on the last step of this run.
    Fails(Trace),
    /// Why there is no answer, as a clause that follows "because".
    Open(String),
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most steps from power-up that `pdr` reasons about.
    pub frames: u32,
    /// The most conflicts in one call of its solver.
    pub conflicts: u32,
}

/// Proves that `goal` is never 1. `effort` pays for what ABC did, and for checking its invariant.
pub fn pdr(system: &System, goal: Net, limits: Limits, effort: &mut Effort) -> Outcome {
    if goal == Net::ZERO {
        return Outcome::Proved(0);
    } else if effort.is_spent() {
        return Outcome::Open("it spent its budget".into());
    }
    let plain = Plain::new(system, goal);
    match ask(&plain.aiger(), limits, effort) {
        Err(why) => Outcome::Open(why),
        Ok((_, Some(steps))) => {
            let (trace, mut is_reached) = (plain.trace(&steps), false);
            Lanes::new(system, &[goal], &[]).replay(&trace, |it| is_reached = it.get(goal) != 0);
            match is_reached {
                true => Outcome::Fails(trace),
                false => Outcome::Open("ABC's counterexample does not replay".into()),
            }
        }
        Ok((cubes, None)) => {
            let invariant = plain.invariant(&cubes);
            match Checker::new(&plain.system).check(&invariant, plain.has_failed, effort) {
                Ok(()) => Outcome::Proved(invariant.clauses.len()),
                Err(_) => Outcome::Open("ABC's invariant could not be confirmed".into()),
            }
        }
    }
}

/// The ABC that came with the Yosys in use.
fn find_abc() -> Option<PathBuf> {
    let beside = find_yosys().ok().map(|yosys| yosys.with_file_name("yosys-abc"));
    beside.filter(|path| path.is_file()).or_else(|| which::which("yosys-abc").ok())
}

/// The text of the invariant, and that of the counterexample if there is one.
fn ask(
    aiger: &[u8],
    limits: Limits,
    effort: &mut Effort,
) -> Result<(String, Option<String>), String> {
    let abc = find_abc().ok_or("`yosys-abc` was not found beside Yosys or on PATH")?;
    let scratch = Scratch::new(&std::env::temp_dir(), "stallproof-abc");
    let scratch = scratch.map_err(|error| error.to_string())?;
    let folder: &Path = scratch.path();
    std::fs::write(folder.join("goal.aig"), aiger)
        .map_err(|error| format!("{} cannot be written to: {error}", folder.display()))?;
    let Limits { frames, conflicts } = limits;
    // `-n -c` generalises harder, which pays on arbiters, and `-e` lists every latch in the invariant.
    let script = format!(
        "read_aiger goal.aig; pdr -w -n -c -F {frames} -C {conflicts} -e -d -I cubes; write_cex -a steps"
    );
    let mut command = Command::new(abc);
    command.current_dir(folder).args(["-s", "-c", &script]);
    let cost = (aiger.len() as u64).div_ceil(BYTES_PER_PROPAGATION);
    let most = (effort.0 / cost + 1) as usize;
    let lines = count_lines(&mut command, most).map_err(|error| error.to_string())?;
    effort.spend(lines as u64 * cost);

    let read = |name| std::fs::read_to_string(folder.join(name)).ok().filter(|_| lines < most);
    match (read("cubes").filter(|text| text.contains("Inductive invariant")), read("steps")) {
        (None, None) => Err("`pdr` spent its budget".into()),
        (cubes, steps) => Ok((cubes.unwrap_or_default(), steps)),
    }
}

/// The cone of a goal as ABC wants it: every latch starts at 0, and there is no assumption.
struct Plain {
    system: System,
    /// The goal was 1 on the step before.
    has_failed: Net,
    /// Each input, with the input or the latch with no initial value that it stands for.
    inputs: Vec<(Net, Net, bool)>,
}

impl Plain {
    fn new(original: &System, goal: Net) -> Self {
        let (system, mut inputs, mut latches) = (System::default(), Vec::new(), Vec::new());
        let [has_started, has_ended, has_failed] = [(); 3].map(|()| system.latch(Some(false)));
        let nodes = original.cone(&[goal, original.assumption()], true);
        let copies = original.rebuild(&nodes, &system, |net, gate| {
            let mut input = |is_latch| {
                inputs.push((system.input(), net, is_latch));
                inputs[inputs.len() - 1].0
            };
            let Gate::Latch(latch) = gate else { return input(false) };
            let copy = system.latch(Some(false)).invert_if(latch.initial == Some(true));
            latches.push((copy, latch.next));
            if latch.initial.is_some() { copy } else { system.mux(has_started, input(true), copy) }
        });
        latches.into_iter().for_each(|(latch, next)| system.connect(latch, copies.of(next)));
        system.connect(has_started, Net::ONE);
        system.connect(has_ended, system.or(has_ended, !copies.of(original.assumption())));
        system.connect(has_failed, system.and(!has_ended, copies.of(goal)));
        Self { system, has_failed, inputs }
    }

    /// The binary format of <https://fmv.jku.at/aiger>.
    fn aiger(&self) -> Vec<u8> {
        let latches = self.system.latches();
        let variables = self.inputs.iter().map(|it| it.0).chain(latches.iter().map(|it| it.net));
        let (mut literals, mut last) = (vec![0_u32; self.system.len()], 0);
        for variable in variables {
            last += 2;
            literals[variable.node()] = last;
        }
        let literal = |all: &[u32], net: Net| all[net.node()] ^ u32::from(net.is_inverted());
        let (first_gate, mut gates) = (last, Vec::new());
        let mut and = |a: u32, b: u32| {
            let (low, high) = (a.min(b), a.max(b));
            if low < 2 {
                return low * high;
            }
            last += 2;
            for mut delta in [last - high, high - low] {
                while delta >= 0x80 {
                    gates.push(delta as u8 | 0x80);
                    delta >>= 7;
                }
                gates.push(delta as u8);
            }
            last
        };
        for node in 0..self.system.len() {
            if let Gate::Mux(Mux { select, low, high, .. }) = self.system.gate(node) {
                let [select, low, high] = [select, low, high].map(|net| literal(&literals, net));
                let invert = u32::from(low == 1 || high == 1);
                let (low, high) = (and(select ^ 1, low ^ invert), and(select, high ^ invert));
                literals[node] = and(low ^ 1, high ^ 1) ^ 1 ^ invert;
            }
        }
        let (inputs, ands) = (self.inputs.len(), (last - first_gate) / 2);
        let mut text = format!("aig {} {inputs} {} 1 {ands}\n", last / 2, latches.len());
        for net in latches.iter().map(|latch| latch.next).chain([self.has_failed]) {
            text += &format!("{}\n", literal(&literals, net));
        }
        [text.into_bytes(), gates].concat()
    }

    /// ABC lists the cubes of states that are never reached, with a column for each latch.
    fn invariant(&self, cubes: &str) -> Invariant {
        let latches = self.system.latches();
        let clause = |cube: &str| {
            let columns = cube.chars().zip(latches.iter()).filter(|(value, _)| *value != '-');
            columns.map(|(value, latch)| latch.net.invert_if(value == '1')).collect()
        };
        let cubes = cubes.lines().filter(|line| line.starts_with(['0', '1', '-'])).map(clause);
        Invariant { clauses: cubes.chain([vec![!self.has_failed]]).collect(), supports: None }
    }

    /// ABC gives a line for the latches, and then one for the inputs of each step.
    fn trace(&self, steps: &str) -> Trace {
        let mut trace = Trace::default();
        for line in steps.lines().skip(1).filter(|line| line.starts_with(['0', '1'])) {
            let high = line.chars().zip(&self.inputs).filter(|(value, _)| *value == '1');
            let of_kind = |kind| high.clone().filter(move |it| it.1.2 == kind).map(|it| it.1.1);
            if trace.steps.is_empty() {
                trace.power_up.extend(of_kind(true));
            }
            trace.steps.push(of_kind(false).collect());
        }
        // The last step only shows the latch that has noted the goal.
        trace.steps.pop();
        trace
    }
}
