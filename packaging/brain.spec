# PyInstaller's recipe for the folder that dist/brain carries. Run it through `make binary`.
import os
import sysconfig
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules

root = Path(SPECPATH).parent
files = [path for path in sorted((root / "brain").rglob("*")) if path.is_file() and "__pycache__" not in path.parts]
modules = {
    ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): path
    for path in files
    if path.suffix == ".py" and path.name != "__main__.py"
}
listing = Path(workpath, "modules.txt")
listing.write_text("\n".join(modules))

analysis = Analysis(
    [str(root / "brain" / "__main__.py")],
    pathex=[str(root)],
    # These are loaded or run by path at run time, which the analysis cannot see.
    binaries=[(str(path), "llama_cpp/lib") for path in Path(os.environ["LLAMA_LIBRARIES"]).glob("lib*.so*")]
    + collect_dynamic_libs("sqlite_vec", search_patterns=["vec0.*"])
    + [(str(Path(sysconfig.get_path("scripts"), "monty")), ".")],
    datas=[(str(path), str(path.parent.relative_to(root))) for path in files if path.suffix != ".py"]
    + [(str(listing), ".")]
    + collect_data_files("textual", includes=["**/*.tcss", "**/*.scm"])
    + collect_data_files("emoji", includes=["**/emoji.json"]),
    # These are imported by name, or only where the box lacks what they hold.
    hiddenimports=[
        *modules,
        "certifi",
        "pydantic_monty._binary",
        "tzdata",
        *collect_submodules("textual.widgets"),
        *collect_submodules("rich._unicode_data"),
        *collect_submodules("ijson.backends"),
    ],
    excludes=["hf_xet", "hypothesis", "mypy", "pytest", "readline", "scipy", "sklearn", "setuptools", "tkinter"],
)

found = {name: Path(source) for name, source, _ in analysis.pure}
if left_out := [name for name, path in modules.items() if found.get(name) != path]:
    raise SystemExit(f"These modules were not taken from this checkout; check that they compile: {left_out}")

# The multiprocessing hook costs every start its imports, for a `freeze_support` that Brain never calls. The OpenSSL one
# would point child processes at the bundle.
UNWANTED_HOOKS = ("pyi_rth_multiprocessing", "pyi_rth_cryptography_openssl")
# A GPU's driver, and the loader that finds it, must be the box's own.
OF_THE_BOX = ("libcuda.so", "libnvidia-", "libvulkan.so")
scripts = [entry for entry in analysis.scripts if entry[0] not in UNWANTED_HOOKS]
binaries = [entry for entry in analysis.binaries if not Path(entry[0]).name.startswith(OF_THE_BOX)]

program = EXE(PYZ(analysis.pure), scripts, [("X utf8", None, "OPTION")], exclude_binaries=True, name="brain", upx=False)
COLLECT(program, binaries, analysis.datas, name="bundle", upx=False)
