//! Stands in for the operators of `numeric_std` that GHDL synthesises wrongly.
//!
//! GHDL cuts an integer operand to the width of the vector beside it, so a 4-bit `timer = 20` is true
//! at 4. It also drops the sign bit in a `resize` to fewer bits. The package here has those
//! operators as the standard defines them, and aliases in the design hide the originals.

pub(super) const LIBRARY: &str = "stallproof";

const UNSIGNED: &str = "ieee.numeric_std.unresolved_unsigned";
const SIGNED: &str = "ieee.numeric_std.unresolved_signed";

struct Operator {
    symbol: String,
    /// The types of its operands `l` and `r`, and of its result.
    types: [&'static str; 3],
    value: String,
}

fn operators() -> Vec<Operator> {
    let mut all = Vec::new();
    for (vector, number, convert) in
        [(UNSIGNED, "natural", "to_unsigned"), (SIGNED, "integer", "to_signed")]
    {
        for (v, n, operands) in [("l", "r", [vector, number]), ("r", "l", [number, vector])] {
            // The operator on two vectors of this width.
            let at = |width: &str, operator: &str| {
                let v_text = format!("ieee.numeric_std.resize({v}, {width})");
                let n_text = format!("{convert}({n}, {width})");
                let (l, r) = if v == "l" { (v_text, n_text) } else { (n_text, v_text) };
                format!("{l} {operator} {r}")
            };
            let mut add = |operator: &str, result, value: String| {
                let types = [operands[0], operands[1], result];
                all.push(Operator { symbol: operator.into(), types, value });
            };
            let (own, wide) = (format!("{v}'length"), format!("maximum({v}'length, 32)"));
            for operator in ["=", "/=", "<", "<=", ">", ">="] {
                add(operator, "boolean", at(&wide, operator));
            }
            for operator in ["/", "mod", "rem"] {
                add(operator, vector, format!("resize({}, {own})", at(&wide, operator)));
            }
            add("*", vector, at(&own, "*"));
        }
    }
    all
}

pub(super) fn package() -> String {
    let (mut declarations, mut bodies) = (String::new(), String::new());
    for Operator { symbol, types: [l, r, result], value } in operators() {
        let header = format!("function \"{symbol}\"(l : {l}; r : {r}) return {result}");
        declarations += &format!("{header};\n");
        bodies += &format!("{header} is begin return {value}; end;\n");
    }
    include_str!("numeric.vhd").replace("$DECLARATIONS", &declarations).replace("$BODIES", &bodies)
}

/// One line of declarations that hide the originals. A design that never calls `resize` may have
/// taken that name for something else.
pub(super) fn aliases(calls_resize: bool) -> String {
    let operators = operators().into_iter().map(|it| (format!("\"{}\"", it.symbol), it.types));
    let resize = calls_resize.then(|| ("resize".to_owned(), [SIGNED, "natural", SIGNED]));
    let alias = |(name, [l, r, result]): (String, [&str; 3])| {
        format!(" alias {name} is {LIBRARY}.numeric.{name} [{l}, {r} return {result}];")
    };
    operators.chain(resize).map(alias).collect()
}
