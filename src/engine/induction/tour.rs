//! Simulates the monitor into its corners: full, empty, round a pointer's wrap, and with a clock
//! stopped. What holds in all the states that it visits is worth guessing.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use stallproof_sim::formal::{Lanes, Trace};
use stallproof_sim::netlist::Net;

use super::monitor::Monitor;
use super::parts::Pace;
use Odds::{Always, Even, Mostly, Never, Rarely, Seldom};

/// How often an input is high.
#[derive(Clone, Copy)]
enum Odds {
    Never,
    Rarely,
    Seldom,
    Even,
    Mostly,
    Always,
}

/// In each phase, which is long enough to fill the block, the odds of an offer and of a ready sink.
const SCRIPTS: [[(Odds, Odds); PHASES]; 8] = [
    [(Always, Always), (Always, Always), (Always, Always), (Seldom, Always)],
    [(Always, Never), (Always, Always), (Always, Always), (Mostly, Mostly)],
    [(Always, Never), (Always, Mostly), (Never, Always), (Always, Never)],
    [(Always, Never), (Never, Always), (Always, Always), (Seldom, Always)],
    [(Mostly, Mostly), (Mostly, Seldom), (Always, Even), (Always, Mostly)],
    [(Always, Always), (Always, Never), (Always, Even), (Even, Even)],
    [(Always, Always), (Always, Always), (Always, Never), (Mostly, Mostly)],
    [(Even, Mostly), (Mostly, Always), (Even, Always), (Always, Seldom)],
];
const PHASES: usize = 4;
/// The steps at the start in which every clock ticks, so that the first reset can end.
const START: u64 = 12;
/// The steps of a short run for which its odds stay the same.
const SPELL: u32 = 12;
/// About how many steps of the short runs are kept.
const MOST_KEPT: usize = 2500;

/// For each of [`Odds`], the lanes in which an input has it.
type Mix = [u64; 6];

/// 64 states, as [`Lanes::save`] gives them.
pub type States = Vec<u64>;

pub enum Broken {
    /// A run from power-up that reaches a goal.
    By(Trace),
    /// A short run from one of the corners reached this goal.
    Near(usize),
}

pub struct Tour<'a> {
    monitor: &'a Monitor<'a>,
    pub lanes: Lanes,
    pub random: ChaCha8Rng,
    corners: Vec<Net>,
    paces: Vec<Option<Pace>>,
}

impl<'a> Tour<'a> {
    /// `kept` has the nets beside the goals whose state is wanted.
    pub fn new(monitor: &'a Monitor<'a>, kept: &[Net], random: ChaCha8Rng) -> Self {
        let (parts, system) = (&monitor.parts, monitor.parts.system);
        let sources = || monitor.sources.entries();
        let refused =
            sources().map(|(id, it)| system.and(it.is_offering, !monitor.ports.accepted[id]));
        let is_refused = system.any(refused);
        let mut corners =
            vec![monitor.is_near_head, is_refused, system.and(monitor.is_near_head, is_refused)];
        let mut levels: Vec<_> = parts
            .landmarks
            .iter()
            .chain([&parts.setup.sizing.depth])
            .map(|it| it.saturating_sub(2))
            .collect();
        levels.sort_unstable();
        levels.dedup_by(|later, earlier| *later < *earlier + 4);
        corners.extend(
            levels.iter().filter(|it| **it > 4).map(|&it| system.is(&monitor.inside, it.into())),
        );
        let longest = parts.setup.contract.max_packet.filter(|it| *it > 8);
        corners.extend(longest.map(|it| {
            system.any(sources().map(|(_, source)| system.is(&source.sent, (it - 3).into())))
        }));

        let goals = parts.goals.iter().map(|goal| goal.net);
        let lanes = Lanes::new(system, &goals.chain(corners.clone()).collect::<Vec<_>>(), kept);
        let pace = |input: &Net| parts.paces.iter().find(|it| it.0 == *input).map(|it| it.1);
        Self { monitor, paces: lanes.inputs.iter().map(pace).collect(), lanes, random, corners }
    }

    /// The steps in a phase.
    fn phase(&self) -> u64 {
        let sizing = self.monitor.parts.setup.sizing;
        u64::from(sizing.depth) * u64::from(1 + sizing.pause) * 5 / 4 + 32
    }

    /// Two clocks have many more corners.
    fn repeats(&self) -> u64 {
        if self.monitor.parts.setup.interface.has_many_clocks() { 4 } else { 1 }
    }

