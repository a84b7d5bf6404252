//! A compiled design, driven port by port with no testbench in between.

use stallproof_sim::{
    Cache, Direction, Instance, Manifest, Model, PowerUp, Snapshots, Sources, compile,
};
use stallproof_support::Result;

use crate::sandbox::Sandbox;

pub struct Running {
    pub manifest: Manifest,
    pub model: Model,
    instance: Instance,
}

impl Running {
    /// Compiles `rtl` as the one file of a design, with what `adjust` adds.
    pub fn try_new(rtl: &str, adjust: impl FnOnce(&mut Sources)) -> Result<Self> {
        let sandbox = Sandbox::new();
        let root = sandbox.write("block.sv", rtl).root.clone();
        let mut sources = Sources { root, files: vec!["block.sv".into()], ..Sources::default() };
        adjust(&mut sources);
        let build = compile(&sources, &Cache::from_env()?, &|_| ())?;
        let model = Model::load(build.directory())?;
        let (instance, _) = model.power_up(PowerUp::Zeros, None, |_| ());
        Ok(Self { manifest: build.manifest, model, instance })
    }

    #[track_caller]
    pub fn new(rtl: &str) -> Self {
        Self::try_new(rtl, |_| ()).unwrap()
    }

    /// `a<8 b>1` for an input of 8 bits and an output of one.
    pub fn ports(&self) -> String {
        let ports = self.manifest.ports.iter().map(|port| {
            let arrow = if port.direction == Direction::Output { '>' } else { '<' };
            format!("{}{arrow}{}", port.name, port.width)
        });
        ports.collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn index(&self, name: &str) -> usize {
        self.manifest.ports.iter().position(|port| port.name == name).expect(name)
    }

    pub fn set(&mut self, name: &str, value: u64) -> &mut Self {
        self.instance.write(self.index(name), &[value]);
        self.instance.eval(0).unwrap();
        self
    }

    pub fn get(&self, name: &str) -> u64 {
        self.instance.read(self.index(name), 0)
    }
}

#[test]
fn only_assertions_that_can_fire_in_a_run_are_counted() {
    let rtl = r#"module block #(W = 2) (input clk, a, b, output y);
      assign y = a;
      initial if (W < 4) $error("narrow");
      if (W > 8) begin : wide $error("wide"); end
      always_comb assert (!(a && b));
      assert property (@(posedge clk) a |=> !b);
      always @(posedge clk) if (a && !b) begin $error("alone");
        $finish; end
    `ifndef VERILATOR
      assert property (@(posedge clk) b);
    `endif
    endmodule"#;
    assert_eq!(Running::new(rtl).manifest.assertions, 3);
}

#[test]
#[should_panic = "a snapshot of another model"]
fn a_snapshot_of_the_same_size_from_another_model_is_not_loaded() {
    let [one, mut other] = ["a", "!a"].map(|value| {
        Running::new(&format!("module block (input a, output y); assign y = {value}; endmodule"))
    });
    let mut snapshots = Snapshots::default();
    one.instance.save(&mut snapshots, &[]);
    other.instance.load(snapshots.last());
}

#[test]
fn a_long_loop_is_unrolled_only_if_verilator_needs_that() {
    let rtl = "module block (input clk, input [31:0] a, output [31:0] y);
      logic [31:0] m[60];
      assign y = m[59];
      always @(posedge clk) for (int i = 0; i < 60; i++) m[i] <= (a + i) * (a ^ i) + (a & i) - (a | i) + (a >> i);
    endmodule";
    let expected = (100 + 59) * (100 ^ 59) + (100 & 59) - (100 | 59);
    assert_eq!(Running::new(rtl).set("a", 100).set("clk", 1).get("y"), expected);
}
