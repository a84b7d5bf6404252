//! The searches. They differ only in where their choices come from: each calls [`Testbench::step`], and
//! each finding is a [`Trial`] that runs again from power-up.
//!
//! Everything here runs in a worker process, since the design may hang or crash.

mod crew;
mod explore;
mod items;
mod key;
mod measure;
mod plan;
mod pulse;
mod replay;
mod run;
mod shrink;
mod sidebands;
mod soak;
mod sweep;
mod testbench;
mod violation;

use serde::{Deserialize, Serialize};
use stallproof_sim::{HiddenKind, Model};
use stallproof_support::Result;

pub use explore::{Explored, Unproved};
pub use measure::{Measured, require};
pub use plan::{Finding, Plan, Script, Search, Sizing, Trial};
pub use pulse::{Heartbeat, any_is_stuck};
pub use replay::{Replayed, diagnose, replay};
pub use run::Row;
pub use soak::Soaked;
pub use sweep::Swept;
pub use testbench::CYCLE;
pub use violation::{Violation, describe_fault, rejection};

use crew::TestbenchPool;
use items::Items;
use testbench::Setup;

/// What a search tells as it goes. What has been told survives a crash.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    /// A line for a progress display, which starts with the search's name.
    Progress(String),
    Measured(Measured, Sizing),
    Swept(Swept),
    Explored(Explored),
    Soaked(Soaked),
    Found(Box<Finding>),
    /// Files that `$readmem` was given.
    Loaded(Vec<std::path::PathBuf>),
}

/// The process that asked for the search.
pub trait Client: Sync {
    fn tell(&self, event: Event);
    /// What the user's functions give for these items.
    fn compute(&self, inputs: &[u64]) -> Vec<u64>;
}

/// Measures the block, and then runs the searches that the plan asks for.
pub fn search(model: &Model, plan: &Plan, client: &dyn Client) -> Result<()> {
    let items = Items { layout: &plan.interface.layout, client };
    let mut shortest = None;
    let mut report = |finding: Option<Finding>| {
        if let Some(finding) =
            finding.filter(|finding| shortest.is_none_or(|best| finding.rank() < best))
        {
            shortest = Some(finding.rank());
            client.tell(Event::Found(Box::new(finding)));
        }
    };

    client.tell(Event::Progress("measurement".into()));
    let (measured, terms, unmet) = measure::measure(model, plan, &items)?;
    client.tell(Event::Measured(measured, terms));
    report(unmet);

    let setup = Setup { model, interface: &plan.interface, terms };
    // Instances that share a generator or files would disturb each other.
    let is_shared =
        model.manifest().hidden.iter().any(|hidden| hidden.kind != HiddenKind::Instance);
    let crew = TestbenchPool::new(setup, plan.power_up(), if is_shared { 1 } else { plan.jobs })?;
    let starts = |search: Search| {
        let wanted = plan.only.is_none_or(|only| only == search);
        wanted.then(|| client.tell(Event::Progress(search.to_string()))).is_some()
    };
    if starts(Search::Sweep) {
        let (swept, finding) = sweep::sweep(&crew, plan, &items);
        client.tell(Event::Swept(swept));
        report(finding);
    }
    if starts(Search::Explore) {
        let (explored, finding) = explore::explore(&crew, plan, &items);
        client.tell(Event::Explored(explored));
        report(finding);
    }
    if starts(Search::Soak) {
        let (soaked, finding) = soak::soak(&crew, plan, &items);
        client.tell(Event::Soaked(soaked));
        report(finding);
    }
    let loaded = crew.loaded_files();
    require(&loaded)?;
    client.tell(Event::Loaded(loaded));
    Ok(())
}

/// Runs the sweep's first pattern alone, for its table.
pub fn pattern_zero(model: &Model, plan: &Plan, client: &dyn Client) -> Result<Replayed> {
    let items = Items { layout: &plan.interface.layout, client };
    let (_, terms, _) = measure::measure(model, plan, &items)?;
    replay(
        model,
        &plan.interface,
        terms,
        &sweep::pattern_zero(plan, &items, terms.max_packet),
        None,
    )
}
