"""Plain text made to read literally in Markdown, LaTeX and HTML."""

import html
import re
import unicodedata


def escape_markdown(text: str) -> str:
    r"""Text for a table cell, or for the middle of a line. Only what could be markup is escaped.

    >>> print(escape_markdown("Pr(>|t|) of a*b, I(x^2) and body_mass in (0,5]"))
    Pr(>\|t\|) of a\*b, I(x^2) and body_mass in (0,5]
    """
    return _MARKUP.sub(_literal, _printable(text))


def _literal(match: re.Match[str]) -> str:
    return match["harmless"] or _MARKDOWN.get(match[0], "\\" + match[0])


def markdown_line(text: str) -> str:
    """A whole line, whose start must not open a heading, list, quotation, rule or definition."""
    line = re.sub(r"^(\[.*)\]:", r"\1\\]:", escape_markdown(text))
    return re.sub(r"^(\d+(?=[.)](?:\s|$))|(?=[-+*#>=:~]))", r"\1\\", line)


def escape_html(text: str) -> str:
    """Text for an element. MathJax does not pair delimiters that lie in separate elements."""
    escaped = html.escape(_printable(text), quote=False).replace("\n", "<br>")
    return re.sub(r"[$\\]", r"<span>\g<0></span>", escaped)


def escape_latex(text: str) -> str:
    r"""Text for LaTeX with no packages.

    >>> print(escape_latex("log_y < 5%"))
    log\_y \textless{} 5\%
    """
    text = unicodedata.normalize("NFC", _printable(text)).translate(_LATEX)
    text = re.sub(r"([-',])(?=\1)", r"\1{}", text)  # These pairs would become ligatures.
    return text if text.isascii() else re.sub(_BEYOND_PDFLATEX, _if_unicode_engine, text)


def _printable(text: str) -> str:
    """Every kind of line break becomes a newline, and other control characters a blank."""
    if text.isprintable():
        return text
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", "\n".join(text.splitlines()))


def _if_unicode_engine(match: re.Match[str]) -> str:
    """XeLaTeX and LuaLaTeX get the characters. pdfLaTeX, which would stop, gets their codes."""
    codes = "".join(f"(U+{ord(character):04X})" for character in match[0])
    return rf"\ifdefined\Umathcode{{}}{match[0]}\else{{}}{codes}\fi{{}}"


_MARKUP = re.compile(
    r"""
    (?P<harmless>
        (?<![^ ]) (?:\*{1,3}|~) (?![^ ])    # between blanks, these open nothing
      | (?<=[^\W_]) _ (?=[^\W_])            # nor does an underscore within a word
    )
    | [\\`*_|~${@\n]
    | <(?=[A-Za-z/!?]) | &(?=\#?\w+;)       # a tag or an entity
    | \](?=[(\[])                           # a link or an image
    | :(?=//) | (?<=[wW]{3})\.              # a bare address
    | \^(?=\[|[^ ^]*\^) | (?<=\[)\^         # Pandoc's superscripts, and footnotes
    """,
    re.VERBOSE,
)

# Entities serve where some dialect ignores a backslash, or reads two as the start of mathematics.
_MARKDOWN = {"\n": "<br>", "<": "&lt;", "&": "&amp;", "\\": "&#92;"}


_GREEK_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi "
    "Omega"
)
_GREEK = zip("αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True)

_LATEX = str.maketrans(
    {
        **{sign: "\\" + sign for sign in "&%$#_{}"},
        **{letter: rf"$\{name}$" for letter, name in _GREEK},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "\n": " ",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "−": "$-$",
    }
)

# pdfLaTeX's default fonts have most of Latin-1 and Latin Extended-A, and common punctuation.
_BEYOND_PDFLATEX = r"(?:[^\x00-\u017e–—‘’“”…€‰]|[«»ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų])+"
