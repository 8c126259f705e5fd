#include "nir_test.h"

namespace {

/* A constant of `type`, from the bits of its scalars in turn. With no scalars, it is a null constant. */
static nir_constant *
make_constant(void *owner, const struct glsl_type *type, const uint64_t **scalars)
{
   nir_constant *constant = rzalloc(owner, nir_constant);
   constant->is_null_constant = !scalars;
   if (glsl_type_is_cmat(type))
      type = glsl_get_cmat_element(type);

   if (glsl_type_is_vector_or_scalar(type)) {
      for (unsigned i = 0; scalars && i < glsl_get_vector_elements(type); i++)
         constant->values[i] = nir_const_value_for_raw_uint(*(*scalars)++, glsl_get_bit_size(type));
      return constant;
   }

   const bool is_struct = glsl_type_is_struct_or_ifc(type);
   constant->num_elements = glsl_get_length(type);
   constant->elements = ralloc_array(owner, nir_constant *, constant->num_elements);
   for (unsigned i = 0; i < constant->num_elements; i++) {
      const struct glsl_type *part = is_struct ? glsl_get_struct_field(type, i) : glsl_get_array_element(type);
      const bool is_like_the_first = i > 0 && !scalars && !is_struct;
      constant->elements[i] = is_like_the_first ? constant->elements[0] : make_constant(owner, part, scalars);
   }
   return constant;
}

class nir_exported_test : public nir_test {
protected:
   nir_exported_test()
      : nir_test::nir_test("nir_exported_test", MESA_SHADER_FRAGMENT)
   {
   }

   struct swizzled {
      nir_def *def;
      uint8_t swizzle[NIR_MAX_VEC_COMPONENTS];
   };

   /* One instruction, where nir_swizzle would add a mov for each source. */
   nir_def *alu(nir_op op, unsigned num_components, unsigned bit_size, std::initializer_list<swizzled> srcs)
   {
      nir_alu_instr *instr = nir_alu_instr_create(b->shader, op);
      nir_alu_src *next = instr->src;
      for (const swizzled &src : srcs) {
         next->src = nir_src_for_ssa(src.def);
         memcpy(next++->swizzle, src.swizzle, sizeof(src.swizzle));
      }
      nir_def_init(&instr->instr, &instr->def, num_components, bit_size);
      nir_builder_instr_insert(b, &instr->instr);
      return &instr->def;
   }
};

} /* namespace */

