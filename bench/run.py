"""Times stallproof beside its peers, as whole processes. Arguments pick sections by name."""

import hashlib
import itertools
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import sync_playwright

REPO = Path(__file__).resolve().parent.parent
PEERS = REPO / "bench" / "peers"
STALLPROOF = str(REPO / "target" / "release" / "stallproof")
VERILATOR = os.environ.get("VERILATOR", "verilator")
# No two edits give the same text, or the second would be found in the cache.
EDITS = itertools.count()


@dataclass
class Run:
    seconds: float
    mebibytes: float
    output: str


def run(*command: str | Path, says: str = "") -> Run:
    """Runs a command that must succeed and print `says`, so that no failure is ever timed."""
    start = time.perf_counter()
    child = subprocess.run(
        ["time", "-f", "%M", *command], capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if child.returncode != 0 or says not in child.stdout:
        sys.exit(f"{command} failed:\n{child.stdout}{child.stderr}")
    return Run(seconds, int(child.stderr.split()[-1]) / 1024, child.stdout)


def race(name: str, target: str, ours: Callable[[], Run], peer: Callable[[], Run], n: int) -> None:
    """Takes turns, so that a busy moment falls on both. The first pair is a warm-up."""
    pairs = [(ours().seconds, peer().seconds) for _ in range(n + 1)][1:]
    own, other = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"{name}: {own:.4f} s against {other:.4f} s = {own / other:.4f} (target {target})")


def sweeps() -> None:
    rtl = Path(shutil.copy(REPO / "rtl" / "elastic_buffer.sv", "."))
    build = ["--cc", "--exe", "--build", "-j", "2", "-O3", "-DSYNTHESIS", "-o", "sweep"]
    make = ["-MAKEFLAGS", "CXX=c++ LINK=c++ AR=ar OPT_FAST=-O2 OPT_GLOBAL=-O2"]
    run(VERILATOR, *build, *make, rtl, PEERS / "sweep.cpp")

    def check(*flags: str, says: str = "4096 deliveries") -> Run:
        return run(STALLPROOF, "check", rtl, "-DSYNTHESIS", "--model=elastic", *flags, says=says)

    def cocotb(*steps: str) -> Run:
        return run(sys.executable, PEERS / "cocotb_sweep.py", *steps)

    def edited(then: Callable[[], Run]) -> Run:
        rtl.write_text(f"{rtl.read_text()}// edit {next(EDITS)}\n")
        return then()

    race(
        "edit to verdict / cocotb",
        "0.25",
        lambda: edited(check),
        lambda: edited(lambda: cocotb("build")),
        7,
    )
    race("1024 patterns / cocotb", "0.0333", lambda: check("--only=sweep"), cocotb, 7)
    race(
        "2^20 patterns / C++ harness",
        "0.5",
        lambda: check("--only=sweep", "--stall-edges=20", says="0 failed, 4194304 deliveries"),
        lambda: run("obj_dir/sweep", "20", says="0 failed, 4194304 deliveries"),
        7,
    )


def pdr(top: str, *files: Path, limit: int = 0) -> Run:
    """Times ABC alone, for at most `limit` seconds. Yosys's share, like our build, is not counted."""
    script = (
        f"read_verilog -sv -formal {' '.join(map(str, files))} ; "
        f"prep -flatten -top {top}; memory_map; async2sync; opt -full -keepdc; techmap ; "
        "opt -fast -keepdc; setundef -anyseq; dffunmap; aigmap; write_aiger -zinit model.aig"
    )
    run("yosys", "-q", "-p", script)
    result = run("yosys-abc", "-c", f"read model.aig; fold; strash; pdr -T {limit}")
    is_proved = "Property proved" in result.output
    if not is_proved and not (limit and "UNDECIDED" in result.output):
        sys.exit(f"pdr failed on {top}:\n{result.output}")
    answer = "" if is_proved else ", no answer"
    print(f"pdr, {top}: {result.seconds:.2f} s, {result.mebibytes:.0f} MiB{answer}")
    return result


