//! Reads each register as a number of items: a count as it is, and a pointer as its distance from
//! the oldest item inside. A misreading can only cost the proof.

use rustc_hash::FxHashMap;
use stallproof_sim::formal::{Ladder, Lanes, System, Word, constant, each_lane, resize};
use stallproof_sim::netlist::Net;

use super::monitor::Monitor;
use super::parts::{Role, State, bits};
use super::tour::States;

/// About how many states are looked at.
const LOOKS: usize = 16_000;
/// A register that is no number is guessed about bit by bit, up to this width.
const MOST_BITS: usize = 16;
const WIDEST: usize = 32;

pub struct Quantity {
    pub name: String,
    /// In two's complement.
    pub word: Word,
    pub latches: Vec<Net>,
    /// For a pointer, what it counts modulo.
    pub modulus: Option<u64>,
    /// It is a pointer that goes all the way round the oldest item, so only its remainder tells.
    pub is_circular: bool,
    pub role: Role,
    /// Its value in each state that was looked at.
    pub values: Vec<i64>,
}

/// What the registers were read as.
#[derive(Default)]
pub struct Readings {
    pub quantities: Vec<Quantity>,
    /// The other facts that a guess may use.
    pub facts: Vec<Ladder>,
}

/// A way to read a register as a pointer.
struct Pointer {
    name: String,
    word: Word,
    latches: Word,
    modulus: u64,
    /// It has a value that a pointer may have.
    is_legal: Net,
}

pub struct Reader<'a> {
    monitor: &'a Monitor<'a>,
    system: &'a System,
    lanes: &'a mut Lanes,
    /// The states to look at, each with the lanes that are past their reset.
    looks: Vec<(&'a States, u64)>,
    /// Which of those have nothing inside, though some items have been through.
    is_empty: Vec<bool>,
    readings: Readings,
}

impl<'a> Reader<'a> {
    pub fn new(monitor: &'a Monitor<'a>, lanes: &'a mut Lanes, visited: &'a [States]) -> Self {
        let system = monitor.parts.system;
        let looks = visited
            .iter()
            .step_by(1 + 64 * visited.len() / LOOKS)
            .map(|it| (it, u64::MAX))
            .collect();
        let mut reader = Self {
            monitor,
            system,
            lanes,
            looks,
            is_empty: Vec::new(),
            readings: Readings::default(),
        };
        let is_over = reader.values(&[monitor.timing.is_over]);
        for ((_, lanes), is_over) in reader.looks.iter_mut().zip(is_over.chunks(64)) {
            *lanes = is_over.iter().rev().fold(0, |lanes, &it| lanes << 1 | it as u64);
        }
        let is_used = system.reaches(&reader.head(1 << 32), 4);
        let is_empty = reader.values(&[system.and(is_used, system.is(&monitor.inside, 0))]);
        reader.is_empty = is_empty.into_iter().map(|it| it == 1).collect();
        reader
    }

    /// An unsigned word's value in each state.
    fn values(&mut self, word: &[Net]) -> Vec<i64> {
        let (program, mut values) = (self.lanes.program(self.system, word), Vec::new());
        for &(states, lanes) in &self.looks {
            self.lanes.load(states);
            self.lanes.run(&program);
            values.extend(each_lane(lanes).map(|lane| self.lanes.number(word, lane) as i64));
        }
        values
    }

    /// The value that a word has most often when the block is empty, and how often it has it.
    fn resting(&mut self, word: &[Net]) -> (i64, usize) {
        let mut counts = FxHashMap::default();
        for (value, _) in self.values(word).into_iter().zip(&self.is_empty).filter(|it| *it.1) {
            *counts.entry(value).or_insert(0) += 1;
        }
        counts.into_iter().max_by_key(|&(value, count)| (count, -value)).unwrap_or_default()
    }

    fn head(&self, modulus: u64) -> Word {
        let counted = if modulus.is_power_of_two() { 1 << 32 } else { modulus };
        let is_fit = |(other, _): &&(u64, Word)| *other == counted;
        let (_, head) =
            self.monitor.heads.iter().find(is_fit).expect("the monitor counts modulo this");
        head[..bits((modulus - 1) as u32)].to_vec()
    }

