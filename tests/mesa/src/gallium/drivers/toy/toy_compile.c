/* A driver's own pass, for going to its definition. Nothing compiles this. */

static bool toy_lower_palette(nir_shader *shader);

void
toy_compile(nir_shader *shader)
{
   toy_lower_palette(shader);
}

static bool
toy_lower_palette(nir_shader *shader)
{
   return false;
}
