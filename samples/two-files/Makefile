# `make` builds the fixed program; `make faulty` compiles, and its link is refused.
RACETYPE ?= $(firstword $(wildcard ../../build/racetype) racetype)
CC = $(RACETYPE) wrap gcc
CFLAGS = -O2 -Wall -Wextra -pthread
LDFLAGS = -pthread

fixed: fixed.o main.o timer.o
faulty: faulty.o main.o timer.o
fixed.o faulty.o main.o timer.o: timer.h

clean:
	rm -f fixed faulty *.o
.PHONY: clean
