" The machine code of :NirPreview.
if exists('b:current_syntax')
  finish
endif
let b:current_syntax = 'nirlisting'

syntax match nirlistingMnemonic /^\s\+\zs[a-z]\S*/
syntax match nirlistingRegister /\<\%(d\=[ru]\d\+[lh]\=\%(_r\d\+[lh]\=\)*\>\|[sv]\d\+\>\|[sv]\[\d\+:\d\+\]\|\%(vcc\|exec\)\%(_lo\|_hi\)\=\>\|m0\>\)/
syntax match nirlistingNumber /-\=\<\%(0x\x\+\|\d\+\%(\.\d\+\)\=\)\>/
syntax match nirlistingLabel /^\S\+:/
syntax match nirlistingDirective /^\s*\.\w\+\>:\@!/
syntax match nirlistingComment /;.*/
syntax match nirlistingGap /^\%(\s*\.gap\|; INCOMPLETE\)\>.*/

highlight default link nirlistingMnemonic Function
highlight default link nirlistingRegister Identifier
highlight default link nirlistingNumber Number
highlight default link nirlistingLabel Label
highlight default link nirlistingDirective PreProc
highlight default link nirlistingComment Comment
highlight default link nirlistingGap WarningMsg
