//! The second pass over a block that hands its items on. What pairs with no input is computed, and so
//! must not depend on timing, and a reference is one more thing to be equal to.

use stallproof_support::Result;
use stallproof_support::text::list;

use crate::catalogue::{Condition, Refusable};
use crate::check::compiled::Compiled;
use crate::check::options::Options;
use crate::check::report::{Note, Report, Verdict};
use crate::check::stages::Searched;
use crate::design::{Design, Role, Rule};
use crate::interface::{FieldKind, Interface, Stream};

impl Compiled {
    /// The report of a block that passed its `first` search, with any second one that it needs.
    pub(super) fn compare_computed(
        &self,
        design: &Design,
        mut first: Searched,
        options: &Options,
    ) -> Result<Refusable<Report>> {
        let (interface, has_reference) = (first.interface(), has_reference(design));
        let computed = computed_outputs(interface);
        let is_compared = !design.settings.contract.waive.contains(&Rule::Invariance)
            && !interface.has_rivals()
            && !interface.picks_sinks();
        if !has_reference && (computed.is_empty() || !is_compared) {
            return self.report(Ok(first), options);
        }
        let mut second = match self.search(&second_pass(design, &first), options)? {
            Ok(second) if second.is_sound() => second,
            Err(_) if !has_reference => return self.report(Ok(first), options),
            second => return self.report(second, options),
        };
        (first.gathered.compares_unpaired, second.gathered.is_second_pass) = (true, true);
        let (first, second) = (self.write_up(first, options)?, self.write_up(second, options)?);
        let mut report = merged(first, second, design);
        let row = format!("{}: judged not to depend on timing", list(&computed));
        report
            .results
            .compared_with
            .extend((!computed.is_empty()).then(|| ("computed".into(), row)));
        Ok(Ok(report))
    }
}

/// The design as a transform, with the payload that the first search found.
fn second_pass(design: &Design, first: &Searched) -> Design {
    let (mut transform, interface) = (design.as_transform(), first.interface());
    let (ports, contract) = (&mut transform.settings.ports, &mut transform.settings.contract);
    *contract = std::mem::take(contract).surroundings();
    contract.max_packet = first.gathered.setup.as_ref().and_then(|it| it.contract.max_packet);
    ports.roles.retain(|role, _| !matches!(role, Role::Level | Role::Space));
    let name = |signal| interface.port_name(signal).to_owned();
    let inputs = interface.unpaired_inputs.iter().map(|(_, input)| name(*input)).collect();
    for (role, names) in [(Role::OutData, computed_outputs(interface)), (Role::InData, inputs)] {
        for name in names {
            if !ports.roles.values().any(|given| given.0.contains(&name)) {
                ports.roles.entry(role).or_default().0.push(name);
            }
        }
    }
    if !has_reference(design) {
        // Its name may make a monitor look like payload, which the first search has seen it is not.
        ports.ignore.extend(interface.other_outputs().map(name));
        // Only the first search knows which lanes of a converter's last word are padding.
        let data = interface.sinks.iter().filter_map(|sink| sink.field(FieldKind::Data));
        ports.ignore.extend(data.filter(|_| interface.lanes.is_some()).map(|it| name(it.signal)));
    }

    transform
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

    if !design.functions.is_empty() {
        results.given.retain(|note| !is(note, &Condition::Ignore));
    }
    for (notes, more) in [(&mut results.gaps, other.gaps), (&mut results.given, other.given)] {
        let new = more.into_iter().filter(|note| {
            !is(note, &Condition::MaxPacket)
                && !is(note, &Condition::MoreInput)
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
