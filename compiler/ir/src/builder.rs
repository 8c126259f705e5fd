//! Adding instructions, one after another.

use smallvec::SmallVec;

use crate::ops::{AluOp, Intrinsic};
use crate::{
    AluFlags, Block, Body, Constant, Cursor, Index, Indices, Instr, InstrData, Jump, Op, Operand, Shape, SrcData,
    Swizzle, Value,
};

/// Inserts instructions at a cursor, and works out the size of ALU results.
pub struct Builder<'a> {
    pub body: &'a mut Body,
    /// Where the next instruction goes.
    pub cursor: Cursor,
    /// The line that new instructions stand for. It starts as that of the instruction at the cursor.
    pub line: Option<u32>,
    /// The flags of new ALU instructions. They start as the demands of the instruction at the cursor.
    pub flags: AluFlags,
}

/// A [`Value`], meaning all of it, or an [`Operand`].
pub trait IntoOperand: Copy {
    fn into_operand(self, body: &Body) -> Operand;
}

impl IntoOperand for Value {
    fn into_operand(self, body: &Body) -> Operand {
        body.whole(self)
    }
}

impl IntoOperand for Operand {
    fn into_operand(self, _: &Body) -> Operand {
        self
    }
}

impl<'a> Builder<'a> {
    pub fn at(cursor: Cursor, body: &'a mut Body) -> Self {
        let neighbour = match cursor {
            Cursor::Before(instr) | Cursor::After(instr) => Some(instr),
            Cursor::Start(_) | Cursor::End(_) => None,
        };
        let flags = match neighbour.map(|instr| body.op(instr)) {
            Some(Op::Alu(_, flags)) => *flags - AluFlags::NO_WRAP,
            _ => AluFlags::empty(),
        };
        Self { line: neighbour.and_then(|instr| body[instr].line), body, cursor, flags }
    }

    pub fn push(&mut self, op: Op, def: Option<Shape>, srcs: impl IntoIterator<Item = SrcData>) -> Instr {
        let instr = self.body.create(InstrData { line: self.line, ..InstrData::new(op, def) }, srcs);
        self.body.place(instr, self.cursor);
        if !self.body.op(instr).is_phi() {
            self.cursor = Cursor::After(instr);
        }
        instr
    }

    pub fn constant(&mut self, bits: u8, components: impl IntoIterator<Item = u64>) -> Value {
        let components: Constant =
            components.into_iter().map(|component| component & Shape::scalar(bits).mask()).collect();
        let shape = Shape::new(bits, components.len() as u8);
        self.push(Op::Const(components), Some(shape), [])
    }

    pub fn int(&mut self, bits: u8, value: i64) -> Value {
        self.constant(bits, [value as u64])
    }

    pub fn float(&mut self, bits: u8, value: f64) -> Value {
        self.constant(bits, [crate::float::from_f64(bits, value)])
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(1, [value.into()])
    }

    pub fn undef(&mut self, shape: Shape) -> Value {
        self.push(Op::Undef, Some(shape), [])
    }

    /// An ALU instruction. Where it works per component, a scalar operand is repeated to match the vectors.
    pub fn alu<T: IntoOperand>(&mut self, op: AluOp, operands: impl IntoIterator<Item = T>) -> Value {
        let mut operands: SmallVec<[Operand; 4]> =
            operands.into_iter().map(|each| each.into_operand(self.body)).collect();
        let signature =
            op.signatures().iter().find(|each| each.inputs.len() == operands.len()).unwrap_or(op.signature());
        let mut shape = Shape::new(signature.output.ty.bits, signature.output.components);
        for (input, operand) in signature.inputs.iter().zip(&operands) {
            if shape.bits == 0 && input.ty.bits == 0 {
                shape.bits = self.body.shape(operand.value).bits;
            }
            if signature.output.components == 0 && input.components == 0 {
                shape.components = shape.components.max(operand.swizzle.lanes());
            }
        }
        for (input, operand) in signature.inputs.iter().zip(&mut operands) {
            if input.components == 0 && operand.swizzle.lanes() == 1 {
                *operand = operand.then(Swizzle::splat(0, shape.components));
            }
        }
        self.push(Op::Alu(op, self.flags), Some(shape), operands.into_iter().map(SrcData::from))
    }

    /// An operand as a value of its own: a `mov`, unless it is all of a value already.
    pub fn value_of(&mut self, operand: Operand) -> Value {
        if operand == self.body.whole(operand.value) { operand.value } else { self.alu(AluOp::mov, [operand]) }
    }

    /// A vector of scalar operands, as many as a value can have.
    pub fn vec<T: IntoOperand>(&mut self, components: &[T]) -> Value {
        match components {
            [only] => self.value_of(only.into_operand(self.body)),
            _ => self
                .alu(AluOp::vec(components.len() as u8).expect("a valid component count"), components.iter().copied()),
        }
    }

    /// An intrinsic, with its indices in the order that Mesa prints them.
    pub fn push_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        def: Option<Shape>,
        sources: &[Value],
        indices: impl IntoIterator<Item = Index>,
    ) -> Instr {
        self.push(Op::Intrinsic(intrinsic, Indices::of(indices)), def, sources.iter().map(|&value| value.into()))
    }

    /// Likewise, with indices such as `"base=0, wrmask=x"`.
    #[allow(clippy::disallowed_methods)]
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, def: Option<Shape>, sources: &[Value], indices: &str) -> Instr {
        self.push(Op::Intrinsic(intrinsic, Indices::new(indices)), def, sources.iter().map(|&value| value.into()))
    }

    /// A phi at the start of the cursor's block.
    pub fn phi(&mut self, shape: Shape, incoming: impl IntoIterator<Item = (Block, Value)>) -> Value {
        self.push(Op::Phi, Some(shape), incoming.into_iter().map(|(block, value)| SrcData::phi(block, value)))
    }

    /// A jump. The caller mends the phis of the block's old and new successors.
    pub fn jump(&mut self, jump: Jump) -> Instr {
        self.push(Op::Jump(jump), None, [])
    }

    /// Builds a loop and leaves the cursor after it. Returns its one block, for the caller to fill.
    pub fn empty_loop(&mut self) -> Block {
        let construct = self.body.insert_loop(self.cursor);
        self.body[construct].lines[0] = self.line;
        self.cursor = Cursor::Start(self.body[construct].after());
        self.body.first_block(self.body[construct].first_arm())
    }

    /// Builds an `if` with `arm(builder, true)` and `arm(builder, false)`, and leaves the cursor after it. Returns each
    /// arm's last block and result, which for values is what [`Builder::phi`] takes.
    pub fn if_else<T>(&mut self, condition: Value, mut arm: impl FnMut(&mut Self, bool) -> T) -> [(Block, T); 2] {
        let construct = self.body.insert_if(self.cursor, condition);
        if let Some(branch) = self.body.branch(construct) {
            self.body[branch].line = self.line;
        }
        let mut regions = self.body[construct].arms();
        let results = [true, false].map(|taken| {
            let region = regions.next().expect("an if has two arms");
            self.cursor = Cursor::End(self.body.last_block(region));
            let result = arm(self, taken);
            (self.body.last_block(region), result)
        });
        self.cursor = Cursor::Start(self.body[construct].after());
        results
    }
}
