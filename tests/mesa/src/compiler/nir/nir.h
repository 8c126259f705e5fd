/* A stand-in for the interface of Mesa's NIR, with just the names that nir-lsp's program uses.
 *
 * It holds one function with one block of constants, ALU instructions and intrinsics. The rest only compiles.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define MAX2(a, b) ((a) > (b) ? (a) : (b))
#define NIR_MAX_VEC_COMPONENTS 16
#define ROOM 4096

/* Nothing is ever freed. */
#define rzalloc_size(owner, size) calloc((size) + 1, 1)
#define ralloc_size rzalloc_size
#define rzalloc_array(owner, type, count) ((type *)rzalloc_size(owner, sizeof(type) * (count)))
#define ralloc_array rzalloc_array
#define rzalloc(owner, type) rzalloc_array(owner, type, 1)

enum { MESA_SHADER_COMPUTE = 5 };
enum { ACCESS_NON_WRITEABLE = 1 };
typedef enum { nir_op_mov, nir_op_ineg, nir_op_iadd, nir_op_imul, nir_op_shear_toy } nir_op;
typedef enum {
   nir_intrinsic_load_local_invocation_index,
   nir_intrinsic_load_ssbo,
   nir_intrinsic_store_ssbo,
   nir_intrinsic_load_palette_toy,
} nir_intrinsic_op;
enum {
   NIR_INTRINSIC_BASE,
   NIR_INTRINSIC_WRITE_MASK,
   NIR_INTRINSIC_ACCESS,
   NIR_INTRINSIC_ALIGN_MUL,
   NIR_INTRINSIC_ALIGN_OFFSET,
   NIR_INTRINSIC_BANK_TOY,
   INDEX_COUNT,
};
enum { nir_instr_type_alu, nir_instr_type_load_const, nir_instr_type_intrinsic, nir_instr_type_deref,
       nir_instr_type_jump, nir_instr_type_phi };
enum { nir_deref_type_var, nir_deref_type_array, nir_deref_type_ptr_as_array, nir_deref_type_struct };
enum { nir_jump_goto_if };
enum { nir_metadata_none };
typedef unsigned nir_variable_mode;

typedef struct { unsigned index, num_components, bit_size; bool divergent; } nir_def;
typedef struct { nir_def *ssa; } nir_src;
typedef struct { unsigned type; nir_def *result; } nir_instr;
typedef struct { uint64_t bits; } nir_const_value;
typedef struct { int node; void *parent; } nir_cf_node;
typedef struct { nir_cf_node cf_node; bool divergent; nir_instr *instrs[ROOM]; unsigned count; } nir_block;
typedef struct { unsigned control; } nir_if, nir_loop;
typedef struct { unsigned num_components, bit_size; } nir_parameter;
typedef struct { bool lower_toy; } nir_shader_compiler_options;

typedef struct nir_function {
   int node;
   const char *name;
   unsigned num_params;
   nir_parameter *params;
   bool is_entrypoint;
} nir_function;

typedef struct {
   nir_cf_node cf_node;
   nir_function *function, *preamble;
   nir_block block, *end_block;
   int body;
   unsigned ssa_alloc, valid_metadata;
   bool structured;
} nir_function_impl;

typedef struct nir_shader {
   struct { const char *name, *label; bool internal; uint16_t workgroup_size[3]; unsigned num_ssbos : 2; } info;
   const nir_shader_compiler_options *options;
   void *constant_data;
   unsigned constant_data_size;
} nir_shader;

typedef struct {
   nir_instr instr;
   nir_def def;
   nir_op op;
   struct { nir_src src; uint8_t swizzle[NIR_MAX_VEC_COMPONENTS]; } src[2];
} nir_alu_instr;

typedef struct { nir_instr instr; nir_def def; nir_const_value value[NIR_MAX_VEC_COMPONENTS]; } nir_load_const_instr;

typedef struct {
   nir_instr instr;
   nir_def def;
   nir_intrinsic_op intrinsic;
   unsigned num_components;
   int const_index[INDEX_COUNT];
   nir_src src[3];
} nir_intrinsic_instr;

typedef struct { const char *name; unsigned num_inputs, input_sizes[2]; } nir_op_info;
typedef struct {
   const char *name;
   unsigned num_srcs;
   int src_components[3];
   bool has_dest;
   unsigned dest_components, index_map[INDEX_COUNT];
} nir_intrinsic_info;
extern const nir_op_info nir_op_infos[];
extern const nir_intrinsic_info nir_intrinsic_infos[];
extern nir_function_impl the_impl;

#define nir_foreach_function_impl(name, shader) for (nir_function_impl *name = &the_impl; name; name = NULL)
#define nir_foreach_instr(name, block) \
   for (nir_instr **at = (block)->instrs, *name; at < (block)->instrs + (block)->count && (name = *at); at++)
#define nir_start_block(impl) (&(impl)->block)
#define nir_src_for_ssa(def) ((nir_src){ def })
#define nir_const_value_for_raw_uint(value, bit_size) ((nir_const_value){ value })
#define nir_instr_as_intrinsic(instr) ((nir_intrinsic_instr *)(instr))
#define nir_index_blocks(impl)
#define exec_node_remove(node)
#define glsl_type_singleton_init_or_ref()

nir_function *nir_function_create(nir_shader *shader, const char *name);
nir_function_impl *nir_function_impl_create(nir_function *function);
nir_alu_instr *nir_alu_instr_create(nir_shader *shader, nir_op op);
nir_load_const_instr *nir_load_const_instr_create(nir_shader *shader, unsigned components, unsigned bits);
nir_intrinsic_instr *nir_intrinsic_instr_create(nir_shader *shader, nir_intrinsic_op op);
void nir_def_init(nir_instr *instr, nir_def *def, unsigned components, unsigned bits);
void nir_instr_insert(nir_block *cursor, nir_instr *instr);
void nir_print_shader(nir_shader *shader, FILE *file);
void nir_validate_shader(nir_shader *shader, const char *when);

/* The toy's passes. */
bool nir_toy_remove_dead(nir_shader *shader);
bool nir_toy_miscompile(nir_shader *shader);
bool nir_toy_crash(nir_shader *shader);
bool nir_toy_hang(nir_shader *shader);
bool nir_toy_corrupt(nir_shader *shader);
bool nir_toy_never_defined(nir_shader *shader);
bool nir_toy_fold_data(nir_shader *shader, unsigned offset);

#include "nir_lacking.h"
