//! What the source and the sink do on one edge.

/// An item that is already on offer stays on offer, whatever `offer` says. A `reset` runs the
/// whole reset sequence, and counts as one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stimulus {
    pub offer: bool,
    pub ready: bool,
    pub reset: bool,
}

impl Stimulus {
    pub const IDLE: Self = Self::new(false, false);
    pub const FILL: Self = Self::new(true, false);
    pub const DRAIN: Self = Self::new(false, true);
    pub const STREAM: Self = Self::new(true, true);
    pub const RESET: Self = Self { reset: true, ..Self::IDLE };

    /// How a case file spells them.
    const LETTERS: [(char, Self); 5] = [
        ('-', Self::IDLE),
        ('o', Self::FILL),
        ('r', Self::DRAIN),
        ('b', Self::STREAM),
        ('!', Self::RESET),
    ];

    pub const fn new(offer: bool, ready: bool) -> Self {
        Self { offer, ready, reset: false }
    }
}

impl From<Stimulus> for char {
    fn from(choice: Stimulus) -> Self {
        Stimulus::LETTERS
            .iter()
            .find(|(_, known)| *known == choice)
            .map_or('!', |(letter, _)| *letter)
    }
}

impl TryFrom<char> for Stimulus {
    type Error = String;

    fn try_from(letter: char) -> Result<Self, String> {
        let known = Self::LETTERS.iter().find(|(known, _)| *known == letter);
        known
            .map(|(_, choice)| *choice)
            .ok_or_else(|| format!("{letter:?} is not one of the choices -orb!"))
    }
}

/// Serialises choices as a string, a letter for each.
pub mod letters {
    use serde::{Deserialize, Deserializer, Serializer, de};

    use super::Stimulus;

    pub fn serialize<S: Serializer>(
        choices: &[Stimulus],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer
            .serialize_str(&choices.iter().map(|&choice| char::from(choice)).collect::<String>())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Stimulus>, D::Error> {
        String::deserialize(deserializer)?
            .chars()
            .map(|letter| letter.try_into().map_err(de::Error::custom))
            .collect()
    }
}
