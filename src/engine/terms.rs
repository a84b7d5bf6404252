//! The proof for a transform: the DUT and its reference run side by side on terms, from every state
//! that they can reach.
//!
//! The data is tokens, so outputs are equal for all values if they are the same terms. A search
//! starts coarse, which is fast and may raise a false alarm. One that raises an alarm is made again
//! with more precision, and no alarm is a failure until real values replay it.

mod beat;
mod confirm;
mod problem;
mod reach;
mod side;
mod walker;
mod world;

use stallproof_sim::netlist::Netlist;
use stallproof_support::text::count;

use self::problem::{Netlists, Precision, Problem};
use self::reach::Ending;
use super::evidence::{Coverage, Evidence, Proved};
use crate::catalogue::{Caveat, Gap};
use crate::testbench::Setup;
use crate::trial::Context;

/// About two seconds of one core, in gates.
const DEFAULT_WORK: u64 = 150_000_000;

/// A search with one of `shares` equal parts of the budget.
pub fn search(context: &Context, setup: &Setup, whole: &Netlist, shares: u32) -> Evidence {
    let mut proved = Proved { netlist: Some(whole.reader.clone()), ..Proved::default() };
    let mut evidence = Evidence::new(Coverage::Proved(proved.clone()), None);
    let netlists = match Netlists::new(context, setup, whole) {
        Ok(netlists) => netlists,
        Err(gap) => return Evidence { gaps: vec![gap], ..evidence },
    };
    let mut work = match context.plan.settings.budget.max_states {
        Some(_) => u64::MAX,
        None => DEFAULT_WORK / u64::from(shares),
    };
    let mut tried = Vec::new();
    for precision in Precision::LADDER {
        let problem = match Problem::new(context, setup, &netlists, precision) {
            Ok(problem) if tried.contains(&problem.precision) => continue,
            Ok(problem) => problem,
            Err(gap) => return Evidence { gaps: vec![gap], ..evidence },
        };
        tried.push(problem.precision);
        let (ending, states) = reach::search(&problem, &mut work);
        tracing::debug!("terms with {:?}: {states} states", problem.precision);
        proved.states = states;
        let gap = match ending {
            Ending::Closed => {
                proved.closed = true;
                evidence.gaps.clear();
                break;
            }
            Ending::Spent => {
                let after = count(states, "state");
                let message = format!(
                    "the proof spent its budget of work after {after}, as it does where data steers the handshakes at length or a buffer is deep; raise --max-states, or check a smaller configuration"
                );
                evidence.gaps = vec![Caveat::new(Gap::StateBudget, message)];
                break;
            }
            Ending::Alarm(alarm) => match confirm::confirm(&problem, &alarm, whole) {
                Some(finding) => {
                    (evidence.finding, evidence.gaps) = (Some(finding), Vec::new());
                    break;
                }
                None => format!(
                    "the proof cannot rule out that {}, and found no real run in which that happens",
                    alarm.doubt
                ),
            },
        };
        evidence.gaps = vec![Caveat::new(Gap::UnknownValue, gap)];
    }
    Evidence { coverage: Coverage::Proved(proved), ..evidence }
}
