//! The flat program that a frame follows. `order` writes it, and `run` executes it.
//!
//! Groups nest, but a frame does not walk their tree. Whenever the systems change, the tree is
//! flattened into a list in which a group is a conditional jump and the fixed-step group is a loop.
//! The simulation group, with one system in the fixed step and one outside it, begins like this:
//!
//! ```text
//!  0  EnterGroup(Simulation)   if it is disabled, go on after its last instruction
//!  1  Barrier                  play the commands that wait for BeginSimulation
//!  2  EnterGroup(FixedStep)    if it is disabled, go on at 8
//!  3  NextFixedStep            if no step is due, go on at 8
//!  4  Barrier                  BeginFixedStep
//!  5  RunSystem(physics)
//!  6  Barrier                  GroupEnd
//!  7  Repeat                   go back to 3
//!  8  RunSystem(steer)
//! ```

use crate::barrier::BarrierPoint;

/// One instruction of a frame. A system or a group is named by the index of its node. `start` and
/// `end` are positions in the list of instructions.
#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    RunSystem(usize),
    /// Jumps to `end` if the group is to be skipped.
    EnterGroup {
        node: usize,
        end: usize,
    },
    /// Advances the fixed clock by one step if a step is due, and otherwise jumps to `end`.
    NextFixedStep {
        end: usize,
    },
    /// Jumps back to `start`.
    Repeat {
        start: usize,
    },
    /// Plays the commands that wait for any of these points.
    Barrier(&'static [BarrierPoint]),
}
