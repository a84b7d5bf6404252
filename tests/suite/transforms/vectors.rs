//! `--vectors`.

use super::project;
use crate::sandbox::Ran;

fn check(design: &str, text: impl AsRef<[u8]>) -> Ran {
    let project = project();
    project.write("my vectors.jsonl", text);
    project.run(&format!("check {design} --kind transform --vectors 'my vectors.jsonl' --json"))
}

/// So many items for `mac`, with all the inputs first, and with this output off by one.
fn sums(count: u32, wrong: Option<u32>) -> String {
    let operands = |item: u32| [item % 256, item / 3 % 256, item * 7 % 256];
    let inputs = (0..count).map(operands).map(|[a, b, c]| {
        format!("{{\"in_a\": {a}, \"in_b\": \"{b:#x}\", \"in_c\": \"8'd{c}\"}}\n")
    });
    let outputs = (0..count).map(|item| {
        let [a, b, c] = operands(item);
        format!("{{\"out_sum\": {}}}\n", a * b + c + u32::from(Some(item) == wrong))
    });
    inputs.chain(outputs).collect()
}

#[test]
fn each_output_must_be_the_next_in_the_file() {
    assert_eq!(check("mac.sv", sums(5, None)).result(), "proved");
    let saved = format!("\u{feff}{}", sums(5, None).replace('\n', "\r\n\r\n"));
    assert_eq!(check("mac.sv", saved).result(), "proved");
    assert_eq!(check("mac.sv", sums(5, Some(3))).says("output item 4").result(), "equivalence");
    assert_eq!(check("mac.sv", sums(5, None) + "{\"in_a\": 1}").result(), "equivalence");
    assert_eq!(
        check("mac.sv", sums(5, None) + "{\"out_sum\": 1}").says("output item 6").result(),
        "equivalence"
    );
}

#[test]
fn a_long_file_is_compared_to_its_end() {
    assert_eq!(check("mac.sv --only soak", sums(20_000, None)).result(), "passed");
    let wrong = check("mac.sv --only soak", sums(20_000, Some(19_999)));
    assert_eq!(wrong.says("output item 20000").result(), "equivalence");
}

#[test]
fn a_line_of_settings_starts_a_new_run() {
    let run = |gain, output| {
        format!("{{\"gain\": {gain}}}\n{{\"in_data\": 5}}\n{{\"out_data\": {output}}}\n")
    };
    assert_eq!(check("scaler.sv", run(3, 15) + &run(4, 20)).result(), "proved");
    assert_eq!(check("scaler.sv", run(3, 15) + &run(4, 15)).result(), "equivalence");
}

#[test]
fn a_bad_line_is_named_by_its_number() {
    for (line, cause) in [
        ("{\"in_date\": 1}", "no port `in_date`"),
        ("{\"in_data\": 256}", "too wide for `in_data`, which has 8 bits"),
        ("{\"in_data\": -129}", "-129 is too wide"),
        ("{\"in_data\": 1.5}", "not an unsigned number"),
        ("{\"in_data\": 1, \"out_data\": 1}", "different streams"),
        ("{\"in_data\": 1, \"in_data\": 2}", "twice"),
        ("{\"in_data\": 1, \"gain\": 2}", "is a setting"),
        ("{\"in_valid\": 1}", "no payload"),
        ("in_data = 1", "not one JSON object"),
        ("{\"version\": 9}", "upgrade"),
    ] {
        let ran = check("scaler.sv", format!("{{\"in_data\": 1}}\n\n{line}\n"));
        ran.exits(2).says("my vectors.jsonl, line 3: ").says(cause);
    }
    check("scaler.sv", "").exits(2).says("no input item");
}
