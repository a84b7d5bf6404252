//! A design beside its scoreboard, and the step that drives the one and consults the other.

use stallproof_sim::{Fault, FaultKind};

use super::sentence::explain;
use super::sequencer::{Instant, Sequencer};
use super::setup::Setup;
use super::simulator::Simulator;
use super::stimulus::Stimulus;
use super::violation::Violation;
use crate::design::{Behaviour, Rule};
use crate::interface::{Domains, Id, Interface, Pin, Signal, Sinks, SourceId, Sources};
use crate::scoreboard::{Breach, Codec, Sample, Scoreboard, Waits};

pub type Outcome<T = ()> = Result<T, Box<Violation>>;

/// What happened on an edge that broke no property.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub accepted: Sources,
    pub delivered: Sinks,
    pub valid: Sinks,
    pub ends_round: bool,
    pub is_in_reset: bool,
    pub is_flush: bool,
    pub waits: Waits,
}

pub struct Testbench<'a, S> {
    pub setup: &'a Setup,
    pub simulator: S,
    pub scoreboard: Scoreboard<'a>,
    pub sequencer: Sequencer,
    /// The source that a multiplexer's select picks.
    pub selected: SourceId,
    /// That source has an offer standing or a packet open, so the select may not change.
    pub is_select_held: bool,
    /// The number of the next edge.
    pub edge: u32,
    /// The first deviation in timing since this was last taken. The run goes on past it.
    pub mistimed: Option<Box<Violation>>,
    /// What went wrong before edge 0, or a fatal error since. Every step then fails with it.
    pub failure: Option<Box<Violation>>,
    domains: Domains,
    flushes: u32,
}

/// What the surroundings ask for on an edge, once the protocol has had its say.
#[derive(Clone, Copy)]
struct Requests {
    /// The streams whose inputs are driven on this step.
    driven: (Sources, Sinks),
    /// Those of them that take part. The rest are in a reset, or idle after one.
    active: (Sources, Sinks),
    offer: Sources,
    ready: Sinks,
}

impl<'a, S: Simulator> Testbench<'a, S> {
    /// `simulator` has just powered up, and has seen no reset.
    pub fn new(setup: &'a Setup, simulator: S) -> Self {
        let Setup { interface, environment, contract, .. } = setup;
        Self {
            setup,
            simulator,
            scoreboard: Scoreboard::new(interface, contract),
            sequencer: Sequencer::new(
                interface.domains(),
                (environment.reset_cycles, environment.idle_cycles),
            ),
            selected: SourceId::FIRST,
            is_select_held: false,
            edge: 0,
            mistimed: None,
            failure: None,
            domains: interface.domains(),
            flushes: setup.flushes(),
        }
    }

    /// Runs the first reset, if the block has one. Edge 0 comes next.
    pub fn start(&mut self) {
        let mut stimulus = Stimulus::RESET;
        while !self.setup.interface.resets.is_empty()
            && (stimulus.reset.any() || self.sequencer.is_busy())
        {
            // An assertion that trips over power-up junk is no finding.
            let found = self.cycle(std::mem::replace(&mut stimulus, Stimulus::IDLE)).err();
            self.failure = self.failure.take().or(found.filter(|violation| !violation.is_stop));
        }
    }

    /// One numbered edge: a cycle, or a whole reset sequence unless that is stepped.
    #[inline]
    pub fn step(&mut self, stimulus: Stimulus) -> Outcome<Edge> {
        let mut outcome = self.cycle(stimulus);
        while stimulus.reset.any()
            && !stimulus.is_stepped
            && self.sequencer.is_busy()
            && outcome.is_ok()
        {
            let rest = Stimulus { reset: Domains::NONE, ticks: Domains::ALL, ..stimulus };
            outcome = self.cycle(rest).map(|edge| Edge { is_in_reset: true, ..edge });
        }
        if let Some(failure) = &self.failure {
            outcome = Err(Box::new(Violation { edge: self.edge, ..(**failure).clone() }));
        }
        self.edge += 1;
        outcome
    }

