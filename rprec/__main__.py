"""The program's entry point."""


def main() -> None:
    try:
        from rprec.cli import cli
        from rprec.cli.context import run_program

        run_program(cli)
    except KeyboardInterrupt:
        # Once a command runs, click answers Ctrl-C. This is for the moments before.
        raise SystemExit("Aborted!") from None


if __name__ == "__main__":
    main()