    /// About how many gates the long runs evaluate.
    pub fn work(&self) -> u64 {
        self.repeats() * self.phase() * (PHASES * self.lanes.size()) as u64
    }

    /// The states that the short runs from power-up and from each corner go through.
    pub fn visit(&mut self) -> Result<Vec<States>, Broken> {
        let (mut starts, mut visited) = (Vec::new(), Vec::new());
        for _ in 0..self.repeats() {
            let random = self.random.clone();
            starts.extend(self.corners_of_long_run().map_err(|(step, lane)| {
                self.random = random;
                Broken::By(self.trace(step, lane))
            })?);
        }
        let setup = self.monitor.parts.setup;
        let rest = (2 * setup.contract.status_delay + setup.sizing.delay).div_ceil(SPELL).max(1);
        let spells = 2 * (rest + 1);
        // The states of a run are much alike, so where there are many, only some are kept.
        let stride = (1 + starts.len() * (spells * SPELL) as usize / MOST_KEPT) | 1;
        self.lanes.power_up(|_| self.random.random());
        let power_up = self.lanes.save();
        let runs = starts.iter().map(|it| (it, spells, stride));
        let runs = runs.chain([(&power_up, 16 * self.repeats() as u32, 1)]);
        for (index, (start, spells, stride)) in runs.enumerate() {
            self.lanes.load(start);
            for spell in 0..spells {
                let rests = spell % (rest + 1) > 0;
                let turn = index + if stride == 1 { spell as usize / 8 } else { 0 };
                let mixes =
                    self.mixes(|random, pace, lane| short_odds(random, pace, lane + turn, rests));
                for step in 0..SPELL {
                    if (index + (spell * SPELL + step) as usize).is_multiple_of(stride) {
                        visited.push(self.lanes.save());
                    }
                    self.drive(&mixes);
                    if let Some((goal, _)) = self.broken() {
                        return Err(Broken::Near(goal));
                    }
                    self.lanes.advance();
                }
            }
        }
        Ok(visited)
    }

    /// For each phase, the states at its end and at each corner. An error has the step and the lane
    /// in which a goal was reached.
    fn corners_of_long_run(&mut self) -> Result<Vec<States>, (u64, u32)> {
        let (phase, mut all) = (self.phase(), Vec::new());
        let (mut found, mut broken) = (Vec::<(u64, States)>::new(), None);
        self.long_run(|tour, step| {
            broken = tour.broken().map(|(_, lane)| (step, lane));
            if step % phase == 0 {
                found = vec![(0, tour.lanes.save()); tour.corners.len()];
            }
            for (&corner, (taken, states)) in tour.corners.iter().zip(&mut found) {
                let new = tour.lanes.get(corner) & !*taken;
                if new != 0 {
                    *taken |= new;
                    let now = tour.lanes.save();
                    states.iter_mut().zip(now).for_each(|(it, now)| *it = *it & !new | now & new);
                }
            }
            if step % phase == phase - 1 {
                all.extend(
                    found
                        .drain(..)
                        .filter(|it| it.0 != 0)
                        .map(|it| it.1)
                        .chain([tour.lanes.save()]),
                );
            }
            broken.is_none()
        });
        broken.map_or(Ok(all), Err)
    }

    /// One lane of the long run, up to a step.
    fn trace(&mut self, last: u64, lane: u32) -> Trace {
        let (mut trace, assumption) = (Trace::default(), self.monitor.parts.system.assumption());
        self.long_run(|Self { lanes, .. }, step| {
            let is_high = |net: &Net| lanes.get(*net) >> lane & 1 == 1;
            if step == 0 {
                trace.power_up = lanes.latches.iter().copied().filter(is_high).collect();
            }
            if is_high(&assumption) || step == last {
                trace.steps.push(lanes.inputs.iter().copied().filter(is_high).collect());
            }
            step < last
        });
        trace
    }

    /// Calls `each` when each step has settled, for as long as it returns true.
    fn long_run(&mut self, mut each: impl FnMut(&Self, u64) -> bool) {
        self.lanes.power_up(|_| self.random.random());
        let starting = self.mixes(|random, pace, lane| match pace {
            Pace::Clock(_) => Always,
            Pace::Offer => Never,
            pace => long_odds(random, pace, lane, 0),
        });
        for phase in 0..PHASES {
            let mixes = self.mixes(|random, pace, lane| long_odds(random, pace, lane, phase));
            for step in 0..self.phase() {
                let is_starting = phase == 0 && step < START;
                self.drive(if is_starting { &starting } else { &mixes });
                if !each(self, phase as u64 * self.phase() + step) {
                    return;
                }
                self.lanes.advance();
            }
        }
    }

