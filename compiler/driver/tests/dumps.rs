//! Runs what Mesa 26.2, or once 25.0, made of the GLSL in `fixtures`. Each log is cut to the NIR, `p_startpgm` and the constant data.

use expect_test::expect;
use nir_backend::Target;
use nir_driver::Options;
use nir_eval::Dispatch;
use nir_ir::Source;

const PUSH: u32 = Dispatch::PUSH_CONSTANTS;
const OUTPUT: u32 = 1;

/// A word of an input buffer.
fn word(buffer: u32, index: u32) -> u32 {
    (index ^ buffer.wrapping_mul(77)).wrapping_mul(2_654_435_761) >> 20
}

#[derive(Clone)]
struct Case {
    log: String,
    target: &'static dyn Target,
    dispatch: Dispatch,
    inlined: Option<&'static [u32]>,
}

fn case(name: &str, groups: [u32; 3], inputs: &[u32]) -> Case {
    let log = std::fs::read_to_string(format!("{}/tests/fixtures/{name}.log", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut dispatch = Dispatch { groups, buffers: [(OUTPUT, vec![0; 2048])].into() };
    for &buffer in inputs {
        let words = if buffer == PUSH { 32 } else { 256 };
        dispatch.buffers.insert(buffer, (0..words).flat_map(|index| word(buffer, index).to_le_bytes()).collect());
    }
    let target: &dyn Target = if name.ends_with("asahi") { &nir_agx::G13 } else { &nir_amd::Gfx1030 };
    Case { log, target, dispatch, inlined: None }
}

impl Case {
    fn edited(self, old: &str, new: &str) -> Self {
        assert!(self.log.contains(old), "{old}");
        Self { log: self.log.replace(old, new), ..self }
    }

    /// The output's words and the assumptions, or the refusal.
    fn run(&self, target: Option<&dyn Target>) -> Result<(Vec<u32>, Vec<String>), String> {
        let (nir, rest) = self.log.split_once("After RA").unwrap_or((&self.log, ""));
        let mut options = Options::default();
        (options.target, options.log, options.inlined_push_constants) = (target, rest, self.inlined);
        let (mut dispatch, mut assumptions) = (self.dispatch.clone(), Vec::new());
        nir_driver::run(Source::parse(nir).unwrap().shader(), options, &mut dispatch, &mut assumptions)
            .map_err(|error| error.message)?;
        assert!(dispatch.buffers.keys().eq(self.dispatch.buffers.keys()));
        let words = dispatch.buffers[&OUTPUT].chunks(4).map(|bytes| u32::from_le_bytes(bytes.try_into().unwrap()));
        Ok((words.collect(), assumptions))
    }

    /// Checks the first `count` words of the output, interpreted and emulated. Gives the assumptions.
    #[track_caller]
    fn gives(&self, count: u32, expected: impl Fn(u32) -> u32) -> String {
        let (words, assumptions) = self.run(None).unwrap();
        assert_eq!(words[..count as usize], (0..count).map(expected).collect::<Vec<_>>());
        assert_eq!(self.run(Some(self.target)).unwrap().0, words);
        assumptions.join("; ")
    }

    fn refusal(&self) -> String {
        assert!(self.run(Some(self.target)).is_err());
        self.run(None).unwrap_err() + "\n"
    }
}

#[test]
fn ids_and_counts_in_three_dimensions() {
    let expected = |index: u32| {
        let (group, local) = (index / 24, index % 24);
        let [x, y, z] = [group % 3 * 4 + local % 4, group / 3 % 2 * 3 + local / 4 % 3, group / 6 * 2 + local / 12];
        x | y << 4 | z << 8 | 3 << 12 | 2 << 16 | 2 << 20
    };
    for gpu in ["navi21", "navi31", "gfx1201", "asahi"] {
        let whole = case(&format!("ids.{gpu}"), [3, 2, 2], &[0]);
        assert_eq!(whole.gives(288, expected), "");
        if gpu != "asahi" {
            whole.edited("p_startpgm", "").gives(288, expected);
        }
    }
}

#[test]
fn subgroup_ids_and_counts() {
    for gpu in ["navi21", "gfx1201", "navi21-25.0"] {
        case(&format!("subgroup.{gpu}"), [2, 1, 1], &[0]).gives(384, |index| index % 192 + 192_000);
    }
}

#[test]
fn subgroups_are_not_counted_in_narrower_waves_than_were_promised() {
    let narrow = case("subgroup.navi21", [2, 1, 1], &[0])
        .edited("max_subgroup_size: 64\nmin_subgroup_size: 64", "max_subgroup_size: 32\nmin_subgroup_size: 32");
    assert!(narrow.refusal().contains("was told that they have 64 lanes, but its waves have 32"));
    assert!(narrow.edited("api_subgroup_size: 64", "api_subgroup_size: 32").run(None).is_ok());
}

#[test]
fn push_constants_in_memory_and_in_registers() {
    for gpu in ["navi21", "gfx1201", "asahi"] {
        let mixed = Case { inlined: Some(&[8]), ..case(&format!("push.{gpu}"), [2, 1, 1], &[0, PUSH]) };
        mixed.gives(128, |index| word(PUSH, 4 + word(0, index / 64) % 20) * word(PUSH, 2) + 2);
    }
    case("all-inlined.navi31", [2, 1, 1], &[0, PUSH])
        .gives(128, |index| word(0, index) * word(PUSH, 0) + word(PUSH, 1));
}

#[test]
fn sets_arrays_and_gaps() {
    for gpu in ["navi31", "asahi"] {
        case(&format!("sets.{gpu}"), [2, 1, 1], &[0, 1000, 1001, 2000])
            .gives(128, |index| word(0, index) + 3 * word(1000, index) + word(1001, 9) + 7 * word(2000, index));
    }
    let element = |index: u32| 2 + index % 2 * Dispatch::BUFFERS_PER_ELEMENT;
    case("array.navi21", [2, 1, 1], &[0, 2, element(1), 3]).gives(128, |index| {
        word(element(index / 64), index) + 5 * word(element(index), 3) + word(3, index) + word(0, index)
    });
    let assumed = case("gaps.asahi", [2, 1, 1], &[3, 5]).gives(128, |index| 7 * word(5, index) + word(3, index));
    assert_eq!(assumed, "the layout of set 0 has only the bindings 1, 3, 5");
}

#[test]
fn an_address_is_followed_through_copies() {
    let whole = case("lone-id.navi31", [1, 3, 1], &[0]);
    let line = whole.log.lines().find(|line| line.contains("pack_64_2x32_split")).unwrap();
    let pointer = line.split(['%', ',']).nth(2).unwrap();
    let packed = line.replace(&format!("%{pointer},"), "%901,");
    let through = |middle: &str| whole.clone().edited(line, &format!("{middle}\n{packed}"));
    through(&format!("32x2 %900 = vec2 %0, %{pointer}\n32 %901 = mov %900.y"))
        .gives(24, |index| word(0, index) + index);
    assert!(through(&format!("32 %901 = iadd %0, %{pointer}")).refusal().contains("is not just an argument"));
}

#[test]
fn constant_data_comes_from_the_log() {
    case("table.navi21", [2, 1, 1], &[0])
        .gives(128, |index| (word(0, index) % 40).wrapping_mul(2_654_435_761).wrapping_add(word(0, index) % 37 * 771));
}

#[test]
fn the_dispatch_tells_a_lone_y_from_a_lone_z() {
    let assumed = case("lone-id.navi31", [1, 3, 1], &[0]).gives(24, |index| word(0, index) + index);
    assert_eq!(assumed, "argument 1 is the workgroup's y, along which the dispatch extends");
}

#[test]
fn a_robust_load_past_the_end_reads_zeros() {
    let mut robust = case("robust.asahi", [1, 2, 1], &[0]);
    robust.dispatch.buffers.insert(0, vec![1; 8]);
    robust.gives(64, |index| if index < 2 { 0x0101_0103 } else { 2 });
}

#[test]
fn asahis_bit_fields_may_pass_the_end_of_the_word() {
    let log = "shader: MESA_SHADER_COMPUTE\nworkgroup_size: 4, 1, 1\nimpl main {\nblock b0:
        32 %0 = @load_local_invocation_index\n32 %1 = load_const (0x00000001)\n32 %2 = load_const (0x00000002)
        32 %3 = load_const (0x0000001d)\n32 %4 = load_const (0xc0000000)\n32 %5 = imadshl_agx %0, %1, %3, %1
        32 %6 = isub %5, %3\n32 %7 = ubitfield_extract %4, %6, %2\n32 %8 = ishl %0, %2
        @store_ssbo (%7, %1, %8) (wrmask=x, access=none, align_mul=4, align_offset=0)\n}\n";
    Case { log: log.into(), ..case("ids.asahi", [1; 3], &[]) }.gives(4, |index| [2, 3, 1, 0][index as usize]);
}

#[test]
fn what_is_missing_or_open_is_refused() {
    let groups = [2, 1, 1];
    let mut short = case("push.asahi", groups, &[0]);
    short.dispatch.buffers.insert(PUSH, vec![0; 8]);
    let cases = [
        case("all-inlined.navi31", groups, &[0]),
        short,
        case("push.navi21", groups, &[0, PUSH]),
        case("table.navi21", groups, &[0]).edited("constant data", ""),
        case("table.navi21", groups, &[0]).edited("[000064]", ""),
        case("lone-id.navi31", [1, 2, 2], &[0]),
        case("sets.navi31", groups, &[0, 2000]),
        case("sets.navi31", groups, &[0])
            .edited("base=2, arg_upper_bound_u32_amd=0, arg_num_lsb_zero=2", "base=2, arg_num_lsb_zero=0"),
        case("array.navi21", groups, &[0, 2, 3]),
        case("sets.asahi", groups, &[0]),
        case("ids.navi21", groups, &[0]).edited("=65535", "=9"),
        case("ids.navi21", groups, &[0]).edited("base=1,", "base=1o,"),
        case("ids.asahi", groups, &[0]).edited("0x00000009", "0x00000060"),
        case("ids.asahi", groups, &[0]).edited("io_lowered", "first_ubo_is_default_ubo"),
    ];
    expect![[r#"
        push constants come from the application, and this run has none. Pass them with `--buffer push=FILE` or `--buffer push=words:1,2,...`
        push constants come from the application, and this run has only 8 of their 96 bytes. Pass them with `--buffer push=FILE` or `--buffer push=words:1,2,...`
        argument 3 is a word of the push constants, and the text doesn't say which words RADV passes in registers. Give their byte offsets with `--inlined-push`: those of the words that the shader reads at a constant offset, or the lowest 8 of them
        `load_constant` reads constant data, which NIR's text never holds, and no `/* constant data */` follows the shader. Run the driver's whole log, or pass the bytes with `--buffer constants=FILE`
        `load_constant` reads constant data, which NIR's text never holds, and the log has only 64 of its 236 bytes. Run the driver's whole log, or pass the bytes with `--buffer constants=FILE`
        argument 1 may be the workgroup's y or the workgroup's z, and the text doesn't say which. Only a dispatch that extends along just one of them can run
        the shader reads 3 descriptor sets, and the run has buffers of 2. The text doesn't number the sets, so give buffers of just those that it reads: a buffer's number is its binding plus 1000 times its set
        argument 2 points to driver state such as the dynamic descriptors, whose bindings the text doesn't give
        the shader needs buffer 4, but none was given
        the shader needs buffer 1001, but none was given
        the arguments that the shader reads fit no list that RADV declares for a compute shader
        `load_scalar_arg_amd` has `base=1o`, which is not understood
        this reads byte 768 of Asahi's root table. A run fills in only the workgroup counts and the push constants, where Mesa 26.2 has them, and not the dynamic descriptors
        this is an OpenGL driver's NIR, and only the ABI of Asahi's Vulkan driver is known
    "#]].assert_eq(&cases.map(|case| case.refusal()).concat());
}

/// It is the first copy of a pass log, from Mesa 26.0.
#[test]
fn a_shader_straight_from_spirv_runs_by_the_assumed_layout() {
    let mut case = case("blocks.early", [2, 1, 1], &[PUSH, 0, 1000, 1_001_000]);
    let expected = |id: u32| {
        let sum = word(PUSH, 0) + 3 * word(PUSH, 1) + word(1_001_000, 0) + word(0, 4 * (id & 3));
        let pair = |offset| word(1000 + id / 8 * 1_000_000, 2 + 4 * id + offset);
        sum + 5 * pair(0) + 7 * pair(3) + (1024 - 8) / 16
    };
    expect!["`Push` has std430 layout, with just `first` at 0, `second` at 4; `Pair` has std430 layout, with just `low` at 0, `high` at 8; `In` has std430 layout, with just `count` at 0, `pairs` at 8; `Table` has std140 layout, with just `rows` at 0; `Out` has std430 layout, with just `dst` at 0"].assert_eq(&case.gives(16, expected));
    case.target = &nir_agx::G13;
    case.gives(16, expected);
}
