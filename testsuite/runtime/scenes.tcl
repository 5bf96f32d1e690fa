# Builds a program of scenes in a fresh directory. Yields each scene's name, then what it expects.
proc build_scenes {name {options -O1}} {
    fresh_directory
    if {![native $name] || ![check "$name builds" \
            "\$CC -D_GNU_SOURCE -g -pthread $options \"\$HERE/$name.c\" -o $name"]} {
        return {}
    }
    set scenes {}
    foreach line [split [lindex [shell ./$name] 1] \n] {
        regexp {^(\S+) (.*)$} $line -> scene expected
        lappend scenes $scene $expected
    }
    return $scenes
}

# On a busy machine a cycle may close by itself, and is then reported as a deadlock.
proc check_cycles {name} {
    foreach {scene expected} [build_scenes $name] {
        lassign $expected predicted confirmed
        lassign [shell "\$RACETYPE run ./$name $scene"] status output
        set found [regexp -all {\[racetype-(order|deadlock)\]} $output]
        set was_cut_short [string match *racetype-deadlock* $output]
        set is_right [expr {$status == ($predicted > 0) &&
                            ($found == $predicted || $was_cut_short && $confirmed && $found < $predicted)}]
        verdict "$scene: $predicted predicted" [expr {$is_right ? {} : "{status $status, $found found}"}] $output
        check "$scene: $confirmed confirmed" "\$RACETYPE confirm ./$name $scene" \
            -status [expr {$confirmed > 0}] -count [list $confirmed {\[racetype-deadlock\]}] \
            -never racetype-order
    }
}
