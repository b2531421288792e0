"""Installs Brain from a wheel and from a local git URL, builds dist/brain, and runs the answers benchmark on each."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent


def run(*command: object) -> None:
    done = subprocess.run(list(map(str, command)), cwd=CHECKOUT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)


def installed(folder: Path, requirement: object) -> Path:
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", requirement)
    return folder / "bin/brain"


def build(form: str, folder: Path) -> Path:
    if form == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--outdir", folder)
        return installed(folder / "venv", next(folder.glob("*.whl")))
    if form == "git":
        return installed(folder / "venv", f"git+{CHECKOUT.as_uri()}")
    run("make", "binary")
    return Path(shutil.copy(CHECKOUT / "dist/brain", folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("--forms", nargs="+", choices=["wheel", "git", "binary"], default=["wheel", "git", "binary"])
    parser.add_argument("--bench", default="answers", choices=["answers", "latency", "importing"])
    options, passed_on = parser.parse_known_args()
    for form in options.forms:
        with tempfile.TemporaryDirectory(prefix="brain-installed-") as folder:
            brain = build(form, Path(folder))
            print(f"\n{form}" + (f", {brain.stat().st_size / 1e6:.0f} MB" if form == "binary" else ""), flush=True)
            command = [sys.executable, "-m", f"bench.{options.bench}", options.data.resolve(), "--brain", brain]
            subprocess.run([*command, *passed_on], cwd=CHECKOUT, check=True)


if __name__ == "__main__":
    main()
