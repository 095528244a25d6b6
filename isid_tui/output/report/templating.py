"""The Jinja2 environment for the files in templates/. Those that end in .html are autoescaped."""

from functools import cache

lazy import jinja2

from isid_tui.text.escaping import pluralize, sanitize_http_url, sanitize_line


def render_template(template_name: str, /, **context: object) -> str:
    return _get_environment().get_template(template_name).render(context)


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("isid_tui.output.report"),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        finalize=_sanitize_output,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"http_url": sanitize_http_url, "pluralize": pluralize}
    return environment


def _sanitize_output(value: object) -> object:
    """Replaces control codes and direction marks in every text expression. Markup from a macro is left as it is."""
    return sanitize_line(value) if isinstance(value, str) and not hasattr(value, "__html__") else value
