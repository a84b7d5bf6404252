//! The mutation test for a register file, a bridge and a crossbar. A mutant that `bus_judge.sv`
//! faults must fail, or else change the conditions, the gaps or the data sheet.

use std::fmt::Write;
use std::fs;
use std::process::Command;

use serde_json::Value;

use super::blocks::Block;
use super::netlist::{FILE, Netlist, output_of};
use crate::sandbox::{BINARY, repo};

const CHANNELS: &str = "awvalid wvalid bready arvalid rready awready wready bvalid arready rvalid";

/// An instance of one of the judge's modules. Each of `ports` is `NAME` or `NAME:WIDTH`, and is
/// connected to part `index` of the block's `PREFIX` + `NAME`, or to all of it.
fn instance(module: &str, prefix: &str, index: Option<u32>, ports: &str) -> String {
    let connect = |port: &str| {
        let (name, width) = port.split_once(':').unwrap_or((port, "1"));
        let part = index.map(|index| format!("[{index}*{width}+:{width}]")).unwrap_or_default();
        format!(", .{name}({prefix}{name}{part})")
    };
    format!("{module} (.clock, .resets{});\n", String::from_iter(ports.split(' ').map(connect)))
}

/// Each block with its flags, and the judge's side of its ports.
fn blocks() -> [(&'static str, &'static str, String); 3] {
    let lite = format!("{CHANNELS} awaddr:32 araddr:32 wdata:16 rdata:16 bresp:2 rresp:2");
    let strobed = format!("{lite} wstrb");
    let apb = "psel penable pwrite paddr pwdata pstrb pready pslverr prdata";
    let crossbar = (0..2).map(|nth| {
        let (first, second) = (0x4000_0000 + 16 * nth, 0x8002_0040 + 16 * nth);
        let manager = format!("manager #(2, 0, 32'd{first}, 32'd{second}, 8'h88) manager{nth}");
        instance(&manager, "s_", Some(nth), &lite)
            + &instance(&format!("lite_memory memory{nth}"), "m_", Some(nth), &lite)
    });
    let clocked = "assign {clk, rst} = {clock, resets};\n".to_owned();
    [
        (
            "registers",
            "--memory",
            "assign {aclk, aresetn, status, core_ready} = {clock, !resets, 33'd0};\n".to_owned()
                + &instance("manager #(4, 1, 0, 16, 8'hf0) manager0", "s_axi_", None, &strobed),
        ),
        (
            "bridge",
            "--fair",
            clocked.clone()
                + "assign {s_awprot, s_arprot} = 0;\n"
                + &instance("manager #(4, 1, 0, 144, 8'h88) manager0", "s_", None, &strobed)
                + &instance("apb_memory memory", "m_", None, apb),
        ),
        ("crossbar", "--fair", clocked + &String::from_iter(crossbar)),
    ]
}

/// All that a check says beside its verdict, or nothing if it failed.
fn claims(netlist: &Netlist, flag: &str, mutant: usize) -> Option<String> {
    let mut command = Command::new(std::env::var_os("MUTANT_BINARY").unwrap_or(BINARY.into()));
    command.args(["check", FILE, "--json", "--jobs=1", flag, &format!("--tie=mutant={mutant}")]);
    let output = command.current_dir(&netlist.folder).output().unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let names =
        |key: &str| Vec::from_iter(report[key].as_array().unwrap().iter().map(|it| &it["name"]));
    let claims = (names("given"), names("gaps"), &report["measured"]["bus"]);
    (report["verdict"] != "failed").then(|| format!("{claims:?}"))
}

fn fault(netlist: &Netlist, mutant: usize) -> Option<String> {
    let mut command = Command::new("vvp");
    command.args(["judge.vvp", &format!("+mutant={mutant}")]).current_dir(&netlist.folder);
    output_of(&mut command).lines().find_map(|line| Some(line.strip_prefix("fault: ")?.to_owned()))
}

pub fn mutate(count: usize, seed: usize) {
    let (mut survivors, mut confirmed) = (Vec::new(), 0);
    for (name, flag, mut wiring) in blocks() {
        let block = Block { file: format!("tests/rtl/bus/{name}.sv"), ..Block::default() };
        let netlist = Netlist::new(name, &block, count, seed);
        let wires = String::from_iter(netlist.ports().iter().map(|port| format!("wire {port};\n")));
        write!(wiring, "{name} block (.*);\nassign mutant = chosen;\ntask power_up;\n").unwrap();
        for (register, _) in netlist.registers() {
            writeln!(wiring, "block.{register} = $urandom;").unwrap();
        }
        fs::write(netlist.folder.join("block.svh"), wires + &wiring + "endtask\n").unwrap();
        let mut compile = Command::new("iverilog");
        compile
            .args(["-g2012", "-I.", "-s", "judge", "-o", "judge.vvp"])
            .current_dir(&netlist.folder);
        output_of(compile.arg(repo("tests/suite/mutation/bus_judge.sv")).arg(FILE));

        assert_eq!(fault(&netlist, 0), None, "the judge blames {name} itself");
        let original = claims(&netlist, flag, 0).expect("the original passes");
        for (mutant, mutation) in (1..).zip(&netlist.mutations) {
            let (claims, fault) = (claims(&netlist, flag, mutant), fault(&netlist, mutant));
            let outcome = match (claims, &fault) {
                (None, Some(_)) => "Failed",
                (None, None) => "FailedUnconfirmed",
                (Some(claims), _) if claims != original => "Changed",
                (Some(_), Some(_)) => "Survived",
                (Some(_), None) => "Equivalent",
            };
            let line =
                format!("{name}\t{mutant}\t{outcome}\t{}\t{mutation}", fault.unwrap_or_default());
            println!("{line}");
            confirmed += usize::from(outcome == "Failed");
            survivors.extend((outcome == "Survived").then_some(line));
        }
    }
    assert_eq!(survivors, [""; 0]);
    // A judge that saw nothing would find no survivor either.
    assert!(confirmed >= count, "the judge confirmed only {confirmed} failures");
}
