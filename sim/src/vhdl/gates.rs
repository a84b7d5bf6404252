//! The Verilog expression for each of GHDL's combinational gates.
//!
//! Every net is unsigned, and each expression is assigned to a wire as wide as the gate's output.

use super::names::{Names, literal};
use super::netlist::{Gate, Module};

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

/// A comparison with a constant such as `"1-0"`, whose `-` or `X` GHDL writes as unknown. `?=` passes
/// over those bits, and `=` is false. `source` gives the VHDL from the operator on.
pub(super) fn metavalue_test<'a>(
    gate: &Gate,
    names: &Names,
    source: impl Fn() -> Option<&'a str>,
) -> Option<String> {
    let operator = operator(&gate.kind[1..]).filter(|it| ["==", "!="].contains(it))?;
    let mut constants = gate.inputs.iter().filter_map(|&net| names.constant(net));
    let digits = constants.find(|digits| digits.contains(&b'x'))?;
    if !source()?.starts_with('?') {
        return Some(format!("1'b0 {operator} 1'b1"));
    }
    let mask = literal(&digits.iter().map(|&it| b'0' + u8::from(it != b'x')).collect::<Vec<_>>());
    let known = |index: usize| match names.constant(gate.inputs[index]) {
        Some(digits) => literal(&digits).replace('x', "0"),
        None => names.wire(gate.inputs[index]),
    };
    Some(format!("({} & {mask}) {operator} ({} & {mask})", known(0), known(1)))
}

/// For `v(j + 7 downto j + 4)`, GHDL 2.0 adds 4 to `j` in only as many bits as `j` has. That can
/// overflow if the vector has more positions than those bits can count.
pub(super) fn loses_offset(gate: &Gate, module: &Module) -> bool {
    let (index, part) = match gate.kind.as_str() {
        "$dyn_extract" => (gate.inputs[1], gate.outputs[0]),
        "$dyn_insert" | "$dyn_insert_en" => (gate.inputs[2], gate.inputs[1]),
        _ => return false,
    };
    let Some(scale) = module.driver(index).filter(|it| it.kind == "$memidx") else { return false };
    let is_offset = |sum: &Gate| sum.kind == "$add" && sum.place == scale.place;
    let (step, positions) = (u64::from(scale.parameters[0]), u64::from(scale.parameters[1]) + 1);
    module.driver(scale.inputs[0]).is_some_and(is_offset)
        && positions == 1 << scale.inputs[0].width.min(63)
        && positions * step + u64::from(gate.parameters[0] + part.width)
            <= gate.inputs[0].width.into()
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
