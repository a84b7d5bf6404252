//! A check's results in words, for the terminal and the page alike.

use stallproof_support::text::{count, list};

use crate::check::{Results, Verdict};
use crate::design::{Kind, Rule};
use crate::engine::{Prover, Unclosed};
use crate::probe::CutThrough;

/// More paths than this are only counted.
const SHOWN_PATHS: usize = 6;

fn labelled<const N: usize>(
    lines: [(&str, Option<String>); N],
) -> impl Iterator<Item = (String, String)> {
    let lines = lines.into_iter().filter_map(|(label, text)| Some((label.to_owned(), text?)));
    lines.filter(|(_, text)| !text.is_empty())
}

impl Results {
    /// Labelled lines: what was inferred and measured, and what each search did.
    pub fn facts(&self) -> Vec<(String, String)> {
        self.ports
            .iter()
            .chain(&self.compared_with)
            .cloned()
            .chain(self.data_sheet())
            .chain(self.searches())
            .collect()
    }

    pub fn data_sheet(&self) -> impl Iterator<Item = (String, String)> {
        let measured = &self.measured;
        let known = |figure: Option<String>| figure.unwrap_or_else(|| "unknown".into());
        let range = measured.capacity_range.map(|(least, most)| format!("{least} to {most}"));
        let figures = [
            (self.kind != Some(Kind::Transform)).then(|| {
                format!(
                    "capacity {}",
                    known(range.or(measured.capacity.map(|items| items.to_string())))
                )
            }),
            Some(format!("latency {}", known(measured.latency.map(|edges| edges.to_string())))),
            measured.rate.map(|rate| match measured.throughput_varies {
                true => format!("throughput {rate} or less"),
                false => format!("throughput {rate}"),
            }),
            measured
                .longest_stored_packet
                .map(|most| format!("stores packets of up to {}", count(most, "item"))),
            measured.starves.filter(|starves| *starves).map(|_| "an input can starve".into()),
            measured
                .longest_wait
                .map(|edges| format!("an input waits up to {}", count(edges, "edge"))),
        ];
        let mut paths: Vec<_> = measured
            .paths
            .iter()
            .take(SHOWN_PATHS)
            .map(|(input, output)| format!("{input} → {output}"))
            .collect();
        paths.extend(
            measured
                .paths
                .len()
                .checked_sub(SHOWN_PATHS + 1)
                .map(|more| format!("and {} more", more + 1)),
        );
        let departure = measured.cuts_through.map(|cuts_through| match cuts_through {
            CutThrough::Always => "one can start to leave before its last item is in",
            CutThrough::LongPackets => "only a long one starts to leave before its last item is in",
            CutThrough::Never => "none starts to leave before its last item is in",
        });
        let dropped = measured.dropped.as_ref().map(|kinds| match kinds.is_empty() {
            true => "no packet was seen to vanish".to_owned(),
            false => kinds.join("; "),
        });
        let statuses = measured.statuses.iter().map(|(port, meaning)| {
            let lag = measured.status_lags.iter().find(|(other, _)| other == port);
            let lag = lag.map(|(_, edges)| format!(" (lag {edges})")).unwrap_or_default();
            format!("{port} is {meaning}{lag}")
        });
        let has_flush = self.ports.iter().any(|(label, _)| label == "flush");
        let is_blind = has_flush && !measured.statuses.is_empty();
        let statuses = statuses.chain(is_blind.then(|| "none is judged just after a flush".into()));
        let is_bus = self.kind == Some(Kind::Bus);
        super::bus_sheet::lines(measured).into_iter().chain(labelled([
            ("measured", (!is_bus).then(|| list(figures.into_iter().flatten()))),
            ("keep", measured.leaves_holes.then(|| "the output has holes within a packet".into())),
            ("packets", departure.map(str::to_owned)),
            ("drops", dropped),
            (
                "paths",
                self.kind.map(|_| {
                    if paths.is_empty() { "none through logic alone".into() } else { list(paths) }
                }),
            ),
            ("status", Some(list(statuses))),
        ]))
    }

