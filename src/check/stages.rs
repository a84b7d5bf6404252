//! Runs the searches in a worker, and makes a report of what they tell.

use stallproof_sim::Direction;
use stallproof_support::{Result, output};

use super::against;
use super::compiled::Compiled;
use super::failure_report::Writer;
use super::options::Options;
use super::report::{Report, Results};
use super::unvaried;
use super::verdict::{Gathered, conclude, unchecked};
use super::worker::{Event, Halt, Reply, Request};
use crate::catalogue::{Refusable, Refusal};
use crate::design::{Design, PerSide, Settings};
use crate::engine::Coverage;
use crate::interface::{Interface, Stream};
use crate::trial::Plan;

/// What the searches of one design told, before anything is written.
pub struct Searched {
    design: Design,
    plan: Plan,
    pub gathered: Gathered,
    halt: Option<Halt>,
    printed: String,
    /// The end of the failure's sentence, for a block that would pass as a transform.
    advice: Option<String>,
}

impl Searched {
    /// As the probes left it.
    pub fn interface(&self) -> &Interface {
        self.gathered.setup.as_ref().map_or(&self.plan.interface, |setup| &setup.interface)
    }

    pub fn is_sound(&self) -> bool {
        self.gathered.finding.is_none() && self.halt.is_none()
    }

    pub fn advise(&mut self, advice: String) {
        self.advice = Some(advice);
    }
}

impl Compiled {
    /// What a transform gives with no gaps and no stalls, as the text of a file of vectors.
    #[cfg(feature = "cli")]
    pub fn record(&self, design: &Design, options: &Options) -> Result<Option<String>> {
        let plan = self.plan(design, options)?;
        let request = Request::Record(plan.clone().into());
        match self.run(design, &plan.interface, options, &request, drop)?.0 {
            Ok(Reply::Recorded(text)) => Ok(text),
            Ok(reply) => Err(reply.into_error()),
            Err(_) => Ok(None),
        }
    }

    /// The edges of the sweep's first pattern.
    #[cfg(feature = "cli")]
    pub fn pattern_zero(&self, design: &Design, options: &Options) -> Result<crate::trial::Trace> {
        let plan = self.plan(design, options)?;
        match self
            .run(
                design,
                &plan.interface,
                options,
                &Request::PatternZero(plan.clone().into()),
                drop,
            )?
            .0
        {
            Ok(Reply::Replayed(run)) => Ok(run.trace),
            Ok(reply) => Err(reply.into_error()),
            // The check that follows says what is wrong.
            Err(_) => Ok(Default::default()),
        }
    }

    pub(super) fn search(&self, design: &Design, options: &Options) -> Result<Refusable<Searched>> {
        self.search_without(design, options, Vec::new())
    }

    /// In a folder's check, a constant sideband is ignored and reported as a gap. `constant` has
    /// those that were found so far.
    fn search_without(
        &self,
        design: &Design,
        options: &Options,
        constant: Vec<String>,
    ) -> Result<Refusable<Searched>> {
        let plan = match self.plan(design, options) {
            Ok(plan) => plan,
            Err(refused) => return Ok(Err(refused)),
        };
        let mut gathered = Gathered {
            constant,
            has_functions: !design.functions.is_empty(),
            ..Gathered::default()
        };
        let (ending, printed) = self.run(
            design,
            &plan.interface,
            options,
            &Request::Search(plan.clone().into()),
            |event| {
                if let Event::Progress(line) = &event {
                    (options.progress)(line);
                }
                gathered.note(event);
            },
        )?;
        let halt = match ending {
            Ok(Reply::Done) => None,
            Ok(Reply::Refused(refused))
                if options.is_survey && refused.reason == Refusal::ConstantSideband =>
            {
                let mut design = design.clone();
                design.settings.ports.ignore.extend_from_slice(&refused.ports);
                return self.search_without(
                    &design,
                    options,
                    [gathered.constant, refused.ports].concat(),
                );
            }
            Ok(Reply::Refused(refused)) => return Ok(Err(refused)),
            Ok(reply) => return Err(reply.into_error()),
            Err(halt) => Some(halt),
        };
        gathered.has_halted = halt.is_some();
        if gathered.finding.is_none() {
            against::refuse_changed(design, &gathered.loaded)?;
        }

        Ok(Ok(Searched { design: design.clone(), plan, gathered, halt, printed, advice: None }))
    }

