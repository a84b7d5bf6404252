//! A check's results in words, for the terminal and the page alike.

use stallproof_support::text::{count, list};

use crate::check::{Results, Verdict};
use crate::search::Unproved;

impl Results {
    /// Labelled lines: what was inferred and measured, and what each search did.
    pub fn facts(&self) -> Vec<(String, String)> {
        let figure =
            |value: Option<u32>| value.map_or("unknown".to_owned(), |value| value.to_string());
        let packets =
            self.max_packet.map(|most| format!(", packets of up to {}", count(most, "item")));
        let measured = format!(
            "capacity {}, latency {}{}",
            figure(self.measured.capacity),
            figure(self.measured.latency),
            packets.unwrap_or_default()
        );
        let sweep = self.sweep.as_ref().map(|sweep| {
            format!(
                "{}, {} failed, {} deliveries",
                count(sweep.patterns, "pattern"),
                sweep.failed,
                sweep.deliveries
            )
        });
        let explore = self.explore.as_ref().map(|explore| match explore.unproved {
            Some(Unproved::HiddenState(_)) => "not possible".to_owned(),
            _ => format!(
                "{}, {}",
                count(explore.states, "state"),
                if explore.closed { "closed" } else { "not closed" }
            ),
        });
        let lines = [
            ("measured", Some(measured)),
            ("sweep", sweep),
            ("explore", explore),
            (
                "soak",
                self.soak.map(|soak| {
                    format!("{}, {}", count(soak.runs, "run"), count(soak.edges, "edge"))
                }),
            ),
            ("waived", (!self.waived.is_empty()).then(|| list(&self.waived))),
            (
                "skipped",
                (!self.unchecked.is_empty()).then(|| {
                    format!("{}: not checked, since there is no such port", list(&self.unchecked))
                }),
            ),
        ];
        let lines = lines.into_iter().filter_map(|(label, text)| Some((label.to_owned(), text?)));
        self.ports.iter().cloned().chain(lines).collect()
    }

    /// What the verdict does and does not cover, or what failed.
    pub fn conclusion(&self) -> String {
        if let Some(failure) = &self.failure {
            return failure.to_string();
        }
        let Some(explore) = &self.explore else {
            return "no rule broke, but explore did not run, so this is no proof".to_owned();
        };
        if self.verdict == Some(Verdict::Proved) {
            let rules =
                if self.waived.is_empty() { "the rules" } else { "the rules that are not waived" };
            let resets = if explore.resets > 0 { ", and resets in flight probed" } else { "" };
            return format!(
                "{rules} hold for every sequence of handshakes; data values and power-up states were only sampled{resets}"
            );
        }
        let states = count(explore.states, "state");
        let reason = match &explore.unproved {
            Some(Unproved::HiddenState(what)) => format!("the design uses {what}, which is state outside any snapshot"),
            Some(Unproved::StateBudget) => format!("explore spent its budget of {states}, as a deep FIFO or a free-running counter makes it do; --max-states raises it"),
            Some(Unproved::MemoryBudget) => format!("explore spent its memory budget after {states}; --max-memory raises it"),
            Some(Unproved::ResetBudget) => "there are more states after a reset than the budget can probe; --max-states raises it".to_owned(),
            Some(Unproved::NarrowPayload) => "the payload is too narrow to tell the items inside apart; check a wider one".to_owned(),
            Some(Unproved::Unrepeatable) | None => "the design does not behave the same way twice".to_owned(),
        };
        format!("no rule broke, but this is no proof: {reason}")
    }
}
