"""Each command as a whole process, on a usual input and on a large one, beside the time to import the libraries."""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from reporting import print_table

CORPUS = Path(__file__).resolve().parents[1] / "corpus"
TRIANGLE = "Z -> X -> Y; Z -> Y"
SMALL = ["--standardized", "--assume", "abs(coef(*)) <= 0.5"]


def grown(diagram, size):
    """The diagram with descendants hung on at random, as a tree, up to `size` nodes."""
    pick, nodes = random.Random(size), ["X", "Y", "Z"]
    for i in range(size - 3):
        diagram += f"; {pick.choice(nodes)} -> N{i}"
        nodes.append(f"N{i}")
    return diagram


def chain(size):
    return " -> ".join(["X", *(f"M{i}" for i in range(size // 2 - 2)), "Y"]) + "".join(
        f"; M{i} -> W{i}" for i in range(size // 2 - 2)
    )


RUNS = {
    "`check`, 3 nodes, refuted": ["check", TRIANGLE, "beta(Y,X) * beta(Y,X|Z) >= 0"],
    "`check`, 3 nodes, proved": ["check", "X -> Y -> Z", "abs(beta(Y,X|Z)) < abs(beta(Y,X))"],
    "`check`, 3 of 500 nodes, refuted": ["check", grown(TRIANGLE, 500), "beta(Y,X) * beta(Y,X|Z) >= 0"],
    "`check`, a tree of 100 nodes, proved": ["check", chain(100), "abs(cov(X,Y|W3,W20,W41)) < abs(cov(X,Y))"],
    "`check`, every set of 12 nodes": ["check", grown("X -> Y -> Z", 14), "forall {S}: cov(X,Y|S) * cov(X,Y) > 0"],
    "`run`, Peña's suite": ["run", CORPUS / "pena.claims.toml"],
    "`sweep`, 6 nodes": ["sweep", "sign-preservation"],
    "`sweep --all-sizes`": ["sweep", "deflation", "--all-sizes"],
    "`simpson`, 3 nodes": ["simpson", TRIANGLE, "X", "Y"],
    "`simpson`, 50 nodes": ["simpson", grown(TRIANGLE, 50), "X", "Y"],
    "`simpson`, a million rows": ["simpson", TRIANGLE, "X", "Y", "--data", "d.csv", "--rows", "1000000"],
    "`explain`, 3 nodes": ["explain", TRIANGLE, "bias(Y,X)"],
    "`explain`, a tree of 200 nodes": ["explain", chain(200), "cov(X,Y|W3,W20,W41)"],
    "`bound`, 3 nodes": ["bound", TRIANGLE, "bias(Y,X)", *SMALL],
    "`bound`, 30 nodes": ["bound", grown(TRIANGLE, 30), "bias(Y,X|N0,N1)", *SMALL],
    "`when`, 3 nodes": ["when", TRIANGLE, "bias(Y,X) > 0"],
    "`when`, 30 nodes": ["when", grown(TRIANGLE, 30), "bias(Y,X|N0) > 0"],
    "`show`, 15 nodes as SVG": ["show", grown(TRIANGLE, 15), "--output", "d.svg"],
}


def seconds(*arguments):
    """The median of as many runs, up to nine, as fit in five seconds."""
    times = []
    with tempfile.TemporaryDirectory() as folder:
        while len(times) < 9 and sum(times) < 5:
            start = time.perf_counter()
            done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
            times.append(time.perf_counter() - start)
            assert done.returncode in (0, 1), done.stdout + done.stderr
    return f"{statistics.median(times):.2f}"


def rows():
    yield '`python -c "import z3, networkx, numpy"`', seconds("-c", "import z3, networkx, numpy")
    yield from ((name, seconds("-m", "semproof", *arguments)) for name, arguments in RUNS.items())
    yield "`pytest`, Peña's suite", seconds("-m", "pytest", "-q", CORPUS / "pena.claims.toml")


if __name__ == "__main__":
    print_table(["Command", "Seconds"], rows())
