//! The gaps.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Something that a check did not cover, so that its verdict is `passed` and not `proved`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    /// Example: `fn without_yosys_the_other_searches_still_run`
    NoNetlist,
    /// Example: `proof/rare.sv -G 'QUIRK="synthesis"'`
    NetlistDiffers,
    /// Example: `catalogue/example.sv -D LOOP`
    Unmodelled,
    /// Example: `proof/rare.sv -G 'QUIRK="encoded"' -G WIDTH=8`
    UnknownValue,
    /// Example: `catalogue/example.sv --max-states 2`
    StateBudget,
    /// Example: `proof/toggle.sv -G 'HABIT="raw_flag"'`
    UnsynchronisedStatus,
    /// Example: `catalogue/example.sv -D FALSE_PATH --registered out_data`
    UnsettledPath,
    /// Example: `stimulus/pause_drops_valid.sv -G BUG=1`
    HeldInput,
    /// Example: `corners/gauge.sv -G ALMOST_FULL=3`
    UnexplainedStatus,
    /// Example: `corners/gauge.sv -G LEVEL=2`
    StatusInMotion,
    /// Example: `corners/purge.sv -G FAULT=2`
    IdleFlush,
    /// Example: `catalogue/example.sv -D RANDOM`
    HiddenState,
    /// Example: `ring.sv -G WIDTH=1 -G DEPTH=4 --only explore`
    NarrowPayload,
    /// Example: `fn a_function_is_compared_for_sampled_data`
    ComputedOutput,
    /// Example: `payload/monitored.sv --ignore poison,bad`
    UncomparedOutput,
    /// Example: `catalogue -D NO_USER`
    ConstantSideband,
    /// Example: `streams/decoder.sv -G LIMIT=8`
    UnreachedOutput,
    /// Example: `catalogue/wide_select.sv`
    WideSelect,
    /// Example: `bus/crossbar.sv -G 'FAULT="dead_port"'`
    IdlePort,
    /// Example: `bus/registers.sv -G 'FAULT="timer"'`
    ChangesWithTime,
    /// Example: `bus/crossbar.sv -G 'FAULT="okay_hole"'`
    LocalAddresses,
    /// Example: `bus/bridge.sv -G 'FAULT="lost_bit"'`
    ChangedRequest,
    /// Example: `bus/crossbar.sv`
    SimulatedOnly,
    /// Example: `catalogue/example.sv --only sweep`
    OneSearch,
    /// Example: `fn a_proof_makes_up_for_explore_unless_state_is_hidden_from_it`
    Unrepeatable,
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