TEST_F(nir_exported_test, shader)
{
   b->shader->info.inputs_read = 0x100000000;
   b->shader->info.float_controls_execution_mode = FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP32;
   b->shader->info.fs.uses_discard = true;
   b->shader->info.fs.depth_layout = (decltype(b->shader->info.fs.depth_layout))1;
   options.max_unroll_iterations = 8;

   /* The dump lacks the offsets, the order and any unused members. */
   const glsl_struct_field members4[] = {
      glsl_struct_field(glsl_array_type(glsl_vector_type(GLSL_TYPE_FLOAT, 3), 0, 0), "colours"),
   };
   const glsl_type *type4_Lights = glsl_struct_type(members4, 1, "Lights", false);

   nir_variable *var0_class = nir_variable_create(b->shader, nir_var_shader_in, glsl_vector_type(GLSL_TYPE_INT, 2), "class");
   var0_class->data.location = VARYING_SLOT_VAR0;
   var0_class->data.location_frac = 2;
   var0_class->data.driver_location = 1;
   var0_class->data.interpolation = INTERP_MODE_FLAT;
   nir_variable *var1_a_b_c = nir_variable_create(b->shader, nir_var_uniform, glsl_sampler_type(GLSL_SAMPLER_DIM_2D, false, true, GLSL_TYPE_FLOAT), "a\"b\\c");
   var1_a_b_c->data.location = -1;
   var1_a_b_c->data.binding = 3;
   nir_variable *var2 = nir_variable_create(b->shader, nir_var_mem_ssbo, type4_Lights, NULL);
   var2->data.location = -1;
   var2->data.descriptor_set = 1;
   var2->data.binding = 2;
   var2->data.access = ACCESS_RESTRICT | ACCESS_NON_WRITEABLE;

   nir_function *func0_twice = nir_function_create(b->shader, "twice");
   func0_twice->num_params = 1;
   func0_twice->params = rzalloc_array(b->shader, nir_parameter, func0_twice->num_params);
   func0_twice->params[0].num_components = 1;
   func0_twice->params[0].bit_size = 32;

   nir_function *func1_main = b->impl->function;

   *b = nir_builder_at(nir_after_impl(nir_function_impl_create(func0_twice)));
   {
      nir_def *v0 = nir_load_param(b, 0);
      nir_def *v1 = nir_iadd(b, v0, v0);
      nir_def_as_alu(v1)->no_signed_wrap = true;
   }

   *b = nir_builder_at(nir_after_impl(func1_main->impl));
   {
      nir_variable *var3_table = nir_local_variable_create(b->impl, glsl_array_type(glsl_scalar_type(GLSL_TYPE_UINT), 2, 0), "table");
      const uint64_t bits_of_var3_table[] = { 0x7, 0x9 };
      const uint64_t *next_of_var3_table = bits_of_var3_table;
      var3_table->constant_initializer = make_constant(b->shader, var3_table->type, &next_of_var3_table);

      nir_block *block0 = nir_cursor_current_block(b->cursor);
      b->cursor = nir_after_block(block0);
      nir_def *v0 = nir_imm_int(b, 0);
      nir_deref_instr *v1 = nir_build_deref_var(b, var0_class);
      nir_def *v2 = nir_load_deref(b, v1);
      nir_def *v3 = nir_channel(b, v2, 1);
      nir_def *v4 = _nir_build_vulkan_resource_index(b, 3, 32, v0, {.desc_set = 1, .binding = 2, .desc_type = 7});
      nir_deref_instr *v5 = nir_build_deref_cast(b, v4, nir_var_mem_ssbo, type4_Lights, 0);
      v5->cast.align_mul = 16;
      nir_deref_instr *v6 = nir_build_deref_struct(b, v5, 0);
      nir_deref_instr *v7 = nir_build_deref_array(b, v6, v3);
      v7->arr.in_bounds = true;
      nir_def *v8 = _nir_build_load_deref(b, 3, 32, &v7->def, {.access = (gl_access_qualifier)(ACCESS_COHERENT | ACCESS_NON_WRITEABLE)});
      nir_def *v9 = nir_imm_float(b, 1.5f);
      nir_def *v10 = alu(nir_op_fmul, 3, 32, {{v8, {2, 1, 0}}, {v9, {0, 0, 0}}});
      nir_def_as_alu(v10)->exact = true;
      nir_deref_instr *v11 = nir_build_deref_var(b, var1_a_b_c);
      nir_tex_instr *v12 = nir_tex_instr_create(b->shader, 3);
      nir_def_init(&v12->instr, &v12->def, 4, 32);
      v12->op = nir_texop_tg4;
      v12->dest_type = nir_type_float32;
      v12->sampler_dim = GLSL_SAMPLER_DIM_2D;
      v12->coord_components = 3;
      v12->is_array = true;
      v12->component = 1;
      v12->src[0] = nir_tex_src_for_ssa(nir_tex_src_texture_deref, &v11->def);
      v12->src[1] = nir_tex_src_for_ssa(nir_tex_src_sampler_deref, &v11->def);
      v12->src[2] = nir_tex_src_for_ssa(nir_tex_src_coord, v10);
      nir_builder_instr_insert(b, &v12->instr);
      nir_call_instr *new13 = nir_call_instr_create(b->shader, func0_twice);
      new13->params[0] = nir_src_for_ssa(v3);
      nir_builder_instr_insert(b, &new13->instr);

      nir_push_loop(b)->control = nir_loop_control_dont_unroll;
         nir_block *block1 = nir_cursor_current_block(b->cursor);
         b->cursor = nir_after_block(block1);
         nir_phi_instr *v13 = nir_phi_instr_create(b->shader);
         nir_def_init(&v13->instr, &v13->def, 1, 32);
         nir_def *v14 = nir_ige(b, &v13->def, v3);

         nir_push_if(b, v14);
            nir_jump(b, nir_jump_break);
         nir_pop_if(b, NULL);

         nir_block *block4 = nir_cursor_current_block(b->cursor);
         nir_deref_instr *v15 = nir_build_deref_var(b, var3_table);
         nir_deref_instr *v16 = nir_build_deref_array(b, v15, &v13->def);
         nir_def *v17 = nir_load_deref(b, v16);
      nir_pop_loop(b, NULL);

      nir_push_if(b, v14)->control = nir_selection_control_flatten;
         nir_def *v18 = nir_fneg(b, &v12->def);
      nir_pop_if(b, NULL);

      nir_def *v19 = nir_if_phi(b, v18, &v12->def);
      _nir_build_barrier(b, {.execution_scope = SCOPE_NONE, .memory_scope = SCOPE_DEVICE, .memory_semantics = (nir_memory_semantics)(NIR_MEMORY_ACQUIRE | NIR_MEMORY_RELEASE), .memory_modes = (nir_variable_mode)(nir_var_image | nir_var_mem_ssbo)});
      nir_io_semantics io_semantics_of_new25 = {};
      io_semantics_of_new25.location = FRAG_RESULT_DATA0;
      io_semantics_of_new25.num_slots = 1;
      io_semantics_of_new25.medium_precision = 1;
      _nir_build_store_output(b, v19, v0, {.range = 1, .write_mask = 0x5, .src_type = nir_type_float32, .io_semantics = io_semantics_of_new25});

      nir_phi_instr_add_src(v13, block0, v0);
      nir_phi_instr_add_src(v13, block4, v17);
      nir_instr_insert(nir_after_phis(block1), &v13->instr);
   }

   nir_validate_shader(b->shader, "before the pass");

   nir_shader *nir = b->shader;
   nir_opt_loop(nir);
   nir_validate_shader(nir, "after the pass");
}
