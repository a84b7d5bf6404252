//! Long seeded random runs on a bus block, which judge every rule.

use stallproof_support::text::{list, some_of};

use crate::catalogue::{Caveat, Condition, Gap};
use crate::design::Rule;
use crate::engine::Engine;
use crate::engine::evidence::{Coverage, Evidence, Settled};
use crate::interface::{Bus, Channel, Part};
use crate::testbench::Setup;
use crate::trial::bus::{Player, Rigour, saturation, shrink, soak};
use crate::trial::{Context, Finding, Search, Soaked};

const RUNS: u32 = 128;
/// The beats in a run, for each subordinate port, without bursts and with them.
const BEATS: [u32; 2] = [192, 768];
/// The runs that `--fair` adds.
const SATURATIONS: u64 = 4;

pub struct BusSoak;

impl Engine for BusSoak {
    fn name(&self) -> Search {
        Search::Soak
    }

    fn search(&self, context: &Context, setup: &Setup, _: &[Evidence]) -> Evidence {
        let buses = &setup.interface.buses;
        let managers = buses.iter().filter(|bus| bus.is_subordinate).count().clamp(1, 2) as u32;
        let beats = managers * BEATS[usize::from(!buses.iter().all(Bus::is_simple))];
        let soak = soak(context, setup, RUNS, beats);
        let served = buses.iter().zip(&soak.completed);
        let transactions = soak.transactions;
        let soaked =
            Soaked { runs: soak.runs, edges: soak.edges, transactions, ..Soaked::default() };
        let finding = soak.finding.or_else(|| starvation(context, setup));
        let mut evidence = Evidence::new(Coverage::Soaked(soaked), finding);

        if let Some(ports) = some_of(served.filter(|(_, it)| **it == 0).map(|(bus, _)| &bus.name)) {
            let message = format!(
                "no transaction was completed on {ports}; if an address leads there, give it with --address, and if other inputs start one, --tie or --free those"
            );
            evidence.gaps.push(Caveat::new(Gap::IdlePort, message));
        }
        if let Some(addresses) = some_of(soak.varying.iter().map(|it| format!("{it:#x}"))) {
            let message = format!(
                "the answers at some addresses, such as {addresses}, change with the time between transactions, so nothing compared them; if no timer or busy flag is there, that is a fault"
            );
            evidence.gaps.push(Caveat::new(Gap::ChangesWithTime, message));
        }
        let interface = &setup.interface;
        let others = interface.other_outputs().filter(|it| !interface.ignored.contains(&it.port));
        let handshakes = others.filter(|&it| interface.is_named_handshake(it));
        if let Some(names) = some_of(handshakes.map(|it| interface.name(it))) {
            let message = format!(
                "nothing judged the streams of {names}, which are on no bus; check those apart, and --ignore them here"
            );
            evidence.gaps.push(Caveat::new(Gap::UncomparedOutput, message));
        }
        evidence.given.extend(plain_accesses(setup));
        evidence
    }

    /// The few runs that every setup gets first are all that a simulation can settle.
    fn settle(&self, _: &Context, _: &Setup, _: u32) -> Settled {
        Settled::Holds
    }
}

fn starvation(context: &Context, setup: &Setup) -> Option<Finding> {
    let player = Player { model: context.dut, setup, power_up: context.plan.power_up() };
    let is_judged = setup.contract.is_fair && !setup.contract.waived.contains(Rule::Progress);
    (0..SATURATIONS).filter(|_| is_judged).find_map(|variant| {
        let script = saturation(setup, variant)?;
        let violation = player.judge(&script, Rigour::Sure).violation?;
        Some(shrink(&player, Some(Search::Soak), script, violation))
    })
}

/// The condition that the sidebands of the buses stay 0.
fn plain_accesses(setup: &Setup) -> Option<Caveat<Condition>> {
    let mut kinds = Vec::new();
    for bus in &setup.interface.buses {
        let driven =
            Channel::ALL.into_iter().filter(|&it| !bus.dut_sends(it)).filter_map(|it| bus.pins(it));
        for (_, signal) in
            driven.flat_map(|pins| &pins.parts).filter(|(part, _)| *part == Part::Other)
        {
            let name = setup.interface.port_name(*signal).to_lowercase();
            let named = ["lock", "atop", "cache", "qos", "region", "user"]
                .into_iter()
                .filter(|it| name.contains(it));
            kinds.extend(named.max_by_key(|it| name.rfind(it)));
        }
    }
    kinds.sort_unstable();
    kinds.dedup();
    let meanings = [("lock", ", so no access is exclusive"), ("atop", ", and none is atomic")];
    let meanings: String =
        meanings.iter().filter(|(kind, _)| kinds.contains(kind)).map(|it| it.1).collect();
    let message = format!("each bus has 0 on its {}{meanings}", list(&kinds));
    (!kinds.is_empty()).then(|| Caveat::new(Condition::PlainAccess, message))
}