    /// Drives the inputs, lowers the clocks that tick, judges the ports, and raises those clocks.
    #[inline]
    pub fn cycle(&mut self, stimulus: Stimulus) -> Outcome<Edge> {
        let interface = &self.setup.interface;
        let ticks =
            Some(stimulus.ticks & self.domains).filter(|ticks| ticks.any()).unwrap_or(self.domains);
        self.sequence_reset(stimulus.reset, ticks);
        let is_in_reset = self.sequencer.in_reset().any();
        let is_resetting_all = self.sequencer.subject() == self.domains;

        let stirs = self.drive_controls(stimulus, ticks);
        let at_rest = !self.sequencer.subject().any() && !self.scoreboard.is_recovering();
        let others = (!S::MODELS_METASTABILITY
            && ticks != self.domains
            && at_rest
            && self.setup.environment.stirred.len() as u32 == self.flushes.count_ones())
        .then(|| self.outputs_of(self.domains - ticks));
        let requests = self.requests(stimulus, ticks);
        let unselected = self.drive_select(stimulus.select, requests);
        let raised = self.drive_streams(requests, stimulus.forces);
        self.drive_clocks(ticks, Instant::Fall);

        let mut sample = self.sample(requests, raised);
        (sample.unselected, sample.is_stirred) = (unselected, stirs & !self.flushes != 0);
        sample.ends_round = self.sequencer.end(ticks, self.scoreboard.counts_rounds());
        let judged = match is_resetting_all {
            false => self.scoreboard.judge(&sample, &mut self.simulator),
            true if !is_in_reset && self.setup.environment.judges_idle => self.judge_idle(ticks),
            true => Ok(Waits::default()),
        };
        let mut judged = judged.map_err(|breach| self.violation(breach));
        if let Some(breach) = self.scoreboard.deviation.take().filter(|_| self.mistimed.is_none()) {
            self.mistimed = Some(self.violation(breach));
        }

        if interface.selector.is_some() {
            self.is_select_held =
                (self.scoreboard.offering() | self.scoreboard.in_packet()).has(self.selected);
        }

        self.drive_clocks(ticks, Instant::Rise);
        if at_rest && judged.is_ok() && self.simulator.has_unsteady_outputs() {
            judged = self.judge_steadiness(ticks, sample.valid).and(judged);
        }
        if self.domains.count() > 1 && interface.streams().any(|stream| stream.is_gated) {
            self.lower_enables();
        }
        if let Some(before) = others.filter(|_| judged.is_ok()) {
            let after = self.outputs_of(self.domains - ticks);
            if let Some(((signal, _), _)) =
                before.iter().zip(after).find(|(before, after)| *before != after)
            {
                judged = self
                    .scoreboard
                    .blame(Breach::Moved(*signal))
                    .map_err(|breach| self.violation(breach))
                    .and(judged);
            }
        }
        let fault = self.simulator.take_fault();
        let waits = if let Some(fault) = fault { self.blame(&fault, judged) } else { judged }?;
        Ok(Edge {
            accepted: sample.accepted,
            delivered: sample.valid & sample.ready,
            valid: sample.valid,
            ends_round: sample.ends_round,
            is_in_reset,
            is_flush: stirs & self.flushes != 0,
            waits,
        })
    }

    #[inline]
    fn sequence_reset(&mut self, starting: Domains, ticks: Domains) {
        let interface = &self.setup.interface;
        if (starting & self.domains).any() && !interface.resets.is_empty() {
            let may_be_one_sided = self.setup.environment.has(Behaviour::OneSidedReset);
            self.sequencer.start_reset(if may_be_one_sided { starting } else { self.domains });
            if self.sequencer.subject() == self.domains {
                self.scoreboard.reset(&mut self.simulator);
                (self.selected, self.is_select_held) = (SourceId::FIRST, false);
            }
        }
        self.sequencer.begin(ticks);
        let (subject, in_reset) = (self.sequencer.subject(), self.sequencer.in_reset());
        if subject.any() && subject != self.domains {
            let sources = interface.sources.matching(|source| subject.has(source.domain));
            self.scoreboard.reset_one_side(sources, &mut self.simulator);
        }
        interface.resets.iter().for_each(|reset| self.drive(reset.pin, in_reset.has(reset.domain)));
    }

