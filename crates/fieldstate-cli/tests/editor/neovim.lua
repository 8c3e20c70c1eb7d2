-- What a user does in Neovim, and what it should then show. An error ends Neovim with status 1.

local function wait_for(what, holds)
  assert(vim.wait(120000, holds, 20), "never saw " .. what .. "; there is " .. vim.inspect(vim.diagnostic.get()))
end

local function open(file)
  vim.cmd.edit(file)
  wait_for("a server for " .. file, function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
end

local function retype(line, text)
  vim.api.nvim_buf_set_lines(0, line - 1, line, true, { text })
end

local function diagnostic(phrase)
  return vim.iter(vim.diagnostic.get(0)):find(function(it) return it.message:find(phrase, 1, true) end)
end

local function hover(line, character)
  local params = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = line - 1, character = character } }
  local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/hover", params, 120000))
  return reply.result.contents.value
end

local function hint(line)
  local found = vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):find(function(it) return it.inlay_hint.position.line == line - 1 end)
  return found and found.inlay_hint.label
end

local function act(title)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == title end })
end

open("f.stack")
assert(hover(1, 1):find("a abs", 1, true), hover(1, 1))
open("sim.comp")
assert(#vim.lsp.get_clients() == 1, "the files of a scene share one server")

local before = "/* é🌀 */ float x = "
retype(9, before .. "absent;")
wait_for("the error", function() return diagnostic("undeclared") end)
assert(diagnostic("undeclared").col == #before, vim.inspect(diagnostic("undeclared")))
retype(9, before .. "float(i);")
wait_for("the error go", function() return #vim.diagnostic.get() == 0 end)

act("Run the scene")
wait_for("the range of x", function() return hint(9) == "x 0 … 63" end)
assert(hover(9, 16):find("median", 1, true), hover(9, 16))
retype(9, "float x = -2.0 * float(i + 1u);")
wait_for("the new range of x", function() return (hint(9) or ""):find("x -128", 1, true) end)
retype(10, "pc.cells.a[i + 1u] = f(vec4(x)).x;")
wait_for("the fault", function() return diagnostic("a write outside") end)
assert(diagnostic("a write outside").lnum == 9)
act("Stop the scene")
wait_for("the fault and the hints go", function() return #vim.diagnostic.get() == 0 and not hint(9) end)

io.stderr:write("all was seen\n")
