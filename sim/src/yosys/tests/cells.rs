//! Each combinational cell against integer arithmetic, for every value of narrow operands.

use serde_json::{Value, json};

use super::rig::{INPUTS, cell, digits, evaluate, wires, wiring};
use crate::netlist::Net;
use crate::yosys::cells::lower;
use crate::yosys::json::Cell;
use crate::yosys::words::{constant, resize};

/// The widths of `A`, `B` and `Y`, so that each is the widest and the narrowest in turn.
const SHAPES: [[u32; 3]; 6] = [[1, 1, 2], [3, 2, 5], [4, 3, 2], [2, 4, 3], [5, 2, 1], [1, 5, 1]];

#[derive(Clone, Copy, Debug)]
struct Operand {
    bits: i64,
    width: u32,
    is_signed: bool,
}

impl Operand {
    fn value(self) -> i64 {
        self.read(self.is_signed)
    }

    fn read(self, is_signed: bool) -> i64 {
        self.bits - (i64::from(is_signed) & self.bits >> (self.width - 1)) * (1 << self.width)
    }
}

/// A result's digits, highest first.
fn spell(width: u32, bit: impl Fn(i64) -> Option<i64>) -> String {
    let digit = |index: u32| bit(index.into()).map_or('x', |bit| ['0', '1'][bit as usize & 1]);
    (0..width).rev().map(digit).collect()
}

fn number(width: u32, value: Option<i64>) -> String {
    spell(width, |bit| Some(value? >> bit))
}

/// A function from the inputs to the cell's result, if the cell is modelled.
fn lowered(cell: &Cell) -> Option<impl Fn(u32) -> String + use<>> {
    let mut wiring = wiring();
    let word = resize(&lower(&mut wiring, cell)?, cell.pin("Y").len(), false);
    Some(move |inputs| evaluate(&wiring, inputs, &word))
}

fn output(width: u32) -> Value {
    wires(INPUTS..INPUTS + width)
}

/// Tries each shape and value, with `A` signed and not, and with each of these signs of `B`.
fn check(kind: &str, b_signs: &[bool], due: impl Fn(Operand, Operand, u32) -> String) {
    let signs = b_signs.iter().flat_map(|&b| [[false, b], [true, b]]);
    for (signs, [a, b, y]) in signs.flat_map(|signs| SHAPES.map(|shape| (signs, shape))) {
        let parameters = [("A_SIGNED", signs[0].into()), ("B_SIGNED", signs[1].into())];
        let pins = json!({ "A": wires(0..a), "B": wires(a..a + b), "Y": output(y) });
        let result = lowered(&cell(kind, &parameters, pins)).expect(kind);
        for inputs in 0..1 << (a + b) {
            let operand =
                |bits: u32, width, is_signed| Operand { bits: bits.into(), width, is_signed };
            let (a, b) =
                (operand(inputs % (1 << a), a, signs[0]), operand(inputs >> a, b, signs[1]));
            assert_eq!(result(inputs), due(a, b, y), "{kind} of {a:?} and {b:?}");
        }
    }
}

#[test]
fn cells_of_one_operand() {
    type Due = fn(Operand) -> i64;
    let cells: [(&str, Due); 10] = [
        ("$pos", |a| a.value()),
        ("$buf", |a| a.value()),
        ("$not", |a| !a.value()),
        ("$neg", |a| -a.value()),
        ("$reduce_and", |a| (a.bits.count_ones() == a.width).into()),
        ("$reduce_or", |a| (a.bits != 0).into()),
        ("$reduce_bool", |a| (a.bits != 0).into()),
        ("$logic_not", |a| (a.bits == 0).into()),
        ("$reduce_xor", |a| (a.bits.count_ones() % 2).into()),
        ("$reduce_xnor", |a| (1 - a.bits.count_ones() % 2).into()),
    ];
    for (kind, due) in cells {
        check(kind, &[false], |a, _, width| number(width, Some(due(a))));
    }
}

#[test]
fn two_operands_are_signed_only_if_both_are() {
    type Due = fn(i64, i64) -> Option<i64>;
    let cells: [(&str, Due); 19] = [
        ("$and", |a, b| Some(a & b)),
        ("$or", |a, b| Some(a | b)),
        ("$xor", |a, b| Some(a ^ b)),
        ("$xnor", |a, b| Some(!(a ^ b))),
        ("$logic_and", |a, b| Some((a != 0 && b != 0).into())),
        ("$logic_or", |a, b| Some((a != 0 || b != 0).into())),
        ("$eq", |a, b| Some((a == b).into())),
        ("$eqx", |a, b| Some((a == b).into())),
        ("$ne", |a, b| Some((a != b).into())),
        ("$nex", |a, b| Some((a != b).into())),
        ("$lt", |a, b| Some((a < b).into())),
        ("$le", |a, b| Some((a <= b).into())),
        ("$gt", |a, b| Some((a > b).into())),
        ("$ge", |a, b| Some((a >= b).into())),
        ("$add", i64::checked_add),
        ("$sub", i64::checked_sub),
        ("$mul", i64::checked_mul),
        ("$div", i64::checked_div),
        ("$mod", i64::checked_rem),
    ];
    for (kind, due) in cells {
        check(kind, &[false, true], |a, b, width| {
            let is_signed = a.is_signed && b.is_signed;
            number(width, due(a.read(is_signed), b.read(is_signed)))
        });
    }
}