    /// Returns the stirs that took effect.
    #[inline]
    fn drive_controls(&mut self, stimulus: Stimulus, ticks: Domains) -> u32 {
        let Setup { interface, environment, .. } = self.setup;
        let mut stirs = 0;
        for (bit, &index) in environment.stirred.iter().enumerate() {
            let control = &interface.controls[index];
            if !ticks.has(control.domain) && !self.sequencer.subject().any() {
                continue;
            }
            let may_flush = !self.sequencer.subject().any()
                && (environment.has(Behaviour::TrafficInFlush)
                    || !self.scoreboard.offering().any());
            let is_stirred = stimulus.stirs >> bit & 1 == 1 && (may_flush || !control.is_flush);
            self.simulator.drive_control(index, is_stirred.then_some(stimulus.pick));
            stirs |= u32::from(is_stirred) << bit;
        }
        if stirs & self.flushes != 0 {
            self.scoreboard.flush(&mut self.simulator);
        }
        stirs
    }

    /// Puts new items on offer where that is allowed.
    #[inline]
    fn requests(&mut self, stimulus: Stimulus, ticks: Domains) -> Requests {
        let Setup { interface, environment, .. } = self.setup;
        let streams = |domains: Domains| match domains {
            _ if domains == self.domains => (interface.sources.all(), interface.sinks.all()),
            _ => (
                interface.sources.matching(|source| domains.has(source.domain)),
                interface.sinks.matching(|sink| domains.has(sink.domain)),
            ),
        };
        let subject = self.sequencer.subject();
        let (driven, active) = (streams(ticks | subject), streams(ticks - subject));
        // A block that is losing items takes any number, and they must stay few enough to tell apart.
        let may_offer = !self.scoreboard.is_recovering()
            || (self.flushes == 0 || environment.has(Behaviour::TrafficInFlush))
                && self.scoreboard.inside() < self.setup.sizing.depth + 2;
        if may_offer {
            (stimulus.offer & active.0)
                .iter()
                .for_each(|source| self.scoreboard.offer(source, &mut self.simulator));
        }
        let (mut offer, mut ready) =
            (self.scoreboard.offering() & active.0, stimulus.ready & active.1);
        if subject.any() && environment.has(Behaviour::TrafficInReset) {
            let free = streams(self.sequencer.in_reset());
            (offer, ready) = (offer | stimulus.offer & free.0, ready | stimulus.ready & free.1);
        }
        Requests { driven, active, offer, ready }
    }

    /// A select is held with an offer and through a packet. Returns the sources that it leaves out.
    #[inline]
    fn drive_select(&mut self, wanted: Option<SourceId>, requests: Requests) -> Sources {
        let Interface { selector: Some(selector), sources, .. } = &self.setup.interface else {
            return Sources::NONE;
        };
        if !self.is_select_held && requests.driven.0.has(self.selected) {
            let with_work = self.scoreboard.busy();
            let after = (1..=sources.len())
                .map(|step| SourceId::new((self.selected.index() + step) % sources.len()));
            let wanted = wanted.filter(|source| source.index() < sources.len());
            self.selected = wanted
                .or(after.into_iter().find(|source| with_work.has(*source)))
                .unwrap_or(self.selected);
        }
        self.simulator.drive(selector.signal, selector.values[self.selected]);
        sources.all() - Sources::only(self.selected)
    }

