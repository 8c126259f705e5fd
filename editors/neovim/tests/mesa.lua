--- A Mesa checkout is offered, and used only at the user's word.
local editor = ...
local expect, open, press, test, write = editor.expect, editor.open, editor.press, editor.test, editor.write

local STAND_IN = vim.fs.abspath('tests/mesa')
local WARNINGS = '"[" .. #vim.diagnostic.get(0, { severity = "WARN" }) .. "]"'

test('the checkout around the working folder is offered, and :NirMesa uses it', function()
  editor.restart()
  editor.lua('vim.opt.runtimepath:append(vim.fn.getcwd()); vim.cmd.cd(...)', STAND_IN .. '/src')
  open(write('toy.nir', editor.shader(2, 'blend_toy')))
  expect('Told', ':NirMesa uses its opcodes')
  expect(WARNINGS, '[1]')
  press(':NirMesa<CR>')
  expect(WARNINGS, '[0]')
  press(':NirMesa!<CR>')
  expect(WARNINGS, '[1]')
  editor.restart()
end)

test("the setting names a checkout, and a definition opens an opcode's line there", function()
  editor.restart()
  editor.lua('vim.lsp.config("nir", { settings = { nir = { mesa = ... } } })', STAND_IN)
  open(write('set.nir', editor.shader(2, 'blend_toy') .. '\n' .. editor.shader(2, 'blend_toi')))
  expect('vim.diagnostic.get(0)', 'did you mean `blend_toy`')
  press('/blend_toy<CR>:lua vim.lsp.buf.definition()<CR>')
  expect('vim.fn.expand("%:t") .. " " .. vim.fn.getline(".")', 'nir_opcodes.py per_component("blend_toy"')
  editor.restart()
end)
