//! The states that no guess may rule out, and the shortest clause that tells another state from them.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::ladder::{Ladder, Range};
use crate::formal::lanes::{Lanes, each_lane};

/// The most ranges in a clause.
const LONGEST: usize = 6;
/// The most steps in one search for a clause, and the most clauses that it compares.
const MOST_STEPS: u32 = 3000;
const MOST_RIVALS: usize = 24;
/// What each range takes from a clause's merit, and the merit that no longer clause is likely to beat.
const PER_RANGE: i32 = 6;
const SURE: i32 = 30;
/// More samples on a bound than this add nothing, since the states of one run are much alike.
const PLENTY: usize = 512;
/// The most that a clause's ladders may weigh, and what all but the heaviest take from its merit.
const MOST_WEIGHT: i32 = 6;
const PER_FURTHER_WEIGHT: i32 = 4;

/// A bit for each sample.
type Set = Vec<u64>;

pub(super) struct Samples {
    /// For each ladder and rung, the samples that reach it.
    columns: Vec<Vec<Set>>,
    all: Set,
    /// Each sample's latches, a bit for each.
    states: Vec<Box<[u64]>>,
    /// Only one sample is kept for each combination of levels.
    seen: FxHashMap<u64, usize>,
}

impl Samples {
    pub fn new(ladders: &[Ladder]) -> Self {
        let columns = ladders.iter().map(|ladder| vec![Set::new(); ladder.rungs.len()]).collect();
        Self { columns, all: Set::new(), states: Vec::new(), seen: FxHashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.states.len()
    }

    /// Adds these lanes, in which the ladders have been evaluated.
    pub fn add(&mut self, ladders: &[Ladder], lanes: &Lanes, chosen: u64) {
        let mut rows = vec![0_u8; 64 * ladders.len()];
        for (index, ladder) in ladders.iter().enumerate() {
            let mut before = chosen;
            for (&rung, level) in ladder.rungs.iter().chain([&false.into()]).zip(0..) {
                let reached = before & lanes.get(rung);
                each_lane(std::mem::replace(&mut before, reached) & !reached)
                    .for_each(|lane| rows[lane as usize * ladders.len() + index] = level);
            }
        }
        for lane in each_lane(chosen) {
            let levels = &rows[lane as usize * ladders.len()..][..ladders.len()];
            if *self.seen.entry(xxh3_64(levels)).or_insert(self.states.len()) < self.states.len() {
                continue;
            }
            let (word, bit) = (self.len() / 64, 1 << (self.len() % 64));
            if bit == 1 {
                self.columns.iter_mut().flatten().chain([&mut self.all]).for_each(|it| it.push(0));
            }
            for (columns, &level) in self.columns.iter_mut().zip(levels) {
                columns[..level.into()].iter_mut().for_each(|column| column[word] |= bit);
            }
            self.all[word] |= bit;
            self.states.push(lanes.lane(lane));
        }
    }

    /// Forgets all but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.states.truncate(count);
        self.seen.retain(|_, sample| *sample < count);
        for set in self.columns.iter_mut().flatten().chain([&mut self.all]) {
            set.truncate(count.div_ceil(64));
            set.last_mut()
                .into_iter()
                .for_each(|it| *it &= u64::MAX >> (count.wrapping_neg() % 64));
        }
    }

    pub fn state(&self, sample: usize) -> &[u64] {
        &self.states[sample]
    }

    fn within(&self, range: Range) -> Set {
        let columns = &self.columns[range.ladder];
        let reached =
            range.low.checked_sub(1).map_or(&self.all, |rung| &columns[usize::from(rung)]);
        columns.get(usize::from(range.high)).map_or(reached.clone(), |past| without(reached, past))
    }

