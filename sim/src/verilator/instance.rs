//! A compiled design, and running copies of it.

use std::ffi::{CStr, CString, OsStr, c_char, c_int, c_void};
use std::fmt::Display;
use std::ops::Deref;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cxx::UniquePtr;
use serde::{Deserialize, Serialize};
use stallproof_support::{Error, IoContext, Result};

use super::bridge::ffi;
use super::snapshot::{ModelId, Snapshot, Snapshots};
use crate::netlist::Netlist;
use crate::{Direction, Manifest, NoNetlist, Port, yosys};

pub(crate) const LIBRARY: &str = "model.so";

type Create = unsafe extern "C" fn(c_int, *const c_char) -> *mut c_void;

/// A compiled design, loaded into this process.
#[derive(Clone)]
pub struct Model {
    manifest: Arc<Manifest>,
    create: Create,
    /// As it was stored. It is decoded when first wanted.
    stored_netlist: Arc<[u8]>,
    netlist: Arc<OnceLock<Result<Netlist, NoNetlist>>>,
}

/// What registers with no initial value hold at time 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PowerUp {
    Zeros,
    Random(u64),
}

/// Something that the design did of its own accord, such as failing an assertion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// `file:line`, or empty.
    pub location: String,
    /// The last thing that it printed, or Verilator's reason.
    pub message: String,
    pub in_initial_block: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaultKind {
    /// A failed assertion, `$error`, `$fatal` or `$stop`.
    Stop,
    Finish,
    /// The simulator gave up, as on logic that never settles. The instance is of no more use.
    Fatal,
}

impl Model {
    /// Loads the build in `directory`. It stays loaded, since its thread-locals have destructors.
    pub fn load(directory: &Path) -> Result<Self> {
        let manifest = Arc::new(Manifest::load(directory)?);
        let path = directory.join(LIBRARY);
        let damaged = |cause: &dyn Display| {
            let path = path.display();
            Error::Machine(format!("cannot load {path}: {cause}; run `stallproof cache --clear`"))
        };
        let failed = |error| damaged(&error);
        // SAFETY: only the adapter defines these symbols, and it gives them these types.
        let (create, widths) = unsafe {
            let library = Box::leak(Box::new(libloading::Library::new(&path).map_err(failed)?));
            let widths = *library.get::<*const c_char>(c"stallproof_widths").map_err(failed)?;
            (*library.get::<Create>(c"stallproof_create").map_err(failed)?, CStr::from_ptr(widths))
        };
        // Every read and write of a port trusts the manifest for its size.
        if widths.to_bytes() != Port::widths(&manifest.ports).as_bytes() {
            return Err(damaged(&"its ports are not those of its manifest"));
        }
        let path = directory.join(yosys::FILE);
        let stored_netlist = std::fs::read(&path).cannot("load", &path)?.into();
        Ok(Self { manifest, create, stored_netlist, netlist: Arc::default() })
    }

    /// Use [`linked_model!`](crate::linked_model).
    ///
    /// # Safety
    /// `manifest` and `create` must come from one call of [`link`](crate::link).
    #[doc(hidden)]
    pub unsafe fn linked(manifest: &str, netlist: &[u8], create: Create) -> Self {
        let manifest = serde_json::from_str(manifest).expect("`link` wrote the manifest");
        Self {
            manifest: Arc::new(manifest),
            create,
            stored_netlist: netlist.into(),
            netlist: Arc::default(),
        }
    }

