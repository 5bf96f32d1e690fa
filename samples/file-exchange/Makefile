# `make` builds the fixed program; `make faulty` is refused.
# `make hang`, `make confirm` and `make recover` build the fault anyway, and meet it at run time.
RACETYPE ?= $(firstword $(wildcard ../../build/racetype) racetype)
CC = $(RACETYPE) wrap gcc
CFLAGS = -g -O2 -Wall -Wextra -pthread
LDFLAGS = -pthread

fixed: fixed.o main.o
faulty: faulty.o main.o
fixed.o faulty.o main.o: user.h

%-anyway: %.c main.c user.h
	$(CC) $(CFLAGS) -fplugin-arg-racetype-warn $*.c main.c -o $@

hang: faulty-anyway
	-$(RACETYPE) run -- ./faulty-anyway
confirm: faulty-anyway
	-$(RACETYPE) confirm -- ./faulty-anyway --in-turn
recover: retrying-anyway
	-$(RACETYPE) run --recover -- ./retrying-anyway

clean:
	rm -f fixed faulty *-anyway *.o
.PHONY: hang confirm recover clean
