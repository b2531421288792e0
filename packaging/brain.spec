# PyInstaller's recipe for dist/brain. Run it through `make binary`.
import sysconfig
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, collect_submodules

root = Path(SPECPATH).parent
package = root / "brain"

analysis = Analysis(
    [str(package / "__main__.py")],
    pathex=[str(root)],
    # These are loaded or run by path at run time, which the analysis cannot see.
    binaries=collect_dynamic_libs("llama_cpp")
    + collect_dynamic_libs("sqlite_vec", search_patterns=["vec0.*"])
    + [(str(Path(sysconfig.get_path("scripts"), "monty")), ".")],
    datas=[
        (str(path), str(path.parent.relative_to(root))) for kind in ("*.tcss", "*.toml", "*.json") for path in package.rglob(kind)
    ]
    + collect_data_files("textual", includes=["**/*.tcss", "**/*.scm"])
    + collect_data_files("emoji", includes=["**/emoji.json"]),
    # These import their parts by name.
    hiddenimports=[
        *(f"brain.models.providers.{name}" for name in ("anthropic", "ollama", "openai")),
        *(f"brain.tui.{path.stem}" for path in (package / "tui").glob("[a-z]*.py")),
        *collect_submodules("textual.widgets"),
        *collect_submodules("rich._unicode_data"),
        *collect_submodules("ijson.backends"),
    ],
    excludes=["hf_xet", "hypothesis", "mypy", "pytest", "scipy", "sklearn", "setuptools", "tkinter"],
)
EXE(PYZ(analysis.pure), analysis.scripts, analysis.binaries, analysis.datas, name="brain", upx=False)
