--- Highlighting by the tree-sitter parser, which is compiled the first time that it is needed.
local M = {}

local sources = vim.fs.joinpath(require('nir.server').repository, 'ir-syntax', 'src')
local source = vim.fs.joinpath(sources, 'parser.c')

--- Past this a log gets only the server's highlighting, since a syntax tree weighs 30 times its text.
local MOST_BYTES = 8 * 1024 * 1024

--- Named for the source's contents, so that an update of the plugin compiles it again.
---@return string
local function library()
  local file = assert(io.open(source, 'rb'))
  local digest = vim.fn.sha256(file:read('*a')):sub(1, 16)
  file:close()
  return vim.fs.joinpath(vim.fn.stdpath('cache'), 'nir-lsp', ('parser-%s.so'):format(digest))
end

--- Loads the parser, and says why if it cannot.
---@return string? failure
function M.load()
  local path = library()
  if not vim.uv.fs_stat(path) then
    local compiler = vim.env.CC and vim.split(vim.env.CC, ' ', { trimempty = true }) or { 'cc' }
    if vim.fn.executable(compiler[1]) == 0 then
      return ('there is no C compiler `%s`'):format(compiler[1])
    end
    vim.fn.mkdir(vim.fs.dirname(path), 'p')
    -- Another Neovim must not load a file that is half written.
    local unfinished = ('%s.%d'):format(path, vim.fn.getpid())
    local built = vim.system(vim.list_extend(compiler, { '-shared', '-fPIC', '-O1', '-I', sources, source, '-o', unfinished })):wait()
    if built.code ~= 0 then
      return built.stderr
    end
    vim.uv.fs_rename(unfinished, path)
  end
  return select(2, vim.treesitter.language.add('nir', { path = path }))
end

local tried, failure = false, nil

---@param buffer integer
function M.highlight(buffer)
  if not tried then
    tried, failure = true, M.load()
  end
  if failure then
    vim.notify_once('NIR has no syntax highlighting: ' .. failure, vim.log.levels.WARN)
  elseif vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer)) <= MOST_BYTES then
    vim.treesitter.start(buffer, 'nir')
  end
end

return M
