// Paths here are relative to this list.
lane.sv
interfaces.sv
