/* The summary of first.c, in formats.exp, as format 1 has it; with RECORDING, its recording. */
#ifndef RECORDING
	.pushsection .debug_racetype,""
	.ascii "RTYP\001\000\000\000\254\000\000\000{\301Cs#$'&$/one_then_two0$*first.c/#'$+'Y#($$$$&one$''$$(mutex'#covY`cv_qv$#M&),#Y'($'$$'lock$(&)f'%k%#($'$$+take_two$$%$%Y#(&)0%e&#($'$$)unlock$(&##(#$#.&$'#$$$0&'%##$)#$&%/%%##"
	.popsection
#else
	.pushsection .debug_racetype,""
	.ascii "RTYP\001\000\000\000P\001\000\000F\233\371\002)#$$.$*first.c$&$&one##$&two###*$'&$/one_then_two0&/#$)###$###%'#%%%###$$#)###&%#%Y#($'$$'lock/*#$)###$##&#$($$$'$''$$(mutex'#covY`cv_qv$#M'#%#%k%'($'$$+take_two/$#$)###$##(#$$%%#%e&%($'$$)unlock/(#&#&#$('&a')##&&()a'#+##'$(##'a%,#,%##$#######,&#$$&##$%###+#'$#$#)#,'#$$##$'word$$###'#'#z%&%]%a%###,(#$$&##+$#$#)#$&#$$$0&'%##$)#$&%/%%##"
	.popsection
#endif
