//! [`Design`], the way in from Rust.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use stallproof_support::Error;

use super::flow::{FirstCredits, MaxRate, PerSide, RamCollision};
use super::formula::Formula;
use super::{
    Behaviour, Clocks, Config, CycleModel, DEFAULT_SEED, Drops, First, Function, Item, Kind, Rate,
    Role, Rule, Scalar, Settings, Sideband, Value, ValueRange,
};

/// A block to check: its files, its parameters and what it is held to.
///
/// Paths are relative to the working directory, which `cargo test` makes the package's root.
/// Nothing is read until [`check`](Self::check), [`assert_ok`](Self::assert_ok) or
/// [`bench`](Self::bench), so every mistake is reported there.
///
/// ```
/// stallproof::Design::new("elastic_buffer")
///     .source("rtl/elastic_buffer.sv")
///     .parameter("WIDTH", 16)
///     .assert_ok();
/// ```
#[derive(Clone)]
#[must_use = "a design does nothing until it is checked"]
pub struct Design {
    pub(crate) name: String,
    pub(crate) root: PathBuf,
    pub(crate) settings: Settings,
    pub(crate) seed: u64,
    pub(crate) functions: BTreeMap<String, Function>,
    /// The keys that the config gave as the name of a parameter.
    pub(super) formulas: Vec<Formula>,
    /// Why `from_config` could not find it.
    pub(crate) error: Option<Error>,
}

impl Design {
    /// A design whose top module is `top`.
    pub fn new(top: impl Into<String>) -> Self {
        let top = top.into();
        let mut settings = Settings::default();
        settings.build.top = Some(top.clone());
        Self::with(top, std::env::current_dir().unwrap_or_default(), settings)
    }

    /// The design of this name in the nearest `stallproof.toml`.
    pub fn from_config(name: &str) -> Self {
        let unnamed = Self::new(name);
        let found =
            Config::find(&unnamed.root).and_then(
                |config| match config.select(&[name.into()])?[..] {
                    [design] => Ok(design.clone()),
                    ref all => Err(Error::Input(format!(
                        "`{name}` is a matrix; name one of its designs, such as `{}`",
                        all[0].name
                    ))),
                },
            );
        found.unwrap_or_else(|error| Self { error: Some(error), ..unnamed })
    }

    pub(crate) fn with(name: String, root: PathBuf, settings: Settings) -> Self {
        Self {
            name,
            root,
            settings,
            seed: DEFAULT_SEED,
            functions: BTreeMap::new(),
            formulas: Vec::new(),
            error: None,
        }
    }

    /// Brings the keys that name a parameter up to date, after a parameter has changed.
    pub(crate) fn follow_parameters(mut self) -> Self {
        let applied =
            self.formulas.iter().try_for_each(|formula| formula.apply(&mut self.settings));
        self.error = self.error.or(applied.err());
        self
    }

    pub(crate) fn is_transform(&self) -> bool {
        self.settings.ports.kind == Some(Kind::Transform)
    }

    pub(crate) fn as_transform(&self) -> Self {
        self.clone().kind(Kind::Transform)
    }

    /// The design as one that hands its items on, apart from the outputs that functions give.
    pub(crate) fn as_plain(&self) -> Self {
        let mut plain = self.clone();
        plain.settings.reference.range.retain(|_, _| !self.is_transform());

        let (computed, ports) = (std::mem::take(&mut plain.functions), &mut plain.settings.ports);
        ports.kind.take_if(|kind| {
            *kind == Kind::Transform || *kind == Kind::Buffer && !computed.is_empty()
        });
        ports.roles.values_mut().for_each(|names| names.0.retain(|it| !computed.contains_key(it)));
        ports.ignore.extend(computed.into_keys());
        plain
    }

    fn without_formula(mut self, key: &str) -> Self {
        self.formulas.retain(|formula| formula.key != key);
        self
    }

