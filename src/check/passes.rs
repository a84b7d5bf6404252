//! Decides whether a design is judged as a block that hands its items on, as a transform, or as both.
//!
//! A FIFO with a stuck bit would pass as a transform, so that kind is never guessed in a block's
//! favour. An output that pairs with an input must equal it, unless the user says otherwise.

use stallproof_support::text::list;
use stallproof_support::{Error, Result};

use super::compiled::Compiled;
use super::options::Options;
use super::report::{Note, Report, Verdict};
use super::stages::Searched;
use crate::catalogue::{Condition, Gap, Refusable};
use crate::design::{Design, Role, Rule};
use crate::interface::{Interface, Stream};
use crate::trial::Search;

const ADVICE: &str = "if it is meant to compute or reframe, pass --kind transform";

impl Compiled {
    pub fn check(&self, design: &Design, options: &Options) -> Result<Report> {
        Ok(self.judge(design, options)??)
    }

    /// As [`check`](Self::check), with a refusal kept apart from other errors.
    pub fn judge(&self, design: &Design, options: &Options) -> Result<Refusable<Report>> {
        if design.settings.contract.require_proof == Some(true) {
            stallproof_sim::find_yosys().map_err(|missing| {
                Error::Machine(format!("a proof is required, and {}", missing.reason))
            })?;
        }
        let transform = design.as_transform();
        if !design.functions.is_empty() {
            self.interface(&transform)?;
        }
        let is_allowed = design.is_transform();
        let report = |searched: Refusable<Searched>| {
            searched.map_or_else(|it| Ok(Err(it)), |it| self.write_up(it, options).map(Ok))
        };
        if is_allowed && !options.is_folder {
            return report(self.search(&transform, options)?);
        }
        let plain = design.as_plain();
        let may_transform = plain.settings.ports.kind.is_none();
        let is_unpaired =
            may_transform && self.interface(&transform).is_ok_and(|it| !it.has_named_pairs);
        let mut first = self.search(&plain, options)?;
        if first.as_ref().is_ok_and(|first| first.interface().is_bus()) {
            return report(first);
        }
        let changes_data = match &first {
            Ok(first) => first.may_change_data(),
            Err(refused) => refused.is_about_payload(),
        };
        if changes_data && may_transform {
            let has_function = !design.functions.is_empty() && first.is_err();
            let is_verdict = is_allowed || has_function;
            let only = if is_verdict || is_unpaired { options.only } else { Some(Search::Soak) };
            let second = self.search(&transform, &Options { only, ..options.clone() })?;
            let copies = second.as_ref().is_ok_and(|it| it.gathered.measured.copies_an_input);
            let is_sound = second.as_ref().is_ok_and(Searched::is_sound);
            let has_rivals = first.as_ref().is_ok_and(|it| it.interface().has_rivals());
            if is_verdict && (is_sound || !has_rivals)
                || is_unpaired && !copies && !has_rivals && (second.is_ok() || first.is_err())
            {
                return report(second);
            }
            match &mut first {
                Ok(first) if is_sound => {
                    first.advise(format!("its output does not depend on timing, so {ADVICE}"))
                }
                Err(refused) if second.is_ok() => {
                    refused.message += &format!("; {ADVICE}");
                    refused.changes_data = is_sound;
                }
                _ => {}
            }
        }
        let first = match first {
            Ok(first) => first,
            Err(refused) => return Ok(Err(refused)),
        };
        let computed = computed_outputs(first.interface());
        let row = format!("{}: judged not to depend on timing", list(computed.iter()));
        let row = (!computed.is_empty()).then(|| ("computed".to_owned(), row));

        let has_reference = has_reference(design);
        let is_compared = !design.settings.contract.waive.contains(&Rule::Invariance)
            && !first.interface().has_rivals()
            && !first.interface().picks_sinks();
        if !first.is_sound() || !has_reference && (computed.is_empty() || !is_compared) {
            return report(Ok(first));
        }
        // What pairs with nothing is computed, and a reference is one more thing to be equal to.
        let mut transform = transform;
        let stated = std::mem::take(&mut transform.settings.contract);
        transform.settings.contract = stated.surroundings();
        transform.settings.contract.max_packet =
            first.gathered.setup.as_ref().and_then(|it| it.contract.max_packet);
        transform.settings.ports.roles.retain(|role, _| !matches!(role, Role::Level | Role::Space));
        let roles = &mut transform.settings.ports.roles;
        let inputs = first
            .interface()
            .unpaired_inputs
            .iter()
            .map(|(_, input)| first.interface().port_name(*input).to_owned());
        for (role, names) in [(Role::OutData, computed), (Role::InData, inputs.collect())] {
            for name in names {
                if !roles.values().any(|given| given.0.contains(&name)) {
                    roles.entry(role).or_default().0.push(name);
                }
            }
        }
        // Its name may make a monitor look like payload, which the first pass has seen it is not.
        let monitors = first.interface().other_outputs().filter(|_| !has_reference);
        let monitors = monitors.map(|output| first.interface().port_name(output).to_owned());
        transform.settings.ports.ignore.extend(monitors);
        let second = match self.search(&transform, options)? {
            Ok(second) if second.is_sound() => second,
            Err(_) if !has_reference => return report(Ok(first)),
            second => return report(second),
        };
        let (first, second) = (self.write_up(first, options)?, self.write_up(second, options)?);
        let mut report = merged(first, second, design);
        report.results.compared_with.extend(row);
        Ok(Ok(report))
    }
}

