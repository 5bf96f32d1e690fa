/* The summary of first.c, in formats.exp, as format 2 has it; with RECORDING, its recording. */
#ifndef RECORDING
	.pushsection .debug_racetype,""
	.ascii "\122\124\131\120\002\000\000\000\234\000\000\000\173\024\033\055.$.#/one_then_two0$*first.c/'$+%Y#($$$$&one$''$$(mutex'#covY`cv_qv$#M&J#Y'$,#'lock$(&d(%k%#$,#+take_two$5$%Y#(&N%e&#$,#)unlock$(&(#$#.%$'#$$$0%'2#$)#$&%/%2#"
	.popsection
#else
	.pushsection .debug_racetype,""
	.ascii "\122\124\131\120\002\000\000\000\114\001\000\000\053\175\171\220)#$$.$*first.c$&$&one##$&two###*$.#/one_then_two0&/#$)###$###%'#%%%###$$#)###&%#%Y#($,#'lock/*#$)###$##&#$($$$'$''$$(mutex'#covY`cv_qv$#M'#%#%k%'($,#+take_two/$#$)###$##(#$$%%#%e&%($,#)unlock/(#&#&#$('&a')##&&()a'#+##'$(##'a%,#,%##$#######,&#$$&##$%###+#'$#$#)#,'#$$##$'word$$###'#'#z%&%]%a%###,(#$$&##+$#$#)#$&#$$$0&'%##$)#$&%/%%##"
	.popsection
#endif
