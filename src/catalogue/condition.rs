//! The conditions.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::design::Behaviour;

/// Something that a verdict assumes of the DUT's surroundings, or that the user stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    /// Example: `stimulus/short_reset.sv`
    ShortReset,
    /// Example: `stimulus/reset_priority.sv`
    TrafficInReset,
    /// Example: `stimulus/unguarded_enable.sv`
    WriteWhenFull,
    /// Example: `stimulus/toggle_ack.sv --port out_enable=out_ack`
    ReadWhenEmpty,
    /// Example: `stimulus/frame_count.sv -G BUG=0`
    LongPacket,
    /// Example: `contract/counted.sv -D CLEAR_COUNTS_A_PUSH_TWICE`
    TrafficInFlush,
    /// Example: `proof/cdc_one_sided_reset.sv -G BUG=1`
    OneSidedReset,
    /// Example: `streams/kinds.sv --top narrower`
    SparseKeep,
    /// Example: `payload/strobes.sv -G FAULT=1`
    PositionBytes,
    /// Example: `fn each_burst_that_a_ram_gets_wrong_is_its_own_condition`
    PartialWrite,
    /// Example: `bus/crossbar.sv -G 'FAULT="early_decerr"'`
    UnmappedAccess,
    /// Example: `fn each_burst_that_a_ram_gets_wrong_is_its_own_condition`
    LongBurst,
    /// Example: `fn each_burst_that_a_ram_gets_wrong_is_its_own_condition`
    NarrowBurst,
    /// Example: `fn each_burst_that_a_ram_gets_wrong_is_its_own_condition`
    UnalignedBurst,
    /// Example: `fn each_burst_that_a_ram_gets_wrong_is_its_own_condition`
    WrapBurst,
    /// Example: `fn each_burst_that_a_ram_gets_wrong_is_its_own_condition`
    FixedBurst,
    /// Example: `fn each_burst_that_a_ram_gets_wrong_is_its_own_condition`
    PlainAccess,
    /// Example: `bus/ram.sv --memory`
    MemorySize,
    /// Example: `bus/registers.sv -G 'FAULT="early_r"' --early-response`
    EarlyResponse,
    /// Example: `flow/catcher.sv`
    Overflow,
    /// Example: `flow/controller.sv -G EAGER=1`
    RamCollision,
    /// Example: `transforms/looker.sv --kind transform`
    UnaskedResponse,
    /// Example: `transforms/summer.sv --kind transform -G FAULT=1`
    AbsentBytes,
    /// Example: `transforms/summer.sv --kind transform -G FAULT=2`
    MoreInput,

    /// Example: `stimulus/pause_drops_valid.sv -G BUG=0 --max-states 2`
    HeldInput,
    /// Example: `corners/gauge.sv --max-states 2`
    StatusAtRest,
    /// Example: `proof/toggle.sv -G 'HABIT="initial"'`
    InitialValues,
    /// Example: `proof/toggle.sv -G 'HABIT="other_reset"'`
    SharedReset,
    /// Example: `payload/packet_tag.sv`
    HeldSideband,
    /// Example: `payload/steered.sv -G LATCHES=0`
    HeldSelect,
    /// Example: `streams/decoder.sv -G HOLE=3`
    SelectRange,
    /// Example: `streams/kinds.sv --top picker`
    SelectMap,
    /// Example: `payload/null_beats.sv`
    NullBeats,
    /// Example: `flow/pipe.sv -D HAS_FLUSH -G FAULT=5`
    LateFlush,
    /// Example: `fn the_last_architecture_is_checked`
    Architecture,

    /// Example: `catalogue/example.sv --tie in_user=0`
    Tie,
    /// Example: `transforms/scaler.sv --kind transform`
    HeldSetting,
    /// Example: `transforms/scaler.sv --kind transform --range gain=1..9`
    Range,
    /// Example: `catalogue/example.sv --ignore user`
    Ignore,
    /// Example: `catalogue/example.sv --waive hold`
    Waive,
    /// Example: `catalogue/example.sv --max-packet 4`
    MaxPacket,
    /// Example: `flow/halver.sv --max-rate 1/2`
    MaxRate,
    /// Example: `catalogue/example.sv --reset-cycles 2`
    ResetCycles,
    /// Example: `catalogue/example.sv --idle-cycles 2`
    IdleCycles,
    /// Example: `catalogue/example.sv --clocks together`
    Clocks,
    /// Example: `stimulus/oversize_drop.sv --drops packets --max-states 2000`
    Drops,
    /// Example: `payload/arbiter.sv -G LOCKS=0 --interleave`
    Interleave,
}

/// The condition that a behaviour never happens.
impl From<Behaviour> for Condition {
    fn from(behaviour: Behaviour) -> Self {
        match behaviour {
            Behaviour::ShortReset => Self::ShortReset,
            Behaviour::TrafficInReset => Self::TrafficInReset,
            Behaviour::WriteWhenFull => Self::WriteWhenFull,
            Behaviour::ReadWhenEmpty => Self::ReadWhenEmpty,
            Behaviour::LongPacket => Self::LongPacket,
            Behaviour::TrafficInFlush => Self::TrafficInFlush,
            Behaviour::OneSidedReset => Self::OneSidedReset,
            Behaviour::SparseKeep => Self::SparseKeep,
            Behaviour::HeldSelect => Self::HeldSelect,
            Behaviour::HeldSideband => Self::HeldSideband,
            Behaviour::PositionBytes => Self::PositionBytes,
            Behaviour::PartialWrite => Self::PartialWrite,
            Behaviour::UnmappedAccess => Self::UnmappedAccess,
            Behaviour::LongBurst => Self::LongBurst,
            Behaviour::NarrowBurst => Self::NarrowBurst,
            Behaviour::UnalignedBurst => Self::UnalignedBurst,
            Behaviour::WrapBurst => Self::WrapBurst,
            Behaviour::FixedBurst => Self::FixedBurst,
            Behaviour::Overflow => Self::Overflow,
            Behaviour::RamCollision => Self::RamCollision,
            Behaviour::UnaskedResponse => Self::UnaskedResponse,
            Behaviour::AbsentBytes => Self::AbsentBytes,
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
