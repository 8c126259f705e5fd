//! What each opcode does, unless its role says it: `opcodes => predicate;`.
//!
//! `{s}` stands for the type of the first source, `{as}` for that with an article, and `{ar}` for the result's.

use super::Opcode::{self, *};

macro_rules! phrases {
    ($($($opcode:ident)+ => $phrase:literal;)*) => {
        pub(super) fn phrase(opcode: Opcode) -> Option<&'static str> {
            match opcode {
                $($($opcode)|+ => Some($phrase),)*
                _ => None,
            }
        }
    };
}

phrases! {
    s_add_u32 => "adds two unsigned integers, and sets SCC to the carry";
    s_sub_u32 => "subtracts an unsigned integer from another, and sets SCC to the borrow";
    s_add_i32 => "adds two signed integers, and sets SCC on overflow";
    s_sub_i32 => "subtracts a signed integer from another, and sets SCC on overflow";
    s_addc_u32 => "adds two integers and the carry in SCC, and sets SCC to the new carry";
    s_subb_u32 => "subtracts an integer and the borrow in SCC from another, and sets SCC to the new borrow";
    s_addk_i32 => "adds a constant to a register, and sets SCC on overflow";
    s_mulk_i32 => "multiplies a register by a constant";
    s_movk_i32 => "sets a register to a sign-extended 16-bit constant";
    s_cmovk_i32 s_cmov_b32 s_cmov_b64 => "copies its source if SCC is set";
    s_cselect_b32 s_cselect_b64 => "picks the first source if SCC is set, and otherwise the second";
    s_lshl1_add_u32 s_lshl2_add_u32 s_lshl3_add_u32 s_lshl4_add_u32
        => "shifts left by the number in its name and adds, and sets SCC to the carry";
    s_add_nc_u64 v_add_f32 v_add_nc_u32 v_add_f16 v_add_f64 v_add_nc_u16 v_add_nc_i16 v_add_nc_i32 => "adds two {s}s";
    s_sub_nc_u64 v_sub_f32 v_sub_nc_u32 v_sub_f16 v_sub_nc_u16 v_sub_nc_i16 v_sub_nc_i32
        => "subtracts the second {s} from the first";
    v_subrev_f32 v_subrev_nc_u32 v_subrev_f16 => "subtracts the first {s} from the second";
    s_mul_i32 s_mul_u64 v_mul_f32 v_mul_f16 v_mul_f64 v_mul_lo_u32 v_mul_lo_u16 => "multiplies two {s}s";
    s_mul_hi_u32 s_mul_hi_i32 v_mul_hi_u32 v_mul_hi_i32 => "gives the high half of the product of two {s}s";
    s_min_i32 s_min_u32 v_min_f32 v_min_i32 v_min_u32 v_min_f16 v_min_f64 v_min_u16 v_min_i16
        => "gives the lesser of two {s}s";
    s_max_i32 s_max_u32 v_max_f32 v_max_i32 v_max_u32 v_max_f16 v_max_f64 v_max_u16 v_max_i16
        => "gives the greater of two {s}s";
    v_minimum3_f32 v_minimum3_f16 v_minimum_f64 v_minimum_f32 v_minimum_f16
        => "gives the least of its {s}s, or NaN if any is";
    v_maximum3_f32 v_maximum3_f16 v_maximum_f64 v_maximum_f32 v_maximum_f16
        => "gives the greatest of its {s}s, or NaN if any is";
    v_min3_f32 v_min3_i32 v_min3_u32 v_min3_f16 v_min3_i16 v_min3_u16 => "gives the least of three {s}s";
    v_max3_f32 v_max3_i32 v_max3_u32 v_max3_f16 v_max3_i16 v_max3_u16 => "gives the greatest of three {s}s";
    v_med3_f32 v_med3_i32 v_med3_u32 v_med3_f16 v_med3_i16 v_med3_u16 => "gives the median of three {s}s";
    v_minmax_f32 v_minmax_f16 v_minmax_u32 v_minmax_i32 v_minimummaximum_f32 v_minimummaximum_f16
        => "takes the lesser of two {s}s, then the greater of that and a third";
    v_maxmin_f32 v_maxmin_f16 v_maxmin_u32 v_maxmin_i32 v_maximumminimum_f32 v_maximumminimum_f16
        => "takes the greater of two {s}s, then the lesser of that and a third";
    s_and_b32 s_and_b64 v_and_b32 v_and_b16 => "gives the bitwise AND of two {s}s";
    s_or_b32 s_or_b64 v_or_b32 v_or_b16 => "gives the bitwise OR of two {s}s";
    s_xor_b32 s_xor_b64 v_xor_b32 v_xor_b16 => "gives the bitwise XOR of two {s}s";
    s_andn2_b32 s_andn2_b64 => "clears the bits of the first {s} that the second has set";
    s_orn2_b32 s_orn2_b64 => "gives the bitwise OR of {as} and the inverse of another";
    s_nand_b32 s_nand_b64 => "gives the inverse of the bitwise AND of two {s}s";
    s_nor_b32 s_nor_b64 => "gives the inverse of the bitwise OR of two {s}s";
    s_xnor_b32 s_xnor_b64 v_xnor_b32 => "gives the inverse of the bitwise XOR of two {s}s";
    s_not_b32 s_not_b64 v_not_b32 v_not_b16 => "inverts each bit of {as}";
    s_lshl_b32 s_lshl_b64 => "shifts {as} left";
    s_lshr_b32 s_lshr_b64 => "shifts {as} right, filling with zeros";
    s_ashr_i32 s_ashr_i64 => "shifts {as} right, keeping its sign";
    v_lshlrev_b32 v_lshlrev_b64 v_lshlrev_b16 => "shifts the second source left by the first";
    v_lshrrev_b32 v_lshrrev_b64 v_lshrrev_b16 => "shifts the second source right by the first, filling with zeros";
    v_ashrrev_i32 v_ashrrev_i64 v_ashrrev_i16 => "shifts the second source right by the first, keeping its sign";
    s_bfm_b32 s_bfm_b64 v_bfm_b32 => "makes a mask from a width and an offset";
    s_bfe_u32 s_bfe_i32 s_bfe_u64 s_bfe_i64
        => "extracts a bit field of {as}, with the offset and the width in the halves of the second source";
    v_bfe_u32 v_bfe_i32 => "extracts a bit field of {as}, given an offset and a width";
    s_absdiff_i32 => "gives the absolute difference of two {s}s";
    s_abs_i32 => "gives the absolute value of {as}";
    s_pack_ll_b32_b16 s_pack_lh_b32_b16 s_pack_hh_b32_b16 s_pack_hl_b32_b16
        => "packs a half of each source, low or high as its name says, into one word";
    s_mov_b32 s_mov_b64 v_mov_b32 v_mov_b16 => "copies {as}";
    s_movrels_b32 s_movrels_b64 s_movreld_b32 s_movreld_b64 v_movreld_b32 v_movrels_b32 v_movrelsd_b32
        => "copies between registers, with `m0` added to a register's number";
    s_wqm_b32 s_wqm_b64 => "sets all four bits of each quad that has any set, for whole-quad mode";
    s_quadmask_b32 s_quadmask_b64 => "gives a bit for each quad that has any bit set";
    s_brev_b32 s_brev_b64 v_bfrev_b32 => "reverses the bits of {as}";
    s_bcnt1_i32_b32 s_bcnt1_i32_b64 => "counts the set bits of {as}";
    s_bcnt0_i32_b32 s_bcnt0_i32_b64 => "counts the clear bits of {as}";
    s_ff1_i32_b32 s_ff1_i32_b64 v_ffbl_b32 => "gives the position of the lowest set bit, or -1";
    s_ff0_i32_b32 s_ff0_i32_b64 => "gives the position of the lowest clear bit, or -1";
    s_flbit_i32_b32 s_flbit_i32_b64 v_ffbh_u32 => "counts the leading zeros, or gives -1 for zero";
    s_flbit_i32 s_flbit_i32_i64 v_ffbh_i32 => "counts the leading bits that equal the sign, or gives -1 if all do";
    s_sext_i32_i8 s_sext_i32_i16 v_cvt_i32_i16 => "sign-extends {as}";
    v_cvt_u32_u16 => "zero-extends {as}";
    s_bitset0_b32 s_bitset0_b64 => "clears one bit of a register";
    s_bitset1_b32 s_bitset1_b64 => "sets one bit of a register";
    s_bitcmp0_b32 s_bitcmp0_b64 => "sets SCC to whether a bit is clear";
    s_bitcmp1_b32 s_bitcmp1_b64 => "sets SCC to whether a bit is set";
    s_bitreplicate_b64_b32 => "doubles each bit of a word";
    s_and_saveexec_b64 s_and_saveexec_b32 => "saves exec, and keeps only the lanes of its source active";
    s_or_saveexec_b64 s_or_saveexec_b32 => "saves exec, and turns on the lanes of its source";
    s_andn1_saveexec_b64 s_andn1_saveexec_b32 => "saves exec, and turns off the lanes of its source";
    s_andn2_saveexec_b64 s_andn2_saveexec_b32
        => "saves exec, and makes active only the lanes of its source that were not";
    s_xor_saveexec_b64 s_orn2_saveexec_b64 s_nand_saveexec_b64 s_nor_saveexec_b64 s_xnor_saveexec_b64
    s_orn1_saveexec_b64 s_xor_saveexec_b32 s_orn2_saveexec_b32 s_nand_saveexec_b32 s_nor_saveexec_b32
    s_xnor_saveexec_b32 s_orn1_saveexec_b32
        => "saves exec, and combines it with its source by the operation in its name";
    s_andn1_wrexec_b64 s_andn1_wrexec_b32 => "turns off the lanes of its source, and gives the new exec";
    s_andn2_wrexec_b64 s_andn2_wrexec_b32
        => "makes active only the lanes of its source that were not, and gives the new exec";
    s_getpc_b64 => "gives the address of the next instruction";
    s_setpc_b64 => "jumps to an address";
    s_call_b64 s_swappc_b64 => "calls a function, and gives the return address";
    s_getreg_b32 => "reads bits of a hardware register";
    s_setreg_b32 s_setreg_imm32_b32 => "sets bits of a hardware register";
    s_version => "marks the code's version for tools";
    s_nop => "idles for one cycle more than its operand says";
    v_nop => "does nothing but take a turn of the vector ALU";
    s_endpgm => "ends the wave";
    s_code_end => "marks the end of the code, and never runs";
    s_branch => "jumps";
    s_cbranch_scc0 => "jumps if SCC is clear";
    s_cbranch_scc1 => "jumps if SCC is set";
    s_cbranch_vccz => "jumps if `vcc` is zero";
    s_cbranch_vccnz => "jumps if `vcc` is not zero";
    s_cbranch_execz => "jumps if no lane is active";
    s_cbranch_execnz => "jumps if any lane is active";
    s_barrier => "waits until every wave of the workgroup has reached a barrier";
    s_barrier_signal => "tells the workgroup that this wave has reached a barrier";
    s_barrier_wait => "waits until every wave of the workgroup has signalled a barrier";
    s_waitcnt => "waits until no more than the given numbers of operations are in flight";
    s_waitcnt_vmcnt s_wait_loadcnt => "waits until no more than so many vector memory loads are in flight";
    s_waitcnt_vscnt s_wait_storecnt => "waits until no more than so many vector memory stores are in flight";
    s_waitcnt_expcnt s_wait_expcnt => "waits until no more than so many exports and attribute loads are in flight";
    s_waitcnt_lgkmcnt => "waits until no more than so many data share accesses and scalar loads are in flight";
    s_wait_dscnt => "waits until no more than so many data share accesses are in flight";
    s_wait_kmcnt => "waits until no more than so many scalar loads and messages are in flight";
    s_wait_samplecnt => "waits until no more than so many texture samples are in flight";
    s_wait_bvhcnt => "waits until no more than so many ray intersections are in flight";
    s_wait_loadcnt_dscnt => "waits for vector memory loads and data share accesses, down to a count of each";
    s_wait_storecnt_dscnt => "waits for vector memory stores and data share accesses, down to a count of each";
    s_wait_idle => "waits until nothing of this wave is in flight";
    s_wait_event => "waits for an event, such as the wave's turn among overlapping fragments";
    s_waitcnt_depctr => "waits for earlier instructions to read or write their registers, which avoids a hazard";
    s_delay_alu => "hints at which recent results the next instructions need, so that other waves run meanwhile";
    s_clause => "keeps the following memory instructions together, one more than its operand says";
    s_setprio => "sets the wave's priority";
    s_sleep => "puts the wave to sleep for a while";
    s_wakeup => "wakes the workgroup's sleeping waves";
    s_sethalt => "halts or resumes the wave";
    s_trap => "enters the trap handler";
    s_sendmsg s_sendmsghalt => "sends a message to fixed-function hardware, with `m0` as its data";
    s_sendmsg_rtn_b32 s_sendmsg_rtn_b64 => "asks fixed-function hardware for a value, such as the time";
    s_memtime s_memrealtime => "reads a clock";
    s_ttracedata s_ttracedata_imm => "sends a value to the thread trace";
    s_inst_prefetch => "sets how far ahead instructions are fetched";
    s_round_mode => "sets how floats are rounded";
    s_denorm_mode => "sets whether denormal floats are flushed to zero";
    s_icache_inv s_gl1_inv s_dcache_inv buffer_gl0_inv buffer_gl1_inv global_inv
        => "invalidates a cache, so that later loads see what others wrote";
    global_wb global_wbinv => "writes a cache back, so that others see earlier stores";
    s_cvt_hi_f32_f16 => "converts the 16-bit float in a register's high half to 32 bits";
    v_readfirstlane_b32 => "copies the first active lane's value to a scalar register";
    v_readlane_b32 => "copies one lane's value to a scalar register";
    v_writelane_b32 => "sets one lane of a vector register, active or not";
    v_swap_b32 v_swap_b16 => "exchanges two {s}s";
    v_permlane16_b32 v_permlane16_var_b32 => "gives each lane the value of a chosen lane of its own row of 16";
    v_permlanex16_b32 v_permlanex16_var_b32
        => "gives each lane the value of a chosen lane of the neighbouring row of 16";
    v_permlane64_b32 => "exchanges the values of the two halves of a wave of 64";
    v_cvt_f32_ubyte0 v_cvt_f32_ubyte1 v_cvt_f32_ubyte2 v_cvt_f32_ubyte3 => "converts one byte of a word to a float";
    v_cvt_flr_i32_f32 => "converts a float to an integer, rounding down";
    v_cvt_rpi_i32_f32 => "converts a float to the nearest integer, rounding ties up";
    v_cvt_off_f32_i4 => "converts a signed 4-bit count of sixteenths to a float";
    v_cvt_f32_fp8 v_cvt_f32_bf8 v_cvt_pk_f32_fp8 v_cvt_pk_f32_bf8 => "converts 8-bit floats to 32 bits";
    v_cvt_pk_fp8_f32 v_cvt_pk_bf8_f32 => "converts two floats to 8-bit floats";
    v_cvt_norm_i16_f16 v_cvt_norm_u16_f16 => "converts {as} to a normalized 16-bit integer";
    v_cvt_pkrtz_f16_f32 => "converts two floats to 16 bits, rounding toward zero, and packs them";
    v_cvt_pknorm_i16_f16 v_cvt_pknorm_u16_f16 v_cvt_pknorm_i16_f32 v_cvt_pknorm_u16_f32
        => "converts two {s}s to normalized 16-bit integers, and packs them";
    v_cvt_pk_u8_f32 => "converts a float to a byte, and puts it into a word";
    v_cvt_pk_u16_u32 v_cvt_pk_i16_i32 v_cvt_pk_i16_f32 v_cvt_pk_u16_f32
        => "converts two {s}s to 16-bit integers with saturation, and packs them";
    v_sat_pk_u8_i16 => "saturates two signed 16-bit integers to bytes, and packs them";
    v_cvt_i32_f64 v_cvt_f64_i32 v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_u32_f32 v_cvt_i32_f32 v_cvt_f16_f32 v_cvt_f32_f16
    v_cvt_f32_f64 v_cvt_f64_f32 v_cvt_u32_f64 v_cvt_f64_u32 v_cvt_f16_u16 v_cvt_f16_i16 v_cvt_u16_f16 v_cvt_i16_f16
        => "converts {as} to {ar}";
    v_trunc_f64 v_trunc_f32 v_trunc_f16 => "rounds {as} toward zero";
    v_ceil_f64 v_ceil_f32 v_ceil_f16 => "rounds {as} up";
    v_floor_f64 v_floor_f32 v_floor_f16 => "rounds {as} down";
    v_rndne_f64 v_rndne_f32 v_rndne_f16 => "rounds {as} to the nearest integer, with ties to even";
    v_fract_f32 v_fract_f64 v_fract_f16 => "gives the fractional part of {as}";
    v_exp_f32 v_exp_f16 => "raises 2 to the power of {as}";
    v_log_f32 v_log_f16 => "gives the base-2 logarithm of {as}";
    v_rcp_f32 v_rcp_iflag_f32 v_rcp_f64 v_rcp_f16 => "approximates the reciprocal of {as}";
    v_rsq_f32 v_rsq_f64 v_rsq_f16 => "approximates the reciprocal square root of {as}";
    v_sqrt_f32 v_sqrt_f64 v_sqrt_f16 => "approximates the square root of {as}";
    v_sin_f32 v_sin_f16 => "gives the sine of an angle in whole turns";
    v_cos_f32 v_cos_f16 => "gives the cosine of an angle in whole turns";
    v_frexp_exp_i32_f64 v_frexp_exp_i32_f32 v_frexp_exp_i16_f16 => "gives the exponent of {as}";
    v_frexp_mant_f64 v_frexp_mant_f32 v_frexp_mant_f16 => "gives the mantissa of {as}";
    v_ldexp_f16 v_ldexp_f64 v_ldexp_f32 => "multiplies {as} by a power of 2";
    v_div_fixup_f32 v_div_fixup_f64 v_div_scale_f32 v_div_scale_f64 v_div_fmas_f32 v_div_fmas_f64 v_div_fixup_f16
        => "does one step of an exact division of {s}s";
    v_trig_preop_f64 => "gives a piece of 2/π, to reduce a large angle";
    v_cndmask_b32 v_cndmask_b16 => "picks the second source in the lanes of a mask, and the first in the others";
    v_mul_legacy_f32 => "multiplies two floats, where zero times anything is zero";
    v_fmac_legacy_f32 v_fma_legacy_f32 => "multiplies two floats, where zero times anything is zero, and adds a third";
    v_mul_i32_i24 v_mul_u32_u24 => "multiplies two 24-bit integers";
    v_mul_hi_i32_i24 v_mul_hi_u32_u24 => "gives the high word of the product of two 24-bit integers";
    v_mad_i32_i24 v_mad_u32_u24 => "multiplies two 24-bit integers and adds a word";
    v_mad_u64_u32 v_mad_i64_i32 v_mad_u16 v_mad_i16 v_mad_u32_u16 v_mad_i32_i16 => "multiplies two {s}s and adds {ar}";
    v_fmac_f32 v_fmac_f16 => "adds the product of two {s}s to its result register, rounding once";
    v_fmamk_f32 v_fmaak_f32 v_fmamk_f16 v_fmaak_f16 v_fma_f32 v_fma_f64 v_fma_f16
        => "multiplies two {s}s and adds a third, rounding once";
    v_fma_mix_f32 v_fma_mixlo_f16 v_fma_mixhi_f16
        => "multiplies two floats and adds a third, each of 16 or 32 bits, giving {ar}";
    v_add_co_u32 => "adds two integers, and gives the carries as a mask";
    v_sub_co_u32 => "subtracts the second integer from the first, and gives the borrows as a mask";
    v_subrev_co_u32 => "subtracts the first integer from the second, and gives the borrows as a mask";
    v_add_co_ci_u32 => "adds two integers and a carry, and gives the new carries as a mask";
    v_sub_co_ci_u32 => "subtracts the second integer and a borrow from the first, and gives the new borrows as a mask";
    v_subrev_co_ci_u32
        => "subtracts the first integer and a borrow from the second, and gives the new borrows as a mask";
    v_cmp_class_f32 v_cmp_class_f16 v_cmp_class_f64
        => "sets each lane's bit of a mask to whether {as} is of one of the given classes, such as NaN";
    v_cubeid_f32 => "gives the cube face that a direction points at";
    v_cubesc_f32 v_cubetc_f32 => "gives a coordinate on the cube face that a direction points at";
    v_cubema_f32 => "gives twice the largest coordinate of a direction, for a cube map";
    v_bfi_b32 => "takes the second source's bits where the first has set bits, and the third's elsewhere";
    v_alignbit_b32 => "shifts two joined words right by some bits, and keeps the low word";
    v_alignbyte_b32 => "shifts two joined words right by some bytes, and keeps the low word";
    v_perm_b32 => "picks four bytes from two words";
    v_sad_u8 v_sad_hi_u8 v_sad_u16 v_sad_u32 v_msad_u8 v_mqsad_u32_u8
        => "adds up the absolute differences of packed integers";
    v_lerp_u8 => "averages four pairs of bytes";
    v_xor3_b32 => "gives the bitwise XOR of three words";
    v_or3_b32 => "gives the bitwise OR of three words";
    v_add3_u32 => "adds three integers";
    v_and_or_b32 => "takes the bitwise AND of two words, then the OR with a third";
    v_xad_u32 => "takes the bitwise XOR of two words, then adds a third";
    v_lshl_add_u32 => "shifts a word left, then adds another";
    v_lshl_or_b32 => "shifts a word left, then takes the bitwise OR with another";
    v_add_lshl_u32 => "adds two words, then shifts the sum left";
    v_pack_b32_f16 => "packs two 16-bit floats into a word";
    v_bcnt_u32_b32 => "counts the set bits of a word, and adds another";
    v_mbcnt_lo_u32_b32 => "counts the set bits of a mask's low word that belong to lower lanes, and adds a word";
    v_mbcnt_hi_u32_b32 => "counts the set bits of a mask's high word that belong to lower lanes, and adds a word";
    v_dot2c_f32_f16 v_dot4c_i32_i8 v_dot2acc_f32_bf16 v_dot2_f16_f16 v_dot2_bf16_bf16 v_dot2_f32_f16 v_dot2_i32_i16
    v_dot2_u32_u16 v_dot4_i32_i8 v_dot4_u32_u8 v_dot8_i32_i4 v_dot8_u32_u4 v_dot4_i32_iu8 v_dot8_i32_iu4 v_dot2_f32_bf16
    v_dot4_f32_fp8_bf8 v_dot4_f32_bf8_fp8 v_dot4_f32_fp8_fp8 v_dot4_f32_bf8_bf8
        => "adds the dot product of two packed vectors to {ar}";
    v_wmma_f32_16x16x16_f16 v_wmma_f32_16x16x16_bf16 v_wmma_f16_16x16x16_f16 v_wmma_bf16_16x16x16_bf16
    v_wmma_i32_16x16x16_iu8 v_wmma_f32_16x16x16_fp8_fp8 v_wmma_f32_16x16x16_fp8_bf8 v_wmma_f32_16x16x16_bf8_fp8
    v_wmma_f32_16x16x16_bf8_bf8 => "multiplies two 16 by 16 matrices that the whole wave holds, and adds a third";
    global_load_tr_b128 global_load_tr_b64 => "loads a matrix from global memory, transposed";
    v_interp_p1_f32 v_interp_p1ll_f16 v_interp_p10_f32 v_interp_p10_f16_f32 v_interp_p10_rtz_f16_f32
        => "starts to interpolate an attribute, with the first barycentric coordinate";
    v_interp_p2_f32 v_interp_p2_f16 v_interp_p2_f32_inreg v_interp_p2_f16_f32 v_interp_p2_rtz_f16_f32
        => "finishes interpolating an attribute, with the second barycentric coordinate";
    v_interp_mov_f32 => "reads an attribute without interpolating it";
    lds_param_load => "loads an attribute's three vertex values into the lanes of each quad";
    lds_direct_load => "loads one value of the local data share, at `m0`, into all lanes";
    ds_swizzle_b32 => "exchanges values between lanes by a fixed pattern";
    ds_bpermute_b32 => "gives each lane the value of the lane that it names";
    ds_permute_b32 => "sends each lane's value to the lane that it names";
    ds_append => "adds the number of active lanes to a counter in the data share";
    ds_consume => "subtracts the number of active lanes from a counter in the data share";
    ds_ordered_count => "adds to a counter in the global data share, in the order that the waves were launched";
    ds_add_gs_reg_rtn ds_sub_gs_reg_rtn => "changes a streamout counter, and returns its old value";
    ds_bvh_stack_rtn_b32 ds_bvh_stack_push8_pop1_rtn_b32 ds_bvh_stack_push8_pop2_rtn_b64
        => "pushes nodes onto a ray's traversal stack in the data share, and pops the next";
    image_get_resinfo => "gives an image's size and its number of levels";
    image_get_lod => "gives the level of detail that a sample would use";
    image_msaa_load => "loads one channel of four samples of a pixel";
    image_bvh_intersect_ray image_bvh64_intersect_ray image_bvh_dual_intersect_ray image_bvh8_intersect_ray
        => "intersects a ray with a node of a bounding volume hierarchy";
    exp => "exports up to four values: a position, an attribute, a primitive, a colour or the depth";
}
