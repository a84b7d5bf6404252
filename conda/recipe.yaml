# Packages the executable of the wheel. scripts/dist.sh sets the variables.
package:
  name: stallproof
  version: ${{ env.get("STALLPROOF_VERSION") }}

source:
  - path: ../LICENSE-APACHE
  - path: ../LICENSE-MIT

build:
  script:
    - install -D "${{ env.get('STALLPROOF_EXECUTABLE') }}" "$PREFIX/bin/stallproof"

requirements:
  run:
    - __glibc >=${{ env.get("STALLPROOF_GLIBC") }}
    # A design is compiled with this compiler and loaded into the executable, so both use its library.
    - cxx-compiler
    - libstdcxx
    - git
    - verilator >=5.052,<5.053
    - yosys >=0.67

tests:
  - script:
      - stallproof demo

about:
  summary: Verifies ready/valid RTL with no testbench
  license: MIT OR Apache-2.0
  license_file: [LICENSE-APACHE, LICENSE-MIT]
