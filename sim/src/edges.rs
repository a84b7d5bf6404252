//! Finds the inputs on whose falling edge a design acts. Driven the usual way, such a design would
//! see each cycle's inputs early, which can hide a fault.

use regex::Regex;

use crate::Port;

/// Reads the sensitivity lists that Verilator writes into its debug messages.
pub(crate) fn falling_only(code: &[(String, String)], ports: &[Port]) -> Vec<String> {
    let trigger = Regex::new(r"(pos|neg)edge ([\w.$]+)").expect("valid");
    let lists = code
        .iter()
        .flat_map(|(_, text)| text.lines())
        .filter(|line| line.contains("region trigger index"));
    let (mut rising, mut falling) = (Vec::new(), Vec::new());
    for found in lists.flat_map(|line| trigger.captures_iter(line)) {
        let (_, [edge, signal]) = found.extract();
        let port = ports.iter().find(|port| Some(port.name.as_str()) == signal.rsplit('.').next());
        match (edge, port) {
            ("pos", Some(port)) => rising.push(&port.name),
            // A clock that is made inside may come from either edge of an input.
            ("pos", None) => return Vec::new(),
            (_, port) => falling.extend(port.map(|port| port.name.clone())),
        }
    }
    falling.retain(|name| !rising.contains(&name));
    falling
}
