//! Declares each key of `[design.NAME]` once, for the config, the lock, case files and flags alike.

use std::collections::BTreeMap;

/// The value of a key, which may be unset.
pub trait KeyValue {
    /// An unset key is never written, so that adding one changes no locked contract.
    fn is_unset(&self) -> bool;
    /// Lays a flag over the config, or a design over the defaults: a value replaces, and a list or a table extends.
    fn overlay(&mut self, over: Self);
}

impl<T> KeyValue for Option<T> {
    fn is_unset(&self) -> bool {
        self.is_none()
    }

    fn overlay(&mut self, over: Self) {
        *self = over.or(self.take());
    }
}

impl<T> KeyValue for Vec<T> {
    fn is_unset(&self) -> bool {
        self.is_empty()
    }

    fn overlay(&mut self, over: Self) {
        self.extend(over);
    }
}

impl<K: Ord, V> KeyValue for BTreeMap<K, V> {
    fn is_unset(&self) -> bool {
        self.is_empty()
    }

    fn overlay(&mut self, over: Self) {
        self.extend(over);
    }
}

/// Makes a struct for each group, `Settings` to hold them, and the flat `Table` that is stored.
/// A key is stored under its string, so its field can be renamed or regrouped freely.
macro_rules! keys {
    ($(
        $(#[$group_doc:meta])*
        $group:ident: $Group:ident {
            $($(#[$doc:meta])* $key:literal => $field:ident: $Type:ty,)*
        }
    )*) => {
        $(
            $(#[$group_doc])*
            #[derive(Clone, Debug, Default, PartialEq)]
            pub struct $Group {
                $($(#[$doc])* pub $field: $Type,)*
            }
        )*

        /// All that the user states about one design.
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(from = "Table", into = "Table")]
        pub struct Settings {
            $(pub $group: $Group,)*
        }

        #[derive(Default, serde::Serialize, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Table {
            $($(
                #[serde(rename = $key, skip_serializing_if = "super::keys::KeyValue::is_unset")]
                $field: $Type,
            )*)*
        }

        impl From<Table> for Settings {
            fn from(table: Table) -> Self {
                Self { $($group: $Group { $($field: table.$field,)* },)* }
            }
        }

        impl From<Settings> for Table {
            fn from(settings: Settings) -> Self {
                Self { $($($field: settings.$group.$field,)*)* }
            }
        }

        impl Settings {
            /// Each key, with its group.
            #[cfg(all(test, feature = "cli"))]
            pub const KEYS: &[(&str, &str)] = &[$($((stringify!($group), $key),)*)*];

            /// Takes each key that `over` sets.
            pub fn overlay(&mut self, over: Self) {
                $($(super::keys::KeyValue::overlay(&mut self.$group.$field, over.$group.$field);)*)*
            }
        }
    };
}

pub(super) use keys;
