# make [MPICC=mpicc.mpich] [BIN=directory] [TARGET...]
# The default target needs only a C compiler. `make course` adds the labs in C++ and Fortran.
MPICC ?= mpicc
sibling = $(if $(findstring /,$(MPICC)),$(dir $(MPICC)))$(subst mpicc,$(1),$(notdir $(MPICC)))
MPICXX ?= $(call sibling,mpicxx)
MPIFC ?= $(call sibling,mpifort)
BIN ?= bin
CFLAGS ?= -g -O2 -Wall -Wextra
CXXFLAGS ?= -g -O2 -Wall -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
FCFLAGS ?= -g -O2 -Wall

C_PROGRAMS := $(basename $(wildcard *.c))
PROGRAMS := $(C_PROGRAMS) $(basename $(wildcard *.cpp *.f90))

.PHONY: all course clean $(PROGRAMS)
all: $(C_PROGRAMS)
course: $(PROGRAMS)
$(PROGRAMS): %: $(BIN)/%

$(BIN)/%: %.c arguments.h | $(BIN)
	$(MPICC) $(CFLAGS) -o $@ $< -lm

$(BIN)/%: %.cpp arguments.h | $(BIN)
	$(MPICXX) $(CXXFLAGS) -o $@ $<

$(BIN)/%: %.f90 | $(BIN)
	$(MPIFC) $(FCFLAGS) -o $@ $<

$(BIN):
	mkdir -p $@

clean:
	rm -f $(addprefix $(BIN)/,$(PROGRAMS))
