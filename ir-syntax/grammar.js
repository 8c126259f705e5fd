/**
 * @file NIR as Mesa's nir_print writes it, from 22.3 (`vec4 32 ssa_5`) to today (`32x4 %5`).
 *
 * Three rules hold throughout:
 * - A line is one statement and nothing nests across lines, so a fragment parses like a whole shader.
 * - Every text parses. A statement may stop anywhere, and what is left of the line is `unexpected`. So there is no
 *   error recovery that could reach into the next line; src/read/ tells what a statement lacks.
 * - No rule tells one digit from another, since the library parses lines whose digits are all `0`.
 *
 * Names may hold any character. These tokens take the usual ones, and src/read/names.rs blanks the rest for the library.
 *
 * Of two patterns that match the same text, the earlier one wins.
 */

/** Any beginning of this sequence, where a part in brackets may be left out. */
function upTo(first, ...rest) {
  if (rest.length === 0) return Array.isArray(first) ? first[0] : first;
  if (Array.isArray(first)) return choice(upTo(first[0], ...rest), upTo(...rest));
  return prec.right(seq(first, optional(upTo(...rest))));
}

/** Items with separators between them, and perhaps one after. */
const list = (item, separator = ',') => prec.right(seq(item, repeat(seq(separator, item)), optional(separator)));

const LITERAL = /[-+]?(0x[0-9a-fA-F]+|\d+(\.\d+)?(e[-+]?\d+)?|inf|nan(\([a-z]+\))?)|true|false/;
const TYPE_ARGUMENTS = /<[^<>\r\n]*>/;
const NAME_ARGUMENTS = /<[^<>%\r\n]*>/;
const TYPE = /([^()\r\n]|\([^()\r\n]*\))+/;