    fn searches(&self) -> impl Iterator<Item = (String, String)> {
        let sweep = self.sweep.as_ref().map(|sweep| {
            format!(
                "{}, {} failed, {} deliveries",
                count(sweep.patterns, "pattern"),
                sweep.failed,
                sweep.deliveries
            )
        });
        let explore = self.explore.as_ref().map(|explore| match explore.unproved {
            Some(Unclosed::HiddenState(_)) => "not possible".to_owned(),
            Some(_) if explore.states == 0 => "too large to start".to_owned(),
            _ => format!(
                "{}, {}",
                count(explore.states, "state"),
                if explore.closed { "closed" } else { "not closed" }
            ),
        });
        let prove = self.prove.as_ref().map(|prove| match (&prove.netlist, prove.states) {
            _ if !prove.rules.is_empty() => list(&prove.rules),
            _ if self.kind == Some(Kind::Bus) => "no rule was proved".to_owned(),
            (None, _) => "no netlist".to_owned(),
            _ if prove.engine == Prover::Induction => match prove.clauses {
                Some(clauses) => format!("by induction, with {}, closed", count(clauses, "clause")),
                None => "by induction, not closed".to_owned(),
            },
            (Some(_), 0) if self.failure.is_none() => "not started".to_owned(),
            (Some(_), states) => format!(
                "{}, {}",
                count(states, "state"),
                if prove.closed { "closed" } else { "not closed" }
            ),
        });
        let packets = self
            .max_packet
            .map(|most| format!(", packets of up to {}", count(most, "item")))
            .unwrap_or_default();
        let assertions = self.assertions.map(|assertions| match assertions {
            0 => "none compiled in".to_owned(),
            _ => format!("{assertions} compiled in, and judged in the searches on Verilator"),
        });
        labelled([
            ("sweep", sweep),
            ("explore", explore),
            (
                "soak",
                self.soak.map(|soak| {
                    let served =
                        (soak.transactions > 0).then(|| count(soak.transactions, "transaction"));
                    list(
                        [count(soak.runs, "run"), count(soak.edges, "edge")]
                            .into_iter()
                            .chain(served),
                    ) + &packets
                }),
            ),
            ("prove", prove),
            ("asserts", assertions),
            (
                "skipped",
                (!self.unchecked.is_empty()).then(|| {
                    format!("{}: not checked, since there is no such port", list(&self.unchecked))
                }),
            ),
        ])
    }

    /// What the verdict covers, or what failed.
    pub fn conclusion(&self) -> String {
        match (&self.failure, self.verdict) {
            (Some(failure), _) => failure.to_string(),
            // Release 0.1.0 stored no kind, and meant less by the word.
            (None, Some(Verdict::Proved)) if self.kind.is_none() => {
                "for all handshakes; data and power-up states were only sampled".into()
            }
            (None, Some(Verdict::Proved)) if self.kind == Some(Kind::Bus) => {
                "the protocol holds for all handshakes, addresses, data, power-up states and resets; what reads return was only simulated".into()
            }
            (None, Some(Verdict::Proved)) if self.compared_with.iter().any(|it| it.0 == "against") => {
                "its output equals the reference's, for all handshakes, data, power-up states and resets".into()
            }
            (None, Some(Verdict::Proved)) if self.waived.contains(&Rule::Invariance) => {
                "only its handshakes, for all timings, data, power-up states and resets".into()
            }
            (None, Some(Verdict::Proved)) if self.kind == Some(Kind::Transform) => {
                "its output does not depend on timing, for all data, power-up states and resets".into()
            }
            (None, Some(Verdict::Proved)) => {
                "for all handshakes, data, power-up states and resets".into()
            }
            (None, _) if self.requires_proof => {
                "no rule broke, but this is no proof, and one is required".into()
            }
            (None, _) => "no rule broke, but this is no proof".into(),
        }
    }

    /// Labelled lines for all that narrows the verdict.
    pub fn limits(&self) -> Vec<(String, String)> {
        let given = self.given.iter().map(|note| note.to_string()).collect::<Vec<_>>().join("; ");
        let gaps = self.gaps.iter().map(|gap| ("gap".to_owned(), format!("{}: {gap}", gap.name())));
        gaps.chain(labelled([("given", Some(given)), ("unjudged", Some(list(&self.unjudged)))]))
            .collect()
    }
}
