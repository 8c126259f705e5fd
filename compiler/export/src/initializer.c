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
