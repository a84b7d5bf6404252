//! The two netlists of a proof by terms, and how precisely a search treats them.

use stallproof_sim::Model;
use stallproof_sim::netlist::{Layout, Netlist, PortBit};

use crate::catalogue::{Caveat, Gap};
use crate::interface::{FieldKind, Interface, Stream};
use crate::testbench::{Reference, Setup, ties};
use crate::trial::{Context, reference};

/// Each of these leaves out a way in which a search takes more to be possible than is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Precision {
    /// Arithmetic is gates, and not a function of which nothing is known.
    pub has_arithmetic: bool,
    /// `keep` and its like take only legal values, and not all.
    pub has_framing: bool,
    /// A register that steers no handshake has its value after a reset, and not any.
    pub has_reset_values: bool,
    /// The DUT powers up with its initial values. Without them, the first reset stands for every
    /// reset in flight too.
    pub has_initial_values: bool,
    /// The items of each source that are remembered after both copies have taken them.
    pub history: u32,
}

impl Precision {
    const COARSE: Self = Self {
        has_arithmetic: false,
        has_framing: false,
        has_reset_values: false,
        has_initial_values: false,
        history: 0,
    };
    const GATES: Self = Self { has_arithmetic: true, has_framing: true, ..Self::COARSE };
    const EXACT: Self = Self { has_reset_values: true, has_initial_values: true, ..Self::GATES };

    pub const LADDER: [Self; 6] = [
        Self::COARSE,
        Self::GATES,
        Self { has_initial_values: true, ..Self::GATES },
        Self { has_reset_values: true, ..Self::GATES },
        Self::EXACT,
        Self { history: u32::MAX, ..Self::EXACT },
    ];
}

/// What the rules can see of the DUT, and of the module that it is compared with.
pub struct Netlists {
    dut: Netlist,
    module: Option<Netlist>,
    /// With the setup that it runs under. `None` if nothing is compared.
    reference: Option<(Reference, Setup)>,
    /// The DUT's setup. A cycle shows a deadlock, so waits are counted only if a bound is stated.
    setup: Setup,
}

impl Netlists {
    pub fn new(context: &Context, bounded: &Setup, whole: &Netlist) -> Result<Self, Caveat<Gap>> {
        let mut setup = bounded.clone();
        setup.contract.bound = context.plan.settings.contract.bound;
        if setup.interface.has_many_clocks() {
            return Err(unmodelled("the design", "several clocks"));
        }
        let reference =
            reference::all(context, &setup).into_iter().find(|it| *it != Reference::Function);
        let reference = reference.map(|it| (it.clone(), reference::setup_of(context, &setup, &it)));
        let module = match &reference {
            Some((Reference::Module(name), setup)) => {
                let (model, subject) = (context.reference_model(), format!("the reference {name}"));
                let whole = model.netlist().map_err(|missing| {
                    Caveat::new(Gap::NoNetlist, format!("for {subject}, {}", missing.reason))
                })?;
                refuse_hidden(model, &subject)?;
                Some(seen(whole, setup, !is_function(context)))
            }
            _ => None,
        };
        refuse_hidden(context.dut, "the design")?;
        let dut = seen(whole, &setup, true);
        if !context.loaded_files().is_empty()
            && [&dut].into_iter().chain(&module).any(Netlist::has_initial_words)
        {
            return Err(unmodelled("the design", "a memory that `$readmem` loads"));
        }
        Ok(Self { dut, module, reference, setup })
    }
}

fn is_function(context: &Context) -> bool {
    context.plan.references.module.as_ref().is_some_and(|(_, binding)| binding.is_function)
}

fn refuse_hidden(model: &Model, subject: &str) -> Result<(), Caveat<Gap>> {
    model.manifest().hidden.first().map_or(Ok(()), |hidden| {
        let message = format!("{subject} uses {}, which its netlist lacks", hidden.what);
        Err(Caveat::new(Gap::HiddenState, message))
    })
}

