# `make` builds the fixed program; `make faulty` is refused.
RACETYPE ?= $(firstword $(wildcard ../../build/racetype) racetype)
CC = $(RACETYPE) wrap gcc
CFLAGS = -O2 -Wall -Wextra -pthread
LDFLAGS = -pthread

fixed: fixed.o account.o main.o
faulty: faulty.o account.o main.o
fixed.o faulty.o account.o main.o: account.h bank.h

clean:
	rm -f fixed faulty *.o
.PHONY: clean
