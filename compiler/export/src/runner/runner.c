/* Builds the shader that standard input describes, validates it, calls make_call on it, and validates it again.
 *
 * The input is a list of the `commands` below, each a word and its arguments. A number may be Mesa's enumerators and a
 * number joined by `|`. A string is its length, `:` and its bytes. Values, blocks, types, variables and functions go
 * by their positions in the tables here.
 *
 * The output has a NUL after each stage: building, validating and printing, the call, validating and printing. So it
 * tells where Mesa stopped. Whatever the call prints goes to standard error. The argument is a limit in seconds.
 *
 * ENUMERATORS, RECORDS and FIELDS_OF_* are defined in front of this file, from this Mesa's headers.
 */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

void set_options(nir_shader_compiler_options *options);
void make_call(nir_shader *nir);
extern const bool prints_divergence;

#define NONE (-1)
#define MAX_WORD 4096
#define MAX_TYPE_ARGUMENTS 6
/* What the second filling gives each scalar, vector and matrix, in bytes. It holds the largest. */
#define MADE_UP_SIZE 256

static void
fail(const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   vfprintf(stderr, format, arguments);
   va_end(arguments);
   fputc('\n', stderr);
   exit(1);
}

/* Reading */

#define ENUMERATOR(name) { #name, name },
static const struct enumerator {
   const char *name;
   int64_t value;
} enumerators[] = { ENUMERATORS(ENUMERATOR) };

static int
compare_names(const void *name, const void *enumerator)
{
   return strcmp(name, ((const struct enumerator *)enumerator)->name);
}

static const struct enumerator *
find_enumerator(const char *name)
{
   return bsearch(name, enumerators, ARRAY_SIZE(enumerators), sizeof(enumerators[0]), compare_names);
}

/* Valid until the next word is read. NULL at the end of the input. */
static char *
read_word(void)
{
   static char word[MAX_WORD];
   return scanf("%4095s", word) == 1 ? word : NULL;
}

static int64_t
read_number(void)
{
   int64_t number = 0;
   for (char *term = strtok(read_word(), "|"); term; term = strtok(NULL, "|")) {
      const bool is_digits = *term == '-' || (*term >= '0' && *term <= '9');
      const struct enumerator *enumerator = is_digits ? NULL : find_enumerator(term);
      if (!is_digits && !enumerator)
         fail("this Mesa has no `%s`", term);
      number |= is_digits ? (int64_t)strtoull(term, NULL, 10) : enumerator->value;
   }
   return number;
}

static char *
read_string(void *owner)
{
   size_t length;
   if (scanf("%zu:", &length) != 1)
      fail("the input lacks a string");
   char *string = rzalloc_size(owner, length + 1);
   if (fread(string, 1, length, stdin) != length)
      fail("the input ends in a string");
   return string;
}

/* Fields */

/* Not every release has this. */
typedef struct glsl_cmat_description glsl_cmat_description;

/* Sets the field, if there is one with that name and those subscripts, and the value fits it. */
typedef bool setter(void *record, const char *field, size_t i, size_t j, int64_t value);

#define SET_FIELD(name, is_within, place) \
   if (!strcmp(field, name))              \
      return (is_within) && (place = value, (int64_t)place == value);
#define SETTER(type)                                                                     \
   static bool set_##type(void *record, const char *field, size_t i, size_t j, int64_t value) \
   {                                                                                     \
      type *it = record;                                                                 \
      FIELDS_OF_##type(SET_FIELD) return false;                                          \
   }
RECORDS(SETTER)

/* What `set` applies to. */
static void *record;
static setter *set_field;

