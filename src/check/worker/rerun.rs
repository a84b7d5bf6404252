//! Runs a trial again, for its table and its waveform.

use std::path::Path;

use serde::{Deserialize, Serialize};
use stallproof_sim::Model;
use stallproof_support::{Error, IoContext, Result};

use super::bus_rerun;
use crate::probe::test_claim;
use crate::testbench::{VerilatorTestbench, Violation};
use crate::trial::{NetlistRun, Recorder, Run, Script, Tied, Trace, Trial, refuse_bad_start};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replayed {
    pub violation: Option<Violation>,
    pub trace: Trace,
}

pub fn rerun(model: &Model, trial: &Trial, waveform: Option<&Path>) -> Result<Replayed> {
    if let Some(how) = &trial.on_netlist {
        let netlist = model.netlist().map_err(|missing| {
            Error::Machine(format!("this case runs on the netlist, and {}", missing.reason))
        })?;
        let NetlistRun { violation, trace, waveform: text } =
            Tied::new(netlist, &trial.setup).replay(trial, how);
        waveform.iter().try_for_each(|path| std::fs::write(path, &text).cannot("write", path))?;
        return Ok(Replayed { violation, trace });
    }
    let setup = match &trial.script {
        Script::Bus(script) => {
            let (violation, trace) = bus_rerun::rerun(model, trial, script, waveform);
            return Ok(Replayed { violation, trace });
        }
        Script::Stimuli(_) => trial.setup.clone(),
        Script::Claim(_) => trial.setup.judging(&[]),
    };
    let mut testbench =
        VerilatorTestbench::power_up(model, &setup, &trial.traffic, trial.power_up, waveform);
    refuse_bad_start(&testbench)?;
    testbench.simulator.sampled = Some(Vec::new());
    let mut run = Run::new(&mut testbench);
    run.recorder = Some(Recorder::default());
    let outcome = match &trial.script {
        Script::Claim(claim) => test_claim(&mut run, claim),
        _ => run.play(trial.stimuli().iter().copied()),
    };
    let violation = run.violation(outcome);
    let trace = run.recorder.take().unwrap_or_default().trace(&setup, violation.as_ref());
    Ok(Replayed { violation, trace })
}
