/* What nir-lsp's program names and the stand-in doesn't do. */
#pragma once

void *lack(void);

struct glsl_struct_field { const struct glsl_type *type; const char *name; int location, component, offset; };
struct glsl_cmat_description { int rows; };

typedef struct nir_constant {
   nir_const_value values[NIR_MAX_VEC_COMPONENTS];
   bool is_null_constant;
   unsigned num_elements;
   struct nir_constant **elements;
} nir_constant;

typedef struct nir_variable {
   char *name;
   const struct glsl_type *type;
   struct { unsigned mode; } data;
   nir_constant *constant_initializer;
   struct nir_variable *pointer_initializer;
} nir_variable;

typedef struct {
   nir_instr instr;
   nir_def def;
   unsigned deref_type, modes, num_srcs, num_params;
   const struct glsl_type *type;
   nir_variable *var;
   nir_function *callee;
   nir_src parent, *params;
   struct { nir_src src; unsigned src_type; } *src;
   struct { nir_src index; } arr;
   struct { unsigned index; } strct;
} nir_undef_instr, nir_tex_instr, nir_deref_instr, nir_phi_instr, nir_call_instr;

typedef struct { nir_instr instr; unsigned type; nir_src condition; nir_block *target, *else_target; } nir_jump_instr;

#define nir_foreach_variable_in_shader(name, shader) for (nir_variable *name = NULL; name;)
#define nir_foreach_function_temp_variable nir_foreach_variable_in_shader
#define _mesa_set_create(...) NULL
#define nir_push_if(...) ((nir_if *)lack())
#define nir_instr_as_deref(...) ((nir_deref_instr *)lack())
#define nir_deref_instr_parent(...) ((nir_deref_instr *)lack())
#define nir_instr_as_jump(...) ((nir_jump_instr *)lack())
#define glsl_get_vector_elements(...) (!lack())
#define glsl_get_length(...) (!lack())
#define _mesa_set_add(...) lack()
#define _mesa_set_search(...) lack()
#define exec_list_push_tail(...) lack()
#define glsl_array_type(...) lack()
#define glsl_atomic_uint_type(...) lack()
#define glsl_bare_sampler_type(...) lack()
#define glsl_bare_shadow_sampler_type(...) lack()
#define glsl_cmat_type(...) lack()
#define glsl_get_array_element(...) lack()
#define glsl_get_cmat_element(...) lack()
#define glsl_get_struct_field(...) lack()
#define glsl_image_type(...) lack()
#define glsl_matrix_type(...) lack()
#define glsl_sampler_type(...) lack()
#define glsl_scalar_type(...) lack()
#define glsl_simple_explicit_type(...) lack()
#define glsl_struct_type(...) lack()
#define glsl_texture_type(...) lack()
#define glsl_type_is_cmat(...) lack()
#define glsl_type_is_struct_or_ifc(...) lack()
#define glsl_type_is_vector_or_scalar(...) lack()
#define glsl_uint_type(...) lack()
#define glsl_vector_type(...) lack()
#define glsl_void_type(...) lack()
#define nir_after_instr(...) lack()
#define nir_before_block(...) lack()
#define nir_block_create(...) lack()
#define nir_call_instr_create(...) lack()
#define nir_deref_instr_create(...) lack()
#define nir_jump_instr_create(...) lack()
#define nir_local_variable_create(...) lack()
#define nir_phi_instr_add_src(...) lack()
#define nir_phi_instr_create(...) lack()
#define nir_pop_if(...) lack()
#define nir_pop_loop(...) lack()
#define nir_push_continue(...) lack()
#define nir_push_else(...) lack()
#define nir_push_loop(...) lack()
#define nir_tex_instr_create(...) lack()
#define nir_undef_instr_create(...) lack()
#define nir_variable_create(...) lack()
#define ralloc_asprintf(...) lack()