    /// The same design as Yosys reads it, or why there is none.
    pub fn netlist(&self) -> Result<&Netlist, &NoNetlist> {
        self.netlist.get_or_init(|| yosys::decode(&self.stored_netlist)).as_ref()
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Makes an instance, and evaluates time 0 with every input low but those that `drive` sets.
    ///
    /// Only one power-up runs at a time, and `drive` is called when this one starts. A watchdog
    /// should start there, so that it does not count the wait.
    pub fn power_up(
        &self,
        power_up: PowerUp,
        waveform: Option<&Path>,
        drive: impl FnOnce(&mut Instance),
    ) -> (Instance, Option<Fault>) {
        // Seeding restarts every thread's generator, so two power-ups must not overlap.
        static SEEDING: Mutex<()> = Mutex::new(());
        let _seeding = SEEDING.lock().unwrap_or_else(PoisonError::into_inner);

        let seed = match power_up {
            PowerUp::Zeros => 0,
            // Old Verilators use the seed as the generator's state, so spread its bits.
            PowerUp::Random(seed) => (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33).max(1),
        };
        let waveform = waveform.map_or(&[][..], |path| path.as_os_str().as_bytes());
        let waveform = CString::new(waveform).unwrap_or_default();
        // SAFETY: the adapter returns a `stallproof::Model` made by `new`.
        let model = Owned(unsafe { (self.create)(seed as c_int, waveform.as_ptr()) }.cast());
        let ports = (self.manifest.ports.iter().enumerate())
            .map(|(index, port)| PortCell::new(model.port(index), port.width))
            .collect();
        let mut instance = Instance {
            // A library is never unloaded, so no two models share this address.
            model_id: self.create as usize,
            snapshot_size: model.snapshot_size(),
            model,
            ports,
            is_traced: !waveform.is_empty(),
        };
        let inputs = self
            .manifest
            .ports
            .iter()
            .enumerate()
            .filter(|(_, port)| port.direction != Direction::Output);
        inputs.for_each(|(index, _)| instance.clear(index));
        drive(&mut instance);
        let fault = instance.eval(0).err().map(|fault| *fault);
        instance.dump();
        (instance, fault)
    }
}

/// Where a port's value lives: an integer of 1, 2, 4 or 8 bytes, or an array of 32-bit words.
#[derive(Clone, Copy)]
struct PortCell {
    address: *mut u8,
    width: u32,
}

impl PortCell {
    fn new(address: usize, width: u32) -> Self {
        Self { address: std::ptr::with_exposed_provenance_mut(address), width }
    }
}

/// A `UniquePtr` that does not call into C++ each time that it is followed.
struct Owned(*mut ffi::Model);

impl Owned {
    #[inline]
    fn pin_mut(&mut self) -> Pin<&mut ffi::Model> {
        // SAFETY: the model is alive until `drop`, is ours alone, and never moves.
        unsafe { Pin::new_unchecked(&mut *self.0) }
    }
}

impl Deref for Owned {
    type Target = ffi::Model;

    #[inline]
    fn deref(&self) -> &ffi::Model {
        // SAFETY: as in `pin_mut`.
        unsafe { &*self.0 }
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the adapter made it with `new`.
        drop(unsafe { UniquePtr::from_raw(self.0) });
    }
}

/// One running copy of a design. Ports are named by their index in the manifest.
pub struct Instance {
    model: Owned,
    ports: Vec<PortCell>,
    model_id: ModelId,
    snapshot_size: usize,
    is_traced: bool,
}

// SAFETY: an instance owns its Verilator context, and `eval` makes that the calling thread's.
unsafe impl Send for Instance {}

impl Instance {
    /// Sets a port from 64-bit words, lowest first. Verilator needs the bits above its width clear.
    #[inline(always)]
    pub fn write(&mut self, port: usize, value: &[u64]) {
        let PortCell { address, width } = self.ports[port];
        let low = || value[0] & (u64::MAX >> (64 - width));
        // SAFETY: the adapter gave this address for a port of this width, and the model is alive.
        unsafe {
            match width {
                ..=8 => address.write(low() as u8),
                9..=16 => address.cast::<u16>().write(low() as u16),
                17..=32 => address.cast::<u32>().write(low() as u32),
                33..=64 => address.cast::<u64>().write(low()),
                _ => Self::write_wide(address, width, value),
            }
        }
    }

    /// # Safety
    /// `address` must be that of a live port of this width.
    unsafe fn write_wide(address: *mut u8, width: u32, value: &[u64]) {
        for index in 0..width.div_ceil(32) as usize {
            let bits = (width - 32 * index as u32).min(32);
            let word = (value[index / 2] >> (32 * (index % 2))) as u32;
            // SAFETY: the index is within the port's words.
            unsafe { address.cast::<u32>().add(index).write(word & (u32::MAX >> (32 - bits))) };
        }
    }

