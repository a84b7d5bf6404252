//! What the wrapper adds around a design once its ports are known.
//!
//! Only the caller can read port names, so it is asked after each translation. A build keeps those
//! questions, and is taken from the cache only by a caller who would answer them the same.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use stallproof_support::{IoContext, Result};

use crate::{Manifest, Ram, Sources};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Addition {
    /// Gives a port to each member of the packed structs that hold a handshake.
    OpenStructs,
    Ram(Box<Ram>),
}

/// Reads a design's ports. It says what the wrapper still lacks, or refuses the design.
pub type PortReader<'a> = &'a dyn Fn(&Manifest) -> Result<Option<Addition>>;

/// Each manifest that the caller was shown, with the answer.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Answers(Vec<(Manifest, Option<Addition>)>);

impl Answers {
    const FILE: &str = "answers.json";

    /// Shows the caller a manifest. Returns whether its answer changed `sources`.
    pub fn ask(
        &mut self,
        read: PortReader,
        manifest: &Manifest,
        sources: &mut Sources,
    ) -> Result<bool> {
        let answer = read(manifest)?;
        let is_new = self.0.iter().all(|(_, earlier)| *earlier != answer);
        self.0.push((manifest.clone(), answer.clone()));
        match answer.filter(|_| is_new) {
            Some(Addition::OpenStructs) => sources.opens_structs = true,
            Some(Addition::Ram(ram)) => sources.ram = Some(*ram),
            None => return Ok(false),
        }
        Ok(true)
    }

    pub fn store(&self, directory: &Path) -> Result<()> {
        let text = serde_json::to_vec(self).cannot("write to", directory)?;
        fs::write(directory.join(Self::FILE), text).cannot("write to", directory)
    }

    /// Whether `read` gives the answers that the build in `directory` was made with.
    pub fn are_those_of(read: PortReader, directory: &Path) -> bool {
        let text = fs::read(directory.join(Self::FILE)).unwrap_or_default();
        serde_json::from_slice(&text).is_ok_and(|Self(answers)| {
            answers.iter().all(|(manifest, answer)| read(manifest).is_ok_and(|it| it == *answer))
        })
    }
}
