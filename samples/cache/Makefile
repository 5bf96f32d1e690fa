# `make` builds the program in strict mode; `make escapes` lists what its guarantee rests on.
RACETYPE ?= $(firstword $(wildcard ../../build/racetype) racetype)
CC = $(RACETYPE) wrap --strict gcc
CFLAGS = -O2 -Wall -Wextra -pthread
LDFLAGS = -pthread
OBJECTS = cache.o blob.o janitor.o main.o pool.o store.o

cache: $(OBJECTS)
$(OBJECTS): $(wildcard *.h)

escapes: cache
	$(RACETYPE) check --escapes cache

clean:
	rm -f cache *.o
.PHONY: escapes clean
