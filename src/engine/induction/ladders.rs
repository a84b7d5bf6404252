//! The facts that an invariant may be made of: single bits, timers, and bounds on the difference of
//! two quantities near 0 and near the depth.

use std::collections::BTreeSet;

use stallproof_sim::formal::{Ladder, System, Word, constant};
use stallproof_sim::netlist::Net;

use super::parts::{Parts, Role, State};
use super::quantities::{Quantity, Readings, bit_by_bit};

/// The most items that may wait outside the memory, as far as the thresholds go.
const MOST_STAGES: i64 = 12;
const MOST_RUNGS: u32 = 250;

/// The states that the goals depend on, each once, and without the bits that are constant.
pub fn live_states(parts: &Parts) -> Vec<State> {
    let goals = parts.goals.iter().map(|goal| goal.net).chain([parts.system.assumption()]);
    let latches = parts.system.latches_behind(&goals.collect::<Vec<_>>());
    let is_live = |bit: &Net| {
        parts.system.latches_under(&[*bit]).iter().any(|it| latches.binary_search(it).is_ok())
    };
    let mut states: Vec<State> = Vec::new();
    for mut state in parts.states.iter().filter(|state| state.word.iter().any(is_live)).cloned() {
        if matches!(state.role, Role::Unknown | Role::Count) {
            state.word.retain(is_live);
        }
        if states.iter().all(|other| other.word != state.word) {
            states.push(state);
        }
    }
    states
}

/// For a block with no memory, whose counts are small enough to be guessed about value by value.
pub fn small_readings(parts: &Parts, states: &[State]) -> Readings {
    let (system, interface, mut facts) = (parts.system, &parts.setup.interface, Vec::new());
    for State { name, word, role, .. } in states {
        match role {
            Role::Count | Role::Rank => {
                facts.push(steps(system, name, word, 1 << word.len().min(4)))
            }
            Role::Unknown => {
                facts.extend(bit_by_bit(name, word));
                // A register may have a small number for each stream, such as the input that owns it.
                let counts = BTreeSet::from([interface.sources.len(), interface.sinks.len()]);
                let widths = counts
                    .into_iter()
                    .filter(|it| word.len().is_multiple_of(*it))
                    .map(|it| word.len() / it);
                for width in widths.filter(|width| (2..=4).contains(width)) {
                    let fields = word.chunks(width).enumerate();
                    facts.extend(fields.flat_map(|(index, field)| {
                        (0..1 << width).map(move |value| {
                            let name = format!("{name}[{}+:{width}] = {value}", index * width);
                            Ladder::bit(name, system.is(field, value), vec![field.to_vec()])
                        })
                    }));
                }
            }
            _ => {}
        }
    }
    Readings { quantities: Vec::new(), facts }
}

/// A rung for each value from 1 to `top`.
fn steps(system: &System, name: &str, word: &[Net], top: u32) -> Ladder {
    let thresholds: Vec<_> = (1..=i64::from(top.min(MOST_RUNGS))).collect();
    let rungs = thresholds.iter().map(|&it| system.reaches(word, it as u64)).collect();
    Ladder { rungs, thresholds, ..Ladder::bit(name, Net::ZERO, vec![system.latches_under(word)]) }
}

pub fn ladders(
    parts: &Parts,
    states: &[State],
    Readings { quantities, facts }: Readings,
) -> Vec<Ladder> {
    let (system, mut all) = (parts.system, Vec::new());
    for State { name, word, role, always_matters } in states {
        let ladder = match *role {
            Role::Flag => Ladder::bit(name, word[0], vec![system.latches_under(word)]),
            Role::Timer(1) => {
                Ladder { is_timer: true, ..Ladder::bit(name, word[0], vec![word.clone()]) }
            }
            Role::Timer(most) => Ladder { is_timer: true, ..steps(system, name, word, most + 1) },
            _ => continue,
        };
        all.push(if *always_matters {
            Ladder { cost: 0, about: Vec::new(), ..ladder }
        } else {
            ladder
        });
    }
    all.extend(facts);

    let depth = parts.setup.sizing.depth;
    let words = parts.memories().max().unwrap_or(depth);
    let scale = Scale {
        system,
        near: (i64::from(depth) - i64::from(words)).clamp(0, MOST_STAGES) + 1,
        words: words.into(),
        marks: parts
            .landmarks
            .iter()
            .chain([&depth])
            .chain(&parts.setup.contract.max_packet)
            .map(|&it| it.into())
            .collect(),
    };
    all.extend(scale.differences(&quantities));
    all
}

/// Where the thresholds lie.
struct Scale<'a> {
    system: &'a System,
    /// They go this far to each side of 0, of the memory's size, and for one quantity of each mark.
    near: i64,
    words: i64,
    marks: Vec<i64>,
}