    /// For each input that sets a pace.
    fn mixes(&mut self, odds: impl Fn(&mut ChaCha8Rng, Pace, usize) -> Odds) -> Vec<Option<Mix>> {
        let mix = |pace: &Option<Pace>| {
            let (pace, mut mix) = ((*pace)?, Mix::default());
            (0..64).for_each(|lane| mix[odds(&mut self.random, pace, lane) as usize] |= 1 << lane);
            Some(mix)
        };
        self.paces.iter().map(mix).collect()
    }

    fn drive(&mut self, mixes: &[Option<Mix>]) {
        for (index, mix) in mixes.iter().enumerate() {
            let mut lanes: u64 = self.random.random();
            if let Some([_, rarely, seldom, even, mostly, always]) = mix {
                let eighth = lanes & self.random.random::<u64>() & self.random.random::<u64>();
                let sparse = eighth & eighth.rotate_left(7) & eighth.rotate_left(29);
                lanes =
                    sparse & rarely | eighth & seldom | lanes & even | !eighth & mostly | always;
            }
            self.lanes.set(self.lanes.inputs[index], lanes);
        }
        self.lanes.settle();
    }

    /// The first goal that is reached, and a lane in which it is.
    fn broken(&self) -> Option<(usize, u32)> {
        let goals = self.monitor.parts.goals.iter().map(|goal| self.lanes.get(goal.net));
        goals.enumerate().find(|it| it.1 != 0).map(|(goal, lanes)| (goal, lanes.trailing_zeros()))
    }
}

fn any_of(random: &mut ChaCha8Rng, odds: &[Odds]) -> Odds {
    odds[random.random_range(0..odds.len())]
}

fn long_odds(random: &mut ChaCha8Rng, pace: Pace, lane: usize, phase: usize) -> Odds {
    match pace {
        Pace::Offer => SCRIPTS[lane % 8][phase].0,
        Pace::Ready => SCRIPTS[lane % 8][phase].1,
        Pace::Clock(_) if lane < 16 => Always,
        // A side that has nothing to do may as well stop, so that its view of the other grows old.
        Pace::Clock(is_source) => match (SCRIPTS[lane % 8][phase], is_source) {
            ((Never, _), true) | ((_, Never), false) => {
                any_of(random, &[Never, Never, Never, Even])
            }
            _ => any_of(random, &[Always, Always, Mostly, Mostly, Even, Rarely, Never]),
        },
        Pace::EndOfPacket => [Always, Even, Seldom, Never, Even, Rarely, Seldom, Never][lane / 8],
        Pace::Pick => any_of(random, &[Always, Even, Seldom, Rarely]),
        Pace::Upset => Never,
    }
}

/// Each lane has a theme. Seven of them go round the lanes, so that each script meets each theme.
fn short_odds(random: &mut ChaCha8Rng, pace: Pace, lane: usize, rests: bool) -> Odds {
    const RESTING: [usize; 2] = [0, 1];
    const SPARSE: usize = 2;
    const UPSET: usize = 3;
    let (theme, is_resting) = (lane % 7, RESTING.contains(&(lane % 7)));
    match pace {
        Pace::Offer | Pace::Ready if is_resting && rests => Never,
        Pace::Offer | Pace::Ready if is_resting => any_of(random, &[Never, Seldom, Seldom, Even]),
        Pace::Clock(_) if is_resting && rests => any_of(random, &[Always, Mostly, Even, Even]),
        Pace::Offer if theme == SPARSE => Seldom,
        Pace::Ready if theme == SPARSE => any_of(random, &[Always, Always, Mostly, Even]),
        Pace::EndOfPacket if theme == SPARSE || is_resting => {
            any_of(random, &[Always, Mostly, Even])
        }
        Pace::Upset if theme == UPSET => any_of(random, &[Seldom, Seldom, Never]),
        Pace::Upset => Never,
        Pace::Clock(_) => any_of(random, &[Always, Always, Mostly, Even, Even, Seldom, Never]),
        _ => any_of(random, &[Never, Seldom, Even, Even, Mostly, Always]),
    }
}