impl Searched {
    /// Whether a rule broke that any block would break if it computed or reframed.
    fn may_change_data(&self) -> bool {
        let rule = self.gathered.finding.as_ref().map(|finding| finding.violation.rule);
        // The channels of a bus race with each other, so it is never a transform.
        self.interface().as_buses.is_none()
            && matches!(rule, Some(Rule::Order | Rule::Occupancy | Rule::Drain | Rule::Progress))
    }
}

fn has_reference(design: &Design) -> bool {
    design.settings.reference.is_given() || !design.functions.is_empty()
}

/// The payload that pairs with no input, and that a check of the handshakes left uncompared.
fn computed_outputs(interface: &Interface) -> Vec<String> {
    let outputs = interface.sinks.iter().flat_map(Stream::uncompared);
    let mut names: Vec<_> = outputs.map(|output| interface.port_name(output).to_owned()).collect();
    names.dedup();
    names
}

/// The report of a block that passed both ways.
fn merged(mut report: Report, transform: Report, design: &Design) -> Report {
    let is = |note: &Note, name: &dyn ToString| note.name == name.to_string();
    let (results, other) = (&mut report.results, transform.results);
    let has_reference = has_reference(design);

    // The transform's own gaps say what is left of the outputs that pair with nothing.
    results.gaps.retain(|gap| {
        !is(gap, &Gap::UncomparedOutput) || gap.message.contains(super::unvaried::UNSTEADY)
    });
    if !design.functions.is_empty() {
        results.given.retain(|note| !is(note, &Condition::Ignore));
    }
    for (notes, more) in [(&mut results.gaps, other.gaps), (&mut results.given, other.given)] {
        let new = more.into_iter().filter(|note| {
            !is(note, &Condition::MaxPacket)
                && (has_reference || !is(note, &Condition::Ignore))
                && notes.iter().all(|it| (&it.name, &it.message) != (&note.name, &note.message))
        });
        notes.extend(new.collect::<Vec<_>>());
    }
    let is_closed =
        |proof: &Option<crate::engine::Proved>| proof.as_ref().is_some_and(|it| it.closed);
    let are_closed = is_closed(&results.prove) && is_closed(&other.prove);
    results.prove.iter_mut().for_each(|proof| proof.closed = are_closed);
    results.verdict =
        Some(if are_closed && results.gaps.is_empty() { Verdict::Proved } else { Verdict::Passed });
    if has_reference {
        results.unjudged.retain(|port| other.unjudged.contains(port));
    }
    results.compared_with = other.compared_with;
    report.as_transform = transform.as_transform;
    report.loaded.extend(
        transform.loaded.into_iter().filter(|it| !report.loaded.contains(it)).collect::<Vec<_>>(),
    );

    report
}
