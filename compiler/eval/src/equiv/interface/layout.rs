//! Checks the layout that a lowering gave to blocks and descriptors.
//!
//! The text doesn't say where a member or a descriptor should be. But any layout has each member in one place, no two
//! in the same place, and the elements of an array equally far apart.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use nir_ir::ops::TexSource;
use nir_ir::{Body, Instr, Op, Role, Shader, Src, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::matching::Matching;
use super::scalars::{Scalar, resolve};
use crate::equiv::verdict::{Counterexample, Observation};
use crate::fingerprint;
use crate::interpreter::{Address, Route};

/// With a larger index, an offset may wrap around to that of another member.
const MAX_INDEX: u64 = 1 << 12;

/// Where the lowered accesses of one run went, by instruction, component and thread.
#[derive(Default)]
pub(in crate::equiv) struct Visits {
    pub members: BTreeMap<(Instr, u8, u64), Vec<Member>>,
    pub addresses: BTreeMap<(Instr, u8, u64), Vec<(Address, u8)>>,
}

pub(in crate::equiv) struct Member {
    pub route: Route,
    pub name: String,
}

/// One scalar of a block, and where the second shader has it.
#[derive(Clone, Copy)]
struct Placement<'a> {
    member: &'a Member,
    address: Address,
    lines: [Option<u32>; 2],
    thread: u64,
}

/// The first element of a member that was seen, and the distance to the next along each array, where that is known.
struct Strides<'a> {
    origin: Placement<'a>,
    bytes: SmallVec<[Option<i64>; 4]>,
}

/// The first thing in one run that no layout explains.
pub(super) fn check_blocks(bodies: [&Body; 2], matching: &Matching, visits: [&Visits; 2]) -> Option<Counterexample> {
    let mut members = FxHashMap::<(u64, u64), Strides<'_>>::default();
    let mut owners = FxHashMap::<(u64, Address), Placement<'_>>::default();
    for &[first, second] in &matching.accesses {
        let lines = [bodies[0][first.value].line, bodies[1][second.value].line];
        // Variables of two types may share a binding.
        let block_type = block_type(bodies[0], first.value);
        let of_threads =
            visits[0].members.range((first.value, first.component, 0)..=(first.value, first.component, u64::MAX));
        for (&(.., thread), named) in of_threads {
            // An index outside an array leaves an access out.
            let addresses = visits[1].addresses.get(&(second.value, second.component, thread));
            let Some(addresses) = addresses.filter(|addresses| addresses.len() == named.len()) else { continue };
            for (member, &(address, size)) in named.iter().zip(addresses) {
                if member.route.indices.iter().any(|&index| index > MAX_INDEX) {
                    continue;
                }
                let (placement, block) =
                    (Placement { member, address, lines, thread }, fingerprint::of((member.route.root, block_type)));
                let strides = members.entry((block, member.route.member)).or_insert_with(|| Strides::new(placement));
                if let Some(expected) = strides.expect(placement).filter(|&expected| expected != address) {
                    return Some(
                        placement.fault(format!("has it at {address}, where its other accesses imply {expected}")),
                    );
                }
                for byte in 0..size.into() {
                    let byte = Address { offset: address.offset.wrapping_add(byte), ..address };
                    let owner = owners.entry((block, byte)).or_insert(placement).member;
                    if owner.route != member.route {
                        return Some(placement.fault(format!("has it at {address}, where it also has {}", owner.name)));
                    }
                }
            }
        }
    }
    None
}

fn block_type(body: &Body, access: Instr) -> u64 {
    let parent = |&pointer: &Value| body.sources(pointer).next().filter(|&it| body.op(it).deref().is_some());
    let root = std::iter::successors(parent(&access), parent).last();
    fingerprint::of(root.and_then(|root| body.op(root).deref()).map(|deref| &deref.ty))
}

