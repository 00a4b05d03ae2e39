"""Ways to use a parameter that many recipes share."""

from support.odd.text import Use

COMMAND = Use(exempt="it is a command, or a list of options")
PATTERN = Use(exempt="it is a regular expression, a glob or a format")
CODE = Use(exempt="it is an expression or a piece of a template's syntax")
SELECTS = Use(leaves_trace=False)
UNUSED = Use(leaves_trace=False)
CONTENT = Use(lines=True)
A_FILE = Use(setup='echo text >"$odd"')
A_FOLDER = Use(setup='mkdir "$odd"')
A_PEM = Use(setup='cp pem "$odd"')  # the test provides that file: a certificate and its key

# The hosts have no SELinux.
ATTRIBUTES = {"seuser serole setype selevel": UNUSED}
VALIDATED = ATTRIBUTES | {"validate": COMMAND}

SSH_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"


def in_url(form: str | dict, **options) -> Use:
    """The text comes after the server's address, which it therefore never chooses."""
    return Use(form, without="#?%", **options)


def one_space(text: str) -> str:
    """For formats in which any white space only parts words."""
    return " ".join(text.split())
