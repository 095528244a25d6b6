"""The command that downloads the embedding model, and the hint about it that other commands print."""

import shlex

import click

from isid_tui.cli import console
from isid_tui.cli.decorators import is_table_output
lazy from isid_tui.api import AnyTable, Collection, model_hints
lazy from isid_tui.runtime import model_files
lazy from isid_tui.runtime.model_download import download_model

_INSTRUCTION = "Run isid model download"


@click.group("model")
def model_group() -> None:
    """Download the embedding model, to search and curate by meaning."""


@model_group.command("download")
@click.argument("name", required=False)
def download(name: str | None) -> None:
    """Download a model2vec model from huggingface.co, or repair it.

    NAME defaults to $ISID_MODEL, or else minishlab/potion-base-8M (English, 30 MB).
    """
    configured_name = model_files.get_model_name()
    name = name or configured_name
    console.print_stderr(f"The embedding model {name} is in {download_model(name)}.")
    if name != configured_name:
        console.print_stderr(
            f"The configured model is {configured_name}. To use this one: "
            f"export {model_files.MODEL_VARIABLE}={shlex.quote(name)}"
        )


def print_model_hint(collection: Collection) -> None:
    """Prints what the absent model would add, once, after the command's table."""
    context = click.get_current_context()
    is_declined = context.params.get("semantic") is False
    if is_table_output() and not is_declined:
        context.call_on_close(lambda: console.print_stderr(model_hints.claim_hint(collection, _INSTRUCTION)))


def print_search_hint(collection: Collection, results: AnyTable) -> None:
    if len(results) <= model_hints.MAX_MATCH_COUNT:
        print_model_hint(collection)
