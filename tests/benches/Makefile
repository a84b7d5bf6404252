SIM = icarus
VERILOG_SOURCES = counter.sv
ifeq ($(basename $(basename $(shell cocotb-config --version))),1)
TOPLEVEL = counter
MODULE = test_counter
PLUSARGS = +fault=$(FAULT)
else
COCOTB_TOPLEVEL = counter
COCOTB_TEST_MODULES = test_counter
COCOTB_PLUSARGS = +fault=$(FAULT)
endif
include $(shell cocotb-config --makefiles)/Makefile.sim
