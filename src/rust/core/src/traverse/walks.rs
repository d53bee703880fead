//! A list of walks: each is at a node, and has a tag that names it.

use crate::model::Link;
use crate::simd::{Ints, LANES, load, pack_lanes};
use fearless_simd::prelude::*;

#[derive(Default)]
pub struct Walks {
    links: Vec<i32>,
    tags: Vec<i32>,
    len: usize,
}

impl Walks {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (u32, Link)> {
        let pairs = self.tags[..self.len].iter().zip(&self.links[..self.len]);
        pairs.map(|(&tag, &link)| (tag as u32, Link(link as u32)))
    }

    /// The links and tags from a position on.
    #[inline(always)]
    pub fn vector<S: Simd>(&self, simd: S, at: usize) -> (Ints<S>, Ints<S>) {
        (load(simd, &self.links, at), load(simd, &self.tags, at))
    }

    pub fn set(&mut self, walks: impl ExactSizeIterator<Item = (u32, Link)>) {
        self.len = walks.len();
        if self.len + LANES > self.links.len() {
            self.grow();
        }
        for ((tag, link), walk) in self.tags.iter_mut().zip(&mut self.links).zip(walks) {
            (*tag, *link) = (walk.0 as i32, walk.1.word());
        }
    }

    #[inline(always)]
    pub fn push(&mut self, tag: u32, link: Link) {
        let (links, tags) = self.append(1);
        (links[0], tags[0]) = (link.word(), tag as i32);
    }

    /// Adds the first `count` lanes.
    #[inline(always)]
    pub fn add_first<S: Simd>(&mut self, links: Ints<S>, tags: Ints<S>, count: usize) {
        let (to_links, to_tags) = self.append(count);
        links.store_slice(to_links);
        tags.store_slice(to_tags);
    }

    /// Adds the lanes whose bit is set.
    #[inline(always)]
    pub fn add_chosen<S: Simd>(&mut self, links: Ints<S>, tags: Ints<S>, bits: u64) {
        let (to_links, to_tags) = self.append(bits.count_ones() as usize);
        pack_lanes(links, bits, to_links);
        pack_lanes(tags, bits, to_tags);
    }

    /// Keeps the walks whose tag passes a test, which sees them in order.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(u32) -> bool) {
        let (links, tags, mut kept) = (&mut self.links[..self.len], &mut self.tags[..self.len], 0);
        for at in 0..links.len() {
            let (link, tag) = (links[at], tags[at]);
            (links[kept], tags[kept]) = (link, tag);
            kept += usize::from(keep(tag as u32));
        }
        self.len = kept;
    }

    /// Lengthens the list, and returns a vector's room from its old end.
    #[inline(always)]
    fn append(&mut self, count: usize) -> (&mut [i32], &mut [i32]) {
        let room = self.len..self.len + LANES;
        self.len += count;
        if room.end + LANES > self.links.len() {
            self.grow();
        }
        (&mut self.links[room.clone()], &mut self.tags[room])
    }

    #[cold]
    fn grow(&mut self) {
        self.links.resize(2 * self.len + 16 * LANES, 0);
        self.tags.resize(self.links.len(), 0);
    }
}