    /// How these ladders tell the samples from a state with these levels.
    pub fn compare<'a>(
        &'a self,
        levels: &[u8],
        ladders: &'a [Ladder],
        matters: &[bool],
    ) -> Comparison<'a> {
        let mut ranges = Vec::new();
        for ladder in (0..ladders.len()).filter(|&it| matters[it]) {
            let (level, top) = (levels[ladder], self.columns[ladder].len() as u8);
            let may_fall = level > 0 && !ladders[ladder].is_only_raised;
            ranges.extend(may_fall.then(|| Range { ladder, low: 0, high: level - 1 }));
            ranges.extend((level < top).then(|| Range { ladder, low: level + 1, high: top }));
        }
        let ranges = ranges.into_iter().map(|range| (range, self.within(range)));
        let ranges: Vec<_> = ranges.filter(|(_, set)| !is_empty(set)).collect();
        let bits = (ranges.len() + 1).next_power_of_two().ilog2();
        let mut distances = vec![vec![0; self.all.len()]; bits as usize];
        for (_, set) in &ranges {
            let mut carries = set.clone();
            for plane in &mut distances {
                for (sum, carry) in plane.iter_mut().zip(&mut carries) {
                    (*sum, *carry) = (*sum ^ *carry, *sum & *carry);
                }
            }
        }
        let work = (ranges.len() * self.all.len()) as u64 * u64::from(bits);
        Comparison { samples: self, ladders, ranges, distances, steps: 0, work }
    }
}

pub(super) struct Comparison<'a> {
    samples: &'a Samples,
    ladders: &'a [Ladder],
    /// The widest ranges that leave the state out, each with the samples in it.
    ranges: Vec<(Range, Set)>,
    /// How many of those each sample is in, a plane for each bit of the number.
    distances: Vec<Set>,
    steps: u32,
    /// The words that have been gone through.
    pub work: u64,
}