    fn set(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Adds an RTL file, or a file list if it ends in `.f`. Packages come before their users.
    pub fn source(self, path: impl AsRef<Path>) -> Self {
        self.set(|settings| settings.build.sources.push(path.as_ref().to_string_lossy().into()))
    }

    /// Adds a directory to search for included files and missing modules.
    pub fn include_dir(self, path: impl Into<PathBuf>) -> Self {
        self.set(|settings| settings.build.include_dirs.push(path.into()))
    }

    /// Sets a parameter to a number, a type such as `"logic [15:0]"`, or a constant expression.
    pub fn parameter(self, name: &str, value: impl Display) -> Self {
        self.set(|settings| {
            settings.build.parameters.extend([(name.into(), Scalar(value.to_string()))])
        })
        .follow_parameters()
    }

    /// Sets the standard, such as `"1364-2005"`, of the files that do not end in `.sv`.
    pub fn language(self, standard: &str) -> Self {
        self.set(|settings| settings.build.language = Some(standard.into()))
    }

    /// Defines a macro.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.set(|settings| {
            settings.build.defines.extend([(name.into(), Scalar(value.to_string()))])
        })
    }

    /// Gives a port its role, where its name does not tell. `!` before the name inverts it.
    pub fn port(self, role: Role, port: &str) -> Self {
        self.set(|settings| settings.ports.roles.entry(role).or_default().0.push(port.into()))
    }

    /// Holds an input at a value.
    pub fn tie(self, port: &str, value: u128) -> Self {
        self.set(|settings| settings.ports.tie.extend([(port.into(), value.into())]))
    }

    /// Leaves a sideband out of the comparison.
    pub fn ignore(self, port: &str) -> Self {
        self.set(|settings| settings.ports.ignore.push(port.into()))
    }

    /// Declares that an input may take any value on any edge.
    pub fn free(self, port: &str) -> Self {
        self.set(|settings| settings.ports.free.push(port.into()))
    }

    /// Says what the block does with its items, where its ports leave that open.
    pub fn kind(self, kind: Kind) -> Self {
        self.set(|settings| settings.ports.kind = Some(kind))
    }

    /// Says how the block's clocks are related.
    pub fn clocks(self, clocks: Clocks) -> Self {
        self.set(|settings| settings.ports.clocks = Some(clocks))
    }

    /// Declares that the block withstands a behaviour, so that it fails if it does not.
    pub fn tolerate(self, behaviour: Behaviour) -> Self {
        self.set(|settings| settings.contract.tolerate.push(behaviour))
    }

    /// Declares that the block moves exactly so many items in so many edges when nothing stalls.
    pub fn throughput(self, items: u32, edges: u32) -> Self {
        self.set(|settings| settings.contract.throughput = Some(Rate { items, edges }))
    }

    /// Declares that no input reaches this output through logic alone.
    pub fn registered(self, port: &str) -> Self {
        self.set(|settings| settings.contract.registered.push(port.into()))
    }

    /// Declares that no rival is served twice while an input waits.
    pub fn fair(self) -> Self {
        self.set(|settings| settings.contract.fair = Some(true))
    }

    /// Declares that every status output follows the block's contents within this many edges.
    pub fn status_lag(self, edges: u32) -> Self {
        self.set(|settings| settings.contract.status_lag = Some(edges))
    }

    /// Has a bus block tried at this address too, if the measured map would miss it.
    pub fn address(self, address: u64) -> Self {
        self.set(|settings| settings.contract.address.push(Value::from_words(&[address])))
    }

    /// Declares that a bus subordinate reads back what was written.
    pub fn memory(self) -> Self {
        self.set(|settings| settings.contract.memory = Some(true))
    }

    /// Allows a response on the edge that accepts its request, which AXI forbids.
    pub fn early_response(self) -> Self {
        self.set(|settings| settings.contract.early_response = Some(true))
    }

    /// Declares that packets with different ids may interleave on one output.
    pub fn interleave(self) -> Self {
        self.set(|settings| settings.contract.interleave = Some(true))
    }

    /// Declares the value of the select that picks each stream, in their order.
    pub fn select_map(self, values: &[u64]) -> Self {
        self.set(|settings| settings.contract.select_map = Some(values.to_vec()))
    }

    /// Declares where a converter's first lane lies in a word, or the first stream's part in a join or
    /// a splitter.
    pub fn lane_order(self, first: First) -> Self {
        self.set(|settings| settings.contract.lane_order = Some(first))
    }

    /// Declares which beats of a width converter carry a sideband.
    pub fn sideband(self, port: &str, policy: Sideband) -> Self {
        self.set(|settings| settings.contract.sideband.extend([(port.into(), policy)]))
    }

    /// Declares where Avalon's first symbol lies, and so which symbols `empty` leaves out.
    pub fn symbol_order(self, first: First) -> Self {
        self.set(|settings| settings.contract.symbol_order = Some(first))
    }

    /// Declares what the block may discard by design.
    pub fn drops(self, drops: Drops) -> Self {
        self.set(|settings| settings.contract.drops = Some(drops))
    }

    /// Makes [`assert_ok`](Self::assert_ok) panic unless the verdict is `proved`.
    pub fn require_proof(self) -> Self {
        self.set(|settings| settings.contract.require_proof = Some(true))
    }

    /// Leaves a rule unchecked, for a design that breaks it on purpose.
    pub fn waive(self, rule: Rule) -> Self {
        self.set(|settings| settings.contract.waive.push(rule))
    }

    /// Declares that the block holds exactly this many items.
    pub fn capacity(self, items: u32) -> Self {
        self.without_formula("capacity").set(|settings| settings.contract.capacity = Some(items))
    }

    /// Declares that an item shows this many edges after the empty block accepts it.
    pub fn latency(self, edges: u32) -> Self {
        self.without_formula("latency").set(|settings| settings.contract.latency = Some(edges))
    }

    /// Declares whether data comes on the edge of a read (0) or on the next (1).
    pub fn read_latency(self, edges: u32) -> Self {
        self.set(|settings| settings.contract.read_latency = Some(edges))
    }

    /// Names the valid of a stream that has no ready.
    pub fn valid_alone(self, port: &str) -> Self {
        self.set(|settings| settings.ports.valid_alone.push(port.into()))
    }

    /// Limits each source with no ready to so many items in any so many edges in a row.
    pub fn max_rate(self, items: u32, edges: u32) -> Self {
        self.set(|settings| settings.contract.max_rate = Some(MaxRate { items, edges }))
    }

    /// Declares how many credits each input stream has, and each output stream.
    pub fn credits(self, inward: Option<u32>, outward: Option<u32>) -> Self {
        self.set(|settings| settings.contract.credits = PerSide::of([inward, outward]))
    }

    /// Declares how many credits one pulse is worth, on each side.
    pub fn credit_batch(self, inward: Option<u32>, outward: Option<u32>) -> Self {
        self.set(|settings| settings.contract.credit_batch = PerSide::of([inward, outward]))
    }

    /// Declares how the sender of each input stream, and of each output, comes by its credits.
    pub fn first_credits(
        self,
        inward: Option<FirstCredits>,
        outward: Option<FirstCredits>,
    ) -> Self {
        self.set(|settings| settings.contract.first_credits = PerSide::of([inward, outward]))
    }

    /// Declares the edges from ready to the valid that it allows, on each side.
    pub fn ready_latency(self, inward: Option<u32>, outward: Option<u32>) -> Self {
        self.set(|settings| settings.contract.ready_latency = PerSide::of([inward, outward]))
    }

    /// Declares the edges from an address to its data, in the RAM outside the block.
    pub fn ram_latency(self, edges: u32) -> Self {
        self.set(|settings| settings.contract.ram_latency = Some(edges))
    }

    /// Declares what that RAM gives to a read of the word that is being written.
    pub fn ram_collision(self, word: RamCollision) -> Self {
        self.set(|settings| settings.contract.ram_collision = Some(word))
    }

    /// Sets the longest packet that the source sends.
    pub fn max_packet(self, items: u32) -> Self {
        self.set(|settings| settings.contract.max_packet = Some(items))
    }

    /// Sets the most edges that `drain` and `progress` may take.
    pub fn bound(self, edges: u32) -> Self {
        self.set(|settings| settings.contract.bound = Some(edges))
    }

    /// Sets the length of a reset.
    pub fn reset_cycles(self, edges: u32) -> Self {
        self.set(|settings| settings.contract.reset_cycles = Some(edges))
    }

    /// Sets how long the streams stay idle after a reset.
    pub fn idle_cycles(self, edges: u32) -> Self {
        self.set(|settings| settings.contract.idle_cycles = Some(edges))
    }

    /// Compares every edge with a single-slot elastic buffer.
    pub fn elastic(self) -> Self {
        self.set(|settings| settings.contract.model = Some(CycleModel::Elastic))
    }

    /// Sets how many states explore may visit before it settles for `passed`.
    pub fn max_states(self, states: u32) -> Self {
        self.set(|settings| settings.budget.max_states = Some(states))
    }

    /// Fails the check with [`Rule::Halt`] if its searches take longer than this.
    pub fn timeout(self, limit: Duration) -> Self {
        self.set(|settings| settings.budget.timeout = Some(limit.as_secs_f64()))
    }

    /// Chooses the power-up state and the random traffic. The default is 1.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Demands the same output as another module gives, at any latency. `source` is one of its
    /// files, a file list, or `"git:REV"` for this design at a revision.
    pub fn against(self, source: impl AsRef<Path>) -> Self {
        self.set(|it| it.reference.against.push(source.as_ref().to_string_lossy().into()))
    }

    /// Names the top module of the reference.
    pub fn against_top(self, top: &str) -> Self {
        self.set(|settings| settings.reference.against_top = Some(top.into()))
    }

    /// Sets a parameter of the reference alone. It also takes each of the design's that it has.
    pub fn against_parameter(self, name: &str, value: impl Display) -> Self {
        self.set(|it| {
            it.reference.against_parameter.extend([(name.into(), Scalar(value.to_string()))])
        })
    }

    /// Sends the input items of a file of JSON lines, and demands its output items.
    pub fn vectors(self, path: impl Into<PathBuf>) -> Self {
        self.set(|settings| settings.reference.vectors = Some(path.into()))
    }

    /// Limits an input of a transform to these values.
    pub fn range(self, port: &str, values: std::ops::RangeInclusive<u128>) -> Self {
        let range = ValueRange { low: (*values.start()).into(), high: (*values.end()).into() };
        self.set(|settings| settings.reference.range.extend([(port.into(), range)]))
    }

    /// Gives an output as a function of the item that went in, for a stage that computes.
    /// The result is cut to the port's width. Other payload ports are still handed on unchanged.
    ///
    /// ```
    /// stallproof::Design::new("adder_stage")
    ///     .source("examples/adder_stage.sv")
    ///     .expect("out_sum", |item| item.get("in_a") + item.get("in_b"))
    ///     .assert_ok();
    /// ```
    pub fn expect(
        mut self,
        output: &str,
        function: impl Fn(Item) -> u128 + Send + Sync + 'static,
    ) -> Self {
        self.functions.insert(output.into(), Arc::new(move |item| function(item).into()));
        self
    }

    /// As [`expect`](Self::expect), for an output of any width: 64-bit words, lowest first.
    pub fn expect_words(
        mut self,
        output: &str,
        function: impl Fn(Item) -> Vec<u64> + Send + Sync + 'static,
    ) -> Self {
        self.functions
            .insert(output.into(), Arc::new(move |item| Value::from_words(&function(item))));
        self
    }
}

impl fmt::Debug for Design {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut design = f.debug_struct("Design");
        design
            .field("name", &self.name)
            .field("settings", &self.settings)
            .field("seed", &self.seed);
        design.field("expected", &self.functions.keys()).finish_non_exhaustive()
    }
}
