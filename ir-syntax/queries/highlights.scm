; Capture names are Neovim's. No two patterns capture the same node, since editors differ on which one wins.

[(comment) (block_comment) (elision) (unhandled_stage)] @comment
(annotation) @comment.error
((unexpected) @comment (#match? @comment "^(;|#|[<]-|--)"))

(header_key) @property
(header_value) @string

["decl_var" "decl_reg" "preamble" "block" "intrinsic"] @keyword
"struct" @keyword.type
["decl_function" "impl" "call" (matrix_call)] @keyword.function
["if" "else"] @keyword.conditional
"loop" @keyword.repeat
(close "continue" @keyword.repeat)
[(jump) "goto"] @keyword.return
[(divergence) (modifier) "!" "compact" (function_flag) "(pre-dispatchable)"] @keyword.modifier

[(size) (type) (cast) (pointee) (member)] @type
[(value) (register)] @variable
[(parameter_name) (parameter_count)] @variable.parameter
(suffix) @variable.member
(block_name) @label

(function_name) @function
[(intrinsic_name) "@"] @function.builtin
(opcode) @function.call
["load_const" "undefined" "phi" "deref_var" "deref_struct" "deref_array" "deref_ptr_as_array" "deref_cast"] @keyword.operator

(variable (words (word) @variable .))
(deref_var (words) @variable)
(address (words) @variable)
(deref_struct (words) @variable.member)

[(index_key) (label)] @property
[(index_value) (index_phrase) (flag) (location) "null"] @constant
[(literal) (constant) (aggregate) (offsets)] @number
(deref_array (number) @number)
(element (number) @number)
(arguments (number) @number)

["=" "&" "->" "*" "-" "+" "abs("] @operator
["," ":" ";"] @punctuation.delimiter
["(" ")" "[" "]" "{" "}" "(*" "(indirect"] @punctuation.bracket
