from brain.cli.main import run
from brain.launcher import Launcher


def main() -> None:
    run(Launcher())


if __name__ == "__main__":
    main()
