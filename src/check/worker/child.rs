//! The child's side: loads the model and serves requests.

use std::io::{BufReader, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{panic, process, thread};

use stallproof_sim::{Instance, Model, PowerUp};
use stallproof_support::{Error, Result};

use super::event::Event;
use super::messages::{BUNDLED, Reply, Request, STUCK_SECONDS, VARIABLE, Writes, receive, send};
use super::{diagnose, rerun, schedule};
use crate::testbench::{Heartbeat, any_is_stuck};
use crate::trial::{Client, Context, reference, require, vectors};

stallproof_sim::before_main!(serve_loaded);

static IS_FOR_BUNDLED: AtomicBool = AtomicBool::new(false);

fn serve_loaded() {
    match stallproof_sim::take_variable(VARIABLE) {
        Some(model) if model == BUNDLED => IS_FOR_BUNDLED.store(true, Relaxed),
        Some(directory) => serve(|| Model::load(Path::new(&directory))),
        None => {}
    }
}

/// The linked-in design must wait for `main`, by when C++ has initialised its statics.
#[cfg(feature = "cli")]
pub fn serve_bundled(model: fn() -> Model) {
    if IS_FOR_BUNDLED.load(Relaxed) {
        serve(|| Ok(model()));
    }
}

struct Parent {
    reader: Mutex<BufReader<UnixStream>>,
    writer: Mutex<UnixStream>,
}

impl Parent {
    /// A parent that cannot be reached is gone, and there is no one left to work for.
    fn reply(&self, reply: &Reply) {
        let sent = send(&self.writer.lock().unwrap_or_else(PoisonError::into_inner), reply);
        sent.unwrap_or_else(|error| give_up(&error));
    }

    fn ask(&self, question: &Reply) -> Request {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        self.reply(question);
        receive(&mut *reader).unwrap_or_else(|error| give_up(&error))
    }
}

/// A message that cannot be made or read is our own fault, which the panic takes to the parent.
fn give_up(error: &std::io::Error) -> ! {
    assert_ne!(error.kind(), ErrorKind::InvalidData, "{error}");
    process::exit(1)
}

impl Client for Parent {
    fn progress(&self, line: String) {
        self.reply(&Reply::Event(Event::Progress(line)));
    }

    fn explain(&self, line: String) {
        self.reply(&Reply::Event(Event::Explained(line)));
    }

    fn compute(&self, inputs: &[u64]) -> Vec<u64> {
        match self.ask(&Reply::Compute(inputs.to_vec())) {
            Request::Computed(outputs) => outputs,
            _ => panic!("the simulator was asked something out of turn"),
        }
    }
}

fn serve(load: impl FnOnce() -> Result<Model> + Send) -> ! {
    let socket = || {
        std::io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .map_or_else(|_| process::exit(1), UnixStream::from)
    };
    let parent =
        Parent { reader: Mutex::new(BufReader::new(socket())), writer: Mutex::new(socket()) };
    let work = || {
        // A bug of ours must not be reported as the design's crash.
        let served = panic::catch_unwind(panic::AssertUnwindSafe(|| answer(&load()?, &parent)));
        let served = served.unwrap_or_else(|panic| {
            let cause = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(Error::Internal(cause.unwrap_or("?").to_owned()))
        });
        parent.reply(&served.unwrap_or_else(Reply::Failed));
    };
    thread::scope(|scope| {
        // Verilator keeps wide temporaries on the stack.
        if let Err(error) = thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, work) {
            parent.reply(&Reply::Failed(Error::Machine(format!("cannot start a thread: {error}"))));
        }
        // This thread is the watchdog, until the parent ends the process.
        while !any_is_stuck(10 * STUCK_SECONDS) {
            thread::sleep(Duration::from_millis(100));
        }
        parent.reply(&Reply::Stuck);
        loop {
            thread::park();
        }
    })
}

fn answer(model: &Model, parent: &Parent) -> Result<Reply> {
    match parent.ask(&Reply::Ready) {
        Request::Search(plan) => {
            let tell = |event| parent.reply(&Reply::Event(event));
            Ok(schedule::search(model, &plan, parent, &tell)?
                .map_or_else(Reply::Refused, |()| Reply::Done))
        }
        Request::PatternZero(plan) => {
            schedule::pattern_zero(model, &plan, parent).map(Reply::Replayed)
        }
        Request::Prepare(plan) => {
            schedule::prepare(model, &plan, parent).map(|setup| Reply::Prepared(setup.into()))
        }
        Request::Replay { trial, waveform } => {
            rerun::rerun(model, &trial, waveform.as_deref()).map(Reply::Replayed)
        }
        Request::Diagnose { plan, trial, violation } => {
            let context = Context::new(model, &plan, parent);
            let beside = violation
                .output
                .and_then(|item| reference::trace(&context, &trial.setup, &trial.traffic, item));
            Ok(Reply::Diagnosed(diagnose::diagnose(&context, &trial, violation), beside))
        }
        Request::Record(plan) => {
            let setup = schedule::prepare(model, &plan, parent)?;
            Ok(Reply::Recorded(vectors::record(&Context::new(model, &plan, parent), &setup)))
        }
        Request::Expect { plan, mut trial } => {
            if let Some(compared) = trial.traffic.expected.as_ref().map(|it| it.reference.clone()) {
                let context = Context::new(model, &plan, parent);
                trial.traffic = reference::expect(&context, &trial.setup, trial.traffic, &compared);
            }
            Ok(Reply::Expected(trial))
        }
        Request::PowerUp { seed, inputs, waveform } => {
            bench(model, parent, seed, &inputs, &waveform)
        }
        _ => Err(Error::Internal("the simulator was asked something out of turn".into())),
    }
}

fn bench(
    model: &Model,
    parent: &Parent,
    seed: u64,
    inputs: &Writes,
    waveform: &Path,
) -> Result<Reply> {
    let write = |instance: &mut Instance, inputs: &Writes| {
        inputs.iter().for_each(|(port, value)| instance.write(*port, value))
    };
    let heartbeat = Heartbeat::new();
    let (mut instance, mut fault) =
        model.power_up(PowerUp::Random(seed), Some(waveform), |instance| {
            heartbeat.beat();
            write(instance, inputs);
        });
    require(&instance.loaded_files())?;
    loop {
        heartbeat.beat();
        let values = model
            .manifest()
            .ports
            .iter()
            .enumerate()
            .map(|(index, port)| instance.value(index, port));
        let Request::Drive { inputs, time, dump } =
            parent.ask(&Reply::Ports(values.collect(), fault))
        else {
            return Ok(Reply::Done);
        };
        heartbeat.beat();
        write(&mut instance, &inputs);
        fault = instance.eval(time).err().map(|fault| *fault);
        if dump {
            instance.dump();
        }
    }
}