fn unmodelled(subject: &str, what: &str) -> Caveat<Gap> {
    let message = format!("{subject} has {what}, which the proof of a transform does not model");
    Caveat::new(Gap::Unmodelled, message)
}

fn handshake_bits(interface: &Interface) -> Vec<PortBit> {
    interface.handshake_outputs().flat_map(|pin| pin.signal.bits()).collect()
}

/// The logic behind the streams, with every input that never moves folded in. Settings stay inputs.
fn seen(whole: &Netlist, setup: &Setup, has_handshakes: bool) -> Netlist {
    let interface = &setup.interface;
    let mut tied = ties(setup);
    let settings = interface.controls.iter().filter(|control| control.is_setting);
    settings.flat_map(|control| control.signal.bits()).for_each(|at| _ = tied.remove(&at));
    let payload =
        interface.sinks.iter().flat_map(|sink| &sink.fields).flat_map(|it| it.signal.bits());
    let handshakes = handshake_bits(interface).into_iter().filter(|_| has_handshakes);
    let observed: Vec<_> = payload.chain(handshakes).collect();
    whole.reduce(&observed, &|at| tied.get(&at).copied()).without_hidden_x()
}

pub struct Problem<'a> {
    pub context: &'a Context<'a>,
    pub setup: &'a Setup,
    /// The same with the bound that a run on Verilator has.
    pub bounded: &'a Setup,
    pub reference: Option<&'a (Reference, Setup)>,
    /// The reference has no handshake.
    pub is_function: bool,
    pub precision: Precision,
    pub dut: Layout<'a>,
    pub module: Option<Layout<'a>>,
}

impl<'a> Problem<'a> {
    /// Its precision says only what makes a difference to this design.
    pub fn new(
        context: &'a Context<'a>,
        bounded: &'a Setup,
        netlists: &'a Netlists,
        wanted: Precision,
    ) -> Result<Self, Caveat<Gap>> {
        let (setup, reference) = (&netlists.setup, netlists.reference.as_ref());
        let (interface, is_function) =
            (&setup.interface, netlists.module.is_some() && is_function(context));
        let lay_out = |netlist, interface: &Interface, subject: &str, handshakes: &[PortBit]| {
            let clocks = interface
                .clocks
                .iter()
                .flat_map(|it| it.pin.signal.bits().map(|at| (at, it.pin.inverted)));
            Layout::new(netlist, &clocks.collect::<Vec<_>>(), handshakes)
                .map_err(|what| unmodelled(subject, &what))
        };
        let mut dut = lay_out(&netlists.dut, interface, "the design", &handshake_bits(interface))?;
        let module =
            netlists.module.as_ref().zip(reference).map(|(netlist, (reference, setup))| {
                let handshakes =
                    if is_function { Vec::new() } else { handshake_bits(&setup.interface) };
                lay_out(netlist, &setup.interface, &reference.name(), &handshakes)
            });
        let module = module.transpose()?;
        if !wanted.has_arithmetic && module.is_none() {
            let timing = interface.handshake_inputs().chain(interface.clocks_and_resets());
            dut.hide_operators(&timing.flat_map(|pin| pin.signal.bits()).collect::<Vec<_>>());
        }
        let is_framed = |source: &Stream| {
            source.fields.iter().any(|field| field.kind > FieldKind::Start)
                || source.has_packets() && setup.contract.max_packet.is_some()
        };
        let precision = Precision {
            has_arithmetic: !dut.has_hidden_operators(),
            has_framing: wanted.has_framing || !interface.sources.iter().any(is_framed),
            has_reset_values: wanted.has_reset_values || module.is_some() || reference.is_none(),
            has_initial_values: dut.has_initial_values()
                && (wanted.has_initial_values || interface.resets.is_empty()),
            history: if module.is_some() && !is_function {
                wanted.history.min(setup.sizing.delay + 2)
            } else {
                0
            },
        };
        Ok(Self { context, setup, bounded, reference, is_function, precision, dut, module })
    }
}
