//! The addresses that are worth trying. In a 32-bit space, a random one hits nothing.

use std::collections::BTreeSet;

use num_bigint::BigUint;
use regex::Regex;
use stallproof_support::files;

use crate::interface::Bus;
use crate::trial::Context;

/// How many of the lowest words are tried, and how many of the RTL's constants.
const LOW_WORDS: u64 = 64;
const CONSTANTS: usize = 1024;

/// The addresses that the user gave, the parameters' values, and the RTL's hexadecimal numbers.
pub fn constants(context: &Context) -> Vec<BigUint> {
    let build = &context.plan.settings.build;
    let stated: Vec<_> =
        build.parameters.values().chain(build.defines.values()).map(|it| it.0.clone()).collect();
    let given = context.plan.settings.contract.address.iter();
    let given = given.map(|address| BigUint::from(address.words(64)[0]));
    let decimal = stated.iter().filter_map(|text| text.parse().ok());
    let sources = context
        .dut
        .manifest()
        .files
        .keys()
        .filter_map(|file| files::read(file, files::LIMIT_MIB).ok());
    let hexadecimal = Regex::new(r"(?i-u)(?:'s?h *|\b0x)([0-9a-f][0-9a-f_]{0,1023})")
        .expect("it is a fixed pattern");
    let in_text = |text: String| -> Vec<_> {
        let digits = hexadecimal.captures_iter(&text).map(|found| found[1].replace('_', ""));
        digits.filter_map(|digits| BigUint::parse_bytes(digits.as_bytes(), 16)).collect()
    };
    given.chain(decimal).chain(stated.iter().cloned().chain(sources).flat_map(in_text)).collect()
}

/// The lowest words, small multiples of each power of two, and the constants. A long constant may be
/// a table of addresses, and a short one the index of a word or the top bits of an address.
pub fn addresses(bus: &Bus, unit: u64, constants: &[BigUint]) -> BTreeSet<u64> {
    let bits = u64::from(bus.address_bits);
    let entries = constants.iter().flat_map(|constant| {
        let entry =
            move |nth: u64| (constant >> (nth * bits)).iter_u64_digits().next().unwrap_or(0);
        (0..constant.bits().div_ceil(bits)).map(entry)
    });
    let mut named = BTreeSet::new();
    for entry in entries.map(|entry| entry & bus.last_address()) {
        if named.len() < CONSTANTS {
            let room = entry.leading_zeros().saturating_sub(64 - bus.address_bits).min(63);
            let shifts =
                (0..=room).filter(|shift| shift % 4 == 0 || entry >= 16 && room - shift < 4);
            named.extend(shifts.map(|shift| entry << shift).chain([entry.wrapping_mul(unit)]));
        }
    }
    let multiples =
        (0..bits).flat_map(|shift| [1_u64, 3, 5, 7, 9, 11, 13, 15].map(|odd| odd << shift));
    let all = (0..LOW_WORDS)
        .map(|word| word * unit)
        .chain(multiples)
        .chain(named)
        .chain([bus.last_address()]);
    all.filter(|&address| address <= bus.last_address())
        .map(|address| address & !(unit - 1))
        .collect()
}
