//! The part of the oracle that is not files: a design's keys, and the roles of its ports.
//!
//! This is all that a lock knows of [`Settings`] and [`Interface`]. Keys and roles are hashed under
//! the names that the config gives them, so no other name in the code can change a hash.

use std::collections::BTreeMap;

use serde_json::Value;
use stallproof_support::{Error, Result};

use super::listing::Listing;
use super::lock::LockEntry;
use crate::design::Settings;
use crate::interface::Interface;

/// The entry for the ports as inferred. A design with no stream has none.
pub const RESOLVED_PORTS: &str = "resolved_ports";

/// Every key of the design but those that say where its RTL is, and the ports' roles.
pub fn contract(
    settings: &Settings,
    interface: Option<&Interface>,
    locked: Option<&LockEntry>,
) -> Result<Listing> {
    let mut keys = object(settings)?;
    keys.retain(|key, _| !["sources", "include_dirs"].contains(&key.as_str()));
    if let Some(interface) = interface {
        let roles = object(&interface.roles())?;
        let recorded = locked
            .filter(|locked| locked.is_version_1())
            .and_then(|locked| serde_json::from_str(locked.contract.get(RESOLVED_PORTS)?).ok());
        let roles = recorded.filter(|recorded| still_hold(recorded, &roles)).unwrap_or(roles);
        keys.insert(RESOLVED_PORTS.to_owned(), Value::from_iter(roles));
    }
    Ok(keys.into_iter().map(|(key, value)| (key, value.to_string())).collect())
}

type Object = BTreeMap<String, Value>;

fn object(value: &impl serde::Serialize) -> Result<Object> {
    serde_json::to_value(value)
        .and_then(serde_json::from_value)
        .map_err(|error| Error::Internal(format!("a design cannot be hashed: {error}")))
}

/// Whether each port that a version 1 entry recorded has kept its role. More roles may have been
/// found since, a payload port may have been given a narrower one such as `in_keep`, and a port
/// that was an enable by its name may now be the valid or ready that the config says it is.
fn still_hold(recorded: &Object, roles: &Object) -> bool {
    let ports = |value: &Value| value.as_array().cloned().unwrap_or_default();
    recorded.iter().all(|(role, recorded)| {
        let alike = roles.iter().filter(|(now, _)| match role.as_str() {
            "in_data" => now.starts_with("in_"),
            "out_data" => now.starts_with("out_"),
            "in_enable" if *now == "in_valid" => true,
            "out_enable" if *now == "out_ready" => true,
            _ => *now == role,
        });
        let now: Vec<_> = alike.flat_map(|(_, now)| ports(now)).collect();
        ports(recorded).iter().all(|port| now.contains(port))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_role_keeps_an_old_lock_and_a_lost_port_does_not() {
        let holds = |now: &str| {
            let recorded = r#"{"clock":["clk"],"in_data":["d","keep"]}"#;
            still_hold(
                &serde_json::from_str(recorded).unwrap(),
                &serde_json::from_str(now).unwrap(),
            )
        };
        assert!(holds(r#"{"clock":["clk"],"in_data":["d"],"in_keep":["keep"],"level":["n"]}"#));
        assert!(!holds(r#"{"clock":["clk"],"in_data":["d"],"out_data":["keep"]}"#));
        assert!(!holds(r#"{"clock":["!clk"],"in_data":["d","keep"]}"#));
    }
}
