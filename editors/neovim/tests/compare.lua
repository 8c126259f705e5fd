--- A comparison is about its two runs, as they are on disk now.
local editor = ...
local expect, press, test, write = editor.expect, editor.press, editor.test, editor.write

local LIST = 'View("comparison")'
--- The headings and the files of the list, from the top.
local ORDER = 'vim.iter(vim.split(View("comparison"), "\\n")):map(function(row) return row:match("^%a[%a ]*$") or row:match("%S+%.log") end):join(" ")'

--- Writes a shader of that many steps to each file, and returns the folder.
---@param folder string
---@param files table<string, integer>
---@return string
local function run(folder, files)
  for name, steps in pairs(files) do
    write(vim.fs.joinpath(folder, name), editor.shader(steps, 'iadd'))
  end
  return vim.fs.dirname(write(vim.fs.joinpath(folder, 'notes.txt'), ''))
end

local function compare(before, after)
  editor.close_all()
  press((':NirCompare %s %s<CR>'):format(vim.fn.fnameescape(before), vim.fn.fnameescape(after)))
end

test('two folders are compared with no file open, and again when a file below them is written', function()
  editor.restart()
  local before = run('a 100%', { ['bad.log'] = 10, ['deep/worst.log'] = 10, ['good.log'] = 10, ['same.log'] = 10, ['gone.log'] = 3 })
  local after = run('b|c', { ['bad.log'] = 12, ['deep/worst.log'] = 20, ['good.log'] = 5, ['same.log'] = 10 })
  compare(before, after)
  expect(LIST, '4 pairs: 2 hurt, 1 helped, 1 the same')
  expect(ORDER, 'Hurt deep/worst.log bad.log Helped good.log Only in A gone.log Totals that changed')
  expect('Heading("comparison")', 'a 100%%, B is ')
  press('<CR>')
  expect('Heading("after")', 'b|c/deep/worst.log')
  expect('View("before")', 'NIR instructions: 13')
  expect('View("after")', 'NIR instructions: 23')
  run('b|c', { ['deep/worst.log'] = 1 })
  expect('Heading("after")', '[old] B: ')
  press('q')
  expect(ORDER, 'Hurt bad.log Helped deep/worst.log good.log')
  press('x')
  expect(ORDER, 'Hurt deep/worst.log good.log Helped bad.log Only in B gone.log')
  press('/NIR ALU<CR><CR>')
  expect('Heading("comparison")', 'judged by NIR ALU')
  expect(LIST, '  NIR ALU 1 → 10')
  press('/gone<CR><CR>')
  expect('vim.fn.expand("%:p")', 'a 100%/gone.log')
  expect('#vim.lsp.get_clients({ name = "nir", bufnr = 0 }) .. #vim.lsp.get_clients()', '11')
  press('dd')
  expect('Heading("comparison")', '[without the unsaved edits of gone.log]')
  press('u')
  expect('Heading("comparison")', 'unsaved', true)
end)

test('two logs are compared at the pass where they part, and one that is gone is named', function()
  local function log(name, steps)
    return write(name, ('nir_start\n%s\nnir_shrink\n%s\nnir_last\n%s'):format(editor.shader(9, 'iadd'), editor.shader(steps, 'iadd'), editor.shader(steps, 'ior')))
  end
  local after = log('after.log', 7)
  compare(log('before.log', 5), after)
  expect(LIST, '> they part at nir_shrink')
  press('j<CR>')
  expect('Heading("after")', 'B: nir_shrink (shader 2) of ')
  press('q')
  os.remove(after)
  expect(LIST, 'cannot read')
  log('after.log', 5)
  expect(LIST, '1 the same')
end)
