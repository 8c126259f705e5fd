--- A preview's target, its gaps, and the figures that it is compared with.
local editor = ...
local expect, open, press, test, write = editor.expect, editor.open, editor.press, editor.test, editor.write

local LOG = table.concat(vim.fn.readfile('tests/e2e/aco/gfx1100.log'), '\n') .. '\n'
local DUMP = table.concat(vim.fn.readfile('examples/driver.log'), '\n') .. '\n'
local DRIVERS = "The driver's figures, from the dump"
local CHANGED = 'Changed since it was dumped or opened'

test("AMD code is for the dump's generation, unless another is named", function()
  open(write('navi31.log', LOG))
  press(':NirPreview<CR>:NirPreview gfx1201<CR>')
  expect('Heading("amd")', 'gfx1100: ')
  expect('Heading("gfx1201")', 'gfx1201: ')
  expect('View("gfx1201")', 'This NIR was lowered for gfx1100')
  expect('View("gfx1201")', DRIVERS, true)
end)

test("the driver's figures go with an edit, even a saved and reloaded one, and come back with the dump", function()
  local path = write('figures.log', DUMP)
  open(path)
  press(':NirPreview<CR>')
  expect('View("amd")', DRIVERS)
  expect('Heading("amd")', '(driver: 57)')
  press('/= \\zsfrcp<CR>cwmov<Esc>')
  expect('View("amd")', CHANGED .. '. Ours, before and after')
  expect('View("amd")', DRIVERS, true)
  press('u')
  expect('View("amd")', DRIVERS)

  press('<C-r>:silent write<CR>')
  expect('View("amd") .. tostring(vim.bo.modified)', CHANGED)
  expect('vim.fn.readfile(vim.fn.expand("%"))', '= frcp', true)
  open(path)
  press(':NirPreview<CR>')
  expect('View("amd")', CHANGED)
  write('figures.log', DUMP)
  expect('View("amd")', DRIVERS)
end)

test('an unknown instruction leaves a gap that is linked to its line', function()
  open(write('gap.nir', editor.shader(3, 'inew')))
  press(':NirPreview<CR>/inew<CR>')
  expect('Heading("amd")', 'INCOMPLETE, 1 gap')
  expect('Linked(ViewBuffer("amd"))', '.gap `inew` is not supported')
  expect('View("amd")', 'buffer_store')
end)
