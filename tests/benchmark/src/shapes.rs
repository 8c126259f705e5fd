//! The shapes.

use std::collections::VecDeque;

use crate::Shape;
use crate::writer::{ONE, THREAD, Value, Writer, ZERO};

pub static SHAPES: &[Shape] = &[
    Shape { name: "uses", write: uses },
    Shape { name: "ifs", write: ifs },
    Shape { name: "loops", write: loops },
    Shape { name: "unrollable", write: unrollable },
    Shape { name: "nested", write: nested },
    Shape { name: "misplaced", write: misplaced },
    Shape { name: "exits", write: exits },
    Shape { name: "switch", write: switch },
    Shape { name: "crowded", write: crowded },
    Shape { name: "variables", write: variables },
    Shape { name: "calls", write: calls },
    Shape { name: "registers", write: registers },
    Shape { name: "vectors", write: vectors },
    Shape { name: "redundant", write: redundant },
];

/// Chains pieces until the function is full.
fn repeat(writer: &mut Writer, mut value: Value, mut piece: impl FnMut(&mut Writer, Value) -> Value) -> Value {
    while !writer.is_full() {
        value = piece(writer, value);
    }
    value
}

/// An `if` that may change `value`.
fn branch(writer: &mut Writer, value: Value, arm: impl FnOnce(&mut Writer) -> Value) -> Value {
    writer.open_if(value);
    let changed = arm(writer);
    let [then, otherwise] = writer.close_if();
    writer.phi("32", &[(then, changed), (otherwise, value)])
}

/// A loop that changes `value` on each of its `trips`.
fn counted(writer: &mut Writer, value: Value, trips: Value, body: impl FnOnce(&mut Writer, Value) -> Value) -> Value {
    let entry = writer.braces("loop {");
    let (counter, carried) = (writer.open_phi("32"), writer.open_phi("32"));
    let is_done = writer.define("1", format!("uge {}, {trips}", counter.value));
    writer.jump_if(is_done, "break");
    let changed = body(writer, carried.value);
    let next = writer.word(format!("iadd {}, {ONE}", counter.value));
    let latch = writer.braces("}");
    writer.close_phi(counter, &[(entry, ZERO), (latch, next)]);
    writer.close_phi(carried, &[(entry, value), (latch, changed)])
}

/// One block, in which every instruction reads the same value.
fn uses(writer: &mut Writer, input: Value) -> Value {
    repeat(writer, THREAD, |writer, value| {
        ["imul", "iadd", "ixor"].iter().fold(value, |value, op| writer.word(format!("{op} {value}, {input}")))
    })
}

/// Ifs in a row. Every other one is small enough to become a selection.
fn ifs(writer: &mut Writer, input: Value) -> Value {
    repeat(writer, input, |writer, value| {
        let value = branch(writer, value, |writer| writer.mix(value, 4));
        let value = writer.mix(value, 6);
        branch(writer, value, |writer| {
            writer.store(value);
            writer.mix(value, 12)
        })
    })
}

/// Loops in a row, each with an invariant instruction.
fn loops(writer: &mut Writer, input: Value) -> Value {
    repeat(writer, input, |writer, value| {
        counted(writer, value, THREAD, |writer, carried| {
            let invariant = writer.word(format!("imul {value}, {input}"));
            let sum = writer.word(format!("iadd {carried}, {invariant}"));
            writer.mix(sum, 12)
        })
    })
}

/// Loops in a row that go round twice.
fn unrollable(writer: &mut Writer, input: Value) -> Value {
    let two = writer.constant(2);
    repeat(writer, input, |writer, value| {
        let room = writer.room;
        let result = counted(writer, value, two, |writer, carried| writer.mix(carried, 12));
        // Unrolling makes two more copies, and cuts the last one short.
        writer.room -= 2 * (room - writer.room);
        result
    })
}

/// How deep to nest: a level for every 500 instructions, up to 1,000 levels.
fn depth(writer: &Writer) -> usize {
    writer.room.div_ceil(500).min(1_000)
}

/// Ifs and loops inside each other.
fn nested(writer: &mut Writer, input: Value) -> Value {
    fn level(writer: &mut Writer, value: Value, below: usize, share: usize) -> Value {
        let value = writer.mix(value, share);
        match below {
            0 => value,
            _ if below.is_multiple_of(2) => branch(writer, value, |writer| level(writer, value, below - 1, share)),
            _ => counted(writer, value, THREAD, |writer, value| level(writer, value, below - 1, share)),
        }
    }
    let depth = depth(writer);
    level(writer, input, depth, (writer.room / (depth + 1)).saturating_sub(5))
}

