//! Compiling the user's RTL.

mod sources;