def prove(name: str, rtl: Path, *flags: str, times: int = 7) -> float:
    """Times a search that must close with no gap. The first run builds the design."""
    command = [STALLPROOF, "check", str(rtl), *flags, "--only=prove", "--json"]
    runs = [run(*command, says='"closed":true') for _ in range(times + 1)][1:]
    report = json.loads(runs[0].output)
    if any(gap["name"] != "one_search" for gap in report["gaps"]):
        sys.exit(f"{command} left gaps: {report['gaps']}")
    seconds = statistics.median(each.seconds for each in runs)
    proof, mebibytes = report["prove"], runs[0].mebibytes
    size = f"{proof['clauses']} clauses" if "clauses" in proof else f"{proof['states']} states"
    print(f"{name}: {size}, {seconds:.3f} s, {mebibytes:.0f} MiB")
    return seconds


def proofs() -> None:
    fifo = REPO / "examples" / "fifo.sv"
    ring = pdr("fifo_properties", fifo, PEERS / "fifo_properties.sv").seconds
    for depth, target in [(16, 300), (256, 10)]:
        seconds = prove(f"depth {depth}", fifo, f"-GDEPTH={depth}", "-GWIDTH=8")
        print(f"  {ring / seconds:.0f} times as fast as pdr at depth 16 (target {target})")
    for depth in [16, 256]:
        narrow, wide = (
            prove(f"depth {depth}, {width} bits", fifo, f"-GDEPTH={depth}", f"-GWIDTH={width}")
            for width in [8, 512]
        )
        print(f"  512 bits / 8 bits = {wide / narrow:.2f} (target 3)")
    prove("depth 1024", fifo, "-GDEPTH=1024", "--max-states=5000000", times=1)

    merge = PEERS / "merge.sv"
    peer = pdr("merge_properties", merge, PEERS / "merge_properties.sv").seconds
    seconds = prove("merge of three", merge)
    print(f"  {peer / seconds:.0f} times as fast as pdr (target 20, or under 0.05 s)")


def transforms() -> None:
    """A three-stage multiply-add at 32 bits, beside pdr at 4 bits, the FIFO and cocotbext-axi."""
    rtl = Path(shutil.copy(PEERS / "multiply_add.sv", "."))
    fifo = Path(shutil.copy(REPO / "examples" / "fifo.sv", "."))
    kind = "--kind=transform"
    peer = pdr("multiply_add_properties", rtl, PEERS / "multiply_add_properties.sv", limit=60)
    seconds = prove("multiply-add, 32 bits", rtl, kind)
    print(f"  {peer.seconds / seconds:.0f} times as fast as pdr at 4 bits (target 200)")

    def edited(source: Path, *flags: str) -> Run:
        source.write_text(f"{source.read_text()}// edit {next(EDITS)}\n")
        return run(STALLPROOF, "check", source, *flags, says="proved")

    ours, plain = (lambda: edited(rtl, kind)), (lambda: edited(fifo, "-GDEPTH=16"))
    race("edit to verdict, multiply-add / FIFO of 16", "2", ours, plain, 7)

    soaks = [run(STALLPROOF, "check", rtl, kind, "--only=soak", "--json") for _ in range(8)][1:]
    items = json.loads(soaks[0].output)["soak"]["deliveries"]
    rate = items / statistics.median(each.seconds for each in soaks)
    said = run(sys.executable, PEERS / "cocotb_stream.py", rtl).output
    other = int(said.split("items each second: ")[1].split()[0])
    print(f"items each second: {rate:.0f} against {other} = {rate / other:.0f} times (target 200)")


def sizes() -> None:
    """Induction, against `pdr` on the 16-deep ring. Set BASELINE to the binary of an earlier
    release to compare a warm check and a night's run with it."""
    fifo = REPO / "examples" / "fifo.sv"
    gray = REPO / "tests" / "rtl" / "proof" / "gray_fifo.sv"
    ring = pdr("fifo_properties", fifo, PEERS / "fifo_properties.sv").seconds
    for rtl, depth, target in [
        (fifo, 4096, 0.2),
        (fifo, 65536, 1),
        (gray, 16, 0.1),
        (gray, 512, 2),
    ]:
        seconds = prove(f"{rtl.stem}, depth {depth}", rtl, f"-GDEPTH={depth}", times=3)
        print(f"  / pdr at depth 16 = {seconds / ring:.3f} (target {target})")
    if baseline := os.environ.get("BASELINE"):
        configure(4)

        def both(*command: str | Path, says: str) -> tuple[Callable[[], Run], Callable[[], Run]]:
            return (
                lambda: run(STALLPROOF, *command, says=says),
                lambda: run(baseline, *command, "--out=baseline", says=says),
            )

        race("warm check / baseline", "0.6", *both("check", fifo, says="proved"), 7)
        # Both releases read the older one's lock.
        Path("stallproof.lock").unlink()
        run(baseline, "lock")
        night = both("regress", "--seeds=5", "--ledger=night.db", says="20 green")
        race("a night's run / baseline", "0.6", *night, 5)


