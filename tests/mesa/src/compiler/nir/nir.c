/* The stand-in's library: making, printing and validating one block, and a pass for each way to go wrong. */
#include <assert.h>
#include <unistd.h>

#include "nir_builder.h"

const nir_op_info nir_op_infos[] = { { "mov", 1 }, { "ineg", 1 }, { "iadd", 2 }, { "imul", 2 }, { "shear_toy", 2 } };

const nir_intrinsic_info nir_intrinsic_infos[] = {
   { "load_local_invocation_index", 0, { 0 }, true, 1 },
   { "load_ssbo", 2, { -1, 1 }, true, 0, { 0, 0, 1, 2, 3 } },
   { "store_ssbo", 3, { 0, -1, 1 }, false, 0, { 0, 1, 2, 3, 4 } },
   { "load_palette_toy", 1, { 1 }, true, 0, { 1, 0, 0, 0, 0, 2 } },
};

nir_function_impl the_impl;
static nir_function the_function;
#define FOR_EACH(name) nir_foreach_instr(name, &the_impl.block)

void *lack(void)
{
   fprintf(stderr, "the stand-in has only straight-line code\n");
   exit(1);
}

nir_builder nir_builder_init_simple_shader(unsigned stage, const nir_shader_compiler_options *options, const char *name)
{
   static nir_shader shader;
   shader.options = options;
   return (nir_builder){ &shader, &the_impl };
}

nir_function *nir_function_create(nir_shader *shader, const char *name)
{
   the_function.name = name;
   return &the_function;
}

nir_function_impl *nir_function_impl_create(nir_function *function)
{
   return &the_impl;
}

nir_alu_instr *nir_alu_instr_create(nir_shader *shader, nir_op op)
{
   nir_alu_instr *alu = rzalloc(shader, nir_alu_instr);
   *alu = (nir_alu_instr){ .instr.type = nir_instr_type_alu, .op = op };
   return alu;
}

nir_load_const_instr *nir_load_const_instr_create(nir_shader *shader, unsigned components, unsigned bits)
{
   nir_load_const_instr *constant = rzalloc(shader, nir_load_const_instr);
   constant->instr.type = nir_instr_type_load_const;
   return constant;
}

nir_intrinsic_instr *nir_intrinsic_instr_create(nir_shader *shader, nir_intrinsic_op op)
{
   nir_intrinsic_instr *intrinsic = rzalloc(shader, nir_intrinsic_instr);
   *intrinsic = (nir_intrinsic_instr){ .instr.type = nir_instr_type_intrinsic, .intrinsic = op };
   return intrinsic;
}

void nir_def_init(nir_instr *instr, nir_def *def, unsigned components, unsigned bits)
{
   *def = (nir_def){ .num_components = components, .bit_size = bits };
   instr->result = def;
}

void nir_instr_insert(nir_block *cursor, nir_instr *instr)
{
   cursor->instrs[cursor->count++] = instr;
}

static nir_alu_instr *as_alu(nir_instr *instr, nir_op op)
{
   return instr->type == nir_instr_type_alu && ((nir_alu_instr *)instr)->op == op ? (nir_alu_instr *)instr : NULL;
}

/* NULL past the last. */
static nir_def *source(nir_instr *instr, unsigned position)
{
   if (instr->type == nir_instr_type_alu)
      return position < 2 ? ((nir_alu_instr *)instr)->src[position].src.ssa : NULL;
   const bool has_it = instr->type == nir_instr_type_intrinsic && position < 3;
   return has_it ? nir_instr_as_intrinsic(instr)->src[position].ssa : NULL;
}

static bool has_wrong_size(nir_instr *instr)
{
   return instr->type == nir_instr_type_alu && instr->result->bit_size != source(instr, 0)->bit_size;
}

static void print_indices(nir_intrinsic_instr *intrinsic, FILE *file)
{
   static const char *const names[] = { "base", "wrmask", "access", "align_mul", "align_offset", "bank_toy" };
   const char *separator = " (";
   for (unsigned index = 0; index < INDEX_COUNT; index++) {
      const unsigned position = nir_intrinsic_infos[intrinsic->intrinsic].index_map[index];
      if (!position)
         continue;
      const int value = intrinsic->const_index[position - 1];
      fprintf(file, "%s%s=", separator, names[index]);
      if (index == NIR_INTRINSIC_WRITE_MASK)
         fputs("x", file);
      else if (index == NIR_INTRINSIC_ACCESS)
         fputs(value ? "readonly" : "none", file);
      else
         fprintf(file, "%d", value);
      separator = ", ";
   }
   fputs(*separator == ',' ? ")" : "", file);
}

