"""User-facing errors. Each message names the cause and the fix."""


class IsidError(Exception):
    """Any error that a user can fix. Its message is suitable for display."""


class NotFound(IsidError):
    """A tag, URL or user that the collection does not contain."""


class AmbiguousDates(IsidError):
    """A file whose dates are valid in both day-first and month-first order.

    `problem` names the file, the location and the date, without the advice about the command line.
    """

    def __init__(self, problem: str) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.problem} Specify the order with --dates dmy or --dates mdy."


class UnrelatedPull(IsidError):
    """A pull that has next to none of the links of the previous one. `problem` lacks the advice about --force."""

    def __init__(self, remote_name: str, finding: str) -> None:
        super().__init__(remote_name, finding)
        self.remote_name = remote_name
        self.problem = f"The remote {remote_name} {finding}. The library was left as it was."

    def __str__(self) -> str:
        return (
            f"{self.problem}\nIf that is right, pull again with --force. "
            "If it is another account, add it under another name."
        )


class Cancelled(IsidError):
    """The `Task` around the work was cancelled."""

    def __str__(self) -> str:
        return "Cancelled."


class TooManyTopics(IsidError):
    """Mining was stopped. `suggestion` is a support at which mining succeeded."""

    def __init__(self, support: int, suggestion: int) -> None:
        super().__init__(support, suggestion)
        self.support = support
        self.suggestion = suggestion

    def __str__(self) -> str:
        return f"Support {self.support} makes too many topics to mine. Use --support {self.suggestion}, which works."


class OutOfMemory(IsidError):
    """`limit` is the number of bytes that the machine, its container or `ulimit` allows."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self.limit = limit

    def __str__(self) -> str:
        return (
            f"There is not enough memory for this work, with {self.limit / 2**30:.1f} GB in all. Nothing was lost.\n"
            "Close other programs, allow more memory, or use a smaller dump."
        )


class WorkerCrashed(IsidError):
    """A child process exited without a result. `output` has its exception types and stacks, and no user data."""

    def __init__(self, exit_description: str, output: str) -> None:
        super().__init__(exit_description, output)
        self.exit_description = exit_description
        self.output = output

    def __str__(self) -> str:
        stack_lines = [f"  {line}" for line in self.output.splitlines()]
        advice = "Nothing was lost. Try again, and if it happens again, report it with this message."
        return "\n".join([f"A child process of isid {self.exit_description}.", *stack_lines, advice])


def format_error(error: IsidError | OSError) -> str:
    """Returns the message to display for `error`."""
    if isinstance(error, OSError) and error.strerror:
        path_prefix = f"{error.filename}: " if error.filename else ""
        return f"{path_prefix}{error.strerror}. Check the path, its permissions and the free space."
    return str(error)
