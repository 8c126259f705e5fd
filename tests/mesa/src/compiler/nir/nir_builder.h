/* The stand-in's builder. A cursor is always the end of the one block. */
#pragma once

#include "nir.h"

typedef struct { nir_shader *shader; nir_function_impl *impl; nir_block *cursor; } nir_builder;

nir_builder nir_builder_init_simple_shader(unsigned stage, const nir_shader_compiler_options *options, const char *name);
#define nir_builder_at(block) ((nir_builder){ .cursor = block })
#define nir_after_block(block) (block)
#define nir_cursor_current_block(cursor) (cursor)

struct _nir_load_ssbo_indices { int _, access, align_mul, align_offset; };
struct _nir_store_ssbo_indices { int _, write_mask, access, align_mul, align_offset; };
struct _nir_load_palette_toy_indices { int _, base, bank_toy; };