static void
select_record(void *pointer, const char *type)
{
#define SELECT(name)         \
   if (!strcmp(type, #name)) \
      set_field = set_##name;
   RECORDS(SELECT)
   record = pointer;
}

static void
command_set(void)
{
   char field[MAX_WORD], *end = field;
   size_t subscripts[2] = { 0 }, count = 0;
   for (char *rest = read_word(); *rest;) {
      if ((*end++ = *rest++) == '[' && count < ARRAY_SIZE(subscripts))
         subscripts[count++] = strtoul(rest, &rest, 10);
   }
   *end = '\0';
   const int64_t value = read_number();
   if (!set_field(record, field, subscripts[0], subscripts[1], value))
      fail("this Mesa's `%s` cannot hold %lld", field, (long long)value);
}

/* The shader and its declarations */

static nir_shader_compiler_options options;
static nir_shader *shader;
static nir_variable **variables;
static nir_function **functions;
static nir_function_impl *impl;

/* Whether to make up what the text lacks: further members of structs, layouts, and constant data. */
static bool is_second_filling;

static struct type {
   const struct glsl_type *glsl;
   unsigned made_up_size;
   bool has_made_up_member;
} *types;
static unsigned type_count;
static struct glsl_cmat_description matrix;

static void
command_filling(void)
{
   is_second_filling = read_number();
}

static void
command_shader(void)
{
   /* Unlike nir_shader_create, this has the same parameters in every release. */
   nir_builder simple = nir_builder_init_simple_shader(read_number(), &options, NULL);
   shader = simple.shader;
   exec_node_remove(&simple.impl->function->node);
   shader->info.internal = false;
   memset(shader->info.workgroup_size, 0, sizeof(shader->info.workgroup_size));
   variables = rzalloc_array(NULL, nir_variable *, read_number());
   functions = rzalloc_array(NULL, nir_function *, read_number());
   select_record(shader, "nir_shader");
}

static void
command_name(void)
{
   shader->info.name = read_string(shader);
}

static void
command_label(void)
{
   shader->info.label = read_string(shader);
}

static void
command_types(void)
{
   types = rzalloc_array(NULL, struct type, read_number());
}

static void
command_type(void)
{
   char function[MAX_WORD];
   strcpy(function, read_word());
   int64_t arguments[MAX_TYPE_ARGUMENTS] = { 0 }, *const a = arguments;
   for (unsigned i = 0, count = read_number(); i < count; i++)
      arguments[i] = read_number();

   struct type type = { .made_up_size = MADE_UP_SIZE };
#define CALL(name, ...)          \
   if (!strcmp(function, #name)) \
      type.glsl = name(__VA_ARGS__);
   CALL(glsl_void_type)
   CALL(glsl_atomic_uint_type)
   CALL(glsl_scalar_type, a[0])
   CALL(glsl_vector_type, a[0], a[1])
   CALL(glsl_matrix_type, a[0], a[1], a[2])
   CALL(glsl_simple_explicit_type, a[0], a[1], a[2], a[3], a[4], a[5])
   CALL(glsl_bare_sampler_type)
   CALL(glsl_bare_shadow_sampler_type)
   CALL(glsl_sampler_type, a[0], a[1], a[2], a[3])
   CALL(glsl_texture_type, a[0], a[1], a[2])
   CALL(glsl_image_type, a[0], a[1], a[2])
   if (!strcmp(function, "glsl_array_type")) {
      const struct type element = types[a[0]];
      type.glsl = glsl_array_type(element.glsl, a[1], is_second_filling ? element.made_up_size : 0);
      type.made_up_size = element.made_up_size * MAX2(a[1], 1);
   }
   types[type_count++] = type;
}

static void
command_struct(void)
{
   const char *name = read_string(types);
   struct type type = { .has_made_up_member = !read_number() && is_second_filling };
   const unsigned count = read_number() + type.has_made_up_member;
   struct glsl_struct_field *members = rzalloc_array(types, struct glsl_struct_field, count);
   for (unsigned i = 0; i < count; i++) {
      const bool is_made_up = i == 0 && type.has_made_up_member;
      members[i].name = is_made_up ? "unprinted" : read_string(types);
      const struct type member = is_made_up ? (struct type){ glsl_uint_type(), MADE_UP_SIZE } : types[read_number()];
      members[i].type = member.glsl;
      members[i].location = members[i].component = NONE;
      members[i].offset = is_second_filling ? (int)type.made_up_size : NONE;
      type.made_up_size += member.made_up_size;
   }
   type.glsl = glsl_struct_type(members, count, name, false);
   types[type_count++] = type;
}

static void
command_matrix(void)
{
   matrix = (struct glsl_cmat_description){ 0 };
   select_record(&matrix, "glsl_cmat_description");
}

static void
command_matrix_type(void)
{
   types[type_count++] = (struct type){ glsl_cmat_type(&matrix), MADE_UP_SIZE };
}

static void
command_variable(void)
{
   nir_variable **variable = &variables[read_number()];
   const nir_variable_mode mode = read_number();
   const struct glsl_type *type = types[read_number()].glsl;
   const char *name = read_string(variables);
   *variable = impl ? nir_local_variable_create(impl, type, name) : nir_variable_create(shader, mode, type, name);
   (*variable)->data.mode = mode;
   select_record(*variable, "nir_variable");
}

static void
command_initializer(void)
{
   nir_variable *variable = variables[read_number()];
   const unsigned count = read_number();
   uint64_t *scalars = ralloc_array(variables, uint64_t, count);
   for (unsigned i = 0; i < count; i++)
      scalars[i] = read_number();
   const uint64_t *next = scalars;
   variable->constant_initializer = make_constant(shader, variable->type, count ? &next : NULL);
}

static void
command_pointer(void)
{
   nir_variable *variable = variables[read_number()];
   variable->pointer_initializer = variables[read_number()];
}

static void
command_function(void)
{
   nir_function **place = &functions[read_number()];
   nir_function *function = *place = nir_function_create(shader, read_string(functions));
   function->num_params = read_number();
   function->params = rzalloc_array(shader, nir_parameter, function->num_params);
   for (unsigned i = 0; i < function->num_params; i++) {
      function->params[i].num_components = read_number();
      function->params[i].bit_size = read_number();
      const char *name = read_string(shader);
      const bool is_return = !strcmp(name, "return");
      set_nir_parameter(&function->params[i], "is_return", 0, 0, is_return);
#ifdef HAS_PARAMETER_NAMES
      function->params[i].name = *name && !is_return ? name : NULL;
#endif
   }
   select_record(function, "nir_function");
}

/* A function's body. A source may come before its value, so nothing is inserted until all of it has been read. */

enum step_kind { BLOCK, INSTRUCTION, IF, ELSE, END_IF, LOOP, CONTINUE, END_LOOP };

static struct step {
   enum step_kind kind;
   /* A block, or the condition of an `if`. */
   unsigned id;
   int divergent;
   unsigned control;
   nir_instr *instr;
   /* Of a goto. */
   int targets[2];
   /* Where a phi goes. */
   nir_block *block;
   nir_instr *previous;
} *steps;

static struct source {
   nir_src *src;
   unsigned value;
   /* In place of `src`. */
   nir_phi_instr *phi;
   unsigned predecessor;
} *sources;

static struct value {
   nir_def *def;
   unsigned number, components, bits;
   int divergent;
} *values, *next_result;

static nir_block **blocks;
static unsigned step_count, source_count, value_count;
static nir_intrinsic_instr *intrinsic;

/* Makes room for one more item. The capacity is the next power of two. */
#define PUSH(array, count) \
   (array = (count & (count - 1)) ? array : realloc(array, sizeof(*array) * (count ? 2 * count : 1)), &array[count++])

static struct step *
add_step(enum step_kind kind)
{
   struct step *step = PUSH(steps, step_count);
   *step = (struct step){ .kind = kind, .targets = { NONE, NONE } };
   return step;
}

static void
read_source(nir_src *src)
{
   *PUSH(sources, source_count) = (struct source){ .src = src, .value = read_number() };
}

static unsigned
read_count(unsigned expected, const char *name)
{
   const unsigned count = read_number();
   if (count != expected)
      fail("`%s` has %u sources, and in this Mesa it takes %u", name, count, expected);
   return count;
}

/* `def` is NULL if the instruction has no result. */
static struct step *
add_instruction(nir_instr *instr, nir_def *def, const char *name)
{
   if (!def != !next_result)
      fail("in this Mesa `%s` has %s result", name, def ? "a" : "no");
   if (def) {
      nir_def_init(instr, def, next_result->components, next_result->bits);
      next_result->def = def;
      next_result = NULL;
   }
   struct step *step = add_step(INSTRUCTION);
   step->instr = instr;
   return step;
}

static void
command_impl(void)
{
   impl = nir_function_impl_create(functions[read_number()]);
   value_count = read_number();
   values = rzalloc_array(NULL, struct value, value_count);
   blocks = rzalloc_array(values, nir_block *, read_number());
   impl->structured = read_number();
   const int preamble = read_number();
   impl->preamble = preamble == NONE ? NULL : functions[preamble];
   step_count = source_count = 0;
}

static void
command_end_block(void)
{
   blocks[read_number()] = impl->end_block;
}

static void
command_block(void)
{
   struct step *step = add_step(BLOCK);
   step->id = read_number();
   step->divergent = read_number();
   if (impl->structured)
      return;
   nir_block *block = blocks[step->id] = step_count == 1 ? nir_start_block(impl) : nir_block_create(shader);
   if (step_count > 1) {
      block->cf_node.parent = &impl->cf_node;
      exec_list_push_tail(&impl->body, &block->cf_node.node);
   }
}

static void
command_if(void)
{
   struct step *step = add_step(IF);
   step->id = read_number();
   step->control = read_number();
}

static void
command_loop(void)
{
   struct step *step = add_step(LOOP);
   step->divergent = read_number();
   step->control = read_number();
}

static void command_else(void) { add_step(ELSE); }
static void command_end_if(void) { add_step(END_IF); }
static void command_continue(void) { add_step(CONTINUE); }
static void command_end_loop(void) { add_step(END_LOOP); }

/* The result of the next instruction. */
static void
command_def(void)
{
   next_result = &values[read_number()];
   next_result->number = read_number();
   next_result->components = read_number();
   next_result->bits = read_number();
   next_result->divergent = read_number();
}

static void
command_alu(void)
{
   nir_alu_instr *alu = nir_alu_instr_create(shader, read_number());
   const nir_op_info *info = &nir_op_infos[alu->op];
   for (unsigned i = 0, count = read_count(info->num_inputs, info->name); i < count; i++) {
      read_source(&alu->src[i].src);
      const unsigned lanes = read_number();
      const unsigned needed = info->input_sizes[i] ? info->input_sizes[i] : next_result ? next_result->components : 0;
      if (lanes != needed)
         fail("source %u of `%s` has %u components, and in this Mesa it takes %u", i, info->name, lanes, needed);
      for (unsigned lane = 0; lane < NIR_MAX_VEC_COMPONENTS; lane++)
         alu->src[i].swizzle[lane] = lane < lanes ? read_number() : 0;
   }
   add_instruction(&alu->instr, &alu->def, info->name);
   select_record(alu, "nir_alu_instr");
}

static void
command_const(void)
{
   const unsigned count = read_number();
   if (!next_result || next_result->components != count)
      fail("a `load_const` has not as many values as components");
   nir_load_const_instr *constant = nir_load_const_instr_create(shader, count, next_result->bits);
   for (unsigned i = 0; i < count; i++)
      constant->value[i] = nir_const_value_for_raw_uint(read_number(), next_result->bits);
   add_instruction(&constant->instr, &constant->def, "load_const");
}

static void
command_undef(void)
{
   nir_undef_instr *undef = nir_undef_instr_create(shader, 1, 32);
   add_instruction(&undef->instr, &undef->def, "undefined");
}

static void
command_intrinsic(void)
{
   intrinsic = nir_intrinsic_instr_create(shader, read_number());
   const nir_intrinsic_info *info = &nir_intrinsic_infos[intrinsic->intrinsic];
   for (unsigned i = 0, count = read_count(info->num_srcs, info->name); i < count; i++)
      read_source(&intrinsic->src[i]);
   add_instruction(&intrinsic->instr, info->has_dest ? &intrinsic->def : NULL, info->name);
}

static void *
read_index_place(void)
{
   const unsigned position = nir_intrinsic_infos[intrinsic->intrinsic].index_map[read_number()];
   return &intrinsic->const_index[position - 1];
}

static void
command_index(void)
{
   int *place = read_index_place();
   *place = read_number();
}

static void
command_record_index(void)
{
   void *place = read_index_place();
   select_record(place, read_word());
}

static void
command_tex(void)
{
   nir_tex_instr *tex = nir_tex_instr_create(shader, read_number());
   for (unsigned i = 0; i < tex->num_srcs; i++) {
      read_source(&tex->src[i].src);
      tex->src[i].src_type = read_number();
   }
   add_instruction(&tex->instr, &tex->def, "tex");
   select_record(tex, "nir_tex_instr");
}

static void
command_deref(void)
{
   nir_deref_instr *deref = nir_deref_instr_create(shader, read_number());
   deref->modes = read_number();
   const int type = read_number();
   deref->type = type == NONE ? NULL : types[type].glsl;
   const unsigned target = read_number();
   const bool is_indexed = deref->deref_type == nir_deref_type_array || deref->deref_type == nir_deref_type_ptr_as_array;
   read_count((deref->deref_type != nir_deref_type_var) + is_indexed, "deref");
   if (deref->deref_type != nir_deref_type_var)
      read_source(&deref->parent);
   else if (!(deref->var = variables[target]))
      fail("a `deref_var` names a variable that is not declared");
   if (is_indexed)
      read_source(&deref->arr.index);
   if (deref->deref_type == nir_deref_type_struct)
      deref->strct.index = target;
   add_instruction(&deref->instr, &deref->def, "deref");
   select_record(deref, "nir_deref_instr");
}

static void
command_phi(void)
{
   nir_phi_instr *phi = nir_phi_instr_create(shader);
   for (unsigned i = 0, count = read_number(); i < count; i++) {
      const unsigned predecessor = read_number();
      *PUSH(sources, source_count) = (struct source){ .phi = phi, .predecessor = predecessor, .value = read_number() };
   }
   add_instruction(&phi->instr, &phi->def, "phi");
}

static void
command_call(void)
{
   nir_call_instr *call = nir_call_instr_create(shader, functions[read_number()]);
   for (unsigned i = 0, count = read_count(call->num_params, call->callee->name); i < count; i++)
      read_source(&call->params[i]);
   add_instruction(&call->instr, NULL, "call");
}

static void
command_jump(void)
{
   nir_jump_instr *jump = nir_jump_instr_create(shader, read_number());
   struct step *step = add_instruction(&jump->instr, NULL, "jump");
   const unsigned target_count = read_number();
   const bool has_condition = read_count(jump->type == nir_jump_goto_if, "goto");
   for (unsigned i = 0; i < target_count; i++)
      step->targets[i] = read_number();
   if (has_condition)
      read_source(&jump->condition);
}

static nir_def *
def_of(unsigned value)
{
   if (!values[value].def)
      fail("a source has no value");
   return values[value].def;
}

static nir_block *
block_of(int block)
{
   if (block != NONE && !blocks[block])
      fail("a block is named that is not there");
   return block == NONE ? NULL : blocks[block];
}

static const struct glsl_type *
implied_type(nir_deref_instr *deref)
{
   if (deref->deref_type == nir_deref_type_var)
      return deref->var->type;
   const struct glsl_type *parent = nir_deref_instr_parent(deref)->type;
   if (!parent)
      fail("a deref comes before its parent");
   if (deref->deref_type == nir_deref_type_ptr_as_array)
      return parent;
   if (deref->deref_type != nir_deref_type_struct)
      return glsl_get_array_element(parent);
   for (unsigned i = 0; i < type_count; i++)
      deref->strct.index += types[i].glsl == parent && types[i].has_made_up_member;
   return glsl_get_struct_field(parent, deref->strct.index);
}

/* Fills in what follows from the sources. */
static void
complete(const struct step *step)
{
   if (step->instr->type == nir_instr_type_deref) {
      nir_deref_instr *deref = nir_instr_as_deref(step->instr);
      deref->type = deref->type ? deref->type : implied_type(deref);
   } else if (step->instr->type == nir_instr_type_jump) {
      nir_instr_as_jump(step->instr)->target = block_of(step->targets[0]);
      nir_instr_as_jump(step->instr)->else_target = block_of(step->targets[1]);
   } else if (step->instr->type == nir_instr_type_intrinsic) {
      nir_intrinsic_instr *it = nir_instr_as_intrinsic(step->instr);
      const nir_intrinsic_info *info = &nir_intrinsic_infos[it->intrinsic];
      if (info->has_dest && info->dest_components == 0)
         it->num_components = it->def.num_components;
      for (unsigned i = 0; i < info->num_srcs && !it->num_components; i++)
         it->num_components = info->src_components[i] == 0 ? it->src[i].ssa->num_components : 0;
   }
}

/* Inserts all but the phis. A new edge would give those a source of Mesa's own. */
static void
insert_steps(void)
{
   nir_builder builder = nir_builder_at(nir_after_block(nir_start_block(impl)));
   nir_instr *previous = NULL;
   for (struct step *step = steps; step < steps + step_count; step++) {
      nir_block *block = nir_cursor_current_block(builder.cursor);
      /* From here, an `if` or a loop leaves the block in front of it. */
      builder.cursor = nir_after_block(block);
      switch (step->kind) {
      case BLOCK:
         blocks[step->id] = impl->structured ? block : blocks[step->id];
         builder.cursor = nir_after_block(blocks[step->id]);
         set_nir_block(blocks[step->id], "divergent", 0, 0, step->divergent == 1);
         previous = NULL;
         break;
      case INSTRUCTION:
         complete(step);
         step->block = block;
         step->previous = previous;
         previous = step->instr;
         if (step->instr->type != nir_instr_type_phi)
            nir_instr_insert(builder.cursor, step->instr);
         break;
      case IF:
         nir_push_if(&builder, def_of(step->id))->control = step->control;
         break;
      case LOOP: {
         nir_loop *loop = nir_push_loop(&builder);
         loop->control = step->control;
         /* A release has either the first or the other two. */
         set_nir_loop(loop, "divergent", 0, 0, step->divergent == 1);
         set_nir_loop(loop, "divergent_break", 0, 0, step->divergent == 1);
         set_nir_loop(loop, "divergent_continue", 0, 0, step->divergent == 1);
         break;
      }
      case ELSE: nir_push_else(&builder, NULL); break;
      case END_IF: nir_pop_if(&builder, NULL); break;
      case CONTINUE: nir_push_continue(&builder, NULL); break;
      case END_LOOP: nir_pop_loop(&builder, NULL); break;
      }
   }
}

/* Gives the values the numbers and the marks that they have in the text. */
static void
label_values(void)
{
   bool has_marks = true;
   impl->ssa_alloc = 0;
   for (struct value *value = values; value < values + value_count; value++) {
      if (!value->def)
         continue;
      value->def->index = value->number;
      value->def->divergent = value->divergent != 0;
      impl->ssa_alloc = MAX2(impl->ssa_alloc, value->number + 1);
      has_marks &= value->divergent != NONE;
   }
   const struct enumerator *divergence = find_enumerator("nir_metadata_divergence");
   impl->valid_metadata = has_marks && divergence ? divergence->value : nir_metadata_none;
}

static void
command_end_impl(void)
{
   for (struct source *source = sources; source < sources + source_count; source++) {
      if (source->src)
         *source->src = nir_src_for_ssa(def_of(source->value));
   }
   insert_steps();
   for (struct source *source = sources; source < sources + source_count; source++) {
      if (source->phi)
         nir_phi_instr_add_src(source->phi, block_of(source->predecessor), def_of(source->value));
   }
   for (struct step *step = steps; step < steps + step_count; step++) {
      if (step->kind == INSTRUCTION && step->instr->type == nir_instr_type_phi)
         nir_instr_insert(step->previous ? nir_after_instr(step->previous) : nir_before_block(step->block), step->instr);
   }
   nir_index_blocks(impl);
   label_values();
}

#define COMMAND(name) { #name, command_##name }
static const struct {
   const char *name;
   void (*run)(void);
} commands[] = {
   COMMAND(def), COMMAND(alu), COMMAND(set), COMMAND(const), COMMAND(undef), COMMAND(intrinsic), COMMAND(index),
   COMMAND(record_index), COMMAND(tex), COMMAND(deref), COMMAND(phi), COMMAND(call), COMMAND(jump),
   COMMAND(block), COMMAND(if), COMMAND(else), COMMAND(end_if), COMMAND(loop), COMMAND(continue), COMMAND(end_loop),
   COMMAND(impl), COMMAND(end_block), COMMAND(end_impl), COMMAND(function),
   COMMAND(variable), COMMAND(initializer), COMMAND(pointer),
   COMMAND(types), COMMAND(type), COMMAND(struct), COMMAND(matrix), COMMAND(matrix_type),
   COMMAND(filling), COMMAND(shader), COMMAND(name), COMMAND(label),
};

static void
build(void)
{
   for (const char *word; (word = read_word());) {
      unsigned i = 0;
      while (i < ARRAY_SIZE(commands) && strcmp(commands[i].name, word))
         i++;
      if (i == ARRAY_SIZE(commands))
         fail("the input has the unknown command `%s`", word);
      commands[i].run();
   }
   if (shader->constant_data_size) {
      shader->constant_data = ralloc_size(shader, shader->constant_data_size);
      memset(shader->constant_data, is_second_filling, shader->constant_data_size);
   }
}

/* Printing */

/* Mesa's printer numbers a name that is missing or taken, and may well come to a `#0` that the input had. */
static void
make_name_unique(nir_variable *variable, struct set *taken, unsigned *next_number)
{
   const char *stem = variable->name ? variable->name : "";
   char *name = variable->name;
   while (!name || _mesa_set_search(taken, name))
      name = ralloc_asprintf(taken, "%s#%u", stem, (*next_number)++);
   _mesa_set_add(taken, name);
   variable->name = name;
}

static void
make_names_unique(void)
{
   struct set *taken = _mesa_set_create(NULL, _mesa_hash_string, _mesa_key_string_equal);
   unsigned next_number = 0;
   /* Those with a name go first, so that they keep it. */
   for (int has_name = 1; has_name >= 0; has_name--) {
      nir_foreach_variable_in_shader(variable, shader) {
         if (!!variable->name == has_name)
            make_name_unique(variable, taken, &next_number);
      }
      nir_foreach_function_impl(each, shader) {
         nir_foreach_function_temp_variable(variable, each) {
            if (!!variable->name == has_name)
               make_name_unique(variable, taken, &next_number);
         }
      }
   }
}

/* Does `job` as if the values' divergence were not known. */
static void
without_divergence(void (*job)(FILE *), FILE *output)
{
   const struct enumerator *divergence = find_enumerator("nir_metadata_divergence");
   const unsigned hidden = divergence ? divergence->value : 0;
   unsigned *valid = NULL, count = 0, position = 0;
   nir_foreach_function_impl(each, shader) {
      *PUSH(valid, count) = each->valid_metadata & hidden;
      each->valid_metadata &= ~hidden;
   }
   job(output);
   nir_foreach_function_impl(each, shader)
      each->valid_metadata |= valid[position++];
}

/* The validator prints the whole shader with its errors, so that goes to the output. */
static void
validate(FILE *output)
{
   dup2(fileno(output), STDERR_FILENO);
   nir_validate_shader(shader, "in nir-lsp");
#ifdef HAS_DOMINANCE_CHECK
   /* Some releases can check it only among ifs and loops. */
   bool is_structured = true;
   nir_foreach_function_impl(each, shader)
      is_structured &= each->structured;
   if (is_structured)
      nir_validate_ssa_dominance(shader, "in nir-lsp");
#endif
   dup2(STDOUT_FILENO, STDERR_FILENO);
}

static void
print_marked(FILE *output)
{
   nir_print_shader(shader, output);
}

/* A pass may work out divergence or drop it in passing, and the marks would then change every line. */
static void
print(FILE *output)
{
   if (prints_divergence)
      print_marked(output);
   else
      without_divergence(print_marked, output);
}

static void
end_stage(FILE *output)
{
   fputc('\0', output);
   fflush(output);
}

int
main(int argc, char **argv)
{
   if (argc > 1)
      alarm(atoi(argv[1]));
   /* A crash is an answer here, and must leave no file behind. */
   setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
   FILE *output = fdopen(dup(STDOUT_FILENO), "w");
   dup2(STDERR_FILENO, STDOUT_FILENO);
   setvbuf(stdout, NULL, _IONBF, 0);
   glsl_type_singleton_init_or_ref();
   set_options(&options);

   build();
   end_stage(output);

   /* The validator would work out divergence anew, without the driver's options that gave the marks. */
   without_divergence(validate, output);
   print(output);
   end_stage(output);

   make_call(shader);
   end_stage(output);

   without_divergence(validate, output);
   make_names_unique();
   print(output);
   end_stage(output);
   /* Nothing is freed, which a sanitizer's handler at exit would take for a fault. */
   _exit(0);
}
