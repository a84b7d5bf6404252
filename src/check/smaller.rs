//! Where a proof runs out of budget, looks for a smaller configuration whose proof closes.

use heck::ToSnakeCase;
use stallproof_support::text::quote;

use super::compiled::Compiled;
use super::options::Options;
use super::report::{Report, Verdict};
use crate::catalogue::Gap;
use crate::design::Design;
use crate::trial::Search;

/// Each try has this many times less budget than the check, so that the last one ends soon.
const SHARES: u32 = 8;
/// The words that name a number of entries, and then those that name a number of streams.
const COUNTS: [&[&str]; 2] = [
    &["depth", "entries", "slots", "els", "size", "words"],
    &["count", "num", "n", "ports", "inputs", "outputs"],
];
/// The words that name the logarithm of a depth.
const LOGARITHMS: &[&str] = &["lg", "log", "log2", "lgflen", "lgfifo", "addr", "aw", "asize"];

impl Compiled {
    /// Adds the largest such configuration to the report's gap, if a parameter gives one.
    pub fn offer_smaller(&self, design: &Design, options: &Options, report: &mut Report) {
        let is_wanted = report.verdict() == Verdict::Passed
            && design.settings.budget.max_states.is_none()
            && !design.settings.reference.is_given();
        let mut gaps = report.results.gaps.iter_mut().filter(|_| is_wanted);
        let Some(gap) = gaps.find(|gap| gap.name == Gap::StateBudget.to_string()) else { return };
        let options = Options { only: Some(Search::Prove), shares: SHARES, ..options.clone() };
        let found = self.sizes(design).into_iter().find_map(|(name, values)| {
            // A design may refuse its smallest sizes, or not work at them.
            let tries = values.into_iter().filter_map(|value| {
                (options.progress)(&format!("prove, with {name} = {value}"));
                Some((value, closes(design.clone().parameter(&name, value), &options)?))
            });
            let (value, _) = tries.take_while(|(_, closes)| *closes).last()?;
            Some(quote(format!("{name}={value}")))
        });
        gap.message.extend(
            found.map(|flag| format!("; the proof closes with -G {flag}, and perhaps with more")),
        );
    }

    /// The parameters that are named as a size, likeliest first, with ascending smaller values.
    fn sizes(&self, design: &Design) -> Vec<(String, Vec<u64>)> {
        let mut values = self.manifest.defaults.clone();
        for (name, value) in &design.settings.build.parameters {
            values.remove(name);
            values.extend(value.0.parse().map(|value| (name.clone(), value)));
        }
        let sized = values.into_iter().filter_map(|(name, value)| {
            let words = name.to_snake_case();
            let has = |list: &[&str]| words.split('_').any(|word| list.contains(&word));
            let (rank, steps): (_, Vec<_>) = match COUNTS.iter().position(|list| has(list)) {
                _ if has(LOGARITHMS) && value <= 24 => (1, (1..value).collect()),
                Some(rank) if !has(&["width", "data"]) => {
                    (2 * rank, (1..64).map(|power| 1 << power).filter(|it| *it < value).collect())
                }
                _ => return None,
            };
            (!steps.is_empty()).then_some((rank, name, steps))
        });
        let mut sized: Vec<_> = sized.collect();
        sized.sort();
        sized.into_iter().take(2).map(|(_, name, steps)| (name, steps)).collect()
    }
}

/// Whether the proof closes, unless the design has no verdict or fails.
fn closes(design: Design, options: &Options) -> Option<bool> {
    let searched = Compiled::new(&design, &|_| ()).ok()?.search(&design, options).ok()?.ok()?;
    searched.is_sound().then(|| searched.gathered.engines.iter().any(|it| it.is_proof()))
}
