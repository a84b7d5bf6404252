//! The child's side: loads the model and serves requests.

use std::io::BufReader;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{panic, process, thread};

use stallproof_sim::{Instance, Model, PowerUp};
use stallproof_support::{Error, Result};

use super::{BUNDLED, Reply, Request, STUCK_SECONDS, VARIABLE, Writes, receive, send};
use crate::search::{self, Client, Event, Heartbeat};

stallproof_sim::before_main!(serve_loaded);

fn serve_loaded() {
    if let Some(directory) = std::env::var_os(VARIABLE).filter(|value| value != BUNDLED) {
        serve(|| Model::load(Path::new(&directory)));
    }
}

/// The linked-in design must wait for `main`, by when C++ has initialised its statics.
#[cfg(feature = "cli")]
pub fn serve_bundled() {
    if std::env::var_os(VARIABLE).is_some() {
        serve(|| Ok(crate::check::bundled_model()));
    }
}

struct Parent {
    reader: Mutex<BufReader<UnixStream>>,
    writer: Mutex<UnixStream>,
}

impl Parent {
    /// A parent that cannot be reached is gone, and there is no one left to work for.
    fn reply(&self, reply: &Reply) {
        if send(&self.writer.lock().unwrap_or_else(PoisonError::into_inner), reply).is_err() {
            process::exit(1);
        }
    }

    fn ask(&self, question: &Reply) -> Request {
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        self.reply(question);
        receive(&mut *reader).unwrap_or_else(|_| process::exit(1))
    }
}

impl Client for Parent {
    fn tell(&self, event: Event) {
        self.reply(&Reply::Event(event));
    }

    fn compute(&self, inputs: &[u64]) -> Vec<u64> {
        match self.ask(&Reply::Compute(inputs.to_vec())) {
            Request::Computed(outputs) => outputs,
            _ => process::exit(1),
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
            Err(Error::Machine(format!(
                "stallproof itself failed: {}; please report this",
                cause.unwrap_or("?")
            )))
        });
        parent.reply(&served.unwrap_or_else(Reply::Failed));
    };
    thread::scope(|scope| {
        // Verilator keeps wide temporaries on the stack.
        if let Err(error) = thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, work) {
            parent.reply(&Reply::Failed(Error::Machine(format!("cannot start a thread: {error}"))));
        }
        // This thread is the watchdog, until the parent ends the process.
        while !search::any_is_stuck(10 * STUCK_SECONDS) {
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
        Request::Search(plan) => search::search(model, &plan, parent).map(|()| Reply::Done),
        Request::PatternZero(plan) => {
            search::pattern_zero(model, &plan, parent).map(Reply::Replayed)
        }
        Request::Replay { run, waveform } => {
            search::replay(model, &run.0, run.1, &run.2, waveform.as_deref()).map(Reply::Replayed)
        }
        Request::Diagnose { run, violation } => {
            Ok(Reply::Diagnosed(search::diagnose(model, &run.0, run.1, &run.2, parent, violation)))
        }
        Request::PowerUp { seed, inputs, waveform } => {
            bench(model, parent, seed, &inputs, &waveform)
        }
        _ => Err(Error::Machine("the simulator was asked something out of turn".into())),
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
    let pulse = Heartbeat::new();
    pulse.beat();
    let (mut instance, mut fault) =
        model.power_up(PowerUp::Random(seed), Some(waveform), |instance| write(instance, inputs));
    search::require(&instance.loaded_files())?;
    loop {
        pulse.beat();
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
        pulse.beat();
        write(&mut instance, &inputs);
        fault = instance.eval(time).err().map(|fault| *fault);
        if dump {
            instance.dump();
        }
    }
}