module.exports = grammar({
  name: 'nir',

  extras: $ => [/[ \t]/, $.block_comment],

  rules: {
    source_file: $ => seq(repeat(seq(optional($._line), /\r\n?|\n/)), optional($._line)),

    _line: $ => choice(seq($._statement, optional($._tail)), $._tail),
    _tail: $ => choice($.comment, $.annotation, $.unexpected),

    _statement: $ => choice(
      $.header, $.unhandled_stage, $.struct, $.member, $.variable, $.function, $.register_declaration,
      $.impl, $.preamble, $.block, $.if, $.loop, $.close, $.elision,
      $.assignment, $.intrinsic, $.call, $.jump, $.goto, $.parallel_copy,
      alias($.identifier, $.other),
    ),

    // Declarations

    header: $ => upTo($.header_key, $.header_value),
    struct: $ => upTo('struct', alias($._symbol, $.type), '{'),
    variable: $ => upTo(
      'decl_var', $.words, [seq($.location, optional('compact'))], '=', choice('null', $.aggregate, $.address),
    ),
    address: $ => upTo('&', $.words),
    words: $ => prec.right(repeat1($.word)),
    function: $ => upTo('decl_function', $._function_name, $.parameters, repeat1($.function_flag)),
    parameters: $ => upTo('(', [choice($.parameter_count, list($.parameter))], ')'),
    parameter: $ => upTo($.size, $.parameter_name),
    register_declaration: $ => upTo('decl_reg', $.size, [$.divergence], $.register, '[', $.number, ']'),

    // Structure

    impl: $ => upTo('impl', $._function_name, '{'),
    preamble: $ => upTo('preamble', $._function_name),
    block: $ => seq(optional($.divergence), upTo('block', $.block_name, ':')),
    if: $ => upTo('if', $.operand, [alias($._hint, $.comment)], '{'),
    loop: $ => seq(optional($.divergence), upTo('loop', [alias($._hint, $.comment)], '{')),
    close: _ => upTo('}', choice('else', 'continue'), '{'),

    // Instructions

    assignment: $ => upTo($.def, '=', choice(
      $.alu, $.load_const, 'undefined', $.intrinsic, $.texture, $.deref, $.phi, $.copied,
    )),
    def: $ => prec.right(choice(
      $.divergence,
      seq(optional($.divergence), choice(upTo($.size, [$.divergence], $._defined), $._defined)),
    )),
    _defined: $ => upTo($._value, $.suffix),
    size: $ => choice($.bits, upTo($.vector, $.number)),
    divergence: _ => choice('con', 'div'),

    _value: $ => choice($.value, $.register, $.element),
    element: $ => seq($.register, upTo('[', $.number, [upTo('+', choice($.value, $.register))], ']')),
    operand: $ => upTo($._value, [$.suffix], $.constant, $.suffix),
    modified: $ => choice(upTo('-', choice($.operand, $._abs)), $._abs),
    _abs: $ => upTo('abs(', $.operand, ')'),

    alu: $ => upTo(alias($.identifier, $.opcode), ['!'], [repeat1($.modifier)], list(choice($.operand, $.modified))),
    load_const: $ => upTo('load_const', list($.literals, '=')),
    literals: $ => upTo('(', list($.literal, choice(',', '=')), ')'),

    intrinsic: $ => upTo(choice('@', 'intrinsic'), alias($.identifier, $.intrinsic_name), repeat1($.arguments)),
    arguments: $ => upTo('(', [list(choice($.operand, $.index, $.number))], ')'),
    index: $ => upTo($.index_key, choice(upTo('=', $.index_value), $.index_phrase)),

    texture: $ => upTo(
      '(', alias($.identifier, $.type), ')', alias($.identifier, $.opcode), ['(pre-dispatchable)'], [','],
      list(choice($.texture_source, $.texture_attribute)),
    ),
    texture_source: $ => upTo($.operand, $.label),
    texture_attribute: $ => upTo(choice($.offsets, repeat1($.flag)), $.label),

    deref: $ => upTo(
      choice($.deref_var, $.deref_struct, $.deref_array, $.deref_cast), $.pointee, $.arguments,
    ),
    deref_var: $ => upTo('deref_var', '&', $.words),
    deref_struct: $ => upTo('deref_struct', '&', $.operand, '->', $.words),
    deref_array: $ => upTo(
      choice('deref_array', 'deref_ptr_as_array'), '&', '(*', $.operand, ')',
      '[', choice('*', $.number, $.operand), ']',
    ),
    deref_cast: $ => upTo('deref_cast', $.cast, $.operand),

    phi: $ => upTo('phi', list($.phi_source)),
    phi_source: $ => upTo($.block_name, ':', $.operand),

    call: $ => choice(
      upTo('call', $._function_name, [$.indirect], list($.argument)),
      upTo($.matrix_call, [$._function_name], list($.argument)),
    ),
    indirect: $ => upTo('(indirect', $.operand, ')'),
    argument: $ => choice(upTo($.parameter_name, $.operand), $.operand),

    jump: _ => choice('break', 'continue', 'return', 'halt', 'abort'),
    goto: $ => upTo('goto', $.block_name, 'if', $.operand, 'else', $.block_name),

    parallel_copy: $ => upTo('*', $.operand, '=', $.copied),
    copied: $ => upTo($._copy_source, repeat1($.move)),
    move: $ => upTo(';', choice($.def, upTo('*', $.operand)), '=', $._copy_source),
    _copy_source: $ => choice(upTo('*', $.operand), $.operand),

    // Tokens

    _function_name: $ => alias($._symbol, $.function_name),
    parameter_name: $ => upTo(choice($.identifier, /\w*[^\x00-\x7f](\w|[^\x00-\x7f])*/), $.suffix),
    unexpected: _ => upTo(token(prec(-1, /\S/)), token.immediate(prec(2, /[^\r\n]+/))),

    comment: _ => /\/\/[^\r\n]*/,
    _hint: _ => token(prec(1, /\/\/[^{\r\n]*/)),
    block_comment: _ => /\/\*([^*\r\n]|\*+[^*\/\r\n])*\*+\//,
    annotation: _ => /error: [^\r\n]*/,
    elision: _ => /([\[(<] ?)?(\.\.\.|…|snip[\])>])[^\r\n]*/,
    unhandled_stage: _ => /Unhandled stage \d+/,

    value: _ => /(%|ssa_)\d+/,
    register: _ => /r\d+/,
    block_name: _ => /(b|block_)\d+/,
    bits: _ => /\d+(x\d+)?/,
    vector: _ => /vec\d+/,
    number: _ => /-?\d+/,
    literal: _ => LITERAL,
    constant: _ => token(seq('(', LITERAL, repeat(seq(/, ?/, LITERAL)), ')')),
    suffix: _ => token.immediate(seq('.', repeat(choice(/[\w.#@$]|[^\x00-\x7f]|\[\d+\]|::|-\w/, NAME_ARGUMENTS)))),
    modifier: _ => token.immediate(/\.[a-z_]+/),
    matrix_call: _ => /cmat_call_\w+/,

    // Only the oldest keys have spaces in them. Specialization constants have a form of their own.
    header_key: _ => /([a-z][\w-]*|(ray|max|input|output|vertices)( [a-z]+)+):|spec\[\d+\] =/,
    header_value: _ => token(prec(1, /\S+([ \t]+\/?[^\s\/]\S*)*/)),
    member: _ => token(seq(/[A-Za-z_#][^\s(<]*/, optional(TYPE_ARGUMENTS), /[\[\]\d#]* (([\w.#@$]|[^\x00-\x7f])*|\(null\));/)),
    location: _ => /\(([^\s,]+, ?-?\d+, ?\d+|SYSTEM_VALUE_\w+|UNKNOWN|~?\d+)\)/,
    aggregate: _ => /\{[^\r\n]*\}/,
    parameter_count: _ => /\d+ params/,
    function_flag: _ => /\([\w -]+\)/,
    cast: _ => token(seq('(', TYPE, '*)')),
    pointee: _ => token(seq(/\([a-z_|]* /, TYPE, ')')),
    label: _ => /\([a-z][\w -]*\)/,
    offsets: _ => /\{[-\d(), ]*\}/,

    _symbol: _ => token(seq(choice(/[^\s{%]/, NAME_ARGUMENTS), repeat(choice(/[^\s{]/, NAME_ARGUMENTS)))),
    identifier: _ => /[A-Za-z_]\w*/,
    index_key: _ => /[A-Za-z_][\w-]*/,
    index_value: _ => token(choice(/[^\s,()=\/]+/, /\(\([^,\r\n]*\) \^ \d+/)),
    index_phrase: _ => token.immediate(choice(
      /:[a-z]+(,[a-z]+)*/,
      seq(TYPE_ARGUMENTS, optional(/#\d+/)),
      /( [a-z]\w*(=([\w~]+|\(null\)))?|( [a-z]\w*)?\([\w=., ]*\))+/,
    )),
    flag: _ => /\w[\w=-]*/,
    word: _ => token(seq(/[^\s=]/, repeat(choice(/\S/, TYPE_ARGUMENTS)))),
  },
});
