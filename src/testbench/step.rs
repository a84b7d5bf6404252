//! A design beside its scoreboard, and the step that drives the one and consults the other.

mod room;
mod streams;

use stallproof_sim::{Fault, FaultKind};

use self::room::RoomGuard;
use super::sentence::explain;
use super::sequencer::{Instant, Sequencer};
use super::setup::Setup;
use super::simulator::Simulator;
use super::stimulus::Stimulus;
use super::violation::Violation;
use crate::design::{Behaviour, Rule};
use crate::interface::{Domains, Interface, Signal, Sinks, SourceId, Sources};
use crate::model::{Breach, Scoreboard};
use crate::protocol::{Codec, End, FlowControl, Waits};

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
    /// The source that had an offer as a registered select moved on. That one offer may still be taken.
    left_behind: Sources,
    /// The number of the next edge.
    pub edge: u32,
    /// The first deviation in timing since this was last taken. The run goes on past it.
    pub mistimed: Option<Box<Violation>>,
    /// What went wrong before edge 0, or a fatal error since. Every step then fails with it.
    pub failure: Option<Box<Violation>>,
    pub(super) may_misbehave: bool,
    /// Our end of each source, and then of each sink.
    ends: Vec<End>,
    has_combinational_ends: bool,
    /// Some stream has credits or a ready latency.
    has_permissions: bool,
    room: Option<RoomGuard>,
    domains: Domains,
    flushes: u32,
}

impl<'a, S: Simulator> Testbench<'a, S> {
    /// `simulator` has just powered up, and has seen no reset.
    pub fn new(setup: &'a Setup, simulator: S) -> Self {
        let Setup { interface, contract, .. } = setup;
        let ends: Vec<_> = interface.streams().map(End::of).collect();
        Self {
            setup,
            simulator,
            scoreboard: Scoreboard::new(interface, contract),
            sequencer: Sequencer::new(interface.domains(), setup.reset_sequence()),
            selected: SourceId::FIRST,
            is_select_held: false,
            left_behind: Sources::NONE,
            edge: 0,
            mistimed: None,
            failure: None,
            may_misbehave: setup.may_misbehave(),
            has_combinational_ends: ends.iter().any(End::is_combinational),
            has_permissions: interface.streams().any(|stream| stream.flow.needs_permission()),
            room: RoomGuard::new(setup),
            ends,
            domains: interface.domains(),
            flushes: setup.flushes(),
        }
    }

    /// Runs the first reset, if the block has one. Edge 0 comes next.
    pub fn start(&mut self) {
        let mut stimulus = Stimulus::RESET;
        while self.setup.has_first_reset() && (stimulus.reset.any() || self.sequencer.is_busy()) {
            // An assertion that trips over power-up junk is no finding.
            let found = self.cycle(std::mem::replace(&mut stimulus, Stimulus::IDLE)).err();
            self.failure = self.failure.take().or(found.filter(|violation| !violation.is_stop));
        }
    }

    /// One numbered edge: a cycle, or a whole reset sequence unless that is stepped.
    ///
    /// This and its parts are inlined so that their small structs stay in registers. Copying those
    /// through memory took a third of the time.
    #[inline(always)]
    pub fn step(&mut self, stimulus: Stimulus) -> Outcome<Edge> {
        let mut outcome = match stimulus.reset.any() && !stimulus.is_stepped {
            true => self.whole_reset(stimulus),
            false => self.cycle(stimulus),
        };
        if let Some(failure) = &self.failure {
            outcome = Err(Box::new(Violation { edge: self.edge, ..(**failure).clone() }));
        }
        self.edge += 1;
        outcome
    }

    #[cold]
    fn whole_reset(&mut self, mut stimulus: Stimulus) -> Outcome<Edge> {
        loop {
            let edge = self.cycle(stimulus)?;
            if !self.sequencer.is_busy() {
                return Ok(Edge { is_in_reset: edge.is_in_reset || !stimulus.reset.any(), ..edge });
            }
            (stimulus.reset, stimulus.ticks) = (Domains::NONE, Domains::ALL);
        }
    }

    /// Drives the inputs, lowers the clocks that tick, judges the ports, and raises those clocks.
    #[inline(always)]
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
        self.drive_streams(requests, stimulus.forces);
        self.drive_clocks(ticks, Instant::Fall);

        let (mut sample, misstep) = self.sample(requests);
        sample.unselected = unselected - (self.left_behind & sample.accepted);
        self.left_behind = self.left_behind - sample.accepted;
        sample.is_stirred = stirs & !self.flushes != 0;
        sample.skips_a_clock = ticks != self.domains;
        let counts_rounds = self.scoreboard.counts_rounds() || self.room.is_some();
        sample.ends_round = self.sequencer.end(ticks, counts_rounds);
        let judged = match is_resetting_all {
            false => match misstep.map(|it| self.scoreboard.blame(Breach::Protocol(it))) {
                Some(Err(breach)) => Err(breach),
                _ => self.scoreboard.judge(&sample, &mut self.simulator),
            },
            true if !is_in_reset && self.setup.environment.judges_idle => self.judge_idle(ticks),
            true => Ok(Waits::default()),
        };
        let mut judged = judged.map_err(|breach| self.violation(breach));
        if let Some(breach) = self.scoreboard.deviation.take().filter(|_| self.mistimed.is_none()) {
            self.mistimed = Some(self.violation(breach));
        }