def flows() -> None:
    """A 16-deep FIFO with credits, and one with its RAM outside, beside the plain one."""

    def check(source: str, *flags: str, edited: bool) -> Callable[[], Run]:
        rtl = Path(shutil.copy(REPO / source, "."))

        def once() -> Run:
            if edited:
                rtl.write_text(f"{rtl.read_text()}// edit {next(EDITS)}\n")
            return run(STALLPROOF, "check", rtl, "-GDEPTH=16", *flags, says="proved")

        return once

    for name, source in [("credits", "credit_fifo.sv"), ("outside RAM", "fifo_controller.sv")]:
        for start, edited in [("edit", True), ("cached build", False)]:
            ours = check(f"docs/rtl/{source}", edited=edited)
            plain = check("examples/fifo.sv", "-GWIDTH=32", edited=edited)
            race(f"{name} / plain FIFO, {start} to verdict", "3", ours, plain, 5)


def routes() -> None:
    """Each feature from the command line, the Rust API and pytest. Set PROJECT to a folder with a
    stallproof.toml to time its designs instead."""
    if project := os.environ.get("PROJECT"):
        os.chdir(REPO / project)
    else:
        shutil.copy(REPO / "bench" / "features.toml", "stallproof.toml")
        for folder in ["docs", "examples", "tests"]:
            Path(folder).symlink_to(REPO / folder)
    release = Path(STALLPROOF).parent
    plugin = [f"PYTHONPATH={REPO / 'python'}", f"PATH={release}:{os.environ['PATH']}"]
    pytest = ["env", *plugin, sys.executable, "-m", "pytest", "-p", "stallproof.pytest_plugin"]
    rust = str(release / "examples" / "check_config")
    print("design, verdict: first check; then command line, Rust API, pytest with the build cached")
    for name in run(STALLPROOF, "check", "--list").output.splitlines():
        command = [STALLPROOF, "check", "--design", name, "--json"]
        first = run(*command)
        verdict = json.loads(first.output)["verdict"]
        ways = [
            (command, verdict),
            ([rust, name], f"\n{verdict}: "),
            ([*pytest, f"stallproof.toml::{name}"], "1 passed"),
        ]
        rounds = [[run(*way, says=says).seconds for way, says in ways] for _ in range(3)]
        times = ", ".join(f"{statistics.median(each):.2f} s" for each in zip(*rounds, strict=True))
        print(f"{name}, {verdict}: {first.seconds:.2f} s; {times}")


def buses() -> None:
    registers = Path(shutil.copy(REPO / "docs" / "rtl" / "lite_regs.sv", "."))
    fifo = Path(shutil.copy(REPO / "examples" / "fifo.sv", "."))

    def edited(rtl: Path, *flags: str) -> Run:
        rtl.write_text(f"{rtl.read_text()}// edit {next(EDITS)}\n")
        return run(STALLPROOF, "check", rtl, *flags, says="proved: ")

    name = "edit to proved, four AXI4-Lite registers / 16-deep FIFO"
    race(name, "3", lambda: edited(registers), lambda: edited(fifo, "-GDEPTH=16"), 7)

    # Ours is the whole process. The peer's start-up and build are left out.
    soak = ["--only=soak", "--memory", "--json"]
    runs = [run(STALLPROOF, "check", registers, *soak) for _ in range(8)][1:]
    transactions = json.loads(runs[0].output)["soak"]["transactions"]
    own = transactions / statistics.median(each.seconds for each in runs)
    peers = [run(sys.executable, PEERS / "cocotb_axil.py", says="speed: ") for _ in range(3)]
    other = statistics.median(float(each.output.split("speed: ")[1].split()[0]) for each in peers)
    print(f"transactions a second: {own:.0f} against {other:.0f} = {own / other:.0f} (target 200)")


