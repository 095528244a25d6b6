"""A command whose arguments are a query, in which -js excludes a word and is not an option."""

import click


class QueryCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Moves the query's terms behind `--`. Click's `ignore_unknown_options` would find -h inside -python."""
        if ctx.resilient_parsing:
            return super().parse_args(ctx, args)
        options = {
            name: parameter
            for parameter in self.get_params(ctx)
            if isinstance(parameter, click.Option)
            for name in parameter.opts
        }
        option_arguments: list[str] = []
        terms: list[str] = []
        remaining = iter(args)
        for argument in remaining:
            if argument == "--":
                terms.extend(remaining)
            elif argument in options and not options[argument].is_flag:
                value = next(remaining, None)
                if value is None:
                    raise click.BadOptionUsage(argument, f"Option {argument!r} requires an argument.", ctx)
                option_arguments += [argument, value]
            elif argument in options or argument.startswith("--"):
                option_arguments.append(argument)
            else:
                terms.append(argument)
        return super().parse_args(ctx, [*option_arguments, "--", *terms])
