//! Finding a folder's modules, and what each of them needs.

use stallproof_sim::Library;

use crate::sandbox::Sandbox;

#[test]
fn a_module_gets_its_macros_packages_interfaces_and_submodules_in_order() {
    let sandbox = Sandbox::new();
    for (path, text) in [
        (
            "ip/top.sv",
            "`include \"lib/regs.svh\"\nmodule top import b_pkg::*; (link.snk s, link t, input [`W-1:0] spare\n`ifdef X\n, output y\n`endif\n);\n leaf #(1) u (); `INSTANCE // unused u2 ();\n endmodule",
        ),
        ("ip/leaf.v", "module leaf (a); input a; endmodule"),
        ("old/deep/leaf.v", "module leaf (a); input a; endmodule"),
        ("include/lib/regs.svh", "`define INSTANCE flop f ();"),
        ("cells/flop.SV", "module flop (`PORTS); endmodule module unused_tb (input a); endmodule"),
        ("cells/unused.sv", "module unused; endmodule"),
        ("a_pkg.sv", "package a_pkg; endpackage"),
        ("b_pkg.sv", "package b_pkg; localparam N = a_pkg::N; endpackage"),
        ("link.sv", "interface link; logic valid; modport snk (input valid); endinterface"),
        ("widths.v", "`define W 8"),
        ("ip/tb/driver.sv", "module driver (output valid); endmodule module flop; endmodule"),
        (".git/x.sv", "module hidden (input a); endmodule"),
    ] {
        sandbox.write(&format!("rtl/{path}"), text);
    }
    let library = Library::scan(&sandbox.root, &["rtl".into()]).unwrap();
    let modules = library.modules();
    assert!(modules.iter().map(|module| &module.name).eq(["flop", "leaf", "top", "leaf"]));
    assert_eq!(modules[0].ports, None);
    let ports = modules[2].ports.as_ref().unwrap();
    assert!(
        ["s.valid", "t.valid", "spare", "y"].iter().all(|port| ports.contains(&port.to_string())),
        "{ports:?}"
    );

    let needs = library.needs(&modules[2]);
    let files: Vec<_> = needs.files.iter().map(|file| &file.to_str().unwrap()[4..]).collect();
    assert_eq!(
        files,
        ["widths.v", "a_pkg.sv", "b_pkg.sv", "link.sv", "cells/flop.SV", "ip/leaf.v", "ip/top.sv"]
    );
    assert_eq!(needs.include_dirs, [std::path::Path::new("rtl/include")]);
}
