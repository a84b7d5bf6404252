//! What the user gave to compare a design with.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::interface::Binding;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct References {
    /// The build of the module that `--against` names, and how its ports match the DUT's.
    pub module: Option<(PathBuf, Binding)>,
    /// The file of vectors, and its name as the user gave it.
    pub vectors: Option<(PathBuf, String)>,
    /// The outputs that Rust functions give.
    pub functions: Vec<String>,
}

impl References {
    /// As labelled lines.
    pub fn describe(&self) -> Vec<(String, String)> {
        let module = self.module.iter().map(|(_, binding)| ("against", binding.name.clone()));
        let vectors = self.vectors.iter().map(|(_, name)| ("vectors", name.clone()));
        let functions = self.functions.iter().map(|output| ("function", output.clone()));
        module.chain(vectors).chain(functions).map(|(label, text)| (label.into(), text)).collect()
    }
}