    /// Writes the case, the waveform and the log, and makes the report.
    pub(super) fn write_up(&self, searched: Searched, options: &Options) -> Result<Report> {
        let Searched { design, plan, gathered, halt, printed, advice } = searched;
        let design = &design;
        let mut writer =
            Writer { compiled: self, design, options, plan: &plan, printed, unsaved: None };
        // A broken property is reported in preference to a later crash.
        let finding = gathered
            .finding
            .as_ref()
            .filter(|finding| halt.is_none() || finding.violation.rule.is_property());
        let mut failure = match (finding, halt) {
            (Some(finding), _) => Some(writer.report_failure(finding, &gathered.measured.unmet)?),
            (None, Some(halt)) => Some(writer.report_halt(halt, &gathered.stage)),
            (None, None) => None,
        };
        if let Some((failure, advice)) = failure.as_mut().zip(advice.as_ref()) {
            failure.message += &format!("; {advice}");
        }
        let mut conclusion = conclude(&gathered, &design.settings, options.only);
        conclusion.given.extend(unvaried::architectures(&self.manifest).map(|note| (note, None)));

        let interface = gathered.setup.as_ref().map_or(&plan.interface, |setup| &setup.interface);
        let mut results = Results {
            kind: Some(interface.kind),
            verdict: Some(conclusion.verdict),
            given: writer.notes(conclusion.given),
            gaps: writer.notes(conclusion.gaps),
            unjudged: conclusion.unjudged,
            requires_proof: design.settings.contract.require_proof == Some(true),
            measured: gathered.measured.clone(),

            ports: interface.describe(),
            compared_with: plan.references.describe(),
            changes_data: advice.is_some(),
            assertions: Some(self.manifest.assertions),

            waived: design.settings.contract.waive.clone(),
            unchecked: gathered.setup.as_ref().map(unchecked).unwrap_or_default(),
            failure,
            ..Results::default()
        };
        for engine in &gathered.engines {
            match engine.coverage.clone() {
                Coverage::Swept(swept) => results.sweep = Some(swept),
                Coverage::Explored(explored) => results.explore = Some(explored),
                Coverage::Soaked(soaked) => results.soak = Some(soaked),
                Coverage::Proved(proved) => results.prove = Some(proved),
            }
        }
        results.max_packet =
            results.soak.map(|soak| soak.longest_packet).filter(|&items| items > 0);

        // In a passing check, failed assertions come from power-up values or from a condition's
        // try, so the log leaves them out.
        let is_quiet = results.failure.is_none() && results.waived.is_empty();
        let is_excused =
            |line: &&str| is_quiet && line.contains("%Error") && line.contains("Assertion failed");
        let printed: String =
            writer.printed.split_inclusive('\n').filter(|line| !is_excused(line)).collect();
        let (log, path) =
            (self.manifest.warnings.clone() + &printed, options.path(&design.name, "log"));
        results.log = (!log.is_empty())
            .then(|| writer.attempt(output::write(&path, log).map(|()| path)))
            .flatten();
        results.unsaved = writer.unsaved;
        Ok(Report {
            as_transform: design.is_transform().then(|| design.clone().into()),
            design: design.name.clone(),
            seed: design.seed,
            verilator: self.manifest.verilator.clone(),
            results,
            as_measured: as_measured(&gathered, &design.settings),
            loaded: gathered.loaded,
        })
    }
}

/// The keys that would hold the block to its data sheet.
fn as_measured(
    Gathered { measured, setup, constant, .. }: &Gathered,
    stated: &Settings,
) -> Settings {
    let mut settings = Settings::default();
    settings.ports.ignore.clone_from(constant);
    let contract = &mut settings.contract;
    contract.capacity = measured.capacity.filter(|_| measured.capacity_range.is_none());
    contract.latency = measured.latency.filter(|_| !measured.latency_varies);
    let is_steady = !measured.throughput_varies && measured.longest_stored_packet.is_none();
    contract.throughput = measured.rate.filter(|_| is_steady);
    for interface in setup.iter().map(|setup| &setup.interface).filter(|it| !it.is_bus()) {
        contract.lane_order = interface.lane_order.filter(|_| stated.contract.lane_order.is_none());
        contract.select_map =
            interface.select_map().filter(|_| stated.contract.select_map.is_none());
        let credits = [&*interface.sources, &*interface.sinks].map(|side| {
            let mut all = side.iter().filter_map(|stream| stream.flow.credits());
            all.next().filter(|first| all.all(|other| other == *first))
        });
        contract.credits = PerSide::of(credits.map(|it| Some(it?.count)))
            .filter(|_| stated.contract.credits.is_none());
        contract.first_credits = PerSide::of(credits.map(|it| Some(it?.first)))
            .filter(|_| stated.contract.first_credits.is_none());
        if let Some(ram) = &interface.ram {
            contract.ram_latency = ram.latency.filter(|_| stated.contract.ram_latency.is_none());
            let is_open = ram.can_collide() && stated.contract.ram_collision.is_none();
            contract.ram_collision = ram.collision.filter(|_| is_open);
        }
        let readies = interface.sources.iter().filter_map(|source| Some(source.ready?.signal));
        let shown = interface.sinks.iter().flat_map(Stream::signals);
        let outputs = readies
            .chain(shown.filter(|it| interface.ports[it.port].direction != Direction::Input));
        for name in outputs.map(|signal| interface.port_name(signal).to_owned()) {
            if !contract.registered.contains(&name)
                && measured.paths.iter().all(|(_, output)| *output != name)
            {
                contract.registered.push(name);
            }
        }
    }
    settings
}