    /// `a - b`, from 0 up to the modulus.
    fn difference(&self, a: &[Net], b: &[Net], modulus: u64) -> Word {
        let (system, width) = (self.system, bits((modulus - 1) as u32));
        let (a, b) = (resize(a, width), resize(b, width));
        let lap = system.mask(system.less(&a, &b), &constant(modulus as i64, width));
        system.add(&system.subtract(&a, &b), &lap, Net::ZERO)
    }

    pub fn read(mut self, states: &[State]) -> Readings {
        for State { name, word, role, .. } in states {
            let before = self.readings.quantities.len();
            match *role {
                Role::Count | Role::Rank => {
                    self.add_count(name.clone(), &resize(word, word.len() + 1))
                }
                Role::SignedCount => self.add_count(name.clone(), word),
                Role::Address(words) => self.add_pointer(self.plain(name, word, words.into()), 0),
                Role::Unknown => self.add_register(name, word, states),
                Role::Flag | Role::Timer(_) => {}
            }
            self.readings.quantities[before..].iter_mut().for_each(|it| it.role = *role);
        }
        self.readings
    }

    fn add_register(&mut self, name: &str, word: &[Net], states: &[State]) {
        let (system, depth) = (self.system, self.monitor.parts.setup.sizing.depth);
        let empties = self.is_empty.iter().filter(|it| **it).count();
        let mut is_number = false;
        if (2..=WIDEST).contains(&word.len()) {
            let (rest, as_count) = self.resting(word);
            let pointers = self.pointers(name, word, states).into_iter().map(|pointer| {
                let distance =
                    self.difference(&pointer.word, &self.head(pointer.modulus), pointer.modulus);
                (self.resting(&distance), pointer)
            });
            // Of two readings that fit equally, the later tells more.
            match pointers.collect::<Vec<_>>().into_iter().max_by_key(|it| it.0.1) {
                Some(((start, fit), pointer)) if fit > as_count && 4 * fit > empties => {
                    is_number = true;
                    self.add_pointer(pointer, start);
                }
                _ if 4 * as_count <= empties => {}
                // It is too narrow to count the items, so it may have a valid bit for each stage.
                _ if word.len() < bits(depth / 2) => {
                    let sum =
                        word.iter().fold(constant(0, bits(word.len() as u32) + 1), |sum, &it| {
                            system.count(&sum, it, Net::ZERO)
                        });
                    if word.len() > 2 {
                        self.add_count(format!("ones in {name}"), &sum);
                        self.add_count(name.into(), &resize(word, word.len() + 1));
                    }
                }
                _ => {
                    let wide = resize(word, word.len() + 1);
                    is_number = true;
                    match rest > i64::from(depth / 2) {
                        true => self.add_count(
                            format!("{rest} - {name}"),
                            &system.subtract(&constant(rest, wide.len()), &wide),
                        ),
                        false => self.add_count(name.into(), &wide),
                    }
                }
            }
        }
        if word.len() <= if is_number { 3 } else { MOST_BITS } {
            self.readings.facts.extend(bit_by_bit(name, word));
        }
    }

    fn plain(&self, name: &str, word: &[Net], modulus: u64) -> Pointer {
        let is_legal = !self.system.reaches(word, modulus);
        Pointer {
            name: name.into(),
            word: word.to_vec(),
            latches: word.to_vec(),
            modulus,
            is_legal,
        }
    }

