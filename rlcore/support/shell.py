"""Commands for a person to paste into a terminal."""

import re
import shlex
import sys

_BARE_IN_CMD = re.compile(r"[\w@+:./\\-]*")


def command_line(*words: object) -> str:
    """The words as one command, quoted for cmd on Windows, and for bash and zsh elsewhere.

    Show it on a line of its own, with nothing after it: neither cmd nor zsh reads `#` as a comment.

    >>> command_line("rlcore", "check", "ex03.py", "--case", "lag:2")
    'rlcore check ex03.py --case lag:2'
    """
    quote = _for_cmd if sys.platform == "win32" else _for_zsh
    return " ".join(quote(str(word)) for word in words)


def _for_zsh(word: str) -> str:
    quoted = shlex.quote(word)
    return f"'{word}'" if quoted.startswith("=") else quoted  # zsh expands =name to a path


def _for_cmd(word: str) -> str:
    # cmd expands %name% even inside quotes, so each % stands outside them, escaped.
    return "^%".join(map(_in_double_quotes, word.split("%"))) or '""'


def _in_double_quotes(text: str) -> str:
    if _BARE_IN_CMD.fullmatch(text):
        return text
    text = re.sub(r'(\\+)(?="|$)', r"\1\1", text)  # or they would escape the quote that follows
    return '"' + text.replace('"', '""') + '"'
