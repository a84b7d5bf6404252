//! Stands in for the arithmetic operators that GHDL synthesises wrongly.
//!
//! GHDL cuts an integer operand to the width of the vector beside it, so a 4-bit `timer = 20` is true
//! at 4. It also drops the sign bit in a `resize` to fewer bits. The packages here have those
//! operators as IEEE and Synopsys define them, and aliases in the design hide the originals.

pub(super) const LIBRARY: &str = "stallproof";

const UNSIGNED: &str = "ieee.numeric_std.unresolved_unsigned";
const SIGNED: &str = "ieee.numeric_std.unresolved_signed";
const COMPARISONS: [&str; 6] = ["=", "/=", "<", "<=", ">", ">="];

/// The operators of one package between one type of vector and an integer.
struct Family {
    package: &'static str,
    vector: &'static str,
    integer: &'static str,
    /// The width at which they work, and each operand at a width `$W`. `$V` is the vector, and `$N`
    /// the integer.
    width: &'static str,
    operands: [&'static str; 2],
}

const AS_UNSIGNED: [&str; 2] = ["resize(unsigned($V), $W)", "to_unsigned($N, $W)"];
const WIDE: &str = "maximum($V'length, 32)";

/// Synopsys gives an unsigned vector a sign bit, and cuts the integer to that width.
const fn synopsys(package: &'static str, vector: &'static str) -> Family {
    let operands = ["signed(resize(unsigned($V), $W))", "low_bits($N, $W)"];
    Family { package, vector, integer: "integer", width: "$V'length + 1", operands }
}

const FAMILIES: [Family; 5] = [
    Family {
        package: "numeric_std",
        vector: UNSIGNED,
        integer: "natural",
        width: WIDE,
        operands: AS_UNSIGNED,
    },
    Family {
        package: "numeric_std",
        vector: SIGNED,
        integer: "integer",
        width: WIDE,
        operands: ["resize($V, $W)", "to_signed($N, $W)"],
    },
    Family {
        package: "numeric_std_unsigned",
        vector: "ieee.std_logic_1164.std_ulogic_vector",
        integer: "natural",
        width: WIDE,
        operands: AS_UNSIGNED,
    },
    synopsys("std_logic_unsigned", "ieee.std_logic_1164.std_logic_vector"),
    synopsys("std_logic_arith", "ieee.std_logic_arith.unsigned"),
];

struct Operator {
    symbol: &'static str,
    /// The types of its operands `l` and `r`, and of its result.
    types: [&'static str; 3],
    value: String,
}

impl Family {
    fn operators(&self) -> Vec<Operator> {
        let mut all = Vec::new();
        for is_swapped in [false, true] {
            let (v, n) = if is_swapped { ("r", "l") } else { ("l", "r") };
            let (mut types, mut operands) = ([self.vector, self.integer], self.operands);
            if is_swapped {
                types.reverse();
                operands.reverse();
            }
            let at = |width, symbol| operands.join(&format!(" {symbol} ")).replace("$W", width);
            let mut add = |symbol, result, value: String| {
                let value = value.replace("$V", v).replace("$N", n);
                all.push(Operator { symbol, types: [types[0], types[1], result], value });
            };
            for symbol in COMPARISONS {
                add(symbol, "boolean", at(self.width, symbol));
            }
            if self.package == "numeric_std" {
                for symbol in ["/", "mod", "rem"] {
                    let resize = if self.vector == SIGNED { "work.bits.resize" } else { "resize" };
                    add(symbol, self.vector, format!("{resize}({}, $V'length)", at(WIDE, symbol)));
                }
                add("*", self.vector, at("$V'length", "*"));
            }
        }
        all
    }
}

/// The VHDL of a stand-in for each package.
pub(super) fn packages() -> String {
    let mut text = include_str!("numeric.vhd").to_owned();
    for families in FAMILIES.chunk_by(|a, b| a.package == b.package) {
        let (name, mut declarations, mut bodies) =
            (families[0].package, String::new(), String::new());
        for Operator { symbol, types: [l, r, result], value } in
            families.iter().flat_map(Family::operators)
        {
            let header = format!("function \"{symbol}\"(l : {l}; r : {r}) return {result}");
            declarations += &format!("{header};\n");
            bodies += &format!("{header} is begin return {value}; end;\n");
        }
        text += &format!(
            "library ieee; use ieee.numeric_std.all; use work.bits.low_bits;\n\
             package true_{name} is\n{declarations}end;\npackage body true_{name} is\n{bodies}end;\n"
        );
    }
    text
}

/// One line of declarations that hide the originals, for each package that `is_used`. A design that
/// never calls `resize` may have taken that name for something else.
pub(super) fn aliases(is_used: impl Fn(&str) -> bool, calls_resize: bool) -> String {
    let alias = |package: &str, name: &str, [l, r, result]: [&str; 3]| {
        format!(" alias {name} is {LIBRARY}.{package}.{name} [{l}, {r} return {result}];")
    };
    let mut text = String::new();
    for family in FAMILIES.iter().filter(|family| is_used(family.package)) {
        for Operator { symbol, types, .. } in family.operators() {
            text += &alias(&format!("true_{}", family.package), &format!("\"{symbol}\""), types);
        }
    }
    if calls_resize && is_used("numeric_std") {
        text += &alias("bits", "resize", [SIGNED, "natural", SIGNED]);
    }
    text
}