/// Half of it is invariant in the innermost of many loops, and half is needed only in the innermost of many ifs.
fn misplaced(writer: &mut Writer, input: Value) -> Value {
    fn in_loops(writer: &mut Writer, value: Value, below: usize, invariant: (Value, usize)) -> Value {
        if below > 0 {
            return counted(writer, value, THREAD, |writer, value| in_loops(writer, value, below - 1, invariant));
        }
        let invariant = writer.mix(invariant.0, invariant.1);
        writer.word(format!("imul {value}, {invariant}"))
    }
    fn in_ifs(writer: &mut Writer, value: Value, below: usize, needed: Value) -> Value {
        let value = writer.mix(value, 1);
        if below > 0 { branch(writer, value, |writer| in_ifs(writer, value, below - 1, needed)) } else { needed }
    }
    let depth = depth(writer);
    let half = writer.room / 2 - 6 * depth;
    let value = in_loops(writer, input, depth, (input, half));
    let steps = ["bitfield_reverse", "ineg"].iter().cycle().take(half);
    let needed = steps.fold(input, |value, op| writer.word(format!("{op} {value}")));
    in_ifs(writer, value, depth, needed)
}

/// One loop with many a `break` and `continue`, so that two phis have a source for each.
fn exits(writer: &mut Writer, input: Value) -> Value {
    let entry = writer.braces("loop {");
    let carried = writer.open_phi("32");
    let (mut breaks, mut continues) = (Vec::new(), vec![(entry, input)]);
    let last = repeat(writer, carried.value, |writer, mut value| {
        for (jump, edges) in [("break", &mut breaks), ("continue", &mut continues)] {
            value = writer.mix(value, 18);
            let leaves = writer.define("1", format!("ult {value}, {input}"));
            edges.push((writer.jump_if(leaves, jump), value));
        }
        value
    });
    continues.push((writer.braces("}"), last));
    writer.close_phi(carried, &continues);
    writer.phi("32", &breaks)
}

/// Each `switch` as a front end writes it: a loop that never goes round. Each case has two ways out.
fn switch(writer: &mut Writer, input: Value) -> Value {
    // With many more, the phi's line would be too long to be read.
    const MOST_BREAKS: usize = 12_000;
    repeat(writer, input, |writer, mut selector| {
        writer.braces("loop {");
        let mut breaks = Vec::new();
        while !writer.is_full() && breaks.len() < MOST_BREAKS {
            selector = writer.mix(selector, 3);
            writer.open_if(selector);
            let result = writer.mix(selector, 18);
            writer.open_if(result);
            for (result, braces) in [(result, "} else {"), (selector, "}")] {
                writer.instruction("break");
                breaks.push((writer.braces(braces), result));
            }
            writer.close_if();
        }
        writer.instruction("break");
        breaks.push((writer.braces("}"), selector));
        writer.phi("32", &breaks)
    })
}

/// Ifs in a row, through all of which more values are live than a GPU has registers.
fn crowded(writer: &mut Writer, input: Value) -> Value {
    const LIVE: usize = 300;
    let mut live = VecDeque::from([input]);
    (1..LIVE).for_each(|index| live.push_back(writer.mix(live[index - 1], 1)));
    writer.room = writer.room.saturating_sub(LIVE);
    let last = repeat(writer, input, |writer, value| {
        live.rotate_left(1);
        live[0] = branch(writer, live[0], |writer| {
            writer.store(value);
            writer.mix(value, 40)
        });
        live[0]
    });
    live.into_iter().fold(last, |total, value| writer.word(format!("isub {value}, {total}")))
}

/// Many variables that an `if` writes, and one array that is indexed dynamically throughout.
fn variables(writer: &mut Writer, input: Value) -> Value {
    let load = |writer: &mut Writer, pointer| writer.word(format!("@load_deref ({pointer}) (access=none)"));
    let store = |writer: &mut Writer, pointer, value| {
        writer.instruction(format!("@store_deref ({pointer}, {value}) (wrmask=x, access=none)"));
    };
    let array = writer.variable("uint[2]");
    let element = |writer: &mut Writer, value| {
        let index = writer.word(format!("iand {value}, {ONE}"));
        writer.word(format!("deref_array &(*{array})[{index}] (function_temp uint)"))
    };
    for index in [ZERO, ONE] {
        let pointer = element(writer, index);
        store(writer, pointer, input);
    }
    repeat(writer, input, |writer, value| {
        let variable = writer.variable("uint");
        store(writer, variable, THREAD);
        store(writer, variable, value);
        writer.open_if(value);
        let changed = writer.mix(value, 12);
        let (written, read) = (element(writer, value), element(writer, changed));
        store(writer, written, changed);
        let loaded = load(writer, read);
        store(writer, variable, loaded);
        writer.close_if();
        let (first, second) = (load(writer, variable), load(writer, variable));
        let product = writer.word(format!("imul {first}, {second}"));
        writer.mix(product, 6)
    })
}

