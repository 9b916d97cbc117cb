# make [MPICC=mpicc.mpich] [BIN=directory] [TARGET...]
MPICC ?= mpicc
BIN ?= bin
CFLAGS ?= -O2 -Wall -Wextra

C_PROGRAMS := $(basename $(wildcard *.c))

.PHONY: all clean $(C_PROGRAMS)
all: $(C_PROGRAMS)
$(C_PROGRAMS): %: $(BIN)/%

$(BIN)/%: %.c | $(BIN)
	$(MPICC) $(CFLAGS) -o $@ $< -lm

$(BIN):
	mkdir -p $@

clean:
	rm -f $(addprefix $(BIN)/,$(C_PROGRAMS))
