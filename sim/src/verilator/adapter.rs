//! The generated C++ that fits one design to `cpp/harness.h`.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use regex::{Regex, regex};
use stallproof_support::{Error, IoContext, Result};

use super::command::{PREFIX, read_generated};
use super::header::Classes;
use crate::Port;

/// GCC and clang each ignore the other's pragmas.
const UNOPTIMISED: (&str, &str) = (
    "#pragma GCC push_options\n#pragma GCC optimize(\"O0\")\n#pragma clang optimize off\n",
    "\n#pragma clang optimize on\n#pragma GCC pop_options\n",
);

/// The first line of a function that runs initial blocks.
pub(super) fn initial_function() -> &'static Regex {
    regex!(r"(?m)^[\w ]*void \w+___eval_(initial|static)\w*\(.*\) \{$")
}

/// Includes the parts of Verilator's runtime that few designs need, if its makefile asks for them.
pub(crate) fn optional_runtime(directory: &Path) -> Result<String> {
    let makefile = read_generated(&directory.join(format!("{PREFIX}_classes.mk")))?;
    let parts = ["verilated_covergroup", "verilated_probdist"].into_iter();
    let needed = parts.filter(|part| makefile.contains(part));
    Ok(needed.map(|part| format!("#include <{part}.cpp>\n")).collect())
}

/// The C++ files that Verilator wrote, by name.
pub(crate) fn generated_code(directory: &Path) -> Result<Vec<(String, String)>> {
    let mut code = Vec::new();
    for file in fs::read_dir(directory).cannot("list", directory)? {
        let file = file.cannot("list", directory)?;
        let name = file.file_name().to_string_lossy().into_owned();
        if name.ends_with(".cpp") {
            code.push((name, read_generated(&file.path())?));
        }
    }
    code.sort();
    Ok(code)
}

/// The design and its adapter as one translation unit. Each port comes with its C++ name, which
/// Verilator has mangled, so none of the user's text reaches the C++.
pub(crate) fn unit(
    code: &[(String, String)],
    ports: &[(Port, String)],
    classes: &Classes,
) -> Result<String> {
    let mut unit = String::from("#define VL_READMEM_N stallproof::read_memory\n");
    for (name, text) in code {
        let text =
            initial_function().replace_all(text, "$0 stallproof::InitialBlock initial_block;");
        // A design's own $dumpvars would have every instance write to one file.
        let text = text.replace("vlSymsp->_traceDumpOpen();", ";");
        // These queue messages between a model's threads. Ours has one, and they outweigh a small design.
        let text = regex!(r"Verilated::(mtaskId|endOfThreadMTask|endOfEval)\([^()]+\);")
            .replace_all(&text, ";");
        // Power-up and tracing are most of the code, and little of the run.
        let is_cold = ["Slow", "Trace", "Syms"].iter().any(|part| name.contains(part));
        unit.extend(if is_cold { [UNOPTIMISED.0, &text, UNOPTIMISED.1] } else { ["", &text, ""] });
    }

    let (state, allocation) = (format!("{PREFIX}__Syms"), format!("new {PREFIX}__Syms"));
    if !unit.contains(&allocation) {
        return Err(Error::Internal(
            "cannot find where Verilator's model allocates its state".into(),
        ));
    }
    let zeroed =
        format!("new (stallproof::allocate_zeroed(sizeof({state}), alignof({state}))) {state}");
    let unit = unit.replace(&allocation, &zeroed);
    let widths = Port::widths(ports.iter().map(|(port, _)| port));

    let mut body = String::new();
    for (_, member) in ports {
        let _ = writeln!(body, "        add_port(&top.{member});");
    }
    for (instance, first, last) in classes.plain_runs() {
        let _ = writeln!(
            body,
            "        add_state(&all.{instance}.{first}, &all.{instance}.{last} + 1);"
        );
    }
    Ok(unit
        + &format!(
            r#"
namespace {{
struct Adapter final : stallproof::Harness {{
    {PREFIX} top;
    Adapter(int seed, const char* waveform) : Harness{{seed, waveform}}, top{{&context}} {{
        auto& all = *top.rootp->vlSymsp;
{body}        if (vcd) top.trace(vcd.get(), 99);
        open_waveform();
    }}
    ~Adapter() override {{ close_waveform(); }}
    void settle() override {{ top.eval(); }}
}};
}}

extern "C" __attribute__((used, externally_visible, visibility("default")))
stallproof::Model* stallproof_create(int seed, const char* waveform) {{
    return new Adapter{{seed, waveform}};
}}

extern "C" __attribute__((used, externally_visible, visibility("default"))) const char stallproof_widths[] = "{widths}";
"#
        ))
}