    /// Drives each handshake and payload, and lets them settle. Returns the enables that rose.
    #[inline]
    fn drive_streams(&mut self, requests: Requests, forces: bool) -> (Sources, Sinks) {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        let Requests { driven, active, offer, ready } = requests;
        let mut gated = (Sources::NONE, Sinks::NONE);
        for id in driven.0.iter() {
            self.simulator.drive_payload(id, (offer & active.0).has(id));
            self.drive(sources[id].valid, offer.has(id) && !sources[id].is_gated);
            gated.0.insert_if(id, sources[id].is_gated);
        }
        for id in driven.1.iter() {
            self.drive(sinks[id].ready, ready.has(id) && !sinks[id].is_gated);
            gated.1.insert_if(id, sinks[id].is_gated);
        }
        self.simulator.settle(Instant::Inputs);
        if !gated.0.any() && !gated.1.any() {
            return gated;
        }

        // One flag may depend on another enable, as in a FIFO that falls through.
        let mut raised = (Sources::NONE, Sinks::NONE);
        loop {
            if let Some(id) =
                ((offer & gated.0) - raised.0).iter().find(|&id| self.sense(sources[id].ready))
            {
                self.drive(sources[id].valid, true);
                raised.0 |= Sources::only(id);
            } else if let Some(id) =
                ((ready & gated.1) - raised.1).iter().find(|&id| self.sense(sinks[id].valid))
            {
                self.drive(sinks[id].ready, true);
                raised.1 |= Sinks::only(id);
            } else {
                break;
            }
            self.simulator.settle(Instant::Inputs);
        }
        if forces {
            self.force_enables(((gated.0 & active.0) - raised.0, (gated.1 & active.1) - raised.1));
        }
        raised
    }

    /// Raises those of these enables that their flags forbid, where the environment allows that.
    fn force_enables(&mut self, low: (Sources, Sinks)) {
        let Setup { interface: Interface { sources, sinks, .. }, environment, .. } = self.setup;
        for id in low.0.iter().filter(|_| environment.has(Behaviour::WriteWhenFull)) {
            if !self.sense(sources[id].ready) {
                self.simulator.drive_payload(id, false);
                self.drive(sources[id].valid, true);
            }
        }
        for id in low.1.iter().filter(|_| environment.has(Behaviour::ReadWhenEmpty)) {
            if !self.sense(sinks[id].valid) {
                self.drive(sinks[id].ready, true);
            }
        }
        self.simulator.settle(Instant::Inputs);
    }

    /// An enable follows its flag at once, and other clocks may tick before it is driven again.
    fn lower_enables(&mut self) {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        sources
            .iter()
            .filter(|source| source.is_gated)
            .for_each(|source| self.drive(source.valid, false));
        sinks.iter().filter(|sink| sink.is_gated).for_each(|sink| self.drive(sink.ready, false));
        self.simulator.settle(Instant::Inputs);
    }

    /// A side that wanted a transfer through an enable has had one exactly if the enable rose.
    #[inline]
    fn sample(
        &mut self,
        Requests { active, offer, ready, .. }: Requests,
        raised: (Sources, Sinks),
    ) -> Sample {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        let mut sample = Sample { watched: active.1, ready: ready & active.1, ..Sample::default() };
        for id in (offer & active.0).iter() {
            let is_accepted =
                if sources[id].is_gated { raised.0.has(id) } else { self.sense(sources[id].ready) };
            sample.accepted.insert_if(id, is_accepted);
        }
        for id in active.1.iter() {
            let is_valid = if sinks[id].is_gated && ready.has(id) {
                raised.1.has(id)
            } else {
                self.sense(sinks[id].valid)
            };
            sample.valid.insert_if(id, is_valid);
        }
        sample.slot_is_ready =
            self.setup.contract.is_elastic && self.sense(sources[SourceId::FIRST].ready);
        sample
    }

