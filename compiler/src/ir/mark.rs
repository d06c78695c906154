//! The operations by which a body asks for derivatives. `differentiate/` removes them all as the array stage is built.

/// Derivatives nest, and the level of one is how many lie around it.
pub(crate) type Level = u8;

/// A set of levels, as bits.
pub(crate) type Levels = u32;

/// Where nothing else is said, its value is that of its first operand, and so are its derivatives at other levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    /// An input of forward mode. The second operand is its tangent.
    Dual(Level),
    /// An output of forward mode, whose value is the operand's tangent.
    TangentOf(Level),
    /// An input of reverse mode. The second operand is loaded from the element to which its gradient is added.
    Tracked(Level),
    /// The condition of a branch that is always taken, and holds all that reverse mode goes through.
    Region(Level),
    /// What that branch checks at its end. It is true, and its operand is what the gradient is of.
    Objective(Level),
    /// It has no derivative.
    Stop(Levels),
    /// Its value is 0, and its derivative is the operand's. A rule takes this as a tangent.
    Perturbation(Level),
    /// It has the derivative of its second operand.
    Follows(Levels),
    /// The same where that comes from a rule, so the first operand must have none of its own.
    Ruled(Level),
    /// A product of the chain rule, which is 0 if either factor is, whatever the other.
    Product,
}
