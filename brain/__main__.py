import sys

from brain.memory.reading import CHILD_FLAG


def main() -> None:
    if sys.argv[1:2] == [CHILD_FLAG]:  # before the imports below, which a document's reader does not need
        from brain.memory.reading import child

        child.main(sys.argv[2:])
        return
    from brain.cli.main import run
    from brain.launcher import Launcher

    run(Launcher())


if __name__ == "__main__":
    main()