def configure(designs: int) -> None:
    shutil.copy(REPO / "examples" / "fifo.sv", ".")
    widths = list(range(8, 8 + designs))
    config = f"[design.fifo]\nsources = ['fifo.sv']\nmatrix.WIDTH = {widths}\n"
    Path("stallproof.toml").write_text(config)
    run(STALLPROOF, "lock")


def ledgers() -> None:
    configure(1)

    def gate(ledger: str) -> Run:
        return run(STALLPROOF, "gate", "--ledger", ledger, says="class: pass")

    def on_empty() -> Run:
        Path("empty.db").unlink(missing_ok=True)
        return gate("empty.db")

    gate("full.db")
    with sqlite3.connect("full.db") as database:
        design, body, chain = database.execute("SELECT design, body, hash FROM rows").fetchone()
        for _ in range(99_999):
            chain = hashlib.sha256(f"{chain}\0run\0{design}\0\0{body}".encode()).hexdigest()
            insert = "INSERT INTO rows (kind, design, body, hash) VALUES ('run', ?, ?, ?)"
            database.execute(insert, (design, body, chain))
    run(STALLPROOF, "ledger", "--verify", "--ledger", "full.db", says="100000 rows")
    race("gate with 100,000 rows / with none", "1.2", lambda: gate("full.db"), on_empty, 21)


def open_page(path: Path) -> float:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.resolve().as_uri())
        page.screenshot()
        return time.perf_counter() - start


def nights() -> None:
    def builds() -> set[tuple[Path, float]]:
        models = Path(os.environ["STALLPROOF_CACHE"]).rglob("model.so")
        return {(model, model.stat().st_mtime) for model in models}

    for designs in [20, 200]:
        configure(designs)
        night = [STALLPROOF, "regress", "--seeds=5", "--out=night", f"--ledger={designs}.db"]
        run(*night)
        before = builds()
        second = run(*night, says=f"{5 * designs} green")
        print(
            f"{designs} designs x 5 seeds: {second.seconds:.1f} s,"
            f" {1000 * second.seconds / (5 * designs):.1f} ms a run, {second.mebibytes:.0f} MiB,"
            f" {len(builds() - before)} builds, page in {open_page(Path('night/report.html')):.2f} s"
        )


def repository(designs: int) -> Path:
    """Makes a locked project in git, in which each design has its own RTL and script."""
    root = Path(tempfile.mkdtemp(dir="."))
    config = ""
    for name in (f"unit{number}" for number in range(designs)):
        (root / name).mkdir()
        (root / name / "dut.v").write_text(f"module {name}; endmodule\n")
        (root / name / "sim.sh").write_text(f"grep -q {name} {name}/dut.v && echo PASSED\n")
        config += (
            f"[design.{name}]\nsources = ['{name}/dut.v']\nrtl = 'patch'\ncheck = false\n"
            f"regression.command = 'sh {name}/sim.sh'\n"
        )
    (root / "stallproof.toml").write_text(config)
    git = ["git", "-C", str(root), "-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    run(*git, "init", "-q")
    run(STALLPROOF, "-C", root, "lock")
    run(*git, "add", "-A")
    run(*git, "commit", "-qm", "designs")
    return root


def repositories() -> None:
    """The commands do almost nothing, so that no simulator's time hides our own."""

    def night(designs: int) -> Callable[[], Run]:
        flags = ["-C", str(repository(designs)), "--ledger=../ledger.db"]
        return lambda: run(STALLPROOF, "regress", *flags, says=f"{designs} green")

    race("regress of 500 designs / of 50", "12", night(500), night(50), 5)


def main() -> None:
    every = [sweeps, proofs, sizes, transforms, flows, buses]
    every += [routes, ledgers, nights, repositories]
    sections = {section.__name__: section for section in every}
    print(f"{run(STALLPROOF, '--version').output}{os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STALLPROOF_CACHE"] = f"{scratch}/cache"
        for name in sys.argv[1:] or sections:
            os.chdir(tempfile.mkdtemp(dir=scratch))
            sections[name]()


if __name__ == "__main__":
    main()
