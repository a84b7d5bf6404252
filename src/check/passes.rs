//! Decides whether a design is judged as a block that hands its items on, as a transform, or as both.
//!
//! A FIFO with a stuck bit would pass as a transform, so that kind is never guessed in a block's
//! favour. An output that pairs with an input must equal it, unless the user says otherwise.

mod computed;

use stallproof_support::{Error, Result};

use super::compiled::Compiled;
use super::options::Options;
use super::report::Report;
use super::stages::Searched;
use crate::catalogue::Refusable;
use crate::design::{Design, Rule};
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
        if !design.functions.is_empty() {
            self.interface(&design.as_transform())?;
        }
        if design.is_transform() && !options.is_folder {
            return self.report(self.search(design, options)?, options);
        }
        let mut plain = self.search(&design.as_plain(), options)?;
        if let Some(transform) = self.transform_instead(design, &mut plain, options)? {
            return self.report(transform, options);
        }
        match plain {
            Ok(plain) if plain.is_sound() && !plain.interface().is_bus() => {
                self.compare_computed(design, plain, options)
            }
            plain => self.report(plain, options),
        }
    }

    fn report(
        &self,
        searched: Refusable<Searched>,
        options: &Options,
    ) -> Result<Refusable<Report>> {
        searched.map_or_else(|it| Ok(Err(it)), |it| self.write_up(it, options).map(Ok))
    }

    /// If the block does not hand its items on, tries it as a transform. Returns that search if it
    /// is the verdict, and otherwise adds to `plain` what it showed.
    fn transform_instead(
        &self,
        design: &Design,
        plain: &mut Refusable<Searched>,
        options: &Options,
    ) -> Result<Option<Refusable<Searched>>> {
        let changes_data = match plain {
            Ok(plain) => plain.may_change_data(),
            Err(refused) => refused.is_about_payload(),
        };
        if !changes_data || design.as_plain().settings.ports.kind.is_some() {
            return Ok(None);
        }
        let transform = design.as_transform();
        let is_stated = design.is_transform() || !design.functions.is_empty() && plain.is_err();
        let is_unpaired = self.interface(&transform).is_ok_and(|it| !it.has_named_pairs);
        let only = if is_stated || is_unpaired { options.only } else { Some(Search::Soak) };
        let second = self.search(&transform, &Options { only, ..options.clone() })?;

        let copies = second.as_ref().is_ok_and(|it| it.gathered.measured.copies_an_input);
        let is_sound = second.as_ref().is_ok_and(Searched::is_sound);
        let has_rivals = plain.as_ref().is_ok_and(|it| it.interface().has_rivals());
        let computes = is_unpaired && !copies && !has_rivals && (second.is_ok() || plain.is_err());
        // An arbiter depends on timing too, so its failure as a transform would say less.
        let is_arbiter =
            plain.as_ref().is_ok_and(|it| has_rivals && it.interface().are_sources_alike());
        if is_stated && (is_sound || !is_arbiter) || computes {
            return Ok(Some(second));
        }
        match plain {
            Ok(plain) if is_sound => {
                plain.advise(format!("its output was not seen to depend on timing, so {ADVICE}"))
            }
            Err(refused) if second.is_ok() => {
                refused.message += &format!("; {ADVICE}");
                refused.changes_data = is_sound;
            }
            _ => {}
        }
        Ok(None)
    }
}

impl Searched {
    /// Whether a rule broke that any block would break if it computed or reframed.
    fn may_change_data(&self) -> bool {
        let (interface, finding) = (self.interface(), self.gathered.finding.as_ref());
        let rule = finding.map(|finding| finding.violation.rule);

        // The channels of a bus race with each other, so it is never a transform.
        !interface.is_bus()
            && !self.gathered.hands_on_undisturbed
            && interface.as_buses.is_none()
            && matches!(rule, Some(Rule::Order | Rule::Occupancy | Rule::Drain | Rule::Progress))
    }
}