    fn judge_idle(&mut self, ticks: Domains) -> Result<Waits, Breach> {
        for (id, sink) in self.setup.interface.sinks.entries() {
            if ticks.has(sink.domain) && self.sense(sink.valid) {
                self.scoreboard.blame(Breach::ValidAfterReset(id))?;
            }
        }
        Ok(Waits::default())
    }

    /// No flag of a side that ticks may be caught changing, nor a payload that is shown.
    fn judge_steadiness(&mut self, ticks: Domains, valid: Sinks) -> Outcome {
        let Setup { interface: Interface { sources, sinks, .. }, contract, .. } = self.setup;
        let readies = sources.iter().map(|source| (source.ready.signal, source.domain));
        let shown = sinks.entries().flat_map(|(id, sink)| {
            let fields =
                sink.fields.iter().filter(move |_| valid.has(id) && !contract.has_registered_read);
            [sink.valid.signal]
                .into_iter()
                .chain(fields.map(|field| field.signal))
                .map(|signal| (signal, sink.domain))
        });
        for (signal, domain) in shown.chain(readies).filter(|(_, domain)| ticks.has(*domain)) {
            if self.simulator.unsteadiness(signal, domain).is_some() {
                self.scoreboard
                    .blame(Breach::Unsteady(signal, domain))
                    .map_err(|breach| self.violation(breach))?;
            }
        }
        Ok(())
    }

    /// The flags of these domains' streams, and the payloads that they show.
    fn outputs_of(&mut self, domains: Domains) -> Vec<(Signal, u32)> {
        let Interface { sources, sinks, .. } = &self.setup.interface;
        let mut outputs = Vec::new();
        for source in sources.iter().filter(|source| domains.has(source.domain)) {
            outputs.push((source.ready.signal, self.sense(source.ready).into()));
        }
        for (id, sink) in sinks.entries().filter(|(_, sink)| domains.has(sink.domain)) {
            let is_valid = self.sense(sink.valid);
            outputs.push((sink.valid.signal, is_valid.into()));
            if let Some(field) =
                sink.fields.first().filter(|_| is_valid && !self.setup.contract.has_registered_read)
            {
                outputs.push((field.signal, self.simulator.digest(id)));
            }
        }
        outputs
    }

    /// A port rule comes before an assertion, but the ports of a simulator that gave up mean nothing.
    #[cold]
    fn blame(&mut self, fault: &Fault, judged: Outcome<Waits>) -> Outcome<Waits> {
        let violation = Box::new(Violation::of_fault(self.edge, fault));
        match fault.kind {
            FaultKind::Fatal => Err(self.failure.get_or_insert(violation).clone()),
            FaultKind::Stop if self.setup.contract.waived.contains(Rule::Assertion) => judged,
            _ => judged.and(Err(violation)),
        }
    }

    #[cold]
    fn violation(&mut self, breach: Breach) -> Box<Violation> {
        Box::new(explain(breach, self.edge, self.setup, &mut self.simulator))
    }

    #[inline]
    pub fn drive(&mut self, pin: Pin, is_active: bool) {
        self.simulator.drive(pin.signal, u64::from(is_active != pin.inverted));
    }

    #[inline]
    pub fn sense(&mut self, pin: Pin) -> bool {
        self.simulator.sense(pin.signal) != pin.inverted
    }

    #[inline]
    fn drive_clocks(&mut self, ticks: Domains, instant: Instant) {
        for clock in self.setup.interface.clocks.iter().filter(|clock| ticks.has(clock.domain)) {
            self.drive(clock.pin, instant == Instant::Rise);
        }
        self.simulator.settle(instant);
    }

    /// Packs or unpacks all the state that is not the simulator's.
    #[inline]
    pub fn code(&mut self, codec: &mut impl Codec) {
        self.sequencer.code(codec);
        self.scoreboard.code(codec);
        if self.setup.interface.selector.is_some() {
            let mut selected = Some(self.selected);
            codec.id(&mut selected);
            self.selected = selected.unwrap_or_default();
            codec.flag(&mut self.is_select_held);
        }
    }
}
