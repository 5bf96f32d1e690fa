# What the tests of limits share. Each compile or check has a gigabyte, and shell.exp's time limit.

# TEXT once for each number below COUNT, which stands for `@`; `@next` is one more.
proc repeat {count text} {
    for {set i 0} {$i < $count} {incr i} {
        append all [string map [list @next [expr {$i + 1}] @ $i] $text] \n
    }
    return $all
}

# Compiles SOURCE to large.o with the plugin's ARGUMENT, and then runs COMMAND.
proc run_large {name source argument command args} {
    write_file large.c "#include \"locksets/common.h\"\n$source"
    check $name [string map [list ARGUMENT $argument COMMAND $command] {
        # A sanitizer reserves more addresses than any such limit allows.
        [ -n "$SANITIZE" ] || ulimit -v 1000000
        $CC -fplugin="$PLUGIN" ARGUMENT -I"$TOP" -I"$TOP/testsuite" -fdiagnostics-plain-output -c large.c
        COMMAND
    }] {*}$args
}

# There must be one error, and no more.
proc compile_large {name source args} {
    run_large $name $source "" "" -status 1 -count {1 {error: }} {*}$args
}

proc compile_quietly {name source} {
    run_large $name $source "" "" -is ""
}
