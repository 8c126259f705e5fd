--- The driver's code in a log is shown, linked and verified.
local editor = ...
local expect, open, press, test, write = editor.expect, editor.open, editor.press, editor.test, editor.write

local LOG = table.concat(vim.fn.readfile('examples/driver.log'), '\n') .. '\n'

test("the driver's code is linked to the NIR", function()
  open(write('driver.log', LOG))
  press(':NirPreview driver<CR>/= frcp<CR>')
  expect('Marked("links.driver", ViewBuffer("driver"))', 'v_rcp_f32')
  expect('Heading("driver")', 'VGPRs')
end)

test('verifying goes to the machine instruction that differs from the NIR', function()
  open(write('wrong.log', (LOG:gsub('= frcp', '= fsqrt'))))
  press('/= fsqrt<CR>:NirVerify<CR>')
  expect('vim.fn.getline(".")', 'v_rcp_f32_e32')
end)