impl Scale<'_> {
    /// Quantities that were always equal are compared with each other, and one stands for them all.
    fn differences(&self, quantities: &[Quantity]) -> Vec<Ladder> {
        let Some(first) = quantities.first() else { return Vec::new() };
        let (name, word, values) = (String::new(), constant(0, 1), vec![0; first.values.len()]);
        let zero = Quantity {
            name,
            word,
            values,
            latches: Vec::new(),
            modulus: None,
            role: Role::Count,
            is_circular: false,
        };
        let leader = |it: &Quantity| {
            let is_same =
                |other: &Quantity| other.values == it.values && other.is_circular == it.is_circular;
            quantities.iter().position(is_same).expect("it equals itself")
        };
        let leaders: Vec<_> = quantities.iter().map(leader).collect();
        let class = |index: usize| -> Vec<Net> {
            let members = quantities.iter().zip(&leaders).filter(|it| *it.1 == index);
            members.flat_map(|it| it.0.latches.clone()).collect()
        };
        let mut all = Vec::new();
        for (index, quantity) in quantities.iter().enumerate() {
            if leaders[index] != index {
                let about = vec![quantity.latches.clone()];
                all.extend(self.compare(quantity, &quantities[leaders[index]], about, 1));
                continue;
            }
            all.extend(self.compare(quantity, &zero, vec![class(index)], 2));
            for other in (0..index).filter(|&other| leaders[other] == other) {
                all.extend(self.compare(
                    quantity,
                    &quantities[other],
                    vec![class(index), class(other)],
                    3,
                ));
            }
        }
        all
    }

    fn compare(&self, a: &Quantity, b: &Quantity, about: Vec<Vec<Net>>, cost: u32) -> Vec<Ladder> {
        let system = self.system;
        let name = match (a.name.strip_suffix(" - delivered"), b.name.strip_suffix(" - delivered"))
        {
            _ if b.name.is_empty() => a.name.clone(),
            (Some(a), Some(b)) => format!("{a} - {b}"),
            (_, Some(b)) => format!("{} + delivered - {b}", a.name),
            _ => format!("{} - {}", a.name, b.name),
        };
        let width = a.word.len().max(b.word.len()).max(self.words.ilog2() as usize + 2).max(6) + 2;
        let (left, right) = (extend(&a.word, width), extend(&b.word, width));
        let is_equal = |offset, width: usize| {
            system.equal(&left[..width], &system.plus(&right, offset)[..width])
        };

        // The tracked item's address tells only where it is in the queue.
        let is_address = [a, b].iter().any(|it| matches!(it.role, Role::Address(_)));
        if is_address && ![a, b].iter().any(|it| it.role == Role::Rank) {
            return Vec::new();
        }
        let circles = [a, b].into_iter().filter(|it| it.is_circular).flat_map(|it| it.modulus);
        if let Some(modulus) = circles.min().map(|it| it as i64) {
            let congruence = |offset: i64| {
                let holds = match modulus.count_ones() {
                    1 => is_equal(offset, modulus.ilog2() as usize),
                    _ => system
                        .any([-modulus, 0, modulus].map(|laps| is_equal(offset + laps, width))),
                };
                Ladder {
                    cost,
                    is_only_raised: is_address,
                    ..Ladder::bit(format!("{name} = {offset} mod {modulus}"), holds, about.clone())
                }
            };
            return (-self.near..=self.near).map(congruence).collect();
        }

        let seen = || a.values.iter().zip(&b.values).map(|(a, b)| a - b);
        let (least, most) = (seen().min().unwrap_or(0), seen().max().unwrap_or(0));
        // Each threshold is one more way to fit the samples by chance, so a pair gets few.
        let is_alone = b.name.is_empty();
        let is_count = |it: &Quantity| it.modulus.is_none() && it.role != Role::Rank;
        let near = if is_alone || is_count(a) && is_count(b) { self.near } else { 1 };
        let mut thresholds: BTreeSet<_> = (-near..=near + 1).collect();
        if is_alone && is_count(a) {
            let marks = self.marks.iter().chain([&self.words]).filter(|&&mark| mark <= 2 * most);
            thresholds.extend(marks.flat_map(|mark| mark - near..=mark + near + 1));
        } else if !is_alone && a.role != Role::Rank && b.role != Role::Rank {
            let (high, low) = (most > self.words / 2, least < -self.words / 2);
            thresholds.extend((self.words - 1..=self.words + 1).filter(|_| high));
            thresholds.extend((-self.words..=2 - self.words).filter(|_| low));
        }
        if most - least <= MOST_STAGES {
            thresholds.extend(least..=most + 1);
        }
        let limit = 1 << (width - 2);
        let thresholds: Vec<_> = thresholds
            .into_iter()
            .filter(|it| it.abs() < limit)
            .take(MOST_RUNGS as usize)
            .collect();
        let rungs = thresholds
            .iter()
            .map(|&it| !system.less_signed(&left, &system.plus(&right, it)))
            .collect();
        let exactly = thresholds
            .windows(2)
            .map(|it| (it[0] + 1 == it[1]).then(|| is_equal(it[0], width)))
            .collect();
        vec![Ladder { name, rungs, thresholds, exactly, about, cost, ..Ladder::default() }]
    }
}

/// Widens a word in two's complement.
fn extend(word: &[Net], width: usize) -> Word {
    (0..width).map(|bit| word[bit.min(word.len() - 1)]).collect()
}
