//! A program with the stack taken out: values, each made from earlier ones.

use crate::{
    Span,
    cpu::{self, Vec4},
    externals::External,
    lex::Literal,
    swizzle::Swizzle,
    words::Word,
};

/// A place in [`Graph::nodes`].
pub(crate) type NodeId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Input,
    /// The bits of a number that is not in the text: `pi`, or an operand's default.
    Constant(u32),
    /// Told apart by place and not by value, so that editing a number never changes the graph's shape.
    Literal(usize),
    External(usize),
    Swizzle(NodeId, Swizzle),
    Apply(&'static Word, Vec<NodeId>),
}

impl Node {
    pub(crate) fn operands(&self) -> &[NodeId] {
        match self {
            Self::Swizzle(operand, _) => std::slice::from_ref(operand),
            Self::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    fn operands_mut(&mut self) -> &mut [NodeId] {
        match self {
            Self::Swizzle(operand, _) => std::slice::from_mut(operand),
            Self::Apply(_, operands) => operands,
            _ => &mut [],
        }
    }

    /// The operand that says how many octaves to sum.
    pub(crate) fn octaves(&self) -> Option<NodeId> {
        let Self::Apply(word, operands) = self else { return None };
        Some(operands[word.operands().position(|name| name == "octaves")?])
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Graph {
    /// Each with the word that first made it. After [`Self::prune`] the last is the result.
    pub(crate) nodes: Vec<(Node, Span)>,
    pub(crate) literals: Vec<Literal>,
    pub(crate) externals: Vec<External>,
    /// Each word that runs, with the top of the stack after it.
    pub(crate) tops: Vec<(Span, NodeId)>,
}

impl Graph {
    /// Drops what the result does not depend on.
    pub(crate) fn prune(&mut self, result: NodeId) {
        let mut live = vec![false; self.nodes.len()];
        live[result] = true;
        for id in (0..=result).rev() {
            if live[id] {
                self.nodes[id].0.operands().iter().for_each(|&operand| live[operand] = true);
            }
        }
        self.tops.retain(|&(_, top)| live[top]);
        let mut moved_to = Vec::with_capacity(live.len());
        for ((mut node, span), live) in std::mem::take(&mut self.nodes).into_iter().zip(live) {
            moved_to.push(self.nodes.len());
            if live {
                node.operands_mut().iter_mut().for_each(|operand| *operand = moved_to[*operand]);
                self.nodes.push((node, span));
            }
        }
        self.tops.iter_mut().for_each(|(_, top)| *top = moved_to[*top]);
    }

    /// The value of a node that is plainly a number.
    pub(crate) fn number(&self, id: NodeId) -> Option<Vec4> {
        match self.nodes[id].0 {
            Node::Constant(bits) => Some([f32::from_bits(bits); 4]),
            Node::Literal(index) => Some(self.literals[index].value),
            _ => None,
        }
    }

    /// The most noise samples that a node can take.
    pub(crate) fn noise_samples(&self, node: &Node) -> usize {
        let Node::Apply(word, _) = node else { return 0 };
        let count = |id| self.number(id).map_or(cpu::MOST_OCTAVES, |number| cpu::octaves(number[0]));
        word.noise_samples * node.octaves().map_or(1, count)
    }
}
