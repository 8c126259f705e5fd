--- Mesa's own passes, with a build of the stand-in tree, and a shader as a unit test.
local editor = ...
local expect, open, press, test = editor.expect, editor.open, editor.press, editor.test

test(":NirPass runs Mesa's own pass, and tells of a crash and of a wrong result", function()
  local build = vim.fn.tempname()
  for _, step in ipairs({ 'configure', 'make' }) do
    assert(vim.system({ 'sh', 'tests/mesa/build.sh', step, build }):wait().code == 0)
  end
  editor.restart()
  editor.lua('vim.lsp.config("nir", { settings = { nir = { mesa = ... } } })', build)
  open('tests/mesa/toy.nir')
  expect('vim.fn.getcompletion("NirPass nir_toy", "cmdline")', 'nir_toy_miscompile(nir)')
  press(':NirPass abort()<CR>')
  expect('Told', 'the call crashed')
  press(':NirPass nir_toy_miscompile(nir)<CR>')
  expect('table.concat(Told) .. Floating()', 'changes what the shader does: `%13 = iadd %10, %11` gives')
  expect('vim.fn.getline(".")', '%13 = iadd')
  editor.restart()
end)

test(':NirExport opens a unit test', function()
  open('examples/sum.nir')
  press(':NirExport<CR>')
  expect('vim.bo.filetype .. Text(0)', 'cpp#include "nir_test.h"')
  expect('Text(0)', 'TEST_F(nir_sum_test, shader)')
end)