/// Many calls of a function that may return early.
fn calls(writer: &mut Writer, input: Value) -> Value {
    const CALLEE_SIZE: usize = 24;
    let mut callee = Writer::new(CALLEE_SIZE);
    let parameter = callee.word("@load_param () (param_idx=0)");
    let leaves = callee.define("1", format!("ult {parameter}, {THREAD}"));
    callee.jump_if(leaves, "return");
    let result = callee.mix(parameter, callee.room - 1);
    callee.store(result);
    writer.callees = callee.into_function("callee", 1);
    repeat(writer, input, |writer, value| {
        writer.instruction(format!("call callee {value}"));
        writer.room -= CALLEE_SIZE;
        writer.mix(value, 6)
    })
}

/// Many registers that an `if` writes, and one that is written throughout. Some accesses are not trivial.
fn registers(writer: &mut Writer, input: Value) -> Value {
    let declare = |writer: &mut Writer| {
        writer.word("@decl_reg () (num_components=1, num_array_elems=0, bit_size=32, divergent=1)")
    };
    let load = |writer: &mut Writer, register| {
        writer.word(format!("@load_reg ({register}) (base=0, legacy_fabs=0, legacy_fneg=0)"))
    };
    let store = |writer: &mut Writer, register, value| {
        writer.instruction(format!("@store_reg ({value}, {register}) (base=0, wrmask=x, legacy_fsat=0)"));
    };
    const PIECE_SIZE: usize = 24;
    let registers: Vec<Value> = (0..writer.room / PIECE_SIZE).map(|_| declare(writer)).collect();
    let total = declare(writer);
    store(writer, total, input);
    registers.into_iter().fold(input, |value, register| {
        store(writer, register, value);
        writer.open_if(value);
        let changed = writer.mix(value, PIECE_SIZE - 8);
        store(writer, register, changed);
        writer.close_if();
        let (merged, earlier) = (load(writer, register), load(writer, total));
        store(writer, total, merged);
        writer.word(format!("iadd {merged}, {earlier}"))
    })
}

/// Vector arithmetic, copies, dot products and phis.
fn vectors(writer: &mut Writer, input: Value) -> Value {
    repeat(writer, input, |writer, value| {
        let other = writer.mix(value, 6);
        let pair = writer.define("32x2", format!("vec2 {value}, {other}"));
        let floats = writer.define("32x2", format!("u2f32 {pair}"));
        writer.open_if(other);
        let swapped = writer.define("32x2", format!("mov {floats}.yx"));
        let negated = writer.define("32x2", format!("fneg {swapped}"));
        let difference = writer.define("32x2", format!("fadd {floats}, {negated}"));
        writer.store(other);
        let [then, otherwise] = writer.close_if();
        let merged = writer.phi("32x2", &[(then, difference), (otherwise, floats)]);
        writer.word(format!("fdot2 {merged}, {floats}"))
    })
}

/// What a front end leaves for the optimizations: twins, identities, constant and undefined operands, constant
/// branches, and continue constructs. A third of it or so remains.
fn redundant(writer: &mut Writer, input: Value) -> Value {
    repeat(writer, input, |writer, value| {
        let twins = [writer.mix(value, 3), writer.mix(value, 3)];
        let zero = writer.word(format!("isub {ONE}, {ONE}"));
        let same = writer.word(format!("iadd {}, {zero}", twins[0]));
        let product = writer.word(format!("imul {same}, {}", twins[1]));
        let (undefined, always) = (writer.word("undefined"), writer.define("1", "load_const (true)"));
        writer.braces(&format!("if {always} {{"));
        let chosen = writer.word(format!("bcsel {always}, {product}, {undefined}"));
        let [then, otherwise] = writer.close_if();
        let value = writer.phi("32", &[(then, chosen), (otherwise, value)]);

        let entry = writer.braces("loop {");
        let (carried, unchanged) = (writer.open_phi("32"), writer.open_phi("32"));
        let is_done = writer.define("1", format!("uge {}, {}", carried.value, unchanged.value));
        writer.jump_if(is_done, "break");
        writer.braces("} continue {");
        let next = writer.word(format!("iadd {}, {ONE}", carried.value));
        let latch = writer.braces("}");
        writer.close_phi(unchanged, &[(entry, THREAD), (latch, THREAD)]);
        writer.close_phi(carried, &[(entry, value), (latch, next)])
    })
}
