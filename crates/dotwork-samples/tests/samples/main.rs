//! The samples do what arithmetic says they should, and do it the same way every time.

mod boids;
mod cubes;
mod determinism;
mod discovery;
mod editing;
mod guards;
mod hexmap;
mod jumper;
mod lifecycle;
mod pool;
mod retarget;
mod skirmish;
mod support;