        if let Some(room) = &mut self.room {
            room.update(&self.scoreboard, &sample);
        }
        if interface.selector.is_some() {
            self.is_select_held =
                (self.scoreboard.offering() | self.scoreboard.in_packet()).has(self.selected);
        }

        self.drive_clocks(ticks, Instant::Rise);
        if is_resetting_all && self.sequencer.is_ending_reset() && judged.is_ok() {
            judged = self.judge_reset().map_err(|breach| self.violation(breach)).and(judged);
        }
        if at_rest && judged.is_ok() && self.simulator.has_unsteady_outputs() {
            judged = self.judge_steadiness(ticks, sample.valid).and(judged);
        }
        if self.domains.count() > 1 && self.has_combinational_ends {
            self.release_combinational_ends();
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

    #[inline(always)]
    fn sequence_reset(&mut self, starting: Domains, ticks: Domains) {
        let interface = &self.setup.interface;
        if (starting & self.domains).any() && self.setup.has_first_reset() {
            let may_be_one_sided = self.setup.environment.has(Behaviour::OneSidedReset);
            self.sequencer.start_reset(if may_be_one_sided { starting } else { self.domains });
            let ends = self.ends.iter_mut().zip(interface.streams());
            for (end, stream) in ends.filter(|(_, it)| self.sequencer.subject().has(it.domain)) {
                *end = End::of(stream);
            }
            if self.sequencer.subject() == self.domains {
                self.scoreboard.reset(&mut self.simulator);
                (self.selected, self.is_select_held) = (SourceId::FIRST, false);
                self.left_behind = Sources::NONE;
                self.room = RoomGuard::new(self.setup);
            }
        }
        self.sequencer.begin(ticks);
        let (subject, in_reset) = (self.sequencer.subject(), self.sequencer.in_reset());
        if subject.any() && subject != self.domains {
            let sources = interface.sources.matching(|source| subject.has(source.domain));
            self.scoreboard.reset_one_side(sources, &mut self.simulator);
        }
        interface
            .resets
            .iter()
            .for_each(|reset| self.simulator.set(reset.pin, in_reset.has(reset.domain)));
    }

    /// AXI wants valid low in a reset. It is judged after the last edge, by when a synchronous reset
    /// has had all of its time.
    #[cold]
    fn judge_reset(&mut self) -> Result<(), Breach> {
        let Setup { interface, environment, .. } = self.setup;
        let is_quiet = environment.judges_idle && !environment.has(Behaviour::TrafficInReset);
        for (id, sink) in
            interface.sinks.entries().filter(|(_, sink)| is_quiet && interface.is_axi(sink))
        {
            if self.simulator.is_active(sink.valid) {
                self.scoreboard.blame(Breach::ValidInReset(id))?;
            }
        }
        Ok(())
    }

    fn judge_idle(&mut self, ticks: Domains) -> Result<Waits, Breach> {
        for (id, sink) in self.setup.interface.sinks.entries() {
            if ticks.has(sink.domain) && self.simulator.is_active(sink.valid) {
                self.scoreboard.blame(Breach::ValidAfterReset(id))?;
            }
        }
        Ok(Waits::default())
    }

    /// The CDC check: no handshake or shown payload may be changing when its own clock ticks.
    fn judge_steadiness(&mut self, ticks: Domains, valid: Sinks) -> Outcome {
        let Setup { interface: Interface { sources, sinks, .. }, contract, .. } = self.setup;
        let readies =
            sources.iter().filter_map(|source| Some((source.ready?.signal, source.domain)));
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
        for ready in sources.iter().filter(|it| domains.has(it.domain)).filter_map(|it| it.ready) {
            outputs.push((ready.signal, self.simulator.is_active(ready).into()));
        }
        for (id, sink) in sinks.entries().filter(|(_, sink)| domains.has(sink.domain)) {
            let is_valid = self.simulator.is_active(sink.valid);
            outputs.push((sink.valid.signal, is_valid.into()));
            if let Some(field) =
                sink.fields.first().filter(|_| is_valid && !self.setup.contract.has_registered_read)
            {
                outputs.push((field.signal, self.simulator.digest(id)));
            }
        }
        outputs
    }

    /// A broken port rule is reported before an assertion, unless the simulator has aborted.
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

    #[inline(always)]
    fn drive_clocks(&mut self, ticks: Domains, instant: Instant) {
        for clock in self.setup.interface.clocks.iter().filter(|clock| ticks.has(clock.domain)) {
            self.simulator.set(clock.pin, instant == Instant::Rise);
        }
        self.simulator.settle(instant);
    }

    /// Packs or unpacks all the state that is not the simulator's.
    #[inline]
    pub fn code(&mut self, codec: &mut impl Codec) {
        self.sequencer.code(codec);
        self.scoreboard.code(codec);
        self.ends.iter_mut().for_each(|end| end.code(codec));
        self.room.iter_mut().for_each(|room| room.code(codec));
        if self.setup.interface.selector.is_some() {
            let mut selected = Some(self.selected);
            codec.id(&mut selected);
            self.selected = selected.unwrap_or_default();
            codec.flag(&mut self.is_select_held);
            codec.number(&mut self.left_behind.0);
        }
    }
}
