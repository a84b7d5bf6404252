//! What both of Verilator's formats say, with references still by their ids.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use stallproof_support::{Error, Result};

use crate::Direction;

#[derive(Default)]
pub(crate) struct SyntaxTree {
    /// The module or interface of each instance in the top module.
    pub(super) instances: HashMap<String, String>,
    pub(super) variables: HashMap<String, Vec<Variable>>,
    pub(super) types: HashMap<String, TypeNode>,
}

pub(super) struct Variable {
    pub name: String,
    pub direction: String,
    pub type_id: String,
}

#[derive(Default)]
pub(super) struct TypeNode {
    /// Verilator's name for the node, in lower case.
    pub kind: String,
    pub name: String,
    pub bounds: Option<Bounds>,
    pub is_signed: bool,
    pub is_unpacked: bool,
    /// The type of an element, or the one that this stands for.
    pub inner_id: String,
    /// The name and type of each member, highest bits first.
    pub members: Vec<(String, String)>,
}

pub(crate) struct Declaration {
    pub name: String,
    /// `None` unless it is a port.
    pub direction: Option<Direction>,
    /// `None` unless it is made of bits.
    pub data_type: Option<Type>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Vector {
        width: u32,
        is_signed: bool,
    },
    /// Packed, with the highest bits first.
    Struct(Vec<(String, Type)>),
    /// A packed array of structs, with the leftmost in the highest bits.
    Structs(Bounds, Box<Type>),
    /// Unpacked.
    Array(Bounds, Box<Type>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub left: i32,
    pub right: i32,
}

impl Bounds {
    pub fn len(self) -> u32 {
        self.left.abs_diff(self.right).saturating_add(1)
    }

    pub fn indices(self) -> RangeInclusive<i32> {
        self.left.min(self.right)..=self.left.max(self.right)
    }
}

impl Type {
    pub fn width(&self) -> u32 {
        match self {
            Self::Vector { width, .. } => *width,
            Self::Struct(members) => members.iter().map(|(_, member)| member.width()).sum(),
            Self::Array(bounds, element) | Self::Structs(bounds, element) => {
                bounds.len().saturating_mul(element.width())
            }
        }
    }
}

impl SyntaxTree {
    /// The ports and variables of an instance in the top module.
    pub fn signals(&self, instance: &str) -> Result<Vec<Declaration>> {
        let variables = self.instances.get(instance).and_then(|unit| self.variables.get(unit));
        let variables = variables.ok_or_else(|| {
            Error::Internal(format!("Verilator's output does not describe `{instance}`"))
        })?;
        let signal = |Variable { name, direction, type_id }: &Variable| Declaration {
            name: name.clone(),
            direction: Direction::from_keyword(&direction.to_lowercase()),
            data_type: self.resolve(type_id),
        };
        Ok(variables.iter().map(signal).collect())
    }

    fn resolve(&self, id: &str) -> Option<Type> {
        const INTEGERS: &[&str] =
            &["logic", "bit", "byte", "shortint", "int", "longint", "integer", "time"];
        let node = self.types.get(id).filter(|node| !node.is_unpacked)?;
        let vector = |width| Type::Vector { width, is_signed: node.is_signed };
        let inner = || self.resolve(&node.inner_id);
        let members = || -> Option<Vec<_>> {
            node.members.iter().map(|(name, id)| Some((name.clone(), self.resolve(id)?))).collect()
        };
        Some(match node.kind.as_str() {
            "basicdtype" if INTEGERS.contains(&node.name.as_str()) => {
                vector(node.bounds.map_or(1, Bounds::len))
            }
            "packarraydtype" => match inner()? {
                element @ (Type::Struct(_) | Type::Structs(..)) => {
                    Type::Structs(node.bounds?, Box::new(element))
                }
                element => vector(node.bounds?.len().checked_mul(element.width())?),
            },
            "uniondtype" => vector(members()?.iter().map(|(_, member)| member.width()).max()?),
            "structdtype" => Type::Struct(members()?),
            "unpackarraydtype" => Type::Array(node.bounds?, Box::new(inner()?)),
            "refdtype" | "enumdtype" | "paramtypedtype" | "constdtype" => inner()?,
            _ => return None,
        })
    }
}
