//! The flags that say what a design's output is compared with.

use std::path::{Path, PathBuf};

use clap::Args;

use super::assignment::assignment;
use crate::design::{Compared, Scalar, Settings, ValueRange};

#[derive(Args)]
#[command(next_help_heading = "What it computes")]
pub struct ReferenceFlags {
    /// The output must equal that of this module, at any latency: a file, a .f list, or git:REV
    #[arg(long, value_name = "SOURCE")]
    against: Vec<String>,
    /// The reference's top module
    #[arg(long, value_name = "MODULE")]
    against_top: Option<String>,
    /// Set a parameter of the reference alone. It also takes each -G that it has
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment::<String>)]
    against_parameter: Vec<(String, String)>,
    /// Send and expect the items in this file, a JSON object on each line
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// The values that an input of a transform may take, both ends included
    #[arg(long, value_name = "PORT=LOW..HIGH", value_parser = assignment::<ValueRange>)]
    range: Vec<(String, ValueRange)>,
}

impl ReferenceFlags {
    /// `place` makes a path of the command line one of the settings.
    pub fn apply(&self, settings: &mut Settings, place: impl Fn(&Path) -> PathBuf) {
        let source = |source: &String| match source.starts_with("git:") {
            true => source.clone(),
            false => place(source.as_ref()).to_string_lossy().into(),
        };
        let parameters = self.against_parameter.iter().cloned();
        let reference = Compared {
            against: self.against.iter().map(source).collect(),
            against_top: self.against_top.clone(),
            against_parameter: parameters.map(|(name, value)| (name, Scalar(value))).collect(),
            vectors: self.vectors.as_deref().map(&place),
            range: self.range.iter().cloned().collect(),
        };
        // Two references are not one design, so the flag takes the place of the config's.
        settings.reference.against.retain(|_| self.against.is_empty());
        settings.overlay(Settings { reference, ..Settings::default() });
    }
}