static void print_instr(nir_instr *instr, FILE *file)
{
   const bool is_intrinsic = instr->type == nir_instr_type_intrinsic;
   fputs("    ", file);
   if (instr->result)
      fprintf(file, "%u %%%u = ", instr->result->bit_size, instr->result->index);
   if (instr->type == nir_instr_type_load_const)
      fprintf(file, "load_const (0x%08x)", (unsigned)((nir_load_const_instr *)instr)->value[0].bits);
   else if (is_intrinsic)
      fprintf(file, "@%s", nir_intrinsic_infos[nir_instr_as_intrinsic(instr)->intrinsic].name);
   else
      fputs(nir_op_infos[((nir_alu_instr *)instr)->op].name, file);
   for (unsigned i = 0; source(instr, i); i++)
      fprintf(file, "%s%%%u", i ? ", " : is_intrinsic ? " (" : " ", source(instr, i)->index);
   if (is_intrinsic) {
      fputs(source(instr, 0) ? ")" : "", file);
      print_indices(nir_instr_as_intrinsic(instr), file);
   }
   fputs(has_wrong_size(instr) ? "\nerror: sizes agree (nir_validate.c:1)\n" : "\n", file);
}

void nir_print_shader(nir_shader *shader, FILE *file)
{
   fprintf(file, "shader: MESA_SHADER_COMPUTE\n");
   if (shader->info.name)
      fprintf(file, "name: %s\n", shader->info.name);
   fprintf(file, "workgroup_size: %u, 1, 1\n\nimpl %s {\n    block b0:\n", shader->info.workgroup_size[0], the_function.name);
   FOR_EACH(instr)
      print_instr(instr, file);
   fprintf(file, "    block b1:\n}\n");
}

void nir_validate_shader(nir_shader *shader, const char *when)
{
   FOR_EACH(instr) {
      if (has_wrong_size(instr)) {
         fprintf(stderr, "NIR validation failed %s\n", when);
         nir_print_shader(shader, stderr);
         abort();
      }
   }
}

/* Removes ALU instructions with no use, and numbers the rest anew. */
bool nir_toy_remove_dead(nir_shader *shader)
{
   unsigned kept = 0;
   FOR_EACH(instr) {
      bool is_needed = instr->type != nir_instr_type_alu;
      FOR_EACH(user) {
         for (unsigned i = 0; source(user, i); i++)
            is_needed |= source(user, i) == instr->result;
      }
      if (is_needed && instr->result)
         instr->result->index = kept;
      if (is_needed)
         the_impl.block.instrs[kept++] = instr;
   }
   the_impl.block.count = kept;
   if (shader->options->lower_toy)
      printf("lowering the toy\n");
   return true;
}

bool nir_toy_miscompile(nir_shader *shader)
{
   FOR_EACH(instr) {
      if (as_alu(instr, nir_op_imul))
         as_alu(instr, nir_op_imul)->op = nir_op_iadd;
   }
   return true;
}

bool nir_toy_crash(nir_shader *shader)
{
   FOR_EACH(instr)
      assert(!as_alu(instr, nir_op_ineg));
   return false;
}

bool nir_toy_hang(nir_shader *shader)
{
   for (;;)
      pause();
}

bool nir_toy_corrupt(nir_shader *shader)
{
   FOR_EACH(instr) {
      if (as_alu(instr, nir_op_ineg))
         instr->result->bit_size = 16;
   }
   return true;
}

/* Adds a byte of the constant data to each constant. */
bool nir_toy_fold_data(nir_shader *shader, unsigned offset)
{
   FOR_EACH(instr) {
      if (instr->type == nir_instr_type_load_const)
         ((nir_load_const_instr *)instr)->value[0].bits += ((uint8_t *)shader->constant_data)[offset];
   }
   return true;
}
