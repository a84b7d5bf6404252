//! Merges latches that start alike and are wired alike, and removes those that never change.

use rustc_hash::FxHashMap;

use super::system::{Gate, Renaming, System};
use crate::netlist::Net;

impl System {
    /// Simplifies all that is behind `roots`. Every old net keeps its meaning, and the result has a
    /// simpler one for it.
    ///
    /// It starts by taking every latch to keep its initial value, and splits each class whose members
    /// would then take different nets. What is left holds by induction.
    pub fn merge_latches(&self, roots: &[Net]) -> Renaming {
        let nodes = self.cone(&[roots, &[self.assumption()]].concat(), true);
        let latches = nodes.iter().filter_map(|&node| match self.gate(node) {
            Gate::Latch(latch) => Some(latch),
            _ => None,
        });
        let latches: Vec<_> = latches.collect();
        let mut leaders: FxHashMap<_, _> =
            latches.iter().map(|it| (it.net, it.initial.map_or(it.net, Net::from))).collect();
        loop {
            let trial = Self::default();
            let mut variables = FxHashMap::from_iter([Net::ZERO, Net::ONE].map(|net| (net, net)));
            let copies = self.rebuild(&nodes, &trial, |net, _| {
                *variables
                    .entry(*leaders.get(&net).unwrap_or(&net))
                    .or_insert_with(|| trial.input())
            });
            let mut classes = FxHashMap::from_iter([Net::ZERO, Net::ONE].map(|it| ((it, it), it)));
            let split = latches.iter().map(|latch| {
                let class = (leaders[&latch.net], copies.of(latch.next));
                (latch.net, *classes.entry(class).or_insert(latch.net))
            });
            let split: FxHashMap<_, _> = split.collect();
            if std::mem::replace(&mut leaders, split) == leaders {
                break;
            }
        }
        let merged = self.rebuild(&nodes, self, |net, _| *leaders.get(&net).unwrap_or(&net));
        latches.iter().for_each(|latch| self.connect(latch.net, merged.of(latch.next)));
        self.replace_assumption(merged.of(self.assumption()));
        merged
    }
}
