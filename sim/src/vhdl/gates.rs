//! The Verilog expression for each of GHDL's combinational gates.
//!
//! Every net is unsigned, and each expression is assigned to a wire as wide as the gate's output.

use super::names::Names;
use super::netlist::Gate;

/// `None` if the gate is not one that a single expression can stand for.
pub(super) fn expression(gate: &Gate, names: &Names) -> Option<String> {
    let inputs: Vec<_> = gate.inputs.iter().map(|&net| names.value(net)).collect();
    let input = |index: usize| inputs.get(index).map_or("", String::as_str);
    let (a, b, width) = (input(0), input(1), gate.outputs.first()?.width);
    let (sa, sb) = (format!("$signed({a})"), format!("$signed({b})"));
    let kind = gate.kind.strip_prefix('$')?;
    if let Some(operator) = operator(kind) {
        return Some(format!("{a} {operator} {b}"));
    }
    if let Some(operator) = kind.strip_prefix('s').and_then(|it| operator(&format!("u{it}"))) {
        if kind != "smod" {
            return Some(format!("{sa} {operator} {sb}"));
        }
        // VHDL's `mod` has the sign of its right operand, and Verilog's `%` that of its left.
        let remainder = format!("$signed({sa} % {sb})");
        return Some(format!(
            "{remainder} != 0 && ({sa} < 0) != ({sb} < 0) ? {remainder} + {sb} : {remainder}"
        ));
    }
    Some(match kind {
        "nand" | "nor" | "xnor" => format!("~({a} {} {b})", operator(&kind.replacen('n', "", 1))?),
        "not" => format!("~{a}"),
        "neg" => format!("-{a}"),
        "abs" => format!("{sa} < 0 ? -{a} : {a}"),
        "srem" => format!("{sa} % {sb}"),
        "umin" => format!("{a} < {b} ? {a} : {b}"),
        "umax" => format!("{a} > {b} ? {a} : {b}"),
        "smin" => format!("{sa} < {sb} ? {a} : {b}"),
        "smax" => format!("{sa} > {sb} ? {a} : {b}"),
        "asr" => format!("{sa} >>> {b}"),
        "rol" => format!("{{{a}, {a}}} >> ({width} - {b} % {width})"),
        "ror" => format!("{{{a}, {a}}} >> ({b} % {width})"),
        "red_and" if gate.inputs[0].width == 0 => "1'b1".into(),
        "red_and" | "red_or" | "red_xor" => format!("{}{a}", operator(&kind[4..])?),
        "uextend" | "utrunc" | "strunc" => a.into(),
        "sextend" => sa,
        "extract" => format!("{a}[{} +: {width}]", gate.parameters[0]),
        "memidx" if gate.parameters[0] == 1 => a.into(),
        "memidx" => format!("{a} * {width}'d{}", gate.parameters[0]),
        "concat2" | "concat3" | "concat4" | "concatn" => {
            let parts = gate.inputs.iter().zip(&inputs).filter(|(net, _)| net.width > 0);
            format!("{{{}}}", parts.map(|(_, part)| &**part).collect::<Vec<_>>().join(",\n    "))
        }
        "mux2" => format!("{a} ? {} : {b}", input(2)),
        "mux4" => {
            let arm = |value: usize| format!("{a} == 2'd{value} ? {} : ", input(value + 1));
            (0..3).map(arm).collect::<String>() + input(4)
        }
        // The select is one-hot, and its lowest bit picks the first case.
        "pmux" => {
            let select = names.wire(gate.inputs[0]);
            let cases = inputs[2..].iter().enumerate();
            cases.map(|(bit, case)| format!("{select}[{bit}] ? {case} :\n    ")).collect::<String>()
                + b
        }
        _ => return None,
    })
}

fn operator(kind: &str) -> Option<&'static str> {
    Some(match kind {
        "and" => "&",
        "or" => "|",
        "xor" => "^",
        "add" | "addidx" => "+",
        "sub" => "-",
        "umul" => "*",
        "udiv" => "/",
        "umod" => "%",
        "lsl" => "<<",
        "lsr" => ">>",
        "eq" => "==",
        "ne" => "!=",
        "ult" => "<",
        "ule" => "<=",
        "ugt" => ">",
        "uge" => ">=",
        _ => return None,
    })
}
