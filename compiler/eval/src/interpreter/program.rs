//! What is worked out once for a shader, however often it runs: where each value is kept, and what each edge does.

use cranelift_entity::SecondaryMap;
use nir_ir::ops::{HeaderKey, Vendor};
use nir_ir::{Block, Body, Func, Instr, Shader, Value};
use smallvec::SmallVec;

use super::action::Action;
use super::initializer::Initializer;
use super::paths::Fields;
use super::{Launch, Outcome, Problem};
use crate::alu::FloatControls;

/// The size of shared or scratch memory where the header gives none.
const DEFAULT_MEMORY_SIZE: u64 = 1 << 16;

pub(crate) struct Program<'a> {
    pub(crate) shader: &'a Shader,
    pub(super) entry: Func,
    plans: Vec<Option<Plan<'a>>>,
    pub(super) fields: Fields,
    pub(super) initializers: SecondaryMap<nir_ir::Var, Option<Initializer>>,
    pub float_controls: FloatControls,
    pub(super) has_workgroups: bool,
    pub(super) shared_size: u64,
    pub(super) scratch_size: u64,
    /// How many threads work on one patch or primitive.
    pub invocations: u32,
    /// The size of a slot of `store_preamble`.
    pub(super) preamble_slot_bits: u8,
}

impl<'a> Program<'a> {
    /// `sibling` is another version of the shader, which may name struct fields that this one only copies. A fragment
    /// must have no gap, and its inputs in their places.
    pub(crate) fn new(shader: &'a Shader, sibling: Option<&Shader>) -> Outcome<Self> {
        let mut initializers = SecondaryMap::new();
        for (var, variable) in &shader.variables {
            initializers[var] = Initializer::of(variable);
        }
        let is_agx = |body: &Body| body.instrs().any(|instr| body.op(instr).vendor() == Some(Vendor::Agx));
        let header = &shader.header;
        let count = |key| Ok(header.count(key).optional().map_err(Problem::in_header)?.filter(|&count| count > 0));
        let size = |key| count(key).map(|size| size.map_or(DEFAULT_MEMORY_SIZE, u64::from));
        let plan = |function: &'a nir_ir::Function| function.body.as_ref().map(Plan::new);
        Ok(Self {
            shader,
            entry: shader.entry_point().ok_or_else(|| Problem::cannot("the shader has no function to start in"))?,
            plans: shader.functions.values().map(plan).collect(),
            fields: Fields::named_in([shader].into_iter().chain(sibling)),
            initializers,
            float_controls: FloatControls::decode(header).map_err(Problem::in_header)?,
            // A fragment shares its workgroup's memory with the text around it.
            has_workgroups: Launch::has_workgroups(shader) && shader.reachable_fragment().is_none(),
            shared_size: size(HeaderKey::shared_size)?,
            scratch_size: size(HeaderKey::scratch)?,
            invocations: count(HeaderKey::tcs_vertices_out)?.or(count(HeaderKey::invocations)?).unwrap_or(1),
            preamble_slot_bits: if shader.bodies().any(|(_, body)| is_agx(body)) { 16 } else { 32 },
        })
    }

    pub(super) fn plan(&self, func: Func) -> Outcome<&Plan<'a>> {
        let plan = self.plans[func.as_u32() as usize].as_ref();
        plan.ok_or_else(|| Problem::cannot(format!("`{}` has no body", self.shader.functions[func].name)))
    }
}

pub(super) struct Plan<'a> {
    pub body: &'a Body,
    pub actions: SecondaryMap<Instr, Action>,
    pub slots: SecondaryMap<Value, Slots>,
    /// How many slots a thread needs.
    pub size: u64,
    /// In the order of [`Body::successors`].
    pub edges: SecondaryMap<Block, SmallVec<[Edge; 2]>>,
}

/// The slots of a value's components, or of all that a register holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Slots {
    pub first: usize,
    pub count: usize,
}

#[derive(Clone)]
pub(super) struct Edge {
    pub target: Block,
    /// Of the threads that wait at edges, those with the lowest turn go first. A forward edge has its target's place
    /// in the text, and a back edge that of its loop's end. So threads meet again as soon as they can.
    pub turn: usize,
    /// Each phi of the target, with its source.
    pub copies: Vec<(Instr, Value)>,
}

impl<'a> Plan<'a> {
    fn new(body: &'a Body) -> Self {
        let mut plan =
            Self { body, actions: SecondaryMap::new(), slots: SecondaryMap::new(), size: 0, edges: edges(body) };
        for instr in body.instrs() {
            plan.actions[instr] = Action::of(body, instr);
            let count = match plan.actions[instr] {
                Action::DeclareRegister { slots } => slots,
                _ => body.shape(instr).components.into(),
            };
            plan.slots[instr] = Slots { first: plan.size as usize, count: count as usize };
            plan.size = plan.size.saturating_add(count);
        }
        plan
    }
}

fn edges(body: &Body) -> SecondaryMap<Block, SmallVec<[Edge; 2]>> {
    let mut places = SecondaryMap::<Block, usize>::with_default(usize::MAX);
    (1..).zip(body.blocks()).for_each(|(rank, block)| places[block] = 2 * rank);
    let mut loop_ends = places.clone();
    for construct in body.constructs().filter(|&construct| body[construct].is_loop()) {
        loop_ends[body.first_block(body[construct].first_arm())] = places[body[construct].after()] - 1;
    }
    let mut edges = SecondaryMap::<Block, SmallVec<[Edge; 2]>>::new();
    for block in body.blocks() {
        for target in body.successors(block) {
            if places[target] <= places[block] {
                loop_ends[target] = loop_ends[target].max(places[block] + 1);
            }
            edges[block].push(Edge { target, turn: places[target], copies: Vec::new() });
        }
    }
    for block in body.blocks() {
        let back_edges = edges[block].iter_mut().filter(|edge| edge.turn <= places[block]);
        back_edges.for_each(|edge| edge.turn = loop_ends[edge.target]);
        for phi in body.phis(block) {
            for (predecessor, value) in body.incoming(phi) {
                let arriving = edges[predecessor].iter_mut().filter(|edge| edge.target == block);
                arriving.for_each(|edge| edge.copies.push((phi, value)));
            }
        }
    }
    edges
}
