import gc
import sys

from brain import __version__, bundle
from brain.memory.reading import CHILD_FLAG


def main() -> None:
    if unpacked := bundle.folder():
        bundle.hide_from_children(unpacked)
    if sys.argv[1:2] == [CHILD_FLAG]:  # before the imports below, which a document's reader does not need
        from brain.memory.reading import child

        child.main(sys.argv[2:])
        return
    if unpacked:
        if sys.argv[1:] == ["--version"]:
            print(f"brain {__version__}\n{bundle.description(unpacked)}")
            return
        if sys.argv[1:] == [bundle.CHECK_FLAG]:
            bundle.import_everything(unpacked)
            return
        bundle.supply_what_the_box_lacks(unpacked)
    # What imports make lives as long as the process, so looking for garbage in it, now and at the exit, is time lost.
    gc.disable()
    from brain.cli.main import run
    from brain.launcher import Launcher

    gc.freeze()
    gc.enable()
    run(Launcher())


if __name__ == "__main__":
    main()
