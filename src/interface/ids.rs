//! Typed indices of streams and clock domains, with lists and sets of them.

use std::marker::PhantomData;
use std::ops::{BitAnd, BitOr, BitOrAssign, Deref, DerefMut, Index, IndexMut, Sub};

use serde::{Deserialize, Serialize};

/// The most streams on one side of a block, so that a set of them is one word.
pub const MAX_STREAMS: usize = 32;

pub trait Id: Copy + PartialEq {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! id {
    ($(#[$doc:meta])* $Id:ident, $Set:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        pub struct $Id(u8);

        pub type $Set = Set<$Id>;

        impl $Id {
            pub const FIRST: Self = Self(0);
        }

        impl Id for $Id {
            #[inline]
            fn new(index: usize) -> Self {
                Self(index as u8)
            }

            #[inline]
            fn index(self) -> usize {
                self.0.into()
            }
        }
    };
}

id! {
    /// A stream into the block.
    SourceId, Sources
}
id! {
    /// A stream out of the block.
    SinkId, Sinks
}
id! {
    /// The clocks that always tick together.
    DomainId, Domains
}

/// One `T` for each `I`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct List<I, T>(Vec<T>, #[serde(skip)] PhantomData<I>);

impl<I: Id, T> List<I, T> {
    #[inline]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + Clone + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (I, &T)> {
        self.ids().zip(&self.0)
    }

    /// Those whose entry passes a test.
    #[inline]
    pub fn matching(&self, test: impl Fn(&T) -> bool) -> Set<I> {
        self.entries().filter(|(_, entry)| test(entry)).map(|(id, _)| id).collect()
    }

    pub fn all(&self) -> Set<I> {
        Set::first(self.0.len())
    }
}

impl<I, T> Default for List<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I, T> FromIterator<T> for List<I, T> {
    fn from_iter<Entries: IntoIterator<Item = T>>(entries: Entries) -> Self {
        Self(entries.into_iter().collect(), PhantomData)
    }
}

impl<I: Id, T> Index<I> for List<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for List<I, T> {
    #[inline]
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

impl<I, T> Deref for List<I, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<I, T> DerefMut for List<I, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

/// A set of ids, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Set<I>(pub u32, #[serde(skip)] PhantomData<I>);

impl<I: Id> Set<I> {
    pub const NONE: Self = Self::from_bits(0);
    /// As many as there are.
    pub const ALL: Self = Self::from_bits(u32::MAX);

    pub const fn from_bits(bits: u32) -> Self {
        Self(bits, PhantomData)
    }

    pub const fn all_if(is_all: bool) -> Self {
        if is_all { Self::ALL } else { Self::NONE }
    }

    pub fn first(count: usize) -> Self {
        Self::from_bits(((1_u64 << count) - 1) as u32)
    }

    #[inline]
    pub fn only(id: I) -> Self {
        Self::from_bits(1 << id.index())
    }

    #[inline]
    pub fn has(self, id: I) -> bool {
        self.0 >> id.index() & 1 == 1
    }

    #[inline]
    pub fn insert_if(&mut self, id: I, belongs: bool) {
        self.0 |= u32::from(belongs) << id.index();
    }

    #[inline]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = I> {
        std::iter::from_fn(move || {
            let lowest = self.any().then(|| I::new(self.0.trailing_zeros() as usize));
            self.0 &= self.0.wrapping_sub(1);
            lowest
        })
    }

    /// Every subset, from the empty one to the whole.
    pub fn subsets(self) -> impl Iterator<Item = Self> + Clone {
        let next = move |subset: &Self| {
            (*subset != self).then(|| Self::from_bits(subset.0.wrapping_sub(self.0) & self.0))
        };
        std::iter::successors(Some(Self::NONE), next)
    }
}

impl<I: Id> FromIterator<I> for Set<I> {
    #[inline]
    fn from_iter<Ids: IntoIterator<Item = I>>(ids: Ids) -> Self {
        ids.into_iter().fold(Self::NONE, |set, id| set | Self::only(id))
    }
}

impl<I: Id> BitOr for Set<I> {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self::from_bits(self.0 | other.0)
    }
}

impl<I: Id> BitOrAssign for Set<I> {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl<I: Id> BitAnd for Set<I> {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self::from_bits(self.0 & other.0)
    }
}

impl<I: Id> Sub for Set<I> {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::from_bits(self.0 & !other.0)
    }
}
