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