#[test]
fn powers_and_shifts_by_an_unsigned_amount() {
    let power = |a: Operand, b: Operand| a.value().wrapping_pow(b.bits as u32);
    check("$pow", &[false], |a, b, width| number(width, Some(power(a, b))));
    for kind in ["$shl", "$sshl"] {
        check(kind, &[false], |a, b, width| number(width, Some(a.value() << b.bits)));
    }
    check("$sshr", &[false], |a, b, width| number(width, Some(a.value() >> b.bits)));
    check("$shr", &[false], |a, b, width| {
        number(width, Some(a.value().rem_euclid(1 << a.width.max(width)) >> b.bits))
    });
}

#[test]
fn a_part_select_gives_zeros_or_unknowns_past_either_end() {
    let pick =
        |a: Operand, end: u32, at: i64| (0..end.into()).contains(&at).then(|| a.value() >> at);
    check("$shift", &[false, true], |a, b, width| {
        spell(width, |bit| pick(a, a.width.max(width), b.value() + bit).or(Some(0)))
    });
    check("$shiftx", &[false, true], |a, b, width| {
        spell(width, |bit| pick(a, a.width, b.value() + bit))
    });
}

#[test]
fn a_negative_index_never_wraps_round_into_a_wide_word() {
    for width in 1..70 {
        let pins = json!({ "A": digits(&"1".repeat(width)), "B": wires(0..3), "Y": output(1) });
        let result = lowered(&cell("$shiftx", &[("B_SIGNED", 1)], pins)).unwrap();
        assert_eq!([0b100, 0b111, 0b000].map(result), ["x", "x", "1"], "{width} bits");
    }
}

#[test]
fn multiplexers() {
    // What comes out for each value of `S` in turn.
    for (kind, a, b, results) in [
        ("$mux", "01", "10", &["01", "10"][..]),
        ("$bwmux", "01", "10", &["01", "00", "11", "10"]),
        ("$bmux", "00011011", "", &["11", "10", "01", "00"]),
        ("$demux", "10", "", &["00000010", "00001000", "00100000", "10000000"]),
        ("$pmux", "00", "111001", &["00", "01", "10", "xx", "11", "xx", "xx", "xx"]),
    ] {
        let (select, y) = (wires(0..results.len().ilog2()), output(results[0].len() as u32));
        let pins = json!({ "A": digits(a), "B": digits(b), "S": select, "Y": y });
        let found = (0..results.len() as u32).map(lowered(&cell(kind, &[], pins)).unwrap());
        assert_eq!(found.collect::<Vec<_>>(), results, "{kind}");
    }
}

#[test]
fn nothing_is_identical_to_an_x() {
    for (kind, due) in [("$eqx", "0"), ("$nex", "1"), ("$eq", "x")] {
        for (a, b) in [(digits("x"), wires(0..1)), (wires(0..1), digits("x"))] {
            let result = lowered(&cell(kind, &[], json!({ "A": a, "B": b, "Y": output(1) })));
            assert_eq!([0, 1].map(result.unwrap()), [due; 2], "{kind}");
        }
    }
}

#[test]
fn a_signed_exponent_is_modelled_only_if_it_cannot_be_negative() {
    let power = |b| {
        let pins = json!({ "A": digits("11"), "B": b, "Y": output(4) });
        lowered(&cell("$pow", &[("B_SIGNED", 1)], pins)).map(|result| result(0b10))
    };
    assert_eq!(power(json!([0, 1, "0"])).as_deref(), Some("1001"));
    assert_eq!(power(wires(0..3)), None);
}

#[test]
fn unknown_cells_and_very_wide_products_are_not_modelled() {
    for (kind, a, y, is_modelled) in [
        ("$mul", 1, 256, true),
        ("$mul", 1, 257, false),
        ("$div", 256, 256, true),
        ("$div", 257, 1, false),
        ("$mod", 1, 257, false),
        ("$pow", 1, 64, true),
        ("$pow", 1, 65, false),
        ("$divfloor", 1, 1, false),
        ("and", 1, 1, false),
    ] {
        let pins = json!({ "A": digits(&"0".repeat(a)), "B": digits("1"), "Y": output(y) });
        assert_eq!(lowered(&cell(kind, &[], pins)).is_some(), is_modelled, "{kind} {a} {y}");
    }
}

#[test]
fn a_constant_has_zeros_above_its_64_bits() {
    assert_eq!(constant(u64::MAX, 66), [&[Net::ONE; 64][..], &[Net::ZERO; 2]].concat());
}
