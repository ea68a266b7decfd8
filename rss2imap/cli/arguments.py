"""Every command and flag. The man page and the shell completion are made from this."""

from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter

from rss2imap import __version__

_FEED = "a feed's name or address"


def _common_flags(target: ArgumentParser, default: object) -> None:
    help_ = "the configuration (default: $RSS2IMAP_CONFIG, else ~/.config/rss2imap/rules.yaml)"
    config = target.add_argument("-c", "--config", metavar="FILE", default=default, help=help_)
    vars(config)["complete"] = FILE_COMPLETION
    volume = target.add_mutually_exclusive_group()
    volume.add_argument(
        "-q", "--quiet", action="store_true", default=default, help="say nothing unless a person must act"
    )
    volume.add_argument("-v", "--verbose", action="store_true", default=default, help="say what is decided, and why")


FILE_COMPLETION = {"bash": "_shtab_compgen_files", "zsh": "_files"}


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="rss2imap",
        description="Turns feeds into mail, each article once.",
        epilog="example:\n  rss2imap init && rss2imap add example.org && rss2imap run",
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"rss2imap {__version__}")
    _common_flags(top, None)
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True, prog="rss2imap")

    def command(name: str, handler: str, summary: str, example: str) -> ArgumentParser:
        sub = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  rss2imap {example}",
            formatter_class=RawDescriptionHelpFormatter,
        )
        sub.set_defaults(handler=handler)
        _common_flags(sub, SUPPRESS)  # so that they work after the command too
        return sub

    run = command("run", "passes.run_once", "poll the feeds that are due, and deliver what is waiting", "-q run")
    run.add_argument("feeds", nargs="*", metavar="FEED", help=f"{_FEED}; polled whether due or not")
    run.add_argument("--all", action="store_true", help="also poll the feeds that are not yet due")
    run.add_argument("--dry-run", action="store_true", help="print each new article and its folder; change nothing")
    run.add_argument("--catch-up", action="store_true", help="record what is in the feeds as seen; deliver nothing")

    command("watch", "watch.watch", "stay up, and run whenever something is due", "watch")

    check = command("check", "check.check", "validate the configuration, log in, and list the folders", "check --send")
    check.add_argument("--send", action="store_true", help="also send a test message to each output")

    status = command("status", "status.status", "show each feed's health, and the mail still waiting", "status --json")
    status.add_argument("--json", action="store_true", help="print JSON")

    show = command("show", "show.show", "print the stored article behind a mail", "show - < saved.eml")
    show.add_argument("id", metavar="ID", help="a Message-ID, an X-Article-Id, or - for a mail on standard input")

    resend = command("resend", "passes.resend", "deliver a feed's stored articles again", 'resend "Harbour Light"')
    resend.add_argument("feeds", nargs="+", metavar="FEED", help=_FEED)

    command("rebuild", "passes.rebuild", "recover the database from the whole mailbox", "rebuild")

    stories = command(
        "stories", "stories.stories", "list the stories in the window with their scores", "stories --json"
    )
    view = stories.add_mutually_exclusive_group()
    view.add_argument("--json", action="store_true", help="print JSON")
    replay = view.add_argument(
        "--replay", metavar="FILE", help="group JSON Lines of reports and print a story id for each"
    )
    vars(replay)["complete"] = FILE_COMPLETION
    return top