impl Comparison<'_> {
    /// Those of these samples that are most like the state.
    fn closest(&self, mut among: Set) -> Set {
        for plane in self.distances.iter().rev() {
            if !is_subset(&among, plane) {
                among.iter_mut().zip(plane).for_each(|(word, far)| *word &= !far);
            }
        }
        among
    }

    /// Up to `count` samples, nearest first.
    pub fn nearest(&self, count: usize) -> Vec<usize> {
        let (mut left, mut found) = (self.samples.all.clone(), Vec::new());
        while found.len() < count && !is_empty(&left) {
            let closest = self.closest(left.clone());
            // The latest samples come from the places that the guesses have been wrong about.
            found.extend(members(&closest).collect::<Vec<_>>().into_iter().rev().take(count / 2));
            left = without(&left, &closest);
        }
        found.truncate(count);
        found
    }

    /// The likeliest clause that holds in every sample and not in the state, as tight as they allow.
    pub fn separate(&mut self, banned: &[Vec<Range>]) -> Option<Separator> {
        let (mut best, mut is_barred) = (None::<Separator>, vec![false; self.ranges.len()]);
        let (mut longest, words) = (LONGEST, self.samples.all.len() as u64);
        for length in 1..=LONGEST {
            if length > longest
                || best.as_ref().is_some_and(|it| it.merit >= SURE - length as i32 * PER_RANGE)
            {
                break;
            }
            let mut found = Vec::new();
            self.cover(&self.samples.all, length, &mut Vec::new(), &mut is_barred, &mut found);
            self.work += 8
                * words
                * (u64::from(std::mem::take(&mut self.steps)) + (length * found.len()) as u64);
            for clause in found.into_iter().filter(|it| it.len() == length) {
                let rival = self.tighten(clause);
                if banned.contains(&rival.ranges) {
                    continue;
                }
                best = best.filter(|it| it.merit >= rival.merit).or(Some(rival));
                longest = longest.min(length + 2);
            }
        }
        best
    }

    /// Finds ways to cover `left` with `room` more ranges. One of them must have its nearest sample.
    fn cover(
        &mut self,
        left: &Set,
        room: usize,
        chosen: &mut Vec<Range>,
        is_barred: &mut [bool],
        found: &mut Vec<Vec<Range>>,
    ) {
        self.steps += 1;
        let Some(sample) = members(&self.closest(left.clone())).next() else { return };
        let has_sample =
            |&index: &usize| self.ranges[index].1[sample / 64] >> (sample % 64) & 1 == 1;
        let weight = |range: &Range| self.ladders[range.ladder].weight();
        let spare = MOST_WEIGHT - chosen.iter().map(weight).sum::<i32>();
        let ways = (0..is_barred.len())
            .filter(|&it| !is_barred[it] && weight(&self.ranges[it].0) <= spare);
        let mut ways: Vec<_> = ways.filter(has_sample).collect();
        ways.sort_by_key(|&way| weight(&self.ranges[way].0));
        for &way in &ways {
            chosen.push(self.ranges[way].0);
            is_barred[way] = true;
            if is_subset(left, &self.ranges[way].1) {
                found.extend((room == 1).then(|| chosen.clone()));
            } else if room > 1 && self.steps < MOST_STEPS && found.len() < MOST_RIVALS {
                self.cover(&without(left, &self.ranges[way].1), room - 1, chosen, is_barred, found);
            }
            chosen.pop();
        }
        ways.into_iter().for_each(|way| is_barred[way] = false);
    }

    /// Narrows each range to the samples that need it. A bound that many of those are right on is a
    /// relation of the design, and one that few are on may only be where the simulation got to.
    fn tighten(&self, mut clause: Vec<Range>) -> Separator {
        let (ladders, mut least_met) = (self.ladders, usize::MAX);
        for index in 0..clause.len() {
            let others = clause.iter().enumerate().filter(|(other, _)| *other != index);
            let needing = others.fold(self.samples.all.clone(), |left, (_, &range)| {
                without(&left, &self.samples.within(range))
            });
            let (range, columns) = (clause[index], &self.samples.columns[clause[index].ladder]);
            let low = columns.partition_point(|column| is_subset(&needing, column)) as u8;
            let high =
                columns.partition_point(|it| needing.iter().zip(it).any(|(a, b)| a & b != 0)) as u8;
            let (tight, bound) = match range.low {
                _ if low > high => {
                    least_met = 0;
                    continue;
                }
                _ if low == high => (Range { low, high, ..range }, low),
                0 => (Range { high, ..range }, high),
                _ => (Range { low, ..range }, low),
            };
            // Few runs take as long as a timer allows, however sure its bound is.
            let Ladder { is_timer, cost, .. } = ladders[range.ladder];
            let is_premise = cost == 0
                || is_timer
                    && clause
                        .iter()
                        .any(|it| ladders[it.ladder].cost > 0 && !ladders[it.ladder].is_timer);
            let on_bound = self.samples.within(if is_timer {
                tight
            } else {
                Range { low: bound, high: bound, ..range }
            });
            let met =
                needing.iter().zip(on_bound).map(|(a, b)| (a & b).count_ones() as usize).sum();
            least_met = least_met.min(if is_premise { usize::MAX } else { met });
            clause[index] = tight;
        }
        clause.sort();
        let costs = clause.iter().map(|it| ladders[it.ladder].cost as i32);
        let cost: i32 =
            costs.map(|cost| if cost > 0 { PER_RANGE + cost } else { PER_RANGE / 2 }).sum();
        // A design relates its numbers two at a time, so a clause on more is most likely a coincidence.
        let weights = || clause.iter().map(|it| ladders[it.ladder].weight());
        let further = weights().sum::<i32>() - weights().max().unwrap_or(0);
        let far = clause.iter().filter(|it| further > 0 && it.is_far(ladders)).count() as i32;
        let cost = cost + PER_FURTHER_WEIGHT * (further + 2 * far);
        let met = (least_met.min(PLENTY) as u64 + 1).pow(4).ilog2() as i32;
        Separator { ranges: clause, merit: met - cost }
    }
}

/// A clause that tells a state from the samples.
pub(super) struct Separator {
    pub ranges: Vec<Range>,
    /// It is 4 more for each doubling of the samples on its bounds, and less for each range.
    pub merit: i32,
}

fn without(set: &[u64], other: &[u64]) -> Set {
    set.iter().zip(other).map(|(a, b)| a & !b).collect()
}

fn is_subset(set: &[u64], of: &[u64]) -> bool {
    set.iter().zip(of).all(|(a, b)| a & !b == 0)
}

fn is_empty(set: &[u64]) -> bool {
    set.iter().all(|word| *word == 0)
}

fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    let words = set.iter().enumerate();
    words.flat_map(|(index, &word)| each_lane(word).map(move |bit| 64 * index + bit as usize))
}
