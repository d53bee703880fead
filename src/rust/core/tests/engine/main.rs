//! Seeded property tests of the engine.

mod damage;
mod exactness;
mod layers;
mod problem;
mod proximity;
mod repeatability;
mod sparse;
mod traversal;