    /// Sets a port to 0.
    #[inline]
    pub fn clear(&mut self, port: usize) {
        match self.ports[port] {
            PortCell { width: ..=64, .. } => self.write(port, &[0]),
            // SAFETY: as in `write`.
            PortCell { address, width } => unsafe {
                address.cast::<u32>().write_bytes(0, width.div_ceil(32) as usize)
            },
        }
    }

    /// Word `index` of a port's value.
    #[inline(always)]
    pub fn read(&self, port: usize, index: usize) -> u64 {
        let PortCell { address, width } = self.ports[port];
        // SAFETY: as in `write`; a wide port is read only within its words.
        unsafe {
            match width {
                ..=8 => address.read().into(),
                9..=16 => address.cast::<u16>().read().into(),
                17..=32 => address.cast::<u32>().read().into(),
                33..=64 => address.cast::<u64>().read(),
                _ => {
                    let words: &[u32] =
                        std::slice::from_raw_parts(address.cast(), width.div_ceil(32) as usize);
                    let high = words.get(2 * index + 1).copied().unwrap_or(0);
                    u64::from(words[2 * index]) | u64::from(high) << 32
                }
            }
        }
    }

    /// The whole value of `port`, which has this index.
    pub fn value(&self, index: usize, port: &Port) -> Vec<u64> {
        (0..port.words()).map(|word| self.read(index, word)).collect()
    }

    /// Lets logic settle at `time`, in the design's own time units.
    #[inline(always)]
    pub fn eval(&mut self, time: u64) -> Result<(), Box<Fault>> {
        match self.model.pin_mut().eval(time) {
            ffi::Outcome::Quiet => Ok(()),
            outcome => Err(self.fault(outcome)),
        }
    }

    /// Adds the present instant to the waveform, if there is one. Each instant once at most.
    #[inline]
    pub fn dump(&mut self) {
        if self.is_traced {
            self.model.pin_mut().dump();
        }
    }

    #[cold]
    fn fault(&self, outcome: ffi::Outcome) -> Box<Fault> {
        // SAFETY: the model returns C strings that live until its next evaluation.
        let text = |text| unsafe { CStr::from_ptr(text) }.to_string_lossy().trim().to_owned();
        Box::new(Fault {
            kind: match outcome {
                ffi::Outcome::Stopped => FaultKind::Stop,
                ffi::Outcome::Finished => FaultKind::Finish,
                _ => FaultKind::Fatal,
            },
            location: text(self.model.location()),
            message: text(self.model.message()),
            in_initial_block: self.model.in_initial_block(),
        })
    }

    /// Keeps what the design prints off standard output.
    pub(crate) fn mute(&mut self) {
        self.model.pin_mut().mute();
    }

    /// The files that `$readmem` has been given so far, found or not.
    pub fn loaded_files(&self) -> Vec<PathBuf> {
        // SAFETY: as in `fault`.
        let lines = unsafe { CStr::from_ptr(self.model.loaded_files()) }.to_bytes();
        let files = lines.split(|&byte| byte == b'\n').filter(|line| !line.is_empty());
        files.map(|file| OsStr::from_bytes(file).into()).collect()
    }

    pub fn snapshot_size(&self) -> usize {
        self.snapshot_size
    }

    /// Adds the design's state, apart from what the manifest lists as hidden, and then `extra`.
    #[inline]
    pub fn save(&self, snapshots: &mut Snapshots, extra: &[u8]) {
        snapshots.append(self.model_id, |bytes| {
            bytes.reserve(self.snapshot_size + extra.len());
            // SAFETY: there is room for the bytes, and `save` writes them all.
            unsafe {
                self.model.save(bytes.spare_capacity_mut().as_mut_ptr().cast());
                bytes.set_len(bytes.len() + self.snapshot_size);
            }
            bytes.extend_from_slice(extra);
        });
    }

    /// Takes a state that any instance of the same model saved, and returns the `extra` bytes.
    #[inline]
    pub fn load<'a>(&mut self, snapshot: Snapshot<'a>) -> &'a [u8] {
        assert_eq!(snapshot.model, self.model_id, "a snapshot of another model");
        let (state, extra) = snapshot.bytes.split_at(self.snapshot_size);
        // SAFETY: an instance of this model wrote these bytes, and they hold no pointers.
        unsafe { self.model.pin_mut().load(state.as_ptr()) };
        extra
    }
}