impl<'a> Strides<'a> {
    fn new(origin: Placement<'a>) -> Self {
        Self { origin, bytes: SmallVec::from_elem(None, origin.member.route.indices.len()) }
    }

    /// Where `placement` should be, if that follows from the earlier ones. It may tell one more stride.
    fn expect(&mut self, placement: Placement<'_>) -> Option<Address> {
        let (origin, mut known, mut open) = (self.origin.address, 0i64, None);
        let steps = placement.member.route.indices.iter().zip(&self.origin.member.route.indices);
        for (array, steps) in steps.map(|(&to, &from)| to as i64 - from as i64).enumerate().filter(|&(_, it)| it != 0) {
            match self.bytes[array] {
                Some(stride) => known = known.wrapping_add(stride.wrapping_mul(steps)),
                None if open.is_none() => open = Some((array, steps)),
                None => return None,
            }
        }
        if let Some((array, steps)) = open {
            let rest = (placement.address.offset.wrapping_sub(origin.offset) as i64).wrapping_sub(known);
            self.bytes[array] = Some(rest.checked_div(steps)?);
            known = known.wrapping_add(rest - rest % steps);
        }
        Some(Address { offset: origin.offset.wrapping_add_signed(known), ..origin })
    }
}

impl Placement<'_> {
    fn fault(self, action: String) -> Counterexample {
        fault(self.member.name.clone(), self.thread, action, self.lines)
    }
}

fn fault(place: String, thread: u64, action: String, lines: [Option<u32>; 2]) -> Counterexample {
    let observations =
        [Observation { action: "uses it".into(), line: lines[0] }, Observation { action, line: lines[1] }];
    Counterexample { run: 1, thread, place, observations, others: 0, inputs: Vec::new() }
}

/// Two bindings whose descriptors are computed in the very same way.
pub(super) fn check_descriptors(first: &Shader, bodies: [&Body; 2], matching: &Matching) -> Option<Counterexample> {
    let computations = computations(bodies[1]);
    let mut bindings = FxHashMap::default();
    for &srcs in &matching.resources {
        let descriptor = bodies[1][srcs[1]].value;
        // Two samplers that are built into the pipeline may well be alike.
        let is_sampler = bodies[0][srcs[0]].role == Role::Tex(TexSource::sampler_deref);
        let Some(binding) = binding(first, bodies[0], srcs[0]).filter(|_| !is_sampler) else { continue };
        let other = *bindings.entry(computations[descriptor]).or_insert(binding);
        if other != binding && bodies[1].constant(descriptor).is_none() {
            let lines = [0, 1].map(|side| bodies[side][bodies[side].user(srcs[side])].line);
            return Some(fault(
                format!("binding {binding}"),
                0,
                format!("uses the descriptor of binding {other}"),
                lines,
            ));
        }
    }
    None
}

fn binding(shader: &Shader, body: &Body, resource: Src) -> Option<u32> {
    let mut value = resolve(body, Scalar { value: body[resource].value, component: 0 }).value;
    if let Some(var) = body.root_variable(value) {
        return shader.variables[var].declaration().ok()?.binding;
    }
    loop {
        match body.op(value).indices()?.binding().known() {
            Some(binding) => return Some(binding),
            None => value = body.sources(value).next()?,
        }
    }
}

/// For each value, a fingerprint that only values which are computed alike share.
fn computations(body: &Body) -> SecondaryMap<Value, u64> {
    let mut computations = SecondaryMap::<Value, u64>::new();
    for instr in body.instrs() {
        let is_function_of_sources = body.can_reorder(instr) && !matches!(body.op(instr), Op::Phi | Op::Undef);
        let sources: Vec<_> = body.srcs(instr).map(|src| (computations[body[src].value], body[src].role)).collect();
        let own = (!is_function_of_sources).then_some(instr);
        computations[instr] = fingerprint::of((body.op(instr), body.shape(instr), sources, own));
    }
    computations
}