    /// Binary and Gray, modulo a power of two or a memory's words, and with a bit that counts laps.
    fn pointers(&self, name: &str, word: &[Net], states: &[State]) -> Vec<Pointer> {
        let (system, whole) = (self.system, 1 << word.len());
        let mut decoded = word.to_vec();
        (1..word.len())
            .rev()
            .for_each(|bit| decoded[bit - 1] = system.xor(decoded[bit], word[bit - 1]));
        let gray =
            Pointer { word: decoded, ..self.plain(&format!("{name} from Gray"), word, whole) };
        let mut all = vec![gray, self.plain(name, word, whole)];
        let moduli = self
            .monitor
            .heads
            .iter()
            .map(|it| it.0)
            .filter(|it| *it < whole && !it.is_power_of_two());
        all.extend(moduli.rev().map(|modulus| self.plain(name, word, modulus)));

        let memories = states.iter().filter_map(|it| match it.role {
            Role::Address(words) => Some((it.word.len(), u64::from(words))),
            _ => None,
        });
        for (width, words) in memories {
            let flags = states.iter().filter(|it| it.role == Role::Unknown && it.word.len() == 1);
            let laps: Vec<_> = match word.len().checked_sub(width) {
                Some(0) => {
                    flags.map(|flag| (format!("{{{}, {name}}}", flag.name), flag.word[0])).collect()
                }
                Some(1) if !words.is_power_of_two() => vec![(name.to_owned(), word[width])],
                _ => Vec::new(),
            };
            all.extend(laps.into_iter().map(|(name, lap)| {
                let lapped = system.mask(lap, &constant(words as i64, width + 1));
                Pointer {
                    word: system.add(&resize(&word[..width], width + 1), &lapped, Net::ZERO),
                    latches: [&word[..width], &[lap]].concat(),
                    modulus: 2 * words,
                    ..self.plain(&name, &word[..width], words)
                }
            }));
        }
        all
    }

    fn add_count(&mut self, name: String, word: &[Net]) {
        let (latches, sign) = (self.system.latches_under(word), 1 << (word.len() - 1));
        let values = self.values(word).into_iter().map(|value| (value ^ sign) - sign).collect();
        let word = word.to_vec();
        self.readings.quantities.push(Quantity {
            name,
            word,
            latches,
            modulus: None,
            is_circular: false,
            role: Role::Unknown,
            values,
        });
    }

    /// `start` is how far it is ahead of the oldest item when the block is empty.
    fn add_pointer(
        &mut self,
        Pointer { name, word, latches, modulus, is_legal }: Pointer,
        start: i64,
    ) {
        let (system, head) = (self.system, self.head(modulus));
        let at_start =
            Ladder::bit(format!("delivered = 0 mod {modulus}"), system.is(&head, 0), Vec::new());
        let in_range = Ladder::bit(
            format!("delivered is below {modulus}"),
            !system.reaches(&head, modulus),
            Vec::new(),
        );
        let is_legal = Ladder::bit(format!("{name} is in range"), is_legal, vec![latches.clone()]);
        // That these are false says nothing of a state, and would only fit the samples by chance.
        for fact in [at_start, in_range, is_legal] {
            if fact.rungs != [Net::ONE]
                && self.readings.facts.iter().all(|it| it.rungs != fact.rungs)
            {
                self.readings.facts.push(Ladder { is_only_raised: true, ..fact });
            }
        }
        let mut distance = self.difference(&word, &head, modulus);
        if start != 0 {
            distance = self.difference(&distance, &constant(start, distance.len()), modulus);
        }

        // Distances beyond the widest gap among those seen are behind the oldest item.
        let mut seen = self.values(&distance);
        seen.extend([0, modulus as i64]);
        seen.sort_unstable();
        let gaps = seen.windows(2).map(|pair| (pair[0], pair[1]));
        let (ahead, behind) = gaps.max_by_key(|(low, high)| high - low).expect("there are two");
        let is_circular = (behind - ahead) * 4 <= modulus as i64;
        let grain = 1 << ((behind - ahead) / 2).max(1).ilog2();
        let cut = if is_circular {
            modulus as i64
        } else {
            ((ahead + behind + grain) / 2 / grain * grain).min(behind)
        };
        let is_behind = system.reaches(&distance, cut as u64);
        let wide = resize(&distance, distance.len() + 1);
        let lap = system.mask(is_behind, &constant(-(modulus as i64), wide.len()));
        self.add_count(format!("{name} - delivered"), &system.add(&wide, &lap, Net::ZERO));
        let added = self.readings.quantities.last_mut().expect("it was just added");
        (added.latches, added.modulus, added.is_circular) = (latches, Some(modulus), is_circular);
    }
}

pub fn bit_by_bit(name: &str, word: &[Net]) -> Vec<Ladder> {
    let name = |bit| if word.len() == 1 { name.to_owned() } else { format!("{name}[{bit}]") };
    word.iter()
        .enumerate()
        .map(|(bit, &net)| Ladder::bit(name(bit), net, vec![vec![net]]))
        .collect()
}
